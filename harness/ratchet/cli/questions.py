"""Puts the matcher's questions to a person in a terminal."""

from ratchet.adapters.questions.question import NoMoreQuestions, Option, Question, Reply
from ratchet.cli.console import read_line, say
from ratchet.core.views.text import paragraphs, wrapped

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
            if typed in by_number and (reply := _complete(by_number[typed])):
                return reply
        return None

    def tell(self, text: str) -> None:
        say(wrapped(text), stderr=True)


def question_screen(question: Question) -> list[str]:
    lines = wrapped(question.text) + paragraphs(question.shown, "    ")
    for number, option in enumerate(question.options, 1):
        lines += wrapped(option.label, f"{number:>3}  ") + paragraphs(option.shown, " " * 7)
    return lines


def _complete(option: Option) -> Reply | None:
    """Return the reply with any text that the option needs, or None if the person goes back to the choices."""
    if not option.asks_for:
        return Reply(option)
    if option.shown_when_chosen:
        say(paragraphs(option.shown_when_chosen, "    "), stderr=True)
    text = read_line(f"{option.asks_for} (Enter goes back): ")
    return Reply(option, text) if text else None
