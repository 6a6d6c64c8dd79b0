"""The sources of one version of a workspace, read once, and the entities that rules make of them."""

import io
import shlex
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.candidate import build_regime
from ratchet.adapters.evaluation.evaluator import SourceSet
from ratchet.adapters.evidence import AdapterRegime
from ratchet.adapters.sources.data import SourceData
from ratchet.links.answers import Answers
from ratchet.links.matching.clustering import cluster, components
from ratchet.links.matching.comparing import Comparer
from ratchet.links.matching.rivals import Mask
from ratchet.links.matching.table import Positions
from ratchet.links.matching.tuning import Pair
from ratchet.links.records import ABSENT, Records, present
from ratchet.links.rules import RULES, LinkRules
from ratchet.links.source_records import SourceRecords
from ratchet.workspace import progress
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, Recording


class UnfitRulesError(InputError):
    """links.toml is valid, but names a source or a field that the workspace does not have."""


@dataclass(frozen=True)
class Linking:
    records: Records
    rules: LinkRules
    entity: Positions
    """For each record, the lowest position in its entity."""
    contradictions: Positions
    """The pairs that are said to differ, although others that are said to be the same connect them."""

    @cached_property
    def is_linked(self) -> Mask:
        """Whether each record shares its entity with another."""
        return np.bincount(self.entity)[self.entity] > 1

    def contradicted(self, answered: Mapping[Pair, bool | None]) -> list[Pair]:
        """Return the answered pairs that these entities get wrong."""
        entity = self.entity
        return [pair for pair, match in answered.items() if match is bool(entity[pair[0]] != entity[pair[1]])]

    def entity_in(self, other: Records) -> Positions:
        """Return a number for the entity of each of the other records. One that is not here stands alone."""
        here = self.records.positions(other.keys)
        return np.where(here == ABSENT, len(self.records) + np.arange(len(other)), self.entity[here])


class Dataset:
    """`files` has the adapters. A source's files are those of the config, unless `data` has others."""

    def __init__(self, catalog: Catalog, files: Files, data: Mapping[str, SourceData] | None = None) -> None:
        self.catalog = catalog
        self.names = sorted(catalog.names(files))
        self.parts: dict[str, SourceRecords] = {}
        self._files = files
        self._data = data or {}
        self._records: dict[frozenset[str], Records] = {}
        self._comparers: dict[Records, Comparer] = {}
        self._scores: dict[str, pl.DataFrame] = {}
        self._linkings: dict[str, Linking] = {}

    def part(self, name: str) -> SourceRecords:
        if name not in self.parts:
            self.parts[name] = SourceRecords.read(self.catalog.source(name, self._files, self._data.get(name)))
        return self.parts[name]

    def can_read(self, name: str) -> bool:
        with suppress(InputError, DriftError):
            return name in self.names and bool(self.part(name))
        return False

    def records(self, sources: Collection[str]) -> Records:
        key = frozenset(sources)
        if key not in self._records:
            self.require_sources(sources)
            self._records[key] = Records([self.part(name) for name in sorted(key)])
        return self._records[key]

    def require_sources(self, sources: Collection[str]) -> None:
        if unknown := sorted(set(sources) - set(self.names)):
            raise UnfitRulesError(f"{RULES} names the source {unknown[0]!r}, which has no adapter.", "ratchet link")
        by_schema = {self.catalog.config.schema_of(name): name for name in sorted(sources, reverse=True)}
        if len(by_schema) > 1:
            first, second = sorted(by_schema.values())[:2]
            raise InputError(
                f"{first} and {second} have different schemas, and a merged record has one.",
                shlex.join(["ratchet", "link", "--leave-out", second]),
            )

    def records_for(self, rules: LinkRules) -> Records:
        records = self.records(rules.sources)
        if problem := next(_unfit_parts(rules, records), None):
            raise UnfitRulesError(f"{RULES}: {problem}.", f"correct {RULES}, or have ratchet link bring it up to date")
        return records

    def comparer(self, records: Records) -> Comparer:
        if records not in self._comparers:
            self._comparers[records] = Comparer(records.table)
        return self._comparers[records]

    def scores(self, rules: LinkRules) -> pl.DataFrame:
        """Score the candidate pairs. This is the slow part, and no cut or settled pair has a say in it."""
        records = self.records_for(rules)
        compared = [comparison.model_dump(exclude={"cut", "provisional", "unrelated"}) for comparison in rules.compare]
        key = fingerprint("link scores", records.digest, compared)
        if key in self._scores:
            return self._scores[key]
        if stored := self.catalog.cache.get(key):
            scored = pl.read_ipc(io.BytesIO(stored))
        else:
            scored = self.comparer(records).score(rules.compare)
            self.catalog.cache.put(key, scored.write_ipc(None, compression="lz4").getvalue())
        self._scores[key] = scored
        return scored

    def link(self, rules: LinkRules, answers: Answers | None = None) -> Linking:
        """Return the entities under the rules. With `answers`, a person's word on a pair stands over its score."""
        records = self.records_for(rules)
        if rules.link_digest not in self._linkings:
            self._linkings[rules.link_digest] = self._link(records, rules, {}, self.scores(rules))
        linking = replace(self._linkings[rules.link_digest], rules=rules)
        return self._corrected(linking, answers.among(records)) if answers else linking

    def regime(self, base: Recording) -> AdapterRegime:
        """Name all that has been read so far."""
        return build_regime(self.catalog, base, SourceSet({name: part.source for name, part in self.parts.items()}))

    def _corrected(self, linking: Linking, answered: Mapping[Pair, bool | None]) -> Linking:
        """Make anew the entities that an answer contradicts. A record that is parted gets no other partner unjudged."""
        entity = linking.entity
        wrong = np.array(linking.contradicted(answered), np.int64).reshape(-1, 2)
        if not len(wrong):
            return linking
        is_touched = np.isin(entity, entity[wrong])
        scored = self.scores(linking.rules)
        left, right = scored["left"].to_numpy(), scored["right"].to_numpy()
        inside = scored.filter(is_touched[left] & (entity[left] == entity[right]))
        anew = self._link(linking.records, linking.rules, answered, inside)
        return replace(anew, entity=np.where(is_touched, anew.entity, entity))

    def _link(
        self, records: Records, rules: LinkRules, answered: Mapping[Pair, bool | None], scored: pl.DataFrame
    ) -> Linking:
        same, different = present(records.settled(rules.same)), present(records.settled(rules.different))
        same = np.concatenate([same, _pairs_answered(answered, True), _pairs_of_one_id(records, rules.shared_ids)])
        different = np.concatenate([different, _pairs_answered(answered, False)])
        same, contradictions = _without_contradictions(same, different, len(records))
        progress.report("Finding entities", 1)
        return Linking(records, rules, cluster(records.table, scored, rules, same, different), contradictions)


def _unfit_parts(rules: LinkRules, records: Records) -> Iterator[str]:
    for comparison in rules.compare:
        for field in comparison.weights.keys() - records.fields.keys():
            yield f"[[compare]] weighs {field!r}, and the fields that can be compared are {', '.join(records.fields)}"
    for field, rule in rules.merge.items():
        for name in filter(None, (field, rule.by, rule.same)):
            if name not in records.frame:
                yield f"[merge] names {name!r}, which is not at the top of the schema"
        if rule.rule == "union" and not records.tree.children[field].is_list:
            yield f"merge.{field} is a union, and {field} is no list"
        if rule.by and not (records.frame[rule.by].dtype.is_numeric() or records.frame[rule.by].dtype.is_temporal()):
            yield f"merge.{field} goes by {rule.by}, which is neither a date nor a number"


def _pairs_answered(answered: Mapping[Pair, bool | None], wanted: bool) -> Positions:
    return np.array(sorted(pair for pair, match in answered.items() if match is wanted), np.int64).reshape(-1, 2)


def _pairs_of_one_id(records: Records, sources: list[str]) -> Positions:
    names = records.names.with_row_index("position").filter(pl.col("has_id"), pl.col("source").is_in(sources))
    pairs = names.select(first=pl.col("position").min().over("id"), other="position")
    return pairs.filter(pl.col("first") < pl.col("other")).cast(pl.Int64).to_numpy().reshape(-1, 2)


def _without_contradictions(same: Positions, different: Positions, size: int) -> tuple[Positions, Positions]:
    """A false link does more harm than a missed one, so pairs that would join two different records are dropped."""
    group = components(size, same)
    different = np.unique(np.sort(different, axis=1), axis=0)
    broken = different[group[different[:, 0]] == group[different[:, 1]]]
    return same[~np.isin(group[same[:, 0]], group[broken[:, 0]])], broken
