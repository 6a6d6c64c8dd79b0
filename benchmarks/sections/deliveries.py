"""Times `run` and `onboard` on the invented orders. Whatever is run is a new delivery, which Ratchet has not seen."""

import shutil
from pathlib import Path

import polars as pl
from stage import Stage, Timing, medians, require, wait_until_settled
from tables import Table, Timings, counts, growth, growths, memory, seconds

import orders
from sections import Bench

RUN = "import sys, ratchet; ratchet.run('orders', sys.argv[1], output=sys.argv[2])"
FORMATS = {
    "csv": 2_000_000,
    "csv.gz": 1_000_000,
    "parquet": 2_000_000,
    "jsonl": 1_000_000,
    "json": 500_000,
    "xml": 100_000,
    "xlsx": 50_000,
}
APPROVED_RECORDS = 50_000
RECORDS_A_DAY = 2_000


def require_same_table(ours: Path, theirs: Path) -> None:
    one, other = pl.read_parquet(ours), pl.read_parquet(theirs)
    is_same = one.columns == other.columns and one.equals(other.cast(one.schema))
    require(is_same and one.height > 0, f"Ratchet wrote {one.head(3)}, and {theirs} has {other.head(3)}.")


def approved_orders(bench: Bench) -> Stage:
    """Return a workspace with an approved adapter that reads both formats of the dates."""
    stage = Stage(bench.folder, orders.SCHEMA)
    file = orders.write(orders.frame(bench.size(APPROVED_RECORDS)), stage.home / "approved.csv")
    stage.onboard(file, orders.ADAPTER.replace(*orders.SECOND_FORMAT))
    return stage


def peers(bench: Bench) -> Table:
    sizes = bench.sizes(3_000_000)
    small, large = (_beside_peers(bench, records) for records in sizes)
    script = large["a polars script"]
    rows = [
        {
            f"{counts(sizes)} records of CSV": name,
            "time": growth(small[name], timing),
            "against the script": f"{timing.seconds / script.seconds:.2f}×",
            "memory": memory(small[name], timing),
        }
        for name, timing in large.items()
    ]
    others = f"a polars script {seconds(script)}, pandera {seconds(large['pandera'])}, dlt {seconds(large['dlt'])}"
    return Table(rows, {"run": f"{sizes[1]:,} CSV records in {seconds(large['`ratchet run`'])}; {others}"})


def _beside_peers(bench: Bench, records: int) -> Timings:
    stage = approved_orders(bench)
    file = orders.write(orders.frame(records, seed=1), stage.home / "new.csv")
    outputs = {name: stage.home / f"{name}.parquet" for name in ("polars", "pandera", "api")}
    lake = stage.home / "dlt"

    def with_dlt() -> Timing:
        shutil.rmtree(lake, ignore_errors=True)
        return stage.peer("with_dlt", file, lake)

    timings = medians(
        {
            "`ratchet run`": lambda: stage.cold("run", "orders", file, "--output", stage.output),
            "a polars script": lambda: stage.peer("with_polars", file, outputs["polars"]),
            "pandera": lambda: stage.peer("with_pandera", file, outputs["pandera"]),
            "dlt": with_dlt,
        }
    )
    stage.clear_cache()
    timings["`ratchet.run` in Python"] = stage.python(RUN, file, outputs["api"])
    for theirs in (*outputs.values(), lake / "out/orders/*.parquet"):
        require_same_table(stage.output, theirs)
    return timings


def formats(bench: Bench) -> Table:
    rows = []
    for suffix, most in FORMATS.items():
        sizes = bench.sizes(most)
        small, large = (_in_format(bench, suffix, records) for records in sizes)
        rows.append(
            {"format": suffix, "records": counts(sizes)}
            | growths(small, large)
            | {"memory of `run`": memory(small["`run`"], large["`run`"])}
        )
    return Table(rows)


def _in_format(bench: Bench, suffix: str, records: int) -> Timings:
    stage = Stage(bench.folder, orders.SCHEMA)
    first, new = (orders.write(orders.frame(records, seed), stage.home / f"{seed}.{suffix}") for seed in range(2))
    theirs = stage.home / "polars.parquet"
    timings = {"`onboard`": stage.onboard(first), "`run`": stage.run(new)}
    timings["a polars script"] = stage.peer("with_polars", new, theirs)
    require_same_table(stage.output, theirs)
    timings["`apply`"] = stage.apply(new)
    shutil.rmtree(stage.home)
    return timings


def daily(bench: Bench) -> Table:
    sizes = bench.sizes(360, least=2)
    small, large = (_daily(bench, days) for days in sizes)
    header = f"{counts(sizes)} files of {RECORDS_A_DAY:,} records"
    return Table([{header: name, "time": cell} for name, cell in growths(small, large).items()])


def _daily(bench: Bench, days: int) -> Timings:
    stage = Stage(bench.folder, orders.SCHEMA)
    *feeds, last = orders.frame((2 * days + 1) * RECORDS_A_DAY).iter_slices(RECORDS_A_DAY)
    files = [orders.write(feed, stage.home / f"{day // days}-{day:04}.csv") for day, feed in enumerate(feeds)]
    wait_until_settled(files)
    approved, new, theirs = stage.home / "0-*.csv", stage.home / "1-*.csv", stage.home / "polars.parquet"
    timings = {
        "`onboard`": stage.onboard(approved),
        "`run` of as many new files": stage.run(new),
        "a polars script on those": stage.peer("with_polars", new, theirs),
    }
    require_same_table(stage.output, theirs)
    today = orders.write(last, stage.home / "0-9999.csv")
    return timings | {
        "`run` of one new day's file": stage.run(today),
        "`eval` of the glob, with that file added": stage.ratchet("eval"),
        "`run` of the glob, with that file added": stage.ratchet("run", "orders", "--output", stage.output),
    }


def checks(bench: Bench) -> Table:
    sizes = bench.sizes(2_000_000)
    small, large = (_with_checks(bench, records) for records in sizes)
    header = f"{counts(sizes)} records of CSV"
    return Table(
        [
            {header: name, "time": growth(small[name], timing), "memory": memory(small[name], timing)}
            for name, timing in large.items()
        ]
    )


def _with_checks(bench: Bench, records: int) -> Timings:
    stage = approved_orders(bench)
    table = orders.frame(records, seed=1)
    honest = orders.write(table, stage.home / "honest.csv")
    in_cents = orders.write(table.with_columns(pl.col("amount").str.replace(r"\.", "")), stage.home / "cents.csv")
    twice = orders.write(pl.concat([table.head(records // 2)] * 2), stage.home / "twice.csv")
    timings = {
        "`apply`, which has no checks": stage.apply(honest),
        "`run` of an honest delivery": stage.run(honest),
        "the same with `--rejects`, for 4% of the records": stage.run(honest, "--rejects", stage.home / "rejects.csv"),
        "the same with `--strict`, which quarantines those": stage.run(honest, "--strict"),
        "`run` that is stopped by amounts in cents": stage.run(in_cents, expect=(1,)),
        "`run` that is stopped by records sent twice": stage.run(twice, expect=(1,)),
    }
    shutil.rmtree(stage.home)
    return timings
