"""Changes to an adapter that exists: what the person asks, what a further delivery needs, or else the top gap."""

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.draft import Draft
from ratchet.adapters.matcher.extending import extend, follow_renames
from ratchet.adapters.matcher.overrides import grant
from ratchet.adapters.warnings import warn
from ratchet.readers import widen
from ratchet.workspace.errors import AmbiguityError


def mend(brief: Brief, before: Adapter) -> Draft:
    overrides, read = brief.overrides, before.read
    for data in filter(None, (brief.data, brief.sample)):
        for path in data.paths:
            read = widen(read, path, before.inputs, overrides.read)
    draft = Draft(brief, before.model_copy(update={"read": read}))
    if read != before.read:
        draft.notes.append(f"Now read as: {read.describe()}")
    grant(draft)
    if unplaced := [field for field in overrides.settings if field not in draft.rules]:
        draft.fill(unplaced, draft.unused)
    asked = overrides.pins or overrides.settings or overrides.read
    if draft.sample or not asked:
        for source in draft.deliveries:
            follow_renames(draft, source)
    if draft.sample:
        for field, tally in draft.sample.with_adapter(draft.adapter).tallies.items():
            if tally.failed and draft.in_scope(field):
                extend(draft, field)
    if not asked and draft.adapter.model_dump() == before.model_dump():
        _close_first(draft)
    return draft


def _close_first(draft: Draft) -> None:
    """Closes the highest gap that it can. A question for the person is put only if no gap can be closed without."""
    rules, questions = dict(draft.rules), []
    for kind, field in dict.fromkeys((gap.kind, gap.field or draft.brief.overrides.only) for gap in draft.brief.gaps):
        notes = list(draft.notes)
        try:
            _close(draft, kind, field)
        except AmbiguityError as question:
            questions.append(question)
            draft.rules, draft.notes = dict(rules), notes
        if draft.rules != rules:
            return
    if questions:
        raise questions[0]


def _close(draft: Draft, kind: str, field: str | None) -> None:
    if kind == "unused-column" or field is None:
        draft.fill(draft.unmapped, draft.unused)
    elif not draft.in_scope(field):
        return
    elif field not in draft.rules:
        draft.fill([field], draft.unused)
    else:
        rule = draft.rules[field]
        for step in (_rewire, Draft.rescale) if kind == "warning" else (extend, Draft.rescale, _rewire):
            if draft.rules.get(field) == rule and field not in draft.source.missing:
                step(draft, field)


def _rewire(draft: Draft, field: str) -> None:
    """Matches the fields under a `wrong-column` warning afresh, among their own columns and the unused ones."""
    source = draft.source
    cautions = warn([source, *(peer.source for peer in draft.peers)])[source.name]
    if not any(caution.field == field and caution.kind == "wrong-column" for caution in cautions):
        return
    held = {name: keys[0] for name in draft.rules if len(keys := source.keys(name)) == 1}
    pairs = draft.matcher.assign(list(held), list(dict.fromkeys([*held.values(), *draft.unused])))
    moves = []
    # Whichever field loses its column to this one moves as well.
    while (pair := pairs.pop(field, None)) and pair.column != held[field]:
        moves.append(pair)
        field = next((name for name, key in held.items() if key == pair.column), "")
    draft.place(moves)
