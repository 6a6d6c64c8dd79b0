"""Links the invented suppliers by rules written for them: `python with_splink.py SOURCE...`."""

import sys

import pandas as pd
import splink.comparison_library as cl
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
    comparisons=[
        *(cl.JaroWinklerAtThresholds(field) for field in ("name", "street")),
        *(cl.ExactMatch(field) for field in ("city", "phone", "founded")),
    ],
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
