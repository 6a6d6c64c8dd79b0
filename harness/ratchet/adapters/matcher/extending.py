"""Makes a rule hold for more: further spellings of its values, and further headers of its column."""

import polars as pl

from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.matcher.assignment import Matcher
from ratchet.adapters.matcher.draft import Draft
from ratchet.adapters.rules.fitting import repair
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.measures import unit_in


def extend(draft: Draft, field: str) -> None:
    """Teaches the rule what it fails on in any delivery: another date format, null token or spelling."""
    rule, sources = draft.rules[field], [source.with_adapter(draft.adapter) for source in draft.deliveries]
    sources = [source for source in sources if field not in source.missing]
    if not sources:
        return
    cells = pl.concat([_evidence(source, field).alias(field) for source in sources])
    spec, typed = draft.brief.schema.fields[field], all(source.typed for source in sources)
    draft.adopt(field, repair(rule, cells, spec, draft.brief.files, draft.settings(field), typed=typed))
    before = rule.model_dump()
    if changed := [option for option, value in draft.rules[field].model_dump().items() if value != before[option]]:
        draft.notes.append(f"{field}: changed {', '.join(changed)} to read more of its column.")


def _evidence(source: Source, field: str) -> pl.Series:
    keys = source.keys(field)
    return source.whole(keys)[keys[0]] if len(keys) == 1 else source.cells(field)


def follow_renames(draft: Draft, source: Source) -> None:
    """Finds each column that `source` lacks under a new header, by that header and by the values it used to have."""
    source = source.with_adapter(draft.adapter)
    lost = [field for field in source.missing if draft.rules[field].column is not None and draft.in_scope(field)]
    if not lost:
        return
    earlier = [other.with_adapter(draft.adapter) for other in draft.deliveries if other.data is not source.data]
    old_keys = [column.key for other in earlier for column in other.columns]
    new_keys = [column.key for column in source.columns]
    free = [key for key in draft.unused_in(source) if key not in old_keys]
    standing = dict(zip(old_keys, new_keys, strict=True)) if len(old_keys) == len(new_keys) else {}
    successors = {field: standing[key] for field in lost for other in earlier for key in other.keys(field) if standing}
    matcher = Matcher(Side(source), [*map(Side, earlier), *draft.peers], {}, successors)
    # Fields that read one column follow it together.
    leaders = {source.missing[field]: field for field in reversed(lost)}
    pairs = matcher.assign(list(leaders.values()), free)
    for field in lost:
        old = source.missing[field]
        if (pair := pairs.get(leaders[old])) is None:
            draft.notes.append(f"{field}: no new column is enough like {old}. Name it with --map COLUMN={field}.")
        elif unit_in(pair.column) not in (None, unit_in(old)) and unit_in(old):
            draft.notes.append(f"{field}: {pair.column} is in another unit than {old}, so one rule cannot read both.")
        else:
            add_header(draft, field, draft.name_of(source, pair.column))
            draft.notes.append(f"{field} <- {pair.column}, which was {old}: {pair.reasons}.")
            extend(draft, field)


def add_header(draft: Draft, field: str, header: str) -> None:
    rule = draft.rules[field]
    draft.rules[field] = rule.changed(column=[*rule.inputs[0], header])
