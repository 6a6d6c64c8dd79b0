"""Times `link` and `merge` on invented suppliers, and scores the entities against the truth.

Usage: python benchmarks/linking.py [RECORDS...]

If splink is installed, it is timed beside them with rules written for this data, for up to 100,000 records.
"""

import json
import resource
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import polars as pl
from stage import Stage

from ratchet.cli.demo import suppliers

SHAPES = {"three sources": suppliers.PARTNERS, "one source": ("crm",) * 3}
MAX_FOR_SPLINK = 100_000
SPLINK = """
import sys, pandas as pd, splink.comparison_library as cl
from splink import DuckDBAPI, Linker, SettingsCreator, block_on

names = sys.argv[1:]
api = DuckDBAPI()
frames = [pd.read_csv(f"sources/{name}.csv", dtype=str).assign(source=name) for name in names]
for frame in frames:
    frame["unique_id"] = frame["source"] + " " + frame["id"]
    frame["name"] = frame["name"].str.lower()
    frame["phone"] = frame["phone"].str.replace("-", " ")
settings = SettingsCreator(
    link_type="link_only" if len(names) > 1 else "dedupe_only",
    comparisons=[*(cl.JaroWinklerAtThresholds(field) for field in ("name", "street")),
                 *(cl.ExactMatch(field) for field in ("city", "phone", "founded"))],
    blocking_rules_to_generate_predictions=[block_on("substr(name, 1, 6)"), block_on("phone"), block_on("street")],
)
linker = Linker([api.register(frame) for frame in frames], settings)
linker.training.estimate_probability_two_random_records_match([block_on("phone")], recall=0.5)
linker.training.estimate_u_using_random_sampling(max_pairs=1e6, seed=1)
for field in ("phone", "street"):
    linker.training.estimate_parameters_using_expectation_maximisation(block_on(field))
pairs = linker.inference.predict(threshold_match_probability=0.5)
clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, 0.5).as_pandas_dataframe()
clusters.rename(columns={"cluster_id": "entity"})[["source", "id", "entity"]].to_csv("entities.csv", index=False)
"""


def f1(path: Path, truth: suppliers.Truth) -> float:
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


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(root: Path, records: int, partners: tuple[str, ...]) -> list[str]:
    tables, truth = suppliers.invent(round(records / len(partners) / suppliers.SHARE_LISTED), partners, seed=records)
    stage = Stage(root, suppliers.SCHEMA["properties"])
    suppliers.write(root, tables)
    for args in (["add", "--all"], ["commit", "--quiet", "--message", "Add sources"]):
        subprocess.run(["git", *args], cwd=root, env=stage.env, check=True)
    ask = ("link", "--yes", "--json", "--questions", "pairs.csv")
    start = cpu_seconds()
    outcome = first = stage.ratchet(*ask)
    cpu = cpu_seconds() - start
    while json.loads(outcome.out)["questions"]:
        suppliers.answer(root / "pairs.csv", truth)
        outcome = stage.ratchet(*ask, "--answers", "pairs.csv")
    stage.ratchet("approve")
    merge = stage.cold("merge", "--output", "merged.parquet", "--entities", "entities.csv")
    row = [
        f"{first.with_memory}, {cpu:.0f} CPU s",
        str(outcome),
        merge.with_memory,
        f"{f1(root / 'entities.csv', truth):.3f}",
    ]
    if find_spec("splink") is None or records > MAX_FOR_SPLINK:
        return [*row, "not run"]
    peer = stage.time(sys.executable, "-c", SPLINK, *tables)
    return [*row, f"{peer.with_memory}, F1 {f1(root / 'entities.csv', truth):.3f}"]


def main() -> None:
    print("| records | first `link` | a round of answers | cold `merge` | F1 | Splink |\n|---|--:|--:|--:|--:|--:|")
    for records in map(int, sys.argv[1:] or (1_000, 100_000, 1_000_000)):
        for shape, partners in SHAPES.items():
            with tempfile.TemporaryDirectory(prefix="ratchet-benchmark-") as folder:
                row = measure(Path(folder, "workspace"), records, partners)
            print(f"| {records:,} in {shape} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
