"""The tables of a delivery that a model is shown: the file's own and, if there are steps, the one that they leave."""

from dataclasses import dataclass, replace
from functools import partial

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing.disclosure import Disclosure, Withheld
from ratchet.adapters.briefing.excerpt import Excerpt
from ratchet.adapters.catalog import load_if_readable
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.header_row import check_header
from ratchet.adapters.matcher.tables import choose_table
from ratchet.adapters.sources.data import SourceData
from ratchet.adapters.sources.source import Source
from ratchet.adapters.steps.base import is_among
from ratchet.workspace.files import Files


@dataclass(frozen=True)
class Delivery:
    source: Source
    own_table: Source
    """The file's table before any step."""

    @classmethod
    def of(cls, source: Source) -> "Delivery":
        return cls(source, source.with_adapter(Adapter(read=source.pipeline.read)) if source.adapter.steps else source)

    @classmethod
    def read(cls, brief: Brief, data: SourceData, adapters: list[tuple[Adapter, Files]]) -> "Delivery":
        """Read a delivery with the first of these adapters that can, or else with the options that are detected."""

        def build(adapter: Adapter, files: Files) -> Source:
            return Source(brief.name, data, adapter, brief.schema, files, brief.cache)

        # Steps that no longer fit the file do not make its `[read]` wrong.
        without_steps = [(Adapter(read=adapter.read), files) for adapter, files in adapters if adapter.steps]
        for adapter, files in [*adapters, *without_steps]:
            if source := load_if_readable(partial(build, adapter, files)):
                return cls.of(source)
        adapter = Adapter(read=choose_table(brief, data).read)
        if not adapters and data is brief.data:
            check_header(AdapterDraft(brief, adapter))
        return cls.of(build(adapter, brief.files))

    @property
    def has_steps(self) -> bool:
        return self.source is not self.own_table

    @property
    def column_names(self) -> set[str]:
        columns = [*self.source.columns, *self.own_table.columns]
        return {name for column in columns for name in (column.key, column.header)}

    def withheld(self, disclosure: Disclosure) -> Withheld:
        return disclosure.withheld(self.source.adapter, self.source.files)

    def excerpts(self, disclosure: Disclosure, path: str, size: int) -> dict[str, Excerpt]:
        """Return each excerpt by its path in the agent's folder. Together they have no more than `size` rows."""

        def keys(source: Source) -> list[str]:
            return [column.key for column in source.columns if not disclosure.is_left_out(column.key)]

        if not self.has_steps:
            return {path: Excerpt.of(self.source, 0 if disclosure.hides_own_table else size, keys(self.source))}
        is_hidden = bool(self.withheld(disclosure).table)
        hides_own = disclosure.hides_own_table
        own = Excerpt.of(self.own_table, 0 if hides_own else size if is_hidden else size // 2, keys(self.own_table))
        shown = [key for key in keys(self.source) if not (is_hidden and key in self.source.named_by_cells)]
        repeated = [key for key in shown if own.size and key in own.columns and not self._is_reshaped(key)]
        after = Excerpt.of(self.source, 0 if is_hidden else size - own.size, shown, repeated)
        return {
            path.replace(".jsonl", ".before-steps.jsonl"): replace(own, unit="rows", stage=" before the steps"),
            path: replace(after, unit="rows", stage=" after the steps"),
        }

    def _is_reshaped(self, key: str) -> bool:
        """Tell whether a step may have given a column of the file's own any value that it did not have."""
        steps = self.source.adapter.steps
        return any(step.makes(key) or (step.do == "split" and is_among(key, step.inputs[0])) for step in steps)
