"""Checks a source against a peer: record by record where they link, and otherwise by their distributions."""

from collections.abc import Iterator
from functools import cache, cached_property
from itertools import islice
from statistics import median

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.compare import Agreement, LinearMap, LinkedComparer
from ratchet.adapters.agreement.conversions import conversion_options
from ratchet.adapters.agreement.expectations import is_identifier, is_partners_own
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.agreement.similarity import distribution_similarity, form_similarity
from ratchet.adapters.warnings.advice import can_set, remap_advice, set_option
from ratchet.adapters.warnings.better_columns import MAX_COMPARISONS, find_better_column, is_overwhelming
from ratchet.adapters.warnings.confirmation import code_advice, code_system, states_unit, why_unconfirmed
from ratchet.adapters.warnings.votes import EvidenceLevel, Vote

MIN_AGREEMENT = 0.5
MAX_UNRELATED_AGREEMENT = 0.1
MIN_LINKED_LEAD = 0.15
MIN_SIMILARITY = 0.6
MIN_UNLINKED_LEAD = 0.1
MIN_VALUES = 30
FREE_TEXT_KINDS = {"text", "list", "url", "email"}
Messages = dict[str, str | None]
"""By kind of warning, its text, or None to vote against it. A kind that is absent gets no vote."""


def compare_with_peer(sampled: SampledSource, peer: SampledSource) -> list[Vote]:
    references = {field: values for field, values in peer.fields.items() if sampled.shares_field(peer, field)}
    linked = _LinkedCheck(sampled, peer, references, sampled.link_with(peer))
    unlinked = _DistributionCheck(sampled, peer, references)
    votes = []
    for field in sampled.fields:
        if field in references:
            votes += linked.votes(field) or unlinked.votes(field)
    return votes


class _LinkedCheck:
    """Compares fields over the records that both sources have. `references` has the peer's values, by field."""

    def __init__(
        self, sampled: SampledSource, peer: SampledSource, references: dict[str, ColumnValues], comparer: LinkedComparer
    ) -> None:
        self.sampled = sampled
        self.peer = peer
        self.references = references
        self.specs = sampled.source.schema.fields
        self._agreement = cache(comparer.agreement)

    @cached_property
    def _agreements(self) -> dict[str, Agreement]:
        """By field, how well the two sources agree on it. Fields with too few linked values are left out."""
        agreements = {}
        for field, values in self.sampled.fields.items():
            if field in self.references and (agreement := self._agreement(values, self.references[field])):
                agreements[field] = agreement
        return agreements

    def votes(self, field: str) -> list[Vote]:
        agreement = self._agreements.get(field)
        if agreement is None or not self._is_informative(field, agreement):
            return []
        summary = (
            f"{field} in {self.sampled.name} agrees with {self.peer.name} "
            f"on {agreement.share:.0%} of {agreement.records:,} linked records"
        )
        messages = self._check_column(field, agreement, summary)
        messages |= self._check_scale(agreement, summary)
        messages |= self._check_confirmation(field, agreement, summary)
        votes = []
        for kind, message in messages.items():
            is_stated = kind == "wrong-unit" and states_unit(self.peer, field)
            level = EvidenceLevel.STATED_UNIT if is_stated else EvidenceLevel.LINKED_RECORDS
            votes.append(Vote(field=field, kind=kind, level=level, message=message))
        return votes

    def _is_informative(self, field: str, agreement: Agreement) -> bool:
        # Coincidence gives a handful of links between any two long files.
        values = min(self.sampled.fields[field].profile.count, self.references[field].profile.count)
        if agreement.records < min(MIN_VALUES / 2, 0.3 * values):
            return False
        spec = self.specs[field]
        return agreement.strength >= MIN_AGREEMENT or not (is_identifier(spec) or is_partners_own(spec))

    def _check_column(self, field: str, agreement: Agreement, summary: str) -> Messages:
        """Explain a disagreement by a wrong column or, failing that, by a wrong unit."""
        if reason := self._better_column(field, agreement) or self._better_field(field, agreement):
            return {"wrong-column": f"{summary}, but {reason}. {_remap(self.sampled, field)}"}
        if agreement.linear_map:
            return {"wrong-unit": f"{summary}: {_describe_units(self.sampled, self.peer, field, agreement.linear_map)}"}
        if agreement.strength >= MIN_AGREEMENT:
            return {"wrong-column": None}
        if self._is_unrelated(field, agreement):
            cause = "One of the two sources may read the wrong column."
            return {"wrong-column": f"{summary}, although other fields agree. {cause} {_remap(self.sampled, field)}"}
        return {}

    def _check_scale(self, agreement: Agreement, summary: str) -> Messages:
        messages: Messages = {}
        if agreement.share >= MIN_AGREEMENT:
            messages["wrong-unit"] = None
        if agreement.share >= 0.3 and agreement.off_scale_records >= max(3, 0.05 * agreement.records):
            messages["mixed-scale"] = (
                f"{summary}, and in {agreement.off_scale_records:,} they differ by a power of a thousand. "
                "One of the two sources seems to mix scales: ask the partners."
            )
        return messages

    def _check_confirmation(self, field: str, agreement: Agreement, summary: str) -> Messages:
        system = code_system(self.specs[field])
        if agreement.share >= 0.9 and (system or not why_unconfirmed(self.peer, field)):
            return {"unconfirmed": None}
        if system and agreement.share < 0.75 and why_unconfirmed(self.sampled, field):
            doubt = f"nothing confirms that column {self.sampled.header(field)} holds {system} codes"
            return {"unconfirmed": f"{summary}, and {doubt}. {code_advice(self.sampled, field)}"}
        return {}

    def _better_column(self, field: str, current: Agreement) -> str | None:
        """Describe a column that agrees better with the peer's field, if there is one."""
        better = find_better_column(self.sampled, field, self.references, self._strength, MIN_LINKED_LEAD)
        if better is None:
            return None
        # The linking key always agrees, by construction, so only a swap may replace a column that mostly agrees.
        is_taken = any(other in self.references for other in self.sampled.fields_by_column.get(better.key, []))
        if current.share >= MIN_AGREEMENT and not is_taken:
            return None
        agreement = self._agreement(better.values, self.references[field]) or current
        if 2 * agreement.share > agreement.strength:
            return f"column {better.key} would agree on {agreement.share:.0%}"
        return f"column {better.key} rises and falls with {self.peer.name}'s values"

    def _better_field(self, field: str, current: Agreement) -> str | None:
        """Describe another of the peer's fields that the column agrees with, better than our own column for it does."""
        if current.share >= MIN_AGREEMENT or current.strength >= MIN_AGREEMENT:
            return None
        for other, reference in islice(self.references.items(), MAX_COMPARISONS // len(self.references)):
            min_strength = max(MIN_AGREEMENT, current.strength + 2 * MIN_LINKED_LEAD)
            if other in self._agreements:
                min_strength = max(min_strength, self._agreements[other].strength + MIN_LINKED_LEAD)
            agreement = self._agreement(self.sampled.fields[field], reference)
            if agreement and agreement.strength >= min_strength and agreement.share >= MIN_AGREEMENT:
                header = self.sampled.header(field)
                return f"its column {header} agrees with {self.peer.name}'s {other} on {agreement.share:.0%}"
        return None

    def _is_unrelated(self, field: str, agreement: Agreement) -> bool:
        """Return whether the field hardly ever agrees although most fields do. Free text may just be reworded."""
        if self.specs[field].kind in FREE_TEXT_KINDS or agreement.records < MIN_VALUES:
            return False
        strengths = [other.strength for name, other in self._agreements.items() if not is_identifier(self.specs[name])]
        most_agree = sum(strength >= MIN_AGREEMENT for strength in strengths) >= max(2, 2 * len(strengths) / 3)
        return most_agree and max(agreement.strength, agreement.share) < MAX_UNRELATED_AGREEMENT

    def _strength(self, ours: ColumnValues, theirs: ColumnValues) -> float:
        agreement = self._agreement(ours, theirs)
        return agreement.strength if agreement else 0.0


class _DistributionCheck:
    """Compares fields by what their values look like. `references` has the peer's values, by field."""

    def __init__(self, sampled: SampledSource, peer: SampledSource, references: dict[str, ColumnValues]) -> None:
        self.sampled = sampled
        self.peer = peer
        self.references = references
        self._similarity = cache(_similarity)

    def votes(self, field: str) -> list[Vote]:
        if min(self.sampled.counted[field].profile.count, self.peer.counted[field].profile.count) < MIN_VALUES:
            return []
        spec = self.sampled.source.schema.fields[field]
        # A key repeats in the rows of its record, so the test that an identifier gets would be wrong for it.
        is_record_key = field in (*self.sampled.source.adapter.key, *self.peer.source.adapter.key)
        if is_partners_own(spec) or (is_identifier(spec) and (is_record_key or self._is_multiplied(field))):
            return []
        return [
            Vote(field=field, kind=kind, level=EvidenceLevel.DISTRIBUTIONS, message=message)
            for kind, message in self._check(field).items()
        ]

    def _is_multiplied(self, field: str) -> bool:
        return self.sampled.counted[field].profile.count < self.sampled.fields[field].profile.count

    def _check(self, field: str) -> Messages:
        sampled, peer = self.sampled, self.peer
        ours = sampled.fields[field]
        theirs = self.references[field]
        score = _identifier_similarity if is_identifier(sampled.source.schema.fields[field]) else self._similarity
        similarity = score(ours, theirs)
        better = find_better_column(sampled, field, self.references, score, MIN_UNLINKED_LEAD)
        if better and is_overwhelming(better, ours):
            return {
                "wrong-column": f"The values of {field} in {sampled.name} are {similarity:.0%} similar to those in "
                f"{peer.name}, but column {better.key} is {better.score:.0%} similar. {_remap(self.sampled, field)}"
            }
        linear_map = _factor_between(ours, theirs)
        if linear_map and any(_conversion_flags(sampled, peer, field, linear_map)):
            return {
                "wrong-unit": f"{field} has the same shape of distribution in {sampled.name} and {peer.name}, "
                f"but {_describe_units(sampled, peer, field, linear_map)}"
            }
        if similarity < MIN_SIMILARITY:
            return {}
        return {"wrong-column": None, "wrong-unit": None} if ours.profile.is_quantity else {"wrong-column": None}


def _remap(sampled: SampledSource, field: str) -> str:
    return remap_advice(field, sampled.source.adapter.fields[field])


def _similarity(ours: ColumnValues, theirs: ColumnValues) -> float:
    return (
        form_similarity(ours.profile, theirs.profile) + 2 * distribution_similarity(ours.profile, theirs.profile)
    ) / 3


def _identifier_similarity(ours: ColumnValues, theirs: ColumnValues) -> float:
    """Partners make up their own unique identifiers, which have only this in common: none repeats."""
    if theirs.profile.distinct_share > 0.99:
        return ours.profile.distinct_share * ours.profile.filled_share
    return _similarity(ours, theirs)


def _factor_between(ours: ColumnValues, theirs: ColumnValues) -> LinearMap | None:
    """Return the factor between two distributions of the same shape, or None. Populations may differ by a small one."""
    if not ours.profile.is_quantity:
        return None
    ratios = []
    for decile in (3, 5, 7, 9):
        our_amount = ours.profile.numbers[len(ours.profile.numbers) * decile // 10]
        their_amount = theirs.profile.numbers[len(theirs.profile.numbers) * decile // 10]
        if our_amount * their_amount <= 0:
            return None
        ratios.append(their_amount / our_amount)
    factor = median(ratios)
    size = max(factor, 1 / factor)
    max_variation = 3 if size > 50 else 1.2
    return LinearMap(factor) if size > 2 and max(ratios) / min(ratios) < max_variation else None


def _describe_units(sampled: SampledSource, peer: SampledSource, field: str, linear_map: LinearMap) -> str:
    offset = f" {linear_map.offset:+.3g}" if linear_map.offset else ""
    text = (
        f"{peer.name}'s values are {linear_map.factor:.3g} times {sampled.name}'s{offset}. "
        "The two sources seem to use different units."
    )
    flags = " or ".join(_conversion_flags(sampled, peer, field, linear_map))
    return f"{text} To convert the wrong one, use {flags}." if flags else text


def _conversion_flags(sampled: SampledSource, peer: SampledSource, field: str, linear_map: LinearMap) -> Iterator[str]:
    """Yield, for each of the two sources, the `--set` that would make it agree with the other."""
    for converted, needed in ((sampled, linear_map), (peer, linear_map.inverse())):
        rule = converted.source.adapter.fields[field]
        options = conversion_options(needed, sampled.source.schema.fields[field])
        # --set replaces the rule's scale, so the new one has to include it.
        if "scale" in options and can_set(rule, "scale"):
            setting = f"scale={options['scale'] * (rule.scale or 1):.15g}"
        elif "unit" in options and not rule.unit and can_set(rule, "unit"):
            setting = f"unit={options['unit']}"
        else:
            continue
        yield f"{set_option(field, setting)} on {converted.name}"
