"""Build a workspace with a released Ratchet, and store it in this folder for test_stored_workspaces.py.

Run it once for each release, with the path of that release's command:

    .venv/bin/python tests/upgrade/store_workspace.py path/to/released/bin/ratchet

It writes a folder named for the version, which is committed and never changed afterwards:

    workspace.bundle    the git repository, with the refs under refs/ratchet/
    expected.json.gz    what the release printed under --json, and the SHA-256 of what `run` wrote
"""

import argparse
import gzip
import hashlib
import json
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from ratchet.cli.demo import companies, tickets

GIT_CONFIG = "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
# A repeated id and two values that fail, so that warnings and failures are stored too.
FAULTY_ROW = "co-0060,Lumex Marine Inc,Other,Lyon,many,\n"
GLOBEX_HEADER = "Ref;Company;Land;Town;Staff\n"
GLOBEX_ROWS = ["Deutschland;bremen;12 staff", "Nippon;OSAKA;two dozen", "France;Lyon;", "France;Atlantis;7 staff"]
GLOBEX_ADAPTER = """\
[read]
delimiter = ";"

[fields.id]
column = "Ref"
normalizer = "text"

[fields.name]
column = "Company"
normalizer = "text"

[fields.country]
column = "Land"
normalizer = "country"
lookup = { Deutschland = "DE", Nippon = "JP" }

[fields.city]
column = "Town"
normalizer = "enum"
vocabulary = "vocabularies/cities.txt"

[fields.employees]
column = "Staff"
normalizer = "python"
function = "staff:count"
"""
STAFF_MODULE = 'def count(value):\n    return int(value.removesuffix(" staff"))\n'


class Release:
    """Runs a released command in a new workspace, away from the developer's own git settings."""

    def __init__(self, command, home):
        self.command = command
        self.home = home
        self.root = home / "workspace"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "GIT_CONFIG_NOSYSTEM": "1"}

    def execute(self, program, line, status=0, stdin=""):
        options = {"cwd": self.root, "env": self.env, "input": stdin, "text": True}
        done = subprocess.run([program, *shlex.split(line)], capture_output=True, check=False, **options)
        if done.returncode != status:
            raise SystemExit(f"{program} {line} ended with {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def ratchet(self, line, status=0, stdin=""):
        return json.loads(self.execute(self.command, f"{line} --json", status, stdin))

    def git(self, line):
        return self.execute("git", line)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def add_data(release):
    (release.home / ".gitconfig").write_text(GIT_CONFIG)
    release.root.mkdir()
    companies.write(release.root)
    tickets.write(release.root)
    release.write("sources/acme.csv", companies.delivery(records=60) + FAULTY_ROW)
    later_delivery = companies.delivery(seed=2, records=30)
    release.write("sources/acme-march.csv", re.sub(r"(\d{4})-01-01", r"25.03.\1", later_delivery))
    release.write("gold/acme.records.jsonl", '{"_record": 1, "id": "co-0001"}\n{"_record": 2, "id": "co-0002"}\n')
    for month in (1, 2):
        rows = [f"g{month}{number};Firm {month}{number} AG;{row}\n" for number, row in enumerate(GLOBEX_ROWS * 2)]
        release.write(f"sources/globex/{month}.csv", GLOBEX_HEADER + "".join(rows))
    release.write("sources/initech.csv", "id,name\ni-1,Orrwick Paper Co\ni-2,Talby Foods SA\n")
    release.write("vocabularies/cities.txt", "Bremen\nLyon\nOsaka\n")
    release.write("first-prompt.md", tickets.prompt(2))
    candidates = [tickets.prompt(2, tickets.RARE), tickets.prompt(3), tickets.prompt(4), tickets.prompt(5)]
    # The last look is left for the tests to take.
    for look, candidate in enumerate(candidates, 1):
        release.write(f"look-{look}/candidate.md", candidate)
    release.git("init")
    release.git("add --all")
    release.git("commit --message 'Add invented data'")
    release.ratchet("init --schema schema.json")


def change_adapters(release):
    left_out = " ".join(f"--map Attribute_{number}=" for number in (3, 4, 5, 6))
    release.ratchet(f"onboard sources/acme.csv --map Attribute_1=id --map Attribute_2=name {left_out} --yes")
    release.ratchet("approve")

    release.ratchet("fix acme --edits - --yes", status=1, stdin=companies.dead_change())
    release.ratchet("fix acme --map Attribute_3=country --yes")
    release.ratchet("fix acme --map Attribute_3=country --map Attribute_4=city --map Attribute_6=founded --yes")
    release.ratchet("approve")

    release.ratchet("fix acme --set city.nulls=Windhoek --allow-loss acme.city --yes")
    release.ratchet("approve --waive acme.city --reason 'Windhoek is a default of their form'")

    release.write("adapters/acme.toml", "# Checked.\n" + (release.root / "adapters/acme.toml").read_text())
    release.git("commit --all --message 'Add a comment'")
    release.ratchet("adopt --reason 'Only a comment'")

    release.ratchet("fix acme --set name.case=upper --yes")
    release.ratchet("approve")

    release.ratchet("fix acme --sample sources/acme-march.csv --field founded --yes")
    release.ratchet("approve")


def add_and_remove_sources(release):
    release.ratchet("onboard sources/initech.csv --yes")
    release.ratchet("reject --reason 'Not yet'")
    release.ratchet("onboard sources/initech.csv --yes")
    release.ratchet("approve")
    release.ratchet("retire initech --yes")
    release.ratchet("approve --waive 'initech.*' --reason 'The contract has ended'")

    files = {"adapters/globex.toml": GLOBEX_ADAPTER, "adapters/staff.py": STAFF_MODULE}
    edits = [{"file": name, "old_string": "", "new_string": text} for name, text in files.items()]
    release.ratchet("onboard 'sources/globex/*.csv' --name globex --edits - --yes", stdin=json.dumps({"edits": edits}))
    release.ratchet("approve")


def change_prompt(release):
    model = "--runner standin:reply --model stand-in"
    release.ratchet(f"prompt new route --data gold/tickets.jsonl --from first-prompt.md {model}")
    release.ratchet("prompt climb route --candidates look-1 --yes", status=1)
    release.ratchet("prompt climb route --candidates look-2 --yes")
    release.ratchet("approve")


def leave_work_unfinished(release):
    """No commit follows, so these receipts, this look and both pending changes are only under refs/ratchet/."""
    release.ratchet("fix acme --set name.case=lower --yes")
    release.ratchet("fix acme --set name.case=title --yes")
    release.ratchet("reject --reason 'Names stay in upper case'")
    release.ratchet("fix acme --set country.nulls=Japan --yes", status=1)
    release.ratchet("fix acme --map Attribute_5=employees --yes")
    release.ratchet("prompt climb route --candidates look-3 --yes")


def read_workspace(release):
    commands = ["log", "audit", "eval", "check"]
    for attempt in release.ratchet("log")["attempts"]:
        command = "review" if attempt["status"] == "pending" else "show"
        commands.append(f"{command} {attempt['id']}")
    printed = {command: release.ratchet(command) for command in commands}

    written = {}
    output = release.home / "records.jsonl"
    for arguments in ("acme", "acme sources/acme-march.csv", "globex"):
        release.ratchet(f"run {arguments} --output ../{output.name}")
        written[f"run {arguments}"] = hashlib.sha256(output.read_bytes()).hexdigest()
    return {"printed": printed, "written": written}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", type=Path, help="the `ratchet` command of the release")
    command = parser.parse_args().command.absolute()
    with tempfile.TemporaryDirectory() as home:
        release = Release(command, Path(home))
        add_data(release)
        change_adapters(release)
        add_and_remove_sources(release)
        change_prompt(release)
        leave_work_unfinished(release)
        release.git("bundle create ../workspace.bundle --all")
        expected = json.dumps(read_workspace(release), indent=1)

        folder = Path(__file__).parent / release.execute(command, "--version").split()[-1]
        folder.mkdir()
        (folder / "workspace.bundle").write_bytes((release.home / "workspace.bundle").read_bytes())
        (folder / "expected.json.gz").write_bytes(gzip.compress(expected.encode(), mtime=0))


if __name__ == "__main__":
    main()
