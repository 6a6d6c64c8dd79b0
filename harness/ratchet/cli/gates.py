"""The two questions that only a person answers."""

import os
import shlex
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ratchet.cli.console import ask, in_terminal, report, say
from ratchet.workspace.errors import SetupError

if TYPE_CHECKING:
    from ratchet.core.gaps import Gap
    from ratchet.gate import Agree
    from ratchet.models.change import Answer, Change, Scope, Target
    from ratchet.workspace.workspace import Workspace

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Agree to the scope. Approval is always a step of its own.")]


def scope_gate(workspace: "Workspace", target: "Target", yes: bool) -> "Agree":
    from ratchet import gate
    from ratchet.models.change import Answer
    from ratchet.review.change import scope_screen

    person = workspace.repo.identity()
    if unseen := workspace.uncommitted_policy():
        say([f"A cycle uses the last commit, so it will not see your changes to {', '.join(unseen[:5])}."], aside=True)

    def agree(gap: "Gap", scope: "Scope") -> Answer:
        say([*scope_screen(target.name, gap, scope, gate.replaced_by(workspace, target)), ""], aside=True)
        if yes:
            return Answer(by=person, how="option")
        if not in_terminal():
            raise SetupError("The scope needs a person's agreement, and there is no terminal to ask in.", "add --yes")
        if not ask("Agree to this scope?"):
            raise SetupError("The scope was not agreed, so nothing was done.")
        return Answer(by=person, how="terminal")

    return agree


def conclude(workspace: "Workspace", change: "Change", as_json: bool, *, offer: bool) -> None:
    """Shows the outcome. With `offer`, a person in a terminal is asked the acceptance gate's question."""
    from ratchet.review.change import change_screen

    findings = change.findings.model_dump(mode="json", exclude={"files", "regime"})
    outcome = {"id": change.attempt.id, "status": change.status, "gap": change.attempt.gap, **findings}
    report({**outcome, "summary": change.attempt.proposal.summary}, change_screen(change), as_json)
    if change.status == "refused":
        raise typer.Exit(1)
    if offer and in_terminal() and not (as_json or change.findings.losses) and ask("\nApprove it now?"):
        accept(workspace, change.attempt.id, [], None, "terminal", as_json)


def accept(
    workspace: "Workspace",
    wanted: str | None,
    waive: list[str],
    reason: str | None,
    how: Literal["terminal", "command"],
    as_json: bool,
) -> None:
    from ratchet import gate, pending, tracks
    from ratchet.workspace.config import locate

    sample = pending.choose(workspace, wanted).attempt.sample
    receipt, commit = gate.approve(workspace, wanted, tracks.examine, answer(workspace, how), waive, reason)
    lines = [f"Approved: {receipt.action} {receipt.name} is commit {commit[:12]}, with receipt {receipt.id}."]
    if receipt.action in ("onboard", "fix"):
        delivery = [locate(sample, workspace.root)] if sample else []
        lines.append(f"Next: ratchet run {shlex.join([receipt.name, *delivery, '--output', f'{receipt.name}.jsonl'])}")
    if workspace.repo.detached:
        say(["HEAD is detached, so this commit is on no branch. Keep it with: git switch -c NAME"], aside=True)
    report({"id": receipt.id, "status": receipt.status, "commit": commit}, lines, as_json)


def answer(workspace: "Workspace", how: Literal["terminal", "command"]) -> "Answer":
    """A person's acceptance. Claude Code marks the shell that it gives an agent, and that shell has no terminal."""
    from ratchet.models.change import Answer

    if os.environ.get("CLAUDECODE") and not in_terminal():
        raise SetupError("Only a person accepts a change, and this is an agent's shell.", "run it in your own terminal")
    return Answer(by=workspace.repo.identity(), how=how)
