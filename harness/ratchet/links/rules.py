"""`links.toml`: which records are one entity, and how their values merge."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ratchet.links.matching.rules import MatchRules
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.models import Frozen, as_text, load_toml, parse

TRACK_NAME = "link"
ACTION = "update"
SUBJECT = "links"
RULES = "links.toml"
GOLD = "gold/links.csv"
ID = "id"
"""The field by which a record is known in its source."""

Text = Annotated[str, BeforeValidator(as_text)]
SettledPair = tuple[Text, Text, Text, Text]
"""A source and an id, and another source and id."""


class MergeRule(Frozen):
    rule: Literal["vote", "priority", "newest", "longest", "union"] = "vote"
    sources: list[str] = []
    """The sources that go first for this field. The others follow in the order of the file's `sources`."""
    by: str | None = None
    """For `newest`, the field that says when a record was written."""
    same: str | None = None
    """A field such as a currency. Only the records that have its merged value may give this one."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.rule == "newest") != (self.by is not None):
            raise ValueError('the rule "newest" needs `by`, and no other rule takes it')
        return self


class LinkRules(MatchRules):
    sources: list[str] = Field(min_length=1)
    """The sources that are linked and merged. Where their values tie, the first one wins."""
    leave_out: list[str] = []
    """The sources that `link` does not add."""
    shared_ids: list[str] = []
    """The sources in which the same id means the same entity."""
    same: list[SettledPair] = []
    different: list[SettledPair] = []
    merge: dict[str, MergeRule] = {}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        if problem := next(self._problems(), None):
            raise ValueError(problem)
        return self

    def _problems(self) -> Iterator[str]:
        if len(set(self.sources)) < len(self.sources):
            yield "`sources` names a source twice"
        for key, names in self._named_sources():
            yield from (
                f"{key} names {name!r}, which is not in `sources`" for name in names if name not in self.sources
            )
        yield from (f"{name!r} is in both `sources` and `leave_out`" for name in self.leave_out if name in self.sources)
        if len(set(self.shared_ids)) == 1:
            yield "`shared_ids` needs two sources or more"
        if len({frozenset(comparison.sources) for comparison in self.compare}) < len(self.compare):
            yield "two [[compare]] tables have the same sources"
        for field, rule in self.merge.items():
            if rule.same and self.merge_rule(rule.same).same:
                yield f"merge.{field} goes with {rule.same}, which must not go with a further field"

    def _named_sources(self) -> Iterator[tuple[str, list[str]]]:
        yield "`duplicates`", self.duplicates
        yield "`shared_ids`", self.shared_ids
        yield from (("[[compare]]", list(comparison.sources)) for comparison in self.compare)
        yield from ((f"merge.{field}", rule.sources) for field, rule in self.merge.items())

    def merge_rule(self, field: str) -> MergeRule:
        return self.merge.get(field) or MergeRule()

    @property
    def is_provisional(self) -> bool:
        return any(comparison.provisional for comparison in self.compare)

    @property
    def link_digest(self) -> str:
        """A digest of all that decides the links, and of nothing that only merges."""
        compare = sorted(fingerprint(comparison.model_dump()) for comparison in self.compare)
        lists = (self.sources, self.duplicates, self.shared_ids, self.same, self.different)
        return fingerprint(compare, [sorted(items) for items in lists])

    @property
    def decisions(self) -> dict[str, object]:
        """The keys that only a person changes."""
        return {"same": self.same, "different": self.different, "leave_out": self.leave_out}


def parse_rules(text: str) -> LinkRules:
    return parse(LinkRules, load_toml(text, RULES), RULES)
