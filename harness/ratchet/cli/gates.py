"""The two questions that only a person answers."""

import os
from typing import Literal

import typer

from ratchet.cli.common import report
from ratchet.cli.console import confirm, in_terminal, say
from ratchet.core import gate, pending, remarks
from ratchet.core.change import Answer, AnyChange, Scope, Target
from ratchet.core.cycle import ScopeGate
from ratchet.core.gaps import Gap
from ratchet.core.track import get_track
from ratchet.core.views.change import review_screen, scope_screen
from ratchet.workspace.errors import SetupError
from ratchet.workspace.workspace import Workspace

MAX_PATHS_NAMED = 5


def scope_gate(workspace: Workspace, yes: bool) -> ScopeGate:
    person = workspace.repo.identity()  # Its absence is found before any data is read.

    def ask(target: Target, gap: Gap, scope: Scope) -> Answer:
        return agree(person, scope_screen(target.name, gap, scope, pending.for_subject(workspace, target)), yes)

    return ask


def agree(person: str, screen: list[str], yes: bool) -> Answer:
    """Show a scope, and return the person's agreement. Raise a `SetupError` if there is none."""
    say([*screen, ""], stderr=True)
    if yes:
        return Answer(by=person, how="option")
    if not in_terminal():
        raise SetupError("The scope needs a person's agreement, and there is no terminal to ask in.", "add --yes")
    if not confirm("Agree to this scope?"):
        raise SetupError("The scope was not agreed, so nothing was done.")
    return Answer(by=person, how="terminal")


def note_uncommitted_inputs(workspace: Workspace, track: str, name: str, except_for: str = "") -> None:
    if paths := [path for path in get_track(track).uncommitted_inputs(workspace, name) if path != except_for]:
        named = ", ".join(paths[:MAX_PATHS_NAMED])
        say([f"This uses the last commit, so it will not see your changes to {named}."], stderr=True)


def show_outcome(workspace: Workspace, change: AnyChange, as_json: bool, *, offer_approval: bool) -> None:
    """Show the review. With `offer_approval`, a person in a terminal is then asked whether to approve."""
    attempt = change.attempt
    evidence = change.evidence.model_dump(mode="json", exclude={"files", "regime"})
    outcome = {"id": attempt.id, "status": change.status, "gap": attempt.gap, **evidence}
    words = {"summary": attempt.proposal.summary, "questions": attempt.proposal.questions, "advice": attempt.advice}
    words["remarks"] = remarks.about(workspace, attempt)
    # A track's own key keeps its name, and the proposer's words make way.
    words = {f"proposer_{key}" if key in outcome else key: said for key, said in words.items()}
    report(outcome | words, review_lines(workspace, change), as_json)
    if change.status == "refused":
        raise typer.Exit(1)
    is_ready = not change.evidence.losses and not change.evidence.lack()
    can_ask = offer_approval and in_terminal() and not as_json and is_ready
    if can_ask and confirm("\nApprove it now?", "The change is still pending."):
        approve(workspace, attempt.id, acceptance(workspace, "terminal"), [], None, as_json)


def review_lines(workspace: Workspace, change: AnyChange) -> list[str]:
    return review_screen(change, remarks.about(workspace, change.attempt))


def approve(
    workspace: Workspace, wanted: str | None, answer: Answer, waive: list[str], reason: str | None, as_json: bool
) -> None:
    change, commit = gate.approve(workspace, wanted, answer, waive, reason)
    attempt = change.attempt
    lines = [f"Approved: {attempt.action} {attempt.name} is commit {commit[:12]}, with receipt {attempt.id}."]
    if next_step := get_track(attempt.track).views.next_step(workspace, attempt):
        lines.append(f"Next: {next_step}")
    if workspace.repo.is_detached:
        say(["HEAD is detached, so this commit is on no branch. Keep it with: git switch -c NAME"], stderr=True)
    report({"id": attempt.id, "status": "approved", "commit": commit}, lines, as_json)


def acceptance(workspace: Workspace, how: Literal["terminal", "command"] = "command") -> Answer:
    require_person("Only a person accepts a change")
    return Answer(by=workspace.repo.identity(), how=how)


def require_person(rule: str) -> None:
    """Claude Code marks the shell that it gives an agent, and that has no terminal."""
    if os.environ.get("CLAUDECODE") and not in_terminal():
        raise SetupError(f"{rule}, and this is an agent's shell.", "run it in your own terminal")
