"""Shows a person pairs of records side by side in a terminal, and keeps each answer as it is given."""

import polars as pl

from ratchet.cli.console import read_line, say
from ratchet.core.views.text import WIDTH, count, wrapped
from ratchet.links.answers import Answers, Match
from ratchet.links.evaluator import LinkEvaluator
from ratchet.links.evidence import LinkEvidence, Question
from ratchet.links.keys import read_keys
from ratchet.links.views.terminal import side_by_side

REPLIES: dict[str, Match] = {"yes": True, "no": False, "unsure": None}
CHOICES = (*REPLIES, "back", "stop")
PROMPT = "The same entity? [y]es, [n]o, [u]nsure, [b]ack or [s]top: "
STOPPED = "Your answers are kept, and the change still waits. ratchet link goes on from here."


def ask_pairs(evidence: LinkEvidence, evaluator: LinkEvaluator) -> bool:
    """Return whether the person has answered all the open pairs."""
    questions = evidence.questions
    purpose = "drawn at random from the links, to measure them" if evidence.sample else "to settle where the cut lies"
    optional = "" if evidence.needs_answers else " You can approve the change without these."
    say(["", *wrapped(f"{count(len(questions), 'pair')} {purpose}.{optional}")], stderr=True)
    at = 0
    while at < len(questions):
        say(["", f" {at + 1} of {len(questions)} ".center(WIDTH, "-"), *side_by_side(questions[at])], stderr=True)
        choice = _choose()
        if choice == "stop":
            return False
        if choice == "back":
            at = max(at - 1, 0)
            continue
        _keep(evaluator, questions[at], REPLIES[choice])
        at += 1
    say([""], stderr=True)
    return True


def _choose() -> str:
    """Enter alone is no answer, so that nobody confirms a link by habit."""
    while True:
        typed = read_line(PROMPT, STOPPED).lower()
        for choice in CHOICES:
            if typed in (choice, choice[0]):
                return choice


def _keep(evaluator: LinkEvaluator, question: Question, match: Match) -> None:
    answers = Answers()
    left, right = read_keys(pl.Series([question.left.key, question.right.key])).tolist()
    answers.add(left, right, match)
    evaluator.waiting.add(answers)
