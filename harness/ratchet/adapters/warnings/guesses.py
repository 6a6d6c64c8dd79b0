"""Turns the guesses that an adapter records into warnings."""

import shlex

from ratchet.adapters.evaluation.scores import FieldWarning
from ratchet.adapters.guesses import Guess, Topic
from ratchet.adapters.sources.source import Source

DOUBTS: dict[Topic, str] = {
    "column": "Its column is a guess",
    "default": "It takes the schema's default, although a column that is not read may hold its value",
    "lookup": "What its codes mean is a guess",
    "sign": "Which of its values are negative is a guess",
    "constant": "That it has one value in every record is a guess",
    "key": "Which rows make one record is a guess",
    "rows": "How the table is reshaped for it is a guess",
    "cases": "Which of its cases some rows belong to is a guess",
    "reading": "How its cells are read is a guess",
}


def guess_warnings(source: Source) -> list[FieldWarning]:
    """Return one warning for each field that has guesses."""
    by_field: dict[str, list[Guess]] = {}
    for guess in source.adapter.guesses:
        if guess.field in source.schema.fields:
            by_field.setdefault(guess.field, []).append(guess)
    return [FieldWarning(field=field, kind="guess", message=_message(guesses)) for field, guesses in by_field.items()]


def _message(guesses: list[Guess]) -> str:
    sentences = []
    for guess in guesses:
        chance = "" if guess.probability is None else f", which is {guess.probability:.0%} likely to be right"
        sentences.append(f"{DOUBTS[guess.about]}{chance}.")
    return " ".join([*sentences, f"To settle it, {_next_step(guesses[0])}."])


def _next_step(guess: Guess) -> str:
    if guess.about in ("column", "default", "constant"):
        return f"answer in a terminal, or use --example FILE or --map {shlex.quote(f'COLUMN={guess.field}')}"
    if guess.about in ("cases", "reading"):
        return "use --example FILE, or --set the option that the rule needs"
    return "answer in a terminal, or use --example FILE"
