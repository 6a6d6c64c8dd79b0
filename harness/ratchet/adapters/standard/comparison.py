"""Compares one field of a delivery with the same field of an approved one.

Each check asks for a change that is large, and gives the evidence against chance. Only the two together stop a run.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ratchet.adapters.agreement.expectations import is_identifier
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.standard.finding import (
    Difference,
    evidence_of_distance,
    evidence_of_shares,
    share_above,
    unlike_all,
)
from ratchet.adapters.standard.profile import BANDS_PER_DECADE, FieldProfile
from ratchet.adapters.values.words import words

MIN_VALUES = 10
"""Fewer values than this are often of one order or one day, so they say nothing of the feed."""
MIN_APPROVED_VALUES = 3
MIN_BAD_VALUES = 5
MIN_PLACEHOLDER_RISE = 0.15
HONEST_BANDS = BANDS_PER_DECADE // 2
"""Amounts may grow or shrink by this many bands, which is about three times."""
HONEST_DECADES = 2
MIN_DECADES_OF_HISTORY = 3
"""Dates from so many decades, such as those of births, do not follow the day of the delivery."""
MIN_CODE_BAND = 9 * BANDS_PER_DECADE
"""A number of ten digits or more may be a code."""
HONEST_LENGTH_FACTOR = 2
MIN_OFF_SCALE_SHARE = 0.3
NEARLY_ALL = 0.9
MAX_STRETCH = 2000
# A decimal is among them for the adapters that read it with `text` or `python`.
FREE_TEXT_KINDS = {"text", "url", "email", "list", "decimal"}
COORDINATE_WORDS = {"lat", "latitude", "lon", "lng", "longitude"}
TEMPERATURE_WORDS = {"temp", "temperature", "tmin", "tmax", "tavg", "dew", "dewpoint", "celsius"}
MILD_BANDS = range(-2, 5)
"""A temperature has no true zero, so those from 0.3 to 18 degrees count as one size."""


def compare(field: FieldSpec, now: FieldProfile, approved: Sequence[FieldProfile]) -> Difference | None:
    """Return how the field is unlike every approved delivery, or None if it is like one."""
    if not now.values:
        return None
    return unlike_all(differences(field, now, was) for was in comparable(now, approved))


def comparable(now: FieldProfile, approved: Sequence[FieldProfile]) -> list[FieldProfile]:
    """Return the profiles, of deliveries and of their files, that have enough values of the same form."""
    profiles = [profile for whole in approved for profile in (*whole.files, whole)]
    return [was for was in profiles if was.form == now.form and was.values >= MIN_APPROVED_VALUES]


def differences(field: FieldSpec, now: FieldProfile, was: FieldProfile) -> list[Difference]:
    """Return the large differences, with the most telling first."""
    pair = _Pair(field, now, was)
    found = []
    is_text = now.form == "text" and field.kind in FREE_TEXT_KINDS
    if is_text:
        found += [pair.garbled(), pair.scientific(), pair.lost_zeros()]
    if now.values >= MIN_VALUES:
        if now.form == "number":
            found += [pair.zeros(), pair.placeholders(), pair.constant(), pair.sign(), pair.scale()]
            found += [pair.rounded(), pair.lost_digits()]
        elif is_text:
            found += [pair.placeholders(), pair.lost_digits(), pair.constant()]
            found += [pair.other_text(), pair.length(), pair.cut()]
        elif now.form == "date":
            found += [pair.placeholders(), pair.years(), pair.constant()]
        else:
            found.append(pair.constant())
    weight = weight_of_evidence(now, was)
    return [difference._replace(evidence=weight * difference.evidence) for difference in found if difference]


def weight_of_evidence(now: FieldProfile, was: FieldProfile) -> float:
    """Return the share of the evidence that is left, given that the values of one record or source row are alike."""
    now_values, was_values = now.independent_values(was.likeness), was.independent_values(was.likeness)
    return (1 / now.values + 1 / was.values) / (1 / now_values + 1 / was_values)


@dataclass(frozen=True)
class _Pair:
    field: FieldSpec
    now: FieldProfile
    was: FieldProfile

    def garbled(self) -> Difference | None:
        """A wrong encoding spoils every value that is not ASCII, however few. A stray bad cell leaves the rest."""
        count = self.now.count("garbled")
        is_many = count >= MIN_BAD_VALUES or (count >= 3 and self.now.share("garbled") >= 0.1)
        if not is_many or self.now.share("garbled") <= 2 * self.was.share("garbled"):
            return None
        now = count / (count + self.now.count("accented"))
        was = self.was.count("garbled") / (self.was.count("garbled") + self.was.count("accented") + 1)
        if now - was < 0.4:
            return None
        return self._trait("garbled-text", "garbled", "have lost or garbled characters")._replace(evidence=math.inf)

    def scientific(self) -> Difference | None:
        if self.now.count("scientific") >= 3 and self._rise("scientific") >= 0.05:
            return self._trait("scientific", "scientific", "are in scientific notation, which loses digits")
        return None

    def lost_zeros(self) -> Difference | None:
        """Codes that count up past their last leading zero keep their width. Those that lost the zeros are shorter."""
        if self.now.count("leading_zero") or not self.was.count("leading_zero") or self.was.share("letters") > 0.5:
            return None
        width = max(self.was.sizes, key=self.was.sizes.__getitem__)
        now, was = (sum(n for size, n in profile.sizes.items() if size < width) for profile in (self.now, self.was))
        rise = now / self.now.values - was / self.was.values
        if now < 3 or rise < max(0.03, self.was.share("leading_zero") / 3):
            return None
        message = (
            f"{self._of(now)} are shorter than usual and none starts with a zero, "
            f"though {self.was.share('leading_zero'):.0%} of the approved ones do."
        )
        # Both that the zeros have gone and that the values are shorter speak against chance.
        evidence = evidence_of_shares(now, self.now.values, was, self.was.values) + self._evidence("leading_zero")
        return Difference("leading-zeros", message, evidence)

    def zeros(self) -> Difference | None:
        """A field that is often zero, such as rainfall or a discount, may be so throughout."""
        was = self.was.share("zero")
        if (was <= 0.3 and self.now.share("zero") >= NEARLY_ALL) or (was <= 0.02 and self._rise("zero") >= 0.3):
            return self._trait("zeros", "zero", "are zero")
        return None

    def placeholders(self) -> Difference | None:
        was = self.was.share("placeholder")
        if self._rise("placeholder") >= MIN_PLACEHOLDER_RISE and self.now.share("placeholder") >= 3 * was:
            return self._trait("placeholder", "placeholder", "look like a placeholder for a missing value")
        return None

    def constant(self) -> Difference | None:
        now, was = self.now, self.was
        if now.commonest < 0.95 * now.values or was.commonest > 0.5 * was.values or self.field.kind == "year":
            return None
        if now.values < 2 * MIN_VALUES or (now.count("zero") == now.commonest and was.share("zero") > 0.3):
            return None
        if now.form == "date" and self._may_be_one_day():
            return None
        if self._may_be_a_stretch(now.commonest, was.commonest):
            return None
        evidence = min(
            (now.values - 1) * math.log(was.values / was.commonest),
            evidence_of_shares(now.commonest, now.values, was.commonest, was.values),
        )
        message = f"{self._of(now.commonest)} are the same, against {was.commonest / was.values:.0%} approved."
        return Difference("constant", message, evidence)

    def sign(self) -> Difference | None:
        now, was = (profile.values - profile.count("zero") for profile in (self.now, self.was))
        if now < MIN_VALUES or not was:
            return None
        now_share, was_share = self.now.count("negative") / now, self.was.count("negative") / was
        is_flipped = abs(now_share - was_share) >= 0.55 and abs(now_share + was_share - 1) <= 0.3
        is_lost = now_share in (0, 1) and abs(now_share - was_share) >= 0.3 and now >= 5 * MIN_VALUES
        if self.was.has_sign_by_case:
            is_lost = now_share in (0, 1) and abs(now_share - was_share) >= 0.1
        if self._is_named(COORDINATE_WORDS | TEMPERATURE_WORDS):
            # A place or a season may well have one sign only. A flipped sign leaves the sizes as they were.
            is_lost = False
            is_flipped &= (
                max(share_above(self.now.sizes, self.was.sizes), share_above(self.was.sizes, self.now.sizes)) < 0.3
            )
        if not (is_flipped or is_lost):
            return None
        if self._may_be_a_stretch(now * now_share, was * was_share) and self._may_be_a_stretch(
            now * (1 - now_share), was * (1 - was_share)
        ):
            return None
        evidence = evidence_of_shares(self.now.count("negative"), now, self.was.count("negative"), was)
        return self._trait("sign", "negative", "are negative")._replace(evidence=evidence)

    def scale(self) -> Difference | None:
        now, was = self.now.sizes, self.was.sizes
        if self._is_named(TEMPERATURE_WORDS):
            now, was = _with_mild_as_one(now), _with_mild_as_one(was)
        if is_identifier(self.field) or (self.was.is_serial and self.now.is_serial) or sum(now.values()) < MIN_VALUES:
            return None
        larger, smaller = _shares_beyond(now, was, HONEST_BANDS)
        if max(larger, smaller) < MIN_OFF_SCALE_SHARE or self._may_be_a_stretch_of_sizes(now, was):
            return None
        factor = 10 ** (abs(_mean(self.now.sizes) - _mean(self.was.sizes)) / BANDS_PER_DECADE)
        message = (
            f"The {self.now.values:,} checked values of {self.field.name} are typically about "
            f"{float(f'{factor:.1g}'):,.0f} times {'larger' if larger > smaller else 'smaller'} than the approved ones."
        )
        evidence = evidence_of_distance(max(larger, smaller), sum(now.values()), sum(was.values()))
        return Difference("scale", message, evidence)

    def years(self) -> Difference | None:
        """Look for dates of another age, as when a year lost its century or days are counted from the wrong start."""
        now, was = self.now.sizes, self.was.sizes
        later, earlier = _shares_beyond(now, was, HONEST_DECADES)
        share = max(later, earlier)
        if share < MIN_OFF_SCALE_SHARE or self._may_be_a_stretch_of_sizes(now, was):
            return None
        message = (
            f"{self._of(round(share * self.now.values))} are over {10 * HONEST_DECADES} years "
            f"{'later' if later > earlier else 'earlier'} than the approved ones."
        )
        return Difference("years", message, evidence_of_distance(share, self.now.values, self.was.values))

    def lost_digits(self) -> Difference | None:
        if self.now.form == "number" and min(self.now.sizes, default=0) < MIN_CODE_BAND:
            return None
        if self.was.share("round") > 0.2 or self._rise("round") < 0.3:
            return None
        return self._trait("lost-digits", "round", "end in zeros, as if they were rounded")

    def rounded(self) -> Difference | None:
        if self.now.count("fraction") or self.was.share("fraction") < 0.5 or self.now.distinct < MIN_VALUES:
            return None
        return self._trait("rounded", "fraction", "have decimals")

    def other_text(self) -> Difference | None:
        """Look for names where there were numbers, or the reverse."""
        for trait in ("letters", "digits"):
            if abs(self._rise(trait)) >= NEARLY_ALL:
                return self._trait("other-text", trait, f"have {trait}")
        return None

    def length(self) -> Difference | None:
        now, was = self.now.sizes, self.was.sizes
        longer = share_above(now, {size * HONEST_LENGTH_FACTOR: count for size, count in was.items()})
        shorter = share_above(was, {size * HONEST_LENGTH_FACTOR: count for size, count in now.items()})
        if max(longer, shorter) < 0.7 or is_identifier(self.field):
            return None
        message = (
            f"The {self.now.values:,} checked values of {self.field.name} have about {_mean(now):.0f} characters, "
            f"against {_mean(was):.0f} approved."
        )
        # A category that is repeated says no more than one that is not.
        return Difference(
            "length", message, evidence_of_distance(max(longer, shorter), self.now.distinct, self.was.values)
        )

    def cut(self) -> Difference | None:
        """Text that was cut to a width piles up there, and none is longer."""
        width = max(self.now.sizes)
        at_width = self.now.sizes[width]
        longer = sum(count for size, count in self.was.sizes.items() if size > width)
        pile = at_width / self.now.values - self.was.sizes.get(width, 0) / self.was.values
        if min(pile, longer / self.was.values) < 0.3 or self.was.share("spaces") < 0.3 or len(self.was.sizes) < 5:
            return None
        message = (
            f"{self._of(at_width)} end at the same length, though {longer / self.was.values:.0%} "
            "of the approved ones are longer."
        )
        return Difference("cut-text", message, evidence_of_shares(0, self.now.distinct, longer, self.was.values))

    def _may_be_one_day(self) -> bool:
        """Tell whether dates that are all the same could be one day of the feed, however busy."""
        now, was = self.now, self.was
        is_clock = self.field.kind == "datetime" and was.distinct > was.values / 2
        if not is_clock and len(was.sizes) < MIN_DECADES_OF_HISTORY:
            return True
        return min(now.values, was.values) <= 5 * was.commonest

    def _may_be_a_stretch_of_sizes(self, now: dict[int, int], was: dict[int, int]) -> bool:
        return all(self._may_be_a_stretch(count, was.get(size, 0)) for size, count in now.items())

    def _may_be_a_stretch(self, count: float, approved_count: float) -> bool:
        """Tell whether a small delivery with so many values of some sort could be one group of the approved file."""
        is_small = self.now.values <= min(self.was.values / 2, MAX_STRETCH)
        return self.was.is_grouped and is_small and count <= 2 * approved_count

    def _is_named(self, names: set[str]) -> bool:
        return not names.isdisjoint(words(self.field.name))

    def _rise(self, trait: str) -> float:
        return self.now.share(trait) - self.was.share(trait)

    def _evidence(self, trait: str) -> float:
        return evidence_of_shares(self.now.count(trait), self.now.values, self.was.count(trait), self.was.values)

    def _trait(self, kind: str, trait: str, predicate: str) -> Difference:
        message = f"{self._of(self.now.count(trait))} {predicate}, against {self.was.share(trait):.0%} approved."
        return Difference(kind, message, self._evidence(trait))

    def _of(self, count: int) -> str:
        return f"{count:,} of {self.now.values:,} checked values of {self.field.name}"


def _shares_beyond(now: dict[int, int], was: dict[int, int], steps: int) -> tuple[float, float]:
    """Return the shares that lie more than so many steps above the approved sizes, and below them."""
    above = share_above(now, {size + steps: count for size, count in was.items()})
    below = share_above({size - steps: count for size, count in was.items()}, now)
    return above, below


def _with_mild_as_one(sizes: dict[int, int]) -> dict[int, int]:
    merged: Counter[int] = Counter()
    for band, count in sizes.items():
        merged[MILD_BANDS[-1] if band in MILD_BANDS else band] += count
    return merged


def _mean(sizes: dict[int, int]) -> float:
    return sum(size * count for size, count in sizes.items()) / sum(sizes.values())
