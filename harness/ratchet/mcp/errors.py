"""The only failures whose words reach an agent."""


class ToolError(Exception):
    """A call that cannot go ahead. Its message quotes no data."""


class AgreementNeededError(ToolError):
    """Nobody has agreed to this scope yet."""

    def __init__(self, scope: str, why: str) -> None:
        super().__init__(f"{scope}\n\n{why}")
        self.scope = scope
