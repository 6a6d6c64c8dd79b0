"""`check`: compares the working tree with what was last approved, or with another commit, on every track."""

from dataclasses import dataclass, field
from typing import Any

from ratchet.core.audit.archive import Archive
from ratchet.core.change import Loss
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.track import all_tracks
from ratchet.workspace.cache import Cache
from ratchet.workspace.files import Files
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class CheckBase:
    """What the working tree is compared with."""

    files: Files
    """The governed files: those of the base commit, or without one, each as its last receipt left it."""
    policy: Files
    """The config, schemas and gold: those of the base commit, or without one, those of the working tree."""
    base_receipts: list[Receipt]
    """The receipts that define `files`. This is empty if there is a base commit."""
    branch_receipts: list[Receipt]
    """The receipts that have landed since the base commit. Only these can waive a loss."""
    cluster: str | None
    """The address of a Dask scheduler, over which a track may spread its work."""


@dataclass(frozen=True)
class TrackCheck:
    """One track's part of the result."""

    reasons: list[Reason]
    confirmed: str
    """The clause that says what holds if there are no reasons. It is empty if the track has nothing to check."""
    waived: list[Loss] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)
    moved: list[list[str]] = field(default_factory=list)
    """For each figure that differs: the subject, the figure's name, and its value before and after."""
    before: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Tables of figures by subject, for `--json`."""
    after: dict[str, dict[str, Any]] = field(default_factory=dict)


@dataclass(frozen=True)
class Check:
    tracks: dict[str, TrackCheck]

    @property
    def status(self) -> str:
        return "failed" if any(part.reasons for part in self.tracks.values()) else "passed"

    def to_json(self) -> dict[str, Any]:
        result: dict[str, Any] = {
            "status": self.status,
            "reasons": [],
            "waived": [],
            "notes": [],
            "before": {},
            "after": {},
        }
        for part in self.tracks.values():
            result["reasons"] += part.reasons
            result["waived"] += part.waived
            result["notes"] += part.notes
            for key, figures in part.before.items():
                result["before"].setdefault(key, {}).update(figures)
            for key, figures in part.after.items():
                result["after"].setdefault(key, {}).update(figures)
        return result


def check(workspace: Workspace, base_ref: str | None, cluster: str | None) -> Check:
    head = workspace.repo.head()
    receipts = [receipt for receipt in store.landed(store.load_committed(head)) if not receipt.problems()]
    with Cache.fresh() as cache:
        archive = Archive(workspace, receipts, cache)
        if base_ref:
            commit = workspace.repo.at(base_ref)
            added = [receipt for receipt in receipts if store.receipt_path(receipt.id) not in commit.entries]
            base = CheckBase(commit, commit, [], added, cluster)
        else:
            base = CheckBase(archive.as_approved(head, receipts), workspace.disk, receipts, [], cluster)
        return Check({name: track.auditor(archive).check(base) for name, track in all_tracks().items()})
