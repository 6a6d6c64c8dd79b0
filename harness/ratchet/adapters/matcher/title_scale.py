"""Scales amounts as a line above the table says: `Figures in EUR thousands`, `(in millions)`."""

import shlex
from typing import Any

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.rules.fitting import fit
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.values.currencies import is_money, names_subunit, names_whole_currency
from ratchet.adapters.values.magnitudes import magnitude_in_title, power_in_name
from ratchet.adapters.values.measures import AMOUNT_KINDS, stated_unit, unit_in
from ratchet.adapters.values.words import words
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading

_NEVER_SCALED = {"id", "code", "year", "month", "rank", "percent", "percentage", "pct", "ratio"}
_SELDOM_SCALED = {"price", "fare", "per", "unit", "average", "avg", "rate", "dividend", "count", "number"}
_NO_SUBJECT = {"figures", "amounts", "values", "numbers", "all", "in", "thousands", "millions", "billions"}


def scale_by_title(draft: AdapterDraft) -> None:
    """Scale the newly mapped fields of money, and ask about any other amount that the title may speak of."""
    columns = {field: key for field, key in draft.new_columns.items() if _has_open_scale(draft, field, key)}
    lines = draft.source.parts[0].summarize().titles if columns else []
    stating = {line: magnitude for line in lines if (magnitude := magnitude_in_title(line))}
    if not stating:
        return
    line, magnitude = next(iter(stating.items()))
    is_plain = len(set(stating.values())) == 1 and "except" not in words(" ".join(lines))
    doubtful = {}
    for field, key in columns.items():
        if not (options := _scaling(draft, field, key, magnitude)):
            continue
        if is_plain and _is_meant(draft, field, key, line):
            draft.rules[field] = _scaled(draft.rules[field], options)
            draft.notes.append(f"{field} is multiplied by {options['scale']:,}: the title says {magnitude}s.")
        else:
            doubtful[field] = options["scale"]
    if doubtful:
        ways = " ".join(f"--set {shlex.quote(f'{field}.scale={scale}')}" for field, scale in doubtful.items())
        names = ", ".join(repr(columns[field]) for field in doubtful)
        # One column is settled at a time, since the title may hold for only some of them.
        field, scale = next(iter(doubtful.items()))
        scales = {f"{columns[field]!r} is in {magnitude}s": str(scale), f"{columns[field]!r} is as it stands": "1"}
        raise AmbiguityError(
            f"The title gives figures in {magnitude}s, and does not say whether that holds for {names}.",
            f"add {ways} if it does, with a scale of 1 for a column that is not in {magnitude}s",
            [Reading(label, settings={field: {"scale": setting}}) for label, setting in scales.items()],
        )


def _has_open_scale(draft: AdapterDraft, field: str, key: str) -> bool:
    """Tell whether the field is an amount whose size neither its rule, its header nor its name settles."""
    rule = draft.rules.get(field)
    if not rule or rule.normalizer not in AMOUNT_KINDS or _NEVER_SCALED.intersection(words(f"{field} {key}")):
        return False
    if rule.scale or rule.magnitudes or rule.percent:
        return False
    return not (power_in_name(key) or unit_in(key) or "%" in key or names_subunit(key))


def _scaling(draft: AdapterDraft, field: str, key: str, magnitude: str) -> dict[str, Any]:
    """Return the options that the column would get if its own header named the magnitude."""
    source = draft.source
    spec = draft.schema.fields[field]
    header = f"Figures ({magnitude}s)"
    fitted = fit(header, source.sample[key], spec, draft.brief.files, draft.settings(field), typed=source.typed)
    return fitted.rule.model_dump(include={"scale", "decimals"}) if fitted and fitted.rule.scale else {}


def _scaled(rule: Rule, options: dict[str, Any]) -> Rule:
    """A case's own scale, as for pence, replaces the rule's, so it is multiplied too."""
    factor = options["scale"]
    cases = [case | {"scale": case["scale"] * factor} if "scale" in case else case for case in rule.cases]
    return rule.changed(**options, cases=cases)


def _is_meant(draft: AdapterDraft, field: str, key: str, line: str) -> bool:
    """A title speaks of sums of money if it names a currency or the column, or has no subject at all."""
    spec = draft.schema.fields[field]
    if not is_money(spec) or stated_unit(spec) or _SELDOM_SCALED.intersection(words(f"{field} {key}")):
        return False
    if names_whole_currency(key) or "/" in key:
        return False  # `Fee (EUR)` may be the exception.
    line_words = set(words(line))
    return names_whole_currency(line) or line_words <= _NO_SUBJECT or line_words.issuperset(words(key))
