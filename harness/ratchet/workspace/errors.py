"""The failures that a user can act on. Any other exception is a bug of ours."""

from collections.abc import Sequence

from ratchet.workspace.readings import Reading


class RatchetError(Exception):
    """A failure whose `cause` names the thing that went wrong, and whose `next_step` says what to do about it.

    In a terminal, a person picks one of any `choices`. `row` has the cells of the line in doubt, if it is about one.
    """

    exit_code = 2

    def __init__(
        self, cause: str, next_step: str = "", choices: Sequence[Reading] = (), row: Sequence[str] = ()
    ) -> None:
        super().__init__(cause, next_step)
        self.cause = cause
        self.next_step = next_step
        self.choices = list(choices)
        self.row = list(row)

    def __str__(self) -> str:
        return f"{self.cause} Next: {self.next_step}" if self.next_step else self.cause


class InputError(RatchetError):
    """A file or an argument cannot be used as it is."""


def raise_together(errors: Sequence[InputError]) -> None:
    """Raise one error that has every cause and next step, unless there are none."""
    if len(errors) == 1:
        raise errors[0]
    if errors:
        next_steps = dict.fromkeys(error.next_step for error in errors if error.next_step)
        raise InputError(" ".join(error.cause for error in errors), "; ".join(next_steps))


class AmbiguityError(InputError):
    """A file can be read in two ways, and only its owner knows which."""


class SetupError(RatchetError):
    """The machine or the repository lacks something that the command needs."""


class EvidenceError(RatchetError):
    """The evidence says no."""

    exit_code = 1


class DriftError(EvidenceError):
    """A delivery no longer fits its adapter."""
