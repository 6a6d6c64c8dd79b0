"""A scratch workspace in which whole commands are timed."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

RATCHET = Path(sys.executable).with_name("ratchet")
PEERS = Path(__file__).resolve().with_name("peers")
PEER_PYTHON = Path(sys.prefix, "peers/bin/python")
"""`make benchmark` installs the peers here, so that Ratchet is timed without their libraries beside it."""
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "RUNTIME__DLTHUB_TELEMETRY": "false",
    "LITELLM_TELEMETRY": "False",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "HF_HUB_OFFLINE": "1",
}
SETTLED_SECONDS = 2.1
"""Ratchet does not cache the digest of a file that is younger than this."""
# Peak memory is inherited across fork, so a small process stands between the benchmark and what it measures.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{os.waitstatus_to_exitcode(status)} {time.perf_counter() - start} {usage.ru_maxrss}")
"""
APPLY = "import sys, ratchet; ratchet.load_adapter(sys.argv[1]).apply(sys.argv[2]).records.write_parquet(sys.argv[3])"


class BenchmarkError(Exception):
    """A command failed or gave a wrong result, so its time means nothing."""


def require(holds: bool, problem: str) -> None:
    if not holds:
        raise BenchmarkError(problem)


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    out: str = ""


def peak_megabytes(maxrss: int) -> float:
    return maxrss / (1024**2 if sys.platform == "darwin" else 1024)


def medians(commands: Mapping[str, Callable[[], Timing]], repeats: int = 3) -> dict[str, Timing]:
    """Run the commands in turns, so that a busy moment does not fall on one alone. Return the median run of each."""
    turns = [{name: command() for name, command in commands.items()} for _ in range(repeats)]
    return {
        name: sorted((turn[name] for turn in turns), key=lambda one: one.seconds)[repeats // 2] for name in commands
    }


def wait_until_settled(paths: Iterable[Path]) -> None:
    time.sleep(max(0, max(path.stat().st_ctime for path in paths) + SETTLED_SECONDS - time.time()))


class Stage:
    """A new workspace under `folder`. With `properties`, it has a schema of those fields."""

    def __init__(self, folder: Path, properties: Mapping[str, object] | None = None) -> None:
        self.home = Path(tempfile.mkdtemp(dir=folder))
        self.root = self.home / "workspace"
        self.output = self.home / "out.parquet"
        self.root.mkdir()
        path = f"{RATCHET.parent}:{os.environ['PATH']}"
        self.env = {"PATH": path, "HOME": str(self.home), "LANG": "C.UTF-8", **NO_TELEMETRY}
        (self.home / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        if properties is None:
            self.init = self.ratchet("init")
        else:
            (self.root / "schema.json").write_text(json.dumps({"type": "object", "properties": properties}))
            self.init = self.ratchet("init", "--schema", "schema.json")

    def time(self, *argv: object, stdin: str = "", expect: tuple[int, ...] = (0,)) -> Timing:
        figures = self.home / "figures"
        command = [sys.executable, "-S", "-c", MEASURE, figures, *argv]
        options = {"cwd": self.root, "env": self.env, "input": stdin, "text": True, "capture_output": True}
        done = subprocess.run(list(map(str, command)), check=True, **options)
        status, seconds, peak = figures.read_text().split()
        require(int(status) in expect, f"{argv[:8]} gave exit {status}: {done.stderr[-900:]} {done.stdout[-900:]}")
        return Timing(float(seconds), peak_megabytes(int(peak)), done.stdout)

    def ratchet(self, *args: object, stdin: str = "", expect: tuple[int, ...] = (0,)) -> Timing:
        return self.time(RATCHET, *args, stdin=stdin, expect=expect)

    def python(self, code: str, *args: object) -> Timing:
        return self.time(sys.executable, "-c", code, *args)

    def peer(self, script: str, *args: object) -> Timing:
        return self.time(PEER_PYTHON, PEERS / f"{script}.py", *args)

    def clear_cache(self) -> None:
        shutil.rmtree(self.root / ".git/ratchet/cache", ignore_errors=True)

    def cold(self, *args: object) -> Timing:
        self.clear_cache()
        return self.ratchet(*args)

    def run(self, delivery: object, *options: object, expect: tuple[int, ...] = (0,)) -> Timing:
        """Run a delivery of the source `orders`."""
        return self.ratchet("run", "orders", delivery, "--output", self.output, *options, expect=expect)

    def apply(self, delivery: Path) -> Timing:
        """Convert a delivery of the source `orders` through `load_adapter`, and write its records."""
        return self.python(APPLY, "adapters/orders.toml", delivery, self.output)

    def onboard(self, file: object, adapter: str | None = None) -> Timing:
        """Onboard and approve the source `orders`, with this adapter or the matcher's. Return the first's time."""
        command = "onboard", file, "--name", "orders", "--yes"
        if adapter is None:
            timing = self.ratchet(*command)
        else:
            timing = self.ratchet(*command, "--edits", "-", stdin=_edits("orders", "", adapter))
        self.ratchet("approve")
        return timing

    def fix(self, source: str, old: str, new: str) -> Timing:
        return self.ratchet("fix", source, "--yes", "--edits", "-", stdin=_edits(source, old, new))

    def commit(self, files: Mapping[str, str]) -> None:
        """Write these files, and commit them with all else that is in the workspace."""
        for name, text in files.items():
            (self.root / name).parent.mkdir(exist_ok=True)
            (self.root / name).write_text(text)
        for args in (["add", "--all"], ["commit", "--quiet", "--allow-empty", "--message", "Add files"]):
            subprocess.run(["git", *args], cwd=self.root, env=self.env, check=True)

    def add(self, sources: Mapping[str, Path], adapter: str) -> None:
        """Commit sources with no receipt, and wait until their files are as settled as a delivery would be."""
        config = (self.root / "ratchet.toml").read_text()
        for name, path in sources.items():
            config += f"\n[sources.{name}]\npath = {json.dumps(str(path))}\n"
        self.commit({"ratchet.toml": config} | {f"adapters/{name}.toml": adapter for name in sources})
        wait_until_settled(sources.values())


def _edits(source: str, old: str, new: str) -> str:
    return json.dumps({"edits": [{"file": f"adapters/{source}.toml", "old_string": old, "new_string": new}]})
