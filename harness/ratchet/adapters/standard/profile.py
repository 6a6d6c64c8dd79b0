"""What an approved delivery looked like. Receipts keep this for ever, so it holds counts and no partner value."""

from typing import Literal

from pydantic import Field

from ratchet.workspace.models import Frozen

BANDS_PER_DECADE = 4
VARIETY_DRAWS = 40

Form = Literal["number", "date", "text"]


class FieldProfile(Frozen):
    """Counts over the sampled values of one field."""

    form: Form = "text"
    values: int = 0
    distinct: int = 0
    commonest: int = 0
    """How often the most frequent value occurs."""
    variety: int = 0
    """How many of `VARIETY_DRAWS` values differ on average, which does not grow with the file. 0 if there are fewer."""
    is_grouped: bool = False
    """Whether like values stand together, so that a stretch of the file need not be like the whole."""
    sizes: dict[int, int] = {}
    """Texts by length, numbers by band of magnitude, dates by decade. The extremes count with their neighbours."""
    traits: dict[str, int] = {}
    """How many values have each trait, such as `negative` or `garbled`. A trait that none has is left out."""
    is_serial: bool = False
    """Whether these are whole numbers that count up, so that their size means nothing."""
    never_below: list[str] = []
    """The fields of a like range that this one is at least as large as in each record, as an end is with its start."""
    files: list["FieldProfile"] = []
    """The profiles of those files of a glob that are unlike the whole."""
    groups: int = Field(default=0, exclude_if=lambda groups: not groups)
    """How many records or source rows the values come from, if some share one. Uneven groups count as fewer."""
    likeness: int = Field(default=0, exclude_if=lambda likeness: not likeness)
    """How much of the variation in size or sign is between those groups, and not within them, in percent."""
    has_sign_by_case: bool = Field(default=False, exclude_if=lambda has: not has)
    """Whether the rule's cases give different signs, so that one sign vanishes if a tested word changes."""

    def independent_values(self, likeness: int) -> float:
        """Return how many independent values would say as much as these, given the likeness within a group."""
        per_group = self.values / (self.groups or self.values)
        return self.values / (1 + (per_group - 1) * likeness / 100)

    def count(self, trait: str) -> int:
        return self.traits.get(trait, 0)

    def share(self, trait: str) -> float:
        return self.count(trait) / self.values


class DeliveryProfile(Frozen):
    records: int
    """Where a key gathers lists, this and the next two count items, and the records that have none."""
    fields: dict[str, FieldProfile] = {}
    sampled: int = 0
    """How many records the counts are taken from."""
    repeats: int = 0
    """How many of those equal an earlier one in every field."""
    split_keys: int = Field(default=0, exclude_if=lambda keys: not keys)
    """How many records have the key of a record in an earlier file."""
    files: list[str] = []
    """The start of each file's digest, by which an approved file is known when it comes again."""
