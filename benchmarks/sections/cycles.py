"""Times scoring, the cycle and the other commands."""

import json

import by_example
from stage import Stage, require
from tables import Table, Timings, counts, growths, memory, seconds

import orders
from sections import Bench

SOURCES = 4
SMALL_RECORDS = 10_000
COMMANDS = [
    "approve",
    "eval",
    "gaps",
    "fix orders --map ordered_on=ordered_on --yes",
    "review",
    "reject --reason No",
    "record",
    "run orders --output ../out.csv",
    "check",
    "audit",
    "verify",
    "log",
    "report --html ../report.html",
    "doctor",
    "undo orders --yes",
    "retire orders --yes",
    "demo ../demo",
]


def scoring(bench: Bench) -> Table:
    sizes = bench.sizes(4_000_000)
    small, large = (_scoring(bench, records) for records in sizes)
    scripts = f"a polars script {seconds(large['a polars script'])}, DuckDB {seconds(large['DuckDB'])}"
    headlines = {
        "eval": f"{SOURCES * sizes[1]:,} CSV records in {seconds(large['cold `eval`'])}; {scripts}",
        "cycle": seconds(large["a cycle"]),
    }
    return Table([{f"records in each of {SOURCES} CSV files": counts(sizes)} | growths(small, large)], headlines)


def _scoring(bench: Bench, records: int) -> Timings:
    stage = Stage(bench.folder, orders.SCHEMA)
    files = {
        f"s{seed}": orders.write(orders.frame(records, seed), stage.home / f"{seed}.csv") for seed in range(SOURCES)
    }
    stage.add(files, orders.ADAPTER)
    peers = {
        "a polars script": stage.peer("count_with_polars", *files.values()),
        "DuckDB": stage.peer("count_with_duckdb", *files.values()),
    }
    cold = stage.cold("eval", "--json")
    scores = json.loads(cold.out)["sources"].values()
    produced = [[field["produced"] for field in score["fields"].values()] for score in scores]
    for name, peer in peers.items():
        require(json.loads(peer.out) == produced, f"Ratchet counts {produced}, and {name} {peer.out}.")
    return peers | {"cold `eval`": cold, "a cycle": stage.fix("s0", *orders.SECOND_FORMAT)}


def examples(bench: Bench) -> Table:
    sizes = bench.sizes(50_000)
    rows = []
    for name, make in {"a statement": by_example.statement, "order lines": by_example.order_lines}.items():
        small, large = (_by_example(bench, make(size)) for size in sizes)
        most = "every record as an example"
        rows.append(
            {f"{counts(sizes)} rows": name} | growths(small, large) | {"its memory": memory(small[most], large[most])}
        )
    return Table(rows)


def _by_example(bench: Bench, feed: by_example.Feed) -> Timings:
    schema, table, records = feed
    file, given = orders.write(table, bench.folder / "partner.csv"), bench.folder / "examples.jsonl"
    timings = {}
    for name, shown in {"five examples": records[-5:], "every record as an example": records}.items():
        given.write_text("".join(f"{json.dumps(record)}\n" for record in shown))
        timings[name] = Stage(bench.folder, schema).ratchet("onboard", file, "--example", given, "--yes")
    return timings


def sources(bench: Bench) -> Table:
    sizes = bench.sizes(50, least=1)
    small, large = (_with_sources(bench, count) for count in sizes)
    header = f"{counts(sizes)} sources of {bench.size(SMALL_RECORDS):,} records"
    return Table([{header: name, "time": cell} for name, cell in growths(small, large).items()])


def _with_sources(bench: Bench, count: int) -> Timings:
    stage, empty = Stage(bench.folder, orders.SCHEMA), Stage(bench.folder, orders.SCHEMA)
    records = bench.size(SMALL_RECORDS)
    *files, newcomer = (orders.write(orders.frame(records, at), stage.home / f"s{at}.csv") for at in range(count + 1))
    stage.add({file.stem: file for file in files}, orders.ADAPTER)
    return {
        "cold `eval`": stage.cold("eval"),
        "`eval` again": stage.ratchet("eval"),
        "a cycle": stage.fix("s0", *orders.SECOND_FORMAT),
        "`approve`": stage.ratchet("approve"),
        "`onboard` of one more": stage.ratchet("onboard", newcomer, "--yes"),
        "`check`": stage.ratchet("check"),
        "`work`, which onboards them all with the matcher": empty.ratchet("work", *files, "--yes"),
        "`work` again, with nothing left to do": empty.ratchet("work", *files, "--yes"),
    }


def commands(bench: Bench) -> Table:
    stage = Stage(bench.folder, orders.SCHEMA)
    file = orders.write(orders.frame(bench.size(SMALL_RECORDS)), bench.folder / "orders.csv")
    timings = {
        "--help": stage.ratchet("--help"),
        "init": stage.init,
        "onboard": stage.ratchet("onboard", file, "--map", "ordered_on=", "--yes"),
    }
    for command in map(str.split, COMMANDS):
        timings[command[0]] = stage.ratchet(*command, expect=(0, 1) if command == ["doctor"] else (0,))
    call = {
        "agent_type": "implementer",
        "cwd": str(stage.root),
        "tool_name": "Grep",
        "tool_input": {"path": "adapters"},
    }
    timings["guard"] = stage.ratchet("guard", stdin=json.dumps(call))
    return Table([{"command": f"`{name}`", "time": seconds(timing)} for name, timing in timings.items()])
