"""What the core asks of a track. It reaches a track in no other way.

A method with a body is optional: a track that subclasses the protocol gets that default.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ratchet.core.change import Attempt, Change, Evidence, EvidenceT, Loss, Target
from ratchet.core.gaps import Gap
from ratchet.core.receipts.receipt import Receipt, Step
from ratchet.core.subject import Evaluator, Subject
from ratchet.tracks import TRACKS, import_part
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files
from ratchet.workspace.git import Tree
from ratchet.workspace.protection import Document
from ratchet.workspace.workspace import Workspace

if TYPE_CHECKING:
    from ratchet.core.agenda import Agenda
    from ratchet.core.audit.archive import Archive
    from ratchet.core.audit.check import CheckBase, TrackCheck

ReceiptT = TypeVar("ReceiptT", bound=Receipt)
EvidenceIn = TypeVar("EvidenceIn", bound=Evidence, contravariant=True)
ReceiptIn = TypeVar("ReceiptIn", bound=Receipt, contravariant=True)


class Governance(Protocol):
    """Says which files need a receipt. It is asked about old commits, so it takes a broken file as naming nothing."""

    managed_table: str | None = None
    """The table of the config in which Ratchet itself adds and removes the track's subjects."""
    test_folder: str | None = None
    """The folder of the tests that guard the track's subjects. Changing one of them is a change of policy."""

    def owner(self, head: Tree, path: str) -> str:
        """Return the name of the subject that a governed file or a group of settings belongs to."""

    def governs(self, path: str) -> bool:
        """Tell whether a file needs a receipt because of its path alone."""
        return False

    def can_name_files(self, path: str) -> bool:
        """Tell whether the file at this path can name further files that need a receipt."""
        return False

    def named_files(self, content: bytes) -> set[str]:
        """Return the paths that such a file names."""
        return set()

    def settings(self, files: Files) -> dict[str, str]:
        """Return the digest of each group of settings whose change needs a receipt, by a name that no file has.

        A group's first version needs none, since there was nothing that it could make worse.
        """
        return {}

    def comes_from_a_file(self, step: Step) -> bool:
        """Tell whether a group of settings differs only by a governed file that is part of it."""
        return False

    def out_of_scope(self, base: Files, changed: Mapping[str, str | None], *, by_person: bool) -> list[str]:
        """Return a sentence for each changed file that the scope covers by its path, but that is not the track's."""
        return []

    def renamed_files(self, files: Files, sources: Collection[str], renamed: Mapping[str, str]) -> dict[str, str]:
        """Return the new text of each file that must follow when another track renames fields of these sources."""
        return {}

    def policy_files(self, config: Document) -> set[str]:
        """Return the files that the config names and that only a person changes, such as schemas."""
        return set()

    def holds_no_data(self, path: str, lines: Sequence[str]) -> bool:
        """Tell whether these lines of a file are sure to quote none of the user's data, so a receipt may keep them."""
        return False


@dataclass(frozen=True)
class Recomputed:
    """The result of computing a receipt's figures again."""

    differences: list[str]
    caveat: str | None = None
    """Why a difference would not prove the receipt wrong, such as another version of the evaluator."""


@dataclass(frozen=True)
class TracedValue:
    """A value that a receipt points at and does not hold."""

    field: str
    record: int
    row: int | None
    input: str


class Auditor(Protocol[ReceiptIn]):
    """Answers the questions about a track's history that need its data."""

    def verify(self, receipt: ReceiptIn, *, call_model: bool) -> Recomputed:
        """Compute the figures again. Raise a `RatchetError` if something that they need is missing."""

    def check(self, base: "CheckBase") -> "TrackCheck":
        """Compare the working tree with `base`, and report each loss that no receipt waives."""

    def adoption_evidence(self, head: Tree, name: str, steps: Sequence[Step]) -> Evidence:
        """Return what is known of the effect of edits that were committed without a receipt."""

    def undo_subject(self, head: Tree, receipt: ReceiptIn, target: Target) -> Subject[Any, Any]:
        """Return the subject of a cycle that takes back an approved change."""

    def traced_values(self, receipt: ReceiptIn) -> list[TracedValue]:
        """Look up the values that a receipt points at. Raise a `RatchetError` if the data is not at hand."""
        return []


@dataclass(frozen=True)
class ReviewText:
    """A track's part of the review screen. A section is a list of lines."""

    sections: list[list[str]]
    size: str = ""
    """The size of the subject, for the title."""
    warnings: list[str] = field(default_factory=list)
    """The lines that stand above the diff."""
    summary: list[str] = field(default_factory=list)
    """The phrases that sum up a change that passed."""
    advice: list[str] = field(default_factory=list)
    """The lines that say what to try after a refusal."""


class Views(Protocol[EvidenceIn, ReceiptIn]):
    """Shows a track's evidence."""

    template: str = "no_figures.html"
    """The Jinja template, as PACKAGE:FILE for a file in the package's `templates` folder.

    It has the macros `review`, `receipt`, `tiles` and `report`. If it has `headline` too, the review page shows that,
    then the diff, and then `review`.
    """
    template_globals: Mapping[str, object] = {}

    def review(self, attempt: Attempt, evidence: EvidenceIn) -> ReviewText: ...

    def receipt_sections(self, receipt: ReceiptIn) -> list[list[str]]:
        """Return the figures of a receipt, for a terminal."""

    def describe_gain(self, attempt: Attempt, evidence: EvidenceIn) -> str:
        """Return a phrase that says what a change that passed is worth, for the queue."""
        return ", ".join(self.review(attempt, evidence).summary) or "it passed"

    def describe_loss(self, loss: Loss) -> str:
        return f"{loss.key}: {loss.measure} falls from {loss.before} to {loss.after}."

    def next_step(self, workspace: Workspace, attempt: Attempt) -> str | None:
        """Return the command to suggest once the attempt is approved."""
        return None

    def report(self, workspace: Workspace, receipts: Sequence[ReceiptIn]) -> object:
        """Return what the macros `tiles` and `report` are given."""
        return receipts


class Track(Protocol[EvidenceT, ReceiptT]):
    """One kind of change that goes through the cycle. Importing a track loads no slow library."""

    evidence_model: type[EvidenceT]
    receipt_model: type[ReceiptT]
    governance: Governance
    views: Views[EvidenceT, ReceiptT]

    def evaluator(self, workspace: Workspace, head: Tree, change: Change[EvidenceT]) -> Evaluator[EvidenceT]:
        """Return an evaluator for a pending change, on the branch and the data as they are now."""

    def auditor(self, archive: "Archive") -> Auditor[ReceiptT]: ...

    def gaps(self, workspace: Workspace, only: str | None) -> list[Gap] | None:
        """Return the gaps in the working tree, the gravest first, or None if `only` is no subject of the track."""
        return None

    def agenda(self, workspace: Workspace) -> "Agenda[Any, EvidenceT] | None":
        """Return what `work` and `mcp` need, if agents may work on the track's subjects unattended."""
        return None

    def forget(self, workspace: Workspace, deleted: Sequence[str]) -> None:
        """Delete what is kept under `.git` about the subjects that a commit has removed along with these files."""
        return

    def uncommitted_inputs(self, workspace: Workspace, name: str) -> list[str]:
        """Return the files that a cycle takes from the last commit, and that have changed since."""
        return []

    def amendable_file(self, attempt: Attempt) -> str | None:
        """Return the file that a person may edit in a pending change, if its evidence can be taken again."""
        return None


AnyTrack = Track[Any, Any]


def get_track(name: object) -> AnyTrack:
    if not isinstance(name, str) or name not in TRACKS:
        raise InputError(f"This version of Ratchet has no track {name!r}.", "upgrade Ratchet")
    track: AnyTrack = import_part(name, "track").TRACK
    return track


def all_tracks() -> dict[str, AnyTrack]:
    return {name: get_track(name) for name in TRACKS}
