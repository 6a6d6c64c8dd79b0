"""A scratch workspace in which whole commands are timed."""

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

RATCHET = Path(sys.executable).with_name("ratchet")
# Peak memory is inherited across fork, so a small process stands between the benchmark and what it measures.
MEASURE = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
open(sys.argv[1], "w").write(f"{os.waitstatus_to_exitcode(status)} {time.perf_counter() - start} {usage.ru_maxrss}")
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    out: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s"

    @property
    def with_memory(self) -> str:
        return f"{self}, {self.megabytes:.0f} MB"


class Stage:
    def __init__(self, root: Path, properties: dict[str, object]) -> None:
        self.root = root
        root.mkdir()
        self.env = {"PATH": f"{RATCHET.parent}:{os.environ['PATH']}", "HOME": str(root.parent), "LANG": "C.UTF-8"}
        (root.parent / ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.com\n")
        (root / "schema.json").write_text(json.dumps({"type": "object", "properties": properties}))
        self.init = self.ratchet("init", "--schema", "schema.json")

    def time(self, *argv: object, stdin: str = "", expect: tuple[int, ...] = (0,)) -> Timing:
        figures = self.root.parent / "figures"
        command = [sys.executable, "-S", "-c", MEASURE, figures, *argv]
        options = {"cwd": self.root, "env": self.env, "input": stdin, "text": True, "capture_output": True}
        done = subprocess.run(list(map(str, command)), check=True, **options)
        status, seconds, peak = figures.read_text().split()
        assert int(status) in expect, f"{argv}: {done.stderr[-500:]} {done.stdout[-500:]}"
        return Timing(float(seconds), int(peak) / (1024**2 if sys.platform == "darwin" else 1024), done.stdout)

    def ratchet(self, *args: object, stdin: str = "", expect: tuple[int, ...] = (0,)) -> Timing:
        return self.time(RATCHET, *args, stdin=stdin, expect=expect)

    def cold(self, *args: object) -> Timing:
        shutil.rmtree(self.root / ".git/ratchet/cache", ignore_errors=True)
        return self.ratchet(*args)

    def fix(self, source: str, old: str, new: str, *options: str) -> Timing:
        edit = {"file": f"adapters/{source}.toml", "old_string": old, "new_string": new}
        return self.ratchet("fix", source, "--yes", *options, "--edits", "-", stdin=json.dumps({"edits": [edit]}))

    def add(self, files: dict[str, Path], adapter: str, others: dict[str, str] | None = None) -> None:
        """Commits sources by hand, and waits until their files are as settled as a delivery would be."""
        (self.root / "adapters").mkdir(exist_ok=True)
        with (self.root / "ratchet.toml").open("a") as config:
            for name, path in files.items():
                config.write(f"\n[sources.{name}]\npath = {json.dumps(str(path))}\n")
                (self.root / f"adapters/{name}.toml").write_text(adapter)
        for name, text in (others or {}).items():
            (self.root / name).write_text(text)
        for args in (["add", "--all"], ["commit", "--quiet", "--message", "Add sources"]):
            subprocess.run(["git", *args], cwd=self.root, env=self.env, check=True)
        time.sleep(max(0, max(path.stat().st_ctime for path in files.values()) + 2.1 - time.time()))
