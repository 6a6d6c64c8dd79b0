"""The prompt track's views, as the core asks for them."""

from collections.abc import Mapping

from ratchet.core.change import Attempt
from ratchet.core.track import ReviewText, Views
from ratchet.prompts.evidence import PromptEvidence, PromptReceipt
from ratchet.prompts.views.climb import SCORES, TESTS, evidence_sections, gain, score, spent, warning_section


class PromptViews(Views[PromptEvidence, PromptReceipt]):
    template = "ratchet.prompts.views:macros.html"
    template_globals: Mapping[str, object] = {
        "score": score,
        "gain": gain,
        "spent": spent,
        "SCORES": SCORES,
        "TESTS": TESTS,
    }

    def review(self, attempt: Attempt, evidence: PromptEvidence) -> ReviewText:
        if evidence.prompt is None:
            return ReviewText([])
        return ReviewText(evidence_sections(evidence.prompt), warnings=warning_section(evidence.prompt))

    def receipt_sections(self, receipt: PromptReceipt) -> list[list[str]]:
        if receipt.prompt is None:
            return []
        return [warning_section(receipt.prompt), *evidence_sections(receipt.prompt)]
