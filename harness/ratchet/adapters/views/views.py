"""The adapter track's views, as the core asks for them."""

import shlex
from collections.abc import Mapping, Sequence

from ratchet.adapters.evaluation.judge import describe_loss
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.views.examples import describe_examples
from ratchet.adapters.views.gain import describe_gain
from ratchet.adapters.views.previews import flow_lines, record_text
from ratchet.adapters.views.review import describe_difference, place_of, review_text, sent_row_of
from ratchet.adapters.views.rows import accounts, flow, item_notes
from ratchet.adapters.views.scores import YIELD_HEADINGS, all_fields, gold_moves, warning_lines, yield_change
from ratchet.core.change import Attempt, Loss
from ratchet.core.track import ReviewText, Views
from ratchet.core.views.text import labelled, paragraphs, table
from ratchet.workspace import config
from ratchet.workspace.workspace import Workspace


class AdapterViews(Views[AdapterEvidence, AdapterReceipt]):
    template = "ratchet.adapters.views:macros.html"
    template_globals: Mapping[str, object] = {
        function.__name__: function
        for function in (
            accounts,
            describe_difference,
            describe_examples,
            flow,
            gold_moves,
            item_notes,
            place_of,
            record_text,
            sent_row_of,
        )
    }

    def review(self, attempt: Attempt, evidence: AdapterEvidence) -> ReviewText:
        return review_text(attempt, evidence)

    def receipt_sections(self, receipt: AdapterReceipt) -> list[list[str]]:
        deliveries = receipt.regime.deliveries(receipt.name) + receipt.regime.deliveries(receipt.name, in_sample=True)
        inputs = [("Data", f"{file.name}, BLAKE3 {file.blake3[:12]}") for file in deliveries]
        if receipt.examples:
            inputs.append(("Examples", describe_examples(receipt.examples)))
        sections = [labelled(inputs, 14)]
        for name in dict.fromkeys([receipt.name, *(trace.source for trace in receipt.trace)]):
            for label, in_sample in ((name, False), (f"{name} (sample)", True)):
                before = receipt.before.score(name, in_sample=in_sample)
                if receipt.after and (after := receipt.after.score(name, in_sample=in_sample)):
                    sections.append(flow_lines(before, after, label))
                    sections.append(_score_change(label, before, after) + warning_lines(name, after.warnings))
        return sections

    def describe_gain(self, attempt: Attempt, evidence: AdapterEvidence) -> str:
        return describe_gain(attempt.name, evidence)

    def describe_loss(self, loss: Loss) -> str:
        return describe_loss(loss)

    def next_step(self, workspace: Workspace, attempt: Attempt) -> str | None:
        if attempt.action not in ("onboard", "fix"):
            return None
        delivery = [config.locate(attempt.sample, workspace.root)] if attempt.sample else []
        return shlex.join(["ratchet", "run", attempt.name, *delivery, "--output", f"{attempt.name}.jsonl"])

    def report(self, workspace: Workspace, receipts: Sequence[AdapterReceipt]) -> object:
        from ratchet.adapters.views.report import source_report  # noqa: PLC0415 - it loads polars

        return source_report(workspace, receipts)


def _score_change(label: str, before: SourceScore | None, after: SourceScore) -> list[str]:
    rows = [[label, "column", *YIELD_HEADINGS]]
    for field in all_fields(before, after):
        rows.append([f"  {field}", after.mapping.get(field, "")[:24], *yield_change(before, after, field)])
    gold = [f"  {measure} {was} -> {now}" for measure, was, now in gold_moves(before, after)]
    return table(rows, left=2, fit=True) + paragraphs(item_notes(after), "", "  ") + gold
