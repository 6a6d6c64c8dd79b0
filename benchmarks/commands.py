"""Times every command and the Python API, as whole processes, and prints Markdown tables.

python benchmarks/commands.py [--rows N] [--receipts N] [SECTION...]
"""

import argparse
import io
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import by_example
import polars as pl
import reshaping
from stage import Stage

import orders
from ratchet.cli.app import app

Rows = Iterator[list[object]]
PEERS = Path(__file__).with_name("peers.py")
API = "import sys, ratchet; ratchet.load_adapter('adapters/orders.toml').apply(sys.argv[1])"


def small(folder: Path, _: argparse.Namespace) -> Rows:
    """Every command on a source of 10,000 records"""
    stage, file = Stage(folder / "space", orders.SCHEMA), orders.write(orders.frame(10_000), folder / "orders.csv")
    yield ["command", "time"]
    yield ["`--help`", stage.ratchet("--help")]
    yield ["`init`", stage.init]
    yield ["`onboard`", stage.ratchet("onboard", file, "--map", "ordered_on=", "--yes")]
    commands = [
        *("approve", "eval", "gaps", "fix orders --map ordered_on=ordered_on --yes"),
        *("review", "review --html ../review.html"),
        *("reject --reason No", "record", "run orders --output ../out.csv", "check", "audit", "verify", "log"),
        *("report --html ../report.html", "doctor", "undo orders --yes", "retire orders --yes", "demo ../demo"),
    ]
    for command in commands:
        words = command.split()
        yield [
            f"`{words[0]}{' --html' * ('--html' in words)}`",
            stage.ratchet(*words, expect=(0, 1) if command == "doctor" else (0,)),
        ]
    receipt = next((stage.root / "receipts").iterdir()).stem
    yield ["`show`", stage.ratchet("show", receipt)]
    call = {
        "agent_type": "implementer",
        "cwd": str(stage.root),
        "tool_name": "Grep",
        "tool_input": {"path": "adapters"},
    }
    yield ["`guard`", stage.ratchet("guard", stdin=json.dumps(call))]
    yield ["Python API", stage.time(sys.executable, "-c", API, file)]


def beside_peers(folder: Path, options: argparse.Namespace) -> Rows:
    """A cold `eval` and a cycle, beside hand-written scripts that count the same yield"""
    yield ["format", "only reading", "polars", "DuckDB", "cold `eval`", "a cycle"]
    for suffix, count in (("csv", 4), ("csv", 1), ("jsonl", 1), ("parquet", 1)):
        stage = Stage(folder / f"{suffix}-{count}", orders.SCHEMA)
        paths = [orders.write(orders.frame(options.rows, seed), folder / f"{seed}.{suffix}") for seed in range(count)]
        stage.add({f"s{path.stem}": path for path in paths}, orders.ADAPTER)
        floor, *peers = (stage.time(sys.executable, PEERS, peer, *paths) for peer in ("floor", "polars", "duckdb"))
        cold = stage.cold("eval", "--json")
        scores = json.loads(cold.out)["sources"].values()
        produced = [[counts["produced"] for counts in score["fields"].values()] for score in scores]
        assert all(json.loads(peer.out) == produced for peer in peers), [produced, *peers]
        cycle = stage.fix("s0", *orders.SECOND_FORMAT)
        yield [f"{suffix}, {count} × {options.rows:,} records", floor, *peers, cold, cycle]


def formats(folder: Path, options: argparse.Namespace) -> Rows:
    """Every format at one size and at ten times that size"""
    yield ["format", "records", "`onboard`", "cold `eval`", "`run` to Parquet", "Python API"]
    for suffix in ("csv", "csv.gz", "jsonl", "parquet", "json", "xml", "xlsx"):
        most = options.rows // (40 if suffix in ("json", "xml", "xlsx") else 1)
        for rows in (most // 10, most):
            stage = Stage(folder / f"{suffix}-{rows}", orders.SCHEMA)
            file = orders.write(orders.frame(rows), folder / f"orders.{suffix}")
            onboard = stage.ratchet("onboard", file, "--yes")
            stage.ratchet("approve")
            runs = stage.cold("eval"), stage.ratchet("run", "orders", "--output", folder / "out.parquet")
            api = stage.time(sys.executable, "-c", API, file)
            yield [suffix, f"{rows:,}", onboard, *(one.with_memory for one in runs), api]
        file.unlink()


def shapes(folder: Path, options: argparse.Namespace) -> Rows:
    """Sources of awkward shapes"""
    rows, text, number = options.rows // 4, {"type": "string"}, {"type": "number"}
    index, base = pl.int_range(pl.len()), orders.frame(options.rows // 4)
    wide = base.head(rows // 50).select((index.hash(n) % 10 ** (1 + n % 6)).alias(f"m{n}") for n in range(300))
    moment = pl.from_epoch(index * 61 + 10**9).dt.to_string("%d/%m/%Y %H:%M:%S")
    distinct = base.select("order_id", at=moment, price=pl.format("{},{}", index, index % 90 + 10), mass=index * 3)
    long = base.head(rows // 50).select("order_id", note=pl.col("customer").repeat_by(400).list.join(', "so"\n'))
    function = {"adapters/normalizers.py": "def initials(value):\n    return ''.join(w[0] for w in value.split())\n"}
    cases = {
        "300 columns": (
            wide,
            dict.fromkeys(wide.columns, number),
            "".join(orders.rule(n, "number") for n in wide.columns),
            {},
        ),
        "all values distinct": (
            distinct,
            {"order_id": text, "at": {"type": "string", "format": "date-time"}, "price": number, "mass": number},
            orders.rule("order_id", "text", extract=r"(\d+)$")
            + orders.rule("at", "datetime", formats=["%d/%m/%Y %H:%M:%S"])
            + orders.rule("price", "number", decimal=",")
            + orders.rule("mass", "number", unit="lb", to_unit="kg"),
            {},
        ),
        "long text": (
            long,
            {"order_id": text, "note": text},
            orders.rule("order_id", "text") + orders.rule("note", "text"),
            {},
        ),
        "a Python normalizer": (
            base,
            {"customer": text},
            orders.rule("customer", "python", function="normalizers:initials"),
            function,
        ),
    }
    yield ["shape", "records", "only reading", "`onboard`", "cold `eval`", "`run` to Parquet"]
    for case, (name, (table, properties, adapter, others)) in enumerate(cases.items()):
        stage, file = Stage(folder / str(case), properties), orders.write(table, folder / f"{case}.csv")
        onboard = stage.ratchet("onboard", file, "--yes")
        stage.add({"orders": file}, adapter, others)
        runs = stage.cold("eval"), stage.ratchet("run", "orders", "--output", folder / "out.parquet")
        floor = stage.time(sys.executable, PEERS, "floor", file)
        yield [name, f"{table.height:,}", floor, onboard, *(one.with_memory for one in runs)]


def steps(folder: Path, options: argparse.Namespace) -> Rows:
    """Steps, cases and a record's key"""
    rows = options.rows * 5 // 2
    file = reshaping.write(rows, folder / "lines.csv")
    yield [f"{rows:,} rows of CSV", "cold `eval`", "`run` to Parquet"]
    for number, (name, adapter) in enumerate(reshaping.ADAPTERS.items()):
        stage = Stage(folder / str(number), reshaping.SCHEMA)
        stage.add({"lines": file}, adapter, reshaping.ZONES)
        scoring = stage.cold("eval")
        yield [name, scoring.with_memory, stage.ratchet("run", "lines", "--output", "../out.parquet").with_memory]


def examples(folder: Path, options: argparse.Namespace) -> Rows:
    """`onboard` of files that need cases or a key"""
    yield ["file", "rows", "alone", "five examples", "every record as an example"]
    for make in (by_example.statement, by_example.order_lines):
        for rows in (10_000, options.rows // 20):
            schema, table, records = make(rows)
            file, given = orders.write(table, folder / "partner.csv"), folder / "examples.jsonl"
            timings = [Stage(folder / f"{make.__name__}-{rows}", schema).ratchet("onboard", file, "--yes").with_memory]
            for shown in (records[-5:], records):
                given.write_text("".join(f"{json.dumps(record)}\n" for record in shown))
                stage = Stage(folder / f"{make.__name__}-{rows}-{len(shown)}", schema)
                timings.append(stage.ratchet("onboard", file, "--example", given, "--yes").with_memory)
            yield [make.__name__.replace("_", " "), f"{rows:,}", *timings]


def sources(folder: Path, _: argparse.Namespace) -> Rows:
    """50 sources of 10,000 records"""
    stage = Stage(folder / "space", orders.SCHEMA)
    files = {f"s{seed}": orders.write(orders.frame(10_000, seed), folder / f"{seed}.csv") for seed in range(51)}
    newcomer = files.pop("s50")
    stage.add(files, orders.ADAPTER)
    yield ["cold `eval`", "`eval`", "a cycle", "`approve`", "`onboard`", "`check`", "`adopt`"]
    timings = [
        stage.cold("eval"),
        stage.ratchet("eval"),
        stage.fix("s0", *orders.SECOND_FORMAT),
        stage.ratchet("approve"),
    ]
    timings += [stage.ratchet("onboard", newcomer, "--yes"), stage.ratchet("check")]
    yield [*timings, stage.ratchet("adopt", "--reason", "By hand")]


def work(folder: Path, _: argparse.Namespace) -> Rows:
    """`work` with the matcher, on new files of 10,000 records"""
    yield ["files", "`work`", "`work` again", "`review` of the queue"]
    for count in (5, 50):
        stage = Stage(folder / f"space-{count}", orders.SCHEMA)
        files = [orders.write(orders.frame(10_000, seed), folder / f"s{seed}.csv") for seed in range(count)]
        yield [count, *(stage.ratchet("work", *files, "--yes") for _ in range(2)), stage.ratchet("review")]


def receipts(folder: Path, options: argparse.Namespace) -> Rows:
    """A history in which every commit is an approved change"""
    stage, file = Stage(folder / "space", orders.SCHEMA), orders.write(orders.frame(200), folder / "orders.csv")
    edits, last = folder / "edits.json", "[fields.order_id]\n"
    in_scope = ["--allow-loss", "orders.order_id"]
    approve = ["approve", "--waive", "orders.order_id", "--reason", "A new prefix"]
    stage.ratchet("onboard", file, "--yes")
    stage.ratchet("approve")
    with (
        chdir(stage.root),
        patch.dict(os.environ, stage.env, clear=True),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        for number in range(1, options.receipts):
            edit = {
                "file": "adapters/orders.toml",
                "old_string": last,
                "new_string": (last := f'[fields.order_id]\nprefix = "{number}/"\n'),
            }
            edits.write_text(json.dumps({"edits": [edit]}))
            for command in (["fix", "orders", "--yes", "--edits", str(edits), *in_scope], approve):
                assert not app(command, standalone_mode=False)
    commands = ["audit", "log", "verify", "check", "run orders --output ../out.csv", "report --html ../report.html"]
    yield ["receipts", *(f"`{command.split()[0]}`" for command in commands), "a cycle", "`approve`"]
    timings = [stage.ratchet(*command.split()) for command in commands]
    yield [
        f"{options.receipts:,}",
        *timings,
        stage.fix("orders", last, "[fields.order_id]\n", *in_scope),
        stage.ratchet(*approve),
    ]


SECTIONS = {
    section.__name__: section
    for section in (small, beside_peers, formats, shapes, steps, examples, sources, work, receipts)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=4_000_000)
    parser.add_argument("--receipts", type=int, default=1000)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    options = parser.parse_args()
    for name in options.sections or SECTIONS:
        print(f"\n### {SECTIONS[name].__doc__}\n")
        with tempfile.TemporaryDirectory(prefix="ratchet-benchmark-") as folder:
            for number, row in enumerate(SECTIONS[name](Path(folder), options)):
                print(
                    f"| {' | '.join(map(str, row))} |" + ("" if number else f"\n|---|{'--:|' * (len(row) - 1)}"),
                    flush=True,
                )


if __name__ == "__main__":
    main()
