"""Walks a range of commits, and tells whether a receipt covers each change to a governed file."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Literal

from ratchet.core.audit.blobs import Blobs
from ratchet.core.audit.chains import describe_breaks, find_chain, steps_for
from ratchet.core.audit.settings import SettingsHistory
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt, Step
from ratchet.core.track import Governance, all_tracks
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.git import CommitDiff, FileChange, GitError, Repo, Tree, commit_diffs
from ratchet.workspace.models import toml_or_empty

CoverageStatus = Literal["covered", "adopted", "uncovered", "tampered"]


@dataclass(frozen=True)
class Coverage:
    """What one commit does to one file."""

    commit: str
    status: CoverageStatus
    step: Step
    track: str | None = None
    """The track that governs the file. This is None for a receipt that was tampered with."""
    receipts: list[str] = field(default_factory=list)
    """The receipts that cover the step, or that came with it and fail to."""
    detail: str = ""
    is_settings: bool = False
    """Whether the step is on a group of settings, and not on a file."""


@dataclass(frozen=True)
class Deletion:
    """A receipt or a ledger entry that a commit deleted, as `git revert` of an approval does."""

    commit: str
    path: str
    content: bytes
    receipt: Receipt | None
    """This is None for a ledger entry."""


class CommitRange:
    def __init__(self, head: Tree, diffs: list[CommitDiff]) -> None:
        self._repo = head.repo
        self._head = head
        self._diffs = diffs
        self._governance: dict[str, Governance] = {name: track.governance for name, track in all_tracks().items()}
        self._blobs = Blobs(head, {change.path for diff in diffs for change in diff.changes})
        self._read = self._blobs.read
        self._digest = self._blobs.digest
        self._parse = cache(self._parse_receipt)

    @classmethod
    def read(cls, repo: Repo, revisions: str) -> "CommitRange":
        head = repo.head()
        repo.require_history()
        try:
            return cls(head, commit_diffs(repo, ["--end-of-options", revisions]))
        except GitError:
            raise InputError(f"git knows no range {revisions!r}.", "write it as main..HEAD, or git fetch") from None

    def coverage(self) -> list[Coverage]:
        """Return an entry for each change to a governed file, to settings or to a receipt, the newest first."""
        entries = []
        for diff, change in self._own_changes():
            if detail := self._tampering(change):
                step = Step(path=change.path, before=None, after=None)
                restorers = self._restorers(diff, change)
                status: CoverageStatus = "adopted" if restorers else "tampered"
                entries.append(Coverage(diff.commit, status, step, receipts=restorers, detail=detail))
            elif track := self._governing_track(diff, change):
                before, after = self._digest(change.path, change.old), self._digest(change.path, change.new)
                entries.append(self._coverage_of(diff, Step(path=change.path, before=before, after=after), track))
            elif change.path == CONFIG:
                entries += self._newly_governed(diff, change)
        positions = {diff.commit: position for position, diff in enumerate(self._diffs)}
        return sorted([*entries, *self._settings_coverage(entries)], key=lambda entry: positions[entry.commit])

    def deletions(self) -> list[Deletion]:
        """Return each receipt and ledger entry that was deleted, that nobody answers for, and that can be put back."""
        changes = [(diff, change) for diff, change in self._own_changes() if self._tampering(change)]
        # What was altered, or was never a receipt, is not a record that anyone can vouch for.
        spoiled = {change.path for _, change in changes if change.new}
        return [
            Deletion(
                diff.commit, change.path, self._read(change.path, change.old), self._parse(change.path, change.old)
            )
            for diff, change in changes
            if change.path not in spoiled and not self._restorers(diff, change)
        ]

    def governed_files(self) -> dict[str, str]:
        """Return the track of each file that is governed now."""
        tracks: dict[str, str] = {}
        for track, governance in self._governance.items():
            named = self._named_in(self._head.commit, governance)
            tracks |= {path: track for path in self._head.entries if path in named or governance.governs(path)}
        return tracks

    def policy_changes(self) -> dict[str, list[str]]:
        """Return the gold, schemas, tests and config that a person changed, by commit."""
        named = {CONFIG}
        for content in self._versions(lambda path: path == CONFIG):
            for governance in self._governance.values():
                named |= governance.policy_files(toml_or_empty(content))
        test_folders = tuple(f"{rules.test_folder}/" for rules in self._governance.values() if rules.test_folder)
        paths: dict[str, set[str]] = defaultdict(set)
        for diff, change in self._own_changes():
            is_existing_test = change.path.startswith(test_folders) and change.old
            is_policy = change.path in named or change.path.startswith("gold/") or is_existing_test
            if is_policy and not self._is_managed_config_change(diff, change):
                paths[diff.commit].add(change.path)
        return {commit: sorted(changed) for commit, changed in paths.items()}

    def _settings_coverage(self, files: list[Coverage]) -> Iterator[Coverage]:
        uncovered = {(entry.commit, entry.track) for entry in files if entry.status == "uncovered"}
        for track, governance in self._governance.items():
            history = SettingsHistory(self._repo, self._blobs, governance)
            for diff in self._diffs:
                for step in history.steps(diff):
                    entry = replace(self._coverage_of(diff, step, track), is_settings=True)
                    # The receipts of version 0.1.0 have steps on files alone, and those answer for such a change.
                    is_answered = not entry.receipts and (diff.commit, track) not in uncovered
                    if not (is_answered and governance.comes_from_a_file(step)):
                        yield entry

    def _own_changes(self) -> Iterator[tuple[CommitDiff, FileChange]]:
        for diff in self._diffs:
            for change in diff.changes:
                if not self._blobs.is_only_filtered_anew(change) and not self._comes_from_other_parent(diff, change):
                    yield diff, change

    def _comes_from_other_parent(self, diff: CommitDiff, change: FileChange) -> bool:
        """Tell whether a merge only takes over what the other side did. That side's own commits answer for it."""
        for other in diff.parents:
            if diff.parent and other != diff.parent and self._blob(other, change.path) == change.new:
                fork = self._repo.try_run("merge-base", diff.parent, other)
                if self._blob(fork, change.path) == change.old:
                    return True
        return False

    def _tampering(self, change: FileChange) -> str | None:
        if not store.IMMUTABLE_PATH.fullmatch(change.path):
            return None
        if change.old:
            return f"{change.path} is {'altered' if change.new else 'deleted'}."
        if store.is_receipt(change.path) and self._parse(change.path, change.new) is None:
            return f"{change.path} is not a receipt that this version of Ratchet can read."
        return None

    def _restorers(self, diff: CommitDiff, change: FileChange) -> list[str]:
        """Return the adoptions that answer for a deleted receipt, provided that it is back as it was."""
        entry = self._head.entries.get(change.path)
        if change.new or entry is None or self._read(change.path, entry.oid) != self._read(change.path, change.old):
            return []
        return [receipt.id for receipt in self._later_adoptions(diff) if change.path in receipt.restored]

    def _governing_track(self, diff: CommitDiff, change: FileChange) -> str | None:
        if change.old == change.new:
            return None
        for track, governance in self._governance.items():
            if governance.governs(change.path):
                return track
            # For a file that is deleted, it is the parent that says whether the file was in use.
            commit = diff.commit if change.new else diff.parent or diff.commit
            if change.path in self._ever_named[track] and change.path in self._named_in(commit, governance):
                return track
        return None

    @cached_property
    def _ever_named(self) -> dict[str, set[str]]:
        """The files that each track has named in any of these commits. This spares most commits a closer look."""
        named: dict[str, set[str]] = {track: set() for track in self._governance}
        for track, governance in self._governance.items():
            for content in self._versions(governance.can_name_files):
                named[track] |= governance.named_files(content)
        return named

    def _named_in(self, commit: str, governance: Governance) -> set[str]:
        named: set[str] = set()
        for path, entry in Tree(self._repo, commit).entries.items():
            if governance.can_name_files(path):
                named |= governance.named_files(self._read(path, entry.oid))
        return named

    def _coverage_of(self, diff: CommitDiff, step: Step, track: str) -> Coverage:
        """A receipt covers only the commit that adds it, so that an old one cannot cover the same edit made again."""
        added = self._added_receipts(diff)
        approved = [receipt for receipt in added if receipt.status == "approved"]
        if (chain := find_chain(step, approved)) is not None:
            return Coverage(diff.commit, "covered", step, track, chain)
        if (chain := find_chain(step, added + self._later_adoptions(diff))) is not None:
            return Coverage(diff.commit, "adopted", step, track, chain)
        links = steps_for(step.path, store.landed(added))
        receipt_ids = [receipt_id for receipt_id, _ in links]
        return Coverage(diff.commit, "uncovered", step, track, receipt_ids, describe_breaks(step, links))

    def _newly_governed(self, diff: CommitDiff, config: FileChange) -> Iterator[Coverage]:
        """Pointing the config at a file that was committed earlier is as much a change as editing that file."""
        changed_paths = {change.path for change in diff.changes}
        for track, governance in self._governance.items():
            if not governance.can_name_files(CONFIG):
                continue
            named = governance.named_files(self._read(CONFIG, config.new)) - governance.named_files(
                self._read(CONFIG, config.old)
            )
            for path in sorted(named - changed_paths):
                if digest := self._digest(path, self._blob(diff.commit, path)):
                    yield self._coverage_of_use(diff, Step(path=path, before=None, after=digest), track)

    def _coverage_of_use(self, diff: CommitDiff, step: Step, track: str) -> Coverage:
        """Any receipt that ends at this version of the file covers its coming into use."""
        receipts = self._added_receipts(diff) + self._later_adoptions(diff)
        statuses: dict[str, CoverageStatus] = {"approved": "covered", "adopted": "adopted"}
        for receipt_status, status in statuses.items():
            links = steps_for(step.path, [receipt for receipt in receipts if receipt.status == receipt_status])
            if covering := [receipt_id for receipt_id, link in links if link.after == step.after]:
                return Coverage(diff.commit, status, step, track, covering)
        return Coverage(diff.commit, "uncovered", step, track)

    def _is_managed_config_change(self, diff: CommitDiff, change: FileChange) -> bool:
        """Tell whether the config changes only in the subjects that the commit's receipts add or remove."""
        if change.path != CONFIG or not (change.old and change.new):
            return False
        old = toml_or_empty(self._read(CONFIG, change.old))
        new = toml_or_empty(self._read(CONFIG, change.new))
        is_managed = False
        for receipt in self._added_receipts(diff):
            table = self._governance[receipt.track].managed_table
            if table and any(step.before is None or step.after is None for step in receipt.steps):
                is_managed = True
                for config in (old, new):
                    if isinstance(config.setdefault(table, {}), dict):
                        config[table].pop(receipt.name, None)
        return is_managed and old == new

    def _added_receipts(self, diff: CommitDiff) -> list[Receipt]:
        added = (change for change in diff.changes if change.new and not change.old and store.is_receipt(change.path))
        return [receipt for change in added if (receipt := self._valid_receipt(change.path, change.new))]

    def _later_adoptions(self, diff: CommitDiff) -> list[Receipt]:
        """An adoption answers only for the commits that came before it."""
        return [receipt for receipt in self._adoptions if not self._blob(diff.parent, store.receipt_path(receipt.id))]

    @cached_property
    def _adoptions(self) -> list[Receipt]:
        adoptions = []
        for path, entry in self._head.entries.items():
            # Looking for the word first spares a long history from being parsed.
            if store.is_receipt(path) and b'"adopted"' in self._read(path, entry.oid):
                receipt = self._valid_receipt(path, entry.oid)
                if receipt and receipt.status == "adopted":
                    adoptions.append(receipt)
        return adoptions

    def _valid_receipt(self, path: str, oid: str | None) -> Receipt | None:
        """Only a receipt that has landed, and that the gate could have let through, covers anything."""
        receipt = self._parse(path, oid)
        return receipt if receipt and receipt.landed and not receipt.problems() else None

    def _parse_receipt(self, path: str, oid: str | None) -> Receipt | None:
        try:
            return store.parse_receipt(self._read(path, oid), path)
        except InputError:
            return None

    def _versions(self, is_wanted: Callable[[str], bool]) -> list[bytes]:
        """Return every version of the wanted files that these commits could have had."""
        trees = [self._head, *(Tree(self._repo, diff.commit) for diff in self._diffs[:1])]
        blobs: set[tuple[str, str | None]] = set()
        for tree in trees:
            blobs |= {(path, entry.oid) for path, entry in tree.entries.items() if is_wanted(path)}
        for diff in self._diffs:
            for change in diff.changes:
                if is_wanted(change.path):
                    blobs |= {(change.path, change.old), (change.path, change.new)}
        return [self._read(path, oid) for path, oid in blobs if oid]

    def _blob(self, commit: str | None, path: str) -> str | None:
        return self._repo.oid(f"{commit}:{self._repo.prefix}{path}") if commit else None
