"""Loads a command's module only when that command runs, so that no command pays for the imports of another."""

import ast
from importlib import import_module
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

PACKAGE = "ratchet.cli.commands"
FOLDER = Path(__file__).with_name("commands")
COMMANDS = [
    *("demo", "init", "doctor", "guard"),
    *("onboard", "fix", "work", "mcp", "rename", "retire", "undo"),
    *("link", "merge"),
    *("prompt", "prompt new", "prompt probe", "prompt errors", "prompt climb", "prompt compare"),
    *("review", "approve", "reject"),
    *("eval", "gaps", "run", "log", "show", "report"),
    *("check", "audit", "verify", "adopt", "record"),
]
"""Every command, in the order of `--help`. Each is a module in `commands`, or a package if it has commands below it."""


class LazyGroup(TyperGroup):
    """A group that knows its commands by name and help, and imports one when it is asked to run it."""

    def __init__(self, words: tuple[str, ...] = (), **options: Any) -> None:
        super().__init__(**options)
        self._words = words
        self.commands = {name: TyperCommand(name) for name in _commands_below(words)}

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return load_command((*self._words, cmd_name)) if cmd_name in self.commands else None

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        summaries = [(name, _read_help((*self._words, name)).splitlines()[0]) for name in self.commands]
        with formatter.section("Commands"):
            formatter.write_dl(summaries)


def load_command(words: tuple[str, ...]) -> Any:
    module = import_module(".".join([PACKAGE, *words]))
    if _commands_below(words):
        return LazyGroup(words, name=words[-1], help=module.__doc__, no_args_is_help=True, rich_markup_mode=None)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(words[-1], help=module.__doc__)(module.command)
    return typer.main.get_command(app)


def _commands_below(words: tuple[str, ...]) -> list[str]:
    return [command.split()[-1] for command in COMMANDS if tuple(command.split()[:-1]) == words]


def _read_help(words: tuple[str, ...]) -> str:
    """Read a command's docstring without importing it."""
    path = FOLDER.joinpath(*words)
    file = path / "__init__.py" if _commands_below(words) else path.with_suffix(".py")
    return ast.get_docstring(ast.parse(file.read_bytes())) or ""
