"""What a proposer of link rules starts from."""

from dataclasses import dataclass, field

from ratchet.links.dataset import Dataset
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class LinkBrief:
    dataset: Dataset
    files: Files
    """The last commit's files, without the protected ones."""
    start: str | None
    """The text of the rules to go on from: the pending change's, or else the last commit's."""
    adds_sources: bool = True
    """This is false where the start is somebody else's edit, which is only to be finished."""
    refit: bool = False
    leave_out: list[str] = field(default_factory=list)
    duplicates: list[str] = field(default_factory=list)
    """The sources whose own duplicates are to be found too."""
    changed: list[str] = field(default_factory=list)
    """The sources whose records may have changed since the rules were last measured."""
    goal: str = ""
