"""The script that fits the matcher's weights, on invented domains."""

import json
import subprocess
import sys
from pathlib import Path

from ratchet.adapters.matcher.weights import WEIGHTS

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "fit_matcher.py"


def write_domain(folder, gold):
    fields = {"city": {"type": "string", "examples": ["Leeds"]}, "stock": {"type": "integer", "examples": [40]}}
    files = {
        "schema.json": json.dumps({"type": "object", "properties": fields}),
        "sources/shop.csv": "City,Stock,Shelf\nPorto,35,7001\nGhent,52,9004\nTurin,41,8002\n",
        "gold/shop.json": json.dumps({"mapping": gold}),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_each_domain_is_scored_against_its_gold_and_the_weights_are_written(tmp_path):
    write_domain(tmp_path / "plain", {"City": "city", "Stock": "stock"})
    write_domain(tmp_path / "misleading", {"City": "city", "Shelf": "stock"})
    output = tmp_path / "weights.json"
    command = [sys.executable, SCRIPT, tmp_path, "--output", output, "--jobs", "1"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| plain | 1.00 | 1.00 | 1.00 | 1.00 |" in printed
    assert "| misleading | 0.50 | 0.50 | 0.50 | 0.50 |" in printed
    assert "| **mean** | 0.75 | 0.75 | 0.75 | 0.75 |" in printed
    fitted = json.loads(output.read_text())
    assert fitted["domains"] == ["misleading", "plain"]
    assert fitted["weights"].keys() == WEIGHTS.keys()
