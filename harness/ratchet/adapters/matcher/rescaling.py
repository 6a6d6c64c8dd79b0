"""Adds a unit or a scale to a rule where linked records show that its column uses another."""

import math
from statistics import median

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.compare import Agreement, LinearMap
from ratchet.adapters.agreement.conversions import conversion_options
from ratchet.adapters.agreement.expectations import is_amount
from ratchet.adapters.matcher.draft import AdapterDraft, what_is_not_plain
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.values.measures import AMOUNT_KINDS, stated_unit, unit_in
from ratchet.readers import find_columns


def rescale(draft: AdapterDraft, field: str) -> None:
    """Convert the field to the unit that its peers use, unless something shows that its own column is right."""
    key = _column_of_unknown_unit(draft, field)
    if key is None:
        return
    rule = draft.rules[field]
    current = _normalize(draft, field, rule, key)
    difference = _difference_from_peers(_agreements_with_peers(draft, field, current))
    if difference is None:
        return
    peer, linear_map = difference
    options = conversion_options(linear_map, draft.schema.fields[field])
    examples = draft.assigner.scorer.target(field).examples
    # Of two sources on different scales, the one with the smaller figures is the one in thousands or millions.
    scales_down_blindly = "scale" in options and linear_map.factor <= 1 and examples is None
    if not options or scales_down_blindly:
        return
    new_rule = rule.changed(**options)
    if _is_worse(_normalize(draft, field, new_rule, key), current, examples):
        return
    draft.rules[field] = new_rule
    change = f"converted from {options['unit']}" if "unit" in options else f"multiplied by {options['scale']:,}"
    draft.notes.append(
        f"{field} is {change}: in linked records, {peer}'s values are {linear_map.factor:.3g} times this column's."
    )


def _column_of_unknown_unit(draft: AdapterDraft, field: str) -> str | None:
    """Return the one column that the field reads, if it holds amounts whose unit no rule or header gives."""
    rule = draft.rules[field]
    spec = draft.schema.fields[field]
    if not is_amount(spec) or rule.normalizer not in AMOUNT_KINDS or what_is_not_plain(rule):
        return None
    if rule.unit or rule.scale or rule.column is None or not draft.assigner.scorer.peers:
        return None
    columns = find_columns(draft.source.columns, rule.inputs[0])
    if not columns or (stated_unit(spec) and unit_in(columns[0].header)):
        return None
    return columns[0].key


def _agreements_with_peers(draft: AdapterDraft, field: str, values: ColumnValues) -> dict[str, Agreement]:
    """Return the agreement with each linked peer, by its name. If some state their unit, return only those."""
    scorer = draft.assigner.scorer
    rules = {peer.name: peer.source.adapter.fields.get(field) for peer in scorer.peers}
    agreements = {}
    with_stated_unit = {}
    for peer in scorer.target(field).peers:
        if agreement := peer.comparer.agreement(values, peer.values):
            agreements[peer.source] = agreement
            rule = rules[peer.source]
            if rule and (rule.unit or rule.scale):
                with_stated_unit[peer.source] = agreement
    return with_stated_unit or agreements


def _difference_from_peers(agreements: dict[str, Agreement]) -> tuple[str, LinearMap] | None:
    """Return the first peer that uses another unit and the map to it, if more peers differ than agree."""
    differing = [(peer, agreement.linear_map) for peer, agreement in agreements.items() if agreement.linear_map]
    agreeing = sum(agreement.share > 0.5 for agreement in agreements.values())
    return differing[0] if len(differing) > agreeing else None


def _is_worse(converted: ColumnValues, current: ColumnValues, examples: ColumnValues | None) -> bool:
    """Return whether a conversion loses values or leads away from the examples, as it does if the peer is wrong."""
    if converted.series.count() < current.series.count():
        return True
    if examples is None:
        return False
    return _orders_of_magnitude_apart(converted, examples) > max(1.0, _orders_of_magnitude_apart(current, examples))


def _orders_of_magnitude_apart(first: ColumnValues, second: ColumnValues) -> float:
    first_median = median(first.profile.absolute_numbers or [1])
    second_median = median(second.profile.absolute_numbers or [1])
    return abs(math.log10(first_median / second_median))


def _normalize(draft: AdapterDraft, field: str, rule: Rule, key: str) -> ColumnValues:
    converter = Converter(rule, draft.schema.fields[field], draft.brief.files)
    return ColumnValues(converter.convert(draft.source.sample[key])["value"])
