"""The guards that read a candidate's text, and so need no call. No message quotes an input."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ratchet.prompts import templates
from ratchet.prompts.dataset.split import DataSplit, RowUnit, rows_in
from ratchet.prompts.digests import text_digest
from ratchet.prompts.search.candidates import PromptCandidate
from ratchet.prompts.task import PromptTask
from ratchet.prompts.version import PromptVersion
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import has_half_character

QUOTES_HOLDOUT = "quotes text that only the holdout has"
COPIES_TRAIN = "copies a train input that `few_shot` does not list"
MIN_PHRASE_WORDS = 4
MAX_PHRASE_WORDS = 8

Phrase = tuple[str, ...]


def screen(
    task: PromptTask, candidates: Sequence[PromptCandidate], *, holdout: bool = True
) -> dict[PromptCandidate, str | None]:
    """Return each distinct candidate that differs from the incumbent, with its problem or None.

    Without `holdout`, the result does not depend on what the holdout holds.
    """
    distinct: dict[str, PromptCandidate] = {}
    for candidate in candidates:
        distinct.setdefault(candidate.digest, candidate)
    distinct.pop(text_digest(task.incumbent.text), None)
    problems = {candidate: _find_text_problem(candidate.version, task) for candidate in distinct.values()}
    sound = [candidate for candidate, problem in problems.items() if problem is None]
    split = task.split if holdout else replace(task.split, holdout=[])
    return problems | dict(zip(sound, _find_copying(sound, task, split), strict=True))


def _find_text_problem(version: PromptVersion, task: PromptTask) -> str | None:
    try:
        wording = version.wording
    except InputError:
        if not version.is_chat:
            raise
        return "is not a list of chat messages"
    if "\x00" in wording or has_half_character(wording):
        return "is not plain text"
    columns = task.rows[0].fields
    if templates.find_stray_placeholder(wording, columns, version.literal):
        return "has a placeholder that no column fills"
    old_columns = templates.placeholders(task.incumbent.wording, columns)
    new_columns = templates.placeholders(wording, columns)
    if "input" in old_columns - new_columns:
        return "leaves out {input}"
    # A column that the incumbent does not use may give the label away, so the user must allow it.
    if added := new_columns - old_columns - {"input", *task.config.fill}:
        return f"uses the column {{{min(added)}}}, which `fill` does not list"
    return None


def _find_copying(candidates: Sequence[PromptCandidate], task: PromptTask, split: DataSplit) -> list[str | None]:
    """Say for each candidate whether it adds text that a row fills in. Text on both sides counts as train's."""
    old_phrases = _prompt_phrases(task.incumbent.wording)
    added_by_candidate = []
    for candidate in candidates:
        before, after = map(_prompt_phrases, candidate.other_text)
        added_by_candidate.append((_prompt_phrases(candidate.version.wording) | after) - old_phrases - before)
    all_added = set[Phrase]().union(*added_by_candidate)
    if not all_added:
        return [None] * len(candidates)
    columns = {"input", *task.columns, *task.config.fill}
    declared = all_added.intersection(_input_phrases(split.few_shot, columns))
    from_train = all_added.intersection(_input_phrases(split.train, columns)) - declared
    from_holdout = all_added.intersection(_input_phrases(split.holdout, columns)) - from_train - declared
    problems: list[str | None] = []
    for added in added_by_candidate:
        if added & from_holdout:
            problems.append(QUOTES_HOLDOUT)
        elif added & from_train:
            problems.append(COPIES_TRAIN)
        else:
            problems.append(None)
    return problems


def _prompt_phrases(prompt: str) -> set[Phrase]:
    words = _words(prompt)
    return {phrase for size in range(MIN_PHRASE_WORDS, MAX_PHRASE_WORDS + 1) for phrase in _windows(words, size)}


def _input_phrases(units: Iterable[RowUnit], columns: Collection[str]) -> Iterator[Phrase]:
    """Yield the phrases that show a cell was copied: any eight words in a row, or the whole of a shorter one."""
    for cell in {row.fields[column] for row in rows_in(units) for column in columns}:
        words = _words(cell)
        yield from _windows(words, max(MIN_PHRASE_WORDS, min(len(words), MAX_PHRASE_WORDS)))


def _words(text: str) -> Phrase:
    # In code and in JSON, a line break is written as a backslash and a letter.
    return tuple(re.findall(r"\w+", re.sub(r"\\[nrt]", " ", text).casefold()))


def _windows(words: Phrase, size: int) -> Iterator[Phrase]:
    return (words[start : start + size] for start in range(len(words) - size + 1))
