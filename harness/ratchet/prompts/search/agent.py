"""Has a read-only agent write candidates from the errors on train."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field

from ratchet.agents import bundled
from ratchet.agents.credentials import describe_connection
from ratchet.agents.usage import Usage
from ratchet.core.change import Effort
from ratchet.prompts.clients.budget import RunBudget
from ratchet.prompts.clients.cache import ReplyCache
from ratchet.prompts.clients.costs import CallCost, estimate_tokens
from ratchet.prompts.digests import json_digest
from ratchet.prompts.search.candidates import PromptCandidate, TrainFeedback, error_line, numbered
from ratchet.prompts.search.mutations import PromptMutator
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.files import Files
from ratchet.workspace.models import Frozen

AGENT = "prompt-mutator"
CANDIDATES_PER_ROUND = 8


class Rewrites(Frozen):
    prompts: list[str]


@dataclass
class AgentMutator(PromptMutator):
    config: AgentConfig
    workspace: Files
    budget: RunBudget
    cache: ReplyCache
    climb_key: str
    """Goes into the cache's key, so that an interrupted climb gets the same candidates and the next climb new ones."""
    usage: Usage = field(default_factory=Usage)
    unknown_candidates = CANDIDATES_PER_ROUND

    def describe_sending(self) -> list[str]:
        return [
            f"the prompt and up to {self.config.records} train rows that it gets wrong, to Claude, each round",
            describe_connection(),
        ]

    def describe_budget(self) -> str:
        return f"the agent ${self.config.dollars:g}, {self.config.turns} turns and {self.config.seconds:g} s"

    @property
    def effort(self) -> Effort:
        return self.usage.effort

    def propose(self, feedback: TrainFeedback) -> list[PromptCandidate]:
        errors = feedback.errors()
        # Reaching a limit is not an error: the best candidate of the earlier rounds still goes on to the holdout.
        if not errors or self.usage.reached_limit(self.config):
            return []
        error_lines = [error_line(error) for error in errors[: self.config.records]]
        files = {"prompt.md": feedback.best.instruction, "errors.jsonl": "\n".join(error_lines)}
        if feedback.best.is_chat:
            files["chat.json"] = feedback.best.text
        request = (
            f"Round {feedback.round}. The prompt misses the best score on {len(errors):,} of {len(feedback.rows):,} "
            f"train rows. Write {CANDIDATES_PER_ROUND} new prompts."
        )
        attachments = [f"<file name={json.dumps(name)}>\n{text}\n</file>" for name, text in files.items()]
        brief = "\n\n".join([request, *attachments])
        key = json_digest(AGENT, self.climb_key, self.config.model, bundled.instructions(AGENT, self.workspace), brief)
        if (answer := self.cache.get(key)) is None:
            answer = self._ask(files, brief)
            self.cache.put(key, answer)
        texts, usage = answer
        self.usage = Usage(**usage)
        return numbered("rewrite", feedback.best, texts[:CANDIDATES_PER_ROUND])

    def _ask(self, files: Mapping[str, str], brief: str) -> tuple[list[str], dict[str, object]]:
        """Return the agent's prompts and its usage so far, as the cache stores them."""
        from ratchet.agents.session import ask_agent  # noqa: PLC0415 - the SDK is slow to import

        self.budget.require(CallCost(calls=1, input_tokens=estimate_tokens(brief)))
        limits = {
            "turns": int(min(self.config.turns, self.usage.turns + self.budget.calls_left)),
            "dollars": min(self.config.dollars, self.usage.dollars + self.budget.dollars_left),
        }
        config = self.config.model_copy(update=limits)
        answer, usage = ask_agent(AGENT, files, brief, Rewrites, config, self.usage, self.workspace)
        self.budget.spent += _cost(usage) - _cost(self.usage)
        return answer.prompts, asdict(usage)


def _cost(usage: Usage) -> CallCost:
    return CallCost(usage.turns, usage.input_tokens, usage.output_tokens, usage.dollars)
