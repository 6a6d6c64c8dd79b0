"""What `onboard`, `fix` and `retire` share: their options, the choice of proposer, and the cycle on a source."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.proposers import named_proposer, prepare_briefing, read_edits, worktree_edits
from ratchet.adapters.subject import open_source
from ratchet.agents.guard import implementer_name
from ratchet.agents.handover import RECORDS, Handover, Handovers
from ratchet.agents.implementer import OutsideAgent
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
    Literal["brief", "check", "submit", "cancel"] | None,
    typer.Option("--subagent", help="Open a briefing for your own agent, check or submit its --edits, or cancel it."),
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
        elif proposer or worktree or (subagent_step in ("check", "submit")) != bool(edits):
            raise InputError(
                "--subagent check and submit need --edits, and the other steps take none.",
                "leave --proposer and --worktree out",
            )
        elif edits:
            self._judge_subagent(subagent_step, read_edits(edits))
        elif subagent_step == "brief":
            self._open_briefing()
        else:
            self._handovers.require(self.target.name)
            self._handovers.close(self.target.name)
            report({"closed": self.target.name}, [f"The briefing for {self.target.name} is closed."], self.as_json)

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

    @property
    def _handovers(self) -> Handovers:
        return Handovers(self.workspace.root, self.workspace.own_folder(RECORDS))

    def _subagent(self) -> OutsideAgent[Brief]:
        return OutsideAgent(load_config(self.workspace.repo.head()).agent, prepare_briefing, "claude")

    def _open_briefing(self) -> None:
        """Keep the person's options and agreement, under which `ratchet mcp` then serves the source."""
        subagent = self._subagent()
        cycle = self._begin(subagent)
        options: dict[str, Any] = {"overrides": self.overrides.as_json(), "allow_loss": self.allow_loss}
        handover = Handover(target=cycle.subject.target, options=options, scope=cycle.scope, agreed=cycle.agreed)
        self._handovers.open(handover, subagent.briefing)
        name, agent = self.target.name, implementer_name(self.workspace.root)
        brief = self._handovers.brief(name)
        lines = [f"The brief is {brief}", f"Its subject is {name}. In Claude Code, dispatch the agent {agent}."]
        report({"brief": str(brief), "subject": name, "agent": agent}, lines, self.as_json)

    def _judge_subagent(self, step: str, proposal: Proposal) -> None:
        """Judge edits that an orchestrator relays. Only `submit` reads gold, and it ends the briefing."""
        name, subagent = self.target.name, self._subagent()
        attempts = subagent.config.attempts
        retries = self._handovers.require(name).retries
        if step == "check" and len(retries) >= attempts:
            raise EvidenceError(f"All {attempts} attempts have been refused.", "--subagent submit, for a receipt")
        cycle = self._begin(subagent)
        if step == "submit":
            subagent.take_answer(proposal, retries)
            change = cycle.run()
            self._handovers.close(name)
            show_outcome(self.workspace, change, self.as_json, offer_approval=False)
        elif reasons := subagent.briefing.reasons(cycle.feedback(proposal)):
            self._handovers.refuse(name, proposal, reasons)
            left = attempts - len(retries) - 1
            lines = [f"{reason.code}: {reason.message}" for reason in reasons]
            lines.append(f"Added to the brief. Attempts left: {left}.")
            report({"reasons": reasons, "attempts_left": left}, lines, self.as_json)
            raise typer.Exit(1)
        else:
            report({"reasons": []}, ["These edits pass every check that needs no gold."], self.as_json)
