"""The tables in which people give answers and gold, and get questions. Any format that Ratchet reads will do."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from ratchet import readers
from ratchet.adapters.delivery.writing import open_writer
from ratchet.adapters.evidence import AdapterRegime
from ratchet.core.views.text import value
from ratchet.links.answers import Answers, Match
from ratchet.links.dataset import Dataset
from ratchet.links.evidence import Question
from ratchet.links.keys import read_keys
from ratchet.links.matching.table import Positions
from ratchet.links.records import ABSENT, Records
from ratchet.readers import ROW
from ratchet.workspace.errors import InputError

SIDES = ("left", "right")
PAIR_COLUMNS = ["left_source", "left_id", "right_source", "right_id", "match"]
ENTITY_COLUMNS = ["source", "id", "entity"]
KEY_COLUMNS = ["key", "left_key", "right_key"]
"""Ratchet writes these beside the ids, and goes by them where they are filled."""
MAX_ANSWERS = 10_000
"""A receipt keeps a line for each answer."""
MATCH_WORDS: dict[str, Match] = {
    **dict.fromkeys(("true", "yes", "y", "1", "same", "match"), True),
    **dict.fromkeys(("false", "no", "n", "0", "different"), False),
    **dict.fromkeys(("unsure", "u", "?"), None),
}


def read_table(path: Path, *layouts: Sequence[str]) -> pl.DataFrame:
    """Return ROW, the columns of the first layout that the file has, and those of keys. All are trimmed text."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.", "check the path")
    table = readers.open_table(path, readers.detect(path))
    keys = {re.sub(r"[\s-]+", "_", column.key.strip().lower()): column.key for column in reversed(table.columns)}
    layout = next((columns for columns in layouts if keys.keys() >= set(columns)), None)
    if layout is None:
        missing = min(([name for name in columns if name not in keys] for columns in layouts), key=len)
        wanted = "; or ".join(", ".join(columns) for columns in layouts)
        raise InputError(f"{path.name} has no column {missing[0]}.", f"give it the columns {wanted}")
    layout = [*layout, *(name for name in KEY_COLUMNS if name in keys)]
    frames = [pl.DataFrame(schema={**dict.fromkeys(layout, pl.String), ROW: pl.Int64})]
    for batch in table.numbered_batches([keys[name] for name in layout]):
        cells = {name: batch[keys[name]].fill_null("").str.strip_chars() for name in layout}
        frames.append(pl.DataFrame({**cells, ROW: batch[ROW].cast(pl.Int64)}))
    return pl.concat(frames)


def locate(records: Records, table: pl.DataFrame, prefix: str = "") -> Positions:
    """Return the position of the record that each row names in the columns with this prefix, or ABSENT.

    An id may be as links.toml has it, or have the apostrophe that Ratchet puts before a formula in a CSV.
    """
    sources, ids = table[f"{prefix}source"], table[f"{prefix}id"]
    found = records.find(sources, ids, written=False)
    if (found == ABSENT).any():
        found = np.where(found == ABSENT, records.find(sources, ids.str.strip_prefix("'"), written=True), found)
    if f"{prefix}key" not in table:
        return found
    has_key, by_key = (table[f"{prefix}key"] != "").to_numpy(), records.positions(read_keys(table[f"{prefix}key"]))
    is_real_id = (found != ABSENT) & records.names["has_id"].to_numpy()[found]
    if (rows := table[ROW].filter(has_key & is_real_id & (found != by_key))).len():
        cause = f"In row {rows[0]:,}, {prefix}id and {prefix}key name different records."
        raise InputError(cause, f"empty {prefix}key if the id is right, or else correct the id")
    return np.where(has_key, by_key, found)


def labelled_pairs(table: pl.DataFrame, records: Records, name: str) -> list[tuple[int, int, Match, int]]:
    """Return the two positions, the match and the row of each pair. One with a blank match is left out."""
    table = table.filter(pl.col("match") != "")
    left, right = (locate(records, table, f"{side}_").tolist() for side in SIDES)
    labelled = []
    first_rows: dict[frozenset[int], tuple[Match, int]] = {}
    for one, other, word, row in zip(left, right, table["match"], table[ROW], strict=True):
        if word.lower() not in MATCH_WORDS:
            raise InputError(f"Row {row:,} of {name} has the match {value(word)}.", "write yes, no or unsure")
        match = MATCH_WORDS[word.lower()]
        if ABSENT not in (one, other):
            if one == other:
                raise InputError(f"Row {row:,} of {name} pairs a record with itself.", "correct it, or take it out")
            first, first_row = first_rows.setdefault(frozenset((one, other)), (match, row))
            if first != match:
                raise InputError(f"Rows {first_row:,} and {row:,} of {name} disagree on one pair.", "keep one of them")
        labelled.append((one, other, match, row))
    return labelled


def read_answers(path: Path, dataset: Dataset, asked_of: AdapterRegime | None) -> Answers:
    """`asked_of` names the data that the open questions came from."""
    table = read_table(path, PAIR_COLUMNS).filter(pl.col("match") != "")
    if table.is_empty():
        raise InputError(f"{path.name} has no answers.", "write yes, no or unsure in its column match")
    if table.height > MAX_ANSWERS:
        raise InputError(f"{path.name} has over {MAX_ANSWERS:,} pairs.", "commit so many as gold/links.csv")
    sources = dict.fromkeys([*table["left_source"], *table["right_source"]])
    if unknown := [source for source in sources if source not in dataset.names]:
        raise InputError(
            f"{path.name} names the source {value(unknown[0])}.", f"name one of {', '.join(dataset.names)}"
        )
    records = dataset.records(sources)
    if asked_of and "left_key" not in table:
        _require_same_rows(table, records, asked_of, path.name)
    answers = Answers()
    for left, right, match, row in labelled_pairs(table, records, path.name):
        if ABSENT in (left, right):
            cells = table.row(by_predicate=pl.col(ROW) == row)
            source, id_ = cells[:2] if left == ABSENT else cells[2:4]
            raise InputError(
                f"Row {row:,} of {path.name} names the id {value(id_)}, which no record of {source} has.",
                "correct it. A spreadsheet changes ids that look like numbers, unless their column is read as text",
            )
        answers.add(int(records.keys[left]), int(records.keys[right]), match)
    return answers


def _require_same_rows(table: pl.DataFrame, records: Records, asked_of: AdapterRegime, name: str) -> None:
    """A record's number would name another record in a later delivery."""
    for source, part in records.parts.items():
        numbers = part.names.filter(~pl.col("has_id"))["id"].implode()
        by_number = [(pl.col(f"{side}_source") == source) & pl.col(f"{side}_id").is_in(numbers) for side in SIDES]
        has_changed = source in asked_of.data and part.has_other_data(asked_of)
        if has_changed and table.filter(pl.any_horizontal(by_number)).height:
            raise InputError(
                f"{name} names records of {source} by their numbers, and its data has changed since they were asked.",
                "ratchet link --questions FILE writes the pairs so that they stay right",
            )


def write_questions(path: Path, questions: Sequence[Question]) -> None:
    """Write a table that `--answers` takes once its column `match` is filled in."""
    shown = [(question.left, question.right) for question in questions]
    columns: dict[str, list[str | None]] = {}
    for at, side in enumerate(SIDES):
        columns[f"{side}_source"] = [pair[at].source for pair in shown]
        columns[f"{side}_id"] = [pair[at].id for pair in shown]
    columns["match"] = [None] * len(shown)
    for field in dict.fromkeys(field for pair in shown for record in pair for field in record.values):
        for at, side in enumerate(SIDES):
            columns[f"{field} ({side})"] = [pair[at].values.get(field) for pair in shown]
    columns |= {f"{side}_key": [pair[at].key for pair in shown] for at, side in enumerate(SIDES)}
    frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    with open_writer(path, frame) as writer:
        writer.finish()


def require_replaceable(path: Path) -> None:
    """Questions must not take the place of answers that somebody has typed, or of any other file."""
    with suppress(InputError):
        if not path.exists() or (read_table(path, PAIR_COLUMNS)["match"] == "").all():
            return
    raise InputError(f"{path} exists, and would be lost.", "give it to --answers too, or name another file")
