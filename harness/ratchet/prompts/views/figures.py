"""Formats the figures that the terminal and the pages share."""

from ratchet.core.views.text import count
from ratchet.prompts.results import Metric, ModelSpend

TEST_NAMES = {"mcnemar": "exact McNemar", "sign-flip": "sign-flip over units"}
SCORE_NAMES = {"exact": "accuracy", "absolute-error": "mean absolute error", "custom": "mean score"}


def format_score(metric: Metric, mean: float) -> str:
    if metric == "exact":
        return f"{mean:.1%}"
    if metric == "absolute-error":
        # An error is shown as people know it, without the minus that makes higher better.
        return f"{abs(mean):.3f}"
    return f"{mean:.3f}"


def format_gain(metric: Metric, gain: float) -> str:
    return f"{gain * 100:+.1f}" if metric == "exact" else f"{gain:+.3f}"


def format_spend(spend: ModelSpend) -> str:
    cost = "" if spend.cost_usd is None else f", ${spend.cost_usd:.4f}"
    tokens = count(spend.input_tokens + spend.output_tokens, "token")
    return f"{count(spend.calls, 'call')}, {tokens}{cost}; {spend.cached:,} from the cache"
