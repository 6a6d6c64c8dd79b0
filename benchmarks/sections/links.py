"""Times `link` and `merge` on invented suppliers, and scores the entities against the truth."""

import json
from pathlib import Path
from typing import NamedTuple

import polars as pl
from stage import Stage, Timing
from tables import Table, counts, growths, memory, seconds

from ratchet.cli.demo import suppliers
from sections import Bench

ASK = "link", "--yes", "--json", "--questions", "pairs.csv"
MERGE = "import ratchet; ratchet.merge(output='merged.parquet')"
FIRST = "first `link`"
RECORDS_A_SOURCE = 500


def links(bench: Bench) -> Table:
    sizes = bench.sizes(100_000)
    columns = {}
    for name, partners in {"three sources": suppliers.PARTNERS, "one source": ("crm",) * 3}.items():
        small, large = (_measure(bench, records, partners) for records in sizes)
        columns[f"in {name}"] = _cells(small, large)
        if name == "three sources":
            times = large.timings
            headline = f"{sizes[1]:,} records in {seconds(times[FIRST])}; Splink {seconds(times['Splink'])}"
    header = f"{counts(sizes)} records"
    rows = [
        {header: row} | {column: cells[row] for column, cells in columns.items()} for row in columns["in one source"]
    ]
    return Table(rows, {"link": headline})


def many_sources(bench: Bench) -> Table:
    sizes = bench.sizes(20, least=2)
    timings = []
    for count in sizes:
        partners = tuple(f"s{number}" for number in range(count))
        stage, _, _ = _prepare(bench, count * bench.size(RECORDS_A_SOURCE), partners)
        timings.append({FIRST: stage.ratchet(*ASK)})
    return Table([{f"sources of {bench.size(RECORDS_A_SOURCE):,} records": counts(sizes)} | growths(*timings)])


class Measured(NamedTuple):
    timings: dict[str, Timing]
    f1: dict[str, float]


def _prepare(bench: Bench, records: int, partners: tuple[str, ...]) -> tuple[Stage, list[str], suppliers.Truth]:
    """Return a workspace in which the partners are onboarded, their names and the truth."""
    tables, truth = suppliers.invent(round(records / len(partners) / suppliers.SHARE_LISTED), partners, seed=records)
    stage = Stage(bench.folder, suppliers.SCHEMA["properties"])
    suppliers.write(stage.root, tables)
    stage.commit({})
    return stage, list(tables), truth


def _measure(bench: Bench, records: int, partners: tuple[str, ...]) -> Measured:
    stage, names, truth = _prepare(bench, records, partners)
    entities = stage.root / "entities.csv"
    outcome = first = stage.ratchet(*ASK)
    while json.loads(outcome.out)["questions"]:
        suppliers.answer(stage.root / "pairs.csv", truth)
        outcome = stage.ratchet(*ASK, "--answers", "pairs.csv")
    stage.ratchet("approve")
    timings = {
        FIRST: first,
        "the last round of answers": outcome,
        "cold `merge`": stage.cold("merge", "--output", "merged.parquet", "--entities", entities),
        "`ratchet.merge` in Python, with the cache": stage.python(MERGE),
    }
    ours = _f1(entities, truth)
    timings["Splink"] = stage.peer("with_splink", *names)
    return Measured(timings, {"F1": ours, "F1 of Splink": _f1(entities, truth)})


def _cells(small: Measured, large: Measured) -> dict[str, str]:
    cells = growths(small.timings, large.timings)
    for name in (FIRST, "Splink"):
        cells[f"memory of {name}"] = memory(small.timings[name], large.timings[name])
    return cells | {name: f"{small.f1[name]:.3f} → {large.f1[name]:.3f}" for name in small.f1}


def _f1(path: Path, truth: suppliers.Truth) -> float:
    right = pl.DataFrame(
        [(*record, number) for record, number in truth.items()], ["source", "id", "true"], orient="row"
    )
    both = pl.read_csv(path, infer_schema=False).join(right, on=["source", "id"])
    found, wanted, common = (
        (sizes * (sizes - 1) // 2).sum()
        for sizes in (
            both.group_by(by).len()["len"].cast(pl.Int64) for by in (["entity"], ["true"], ["entity", "true"])
        )
    )
    return 2 * common / (found + wanted)
