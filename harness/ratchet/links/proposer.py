"""The built-in proposer. It fits what the rules lack, and leaves the rest as it is."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

from ratchet.core.applier import rewrite
from ratchet.core.change import Effort
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Feedback, Proposed, Proposer
from ratchet.links.answers import Answers, Match
from ratchet.links.baseline import restricted
from ratchet.links.brief import LinkBrief
from ratchet.links.matching.rules import Comparison, MatchRules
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
        sources = _wanted_sources(brief, old)
        records = brief.dataset.records(sources)
        rules = _fitted(brief, old, sources, records)
        rules = _settled_anew(rules, records, self.new_answers())
        if rules.is_provisional:
            rules = self._tuned(brief, rules, records)
        return brief.start if brief.start and rules == old else write_rules(rules, brief.start if old else None)

    def _tuned(self, brief: LinkBrief, rules: LinkRules, records: Records) -> LinkRules:
        answered = self.answers().among(records)
        tuning = tune(brief.dataset.scores(rules), rules, answered)
        if tuning.questions:
            return rules
        same, different = list(rules.same), list(rules.different)
        known = {frozenset(pair) for pair in records.settled([*same, *different]).tolist()}
        for pair in tuning.asked:
            if answered[pair] is not None and frozenset(pair) not in known:
                (same if answered[pair] else different).append(records.as_settled(*pair))
        return rules.model_copy(update={"compare": tuning.rules.compare, "same": same, "different": different})


def _wanted_sources(brief: LinkBrief, old: LinkRules | None) -> list[str]:
    """Return the sources of the earlier rules in their order, and then the new ones."""
    names = brief.dataset.names
    if unknown := [name for name in brief.leave_out if name not in names]:
        raise InputError(f"There is no source {unknown[0]!r} to leave out.", f"name one of {', '.join(names)}")
    new = names if brief.adds_sources or old is None else []
    left_out = {*brief.leave_out, *(old.leave_out if old else [])}
    wanted = [name for name in dict.fromkeys([*(old.sources if old else []), *new]) if name in set(names) - left_out]
    if unknown := [name for name in brief.duplicates if name not in wanted]:
        raise InputError(
            f"There is no linked source {unknown[0]!r} to deduplicate.", f"name one of {', '.join(wanted)}"
        )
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
    """Return the rules with comparisons for each new source, and in place of those that no longer fit."""
    rules = restricted(old, sources, brief.dataset) if old else LinkRules(sources=sources)
    new = set(sources) - set(old.sources if old else [])
    if brief.refit or (old and len(old.sources) > len(sources) == 1):
        new = set(sources)
    said = set(brief.duplicates)
    compare = [one for one in rules.compare if not _is_outdated(one, new | said, brief.changed)]
    rules = rules.model_copy(update={"compare": compare, "duplicates": sorted({*rules.duplicates, *said})})
    dropped = {frozenset(one.sources) for one in (old.compare if old else []) if one not in rules.compare}
    pairs = [pair for pair in _comparable_pairs(records, rules.shared_ids) if new & {*pair} or {*pair} in dropped]
    deduplicated = {name for name in sources if name in said or {name} in dropped}
    pairs += [(name, name) for name in sorted(deduplicated) if (name, name) not in pairs]
    known = {*rules.duplicates, *deduplicated}
    fitted = brief.dataset.comparer(records).fit(pairs, known) if pairs else MatchRules()
    kept = {frozenset(one.sources) for one in rules.compare}
    update = {
        "sources": sources,
        "leave_out": list(dict.fromkeys([*rules.leave_out, *brief.leave_out])),
        "compare": [*rules.compare, *(one for one in fitted.compare if frozenset(one.sources) not in kept)],
        "duplicates": sorted(known | new.intersection(fitted.duplicates)),
    }
    rules = rules.model_copy(update=update)
    if old is None:
        ranked = ranked_sources(brief.dataset.link(rules))
        rules = rules.model_copy(update={"sources": ranked, "merge": default_merge_rules(records)})
    return rules


def _is_outdated(comparison: Comparison, to_fit: set[str], changed: list[str]) -> bool:
    """Two sources that once shared nothing get another look when either has new records."""
    sources = set(comparison.sources)
    return bool(sources & to_fit) or (comparison.unrelated and comparison.cut == 1 and not sources.isdisjoint(changed))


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
