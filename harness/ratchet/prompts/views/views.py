"""The prompt track's views, as the core asks for them."""

from collections.abc import Mapping

from ratchet.core.change import Attempt, Loss
from ratchet.core.track import ReviewText, Views
from ratchet.prompts.evidence import UNMEASURED, PromptEvidence, PromptReceipt
from ratchet.prompts.views import figures
from ratchet.prompts.views.climb import result_sections, warning_lines


class PromptViews(Views[PromptEvidence, PromptReceipt]):
    template = "ratchet.prompts.views:macros.html"
    template_globals: Mapping[str, object] = {
        "score": figures.format_score,
        "gain": figures.format_gain,
        "figures": figures,
    }

    def review(self, attempt: Attempt, evidence: PromptEvidence) -> ReviewText:
        if evidence.prompt is None:
            return ReviewText([])
        return ReviewText(result_sections(evidence.prompt), warnings=warning_lines(figures.warnings(evidence.prompt)))

    def receipt_sections(self, receipt: PromptReceipt) -> list[list[str]]:
        if receipt.prompt is None:
            return []
        return [warning_lines(receipt.prompt.warnings), *result_sections(receipt.prompt)]

    def describe_loss(self, loss: Loss) -> str:
        if loss.measure == UNMEASURED:
            return f"{loss.source} uses the same files, and this change to them has not been measured on it."
        style = ".1%" if loss.measure.startswith("recall") else ".3f"
        fall = f"from {loss.before:{style}} to {loss.after:{style}}"
        return f"{loss.key}: its {loss.measure} falls {fall}, which is more than chance explains."
