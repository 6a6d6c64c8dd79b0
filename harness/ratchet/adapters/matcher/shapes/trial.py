"""Matches the schema to a shape's preview, to see how well that shape would fill it."""

from dataclasses import dataclass, replace
from pathlib import Path

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.agreement.expectations import is_amount
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.matcher.shapes.shape import Shape
from ratchet.adapters.sources.data import SourceData
from ratchet.readers import ReadOptions, find_columns
from ratchet.workspace.cache import Cache
from ratchet.workspace.scratch import scratch_folder

MAX_ROWS = 300
REQUIRED_WEIGHT = 2
UNCLAIMED = 0.5
"""How likely it is that a column which an unpivot made fills the best field that is left for it."""


@dataclass(frozen=True, eq=False)
class Trial:
    shape: Shape
    pairs: dict[str, ScoredPair]
    """The column that each field would get."""
    score: float
    """How many fields are likely to be right, where a required one counts twice."""

    def fields_of(self, *keys: str) -> list[str]:
        return [field for field, pair in self.pairs.items() if pair.column in keys]


def try_shape(brief: Brief, shape: Shape) -> Trial:
    """The preview is matched as a file of its own, so that no shape but the chosen one costs a full read."""
    with scratch_folder() as folder:
        return _try_as_file(brief, shape, folder / "preview.parquet")


def _try_as_file(brief: Brief, shape: Shape, file: Path) -> Trial:
    rows = shape.preview.rows
    # A header of one letter counts for nothing, which is right for one that the matcher has made up.
    letters = dict(zip(shape.unnamed, (letter for letter in "δθλξπφψω" if letter not in rows.columns), strict=False))
    rows.sample(min(MAX_ROWS, rows.height), seed=0).rename(letters).write_parquet(file)
    cache = Cache()
    previewed = replace(brief, data=SourceData.at(file, cache), sample=None, cache=cache)
    draft = AdapterDraft(previewed, Adapter(read=ReadOptions(format="parquet")))
    pairs = _pinned_pairs(draft, letters)
    draft.pinned_columns.update(shape.repeated)
    free = [field for field in draft.schema.fields if field not in pairs]
    pairs |= draft.assigner.assign(free, draft.unused_columns(draft.source))
    for key in [key for move in shape.moves if move.kind == "unpivot" for key in move.made if key in rows.columns]:
        column = letters.get(key, key)
        is_figure = key in shape.preview.numeric and key not in shape.labels
        if is_figure and key in letters and column not in draft.pinned_columns:
            # Figures that are spread across a table are amounts, though a field of text would take them too.
            specs = draft.schema.fields
            pairs = {field: pair for field, pair in pairs.items() if pair.column != column or is_amount(specs[field])}
        if column not in draft.pinned_columns and all(pair.column != column for pair in pairs.values()):
            pairs |= _claim(draft, column, [field for field in free if field not in pairs], is_numeric=is_figure)
    keys = {letter: key for key, letter in letters.items()}
    pairs = {field: replace(pair, column=keys.get(pair.column, pair.column)) for field, pair in pairs.items()}
    weights = {field: REQUIRED_WEIGHT if draft.schema.fields[field].required else 1 for field in pairs}
    return Trial(shape, pairs, sum(weights[field] * pair.probability for field, pair in pairs.items()))


def _pinned_pairs(draft: AdapterDraft, letters: dict[str, str]) -> dict[str, ScoredPair]:
    pairs: dict[str, ScoredPair] = {}
    for name, fields in draft.brief.overrides.pins.items():
        for column in find_columns(draft.source.columns, [letters.get(name, name)]):
            draft.pinned_columns.add(column.key)
            pairs |= {field: ScoredPair(field, column.key, [], probability=1) for field in fields}
    return pairs


def _claim(draft: AdapterDraft, key: str, fields: list[str], *, is_numeric: bool) -> dict[str, ScoredPair]:
    """Give a column that an unpivot made the best field that is left: an amount for numbers, else a required one."""
    specs = draft.schema.fields
    wanting = [field for field in fields if (is_amount(specs[field]) if is_numeric else specs[field].required)]
    measured = [pair for field in wanting if (pair := draft.assigner.scorer.measure(field, key))]
    # Of fields that suit it alike, the first in the schema is the main one.
    best = max(measured, key=lambda pair: (specs[pair.field].required, round(pair.score)), default=None)
    return {best.field: replace(best, probability=UNCLAIMED)} if best else {}
