"""What the review and a receipt say of a change's examples."""

import shlex

from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.examples.outcome import ExampleCounts
from ratchet.core.change import Attempt
from ratchet.core.views.text import inline, wrapped


def describe_examples(counts: ExampleCounts) -> str:
    parts = [f"{counts.count:,}"]
    if counts.missed is not None:
        parts.append(f"of which it gives {counts.count - counts.missed:,}")
    if counts.missed_before is not None:
        parts.append(f"and the adapter before it {counts.count - counts.missed_before:,}")
    return f"{', '.join(parts)}; SHA-256 {counts.sha256[:12]}"


def example_advice(attempt: Attempt, evidence: AdapterEvidence) -> list[str]:
    """Say where the differences are, and how to go on from a draft that was refused for them."""
    outcome = evidence.examples
    if outcome is None or outcome.differences is None:
        return []
    lines = ["", "Every difference is listed in:", f"  {inline(outcome.differences)}"]
    if outcome.draft is None:
        return lines + wrapped("Edit the adapter, and submit it with --worktree and the same --example.")
    words = ["ratchet", attempt.action]
    words += [attempt.location, "--name", attempt.name] if attempt.location else [attempt.name]
    words += ["--sample", attempt.sample] if attempt.sample else []
    for key in attempt.scope.allow_loss:
        words += ["--allow-loss", key]
    return [
        *lines,
        *wrapped("If the examples are the ones in error, take the draft as it is. In the workspace's folder:"),
        f"  {inline(shlex.join(['cp', '-R', f'{outcome.draft}/.', '.']))}",
        f"  {inline(shlex.join([*words, '--worktree']))}",
        *wrapped("Otherwise edit the adapter between those two commands, and add --example to the second."),
    ]
