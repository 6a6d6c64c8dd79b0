"""What one look at a field finds, before the looks are weighed against each other."""

from enum import IntEnum

from ratchet.workspace.models import Frozen


class Basis(IntEnum):
    """From the weakest evidence to the firmest."""

    SOURCE_ALONE = 1
    DISTRIBUTIONS = 2
    LINKED_RECORDS = 3
    STATED = 4
    """A header, a rule or the schema gives the unit. Sources that merely agree may share one mistake."""


class Finding(Frozen):
    field: str
    kind: str
    basis: Basis = Basis.SOURCE_ALONE
    message: str = ""
    """Empty where the evidence clears the field of this kind of fault."""
    values: list[str] = []
    records: int | None = None


class Findings(Frozen):
    all: list[Finding]
