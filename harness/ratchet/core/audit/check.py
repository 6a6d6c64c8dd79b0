"""`check`: compares the working tree with what was last approved, or with another commit, on every track."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ratchet.core.audit.archive import Archive
from ratchet.core.audit.versions import unexplained_versions
from ratchet.core.change import Loss
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.track import Auditor, all_tracks
from ratchet.workspace.cache import Cache
from ratchet.workspace.errors import InputError, RatchetError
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
class ChangedField:
    """What a field reads on each side, and how many records gain a value, lose theirs or get another."""

    source: str
    field: str
    before: str | None
    after: str | None
    gained: int
    lost: int
    changed: int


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
    fields: list[ChangedField] = field(default_factory=list)
    verified: list[str] = field(default_factory=list)
    """The ids of the branch's receipts whose figures were reproduced."""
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
            "fields": [],
            "verified": [],
            "before": {},
            "after": {},
        }
        for part in self.tracks.values():
            result["reasons"] += part.reasons
            result["waived"] += part.waived
            result["notes"] += part.notes
            result["fields"] += map(asdict, part.fields)
            result["verified"] += part.verified
            for key, figures in part.before.items():
                result["before"].setdefault(key, {}).update(figures)
            for key, figures in part.after.items():
                result["after"].setdefault(key, {}).update(figures)
        return result


def check(workspace: Workspace, base_ref: str | None, cluster: str | None, folder: Path | None = None) -> Check:
    """`folder` is one more place to look for the data that the branch's receipts name."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "give --data the folder that holds past deliveries")
    head = workspace.repo.head()
    landed = store.landed(store.load_committed(head))
    receipts = [receipt for receipt in landed if not receipt.problems()]
    with Cache.fresh() as cache:
        archive = Archive(workspace, receipts, cache, folder)
        if base_ref:
            commit = workspace.repo.at(base_ref)
            added = [receipt for receipt in landed if store.receipt_path(receipt.id) not in commit.entries]
            base = CheckBase(commit, commit, [], [receipt for receipt in added if not receipt.problems()], cluster)
        else:
            added = []
            base = CheckBase(archive.as_approved(head, receipts), workspace.disk, receipts, [], cluster)
        parts = {}
        for name, track in all_tracks().items():
            auditor = track.auditor(archive)
            parts[name] = auditor.check(base)
            for receipt in added:
                if receipt.track == name:
                    parts[name] = _with_verification(parts[name], auditor, receipt, archive, base)
        return Check(parts)


def _with_verification(
    part: TrackCheck, auditor: Auditor[Any], receipt: Receipt, archive: Archive, base: CheckBase
) -> TrackCheck:
    """Fail on a receipt whose figures are false. One whose data is not at hand is named, since a feed moves on."""
    try:
        differences = receipt.problems() or auditor.verify(receipt, call_model=False).differences
    except RatchetError as error:
        differences = list(unexplained_versions(archive, base.files, receipt))
        if not differences:
            note = f"Receipt {receipt.id} is not verified. {error.cause} Where its files are, run ratchet verify."
            return replace(part, notes=[*part.notes, note])
    if not differences:
        return replace(part, verified=[*part.verified, receipt.id])
    message = f"Receipt {receipt.id} does not hold: {differences[0]} See ratchet verify {receipt.id}."
    return replace(part, reasons=[*part.reasons, Reason(code="mismatch", message=message, source=receipt.name)])
