"""The errors that stop a run of a prompt before it has a verdict."""

from ratchet.workspace.errors import RatchetError

RESUME = "run it again to go on from here; the incumbent stays, and no reply is paid for twice"


class PromptRunError(RatchetError):
    """The run ends without a verdict, and a rerun resumes it."""


class ModelChangedError(PromptRunError):
    """The same name now stands for another model, so the replies so far cannot be compared with new ones."""
