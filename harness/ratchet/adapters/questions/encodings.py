"""Asks for the encoding of a new file that is not Unicode, since its bytes cannot prove one."""

from functools import partial

from ratchet.adapters.brief import Brief
from ratchet.adapters.questions import showing
from ratchet.adapters.questions.ambiguities import with_reading
from ratchet.adapters.questions.question import Option, Person, Question, put
from ratchet.readers.encoding import likely_encodings
from ratchet.readers.formats import format_of
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.readings import Reading


def ask_for_encoding(brief: Brief, person: Person) -> Brief:
    """Return the brief with the encoding that the person chooses. This comes first, because it decides the headers."""
    path = brief.data.paths[0]
    try:
        is_open = "encoding" not in brief.overrides.read and format_of(path).needs_encoding
        words_by_encoding = likely_encodings(path) if is_open else {}
    except RatchetError:
        return brief  # The matcher will say what is wrong with the file.
    if len(words_by_encoding) < 2:
        return brief
    chosen: list[str] = []

    def choose(encoding: str, text: str) -> None:
        chosen.append(encoding)

    options = [
        Option(encoding, partial(choose, encoding), [", ".join(map(showing.cell, words))])
        for encoding, words in words_by_encoding.items()
    ]
    put(Question(f"The encoding of {path.name} is a guess. Which spells its words right?", options), person)
    return with_reading(brief, Reading(chosen[0], {"encoding": chosen[0]})) if chosen else brief
