"""A workspace that a released version stored opens whole in this one. store_workspace.py makes the stored files."""

import gzip
import hashlib
import json
import shutil
from pathlib import Path

import pytest

from driver import Space

RELEASES = sorted(bundle.parent for bundle in Path(__file__).parent.glob("*/workspace.bundle"))
PROSE_KEYS = {"message"}
LATER_WARNINGS = {"missing-required"}
PENDING = {"acme": "adapters/acme.toml", "route": "prompts/route.md"}


@pytest.fixture(scope="module", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def expected(release):
    return json.loads(gzip.decompress((release / "expected.json.gz").read_bytes()))


@pytest.fixture(scope="module")
def restored(release, tmp_path_factory):
    space = Space(tmp_path_factory.mktemp("restored"))
    space.git("init")
    space.git("fetch", "--update-head-ok", release / "workspace.bundle", "refs/*:refs/*")
    space.git("reset", "--hard")
    return space


@pytest.fixture
def stored(restored, tmp_path):
    return Space(shutil.copytree(restored.root, tmp_path / "workspace", symlinks=True))


def as_released(key, value):
    """Leave out the warnings of kinds that the release did not have."""
    if key == "warnings" and isinstance(value, list):
        return [warning for warning in value if warning["kind"] not in LATER_WARNINGS]
    return value


def differences(old, new, path):
    """Yield each value of `old` that `new` lacks or changes. Keys and warnings may be added, and prose reworded."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key not in new:
                yield f"{path}.{key} is gone"
            elif key not in PROSE_KEYS:
                yield from differences(value, as_released(key, new[key]), f"{path}.{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, value in enumerate(old):
            yield from differences(value, new[index], f"{path}[{index}]")
    elif old != new:
        yield f"{path} was {old!r} and is {new!r}"


def refs(space, kind):
    """Return the object ids under refs/ratchet/KIND/, by name."""
    lines = space.git("for-each-ref", "--format=%(refname:lstrip=3) %(objectname)", f"refs/ratchet/{kind}")
    return dict(line.split() for line in lines.splitlines())


def committed_receipts(space):
    """Return the object ids of the committed receipts and ledger entries, by path."""
    lines = space.git("ls-tree", "-r", "HEAD", "receipts").splitlines()
    return {path: object_id for _mode, _type, object_id, path in map(str.split, lines)}


def all_receipts(space):
    """Return the same, with those that are still only under refs/ratchet/."""
    receipts = {f"receipts/{name}.json": object_id for name, object_id in refs(space, "receipts").items()}
    ledger = {f"receipts/ledger/{name}.json": object_id for name, object_id in refs(space, "ledger").items()}
    return receipts | ledger | committed_receipts(space)


def attempts(expected, **wanted):
    """Return the attempts in the release's log that have these values, the newest first."""
    return [attempt for attempt in expected["printed"]["log"]["attempts"] if wanted.items() <= attempt.items()]


def pending_id(expected, name):
    return attempts(expected, name=name, status="pending")[0]["id"]


def verified(space, *receipt_id):
    receipts = space.ratchet("verify", *receipt_id, "--json").ok().json["receipts"]
    return {receipt["id"]: receipt["status"] for receipt in receipts}


def assert_history_holds(space):
    """Assert that the audit passes, and that the figures of every change that landed are reproduced."""
    space.ratchet("audit").ok()
    log = space.ratchet("log", "--json").ok().json["attempts"]
    landed = [attempt["id"] for attempt in log if attempt["status"] in ("approved", "adopted")]
    assert verified(space) == dict.fromkeys(landed, "reproduced")


def test_the_first_release_is_stored():
    assert "0.1.0" in [folder.name for folder in RELEASES]


def test_the_workspace_holds_every_status_and_uncommitted_receipts(restored, expected):
    statuses = {attempt["status"] for attempt in attempts(expected)}
    assert statuses == {"approved", "adopted", "rejected", "refused", "replaced", "pending"}
    uncommitted = all_receipts(restored).keys() - committed_receipts(restored).keys()
    assert {Path(path).parent.name for path in uncommitted} == {"receipts", "ledger"}


def test_commands_print_what_the_release_printed(stored, expected):
    changed = []
    for command, printed in expected["printed"].items():
        changed += differences(printed, stored.ratchet(*command.split(), "--json").ok().json, command)
    assert changed == []


def test_run_writes_the_same_records(stored, expected):
    output = stored.outside / "records.jsonl"
    # Version 0.1.0 wrote null even where the schema allows none. Such a key is now left out.
    nulls = dict.fromkeys(json.loads((stored.root / "schema.json").read_text())["properties"])
    for command, digest in expected["written"].items():
        stored.ratchet(*command.split(), "--output", output).ok()
        records = [nulls | json.loads(line) for line in output.read_bytes().splitlines()]
        text = "".join(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n" for record in records)
        assert hashlib.sha256(text.encode()).hexdigest() == digest, command


def test_audit_check_and_verify_pass(stored):
    stored.ratchet("check").ok()
    assert_history_holds(stored)


def test_the_report_lists_every_receipt(stored, expected):
    page = stored.outside / "report.html"
    stored.ratchet("report", "--html", page).ok()
    html = page.read_text()
    receipt_ids = [attempt["id"] for attempt in attempts(expected) if attempt["status"] != "pending"]
    assert [receipt_id for receipt_id in receipt_ids if receipt_id not in html] == []


def test_opening_rewrites_nothing(stored, expected):
    files = stored.state()
    receipts = all_receipts(stored)
    pending = refs(stored, "pending")
    oldest = attempts(expected)[-1]["id"]
    for command in ("log", f"show {oldest}", f"verify {oldest}", "audit", "eval", "check", "gaps"):
        stored.ratchet(*command.split()).ok()
    assert refs(stored, "pending") == pending

    # A review may judge a pending change again, and then stores the new evidence under the same id.
    for name in PENDING:
        stored.ratchet("review", name).ok()
    assert refs(stored, "pending").keys() == pending.keys()
    # That evidence has moved out of git, so the commit that held it can be pruned.
    moved = refs(stored, "pending")[pending_id(expected, "acme")]
    assert "ratchet-change.json" not in stored.git("ls-tree", moved)
    assert stored.state() == files
    assert all_receipts(stored) == receipts


def test_a_warning_that_the_release_did_not_give_must_be_seen_before_approval(stored):
    error = stored.ratchet("approve", "acme", "--json").json["error"]
    assert "acme.founded:missing-required" in error["cause"]
    assert error["next_step"].startswith("ratchet review")


@pytest.mark.parametrize(("name", "review_first"), [("acme", True), ("route", True), ("route", False)])
def test_a_pending_change_can_be_approved(stored, expected, name, review_first):
    change_id = pending_id(expected, name)
    proposed = stored.git("show", f"refs/ratchet/pending/{change_id}:{PENDING[name]}")
    receipts = all_receipts(stored)
    if review_first:
        stored.ratchet("review", name).ok()

    assert stored.approve(name) == change_id

    assert stored.read(PENDING[name]).strip() == proposed
    assert stored.receipt(change_id)["status"] == "approved"
    # Equal object ids mean that the receipts which were only under refs/ratchet/ are committed byte for byte.
    assert receipts.items() <= committed_receipts(stored).items()
    stored.ratchet("audit").ok()
    assert verified(stored, change_id) == {change_id: "reproduced"}


def test_the_whole_history_holds_after_both_approvals(stored):
    stored.ratchet("review", "acme").ok()
    for name in PENDING:
        stored.approve(name)
    assert_history_holds(stored)


def test_pending_changes_can_be_rejected(stored, expected):
    files = stored.state()
    receipts = all_receipts(stored)
    for name in PENDING:
        stored.ratchet("reject", name, "--reason", "Not now").ok()
    assert stored.state() == files
    assert refs(stored, "pending") == {}

    stored.ratchet("record").ok()
    assert receipts.items() <= committed_receipts(stored).items()
    for name in PENDING:
        assert stored.receipt(pending_id(expected, name))["status"] == "rejected"
    assert_history_holds(stored)


def test_the_next_look_at_the_holdout_has_the_next_number(stored, expected):
    last_look = expected["printed"][f"review {pending_id(expected, 'route')}"]["prompt"]["look"]["k"]
    climb = stored.ratchet("prompt", "climb", "route", "--candidates", f"look-{last_look + 1}", "--yes", "--json")
    assert climb.ok().json["prompt"]["look"]["k"] == last_look + 1
    # A chain of receipts may begin under the release, and end under this version.
    stored.approve("route")
    adoption = attempts(expected, name="route", status="adopted")[-1]["id"]
    stored.ratchet("check", "--base", stored.git("log", "--format=%H", "--", f"receipts/{adoption}.json")).ok()


@pytest.mark.parametrize(
    ("name", "path"),
    [("acme", "adapters/acme.toml"), ("initech", "adapters/initech.toml"), ("route", "prompts/route.md")],
    ids=["fix", "retire", "climb"],
)
def test_an_old_approval_can_be_undone(stored, expected, name, path):
    receipt_id = attempts(expected, name=name, status="approved")[0]["id"]
    commit = stored.git("log", "--format=%H", "--", f"receipts/{receipt_id}.json")
    stored.ratchet("undo", receipt_id, "--yes").ok()
    undo_id = stored.approve(name)
    assert stored.receipt(undo_id)["revises"] == receipt_id
    assert stored.read(path).strip() == stored.git("show", f"{commit}^:{path}")
    stored.ratchet("audit").ok()
