"""What the evidence and the receipt keep of a change's examples. It holds none of their values."""

from ratchet.workspace.models import Frozen

EXAMPLE_MISSED = "example-missed"
"""The code of the refusal, and the kind of the gap."""


class ExampleCounts(Frozen):
    """The examples of a change, by their digest and their number."""

    sha256: str
    """The digest of their file."""
    count: int
    missed: int | None
    """How many the change does not give. This is null if it was refused before they were compared."""
    missed_before: int | None
    """How many the adapter did not give before. This is null too if there was no adapter."""


class ExampleOutcome(Frozen):
    counts: ExampleCounts
    without_record: int = 0
    """How many of the missed examples no record is like."""
    without_example: int = 0
    """How many records give no example, and are the nearest to none."""
    differences: str | None = None
    """The file that lists every difference. A relative path starts from the workspace."""
    draft: str | None = None
    """The folder that has the files of the refused change."""
