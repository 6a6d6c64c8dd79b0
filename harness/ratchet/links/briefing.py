"""What agents are told of the links. They see no answer of the sample, and nothing of gold."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from ratchet.core.briefing import Briefing, quoted
from ratchet.core.change import Scope
from ratchet.links.baseline import baseline, load_rules
from ratchet.links.brief import LinkBrief
from ratchet.links.dataset import Dataset
from ratchet.links.evidence import LinkEvidence, Measures
from ratchet.links.gaps import gaps_in_rules
from ratchet.links.matching.clustering import margins
from ratchet.links.matching.signs import SIGNS
from ratchet.links.measuring import Measurement
from ratchet.links.rules import RULES, LinkRules
from ratchet.links.views import figures
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import InMemory, read_text

MAX_VALUE = 200
REACH = 0.2
"""The pairs that are shown have scores up to this far from their cut."""


@dataclass
class LinkBriefing(Briefing[LinkEvidence]):
    @property
    def retold(self) -> list[str]:
        return [RULES]

    def results(self, evidence: LinkEvidence) -> list[str]:
        """Counts alone, so that tries show no record beyond those that the person agreed to send."""
        return _counts(evidence)

    def for_reviewer(self, evidence: LinkEvidence) -> str:
        return f"{self.text}\n\n{super().for_reviewer(evidence)}"


def most_that_is_sent(config: AgentConfig) -> list[str]:
    return [
        f"{RULES} with the ids of its settled pairs, counts, and up to {config.records} records of the linked sources"
    ]


def prepare_briefing(brief: LinkBrief, scope: Scope, config: AgentConfig) -> LinkBriefing:
    rules, text = baseline(brief.dataset, brief.files), read_text(brief.files, RULES)
    if rules is None or text is None or rules != load_rules(brief.files):
        raise InputError(f"An agent edits {RULES}, and there is none that fits the sources.", "ratchet link")
    measurement = Measurement(brief.dataset, None, rules)
    gaps = [gap.message for gap in gaps_in_rules(brief.dataset, brief.files)]
    sections = {
        "The goal": [quoted(goal) for goal in filter(None, [brief.goal, *gaps])]
        or ["Make the rules better, if you can."],
        "The signs": [f"- `{name}`: {description}" for name, description in SIGNS.items()],
        "The fields that can be compared": [quoted(list(measurement.after.records.fields))],
        "What the rules give now": _counts(measurement.measures),
        "Pairs near their cut": _near_pairs(brief.dataset, rules, config.records // 2),
        RULES: [text],
    }
    written = "\n\n".join("\n".join([f"## {title}", *lines]) for title, lines in sections.items())
    folder = files(__package__).joinpath("agents")
    roles = {f"agents/{role}.md": folder.joinpath(f"{role}.md").read_bytes() for role in ("implementer", "reviewer")}
    return LinkBriefing(written, {RULES: text}, most_that_is_sent(config), InMemory(roles))


def _counts(measures: Measures) -> list[str]:
    if measures.after is None or measures.difference is None:
        return []
    return [
        *(f"{label}: {text}" for label, text in figures.facts(measures) if label in ("Entities", "Links")),
        *(quoted(row) for row in (*figures.source_rows(measures.after), *figures.link_rows(measures))),
        f"The largest entities have {quoted(measures.after.largest)} records.",
        *(
            f"Linked records differ in {quoted(field)}, in {counts}."
            for field, counts in figures.conflicts(measures.after)
        ),
        *(
            f"It rewrites {quoted(field)} in {number:,} entities."
            for field, number in measures.difference.rewritten.items()
        ),
    ]


def _near_pairs(dataset: Dataset, rules: LinkRules, most: int) -> list[str]:
    linking, scored = dataset.link(rules), dataset.scores(rules).sort("score", "left", "right")
    near = scored.filter(np.abs(margins(scored, rules)) <= REACH)
    lines = []
    for row in near[np.unique(np.linspace(0, near.height - 1, min(most, near.height)).astype(int))].to_dicts():
        shown = [linking.records.show(row[side]) for side in ("left", "right")]
        records = [
            {"source": one.source, "values": {key: text[:MAX_VALUE] for key, text in one.values.items()}}
            for one in shown
        ]
        is_linked = bool(linking.entity[row["left"]] == linking.entity[row["right"]])
        lines.append(quoted({"score": round(row["score"], 3), "linked": is_linked, "records": records}))
    return lines
