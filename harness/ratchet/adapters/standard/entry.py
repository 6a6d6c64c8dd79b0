"""What one receipt adds to a source's standard."""

from ratchet.adapters.standard.profile import DeliveryProfile
from ratchet.workspace.models import Frozen

BAR = "bar"
"""The measure of a loss that lowers the share of records in which `run` expects a field."""


class StandardEntry(Frozen):
    """A source's configured files, or the sample that a person named, as the change reads them."""

    source: str
    in_sample: bool = False
    profile: DeliveryProfile
    blank_columns: list[str] = []
    """The columns that no field reads and that hold nothing, so that no one could tell what they are."""
    unlike: list[str] = []
    """How a sample differed from the standard, each as FIELD:KIND. To approve such a sample is progress."""
