"""The built-in proposer. It fits what the rules lack, and leaves the rest as it is."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ratchet.core.applier import rewrite
from ratchet.core.change import Effort
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Feedback, Proposed, Proposer
from ratchet.links.answers import Answers, Match
from ratchet.links.brief import LinkBrief
from ratchet.links.matching.tuning import tune
from ratchet.links.merge.defaults import default_merge_rules, ranked_sources
from ratchet.links.records import Records
from ratchet.links.rules import RULES, LinkRules, SettledPair, parse_rules
from ratchet.links.writing import write_rules
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import read_text


@dataclass
class Linker(Proposer[LinkBrief]):
    """Of all the `answers` it uses only those on pairs that it chose itself, and the `new` ones on settled pairs."""

    answers: Callable[[], Answers] = Answers
    new_answers: Callable[[], Answers] = Answers
    kind: str = "linker"

    def propose(self, brief: LinkBrief, feedback: Feedback) -> Proposed:
        text = self.write(brief)
        edits = [] if text == read_text(brief.files, RULES) else [rewrite(RULES, brief.files, text)]
        return Proposed(Proposal(edits=edits), Effort(kind=self.kind))

    def write(self, brief: LinkBrief) -> str:
        old = _earlier_rules(brief)
        sources = wanted_sources(brief)
        records = brief.dataset.records(sources)
        rules = _fitted(brief, old, sources, records)
        rules = _settled_anew(rules, records, self.new_answers())
        if rules.is_provisional:
            rules = self._tuned(brief, rules, records)
        return brief.start if brief.start and rules == old else write_rules(rules, brief.start if old else None)

    def _tuned(self, brief: LinkBrief, rules: LinkRules, records: Records) -> LinkRules:
        answered = self.answers().among(records)
        tuning = tune(records.table, brief.dataset.scores(rules), rules, answered)
        if tuning.questions:
            return rules
        same, different = list(rules.same), list(rules.different)
        known = {frozenset(pair) for pair in records.settled([*same, *different]).tolist()}
        for pair in tuning.asked:
            if answered[pair] is not None and frozenset(pair) not in known:
                (same if answered[pair] else different).append(records.as_settled(*pair))
        return rules.model_copy(update={"compare": tuning.rules.compare, "same": same, "different": different})


def wanted_sources(brief: LinkBrief) -> list[str]:
    """Return the sources of the earlier rules in their order, and then the new ones."""
    old, names = _earlier_rules(brief), brief.dataset.names
    if unknown := [name for name in brief.leave_out if name not in names]:
        raise InputError(f"There is no source {unknown[0]!r} to leave out.", f"name one of {', '.join(names)}")
    new = names if brief.adds_sources or old is None else []
    left_out = {*brief.leave_out, *(old.leave_out if old else [])}
    wanted = [name for name in dict.fromkeys([*(old.sources if old else []), *new]) if name in set(names) - left_out]
    if not wanted:
        raise InputError("There is no source to link.", "ratchet onboard FILE")
    return wanted


def _earlier_rules(brief: LinkBrief) -> LinkRules | None:
    if brief.start is None:
        return None
    try:
        return parse_rules(brief.start)
    except InputError as error:
        if brief.refit:
            return None
        raise InputError(error.cause, "correct it and run ratchet link --worktree, or ratchet link --refit") from None


def _fitted(brief: LinkBrief, old: LinkRules | None, sources: list[str], records: Records) -> LinkRules:
    """Return the rules with a comparison for each new source, and without what names a source or field that is gone."""
    kept = _still_fitting(old, sources, records, refit=brief.refit)
    known = [] if old is None or brief.refit else old.sources
    dropped = {tuple(sorted(one.sources)) for one in (old.compare if old else []) if one not in kept["compare"]}
    new = [name for name in sources if name not in known]
    is_alone = len(sources) == 1 and not kept["compare"] and old is not None and old.sources != sources
    pairs = [
        pair
        for pair in _comparable_pairs(records, kept["shared_ids"])
        if pair in dropped or set(pair) & set(new) or is_alone
    ]
    if pairs:
        fitted = brief.dataset.comparer(records).fit(pairs)
        had = {frozenset(one.sources) for one in kept["compare"]}
        kept["compare"] += [one for one in fitted.compare if frozenset(one.sources) not in had]
        kept["duplicates"] += [name for name in fitted.duplicates if name in new or is_alone]
    left_out = [*(old.leave_out if old else []), *brief.leave_out]
    kept |= {"leave_out": list(dict.fromkeys(left_out)), "duplicates": list(dict.fromkeys(kept["duplicates"]))}
    rules = LinkRules(sources=sources, **kept)
    if old is None:
        ranked = ranked_sources(brief.dataset.link(rules))
        rules = rules.model_copy(update={"sources": ranked, "merge": default_merge_rules(records)})
    return rules


def _still_fitting(old: LinkRules | None, sources: list[str], records: Records, *, refit: bool) -> dict[str, Any]:
    if old is None:
        return {"compare": [], "duplicates": [], "shared_ids": [], "merge": {}}
    shared = [name for name in old.shared_ids if name in sources]
    compare = [
        one for one in old.compare if set(one.sources) <= set(sources) and one.weights.keys() <= records.fields.keys()
    ]
    merge = {
        field: rule.model_copy(update={"sources": [name for name in rule.sources if name in sources]})
        for field, rule in old.merge.items()
        if all(name in records.frame for name in (field, rule.by, rule.same) if name)
    }
    return {
        "compare": [] if refit else compare,
        "duplicates": [] if refit else [name for name in old.duplicates if name in sources],
        "shared_ids": shared if len(shared) > 1 else [],
        "merge": merge,
        "same": old.same,
        "different": old.different,
    }


def _comparable_pairs(records: Records, shared_ids: list[str]) -> list[tuple[str, str]]:
    """Return every two sources that have a field in common. One source alone is compared with itself."""
    filled = {name: records.filled_fields(name) for name in records.spans}
    every = list(combinations(filled, 2)) or [(name, name) for name in filled]
    pairs = [(one, other) for one, other in every if filled[one] & filled[other]]
    for name in filled:
        if name not in shared_ids and not any(name in pair for pair in pairs):
            raise _nothing_in_common(name, filled)
    return [pair for pair in pairs if not set(pair) <= set(shared_ids)]


def _nothing_in_common(name: str, filled: dict[str, set[str]]) -> InputError:
    described = "; ".join(f"{source} fills {', '.join(sorted(fields)) or 'none'}" for source, fields in filled.items())
    if len(filled) == 1:
        return InputError(
            f"{name} fills no field but id, so nothing can be compared.", f"ratchet fix {shlex.quote(name)}"
        )
    return InputError(
        f"{name} has no field in common with another source, so nothing can be compared. Besides id, {described}.",
        f"map a field that they share with ratchet fix, or list them under shared_ids in {RULES} if they use the same "
        f"ids, or ratchet link --leave-out {shlex.quote(name)}",
    )


def _settled_anew(rules: LinkRules, records: Records, new_answers: Answers) -> LinkRules:
    """Return the rules with each settled pair where the person's newest answer puts it."""
    answered = new_answers.among(records)
    lists: dict[Match, list[SettledPair]] = {True: [], False: [], None: []}
    for was_same, settled in ((True, rules.same), (False, rules.different)):
        for written, pair in zip(settled, records.settled(settled).tolist(), strict=True):
            lists[answered.get((min(pair), max(pair)), was_same)].append(written)
    return rules.model_copy(update={"same": lists[True], "different": lists[False]})
