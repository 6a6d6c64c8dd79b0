"""Every sign that a column is a field, and what each is worth."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from ratchet.adapters.agreement.compare import Comparer
from ratchet.adapters.agreement.expectations import is_identifier, shown_by
from ratchet.adapters.agreement.profiles import kinship, likeness, spread
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.kinds import words
from ratchet.adapters.schema import FieldSpec
from ratchet.proposers.matcher.headers import GRAMMAR, Vocabulary
from ratchet.proposers.matcher.knowledge import Stock, stocks, stocks_of

WEIGHTS = {
    "prior": -2.0,
    "worded": -1.0,
    "named": 6.0,
    "described": 2.0,
    "precedent": 3.0,
    "yield": 2.0,
    "narrow": 2.0,
    "bounds": 1.0,
    "form": 5.0,
    "examples": 3.0,
    "known": 3.0,
    "foreign": -2.0,
    "key": 2.0,
    "peer form": 3.0,
    "kinship": 5.0,
    "variety": -2.0,
    "agreement": 6.0,
    "place": 2.0,
}
"""In log-odds: a pair whose signs add up to less than 0 is more likely wrong than right."""

OPEN_KINDS = {"text", "integer", "number", "list"}
USUAL_FORM, USUAL_KINSHIP, USUAL_AGREEMENT = 0.6, 0.3, 0.25


@dataclass(frozen=True)
class Sign:
    kind: str
    strength: float
    reason: str = ""
    """How to say it, where it speaks for the pair."""

    @property
    def worth(self) -> float:
        return WEIGHTS[self.kind] * self.strength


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
        examples = [] if self.examples is None else self.examples.text.drop_nulls()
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
    def counter(self) -> bool:
        """Whether it numbers the records."""
        profile = self.cells.profile
        dense = profile.whole == 1 and profile.numbers[-1] - profile.numbers[0] < 3 * profile.count
        return dense and profile.distinct == 1 and profile.count >= 20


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


def schema_signs(column: Candidate, values: Values, works: float, target: Target) -> list[Sign]:
    """`values` is what the field's normalizer makes of the column, and `works` the share that it can read."""
    field, profile = target.field, values.profile
    signs = [
        Sign("prior", 1),
        Sign("yield", math.log(works)),
        Sign("narrow", works * target.narrow, f"{works:.0%} of its values are valid for it"),
    ]
    low, high = field.spec.get("minimum"), field.spec.get("maximum")
    if low is not None and high is not None and high > low and profile.numbers:
        span = (profile.numbers[-1] - profile.numbers[0]) / (high - low)
        signs.append(Sign("bounds", works * (1 + math.log10(max(0.01, min(1, span)))), "it fills the bounds"))
    if target.examples:
        examples = target.examples.profile
        form = fmean(likeness(seen, examples) for seen in (profile, column.cells.profile))
        signs.append(Sign("form", form - USUAL_FORM, "it looks like the examples"))
        if target.example_words or not examples.measured:
            whole = fmean([key in profile.commonest for key in examples.commonest] or [0])
            parts = fmean([word in column.words for word in target.example_words] or [whole])
            signs.append(Sign("examples", (whole + parts) / 2, "it holds the examples or their words"))
    if target.stocks:
        stock = max(target.stocks, key=column.stocks.__getitem__)
        signs.append(Sign("known", column.stocks[stock] - 0.3, f"it holds {stock.name}"))
    others = [share for stock, share in column.stocks.items() if stock.complete and stock not in target.stocks]
    own = max((column.stocks[stock] for stock in target.stocks if stock.complete), default=0.0)
    signs.append(Sign("foreign", max(0.0, max(others) - own, column.counter and not is_identifier(field))))
    if is_identifier(field):
        signs.append(Sign("key", 2 * (profile.distinct * profile.filled) ** 8 - 1, "no value repeats"))
    elif field.name.lower() in {"name", "title"}:
        signs.append(Sign("key", profile.distinct * profile.filled - 0.5, "few values repeat"))
    return signs


def peer_signs(values: Values, target: Target) -> list[Sign]:
    if not target.precedents:
        return []
    profile = values.profile
    theirs = {precedent.source: precedent.values.profile for precedent in target.precedents}
    form, like = max((likeness(profile, other), source) for source, other in theirs.items())
    kin, source = max((kinship(profile, other), source) for source, other in theirs.items())
    # A longer column repeats itself more, so this is a rough sign.
    variety = min(abs(math.sqrt(profile.distinct) - math.sqrt(other.distinct)) for other in theirs.values())
    kin -= USUAL_KINSHIP * (1.5 if profile.measured or target.field.kind in {"integer", "number"} else 1)
    signs = [
        Sign("peer form", form - USUAL_FORM - 0.2, f"it looks like {like}'s"),
        Sign("kinship", kin, f"its values are like {source}'s"),
        Sign("variety", variety),
    ]
    for precedent in target.precedents:
        if found := precedent.comparer.agreement(values, precedent.values):
            strength = (found.strength - USUAL_AGREEMENT) * found.records / (found.records + 10)
            how = f"agrees with {precedent.source} on {found.share:.0%} of"
            if found.strength > 2 * found.share:
                how = f"rises and falls with {precedent.source}'s over"
            signs.append(Sign("agreement", strength, f"it {how} {found.records:,} linked records"))
    signs[3:] = sorted(signs[3:], key=lambda sign: sign.strength)[-1:]
    return [sign for sign in signs if sign.strength > 0 or sign.kind == "variety" or not is_identifier(target.field)]
