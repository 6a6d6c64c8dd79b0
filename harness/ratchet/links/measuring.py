"""Sets two versions of the rules side by side, on the same records. A cycle and `verify` both use this."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

import numpy as np
import polars as pl

from ratchet.links.answers import Answers
from ratchet.links.counting import common, count_links, interval, sample_links
from ratchet.links.dataset import Dataset, Linking
from ratchet.links.evidence import SAMPLE_SIZE, Difference, Examples, Measures, Question, Sample
from ratchet.links.figures import conflicting_values, figures_of, largest_entities
from ratchet.links.gold import Gold, load_gold
from ratchet.links.matching.clustering import above_their_cuts
from ratchet.links.matching.table import Positions
from ratchet.links.matching.tuning import Pair, tune
from ratchet.links.merge.values import rewritten_values
from ratchet.links.rules import LinkRules
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.files import Files

MAX_EXAMPLES = 3


@dataclass(frozen=True)
class Measurement:
    """Without answers and `policy`, which has the gold, nothing in it derives from right answers."""

    dataset: Dataset
    old_rules: LinkRules | None
    new_rules: LinkRules
    landed_answers: Answers = field(default_factory=Answers)
    new_answers: Answers = field(default_factory=Answers)
    policy: Files | None = None

    @cached_property
    def answers(self) -> Answers:
        return Answers(self.landed_answers | self.new_answers)

    @cached_property
    def after(self) -> Linking:
        return self.dataset.link(self.new_rules)

    @cached_property
    def before(self) -> Linking | None:
        return self.dataset.link(self.old_rules) if self.old_rules else None

    @cached_property
    def measures(self) -> Measures:
        gold = self._gold
        before = figures_of(self.before, gold.score(self._earlier) if gold else None) if self.before else None
        after = figures_of(self.after, gold.score(self.after.entity) if gold else None)
        kept = common(self._earlier, self.after.entity)
        gold_of_joined = None
        if gold and after.gold:
            old = gold.score(kept)
            added = {"linked": after.gold.linked - old.linked, "right": after.gold.right - old.right}
            gold_of_joined = after.gold.model_copy(update=added)
        difference = Difference(
            joined=self._joined,
            split=(before.links if before else 0) - (after.links - self._joined),
            rewritten={field: values.height for field, values in self._rewritten.items()},
            answers_lost=len(self._turned(right=False)),
            answers_gained=len(self._turned(right=True)),
            gold_of_joined=gold_of_joined,
        )
        return Measures(before=before, after=after, difference=difference, sample=self._sample())

    @cached_property
    def open_pairs(self) -> list[Pair]:
        """The pairs to put to a person: first those that settle a cut, and only then the sample."""
        if self.new_rules.is_provisional:
            scored = self.dataset.scores(self.new_rules)
            return tune(scored, self.new_rules, self.answered).questions
        return [pair for pair in self._sampled if pair not in self.answered]

    def questions(self, pairs: list[Pair] | Positions) -> list[Question]:
        show = self.after.records.show
        return [Question(left=show(int(left)), right=show(int(right))) for left, right in pairs]

    def examples(self) -> Examples:
        after = self.after
        earlier, keys = self._earlier, after.records.keys
        conflicts = self.measures.after.conflicts if self.measures.after else {}
        joined = sample_links(after.entity, keys, "examples", MAX_EXAMPLES if self.before else 0, earlier)
        return Examples(
            largest=largest_entities(after),
            joined=self.questions(joined),
            split=self.questions(sample_links(earlier, keys, "examples", MAX_EXAMPLES, after.entity)),
            turned_wrong=self.questions(self._turned(right=False)[:MAX_EXAMPLES]),
            conflicts={field: conflicting_values(after, field) for field, one in conflicts.items() if one.differing},
            rewritten={field: values.row(0) for field, values in self._rewritten.items()},
        )

    @cached_property
    def _earlier(self) -> Positions:
        """The entity that each of the candidate's records had before."""
        records = self.after.records
        return self.before.entity_in(records) if self.before else np.arange(len(records))

    @cached_property
    def _joined(self) -> int:
        return count_links(self.after.entity) - count_links(common(self._earlier, self.after.entity))

    @cached_property
    def _gold(self) -> Gold | None:
        return load_gold(self.policy, self.after.records) if self.policy else None

    @cached_property
    def answered(self) -> dict[Pair, bool | None]:
        return self.answers.among(self.after.records)

    @cached_property
    def _rewritten(self) -> dict[str, pl.DataFrame]:
        after = self.after
        return rewritten_values(after.records, after.entity, self.old_rules, self.new_rules) if self.old_rules else {}

    @cached_property
    def _sampled(self) -> list[Pair]:
        if self.new_rules.is_provisional:
            return []
        after, apart = self.after, self._earlier if self._joined else None
        pairs = sample_links(after.entity, after.records.keys, self._seed(), SAMPLE_SIZE, apart)
        return [(left, right) for left, right in pairs.tolist()]

    def _seed(self) -> str:
        """A person who has seen a sample could flatter it by parting its false pairs, or by moving the cuts.

        Either draws a new one. Nothing finer does, so that nobody can try out edits until the draw suits them.
        """
        rules, records = self.new_rules, self.after.records
        different = pl.DataFrame(np.sort(records.settled(rules.different), axis=1), ["left", "right"], orient="row")
        parted = above_their_cuts(self.dataset.scores(rules), rules).join(different, on=["left", "right"], how="semi")
        keys = records.keys[parted.select("left", "right").to_numpy()].tolist()
        return fingerprint(sorted(keys), round(fmean([comparison.cut for comparison in rules.compare] or [0]), 1))

    def _sample(self) -> Sample | None:
        if not self._sampled:
            return None
        given = [self.answered[pair] for pair in self._sampled if pair in self.answered]
        right, unsure, links = given.count(True), given.count(None), self._joined or count_links(self.after.entity)
        is_complete = len(given) == len(self._sampled)
        low, high = interval(right, unsure, len(self._sampled), links)
        return Sample(
            of="added" if self._joined and self.before else "all",
            links=links,
            right=right,
            wrong=given.count(False),
            unsure=unsure,
            unanswered=len(self._sampled) - len(given),
            precision=round(right / len(given), 3) if is_complete else None,
            interval=(round(low, 3), round(high, 3)) if is_complete else None,
        )

    def _turned(self, *, right: bool) -> list[Pair]:
        """Return the answered pairs that the change makes right, or wrong.

        A false link that the change's own questions have just found is no lost ground. It moves the cut, or counts
        against the precision.
        """
        if self.before is None:
            return []
        old, new = self._earlier, self.after.entity
        just_found = set() if right else set(self.new_answers.among(self.after.records))
        if not self.new_rules.is_provisional:
            just_found.intersection_update(self._sampled)
        return [
            (one, other)
            for (one, other), match in sorted(self.answered.items())
            if match is not None
            and (old[one] == old[other]) != (new[one] == new[other])
            and (match == (new[one] == new[other])) == right
            and (one, other) not in just_found
        ]
