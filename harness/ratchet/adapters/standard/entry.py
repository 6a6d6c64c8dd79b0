"""What one receipt adds to a source's standard."""

from pydantic import Field

from ratchet.adapters.standard.profile import DeliveryProfile
from ratchet.workspace.models import Frozen

BAR = "bar"
"""The measure of a loss that lowers the share of records in which `run` expects a field."""
FILE_BAR = "file-bar"
"""The same for each file of a glob."""
BARS = (BAR, FILE_BAR)


class StandardEntry(Frozen):
    """A source's configured files, or the sample that a person named, as the change reads them."""

    source: str
    in_sample: bool = False
    schema_sha256: str
    """The digest of what the schema says of the fields that the adapter fills."""
    profile: DeliveryProfile
    lowest_shares: dict[str, float] = Field(default={}, exclude_if=lambda shares: not shares)
    """If there are several files, each field's produced share in the file where that is lowest."""
    blank_columns: list[str] = Field(default=[], exclude_if=lambda columns: not columns)
    """The columns that hold nothing, so that no one could tell what they are."""
    unlike: list[str] = Field(default=[], exclude_if=lambda unlike: not unlike)
    """How a sample differed from the standard, each as FIELD:KIND. To approve such a sample is progress."""
