import pytest

from ratchet.adapters.questions.interview import interview
from ratchet.adapters.questions.question import NoMoreQuestions, Reply
from ratchet.cli.questions import question_screen


class ScriptedPerson:
    """Each answer is part of an option's label, or that and the text to type, or None to skip. Then it skips all."""

    def __init__(self, answers):
        self.answers = list(answers)
        self.screens = []
        self.told = []

    def ask(self, question):
        self.screens.append("\n".join(question_screen(question)))
        if not self.answers and not question.is_required:
            raise NoMoreQuestions
        answer = self.answers.pop(0)
        if answer is None:
            return None
        label, text = (answer, "") if isinstance(answer, str) else answer
        options = [option for option in question.options if label in option.label]
        assert options, self.screens[-1]
        return Reply(options[0], text)

    def tell(self, text):
        self.told.append(text)


@pytest.fixture
def answer(partners):
    """Onboards or fixes `shop` with these answers, applies the edits, and returns the person who gave them."""

    def answer(*answers, **overrides):
        person = ScriptedPerson(answers)
        person.outcome = interview(partners.brief("shop", **overrides), person)
        partners.apply("shop", person.outcome.proposal)
        assert person.answers == []
        return person

    return answer
