"""Looks for a column that would suit a field better than the one that it reads."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.agreement.expectations import is_amount
from ratchet.adapters.agreement.samples import SampledSource
from ratchet.adapters.warnings.advice import reads_plainly

MAX_COMPARISONS = 1200
"""For one source, over all of its fields."""
MIN_COLUMNS_TRIED = 4
MIN_SIMILARITY_ALONE = 0.6
Similarity = Callable[[ColumnValues, ColumnValues], float]


class BetterColumn(NamedTuple):
    key: str
    values: ColumnValues
    """Its values as the field would hold them."""
    score: float
    is_swap: bool
    """Whether other fields read it, and would do better with the current column."""


def find_better_column(
    sampled: SampledSource, field: str, references: Mapping[str, ColumnValues], score: Similarity, min_lead: float
) -> BetterColumn | None:
    """Return the column most like the field's reference, if it leads by `min_lead` and no other field needs it.

    `references` has, by field, the values to compare with: the schema's examples or those of a peer.
    """
    rule = sampled.source.adapter.fields[field]
    if not reads_plainly(rule) or rule.sign:
        return None  # Other columns are tried as they stand, which is not how this rule would read them.
    current = sampled.fields[field]
    current_score = score(current, references[field])
    if current_score > 1 - min_lead:
        return None
    best = None
    score_to_beat = current_score + min_lead
    for key in _other_columns(sampled, field):
        # In a swap, the fields that read this column would get the current one. A negative loss is a gain for them.
        losses = [
            score(sampled.fields[other], references[other]) - score(current, references[other])
            for other in sampled.fields_by_column.get(key, [])
            if other in references
        ]
        loss = max(losses, default=0.0)
        if loss >= min_lead / 2 or not (values := _read_as_field(sampled, field, key)):
            continue
        new_score = score(values, references[field])
        # A swap that suits both fields is two pieces of evidence, so each may be weaker.
        if new_score > score_to_beat and new_score - current_score - loss >= 2 * min_lead:
            best = BetterColumn(key, values, new_score, is_swap=loss < 0)
            score_to_beat = new_score
    return best


def is_overwhelming(better: BetterColumn, current: ColumnValues) -> bool:
    """Tell whether the look of the values is enough to say that the current column is wrong.

    Partners cover other places, sizes and units, so some other column of numbers often looks more like a field than
    its own does. An amount is therefore blamed only if the two columns would both do better in each other's place.
    """
    return better.is_swap or (not current.is_quantity and better.score >= MIN_SIMILARITY_ALONE)


def _other_columns(sampled: SampledSource, field: str) -> list[str]:
    """Return the columns that the field does not read, nearest first. In a very wide file, only the nearest."""
    own_keys = sampled.keys(field)
    positions = {key: position for position, key in enumerate(sampled.columns)}
    others = [key for key in positions if key not in own_keys and key not in sampled.source.named_by_cells]
    others.sort(key=lambda key: abs(positions[key] - positions[own_keys[0]]))
    return others[: max(MIN_COLUMNS_TRIED, MAX_COMPARISONS // len(sampled.fields))]


def _read_as_field(sampled: SampledSource, field: str, key: str) -> ColumnValues | None:
    """Return the column as the field would hold it, or None if most of its cells would fail."""
    cells = sampled.columns[key]
    spec = sampled.source.schema.fields[field]
    if spec.kind in {"text", "list"}:
        return cells
    if is_amount(spec):
        return None if cells.numbers is None else cells
    converter = sampled.source.converters[field].main
    if 2 * converter.convert(cells.preview)["value"].count() <= len(cells.preview):
        return None
    return ColumnValues(converter.convert(cells.series)["value"])
