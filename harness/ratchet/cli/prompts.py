"""Commands of the prompt track."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ratchet.cli.console import Json, here, report, say
from ratchet.cli.gates import Yes, answer, conclude, scope_gate
from ratchet.workspace.errors import InputError

if TYPE_CHECKING:
    from ratchet.workspace.workspace import Workspace

app = typer.Typer()
prompt = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
app.add_typer(prompt, name="prompt")

Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]


@prompt.callback()
def track() -> None:
    """Improve a prompt against your own labelled data.

    \b
    Example:
      ratchet prompt climb intent --candidates ideas/
    """


@prompt.command()
def new(
    name: Name,
    data: Annotated[str, typer.Option(metavar="FILE", help="Labelled rows: input, label, and maybe id and group.")],
    start: Annotated[Path | None, typer.Option("--from", metavar="FILE", help="Your prompt; else a draft.")] = None,
    columns: Annotated[
        list[str] | None, typer.Option("--column", metavar="ROLE=HEADER", help="Such as input=Text or images=photo.")
    ] = None,
    score: Annotated[
        str | None, typer.Option(metavar="NAME", help="exact, absolute-error or MODULE:FUNCTION; else by the labels.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model that follows the prompt.")] = None,
    protocol: Annotated[Literal["openai", "anthropic"] | None, typer.Option(help="Else by the model's name.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="A server other than the provider's.")] = None,
    runner: Annotated[str | None, typer.Option(metavar="MODULE:FUNCTION", help="Your own way to get a reply.")] = None,
    as_json: Json = False,
) -> None:
    """Set up a prompt from a file of labelled data, and commit it.

    The data is committed too, unless git ignores it or it lies outside the workspace.

    \b
    Example:
      ratchet prompt new intent --data gold/intent.csv --model small --base-url http://127.0.0.1:8080/v1
    """
    from ratchet.climbing import scaffolding
    from ratchet.models.prompt import FUNCTION
    from ratchet.workspace.config import NAME
    from ratchet.workspace.files import decode

    if not NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a prompt.", "use letters, digits, '_' and '-'")
    if (protocol or base_url) and not model:
        raise InputError("--protocol and --base-url need a model's name.", "add --model NAME")
    if malformed := [text for text in columns or [] if "=" not in text]:
        raise InputError(f"--column {malformed[0]} is not in the right form.", "write it as --column ROLE=HEADER")
    workspace = here()
    if model and not (runner or protocol):
        protocol = "anthropic" if model.startswith("claude") and not base_url else "openai"
    server = {"protocol": protocol, "runner": runner, "base_url": base_url, "name": model}
    given = {
        "data": data if FUNCTION.fullmatch(data) else workspace.location(data),
        "columns": dict(text.split("=", 1) for text in columns or []),
        "score": score,
        "model": {key: setting for key, setting in server.items() if setting},
    }
    table = {key: setting for key, setting in given.items() if setting}
    text = decode(start.read_bytes(), str(start)) if start else None
    files = scaffolding.new(workspace, name, table, text, answer(workspace, "command"))
    first = "" if "model" in table else "name a model in ratchet.toml and commit that, then "
    lines = [f"Committed {', '.join(files[:5])}{' and more' * (len(files) > 5)}."]
    report({"committed": files}, [*lines, f"Next: {first}ratchet prompt probe {name} --measure"], as_json)


@prompt.command()
def probe(
    name: Name,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Recorded replies, in the columns id and prediction.")
    ] = None,
    measure: Annotated[bool, typer.Option("--measure", help="Call the model for train rows not yet cached.")] = False,
    as_json: Json = False,
) -> None:
    """Show where a prompt has room, and what its holdout can prove.

    Free and read-only, unless you add --measure.

    \b
    Example:
      ratchet prompt probe intent --predictions last-week.csv
    """
    from ratchet.climbing import probing
    from ratchet.review.prompt_outlook import probe_screen

    found = probing.probe(_noting_uncommitted(name), name, predictions, measure=measure)
    report(found, probe_screen(found), as_json)


@prompt.command()
def climb(
    name: Name,
    candidates: Annotated[Path | None, typer.Option(metavar="DIR", help="Each file is a whole prompt.")] = None,
    proposer: Annotated[
        Literal["claude"] | None, typer.Option(help="Have an agent write candidates from the errors on train.")
    ] = None,
    rounds: Annotated[int | None, typer.Option(metavar="N", min=1, help="Each mutates the best so far.")] = None,
    max_calls: Annotated[int | None, typer.Option(metavar="N", min=1, help="Stop there; a rerun resumes.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the calls, and make none.")] = False,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Search on train, then test one finalist on the holdout.

    By default the candidates come from mutations in ratchet.toml.

    \b
    Example:
      ratchet prompt climb intent --candidates ideas/ --max-calls 5000
    """
    from ratchet.climbing import climb
    from ratchet.models.change import Target

    workspace = _noting_uncommitted(name, gated=not dry_run)
    options = climb.Options(candidates, proposer == "claude", rounds, max_calls)
    if dry_run:
        from ratchet.review.prompt_outlook import plan_screen

        plan = climb.dry_run(workspace, name, options)
        report(plan, plan_screen(plan), as_json)
        return
    target = Target(track="prompt", action="climb", name=name)
    conclude(
        workspace, climb.climb(workspace, target, options, scope_gate(workspace, target, yes)), as_json, offer=not yes
    )


def _noting_uncommitted(name: str, *, gated: bool = False) -> "Workspace":
    """With `gated`, a scope gate follows, which itself names the config and gold."""
    from ratchet.climbing.subject import unseen

    workspace = here()
    told = workspace.uncommitted_policy() if gated else []
    if paths := [path for path in unseen(workspace, name) if path not in told]:
        say([f"This uses the last commit, so it will not see your changes to {', '.join(paths)}."], aside=True)
    return workspace
