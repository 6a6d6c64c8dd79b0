"""Every sign that a column is a field, and what each is worth."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ratchet.adapters.agreement.compare import Comparer
from ratchet.adapters.agreement.expectations import is_identifier, is_key, shown_by
from ratchet.adapters.agreement.profiles import Profile, kinship, likeness, overlap, spread, typical
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.matcher.headers import GRAMMAR, Vocabulary
from ratchet.adapters.matcher.knowledge import Stock, stocks, stocks_of
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words

WEIGHTS = {
    "prior": -0.2,
    "worded": -1.0,
    "named": 4.0,
    "described": 3.0,
    "precedent": 1.5,
    "yield": 3.0,
    "narrow": 1.0,
    "bounds": 3.0,
    "form": 6.0,
    "examples": 1.0,
    "known": 5.0,
    "foreign": -4.0,
    "key": 3.0,
    "kinship": 3.0,
    "variety": -3.0,
    "agreement": 3.0,
    "crowd": -1.5,
    "rewritten": -4.0,
    "size": 5.0,
    "words": 1.0,
    "flag": -2.0,
    "serial": -3.0,
    "place": 2.0,
}
"""In log-odds: a pair whose signs add up to less than 0 is more likely wrong than right."""

OPEN_KINDS = {"text", "integer", "number", "list"}
LAST_YEAR = 2200
TIE_BREAK = 0.1


@dataclass(frozen=True)
class Sign:
    kind: str
    strength: float
    reason: str = ""
    """How to say it, where it speaks for the pair."""

    @property
    def worth(self) -> float:
        return WEIGHTS[self.kind] * self.strength

    def scaled(self, factor: float) -> "Sign":
        return Sign(self.kind, factor * self.strength, self.reason)


@dataclass(frozen=True)
class Precedent:
    """How an approved source fills a field."""

    source: str
    values: Values
    comparer: Comparer


@dataclass(frozen=True, eq=False)
class Target:
    """A field, and all that is known of what fills it."""

    field: FieldSpec
    precedents: list[Precedent]
    headers: list[str]
    """Those that it has been mapped from."""
    successor: str | None = None
    """The column that stands where the field's own used to."""

    @cached_property
    def examples(self) -> Values | None:
        return shown_by(self.field)

    @cached_property
    def stocks(self) -> list[Stock]:
        return [] if self.field.kind in {"integer", "number"} else stocks_of(self.field, self.examples)

    @cached_property
    def example_words(self) -> set[str]:
        examples = self.examples.text.drop_nulls().to_list() if self.examples else []
        return {word for example in examples for word in words(example) if len(word) > 2 and word.isalpha()} - GRAMMAR

    @property
    def narrow(self) -> bool:
        """Whether few columns could pass for it."""
        return self.field.kind not in OPEN_KINDS or "pattern" in self.field.spec


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column of the source."""

    key: str
    header: str
    """Empty where it says nothing."""
    cells: Values

    @cached_property
    def stocks(self) -> dict[Stock, float]:
        return {stock: stock.holds(self.cells.profile) for stock in stocks()}

    @cached_property
    def words(self) -> set[str]:
        some = spread(self.cells.text.drop_nulls(), 2000).str.head(200).str.to_lowercase()
        return set(some.str.extract_all(r"\p{L}+").explode().unique())

    @cached_property
    def serial(self) -> bool:
        """Whether it numbers the records."""
        return _is_serial(self.cells.profile)

    @cached_property
    def bare_years(self) -> float:
        """The share of the values that are four digits and no more."""
        glance = self.cells.glance
        return int(glance.str.contains(r"^\d{4}(\.0+)?$").sum()) / len(glance)

    @cached_property
    def token(self) -> float:
        """From 0 to 1: whether the values could be identifiers, which are not words, times, fractions or addresses."""
        glance = self.cells.glance
        other = glance.str.contains(r"\s|@|\d:\d\d|^\d+[-/.]\d\d?[-/.]\d+$|^-?\d+\.\d+$|^\p{L}\p{Ll}+$")
        # The place of a row in the file tells records apart too, but only in this delivery.
        place = self.serial and self.cells.profile.numbers[0] <= 1 + self.cells.profile.count / 100
        return (1 - int(other.sum()) / len(glance)) * (0.8 if place else 1)


def header_signs(column: Candidate, target: Target, vocabulary: Vocabulary) -> list[Sign]:
    place = Sign("place", column.key == target.successor, "it stands where the old column stood")
    if not column.header:
        return [place]
    named = vocabulary.named(column.header, target.field)
    before = max((vocabulary.alike(column.header, header) for header in target.headers), default=0.0)
    return [
        place,
        Sign("worded", 1),
        Sign("named", named**2, "the header is its name" if named == 1 else "the header is like its name"),
        Sign("described", vocabulary.described(column.header, target.field), "the schema uses the header's words"),
        Sign("precedent", max(0.0, before**2 - named**2), "a header like this one was approved for it"),
    ]


def value_signs(column: Candidate, values: Values, works: float, target: Target) -> list[Sign]:
    """`values` is what the field's normalizer makes of the column, and `works` the share that it can read."""
    agreement = _agreement(values, target)
    looks = [*_examples(column, values, target), *_kinship(column, values, target)]
    if is_identifier(target.field):
        # Each partner makes up its own, so it counts little that they differ.
        looks, agreement = [sign.scaled(0.3) for sign in looks], [sign for sign in agreement if sign.strength > 0]
    elif any(sign.strength > 0.2 for sign in agreement):
        # What agrees record by record may well be written, or scaled, in another way.
        looks = [sign for sign in looks if sign.worth > 0]
    return [
        *_validity(column, values, works, target),
        *_knowledge(column, target),
        *_role(column, target),
        *looks,
        *agreement,
    ]


def _is_serial(profile: Profile) -> bool:
    dense = profile.whole == 1 and profile.numbers[-1] - profile.numbers[0] < 10 * profile.count
    return dense and profile.distinct == 1


def _validity(column: Candidate, values: Values, works: float, target: Target) -> Iterator[Sign]:
    field, numbers = target.field, values.profile.numbers
    if field.kind == "year" and numbers:
        # The normalizer reads any four digits, and by size 2,900 is much like 1990. Some calendars do run ahead.
        last = max(LAST_YEAR, target.examples.profile.numbers[-1] + 100) if target.examples else LAST_YEAR
        works *= max(1, bisect_right(numbers, last)) / len(numbers)
    if field.kind in {"year", "date"}:
        # A year pads to a date and a date cuts to a year, but each is better left as it is.
        yield Sign("rewritten", TIE_BREAK * (column.bare_years if field.kind == "date" else 1 - column.bare_years))
    yield Sign("yield", math.log(works))
    if target.narrow:
        yield Sign("narrow", works, f"{works:.0%} of its values are valid for it")
    if field.kind in {"country", "language"} or ("pattern" in field.spec and not values.measured):
        yield Sign("rewritten", 1 - overlap(values.profile, column.cells.profile) ** 2)
    low, high = field.spec.get("minimum"), field.spec.get("maximum")
    if low is not None and high is not None and high > low and numbers:
        span = (numbers[-1] - numbers[0]) / (high - low)
        yield Sign("bounds", works * (0.7 + math.log10(max(0.05, min(1, span)))), "it fills the bounds")


def _examples(column: Candidate, values: Values, target: Target) -> Iterator[Sign]:
    if not target.examples:
        return
    profile, examples = values.profile, target.examples.profile
    if examples.measured:
        yield Sign("size", typical(examples, profile) - 0.4, "the examples are typical of it")
        return
    yield Sign("form", likeness(profile, examples) - 0.6, "it looks like the examples")
    parts = fmean([word in column.words for word in target.example_words] or [0])
    yield Sign("examples", _held(target, profile), "it holds the examples")
    yield Sign("words", parts, "it has words of the examples")


def _held(target: Target, profile: Profile) -> float:
    """The share of the field's examples that are among the values. It is 0 for amounts, which match by chance."""
    examples = target.examples.profile.commonest if target.examples else {}
    return fmean([key in profile.commonest for key in examples] or [0])


def _knowledge(column: Candidate, target: Target) -> Iterator[Sign]:
    if target.stocks:
        stock = max(target.stocks, key=column.stocks.__getitem__)
        yield Sign("known", column.stocks[stock] - 0.3, f"it holds {stock.name}")
    others = [share for stock, share in column.stocks.items() if stock.complete and stock not in target.stocks]
    own = max((column.stocks[stock] for stock in target.stocks if stock.complete), default=0.0)
    yield Sign("foreign", max(0.0, max(others) - own))


def _role(column: Candidate, target: Target) -> Iterator[Sign]:
    """Keys tell records apart, names nearly do, and an amount is neither a serial number nor a flag."""
    field, profile = target.field, column.cells.profile
    unique = profile.distinct * profile.filled
    if is_identifier(field):
        token = column.token if is_key(field) else max(column.token, 0.5)
        yield Sign("key", (2 * unique**8 * token - 1 if is_key(field) else token - 0.5), "it looks like an identifier")
    elif field.name.lower() in {"name", "title"}:
        yield Sign("key", unique - 0.5, "few values repeat")
    if field.kind in OPEN_KINDS and not target.narrow and profile.count >= 30:
        # A few values are a short list of categories if the examples are among them.
        yield Sign("flag", (profile.distinct * profile.count < 5.5) * (1 - _held(target, profile)))
        # Some fields do number their records, as a rank does.
        numbering = is_identifier(field) or any(_is_serial(other.values.profile) for other in target.precedents)
        yield Sign("serial", column.serial and not numbering)


def _kinship(column: Candidate, values: Values, target: Target) -> Iterator[Sign]:
    if not target.precedents:
        return
    profile = values.profile
    theirs = {precedent.source: precedent.values.profile for precedent in target.precedents}
    kin, source = max((kinship(profile, other), source) for source, other in theirs.items())
    yield Sign("kinship", kin - (0.45 if theirs[source].measured else 0.3), f"its values are like {source}'s")
    # A longer column repeats itself more, so this is a rough sign.
    yield Sign(
        "variety", min(abs(column.cells.profile.distinct**0.5 - other.distinct**0.5) for other in theirs.values())
    )


def _agreement(values: Values, target: Target) -> list[Sign]:
    """With the source that it agrees with best, if any records link."""
    signs = []
    for precedent in target.precedents:
        if found := precedent.comparer.agreement(values, precedent.values):
            strength = (found.strength - 0.25) * found.records / (found.records + 10)
            how = f"agrees with {precedent.source} on {found.share:.0%} of"
            if found.strength > 2 * found.share:
                how = f"rises and falls with {precedent.source}'s over"
            signs.append(Sign("agreement", strength, f"it {how} {found.records:,} linked records"))
    return sorted(signs, key=lambda sign: sign.strength)[-1:]
