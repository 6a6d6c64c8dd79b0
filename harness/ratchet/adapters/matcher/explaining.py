"""Says in the proposal's summary why a field got its column, or why it got none."""

import shlex
from collections.abc import Mapping, Sequence

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.schema.headers import same_name

MAX_LOOKUP_VALUES = 30


def describe_pair(pair: ScoredPair, runner_up: ScoredPair | None) -> str:
    reasons = f"a guess; {pair.reasons}" if pair.is_guess else pair.reasons
    second = f"runner-up {runner_up.column}, {_percent(runner_up)}" if runner_up else "no runner-up"
    return f"{pair.field} <- {pair.column}: {reasons} ({_percent(pair)} likely; {second})."


def why_unmapped(draft: AdapterDraft, field: str, columns: Sequence[str], fields_by_column: Mapping[str, str]) -> str:
    if field in draft.unreadable:
        return _what_it_needs(draft, field, draft.unreadable[field])
    for key in columns:
        if same_name(key, field) and draft.assigner.scorer.columns[key].is_blank:
            return f"column {key} is blank throughout, and will not be read even if a later delivery fills it"
    closest = draft.assigner.runner_up(field, None)
    if closest is None:
        return "no column suits it"
    if closest.column in fields_by_column:
        return f"the closest column, {closest.column}, is mapped to {fields_by_column[closest.column]}"
    return f"the closest column, {closest.column}, is only {_percent(closest)} likely"


def _what_it_needs(draft: AdapterDraft, field: str, key: str) -> str:
    pin = f"--map {shlex.quote(f'{key}={field}')}"
    distinct = draft.assigner.scorer.columns[key].cells.text.drop_nulls().n_unique()
    if draft.schema.fields[field].kind in {"enum", "boolean", "country", "language"} and distinct <= MAX_LOOKUP_VALUES:
        setting = shlex.quote(f"{field}.lookup.CELL=VALUE")
        return (
            f"column {key} seems to hold it, but needs a lookup. Use {pin}, and --set {setting} for each of its codes"
        )
    return (
        f"column {key} seems to hold it, but needs a rule that can read it. "
        f"To see why its values fail, use {pin}. To show what they should give, use --example FILE"
    )


def _percent(pair: ScoredPair) -> str:
    return f"{min(0.99, pair.probability):.0%}"
