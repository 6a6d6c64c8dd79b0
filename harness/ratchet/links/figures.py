"""Describes the entities that one version of the rules makes."""

import numpy as np
import polars as pl
from blake3 import blake3

from ratchet.links.counting import count_links
from ratchet.links.dataset import Linking
from ratchet.links.evidence import Conflict, Figures, GoldScore, ShownEntity, SourceFigures
from ratchet.links.records import texts_of

LARGEST = 3
MAX_SHOWN = 4
"""How many records of an entity, and values of a conflict, are shown."""


def figures_of(linking: Linking, gold: GoldScore | None) -> Figures:
    records, entity = linking.records, linking.entity
    sizes = np.bincount(entity)
    return Figures(
        sources=_by_source(linking),
        entities=np.count_nonzero(sizes),
        links=count_links(entity),
        largest=sizes[_largest(linking)].tolist(),
        conflicts={field: conflict for field in records.fields if (conflict := _conflict(linking, field)).compared},
        gold=gold,
        blake3=blake3(np.concatenate([records.keys, records.keys[entity]]).astype("<u8").tobytes()).hexdigest(),
    )


def largest_entities(linking: Linking) -> list[ShownEntity]:
    shown = []
    for entity in _largest(linking):
        members = np.flatnonzero(linking.entity == entity)
        spread = np.unique(np.linspace(0, len(members) - 1, MAX_SHOWN).round().astype(int))
        shown.append(ShownEntity(size=len(members), records=[linking.records.show(int(at)) for at in members[spread]]))
    return shown


def conflicting_values(linking: Linking, field: str) -> list[str]:
    """Return the values of the first entity whose records differ in a field."""
    first = _values_by_entity(linking, field).filter(pl.col("distinct") > 1)["entity"].min()
    values = linking.records.fields[field].filter(pl.Series(linking.entity == first))
    return texts_of(values).drop_nulls().unique(maintain_order=True).head(MAX_SHOWN).to_list()


def _largest(linking: Linking) -> list[int]:
    sizes = np.bincount(linking.entity)
    return [int(entity) for entity in np.argsort(-sizes, kind="stable")[:LARGEST] if sizes[entity] > 1]


def _by_source(linking: Linking) -> dict[str, SourceFigures]:
    entity, is_linked = linking.entity, linking.is_linked
    members = linking.records.names.select("source", entity=entity).filter(is_linked).group_by("source", "entity").len()
    ours, theirs = pl.col("len").cast(pl.Int64), pl.col("len_right").cast(pl.Int64)
    links = pl.when(pl.col("source") == pl.col("source_right")).then(ours * (ours - 1) // 2).otherwise(ours * theirs)
    between = members.join(members, on="entity").group_by("source", "source_right").agg(links.sum())
    counts = {(source, other): number for source, other, number in between.rows()}
    return {
        name: SourceFigures(
            records=len(span),
            linked=int(is_linked[span.start : span.stop].sum()),
            may_repeat=name in linking.rules.duplicates,
            links={other: counts[name, other] for other in linking.records.spans if counts.get((name, other))},
        )
        for name, span in linking.records.spans.items()
    }


def _conflict(linking: Linking, field: str) -> Conflict:
    compared = _values_by_entity(linking, field).filter(pl.col("values") > 1)
    return Conflict(compared=compared.height, differing=int((compared["distinct"] > 1).sum()))


def _values_by_entity(linking: Linking, field: str) -> pl.DataFrame:
    frame = pl.DataFrame({"entity": linking.entity, "value": linking.records.folded_fields[field]})
    frame = frame.filter(linking.is_linked).drop_nulls()
    return frame.group_by("entity").agg(values=pl.len(), distinct=pl.col("value").n_unique())
