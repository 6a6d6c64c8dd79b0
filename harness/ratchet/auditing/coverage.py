"""Walks a range of commits, and holds each change to a governed file against the receipts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Literal

from ratchet.auditing import governed
from ratchet.receipts import store
from ratchet.receipts.soundness import faults
from ratchet.receipts.statement import Receipt, Step
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import sha256
from ratchet.workspace.git import Diff, GitError, Repo, Touch, Tree, diffs

Status = Literal["covered", "adopted", "uncovered", "tampered"]


@dataclass(frozen=True)
class Finding:
    """What one commit does to one file."""

    commit: str
    status: Status
    step: Step
    receipts: list[str] = field(default_factory=list)
    """Those that cover it, or that were brought for it and do not."""
    detail: str = ""


class History:
    def __init__(self, repo: Repo, revisions: str) -> None:
        self._repo, self._head = repo, repo.head()
        repo.require_history()
        try:
            self._diffs = diffs(repo, ["--end-of-options", revisions])
        except GitError:
            raise InputError(f"git knows no range {revisions!r}.", "write it as main..HEAD, or git fetch") from None
        self._read = cache(repo.read)
        self._parsed = cache(self._parse)

    def findings(self) -> Iterator[Finding]:
        for diff in self._diffs:
            for touch in diff.touches:
                if self._from_another_parent(diff, touch):
                    continue
                if detail := self._tampering(touch):
                    yield Finding(diff.commit, "tampered", Step(path=touch.path, before=None, after=None), [], detail)
                elif self._is_governed(diff, touch):
                    yield self._coverage(diff, touch)
                elif touch.path == CONFIG:
                    yield from self._newly_governed(diff, touch)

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

    def _tampering(self, touch: Touch) -> str:
        if not store.RECEIPT_PATH.fullmatch(touch.path):
            return ""
        if touch.old:
            return f"{touch.path} is {'altered' if touch.new else 'deleted'}."
        unreadable = store.is_receipt(touch.path) and self._parsed(touch.path, touch.new) is None
        return f"{touch.path} is no receipt that this version of Ratchet can read." if unreadable else ""

    def _newly_governed(self, diff: Diff, config: Touch) -> Iterator[Finding]:
        """Pointing the config at a file that was committed earlier changes a prompt as much as editing it does."""
        was, now = (governed.prompts(self._read(oid) if oid else None).values() for oid in (config.old, config.new))
        for path in sorted({*now} - {*was} - {touch.path for touch in diff.touches}):
            if blob := self._blob(diff.commit, path):
                step = Step(path=path, before=None, after=sha256(self._read(blob)))
                takers = (one for one in self._brought(diff) + self._later(diff) if one.status == "adopted")
                ids = [one.id for one in takers if (path, step.after) in ((two.path, two.after) for two in one.steps)]
                yield Finding(diff.commit, "adopted" if ids else "uncovered", step, ids)

    def _later(self, diff: Diff) -> list[Receipt]:
        """An adoption answers only for what came before it."""
        return [one for one in self._adoptions if not self._blob(diff.parent, store.receipt_path(one.id))]

    def _coverage(self, diff: Diff, touch: Touch) -> Finding:
        """A receipt covers only the commit that brings it, so that an old one cannot cover the same edit made again."""
        before, after = (None if oid is None else sha256(self._read(oid)) for oid in (touch.old, touch.new))
        step, brought = Step(path=touch.path, before=before, after=after), self._brought(diff)
        if (chain := _chain(step, [one for one in brought if one.status == "approved"])) is not None:
            return Finding(diff.commit, "covered", step, chain)
        if (chain := _chain(step, brought + self._later(diff))) is not None:
            return Finding(diff.commit, "adopted", step, chain)
        own = [(one, two) for one in store.landed(brought) for two in one.steps if two.path == step.path]
        return Finding(diff.commit, "uncovered", step, [one.id for one, _ in own], _breaks(step, own))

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

    def _parse(self, path: str, oid: str) -> Receipt | None:
        try:
            return store.read_receipt(self._read(oid), path)
        except InputError:
            return None

    def _receipt(self, path: str, oid: str | None) -> Receipt | None:
        """Only one that has landed, and that the gate could have let through, covers anything."""
        receipt = self._parsed(path, oid)
        return receipt if receipt and receipt.landed and not faults(receipt) else None

    def _is_governed(self, diff: Diff, touch: Touch) -> bool:
        if touch.old == touch.new:
            return False
        if governed.ALWAYS.fullmatch(touch.path):
            return True
        # Of a file that goes, it is the parent that says whether it was loaded.
        commit = diff.commit if touch.new else diff.parent or diff.commit
        return touch.path in self._ever_loaded and touch.path in governed.loaded(Tree(self._repo, commit))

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


def _breaks(wanted: Step, steps: Sequence[tuple[Receipt, Step]]) -> str:
    """Where, in a squash, the file changed with no receipt."""
    ends = [(wanted.before, "the start"), *((step.after, f"receipt {one.id}") for one, step in steps)]
    starts = [*((step.before, f"receipt {one.id}") for one, step in steps), (wanted.after, "the end")]
    gaps = [f"between {one[1]} and {two[1]}" for one, two in zip(ends, starts, strict=True) if one[0] != two[0]]
    return f"{wanted.path} changed with no receipt {', and '.join(gaps)}." if steps else ""
