"""The prompt track's views, as the core asks for them."""

from collections.abc import Mapping

from ratchet.core.change import Attempt
from ratchet.core.track import ReviewText, Views
from ratchet.prompts.evidence import PromptEvidence, PromptReceipt
from ratchet.prompts.views.climb import result_sections, warning_lines
from ratchet.prompts.views.figures import SCORE_NAMES, TEST_NAMES, format_gain, format_score, format_spend


class PromptViews(Views[PromptEvidence, PromptReceipt]):
    template = "ratchet.prompts.views:macros.html"
    template_globals: Mapping[str, object] = {
        "score": format_score,
        "gain": format_gain,
        "spend": format_spend,
        "SCORE_NAMES": SCORE_NAMES,
        "TEST_NAMES": TEST_NAMES,
    }

    def review(self, attempt: Attempt, evidence: PromptEvidence) -> ReviewText:
        if evidence.prompt is None:
            return ReviewText([])
        return ReviewText(result_sections(evidence.prompt), warnings=warning_lines(evidence.prompt.warnings))

    def receipt_sections(self, receipt: PromptReceipt) -> list[list[str]]:
        if receipt.prompt is None:
            return []
        return [warning_lines(receipt.prompt.warnings), *result_sections(receipt.prompt)]
