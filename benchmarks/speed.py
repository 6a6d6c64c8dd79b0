"""Times Ratchet and its peers as whole processes, and rewrites the speed figures in the docs. See `make benchmark`."""

import argparse
import compileall
import os
import platform
import subprocess
import sys
import tempfile
import time
import traceback
from importlib.metadata import version
from pathlib import Path

from sections import Bench, cluster, cycles, deliveries, links, prompts, shapes
from stage import PEER_PYTHON
from tables import rewrite

PROJECT = Path(__file__).resolve().parent.parent
FIGURES = PROJECT / "docs/figures.md"
README = PROJECT / "README.md"
SECTIONS = {
    "peers": (deliveries.peers, ["pandera", "dlt", "pyarrow"]),
    "formats": (deliveries.formats, []),
    "shapes": (shapes.shapes, []),
    "daily": (deliveries.daily, []),
    "steps": (shapes.steps, []),
    "checks": (deliveries.checks, []),
    "cluster": (cluster.cluster, []),
    "eval": (cycles.scoring, ["duckdb"]),
    "examples": (cycles.examples, []),
    "sources": (cycles.sources, []),
    "commands": (cycles.commands, []),
    "links": (links.links, ["splink"]),
    "linked-sources": (links.many_sources, []),
    "prompts": (prompts.overhead, ["dspy"]),
}
"""Each section's function, and the peers whose versions are given under its table."""
VERSIONS = """
import sys, importlib.metadata
print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in sys.argv[1:]))
"""


def setting(peers: list[str]) -> str:
    """Return a sentence on the machine and the versions. Each table has its own, since sections can be run alone."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    versions = f"Ratchet {version('ratchet-loop')}, Python {platform.python_version()}, polars {version('polars')}"
    if peers:
        versions += ", " + subprocess.check_output([PEER_PYTHON, "-c", VERSIONS, *peers], text=True).strip()
    return f"Measured on {cores} cores ({platform.system()}, {platform.machine()}) with {versions}."


def run_section(name: str, scale: float) -> None:
    measure, peers = SECTIONS[name]
    with tempfile.TemporaryDirectory(prefix="ratchet-benchmark-") as folder:
        table = measure(Bench(Path(folder), scale))
    text = f"\n\n{table.markdown()}\n\n{setting(peers)}\n\n"
    print(text, end="", flush=True)
    if scale == 1:
        rewrite(FIGURES, name, text)
        for marker, headline in table.headlines.items():
            rewrite(README, marker, headline)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the sizes; any but 1 leaves the docs alone")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    options = parser.parse_args()
    if unknown := [name for name in options.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]}; choose from {', '.join(SECTIONS)}")
    if not PEER_PYTHON.exists():
        parser.error("the peers are not installed; run make benchmark")
    # Otherwise the first command to import a module would pay for compiling it.
    compileall.compile_dir(PROJECT / "harness", quiet=1)
    failed = []
    for name in options.sections or SECTIONS:
        print(f"## {name}", end="", flush=True)
        started = time.monotonic()
        try:
            run_section(name, options.scale)
        except Exception:
            # The other sections take minutes, and their figures are still wanted.
            traceback.print_exc()
            failed.append(name)
        print(f"That took {time.monotonic() - started:.0f} s.\n", flush=True)
    if failed:
        sys.exit(f"These sections failed, and keep their old figures: {' '.join(failed)}")


if __name__ == "__main__":
    main()
