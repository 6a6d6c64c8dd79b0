"""Holds random chains of steps to a plain model that works row by row."""

import random
from dataclasses import dataclass

import polars as pl
import pytest

from ratchet.adapters import grouping
from ratchet.adapters.steps import growth
from ratchet.readers import ReadOptions, table
from ratchet.readers.table import LoadedTable, text_frame
from ratchet.workspace.errors import DriftError

CELLS = ["", None, " ", "a", " a", "b", "c", "a|b", "|c| |a", "b|"]
CODES = {"a": "Apple", "b": "Birch"}
CODE_LIST = {"adapters/codes.csv": "code,name\na,Apple\nb,Birch\n"}


@dataclass
class Row:
    cells: dict[str, str]
    sources: set[int]

    def with_cells(self, cells, without=()):
        kept = {header: cell for header, cell in self.cells.items() if header not in without}
        return Row(kept | cells, self.sources)


class ConflictError(Exception):
    pass


def model_filter(step, headers, rows):
    ((header, value),) = step["when"].items()
    return headers, [row for row in rows if (row.cells[header] == value) == (step["do"] == "keep")]


def model_fill_down(step, headers, rows):
    filled = []
    for row in rows:
        if filled and all(filled[-1].cells[header] == row.cells[header] for header in step["within"]):
            row = row.with_cells({header: row.cells[header] or filled[-1].cells[header] for header in step["columns"]})
        filled.append(row)
    return headers, filled


def model_unpivot(step, headers, rows):
    chosen = [header for header in headers if header in step["columns"]]
    name, value = step["names_to"], step["values_to"]
    long = [row.with_cells({name: header, value: row.cells[header]}, chosen) for row in rows for header in chosen]
    return [*(header for header in headers if header not in chosen), name, value], long


def model_pivot(step, headers, rows):
    names = list(dict.fromkeys(filter(None, (row.cells[step["names_from"]] for row in rows))))
    if set(names) & set(step["key"]):
        raise ConflictError
    merged = {}
    for row in rows:
        key = {header: row.cells[header] for header in step["key"]}
        wide = merged.setdefault(tuple(key.values()), Row(key | dict.fromkeys(names, ""), set()))
        wide.sources |= row.sources
        name, value = row.cells[step["names_from"]], row.cells[step["values_from"]]
        if value:
            if not name or wide.cells[name] not in ("", value):
                raise ConflictError
            wide.cells[name] = value
    return [*step["key"], *names], list(merged.values())


def model_split(step, headers, rows):
    split = []
    for row in rows:
        items = [item.strip() for item in row.cells[step["column"]].split("|") if item.strip()]
        split += [row.with_cells({step["column"]: item}) for item in items or [""]]
    return headers, split


def model_join(step, headers, rows):
    (header,) = step["on"]
    new = [f"{step['table']}.code", f"{step['table']}.name"]
    joined = []
    for row in rows:
        code = row.cells[header]
        joined.append(row.with_cells(dict(zip(new, (code, CODES[code]) if code in CODES else ("", ""), strict=True))))
    return [*headers, *new], joined


MODELS = {
    "drop": model_filter,
    "keep": model_filter,
    "fill-down": model_fill_down,
    "unpivot": model_unpivot,
    "pivot": model_pivot,
    "split": model_split,
    "join": model_join,
}


def random_step(chance, headers, number):
    first, second, third = (chance.sample(headers, len(headers)) * 3)[:3]
    others = [header for header in headers if header != first]
    condition = {"when": {first: chance.choice(["", "a", "b"])}, "reason": "Not records"}
    options = {
        "drop": condition,
        "keep": condition,
        "fill-down": {"columns": [first], "within": others[: chance.randrange(3)]},
        "unpivot": {"columns": [first, second], "names_to": f"name {number}", "values_to": f"value {number}"},
        "pivot": {"key": others[: chance.randint(1, 3)] or [first], "names_from": first, "values_from": third},
        "split": {"column": first, "separator": "|"},
        "join": {"table": f"codes {number}", "on": {first: "code"}},
    }
    if chance.random() < 0.6:
        options["pivot"]["values_from"] = first  # Such a pivot has no conflict.
    do = chance.choice([*options, "pivot"])
    return {"do": do, **options[do]}


def sources_of(rows):
    return set().union(*(row.sources for row in rows))


def random_case(chance, headers, rows):
    """Return some steps, and the headers, the rows and the counts that they should give, or None for a conflict."""
    steps, counts = [], []
    for number in range(chance.randint(1, 5)):
        steps.append(step := random_step(chance, headers, number))
        try:
            headers, after = MODELS[step["do"]](step, headers, rows)
        except ConflictError:
            return steps, None
        unmatched = sum(row.cells[header] not in CODES for row in rows for header in step.get("on", ()))
        counts.append((step["do"], len(rows), len(after), len(sources_of(rows) - sources_of(after)), unmatched))
        rows = after
    return steps, (headers, rows, counts)


@pytest.mark.parametrize("seed", range(40))
def test_any_chain_equals_the_model_and_accounts_for_every_row_however_it_is_cut(seed, parse_steps, monkeypatch):
    chance = random.Random(seed)
    headers = ["*", "^a.$", "value", "key 0"]
    numbers = sorted(chance.sample(range(1, 40), chance.randint(0, 14)))
    columns = [[chance.choice(CELLS) for _ in numbers] for _ in headers]
    records = [
        dict(zip(headers, ((cell or "").strip() for cell in cells), strict=True))
        for cells in zip(*columns, strict=True)
    ]
    steps, expected = random_case(chance, headers, [Row(cells, {n}) for cells, n in zip(records, numbers, strict=True)])
    tables = {step["table"]: {"file": "adapters/codes.csv"} for step in steps if step["do"] == "join"}
    reshaping = parse_steps({"steps": steps, "tables": tables}).reshaping(CODE_LIST)

    def read():
        reshaped = reshaping.apply(LoadedTable("feed", headers, text_frame(columns, numbers)), None, ReadOptions())
        return reshaped, [row for batch in reshaped.numbered_batches() for row in batch.iter_rows()]

    results = []
    for height in (1000, chance.randint(1, 4)):
        for module in (table, growth, grouping):
            monkeypatch.setattr(module, "BATCH_ROWS", height)
        if expected is None:
            with pytest.raises(DriftError, match=rf"Step {len(steps)} \(pivot\)"):
                read()
        else:
            results.append(check(*read(), *expected, len(numbers)))
    assert results[:1] == results[1:]


def check(reshaped, found, headers, rows, step_counts, height):
    assert [column.header for column in reshaped.columns] == headers
    width = len(headers)
    assert [[(cell or "").strip() for cell in row[:width]] for row in found] == [
        [row.cells[header] for header in headers] for row in rows
    ]
    assert [row[width:] for row in found] == [
        (min(row.sources), sorted(row.sources))[: 1 + reshaped.merges_rows] for row in rows
    ]
    counts = reshaped.counts
    assert [tuple(count.model_dump(exclude={"skipped_in_table"}).values()) for count in counts.steps] == step_counts
    assert (counts.read, counts.kept, counts.rows) == (height, len(sources_of(rows)), len(rows))
    assert counts.read == counts.kept + sum(count.dropped for count in counts.steps)

    # A second read, of one column, gives the same cells and the same counts.
    key = reshaped.columns[-1].key
    again = pl.concat([pl.Series(dtype=pl.String), *(batch.to_series() for batch in reshaped.batches([key]))])
    assert again.to_list() == [row[width - 1] for row in found]
    assert reshaped.counts == counts
    return found
