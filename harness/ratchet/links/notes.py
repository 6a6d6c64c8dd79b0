"""What a person should know beside the figures of a review, or the counts of `merge`."""

import shlex
from collections.abc import Iterator

import numpy as np
import polars as pl

from ratchet.core.views.text import count, value
from ratchet.links.answers import Answers
from ratchet.links.dataset import Linking
from ratchet.links.matching.clustering import above_their_cuts
from ratchet.links.measuring import Measurement
from ratchet.links.merge.defaults import default_merge_rules
from ratchet.links.records import Records, present
from ratchet.links.rules import GOLD, RULES

MIN_TURNED_AWAY = 5
MIN_SHARE_TURNED_AWAY = 0.02
"""Look-alikes turn a few records away in any source. So many, and this share of its linked ones, suggest duplicates."""


def notes_on_change(measurement: Measurement) -> Iterator[str]:
    old, rules, after = measurement.old_rules, measurement.new_rules, measurement.after
    if added := {*rules.same, *rules.different}.difference(*((old.same, old.different) if old else ())):
        yield f"This commits the ids of {count(len(added), 'settled pair')} in {RULES}."
    yield from describe_skipped(after, measurement.answers)
    yield from describe_contradictions(after)
    if wrong := len(after.contradicted(measurement.answered)):
        yield f"The rules disagree with {count(wrong, 'answer')}. The figures are the rules' own; merge obeys you."
    if (figures := measurement.measures.after) and figures.gold and figures.gold.skipped:
        yield f"Skipped: {count(figures.gold.skipped, 'row')} of {GOLD} with no answer, or no such record."
    yield from describe_missing_ids(after)
    yield from _hints_of_duplicates(after, measurement.dataset.scores(rules))


def mixed_units(linking: Linking) -> dict[str, str]:
    """Return the warning on an amount that may be taken from one record, and its currency or unit from another."""
    untied = [
        f"{field} may be merged with another record's {rule.same}: give its rule same = {value(rule.same)}."
        for field, rule in default_merge_rules(linking.records).items()
        if rule.same and not linking.rules.merge_rule(field).same
    ]
    return {"mixed-units": " ".join(untied)} if untied else {}


def describe_skipped(linking: Linking, answers: Answers) -> Iterator[str]:
    records = linking.records
    settled = [*linking.rules.same, *linking.rules.different]
    absent = {
        "settled pair": len(settled) - len(present(records.settled(settled))),
        "answer": len(answers) - len(answers.among(records)),
    }
    if skipped := [count(number, noun) for noun, number in absent.items() if number]:
        yield f"Skipped, because a record is not in the data: {' and '.join(skipped)}."


def describe_contradictions(linking: Linking) -> Iterator[str]:
    if len(linking.contradictions):
        first = describe_pair(linking.records, *linking.contradictions[0].tolist())
        yield (
            f"{count(len(linking.contradictions), 'pair')} said to differ, such as {first}, would be joined by pairs "
            "that are said to be the same, or that share an id. They are kept apart, and only scores join the records "
            "around them. To correct an answer: ratchet link --answers FILE"
        )


def describe_missing_ids(linking: Linking) -> Iterator[str]:
    if names := [name for name, part in linking.records.parts.items() if not part.names["has_id"].all()]:
        yield (
            f"Records without an id ({', '.join(names)}) go by their numbers. One whose values change counts as a new "
            "record: it loses its answers, and may get a new _entity."
        )


def describe_pair(records: Records, one: int, other: int) -> str:
    return " and ".join(f"{source} {value(id_)}" for source, id_, *_ in map(records.names.row, (one, other)))


def _hints_of_duplicates(linking: Linking, scored: pl.DataFrame) -> Iterator[str]:
    rules, is_linked = linking.rules, linking.is_linked
    is_wanted = np.zeros_like(is_linked)
    is_wanted[above_their_cuts(scored, rules).select("left", "right").to_numpy().ravel()] = True
    for name, span in linking.records.spans.items():
        command = shlex.join(["ratchet", "link", "--duplicates", name])
        own = slice(span.start, span.stop)
        turned_away = int((is_wanted & ~is_linked)[own].sum())
        if name not in rules.duplicates:
            if turned_away >= max(MIN_TURNED_AWAY, MIN_SHARE_TURNED_AWAY * is_linked[own].sum()):
                yield (
                    f"{turned_away:,} records of {name} pass a cut and stay alone, since their match has another "
                    f"partner. If {name} has duplicates, run this before you answer: {command}"
                )
        elif all(comparison.sources != (name, name) for comparison in rules.compare):
            yield f"The duplicates in {name} are joined only through other sources. To find the rest: {command}"
