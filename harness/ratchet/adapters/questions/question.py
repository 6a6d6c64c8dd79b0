"""A question with choices, and what is needed of whoever puts it to a person."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from ratchet.adapters.examples.values import InvalidValueError
from ratchet.workspace.errors import RatchetError


@dataclass(frozen=True)
class Option:
    label: str
    apply: Callable[[str], None]
    """Acts on the answer, given any text that was typed. If it raises a `RatchetError`, it has changed nothing."""
    shown: Sequence[str] = ()
    """Lines of real values, as this option would have them."""
    asks_for: str = ""
    """What the person must type once they have chosen it."""
    shown_when_chosen: Sequence[str] = ()


@dataclass(frozen=True)
class Question:
    text: str
    options: Sequence[Option]
    shown: Sequence[str] = ()
    is_required: bool = False
    """Whether the command stops without an answer."""


class Reply(NamedTuple):
    option: Option
    text: str = ""


class NoMoreQuestions(Exception):
    """The person skips this question and all further ones that are not required."""


class Person(Protocol):
    def ask(self, question: Question) -> Reply | None:
        """Return the person's reply, or None if they skip the question. This may raise `NoMoreQuestions`."""

    def tell(self, text: str) -> None: ...


def put(question: Question, person: Person) -> bool:
    """Ask until an answer works or the person skips the question. Return whether it was answered."""
    while reply := person.ask(question):
        try:
            reply.option.apply(reply.text)
        except RatchetError as error:
            # Any other next step is a command or an option, which is of no use in the middle of a question.
            person.tell(f"That answer cannot be used. {error if isinstance(error, InvalidValueError) else error.cause}")
        else:
            return True
    return False
