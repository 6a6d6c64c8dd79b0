"""Invented companies, as a partner might send them: anonymous headers, and founding years padded to dates."""

import csv
import io
import json
import random
from pathlib import Path

SOURCE = "acme"
RECORDS = 600
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "title": "Company",
    "type": "object",
    "properties": {
        "id": {"type": "string", "description": "Identifier of the company.", "examples": ["co-0042"]},
        "name": {"type": "string", "description": "Name of the company.", "examples": ["Velmar Tools Ltd"]},
        "country": {"type": "string", "format": "iso3166-alpha-2", "description": "Country of its head office."},
        "city": {"type": "string", "description": "City of its head office.", "examples": ["Lyon", "Osaka"]},
        "employees": {"type": "integer", "minimum": 1, "description": "Head count.", "examples": [40, 1200]},
        "founded": {"type": "string", "format": "date", "description": "When it was founded."},
    },
    "required": ["id", "name", "country", "founded"],
}
GOLD = {f"Attribute_{number}": field for number, field in enumerate(SCHEMA["properties"], 1)}
CITIES = {
    "Canada": ["Toronto", "Halifax", "Calgary"],
    "France": ["Lyon", "Nantes", "Lille"],
    "Germany": ["Bremen", "Leipzig", "Kassel"],
    "Japan": ["Osaka", "Sendai", "Nagoya"],
    "Namibia": ["Windhoek"],
    "United States": ["Denver", "Tulsa", "Portland", "Austin"],
}
STARTS = ["Vel", "Orr", "Quen", "Bram", "Tal", "Mor", "Isk", "Dun", "Pell", "Zar", "Hov", "Lum"]
ENDS = ["mar", "wick", "ex", "ora", "dale", "ion", "by", "tec", "ant", "ico"]
TRADES = ["Tools", "Foods", "Freight", "Optics", "Textiles", "Marine", "Paper", "Energy"]
FORMS = ["Ltd", "Inc", "GmbH", "SA", "Co"]


def delivery(seed: int = 1, records: int = RECORDS) -> str:
    chance, text = random.Random(seed), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(GOLD)
    for number in range(1, records + 1):
        name = f"{chance.choice(STARTS)}{chance.choice(ENDS)} {chance.choice(TRADES)} {chance.choice(FORMS)}"
        country = chance.choice(list(CITIES))
        city = chance.choice([*CITIES[country] * 4, "null"])
        employees = int(chance.lognormvariate(4.5, 1.5)) + 1
        founded = f"{chance.randint(1880, 2020)}-01-01" if chance.random() < 0.55 else ""
        writer.writerow([f"co-{number:04}", name, "Other" if number % 250 == 0 else country, city, employees, founded])
    return text.getvalue()


def write(root: Path) -> None:
    files = {
        "schema.json": json.dumps(SCHEMA, indent=2) + "\n",
        f"sources/{SOURCE}.csv": delivery(),
        f"gold/{SOURCE}.json": json.dumps({"mapping": GOLD}, indent=2) + "\n",
    }
    for path, text in files.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")


def dead_change() -> str:
    """Edits that choose the right columns, but expect a bare year in `founded`."""
    rules = (
        '[fields.country]\ncolumn = "Attribute_3"\nnormalizer = "country"\n\n'
        '[fields.city]\ncolumn = "Attribute_4"\nnormalizer = "text"\nnulls = ["null"]\n\n'
        '[fields.founded]\ncolumn = "Attribute_6"\nnormalizer = "date"\nformats = ["%Y"]\n\n'
    )
    edit = {"file": f"adapters/{SOURCE}.toml", "old_string": "[fields.name]", "new_string": f"{rules}[fields.name]"}
    return json.dumps({"edits": [edit], "summary": "Map the country, the city and the founding year."}, indent=2)
