"""What the matcher knows about a field and about a column before it pairs them."""

from dataclasses import dataclass
from functools import cached_property

import regex

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.compare import LinkedComparer
from ratchet.adapters.agreement.expectations import example_values, is_amount, is_identifier, is_partners_own
from ratchet.adapters.agreement.profiles import MAX_CHARACTERS, ColumnProfile, evenly_spaced
from ratchet.adapters.matcher.gazetteers import Gazetteer, all_gazetteers, gazetteers_for
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.headers import STOP_WORDS
from ratchet.adapters.values.measures import AMOUNT_KINDS, stated_bound
from ratchet.adapters.values.words import words

LENIENT_KINDS = {"text", "list", *AMOUNT_KINDS}
# Text with a space, an email address, a time, a date, a fraction or a word.
NOT_AN_IDENTIFIER = r"\s|@|\d:\d\d|^\d+[-/.]\d\d?[-/.]\d+$|^-?\d+\.\d+$|^\p{L}\p{Ll}+$"
LOOKS = {
    "digits": r"^\d+$",
    "amount": r"^[-+\p{Sc}]*\d[\d,]*[.,]\d+$|^-\d+$",
    "time": r"^\d{4}-\d\d-\d\d|^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|^\d\d?:\d\d",
    "link": r"^(https?://|www\.)",
    "email": r"^\S+@\S+\.\w+$",
    "phone": r"^(\+|\d ?)?\(?\d{1,4}\)?([ .-]\(?\d{1,8}\)?){1,4}[ .-]\d{2,8}$|^\+\d{8,}$",
    "flag": r"(?i)^(true|false|yes|no|y|n)$",
}
"""Sorts of value that can be told at sight."""
LOOK_WORDS = {
    "digits": {"code", "number", "ref", "reference", "postcode", "zip"},
    "time": {"time", "date", "timestamp"},
    "link": {"url", "link", "website", "image", "images"},
    "email": {"email"},
    "phone": {"phone", "telephone", "mobile", "fax"},
    "flag": {"whether"},
}
CATEGORY_WORDS = {"type", "kind", "category", "class", "group", "status", "level", "tier", "sex", "gender", "whether"}
MAX_CATEGORIES = 8
CALENDAR_RANGES = {(1, 12), (1, 31), (0, 23), (1, 24)}


@dataclass(frozen=True)
class PeerField:
    """The values with which an approved source fills a field."""

    source: str
    values: ColumnValues
    comparer: LinkedComparer


@dataclass(frozen=True, eq=False)
class TargetField:
    """A field, with all that is known about the values that fill it."""

    spec: FieldSpec
    peers: list[PeerField]
    approved_headers: list[str]
    """The headers that approved adapters map to it."""
    column_in_old_position: str | None = None
    """If the field's column is gone, the column that is now in its place."""

    @cached_property
    def examples(self) -> ColumnValues | None:
        return example_values(self.spec)

    @cached_property
    def gazetteers(self) -> list[Gazetteer]:
        return [] if is_amount(self.spec) else gazetteers_for(self.spec, self.examples)

    @cached_property
    def example_digit_share(self) -> float:
        return share_matching(self.examples, r"\d") if self.examples else 0.0

    @cached_property
    def example_words(self) -> set[str]:
        if self.examples is None:
            return set()
        all_words = set()
        for example in self.examples.text.drop_nulls():
            all_words.update(words(example))
        return {word for word in all_words if len(word) > 2 and word.isalpha()} - STOP_WORDS

    @cached_property
    def looks(self) -> set[str]:
        """The sorts of value that the examples or the peers have, or that the field's name suggests."""
        said = {*words(f"{self.spec.name} {self.spec.description}"), self.spec.items.kind}
        looks = {look for look, clues in LOOK_WORDS.items() if clues & said}
        if self.is_identifier:
            looks |= {"digits", "link"}
        for values in [*filter(None, [self.examples]), *(peer.values for peer in self.peers)]:
            looks.update(look for look, share in _looks(values).items() if share > 0.2)
        return looks

    @cached_property
    def is_identifier(self) -> bool:
        return (
            is_identifier(self.spec) or is_partners_own(self.spec) or "identifier" in words(self.spec.description)[:5]
        )

    @cached_property
    def is_category(self) -> bool:
        """Whether it holds text that takes only a few values, to judge by its name or by the peers."""
        if self.spec.kind != "text":
            return False
        counts = [peer.values.profile.distinct_share * peer.values.profile.count for peer in self.peers]
        has_few = bool(counts) and min(counts) <= MAX_CATEGORIES and max(counts) <= 3 * MAX_CATEGORIES
        return has_few or not CATEGORY_WORDS.isdisjoint(words(self.spec.name)[-1:] + words(self.spec.description)[:1])

    @property
    def takes_codes(self) -> bool:
        """Whether a code could be its value, or be looked up to give one."""
        if self.spec.kind == "text":
            return self.is_strict or "digits" in self.looks
        return self.is_identifier or self.spec.kind not in {*AMOUNT_KINDS, "date", "datetime", "year"}

    @cached_property
    def is_position(self) -> bool:
        """Whether it says where something is on a scale around zero, as a latitude does. Its size then means little."""
        minimum, maximum = (stated_bound(self.spec, bound) for bound in ("minimum", "maximum"))
        return maximum is not None and minimum == -maximum

    @property
    def is_strict(self) -> bool:
        """Whether few columns hold values that are valid for it."""
        return self.spec.kind not in LENIENT_KINDS or ("pattern" in self.spec.spec and self.spec.kind != "decimal")


@dataclass(frozen=True, eq=False)
class CandidateColumn:
    """A column of the source."""

    key: str
    header: str
    """It is empty if the file's header is meaningless, like Attribute_3."""
    cells: ColumnValues

    @property
    def is_blank(self) -> bool:
        return self.cells.is_blank

    @cached_property
    def gazetteer_scores(self) -> dict[Gazetteer, float]:
        return {gazetteer: gazetteer.score(self.cells.profile) for gazetteer in all_gazetteers()}

    @cached_property
    def digit_share(self) -> float:
        return share_matching(self.cells, r"\d")

    @cached_property
    def words(self) -> set[str]:
        cells = evenly_spaced(self.cells.text.drop_nulls(), 2000).str.head(200).str.to_lowercase()
        return set(cells.str.extract_all(r"\p{L}+").explode().unique())

    @cached_property
    def looks(self) -> dict[str, float]:
        return _looks(self.cells)

    @cached_property
    def bare_year_share(self) -> float:
        """The share of the values that are four digits and no more."""
        return share_matching(self.cells, r"^\d{4}(\.0+)?$")

    @cached_property
    def is_yes_or_no(self) -> bool:
        """Whether the column answers a question, so that its `no` is neither Norway nor Norwegian."""
        return self.looks["flag"] == 1 and len(self.cells.profile.common_values) > 1

    @cached_property
    def small_number_share(self) -> float:
        return share_matching(self.cells, r"^\d{1,3}$")

    @cached_property
    def is_padded(self) -> bool:
        """Whether some whole numbers have leading zeros."""
        return self.looks["digits"] > 0.9 and share_matching(self.cells, r"^0+[1-9]") > 0

    @cached_property
    def in_title_case(self) -> ColumnValues | None:
        """The values with small letters, if they are words in capitals."""
        is_in_capitals = share_matching(self.cells, r"^[^\p{Ll}\d]*\p{Lu}{5}[^\p{Ll}\d]*$") > 0.5
        return ColumnValues(self.cells.text.str.to_titlecase()) if is_in_capitals else None

    @cached_property
    def is_calendar_part(self) -> bool:
        """Whether the values run through the months, the days of a month or the hours."""
        profile = self.cells.profile
        return profile.integer_share == 1 and (profile.numbers[0], profile.numbers[-1]) in CALENDAR_RANGES

    @cached_property
    def identifier_score(self) -> float:
        """How much the values look like identifiers, from 0 to 1."""
        score = 1 - share_matching(self.cells, NOT_AN_IDENTIFIER)
        profile = self.cells.profile
        # A row number tells records apart too, but only within one delivery.
        is_row_number = is_serial_number(profile) and profile.numbers[0] <= 1 + profile.count / 100
        return 0.8 * score if is_row_number else score


def precise_share(values: ColumnValues) -> float:
    """Return the share of the values that have three decimals or more."""
    return share_matching(values, r"\.\d{2,}[1-9]")


def share_matching(values: ColumnValues, pattern: str) -> float:
    return int(values.preview.str.contains(pattern).sum()) / max(1, len(values.preview))


def _looks(values: ColumnValues) -> dict[str, float]:
    """Return the share of the values that are of each sort."""
    cells = values.preview.str.head(MAX_CHARACTERS).to_list()
    shares = {}
    for look, pattern in LOOKS.items():
        search = regex.compile(pattern).search
        shares[look] = sum(bool(search(cell)) for cell in cells) / max(1, len(cells))
    return shares


def is_serial_number(profile: ColumnProfile) -> bool:
    """Return whether the values number the records: they are distinct integers with few gaps."""
    if profile.integer_share < 1 or profile.distinct_share < 1:
        return False
    return profile.numbers[-1] - profile.numbers[0] < 10 * profile.count
