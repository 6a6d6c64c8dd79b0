"""The tables of a delivery that a model is shown: the file's own and, if there are steps, the one that they leave."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import partial

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing.disclosure import disclosed_files
from ratchet.adapters.briefing.excerpt import Excerpt
from ratchet.adapters.catalog import load_if_readable
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.header_row import check_header
from ratchet.adapters.matcher.tables import choose_table
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.base import is_among


@dataclass(frozen=True)
class Delivery:
    source: Source
    before_steps: Source | None = None
    """The file's own table, if the source has steps."""

    @classmethod
    def read(cls, brief: Brief, data: SourceData, adapters: list[Adapter]) -> "Delivery":
        """Read a delivery with the first of these adapters that can, or else with the options that are detected."""

        def build(adapter: Adapter) -> Source:
            return Source(brief.name, data, adapter, brief.schema, brief.files, brief.cache)

        # Steps that no longer fit the file do not make its `[read]` wrong.
        for adapter in [*adapters, *(Adapter(read=adapter.read) for adapter in adapters if adapter.steps)]:
            if source := load_if_readable(partial(build, adapter)):
                return cls(source, build(Adapter(read=source.pipeline.read)) if adapter.steps else None)
        adapter = Adapter(read=choose_table(brief, data).read)
        if not adapters and data is brief.data:
            check_header(AdapterDraft(brief, adapter))
        return cls(build(adapter))

    @property
    def column_names(self) -> set[str]:
        return _column_names(self.source) | _column_names(self.before_steps or self.source)

    def hides_steps(self, brief: Brief, left_out: Collection[str]) -> bool:
        """Tell whether the steps may have put a value that the model may not see into some other column."""
        if self.before_steps is None:
            return False
        reshaping = self.source.pipeline.reshaping
        if reshaping and not set(reshaping.loads) <= set(disclosed_files(brief)):
            return True
        hidden = _column_names(self.before_steps).intersection(left_out)
        # A join brings the other table's key, which repeats ours.
        joins = [step for step in self.source.adapter.steps if step.tables]
        join_keys = [name for step in joins for names in step.inputs for name in names]
        remaining = _column_names(self.source)
        return any(name not in remaining or self._may_be_made(name) or is_among(name, join_keys) for name in hidden)

    def excerpts(self, brief: Brief, path: str, size: int, left_out: Collection[str]) -> dict[str, Excerpt]:
        """Return each excerpt by its path in the agent's folder. Together they have no more than `size` rows."""
        if self.before_steps is None:
            return {path: Excerpt.of(self.source, size, left_out)}
        is_hidden = self.hides_steps(brief, left_out)
        size_after = 0 if is_hidden else (size + 1) // 2
        # A column of a step's making has its values from the file's own.
        hides_own = any(self._may_be_made(name) for name in _column_names(self.source).intersection(left_out))
        own = Excerpt.of(self.before_steps, 0 if hides_own else size - size_after, left_out)
        after = Excerpt.of(self.source, size_after, {*left_out, *self.source.named_by_cells} if is_hidden else left_out)
        return {
            path.replace(".jsonl", ".before-steps.jsonl"): replace(own, unit="rows", stage=" before the steps"),
            path: replace(after, unit="rows", stage=" after the steps"),
        }

    def _may_be_made(self, name: str) -> bool:
        assert self.before_steps is not None
        is_new = name not in _column_names(self.before_steps)
        return is_new or any(step.do == "python" for step in self.source.adapter.steps)


def _column_names(source: Source) -> set[str]:
    return {name for column in source.columns for name in (column.key, column.header)}
