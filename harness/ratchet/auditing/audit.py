"""`audit`: every commit that touches a governed file, and whether a receipt covers it. It needs no partner data."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import groupby
from typing import Literal

from ratchet.auditing import governed
from ratchet.config import CONFIG
from ratchet.errors import InputError
from ratchet.files import sha256
from ratchet.git import Diff, GitError, Repo, Touch, Tree, diffs
from ratchet.models import Frozen
from ratchet.receipts import store
from ratchet.receipts.soundness import faults
from ratchet.receipts.statement import Receipt, Step

Status = Literal["covered", "adopted", "uncovered", "tampered"]
BY_GRAVITY: list[Status] = ["covered", "adopted", "uncovered", "tampered"]
SIGNATURES = {
    "N": "none",
    "G": "good",
    "U": "good, of unknown trust",
    "B": "bad",
    "X": "expired",
    "Y": "by an expired key",
    "R": "by a revoked key",
    "E": "cannot be checked",
}


class Audited(Frozen):
    commit: str
    status: Status
    subject: str
    author: str
    signature: str
    """git's verdict."""
    files: list[str]
    """The files that give it its status."""
    receipts: list[str]


class Policy(Frozen):
    commit: str
    subject: str
    author: str
    files: list[str]


class Audit(Frozen):
    commits: list[Audited]
    policy: list[Policy]

    @property
    def passed(self) -> bool:
        return all(one.status in ("covered", "adopted") for one in self.commits)


@dataclass(frozen=True)
class Finding:
    """What one commit does to one file."""

    commit: str
    status: Status
    step: Step
    receipts: list[str] = field(default_factory=list)


def audit(repo: Repo, revisions: str) -> Audit:
    history = History(repo, revisions)
    findings = {commit: list(group) for commit, group in groupby(history.findings(), lambda one: one.commit)}
    policy = history.policy()
    facts = _facts(repo, [*findings, *policy])
    commits = []
    for commit, found in findings.items():
        status = max((one.status for one in found), key=BY_GRAVITY.index)
        files = sorted({one.step.path for one in found if one.status == status})
        receipts = list(dict.fromkeys(receipt for one in found for receipt in one.receipts))
        commits.append(Audited(commit=commit, status=status, files=files, receipts=receipts, **facts[commit]))
    changes = [
        Policy(commit=commit, files=files, subject=facts[commit]["subject"], author=facts[commit]["author"])
        for commit, files in policy.items()
    ]
    return Audit(commits=commits, policy=changes)


def staged(repo: Repo) -> str:
    """The commit that `git commit` is about to make, as a range."""
    tree = repo.run("write-tree", index=repo.hook_index)
    head = repo.resolve("HEAD")
    merging = [one for one in [head, repo.resolve("MERGE_HEAD")] if one]
    parents = [word for parent in merging for word in ("-p", parent)]
    return f"{repo.run('commit-tree', tree, *parents, '--no-gpg-sign', '-m', '(staged)')}^!"


class History:
    def __init__(self, repo: Repo, revisions: str) -> None:
        self._repo, self._head = repo, repo.head()
        repo.require_history()
        try:
            self._diffs = diffs(repo, ["--end-of-options", revisions])
        except GitError:
            raise InputError(f"git knows no range {revisions!r}.", "write it as main..HEAD, or git fetch") from None
        self._read = cache(repo.read)
        self._receipt = cache(self._sound_receipt)

    def findings(self) -> Iterator[Finding]:
        for diff in self._diffs:
            for touch in diff.touches:
                step = Step(path=touch.path, before=None, after=None)
                if (
                    store.RECEIPT_PATH.fullmatch(touch.path)
                    and touch.old
                    and not self._from_another_parent(diff, touch)
                ):
                    yield Finding(diff.commit, "tampered", step)
                elif self._is_governed(diff, touch) and not self._from_another_parent(diff, touch):
                    yield self._coverage(diff, touch)

    def policy(self) -> dict[str, list[str]]:
        """By commit, the gold, schemas, tests and config that a person changed."""
        named = {CONFIG}.union(*map(governed.policy, self._versions(CONFIG.__eq__)))
        found: dict[str, set[str]] = defaultdict(set)
        for diff in self._diffs:
            for touch in diff.touches:
                old_test = touch.path.startswith("tests/adapters/") and touch.old
                listed = touch.path in named or touch.path.startswith("gold/") or old_test
                if listed and not self._by_ratchet(diff, touch) and not self._from_another_parent(diff, touch):
                    found[diff.commit].add(touch.path)
        return {commit: sorted(paths) for commit, paths in found.items()}

    def _coverage(self, diff: Diff, touch: Touch) -> Finding:
        """A receipt covers only the commit that brings it, so that an old one cannot cover the same edit made again."""
        before, after = (None if oid is None else sha256(self._read(oid)) for oid in (touch.old, touch.new))
        step, brought = Step(path=touch.path, before=before, after=after), self._brought(diff)
        if (chain := _chain(step, [one for one in brought if one.status == "approved"])) is not None:
            return Finding(diff.commit, "covered", step, chain)
        later = [one for one in self._adoptions if not self._blob(diff.parent, store.receipt_path(one.id))]
        if (chain := _chain(step, brought + later)) is not None:
            return Finding(diff.commit, "adopted", step, chain)
        return Finding(diff.commit, "uncovered", step)

    def _brought(self, diff: Diff) -> list[Receipt]:
        added = (one for one in diff.touches if one.new and not one.old and store.RECEIPT_PATH.fullmatch(one.path))
        return [receipt for one in added if (receipt := self._receipt(one.path, one.new))]

    @cached_property
    def _adoptions(self) -> list[Receipt]:
        entries = (
            (path, entry.oid) for path, entry in self._head.entries.items() if store.RECEIPT_PATH.fullmatch(path)
        )
        receipts = (self._receipt(path, oid) for path, oid in entries if b'"adopted"' in self._read(oid))
        return [receipt for receipt in receipts if receipt and receipt.status == "adopted"]

    def _sound_receipt(self, path: str, oid: str) -> Receipt | None:
        try:
            receipt = store.read_receipt(self._read(oid), path)
        except InputError:
            return None
        return receipt if receipt.landed and not faults(receipt) else None

    def _is_governed(self, diff: Diff, touch: Touch) -> bool:
        if touch.old == touch.new:
            return False
        if governed.ALWAYS.fullmatch(touch.path):
            return True
        return touch.path in self._ever_loaded and touch.path in governed.loaded(Tree(self._repo, diff.commit))

    @cached_property
    def _ever_loaded(self) -> set[str]:
        adapters = (
            data for data in self._versions(governed.ADAPTER.fullmatch) if b"vocabulary" in data or b"\\" in data
        )
        prompts = (governed.prompts(data).values() for data in self._versions(CONFIG.__eq__))
        return set().union(*map(governed.vocabularies, adapters), *prompts)

    def _versions(self, wanted: Callable[[str], object]) -> Iterable[bytes]:
        """Every version of some files that these commits could have had."""
        trees = [self._head, *(Tree(self._repo, diff.commit) for diff in self._diffs[:1])]
        oids = {entry.oid for tree in trees for path, entry in tree.entries.items() if wanted(path)}
        touches = (touch for diff in self._diffs for touch in diff.touches if wanted(touch.path))
        return map(self._read, oids.union(*({touch.old, touch.new} for touch in touches)) - {None})

    def _from_another_parent(self, diff: Diff, touch: Touch) -> bool:
        """Whether a merge only takes over what the other side did. That side's own commits answer for it."""
        for other in diff.parents:
            if other != diff.parent and diff.parent and self._blob(other, touch.path) == touch.new:
                fork = self._repo.attempt("merge-base", diff.parent, other)
                if self._blob(fork, touch.path) == touch.old:
                    return True
        return False

    def _by_ratchet(self, diff: Diff, touch: Touch) -> bool:
        """Whether the config changes only in the sources that the commit's receipts add or remove."""
        if touch.path != CONFIG or not (touch.old and touch.new):
            return False
        receipts = self._brought(diff)
        names = {one.name for one in receipts if any(None in (step.before, step.after) for step in one.steps)}
        old, new = (governed.table(self._read(oid)) for oid in (touch.old, touch.new))
        was, now = (config.pop("sources", {}) for config in (old, new))
        if not (names and isinstance(was, dict) and isinstance(now, dict)):
            return False
        return old == new and all(was.get(name) == now.get(name) for name in {*was, *now} - names)

    def _blob(self, commit: str | None, path: str) -> str | None:
        return self._repo.oid(f"{commit}:{self._repo.prefix}{path}") if commit else None


def _chain(wanted: Step, receipts: Sequence[Receipt]) -> list[str] | None:
    """The receipts whose steps lead from one digest of a file to the other."""
    steps = [(step, receipt.id) for receipt in receipts for step in receipt.steps if step.path == wanted.path]
    reached: dict[str | None, list[str]] = {wanted.before: []}
    frontier = [wanted.before]
    for digest in frontier:
        for step, receipt in steps:
            if step.before == digest and step.after not in reached:
                reached[step.after] = [*reached[digest], receipt]
                frontier.append(step.after)
    return reached.get(wanted.after)


def _facts(repo: Repo, commits: list[str]) -> dict[str, dict[str, str]]:
    if not commits:
        return {}
    options = "--no-walk", "--stdin", "-z", "--no-show-signature", "--format=%H%n%G?%n%an <%ae>%n%s"
    rows = (
        row.split("\n", 3) for row in repo.run("log", *options, stdin="\n".join(commits).encode()).split("\0") if row
    )
    return {
        commit: {"signature": SIGNATURES.get(verdict, verdict), "author": author, "subject": subject}
        for commit, verdict, author, subject in rows
    }
