"""Drives the `ratchet` command in a real git repository, as a user would."""

import io
import json
import os
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from ratchet.cli import app
from ratchet.cli.demo import companies

PROJECT = Path(__file__).parent.parent
RATCHET = Path(sys.executable).with_name("ratchet")
ADAPTER = "adapters/acme.toml"


def rule(field, column, normalizer="text", **options):
    """One `[fields.*]` table of an adapter."""
    keys = {"column": column, "normalizer": normalizer, **options}
    return f"[fields.{field}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items()) + "\n"


ID_AND_NAME = rule("id", "Attribute_1") + rule("name", "Attribute_2")
COUNTRY = rule("country", "Attribute_3", "country")
CITY = rule("city", "Attribute_4")
FOUNDED = rule("founded", "Attribute_6", "date", formats=["%Y-%m-%d"])
DEAD_FOUNDED = rule("founded", "Attribute_6", "date", formats=["%Y"])


@dataclass(frozen=True)
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def reasons(self):
        return {reason["code"] for reason in self.json["reasons"]}

    @property
    def text(self):
        """Both streams, without the line breaks of wrapping."""
        return " ".join(f"{self.out} {self.err}".split())

    def ok(self):
        assert self.code == 0, self.text
        return self


class Space:
    def __init__(self, root):
        self.root = root
        self.outside = root.parent

    @classmethod
    def with_companies(cls, root):
        """A workspace with the demo's schema, file and gold, and no adapter yet."""
        root.mkdir()
        space = cls(root)
        companies.write(root)
        space.ratchet("init", "--schema", "schema.json").ok()
        space.commit("Add data")
        return space

    def ratchet(self, *args, stdin=""):
        """Runs the command in this process, which saves its imports."""
        out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
        given = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
        argv = ["ratchet", *map(str, args)]
        with chdir(self.root), patch.multiple(sys, argv=argv, stdin=given), redirect_stdout(out), redirect_stderr(err):
            try:
                app.start()
            except SystemExit as end:
                code = end.code or 0
        out.seek(0)
        err.seek(0)
        return Result(code, out.read(), err.read())

    def spawn(self, *args, stdin="", env=None):
        """Runs the installed command in a process of its own."""
        options = {"cwd": self.root, "env": {**os.environ, **(env or {})}, "input": stdin, "text": True}
        done = subprocess.run([RATCHET, *map(str, args)], capture_output=True, check=False, **options)
        return Result(done.returncode, done.stdout, done.stderr)

    def propose(self, *args, edits=None, **more):
        """Takes `onboard` or `fix` as far as the acceptance gate."""
        if edits is not None:
            rows = [dict(zip(("file", "old_string", "new_string"), edit, strict=True)) for edit in edits]
            file = self.outside / "edits.json"
            file.write_text(json.dumps({"edits": rows, **more}))
            args = (*args, "--edits", file)
        return self.ratchet(*args, "--yes", "--json")

    def onboard(self, adapter, name="acme", file="sources/acme.csv"):
        """Lands an adapter, and returns its receipt's id."""
        self.propose("onboard", file, "--name", name, edits=[(f"adapters/{name}.toml", "", adapter)]).ok()
        return self.approve()

    def add(self, rules, *args, **more):
        """Proposes further rules for acme."""
        return self.propose("fix", "acme", *args, edits=[(ADAPTER, "[fields.name]", f"{rules}[fields.name]")], **more)

    def approve(self, *args):
        return self.ratchet("approve", *args, "--json").ok().json["id"]

    def receipt(self, receipt_id):
        return json.loads(self.read(f"receipts/{receipt_id}.json"))["predicate"]

    def git(self, *args):
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr + done.stdout
        return done.stdout.strip()

    def commit(self, message):
        self.git("add", "-A")
        self.git("commit", "-m", message)
        return self.git("rev-parse", "HEAD")

    def read(self, name):
        return (self.root / name).read_text()

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new))

    def state(self):
        """All of the user's that a cycle must leave alone."""
        views = ("rev-parse HEAD", "status --porcelain -uall", "diff", "diff --cached")
        return [self.git(*view.split()) for view in views]
