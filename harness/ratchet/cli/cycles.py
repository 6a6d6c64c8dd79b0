"""Commands that take a change as far as the acceptance gate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ratchet.cli.console import Json, here
from ratchet.cli.gates import Yes, conclude, scope_gate
from ratchet.cli.proposing import Request
from ratchet.workspace.errors import InputError

if TYPE_CHECKING:
    from ratchet.adapters.brief import Overrides
    from ratchet.core.proposal import Proposal
    from ratchet.models.change import Target
    from ratchet.workspace.workspace import Workspace

app = typer.Typer()

Source = Annotated[str, typer.Argument(metavar="SOURCE", show_default=False)]
Who = Annotated[
    Literal["matcher", "claude"] | None,
    typer.Option("--proposer", help="The matcher, unless ratchet.toml says otherwise."),
]
Pins = Annotated[
    list[str] | None, typer.Option("--map", metavar="COLUMN=FIELD", help="Pin a pair; COLUMN= leaves a column out.")
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="FIELD.KEY=VALUE", help="Settle an option of a field's rule.")
]
Reading = Annotated[list[str] | None, typer.Option("--read", metavar="KEY=VALUE", help="Settle how the file is read.")]
Edits = Annotated[Path | None, typer.Option(metavar="FILE", help="Submit ready edits; - is standard input.")]
Worktree = Annotated[bool, typer.Option("--worktree", help="Submit your uncommitted edits to the adapter.")]
Step = Annotated[
    Literal["brief", "check", "submit"] | None,
    typer.Option("--subagent", help="For the /ratchet skill: write the brief, check --edits without gold, or submit."),
]
Goal = Annotated[str, typer.Option(metavar="TEXT", help="What the agent should achieve.", show_default=False)]


@app.command()
def onboard(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A partner's file, or a glob in quotes.")],
    name: Annotated[str | None, typer.Option(metavar="SOURCE", help="By default, the file's stem.")] = None,
    proposer: Who = None,
    pins: Pins = None,
    settings: Settings = None,
    reading: Reading = None,
    goal: Goal = "",
    edits: Edits = None,
    worktree: Worktree = False,
    step: Step = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Draft an adapter for a new source, and judge it.

    \b
    Example:
      ratchet onboard ~/deliveries/acme.csv --map "Est.=founded"
    """
    from ratchet.models.change import Target
    from ratchet.workspace.config import source_name

    workspace = here()
    target = Target(action="onboard", name=source_name(name, file), location=workspace.location(file))
    overrides = _overrides(pins, settings, reading, None, goal)
    Request(workspace, target, overrides, [], yes, as_json).carry_out(proposer, edits, worktree, step)


@app.command()
def fix(
    source: Source,
    field: Annotated[str | None, typer.Option(metavar="F", help="Work on this field.")] = None,
    goal: Goal = "",
    sample: Annotated[
        str | None, typer.Option(metavar="FILE", help="A further delivery: no loss on either file, a gain on one.")
    ] = None,
    allow_loss: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE.FIELD", help="Put a loss in scope; SOURCE.* is all of a source.")
    ] = None,
    proposer: Who = None,
    pins: Pins = None,
    settings: Settings = None,
    reading: Reading = None,
    edits: Edits = None,
    worktree: Worktree = False,
    step: Step = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Improve an adapter, by default on its top gap.

    \b
    Example:
      ratchet fix acme --sample ~/deliveries/acme-march.csv
    """
    from ratchet.models.change import Target

    workspace = here()
    target = Target(action="fix", name=source, sample=sample and workspace.location(sample))
    overrides = _overrides(pins, settings, reading, field, goal)
    Request(workspace, target, overrides, allow_loss or [], yes, as_json).carry_out(proposer, edits, worktree, step)


@app.command()
def retire(source: Source, yes: Yes = False, as_json: Json = False) -> None:
    """Remove a source and its adapter, through the gate.

    \b
    Example:
      ratchet retire acme
    """
    from ratchet import reversals

    _reverse(here(), *reversals.retirement(source), yes, as_json)


@app.command()
def undo(
    receipt: Annotated[str, typer.Argument(metavar="RECEIPT", help="Or a source or prompt, for its last change.")],
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Take back an approved change, through the gate.

    \b
    Example:
      ratchet undo 7c1e
    """
    from ratchet import reversals

    workspace = here()
    _reverse(workspace, *reversals.undoing(workspace, receipt), yes, as_json)


def _reverse(
    workspace: "Workspace", target: "Target", edits: "Proposal", losses: list[str], yes: bool, as_json: bool
) -> None:
    from ratchet.adapters.brief import Overrides
    from ratchet.proposers.proposer import Ready

    if target.track == "prompt":
        from ratchet.climbing.climb import undo

        conclude(workspace, undo(workspace, target, edits, scope_gate(workspace, target, yes)), as_json, offer=not yes)
    else:
        Request(workspace, target, Overrides(), losses, yes, as_json).finish(Ready(edits, "ratchet"))


def _overrides(
    pins: list[str] | None, settings: list[str] | None, reading: list[str] | None, only: str | None, goal: str
) -> "Overrides":
    from ratchet.adapters.brief import Overrides

    overrides = Overrides(only=only, goal=goal)
    for text in pins or []:
        # A header may hold an equals sign; a field's name hardly will.
        column, field = _split(text.rpartition("="), text, "--map COLUMN=FIELD")
        overrides.pins.setdefault(column, []).extend([field] if field else [])
    for text in settings or []:
        option, value = _split(text.partition("="), text, "--set FIELD.KEY=VALUE")
        field, key = _split(option.partition("."), text, "--set FIELD.KEY=VALUE")
        overrides.settings.setdefault(field, {})[key] = value
    overrides.read.update(_split(text.partition("="), text, "--read KEY=VALUE") for text in reading or [])
    return overrides


def _split(parts: tuple[str, str, str], text: str, form: str) -> tuple[str, str]:
    if not parts[1]:
        raise InputError(f"{form.split()[0]} {text} is not in the right form.", f"write it as {form}")
    return parts[0], parts[2]
