"""Measures what a column's values say about the field that it fills."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from statistics import fmean

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.expectations import is_amount, is_key
from ratchet.adapters.agreement.profiles import ColumnProfile
from ratchet.adapters.agreement.similarity import (
    density_at,
    distribution_similarity,
    form_similarity,
    fraction_difference,
    length_distance,
    size_distance,
    trigram_similarity,
    typicality,
    value_overlap,
)
from ratchet.adapters.matcher.candidates import CandidateColumn, TargetField, is_serial_number, precise_share
from ratchet.adapters.matcher.weights import Signal
from ratchet.adapters.values.measures import stated_bound

MAX_YEAR = 2200
TIE_BREAK = 0.1
MIN_VALUES_FOR_ROLE = 30
MIN_VALUES_FOR_CONSTANT = 5
MAX_FLAG_VALUES = 5


def value_signals(
    column: CandidateColumn, values: ColumnValues, valid_share: float, target: TargetField
) -> list[Signal]:
    """`values` is what the field's normalizer makes of the column, and `valid_share` is the share that it can read."""
    agreement = _agreement_signals(values, target)
    appearance = [*_example_signals(column, values, target), *_peer_signals(column, values, target)]
    if target.spec.kind in {"date", "datetime"}:
        # Each partner covers its own period.
        appearance = [signal.scaled(0.5) if signal.score < 0 else signal for signal in appearance]
    elif target.is_position:
        # Each partner covers its own part of the world.
        appearance = [signal.scaled(0.3) for signal in appearance]
    elif target.spec.kind == "text" and not target.is_strict and column.looks["digits"] > 0.9:
        # Any column of whole numbers looks like a code of digits.
        appearance = [signal.scaled(0.6) if signal.score > 0 else signal for signal in appearance]
    if target.is_identifier:
        # Each partner makes up its own identifiers, so it means little that they differ.
        appearance = [signal.scaled(0.3) for signal in appearance]
        agreement = [signal for signal in agreement if signal.strength > 0]
    elif any(signal.strength > 0.2 for signal in agreement):
        # Values that agree record by record may well be written, or scaled, in another way.
        appearance = [signal for signal in appearance if signal.score > 0]
    return [
        *_validity_signals(column, values, valid_share, target),
        *_gazetteer_signals(column, target),
        *_identifier_signals(column, target),
        *_role_signals(column, target),
        *_look_signals(column, target),
        *_precision_signals(values, target),
        *appearance,
        *agreement,
    ]


def _validity_signals(
    column: CandidateColumn, values: ColumnValues, valid_share: float, target: TargetField
) -> Iterator[Signal]:
    field = target.spec
    numbers = values.profile.numbers
    if field.kind == "year" and numbers:
        valid_share *= _plausible_year_share(numbers, target) ** 2
    # A year can be padded to a date and a date cut to a year, but a column that needs neither is better.
    if field.kind == "date":
        yield Signal("rewritten", TIE_BREAK * column.bare_year_share)
    elif field.kind == "year":
        yield Signal("rewritten", TIE_BREAK * (1 - column.bare_year_share))
    yield Signal("yield", math.log(valid_share))
    if target.is_strict:
        yield Signal("strict_field", valid_share, f"{valid_share:.0%} of its values are valid for the field")
    if field.kind in {"country", "language"} or ("pattern" in field.spec and not values.is_quantity):
        yield Signal("rewritten", 1 - value_overlap(values.profile, column.cells.profile) ** 2)
    minimum = stated_bound(field, "minimum")
    maximum = stated_bound(field, "maximum")
    if minimum is not None and maximum is not None and maximum > minimum and numbers:
        spanned = (numbers[-1] - numbers[0]) / (maximum - minimum)
        strength = valid_share * (0.7 + math.log10(max(0.05, min(1, spanned))))
        yield Signal("bounds", strength, "its values span the field's range")


def _plausible_year_share(years: list[float], target: TargetField) -> float:
    """Discount years in the far future. The normalizer reads any four digits, and by size 2,900 is much like 1990."""
    max_year: float = MAX_YEAR
    if target.examples:  # Some calendars do run ahead.
        max_year = max(MAX_YEAR, target.examples.profile.numbers[-1] + 100)
    return max(1, bisect_right(years, max_year)) / len(years)


def _example_signals(column: CandidateColumn, values: ColumnValues, target: TargetField) -> Iterator[Signal]:
    if not target.examples:
        return
    profile = values.profile
    examples = target.examples.profile
    if examples.is_quantity:
        yield Signal("example_size", typicality(examples, profile) - 0.4, "its values are of the examples' size")
        yield Signal("example_density", density_at(examples, profile))
        yield Signal("example_distance", size_distance(profile, examples))
        yield Signal("example_fractions", fraction_difference(profile, examples))
        return
    word_share = len(target.example_words & column.words) / len(target.example_words) if target.example_words else 0.0
    spellings = [values, *filter(None, [column.in_title_case])]
    form = max(form_similarity(spelling.profile, examples) for spelling in spellings)
    yield Signal("example_form", form - 0.6, "its values look like the examples")
    yield Signal("example_length", length_distance(profile, examples))
    yield Signal("example_digits", abs(column.digit_share - target.example_digit_share))
    yield Signal("example_letters", trigram_similarity(profile, examples), "its values are spelt like the examples")
    yield Signal("example_values", _share_of_examples_in(profile, target), "it contains the examples")
    yield Signal("example_words", word_share, "it contains words from the examples")


def _precision_signals(values: ColumnValues, target: TargetField) -> Iterator[Signal]:
    if target.examples and is_amount(target.spec) and precise_share(target.examples) > 0.5:
        strength = precise_share(values) / 2 - values.profile.integer_share
        yield Signal("example_precision", strength, "its values are as precise as the examples")


def _share_of_examples_in(profile: ColumnProfile, target: TargetField) -> float:
    """Return the share of the examples that are among the values. It is 0 for amounts, which match by chance."""
    examples = target.examples.profile.common_values if target.examples else {}
    return fmean(example in profile.common_values for example in examples) if examples else 0.0


def _gazetteer_signals(column: CandidateColumn, target: TargetField) -> Iterator[Signal]:
    scores = column.gazetteer_scores
    if target.gazetteers and not column.is_yes_or_no:
        best = max(target.gazetteers, key=scores.__getitem__)
        yield Signal("gazetteer", scores[best] - 0.3, f"it contains {best.name}")
    complete = [gazetteer for gazetteer in scores if gazetteer.is_complete]
    expected = max((scores[gazetteer] for gazetteer in complete if gazetteer in target.gazetteers), default=0.0)
    unexpected = max(scores[gazetteer] for gazetteer in complete if gazetteer not in target.gazetteers)
    yield Signal("other_gazetteer", max(0.0, unexpected - expected))


def _identifier_signals(column: CandidateColumn, target: TargetField) -> Iterator[Signal]:
    """A key tells all records apart, and a name nearly does."""
    uniqueness = column.cells.profile.distinct_share * column.cells.profile.filled_share
    reason = "its values look like identifiers"
    if is_key(target.spec):
        yield Signal("identifier", 2 * uniqueness**8 * column.identifier_score - 1, reason)
    elif target.is_identifier:
        yield Signal("identifier", max(column.identifier_score, 0.5) - 0.5, reason)
        yield Signal("small_numbers", column.small_number_share * (1 - uniqueness))
    elif target.spec.name.lower() in {"name", "title"}:
        yield Signal("identifier", uniqueness - 0.5, "few of its values repeat")


def _role_signals(column: CandidateColumn, target: TargetField) -> Iterator[Signal]:
    """A field that takes any text or number is seldom filled by a flag or by a serial number."""
    profile = column.cells.profile
    if target.is_strict or profile.count < MIN_VALUES_FOR_ROLE:
        return
    if target.is_category:
        yield Signal("many_values", profile.distinct_share)
    elif round(profile.distinct_share * profile.count) <= MAX_FLAG_VALUES:
        # If the examples are among the few values, these are categories and not a flag.
        yield Signal("few_values", 1 - _share_of_examples_in(profile, target))
    # Some fields do number their records, as a rank does.
    expects_serial = target.is_identifier or any(is_serial_number(peer.values.profile) for peer in target.peers)
    if is_serial_number(profile) and not expects_serial:
        yield Signal("serial_number", 1)
    if is_amount(target.spec):
        yield Signal("calendar_part", column.is_calendar_part)


def _look_signals(column: CandidateColumn, target: TargetField) -> Iterator[Signal]:
    """Any column is valid text, but dates, links and amounts are seldom what a field of text asks for."""
    profile = column.cells.profile
    yield Signal("blanks", 1 - profile.filled_share)
    if profile.count >= MIN_VALUES_FOR_CONSTANT and round(profile.distinct_share * profile.count) == 1:
        yield Signal("one_value", 1 - _share_of_examples_in(profile, target))
    if is_amount(target.spec) and not target.takes_codes:
        yield Signal("padded", column.is_padded)
    if target.spec.kind in {"country", "language"} and column.is_yes_or_no:
        yield Signal("other_look", 1)
    if target.spec.kind in {"text", "list"} and not target.is_strict:
        unexpected = [share for look, share in column.looks.items() if look not in target.looks]
        yield Signal("other_look", max(unexpected, default=0.0))
        expected = [share for look, share in column.looks.items() if look in target.looks and look != "digits"]
        yield Signal("same_look", max(expected, default=0.0), "its values are of the sort that the field has")


def _peer_signals(column: CandidateColumn, values: ColumnValues, target: TargetField) -> Iterator[Signal]:
    if not target.peers:
        return
    profiles = {peer.source: peer.values.profile for peer in target.peers}
    similarity, source = max((distribution_similarity(values.profile, other), name) for name, other in profiles.items())
    by_chance = 0.45 if profiles[source].is_quantity else 0.3
    yield Signal("peer_distribution", similarity - by_chance, f"its values are similar to {source}'s")
    forms = [form_similarity(values.profile, other) for other in profiles.values()]
    yield Signal("peer_form", (max(forms) + fmean(forms)) / 2 - 0.7, "its values look like those of other sources")
    if profiles[source].is_quantity:
        yield Signal("peer_distance", min(size_distance(values.profile, other) for other in profiles.values()))
    # A longer column repeats itself more, so this is only a rough signal.
    distinctness = column.cells.profile.distinct_share**0.5
    yield Signal("peer_distinctness", min(abs(distinctness - other.distinct_share**0.5) for other in profiles.values()))


def _agreement_signals(values: ColumnValues, target: TargetField) -> list[Signal]:
    """Return the signal for the peer that agrees best, or none if no records link."""
    signals = []
    for peer in target.peers:
        agreement = peer.comparer.agreement(values, peer.values)
        if agreement is None:
            continue
        records = f"{agreement.records:,} linked records"
        if agreement.strength > 2 * agreement.share:
            reason = f"it rises and falls with {peer.source}'s values over {records}"
        else:
            reason = f"it agrees with {peer.source} on {agreement.share:.0%} of {records}"
        strength = (agreement.strength - 0.25) * agreement.records / (agreement.records + 10)
        signals.append(Signal("linked_agreement", strength, reason))
    return sorted(signals, key=lambda signal: signal.strength)[-1:]
