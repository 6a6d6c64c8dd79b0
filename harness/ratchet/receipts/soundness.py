"""What can be held against a receipt with no data at all: it must tell a story that the gate could have let through."""

from ratchet.judge import altered_fields, losses
from ratchet.models.proof import alpha_at
from ratchet.receipts.statement import Receipt


def faults(receipt: Receipt) -> list[str]:
    if not receipt.landed:
        return []
    if receipt.decision is None or receipt.after is None or receipt.reasons:
        return ["It has landed without a person's decision, without figures, or over a refusal."]
    found = [*_counts(receipt)]
    own = receipt.after.sources.get(receipt.name)
    if own and {f"{receipt.name}.{one.field}:{one.kind}" for one in own.warnings} - {*receipt.decision.over_warnings}:
        found.append("Its decision leaves out a warning that stood.")
    if receipt.status == "approved":
        found += _steps(receipt) + _proof(receipt)
        if losses(receipt.before, receipt.after, altered_fields(receipt.trace)) != receipt.decision.waived:
            found.append("Its figures show other losses than those that were waived.")
    return found


def _counts(receipt: Receipt) -> list[str]:
    sides = (side for side in (receipt.before, receipt.after) if side)
    return [
        f"The counts of {name}.{field} do not add up to its records."
        for side in sides
        for name, score in (*side.sources.items(), *side.samples.items())
        for field, counts in score.fields.items()
        if counts.produced + counts.empty + counts.dropped + counts.failed != score.records
    ]


def _steps(receipt: Receipt) -> list[str]:
    found = []
    for step in receipt.steps:
        if step.before != receipt.regime.files.get(step.path):
            found.append(f"Its step for {step.path} starts from another version than the one that was scored.")
        adapter = step.path.startswith("adapters/") and step.path.endswith(".toml")
        scored = step.after is None or (receipt.after is not None and receipt.name in receipt.after.sources)
        if adapter and not (step.path == f"adapters/{receipt.name}.toml" and scored):
            found.append(f"It has a step for {step.path}, which it did not score.")
    return found


def _proof(receipt: Receipt) -> list[str]:
    if receipt.track != "prompt" or (receipt.action == "undo" and receipt.revises):
        return []
    evidence = receipt.prompt
    if not (evidence and evidence.look and evidence.proof and evidence.finalist and receipt.after):
        return ["It changes a prompt without a look at the holdout that passed."]
    if not evidence.proof.p <= evidence.look.alpha == alpha_at(evidence.look.k):
        return ["Its p does not meet the level of its look."]
    if [step.after for step in receipt.steps] != [evidence.finalist.sha256]:
        return ["It lands another prompt than its finalist."]
    if evidence.scores != (receipt.before.prompts.get(receipt.name), receipt.after.prompts.get(receipt.name)):
        return ["Its scores are not those of its evidence."]
    return []
