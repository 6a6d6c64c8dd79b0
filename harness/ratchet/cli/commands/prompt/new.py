"""Set up a prompt from a file of labelled data, and commit it.

The data is committed too, unless git ignores it or it lies outside the workspace.

\b
Example:
  ratchet prompt new intent --data gold/intent.csv --model small --base-url http://127.0.0.1:8080/v1
"""

from pathlib import Path
from typing import Annotated, Literal

import typer

from ratchet.cli.common import JsonOption, PromptArgument, open_workspace, report, split_option
from ratchet.cli.gates import acceptance
from ratchet.prompts.model_config import FUNCTION
from ratchet.prompts.operations.new import new
from ratchet.workspace.config import NAME
from ratchet.workspace.errors import InputError

MAX_FILES_NAMED = 5


def command(
    name: PromptArgument,
    data: Annotated[str, typer.Option(metavar="FILE", help="Labelled rows: input, label, and maybe id and group.")],
    start: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Your prompt or .json chat; else a draft.")
    ] = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", metavar="ROLE=HEADER", help="Such as input=Text or images=photo.")
    ] = None,
    score: Annotated[
        str | None, typer.Option(metavar="NAME", help="exact, absolute-error, json, judge or MODULE:FUNCTION.")
    ] = None,
    literal: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="A word in braces that is text, and no placeholder.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model that follows the prompt.")] = None,
    protocol: Annotated[
        Literal["openai", "anthropic"] | None, typer.Option(help="Else openai; but anthropic for claude with no URL.")
    ] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="A server other than the provider's.")] = None,
    runner: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="Your own way to get a reply; commit it first.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    if not NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a prompt.", "use letters, digits, '_' and '-'")
    settings = {
        "columns": dict(split_option(text, "--column ROLE=HEADER") for text in columns or []),
        "score": score,
        "literal": literal,
        "model": _model_settings(model, protocol, base_url, runner),
    }
    workspace = open_workspace()
    location = data if FUNCTION.fullmatch(data) else workspace.location(data)
    table = {"data": location, **{key: setting for key, setting in settings.items() if setting}}
    files = new(workspace, name, table, start, acceptance(workspace))

    committed = ", ".join(files[:MAX_FILES_NAMED])
    if len(files) > MAX_FILES_NAMED:
        committed += " and more"
    first = "" if settings["model"] else "name a model in ratchet.toml and commit that, then "
    lines = [f"Committed {committed}.", f"Next: {first}ratchet prompt probe {name} --measure"]
    report({"committed": files}, lines, as_json)


def _model_settings(
    model: str | None, protocol: str | None, base_url: str | None, runner: str | None
) -> dict[str, str]:
    if (protocol or base_url) and not model:
        raise InputError("--protocol and --base-url need a model's name.", "add --model NAME")
    if model and not (runner or protocol):
        protocol = "anthropic" if model.startswith("claude") and not base_url else "openai"
    settings = {"protocol": protocol, "runner": runner, "base_url": base_url, "name": model}
    return {key: setting for key, setting in settings.items() if setting}
