"""Converts amounts whose new header states another unit or scale than the old one did."""

from typing import Any

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.currencies import (
    names_subunit,
    names_whole_currency,
)
from ratchet.adapters.values.magnitudes import power_in_name
from ratchet.adapters.values.measures import (
    AMOUNT_KINDS,
    possible_unit,
    stated_unit,
    unclear_unit_in,
    unit_in,
    unit_rounding,
)
from ratchet.adapters.values.units import common_unit, comparable, conversion


def options_for_new_header(
    draft: AdapterDraft, field: str, old: str, delivery: Source, key: str
) -> dict[str, Any] | None:
    """Return the options in which a renamed column differs by what its header states, or None if none can read it."""
    spec = draft.schema.fields[field]
    rule = draft.rules[field]
    if rule.normalizer not in AMOUNT_KINDS:
        return {}
    options: dict[str, Any] = {}
    old_unit = rule.unit or unit_in(old) or rule.to_unit or stated_unit(spec)
    if old_unit and unclear_unit_in(key, old_unit) not in (None, unclear_unit_in(old, old_unit)):
        return None
    new_unit = unit_in(key)
    if old_unit and not new_unit and comparable(possible_unit(key, field) or "", old_unit):
        new_unit = possible_unit(key, field)
    if old_unit and new_unit and new_unit != (common_unit(old_unit) or old_unit):
        to_unit = rule.to_unit or stated_unit(spec) or old_unit
        if not conversion(new_unit, to_unit):
            return None
        # A scale that stood for the old unit does not hold for the new one.
        options = {"unit": new_unit, "to_unit": to_unit, **unit_rounding(spec, [new_unit], to_unit)}
        return options | ({"scale": 10 ** (power_in_name(key) or 0)} if rule.scale or power_in_name(key) else {})
    old_power, new_power = _power(old), _power(key)
    if old_power is not None and new_power is not None:
        scale = float(f"{rule.scale or 1}e{new_power - old_power}")
    elif new_power is not None or "%" in key:
        fitted = fit(key, delivery.sample[key], spec, draft.brief.files, typed=delivery.typed)
        scale = fitted.rule.scale if fitted and fitted.rule.scale else 1 if new_power else rule.scale or 1
    else:
        return {}
    return {} if scale == (rule.scale or 1) else {"scale": int(scale) if scale == int(scale) else scale}


def _power(header: str) -> int | None:
    """Return the power of ten that a header says its amounts count in. A currency alone says that they are units."""
    if names_subunit(header):
        return -2
    return power_in_name(header) or (0 if names_whole_currency(header) else None)
