"""The PreToolUse hook that keeps the implementer from gold.

Takes the tool call as JSON on standard input. Exit status 2 denies it, and 0 lets it through.

\b
Example:
  ratchet guard < call.json
"""

import typer

from ratchet.agents import guard


def command() -> None:
    raise typer.Exit(guard.main())
