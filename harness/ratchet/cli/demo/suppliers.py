"""Invented suppliers, as three partners might list them: each has only some, and spells them its own way."""

import csv
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from ratchet.cli.demo.companies import CITIES, FORMS, TRADES

PARTNERS = ("billing", "crm", "registry")
SUPPLIERS = 400
TYPES = {
    "id": "string",
    "name": "string",
    "street": "string",
    "city": "string",
    "phone": "string",
    "founded": "integer",
}
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "Supplier",
    "type": "object",
    "properties": {field: {"type": kind} for field, kind in TYPES.items()},
    "required": ["id", "name"],
}
SYLLABLES = [start + vowel + end for start in "bdfghklmnprstvz" for vowel in "aeiou" for end in ("", "l", "n", "r")]
SHARE_LISTED = 0.65
SHARE_OF_SISTERS = 0.1
"""So many suppliers share their first word and their city with another, which makes the hard pairs."""
Row = dict[str, str]
Truth = dict[tuple[str, str], int]
"""The supplier that each source and id stands for."""


def invent(
    suppliers: int = SUPPLIERS, partners: Sequence[str] = PARTNERS, seed: int = 1
) -> tuple[dict[str, list[Row]], Truth]:
    """Return each partner's rows, and the truth. A partner that is named twice lists some suppliers twice."""
    chance = random.Random(seed)
    listed: dict[str, list[tuple[int, Row]]] = {partner: [] for partner in partners}
    for number, supplier in enumerate(_suppliers(chance, suppliers)):
        for partner in partners:
            if chance.random() < SHARE_LISTED:
                listed[partner].append((number, _as_typed(chance, supplier)))
    tables = {}
    truth: Truth = {}
    for partner, entries in listed.items():
        chance.shuffle(entries)
        tables[partner] = [{"id": f"{partner[0]}{at}", **row} for at, (_, row) in enumerate(entries, 1)]
        truth |= {(partner, row["id"]): number for row, (number, _) in zip(tables[partner], entries, strict=True)}
    return tables, truth


def write(root: Path, tables: dict[str, list[Row]] | None = None) -> None:
    """Write a workspace whose partners are onboarded."""
    config = 'schema = "schema.json"\n'
    normalizers = {field: kind.replace("string", "text") for field, kind in TYPES.items()}
    adapter = "\n".join(
        f'[fields.{field}]\ncolumn = "{field}"\nnormalizer = "{kind}"\n' for field, kind in normalizers.items()
    )
    for folder in ("sources", "adapters"):
        (root / folder).mkdir(exist_ok=True)
    for partner, rows in (tables or invent()[0]).items():
        config += f'\n[sources.{partner}]\npath = "sources/{partner}.csv"\n'
        (root / f"adapters/{partner}.toml").write_text(adapter, encoding="utf-8")
        write_rows(root / f"sources/{partner}.csv", rows)
    (root / "ratchet.toml").write_text(config, encoding="utf-8")
    (root / "schema.json").write_text(json.dumps(SCHEMA, indent=2) + "\n", encoding="utf-8")
    (root / ".gitignore").write_text("/*.jsonl\n/*.csv\n", encoding="utf-8")


def write_rows(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def answer(path: Path, truth: Truth) -> int:
    """Fill in a file of questions truthfully, and return how many there were."""
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for row in rows:
        is_same = truth[row["left_source"], row["left_id"]] == truth[row["right_source"], row["right_id"]]
        row["match"] = "yes" if is_same else "no"
    write_rows(path, rows)
    return len(rows)


def _suppliers(chance: random.Random, count: int) -> Iterator[Row]:
    cities = [city for of_country in CITIES.values() for city in of_country]
    word = city = ""
    for _ in range(count):
        if not word or chance.random() > SHARE_OF_SISTERS:
            word, city = _word(chance, 3), chance.choice(cities)
        yield {
            "name": f"{word} {chance.choice(TRADES)} {chance.choice(FORMS)}",
            "street": f"{chance.randint(1, 180)} {_word(chance, 2)} {chance.choice(['Street', 'Road', 'Avenue'])}",
            "city": city,
            "phone": f"555 {chance.randrange(1000):03} {chance.randrange(10_000):04}",
            "founded": str(chance.randint(1900, 2020)),
        }


def _word(chance: random.Random, syllables: int) -> str:
    return "".join(chance.choices(SYLLABLES, k=syllables)).capitalize()


def _as_typed(chance: random.Random, supplier: Row) -> Row:
    name, street = supplier["name"], supplier["street"]
    slip = chance.randrange(1, len(name) - 1)
    spellings = [name, name, name.upper(), name.rpartition(" ")[0], name[:slip] + name[slip + 1 :]]
    shortened = street.replace("Street", "St").replace("Road", "Rd").replace("Avenue", "Ave")
    return {
        "name": chance.choice(spellings),
        "street": chance.choice([street, street, shortened, ""]),
        "city": chance.choice([supplier["city"]] * 9 + [""]),
        "phone": chance.choice([supplier["phone"], supplier["phone"].replace(" ", "-"), ""]),
        "founded": chance.choice([supplier["founded"]] * 5 + [str(int(supplier["founded"]) + 1), "", ""]),
    }
