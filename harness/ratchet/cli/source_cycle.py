"""What `onboard`, `fix` and `retire` share: their options, the choice of proposer, and the cycle on a source."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.proposers import named_proposer, prepare_briefing, read_edits, worktree_edits
from ratchet.adapters.subject import open_source
from ratchet.agents.handover import Handover
from ratchet.agents.implementer import Subagent
from ratchet.cli.common import report, split_option
from ratchet.cli.console import can_ask_questions, say, waiting_for_person
from ratchet.cli.gates import note_uncommitted_inputs, scope_gate, show_outcome
from ratchet.core.change import Target
from ratchet.core.cycle import Cycle, begin_cycle
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Proposer, ReadyEdits
from ratchet.readers.options import LIST_OPTIONS
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import EvidenceError, InputError
from ratchet.workspace.workspace import Workspace

ProposerOption = Annotated[
    Literal["matcher", "claude"] | None,
    typer.Option("--proposer", help="The matcher, unless ratchet.toml says otherwise."),
]
MapOption = Annotated[
    list[str] | None, typer.Option("--map", metavar="COLUMN=FIELD", help="Pin a pair; COLUMN= leaves a column out.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="FIELD.KEY=VALUE", help="Set an option of a field's rule.")
]
ReadOption = Annotated[list[str] | None, typer.Option("--read", metavar="KEY=VALUE", help="Set how the file is read.")]
EditsOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Submit ready edits; - is standard input.")]
WorktreeOption = Annotated[bool, typer.Option("--worktree", help="Submit your uncommitted edits to the adapter.")]
SubagentOption = Annotated[
    Literal["brief", "check", "submit"] | None,
    typer.Option("--subagent", help="For the /ratchet skill: write the brief, check --edits without gold, or submit."),
]
ExampleOption = Annotated[
    Path | None, typer.Option("--example", metavar="FILE", help="Right records, which the change must give.")
]
GoalOption = Annotated[str, typer.Option(metavar="TEXT", help="What the agent should achieve.", show_default=False)]


def parse_overrides(
    pins: list[str] | None, settings: list[str] | None, reading: list[str] | None, only: str | None, goal: str
) -> Overrides:
    overrides = Overrides(only=only, goal=goal)
    for text in pins or []:
        # A header may hold an equals sign, and a field's name hardly will.
        column, name = split_option(text, "--map COLUMN=FIELD", at_last=True)
        overrides.pins.setdefault(column, [])
        if name:
            overrides.pins[column].append(name)
    for text in settings or []:
        name, key, value = _split_setting(text)
        overrides.settings.setdefault(name, {})[key] = value
    for text in reading or []:
        key, option = split_option(text, "--read KEY=VALUE")
        is_repeated_list = key in LIST_OPTIONS and key in overrides.read
        overrides.read[key] = f"{overrides.read[key]},{option}" if is_repeated_list else option
    return overrides


def with_examples(
    overrides: Overrides, workspace: Workspace, name: str, path: Path | None, *, with_edited_schema: bool = False
) -> Overrides:
    if path is None:
        return overrides
    from ratchet.adapters.examples.admission import admit_examples  # noqa: PLC0415 - few cycles have examples

    return replace(overrides, examples=admit_examples(workspace, name, path, with_edited_schema=with_edited_schema))


def _split_setting(text: str) -> tuple[str, str, str]:
    """Return the field, key and value of a `--set`. A field may have dots, and of the keys only `lookup.CELL` does.

    A name that has `=` or `.lookup` in it is written in double quotes.
    """
    form = "--set FIELD.KEY=VALUE"
    if quoted := re.fullmatch(r'"([^"]+)"\.([^=]+)=(.*)', text, re.DOTALL):
        return quoted[1], quoted[2], quoted[3]
    option, value = split_option(text, form)
    name, is_lookup, cell = option.partition(".lookup.")
    if is_lookup:
        return name, f"lookup.{cell}", value
    name, key = split_option(option, form, ".", at_last=True)
    return name, key, value


@dataclass(frozen=True)
class SourceRequest:
    """What a person has asked to be done to a source."""

    workspace: Workspace
    target: Target
    yes: bool
    as_json: bool
    overrides: Overrides = field(default_factory=Overrides)
    allow_loss: list[str] = field(default_factory=list)

    def run(self, proposer: str | None, edits: Path | None, worktree: bool, subagent_step: str | None) -> None:
        if subagent_step is None:
            self.run_with(self._choose_proposer(proposer, edits, worktree))
        elif proposer or worktree or (subagent_step == "brief") == bool(edits):
            raise InputError(
                "--subagent check and submit need --edits, and brief takes none.", "leave --proposer and --worktree out"
            )
        else:
            self._run_subagent_step(subagent_step, edits)

    def run_with(self, proposer: Proposer[Brief]) -> None:
        cycle = self._begin(proposer)
        if proposer.kind == "matcher" and not (self.yes or self.as_json) and can_ask_questions():
            cycle = self._with_answers(cycle)
        show_outcome(self.workspace, cycle.run(), self.as_json, offer_approval=not self.yes)

    def _with_answers(self, cycle: Cycle[Brief, AdapterEvidence]) -> Cycle[Brief, AdapterEvidence]:
        """Let the matcher ask, and return the cycle that judges its proposal. A wider scope is agreed again."""
        from ratchet.adapters.questions.interview import interview  # noqa: PLC0415 - it loads the matcher
        from ratchet.cli.questions import Terminal  # noqa: PLC0415 - it loads rich

        with waiting_for_person():
            outcome = interview(cycle.subject.brief, Terminal())
        proposer = ReadyEdits(outcome.proposal, cycle.proposer.kind)
        if outcome.overrides == self.overrides and not outcome.may_lose:
            return replace(cycle, proposer=proposer)
        allow_loss = list(dict.fromkeys(self.allow_loss + outcome.may_lose))
        subject = open_source(self.workspace, self.target, outcome.overrides, allow_loss)
        if subject.scope == cycle.scope:
            return replace(cycle, subject=subject, proposer=proposer)
        say(["", "Your answers widen the scope."], stderr=True)
        return begin_cycle(self.workspace, subject, proposer, scope_gate(self.workspace, self.yes))

    def _begin(self, proposer: Proposer[Brief]) -> Cycle[Brief, AdapterEvidence]:
        ask = scope_gate(self.workspace, self.yes)
        note_uncommitted_inputs(self.workspace, self.target.track, self.target.name)
        subject = open_source(self.workspace, self.target, self.overrides, self.allow_loss)
        return begin_cycle(self.workspace, subject, proposer, ask)

    def _choose_proposer(self, name: str | None, edits: Path | None, worktree: bool) -> Proposer[Brief]:
        steers_proposer = name or self.overrides.pins or self.overrides.settings or self.overrides.read
        if (edits and worktree) or (steers_proposer and (edits or worktree)):
            raise InputError(
                "--edits and --worktree each bring the whole change.",
                "use neither with the other, --proposer, --map, --set or --read",
            )
        if edits:
            return ReadyEdits(read_edits(edits))
        if worktree:
            return ReadyEdits(worktree_edits(self.workspace, self.target.name), "person")
        return named_proposer(self.workspace, name)

    def _run_subagent_step(self, step: str, edits: Path | None) -> None:
        """Run one step of a cycle that Claude Code orchestrates. Only `submit` reads gold, and it ends the briefing."""
        config = load_config(self.workspace.repo.head()).agent
        handover = Handover.in_workspace(self.workspace.root, self.target.name)
        proposal = read_edits(edits) if edits else Proposal(edits=[])
        retries = handover.retries() if edits else []
        if step == "check" and len(retries) >= config.attempts:
            raise EvidenceError(
                f"All {config.attempts} attempts have been refused.", "--subagent submit, for a receipt"
            )
        subagent = Subagent(config, prepare_briefing, proposal, retries)
        cycle = self._begin(subagent)
        if step == "brief":
            handover.open(subagent.briefing)
            report({"brief": str(handover.brief)}, [f"The brief is {handover.brief}"], self.as_json)
        elif step == "submit":
            change = cycle.run()
            handover.close()
            show_outcome(self.workspace, change, self.as_json, offer_approval=False)
        elif reasons := subagent.briefing.reasons(cycle.feedback(proposal)):
            handover.refuse(proposal, reasons)
            left = config.attempts - len(retries) - 1
            lines = [f"{reason.code}: {reason.message}" for reason in reasons]
            lines.append(f"Added to the brief. Attempts left: {left}.")
            report({"reasons": reasons, "attempts_left": left}, lines, self.as_json)
            raise typer.Exit(1)
        else:
            report({"reasons": []}, ["These edits pass every check that needs no gold."], self.as_json)
