"""Tells how records differ from their examples: in a few lines for each field, and in full as a table."""

from os.path import commonprefix
from pathlib import Path

import polars as pl

from ratchet.adapters.delivery.writing import open_writer
from ratchet.adapters.examples.comparing import NO_VALUE, TextTable
from ratchet.adapters.examples.misses import Misses, Place
from ratchet.adapters.examples.outcome import EXAMPLE_MISSED
from ratchet.adapters.examples.values import ITEM_SEPARATOR
from ratchet.core.proposal import Reason
from ratchet.core.views.text import count, inline, position, value

MAX_CASES = 3
MAX_VALUE_LENGTH = 60
MAX_EXAMPLE_LENGTH = 200
_TABLE = pl.DataFrame(
    schema={
        "difference": pl.String,
        "field": pl.String,
        "item": pl.Int64,
        "example_value": pl.String,
        "record_value": pl.String,
        "example": pl.Int64,
        "record": pl.Int64,
        "file": pl.String,
        "rows": pl.String,
    }
)


def refusals(misses: Misses, source: str) -> list[Reason]:
    """Return a reason for each field that differs, the worst first, and one for the examples that have no record."""
    reasons = []
    by_field = misses.differences.partition_by("field")
    for differences in sorted(by_field, key=lambda frame: -frame["example"].n_unique()):
        field = differences["field"][0]
        what = f"The number of items in {field}" if field in misses.wanted.lists else field
        lines = [inline(f"{what} differs in {differences['example'].n_unique():,} of {_size(misses)}.")]
        # Cases that differ in different ways say the most.
        cases = differences.unique(["expected", "found"], keep="first", maintain_order=True).head(MAX_CASES)
        lines += [
            _case(misses, *case) for case in cases.select("example", "record", "item", "expected", "found").rows()
        ]
        if _differ_in_leading_zeros(differences):
            lines.append("They differ only in leading zeros, which a spreadsheet drops from a column of numbers.")
        message = "\n".join(lines)
        reasons.append(Reason(code=EXAMPLE_MISSED, message=message, source=source, field=misses.schema_path(field)))
    if len(misses.without_record):
        reasons.append(Reason(code=EXAMPLE_MISSED, message=_without_record(misses), source=source))
    return reasons


def _differ_in_leading_zeros(differences: pl.DataFrame) -> bool:
    expected, found = (differences[side].str.strip_chars_start("0") for side in ("expected", "found"))
    return expected.eq_missing(found).all()


def _size(misses: Misses) -> str:
    return count(misses.wanted.height, "example")


def _case(misses: Misses, example: int, record: int, item: int | None, expected: str | None, found: str | None) -> str:
    number = misses.examples.records[example].number
    which = f"item {item} of example {number:,}" if item else f"example {number:,}"
    return f"{which} has {_shown(expected, found)}, and {_place(misses, record)} has {_shown(found, expected)}"


def _shown(text: str | None, other: str | None) -> str:
    """Quote a value. Of a long one, show the part where it starts to differ from the other."""
    if text is None:
        return "no value"
    start = len(commonprefix([text, other or ""])) - MAX_VALUE_LENGTH // 3  # noqa: RUF071 - these are not paths
    if start > MAX_VALUE_LENGTH // 3:
        text = f"...{text[start:]}"
    return value(text.replace(ITEM_SEPARATOR, ", "), MAX_VALUE_LENGTH)


def _place(misses: Misses, record: int) -> str:
    place = Place(*misses.places.row(record))
    has_several_files = misses.places["file"][0] != misses.places["file"][-1]
    return inline(position(place.record, place.rows[0], place.file if has_several_files else None))


def _without_record(misses: Misses) -> str:
    """This quotes the examples alone. A record that gives one example cannot give another, even an equal one."""
    lines = [f"No record is left that is like {len(misses.without_record):,} of {_size(misses)}."]
    if absent := list(misses.absent_values)[:MAX_CASES]:
        lines[0] += inline(f" No record has the value given for {', '.join(absent)}.")
    for example in (misses.examples.records[at] for at in misses.without_record.head(MAX_CASES)):
        lines.append(f"example {example.number:,} is {value(example.values | example.items, MAX_EXAMPLE_LENGTH)}")
    return "\n".join(lines)


def is_whole_output(misses: Misses) -> bool:
    """Tell whether there are examples for most records, or most rows, so that a record without one is worth a look."""
    rows = misses.places.select("file", pl.col("rows").list.first()).n_unique()
    return misses.wanted.height * 2 > rows


def summary(misses: Misses) -> str:
    """Say how many examples are given, and what is left over on each side."""
    given = misses.wanted.height - len(misses)
    text = f"Examples: the change gives {given:,} of the {misses.wanted.height:,} in {misses.examples.name}."
    if misses:
        text += f" Examples with no record: {len(misses.without_record):,}."
    spare = misses.without_example
    text += f" Records with no example: {len(spare):,}"
    if len(spare) and is_whole_output(misses):
        text += f", {'such as ' if len(spare) > MAX_CASES else 'namely '}"
        text += ", ".join(_place(misses, record) for record in spare.head(MAX_CASES))
    return f"{text}."


def write_differences(misses: Misses, path: Path) -> None:
    """Write a row for each value that differs, each example with no record and each record that should have one."""
    lost = misses.without_record
    spare = misses.without_example if is_whole_output(misses) else misses.without_example.clear()
    parts = {
        "value": misses.differences.rename({"expected": "example_value", "found": "record_value"}),
        "no record": pl.DataFrame({"example": lost, "example_value": _as_objects(misses.wanted, lost)}),
        "no example": pl.DataFrame({"record": spare, "record_value": _as_objects(misses.records, spare)}),
    }
    numbers = pl.Series([example.number for example in misses.examples.records])
    with open_writer(path, _TABLE) as writer:
        for kind, part in parts.items():
            if "example" in part:
                part = part.with_columns(example=numbers.gather(part["example"]))
            if "record" in part:
                rows = pl.col("rows").cast(pl.List(pl.String)).list.join(" ")
                part = part.with_columns(misses.places[part["record"]].with_columns(rows))
            table = pl.concat([_TABLE, part.with_columns(difference=pl.lit(kind))], how="diagonal_relaxed")
            writer.write(table.with_columns(pl.col(pl.String).str.replace_all(ITEM_SEPARATOR, ", ", literal=True)))
        writer.finish()


def _as_objects(table: TextTable, positions: pl.Series) -> pl.Series:
    """Return the plain fields of some rows as JSON, so that a person can tell which they are."""
    columns = {
        path: texts.gather(positions).replace(NO_VALUE, None).str.replace_all(ITEM_SEPARATOR, ", ", literal=True)
        for path, texts in table.texts.items()
    }
    return pl.DataFrame(columns).to_struct().struct.json_encode()
