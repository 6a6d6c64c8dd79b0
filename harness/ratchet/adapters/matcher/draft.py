"""An adapter in the making, with a line of reasons for each step."""

import math
import shlex
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from statistics import median

import polars as pl

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.agreement.conversions import converting
from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.assignment import Matcher, Pair
from ratchet.adapters.matcher.headers import same
from ratchet.adapters.rules.converter import Converter
from ratchet.adapters.rules.fitting import Fit, fit
from ratchet.adapters.rules.rule import Rule
from ratchet.adapters.sources.source import Source
from ratchet.adapters.values.measures import rounding, stated_unit, unit_in
from ratchet.readers import agreed, find
from ratchet.workspace.errors import InputError

SURE = 1.0
KINDRED = ({"date", "datetime"}, {"integer", "number"})
"""Kinds of field that one file writes in one way."""


class Draft:
    def __init__(self, brief: Brief, adapter: Adapter) -> None:
        self.brief = brief
        self.source = Source(brief.name, brief.data, adapter, brief.schema, brief.files, brief.cache)
        self.sample = self.source.with_data(brief.sample) if brief.sample else None
        self.rules = dict(adapter.fields)
        self.notes: list[str] = []
        self.spoken_for: set[str] = set()
        """Columns that the person has placed or left out."""
        self.peers = [Side(peer) for peer in brief.peers if peer.name != brief.name]

    @property
    def adapter(self) -> Adapter:
        rules = {field: self.rules[field] for field in self.brief.schema.fields if field in self.rules}
        return self.source.adapter.model_copy(update={"fields": rules})

    @property
    def deliveries(self) -> list[Source]:
        return [self.source, *([self.sample] if self.sample else [])]

    @property
    def unmapped(self) -> list[str]:
        return [field for field in self.brief.schema.fields if field not in self.rules and self.in_scope(field)]

    @property
    def unused(self) -> list[str]:
        return self.unused_in(self.source)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(
            Side(self.source), self.peers, {field: self.settings(field) for field in self.brief.overrides.settings}
        )

    def unused_in(self, source: Source) -> list[str]:
        used = {column.key for names in self.adapter.inputs for column in find(source.columns, names)}
        return [column.key for column in source.columns if column.key not in used | self.spoken_for]

    def in_scope(self, field: str) -> bool:
        return self.brief.overrides.only in (None, field) or field in self.brief.overrides.settings

    def settings(self, field: str) -> dict[str, str]:
        """`--set` for the field. Whoever names the column's unit need not repeat the field's."""
        settings, spec = self.brief.overrides.settings.get(field, {}), self.brief.schema.fields[field]
        rule = self.source.adapter.fields.get(field)
        if "unit" not in settings or (rule and rule.to_unit) or not (to_unit := stated_unit(spec)):
            return settings
        return {"to_unit": to_unit, **{key: str(value) for key, value in rounding(spec).items()}, **settings}

    def fill(self, fields: Sequence[str], columns: Sequence[str]) -> None:
        """Maps those of `fields` that one of `columns` suits."""
        if not fields:
            return
        # Fields that are out of scope compete too, so that theirs is not taken for want of a better column.
        open_fields = [field for field in self.brief.schema.fields if field in fields or field not in self.rules]
        pairs = {field: pair for field, pair in self.matcher.assign(open_fields, columns).items() if field in fields}
        self.place(list(pairs.values()))
        takers = {pair.column: field for field, pair in pairs.items()}
        for field in (field for field in fields if field not in pairs):
            self.notes.append(f"{field} is left unmapped: {self._why_unmapped(field, columns, takers)}.")

    def _why_unmapped(self, field: str, columns: Sequence[str], takers: Mapping[str, str]) -> str:
        if key := next((key for key in columns if same(key, field) and key not in takers), None):
            if not self.matcher.columns[key].cells.text.count():
                return f"{key} is blank throughout, and will not be read even if a later delivery fills it"
            return f"{key} has its name, but no value that it can take. --map {shlex.quote(f'{key}={field}')} shows why"
        if not (near := self.matcher.runner_up(field, None)):
            return "no column suits it"
        taken = f", and went to {takers[near.column]}" if near.column in takers else ""
        return f"{near.column} comes nearest, with {near.score:.1f}{taken}"

    def place(self, pairs: Sequence[Pair]) -> None:
        whole = self.source.whole([pair.column for pair in pairs]) if pairs else {}
        for pair in pairs:
            self.map(pair.field, pair.column, whole[pair.column], {one.field: one.column for one in pairs})
            rival = self.matcher.runner_up(pair.field, pair.column)
            second = f"runner-up {rival.column}, {rival.score:.1f}" if rival else "no runner-up"
            why = pair.reasons if pair.score >= SURE else f"a guess; {pair.reasons}"
            self.notes.append(f"{pair.field} <- {pair.column}: {why} (score {pair.score:.1f}; {second}).")
            self.rescale(pair.field)

    def map(self, field: str, key: str, cells: pl.Series, along: Mapping[str, str]) -> None:
        """`along` has the columns of the fields that are being mapped with this one."""
        spec, name = self.brief.schema.fields[field], self.name_of(self.source, key)
        fitting = partial(fit, name, cells, spec, self.brief.files, self.settings(field), typed=self.source.typed)
        if (fitted := fitting()) and fitted.problem and (siblings := self._siblings(field, along)):
            fitted = fitting(
                beside=pl.concat(self.source.sample.select(siblings)).drop_nulls().unique().sort().to_list()
            )
            self.notes.append(
                f"{field}: {key} reads in two ways, and is taken to be written like {', '.join(siblings)}."
            )
        if fitted is None:
            raise InputError(f"No normalizer can fill {field}, which holds nested records.", f"leave {field} out")
        self.adopt(field, fitted)

    def _siblings(self, field: str, along: Mapping[str, str]) -> list[str]:
        fields = self.brief.schema.fields
        held = {name: keys[0] for name in self.source.adapter.fields if (keys := self.source.keys(name))} | dict(along)
        kinds = next((kinds for kinds in KINDRED if fields[field].kind in kinds), set())
        akin = {key for name, key in held.items() if name != field and fields[name].kind in kinds}
        return [key for key in self.source.sample.columns if key in akin]

    def adopt(self, field: str, fitted: Fit) -> None:
        if fitted.problem:
            raise fitted.problem
        self.rules[field] = fitted.rule

    def name_of(self, source: Source, key: str) -> str:
        """What the adapter calls a column. Only a person may choose between two that share a header and differ."""
        header = next(column.header for column in source.columns if column.key == key)
        namesakes = find(source.columns, [header])
        if not header or any(column.key in self.brief.overrides.pins for column in namesakes if column.key != header):
            return key
        agreed(source.sample, namesakes)
        return header

    def rescale(self, field: str) -> None:
        """Converts the field's unit where linked records show another, and nothing says that this column is right."""
        rule, spec = self.rules[field], self.brief.schema.fields[field]
        if spec.kind not in {"integer", "number"} or rule.unit or rule.scale or not self.matcher.peers:
            return
        found = find(self.source.columns, rule.inputs[0]) if rule.column is not None else []
        if not found or (stated_unit(spec) and unit_in(found[0].header)):
            return
        target, ours = self.matcher.target(field), self._values(field, rule, found[0].key)
        seen = [(peer.source, peer.comparer.agreement(ours, peer.values)) for peer in target.precedents]
        # A source whose unit has been stated outweighs any number that merely agree with each other.
        rules = {peer.name: peer.source.adapter.fields.get(field) for peer in self.matcher.peers}
        stated = [name for name, theirs in rules.items() if theirs and (theirs.unit or theirs.scale)]
        seen = [(name, agreement) for name, agreement in seen if agreement and name in stated] or seen
        lines = [(name, agreement.line) for name, agreement in seen if agreement and agreement.line]
        if len(lines) <= sum(agreement.share > 0.5 for _, agreement in seen if agreement):
            return
        name, line = lines[0]
        if not (options := converting(line, spec)):
            return
        converted = self._values(field, changed := rule.changed(**options), found[0].key)
        # The peer may be the one that is wrong. Then following it would lead away from the schema's examples.
        misled = target.examples and _apart(converted, target.examples) > max(1.0, _apart(ours, target.examples))
        plausible = target.examples or "unit" in options or line.factor > 1
        if plausible and not misled and converted.series.count() >= ours.series.count():
            self.rules[field] = changed
            how = f"read as {options['unit']}" if "unit" in options else f"multiplied by {options['scale']:,}"
            self.notes.append(f"{field} is {how}: in linked records, {name} has {line.factor:.3g} times the value.")

    def _values(self, field: str, rule: Rule, key: str) -> Values:
        converter = Converter(rule, self.brief.schema.fields[field], self.brief.files)
        return Values(converter.convert(self.source.sample[key])["value"])


def _apart(one: Values, other: Values) -> float:
    """In powers of ten, between typical amounts."""
    first, second = (median([abs(n) for n in values.profile.numbers if n] or [1]) for values in (one, other))
    return abs(math.log10(first / second))
