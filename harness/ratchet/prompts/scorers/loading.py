"""Makes the scorer that a prompt's config names."""

from ratchet.prompts.clients.endpoint import Endpoint
from ratchet.prompts.config import PromptConfig
from ratchet.prompts.dataset.rows import LabelledRow
from ratchet.prompts.model_config import ModelConfig
from ratchet.prompts.scorers.answers import is_tool_call, read_json
from ratchet.prompts.scorers.custom import CustomScorer
from ratchet.prompts.scorers.json_fields import JsonScorer
from ratchet.prompts.scorers.judge import JudgeScorer
from ratchet.prompts.scorers.scorer import AbsoluteErrorScorer, ExactScorer, ReplyScorer
from ratchet.prompts.user_functions import load_function
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files


def load_scorer(config: PromptConfig, files: Files, rows: list[LabelledRow]) -> ReplyScorer:
    if config.score in ("exact", "json"):
        _require_tool_names(config.model, rows)
        return ExactScorer(rows) if config.score == "exact" else JsonScorer(rows)
    if config.score == "absolute-error":
        return AbsoluteErrorScorer(rows)
    if config.score == "judge":
        return JudgeScorer(rows, config.judge, Endpoint.for_work("judge", config.judge.model, config.model, files))
    return CustomScorer(rows, load_function(files, config.score), *config.score_range)


def _require_tool_names(model: ModelConfig | None, rows: list[LabelledRow]) -> None:
    if model is None or not model.chooses_among_tools:
        return
    for row in rows:
        if isinstance(label := read_json(row.label), dict) and not is_tool_call(label):
            raise InputError(
                f"The model chooses among tools, and the label of row {row.id!r} does not say which is right.",
                'write it as {"name": TOOL, "arguments": {...}}',
            )
