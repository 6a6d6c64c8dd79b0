"""The links track's views, as the core asks for them."""

from collections.abc import Mapping, Sequence

from ratchet.core.change import Attempt, Loss
from ratchet.core.receipts import store
from ratchet.core.track import ReviewText, Views
from ratchet.core.views.text import count, labelled, paragraphs, table
from ratchet.links.evidence import LinkEvidence, LinkReceipt, Measures
from ratchet.links.judge import describe_loss
from ratchet.links.rules import RULES
from ratchet.links.views import figures
from ratchet.workspace.workspace import Workspace


class LinkViews(Views[LinkEvidence, LinkReceipt]):
    template = "ratchet.links.views:macros.html"
    template_globals: Mapping[str, object] = {"figures": figures}

    def review(self, attempt: Attempt, evidence: LinkEvidence) -> ReviewText:
        from ratchet.links.views.examples import example_sections  # noqa: PLC0415 - it loads rich

        if evidence.after is None:
            return ReviewText([])
        return ReviewText(
            [*_figure_sections(evidence), *example_sections(evidence)],
            size=count(evidence.after.records, "record"),
            warnings=paragraphs(evidence.warnings.values(), "Warning: ", "  "),
            summary=_summary(evidence),
            advice=_advice(evidence),
        )

    def receipt_sections(self, receipt: LinkReceipt) -> list[list[str]]:
        conflicts = figures.conflicts(receipt.after) if receipt.after else []
        answers = [f"It keeps {count(len(receipt.answers), 'new answer')}."] if receipt.answers else []
        listed = [f"  {line}" for line in table(conflicts, left=2)] if conflicts else []
        return [*_figure_sections(receipt), ["Linked records differ in", *listed] if listed else [], answers]

    def describe_loss(self, loss: Loss) -> str:
        return describe_loss(loss)

    def next_step(self, workspace: Workspace, attempt: Attempt) -> str | None:
        return None if RULES in attempt.removes else "ratchet merge --output merged.jsonl --entities entities.csv"

    def report(self, workspace: Workspace, receipts: Sequence[LinkReceipt]) -> LinkReceipt | None:
        """Return the receipt of the rules that are in force."""
        landed = store.landed(receipts)
        return landed[-1] if landed and landed[-1].after else None


def _figure_sections(measures: Measures) -> list[list[str]]:
    if measures.after is None:
        return []
    links = figures.link_rows(measures)
    return [
        labelled(figures.facts(measures), 11),
        table(figures.source_rows(measures.after), left=2),
        table(links, fit=True) if links else [],
    ]


def _summary(evidence: LinkEvidence) -> list[str]:
    difference = evidence.difference
    assert difference
    counts = {"joined": difference.joined, "split": difference.split}
    phrases = [f"{count(number, 'link')} {verb}" for verb, number in counts.items() if number]
    if difference.rewritten:
        phrases.append(f"{count(sum(difference.rewritten.values()), 'merged value')} rewritten")
    if evidence.answers:
        phrases.append(count(len(evidence.answers), "new answer"))
    return phrases


def _advice(evidence: LinkEvidence) -> list[str]:
    lost = [
        f"--allow-loss {reason.source}.{reason.field}" for reason in evidence.reasons if reason.code == "regression"
    ]
    return [f"If the loss is right, run it again with {' '.join(lost)}"] if lost else []
