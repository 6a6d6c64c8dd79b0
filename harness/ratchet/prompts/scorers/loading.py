"""Makes the scorer that a prompt's config names."""

from ratchet.prompts.config import PromptConfig
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.scorers.scorer import ReplyScorer, absolute_error_scorer, custom_scorer, exact_scorer
from ratchet.prompts.user_functions import load_function
from ratchet.workspace.files import Files


def load_scorer(config: PromptConfig, files: Files, rows: list[LabelledRow]) -> ReplyScorer:
    if config.score == "exact":
        return exact_scorer(rows)
    if config.score == "absolute-error":
        return absolute_error_scorer(rows)
    return custom_scorer(rows, load_function(files, config.score), *config.score_range)
