"""Puts the matcher's questions to a person in a terminal."""

from collections.abc import Iterable

from rich.cells import chop_cells

from ratchet.adapters.questions.question import NoMoreQuestions, Option, Question, Reply
from ratchet.cli.console import read_line, say
from ratchet.core.views.text import WIDTH, inline, printable, wrapped

SKIP_THE_REST = "s"


class Terminal:
    def ask(self, question: Question) -> Reply | None:
        say(["", *question_screen(question)], stderr=True)
        by_number = {str(number): option for number, option in enumerate(question.options, 1)}
        numbers = f"1-{len(by_number)}" if len(by_number) > 1 else "1"
        ways_out = "Enter stops" if question.is_required else f"Enter skips, {SKIP_THE_REST} skips the rest"
        while typed := read_line(f"Choose {numbers} ({ways_out}): "):
            if typed.lower() == SKIP_THE_REST and not question.is_required:
                raise NoMoreQuestions
            option = by_number.get(typed) or _yes_or_no(typed, question)
            if option is None:
                self.tell("Type the number of a choice.")
            elif reply := _complete(option):
                return reply
        return None

    def tell(self, text: str) -> None:
        say(_fitted([text]), stderr=True)


def question_screen(question: Question) -> list[str]:
    lines = _fitted([question.text]) + _fitted(question.shown, "    ")
    for number, option in enumerate(question.options, 1):
        lines += _fitted([option.label], f"{number:>3}  ") + _fitted(option.shown, " " * 7)
    return lines


def _fitted(texts: Iterable[str], first: str = "") -> list[str]:
    """Wrap each text. A long word, or a line of wide characters, is cut where it reaches the edge of the screen."""
    indent = " " * len(first)
    lines = []
    for text in texts:
        for line in wrapped(printable(inline(text)), first):
            pieces = chop_cells(line[len(first) :], WIDTH - len(first)) or [""]
            lines += [line[: len(first)] + pieces[0], *(indent + piece for piece in pieces[1:])]
    return lines


def _yes_or_no(typed: str, question: Question) -> Option | None:
    """Return the one choice that `y`, `yes`, `n` or `no` stands for."""
    word = {"y": "yes", "yes": "yes", "n": "no", "no": "no"}.get(typed.lower())
    options = [option for option in question.options if option.label.partition(":")[0] == word]
    return options[0] if len(options) == 1 else None


def _complete(option: Option) -> Reply | None:
    """Return the reply with any text that the option needs, or None if the person goes back to the choices."""
    if not option.asks_for:
        return Reply(option)
    if option.shown_when_chosen:
        say(_fitted(option.shown_when_chosen, "    "), stderr=True)
    text = read_line(f"{option.asks_for} (Enter goes back): ")
    return Reply(option, text) if text else None
