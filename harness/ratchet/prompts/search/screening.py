"""The guards that read a candidate's text, and so need no call. No message quotes an input."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ratchet.prompts.dataset.rows import LabelledRow, placeholders
from ratchet.prompts.dataset.split import DataSplit, RowUnit, rows_in
from ratchet.prompts.search.candidates import PromptCandidate
from ratchet.prompts.task import PromptTask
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
        if candidate.text != task.incumbent:
            distinct.setdefault(candidate.text, candidate)
    incumbent = task.full_prompt(task.incumbent)
    prompts = [task.full_prompt(text) for text in distinct]
    copying = _find_copying(prompts, incumbent, task.split if holdout else replace(task.split, holdout=[]))
    return {
        candidate: problem or _find_text_problem(prompt, incumbent, task.rows[0], task.config.fill)
        for candidate, prompt, problem in zip(distinct.values(), prompts, copying, strict=True)
    }


def _find_text_problem(prompt: str, incumbent: str, row: LabelledRow, allowed: Collection[str]) -> str | None:
    if "\x00" in prompt or has_half_character(prompt):
        return "is not plain text"
    old_columns = placeholders(incumbent, row)
    new_columns = placeholders(prompt, row)
    if "input" in old_columns - new_columns:
        return "leaves out {input}"
    # A column that the incumbent does not use may give the label away, so the user must allow it.
    if added := new_columns - old_columns - {"input", *allowed}:
        return f"uses the column {{{min(added)}}}, which `fill` does not list"
    return None


def _find_copying(prompts: Sequence[str], incumbent: str, split: DataSplit) -> list[str | None]:
    """Say for each prompt whether it adds the text of an input. Text on both sides of the split counts as train's."""
    old_phrases = _prompt_phrases(incumbent)
    added_by_prompt = [_prompt_phrases(prompt) - old_phrases for prompt in prompts]
    all_added = set[Phrase]().union(*added_by_prompt)
    if not all_added:
        return [None] * len(prompts)
    declared = all_added.intersection(_input_phrases(split.few_shot))
    from_train = all_added.intersection(_input_phrases(split.train)) - declared
    from_holdout = all_added.intersection(_input_phrases(split.holdout)) - from_train - declared
    problems: list[str | None] = []
    for added in added_by_prompt:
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


def _input_phrases(units: Iterable[RowUnit]) -> Iterator[Phrase]:
    """Yield the phrases that show an input was copied: any eight words in a row, or the whole of a shorter one."""
    for row in rows_in(units):
        words = _words(row.input)
        yield from _windows(words, max(MIN_PHRASE_WORDS, min(len(words), MAX_PHRASE_WORDS)))


def _words(text: str) -> Phrase:
    return tuple(re.findall(r"\w+", text.casefold()))


def _windows(words: Phrase, size: int) -> Iterator[Phrase]:
    return (words[start : start + size] for start in range(len(words) - size + 1))
