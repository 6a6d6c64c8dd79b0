"""Picks who proposes, and takes the cycle as far as the acceptance gate."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ratchet.cli.console import report
from ratchet.cli.gates import conclude, scope_gate
from ratchet.workspace.errors import EvidenceError, InputError

if TYPE_CHECKING:
    from ratchet.adapters.brief import Overrides
    from ratchet.cycle import Cycle
    from ratchet.models.change import Target
    from ratchet.proposers.proposer import Proposer
    from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class Request:
    workspace: "Workspace"
    target: "Target"
    overrides: "Overrides"
    allow_loss: list[str]
    yes: bool
    as_json: bool

    def carry_out(self, who: str | None, edits: Path | None, worktree: bool, step: str | None) -> None:
        if step is None:
            self.finish(self._proposer(who, edits, worktree))
        elif who or worktree or (step == "brief") == bool(edits):
            raise InputError(
                "--subagent check and submit need --edits, and brief takes none.", "leave --proposer and --worktree out"
            )
        else:
            self._relay(step, edits)

    def finish(self, proposer: "Proposer") -> None:
        conclude(self.workspace, self._cycle(proposer).finish(), self.as_json, offer=not self.yes)

    def _cycle(self, proposer: "Proposer") -> "Cycle":
        from ratchet.cycle import Cycle

        agree = scope_gate(self.workspace, self.target, self.yes)
        return Cycle(self.workspace, self.target, proposer, agree, self.overrides, self.allow_loss)

    def _proposer(self, who: str | None, edits: Path | None, worktree: bool) -> "Proposer":
        from ratchet.adapting import submissions
        from ratchet.proposers.proposer import Matcher, Ready
        from ratchet.workspace.config import load_config

        steered = who or self.overrides.pins or self.overrides.settings or self.overrides.read
        if sum(map(bool, (steered, edits, worktree))) > 1:
            raise InputError(
                "--edits and --worktree each bring the whole change.",
                "use neither with the other, --proposer, --map, --set or --read",
            )
        if edits:
            return Ready(submissions.from_file(edits))
        if worktree:
            return Ready(submissions.from_worktree(self.workspace, self.target.name), "person")
        config = load_config(self.workspace.repo.head())
        if (who or config.proposer) == "matcher":
            return Matcher()
        from ratchet.proposers.claude.implementer import Implementer

        return Implementer(config.agent)

    def _relay(self, step: str, edits: Path | None) -> None:
        """One step of a cycle that Claude Code orchestrates. Only `submit` reads gold, and it ends the briefing."""
        from ratchet.adapting import submissions
        from ratchet.adapting.handover import Handover
        from ratchet.core.proposal import Proposal
        from ratchet.proposers.claude.implementer import Subagent
        from ratchet.workspace.config import load_config

        config = load_config(self.workspace.repo.head()).agent
        handover = Handover(self.workspace.root, self.target.name)
        proposal, retries = (submissions.from_file(edits), handover.retries()) if edits else (Proposal(edits=[]), [])
        subagent = Subagent(config, proposal, retries)
        if step == "check" and len(retries) >= config.attempts:
            raise EvidenceError(
                f"All {config.attempts} attempts have been refused.", "--subagent submit, for a receipt"
            )
        cycle = self._cycle(subagent)
        if step == "brief":
            handover.open(subagent.briefing)
            report({"brief": str(handover.brief)}, [f"The brief is {handover.brief}"], self.as_json)
        elif step == "submit":
            change = cycle.finish()
            handover.close()
            conclude(self.workspace, change, self.as_json, offer=False)
        elif reasons := cycle.feedback(proposal):
            handover.refuse(proposal, reasons)
            left = config.attempts - len(retries) - 1
            lines = [*(f"{one.code}: {one.message}" for one in reasons), f"Added to the brief. Attempts left: {left}."]
            report({"reasons": reasons, "attempts_left": left}, lines, self.as_json)
            raise typer.Exit(1)
        else:
            report({"reasons": []}, ["Nothing speaks against these edits without gold."], self.as_json)
