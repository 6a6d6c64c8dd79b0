"""Decides on a change to the rules. It takes values, and returns reasons."""

from ratchet.core.change import Attempt, Loss
from ratchet.core.proposal import Reason
from ratchet.core.views.text import count
from ratchet.links.evidence import GOOD_PRECISION, Measures
from ratchet.links.rules import RULES, LinkRules

MAX_SHARE_OF_LARGEST = 0.5
MIN_LINKS_TO_WARN = 100


def beyond_an_agent(old: LinkRules | None, new: LinkRules) -> list[Reason]:
    """An agent that could settle pairs, or drop a source, would choose what its links are judged on."""
    keys = [key for key, value in new.decisions.items() if value != (old.decisions[key] if old else [])]
    messages = [f"Only a person may change `{key}` in {RULES}." for key in keys]
    if old and set(old.sources) - set(new.sources):
        messages.append(f"Only a person may take a source out of {RULES}.")
    return [Reason(code="out-of-scope", message=message) for message in messages]


def judge(attempt: Attempt, measures: Measures, *, has_other_effect: bool) -> tuple[list[Reason], list[Loss]]:
    """Return the reasons to refuse, and the losses that the scope allows.

    `has_other_effect` says that the change brings evidence or a decision, even if no record differs for it.
    """
    losses = measures.lost_ground()
    reasons = [
        Reason(code="regression", message=describe_loss(loss), source=loss.source, field=loss.field)
        for loss in losses
        if not loss.is_within(attempt.scope.allow_loss)
    ]
    before, after, difference = measures.before, measures.after, measures.difference
    is_idle = before and after and difference and before.blake3 == after.blake3 and not difference.rewritten
    if is_idle and not has_other_effect:
        reasons.append(Reason(code="no-progress", message="No link and no merged value would change."))
    return reasons, [loss for loss in losses if loss.is_within(attempt.scope.allow_loss)]


def warnings_on(measures: Measures) -> dict[str, str]:
    warnings = {}
    if measures.precision is not None and measures.precision < GOOD_PRECISION:
        warnings["false-links"] = (
            f"Only {measures.precision:.0%} of the links that were judged are right. A higher cut makes fewer."
        )
    after = measures.after
    if after and not after.links:
        warnings["no-links"] = "These rules link nothing, so each record is an entity of its own."
    if after and after.links >= MIN_LINKS_TO_WARN:
        share = sum(size * (size - 1) // 2 for size in after.largest) / after.links
        if share > MAX_SHARE_OF_LARGEST:
            warnings["large-entities"] = (
                f"The largest entities hold {share:.0%} of the links, so the precision says little of the others."
            )
    return warnings


def describe_loss(loss: Loss) -> str:
    if loss.field == "answers":
        return f"{loss.key}: the rules now get {count(int(loss.before), 'answered pair')} wrong that they had right."
    if loss.field == "precision":
        return f"{loss.key}: only {loss.after:.0%} of the judged links that it adds are right."
    return f"{loss.key}: F1 on gold falls from {loss.before:.4f} to {loss.after:.4f}."
