"""Reads a header or a description as terms, and scores whether two terms mean the same, from 0 to 1."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from rapidfuzz.distance import Indel

from ratchet.adapters.schema.headers import STOP_WORDS, word_similarity
from ratchet.adapters.values.words import words

FOREIGN_STOP_WORDS = frozenset(
    {"de", "del", "della", "der", "des", "di", "do", "da", "du", "d", "la", "le", "el", "van"}
)
MAX_PHRASE_WORDS = 3
MAX_WORD_LETTERS = 40
MIN_PART_LETTERS = 4
MAX_ABBREVIATION_LETTERS = 8
MIN_COGNATE_LETTERS = 5
SYNONYM = 0.85
RELATED = 0.3
"""Two words are related if they have a synonym in common."""
LIKE_LETTERS = str.maketrans("kzy", "cci")
ENDINGS = ("", "s", "es", "n", "en", "e", "er", "ed", "d", "ing")
UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


@dataclass(frozen=True)
class Term:
    """A word, or a phrase that the thesaurus has."""

    words: tuple[str, ...]
    meanings: frozenset[int]
    """The lines of the thesaurus that have it."""


@dataclass(frozen=True)
class _Thesaurus:
    meanings: dict[str, frozenset[int]]
    """The lines that have a word or a phrase, which is written without spaces."""
    english: list[list[str]]
    """The English words of each line."""


def terms(text: str, known_words: Collection[str] = ()) -> list[Term]:
    """Return the terms of a text. A word is split where it runs together `known_words` or those of the thesaurus."""
    remaining = [part for word in _plain_words(text) for part in _parts(word, known_words)]
    found = []
    while remaining:
        lengths = range(min(MAX_PHRASE_WORDS, len(remaining)), 1, -1)
        length = next((length for length in lengths if _meanings("".join(remaining[:length]))), 1)
        phrase, remaining = remaining[:length], remaining[length:]
        found.append(Term(tuple(phrase), _meanings("".join(phrase))))
    return found


def best_match(term: Term, others: Sequence[Term]) -> float:
    return max((_similarity(term, other) for other in others), default=0.0)


def abbreviation_match(term: Term, phrase: Sequence[Term], *, whole: bool = False) -> float:
    """Score whether a word stands for two or three words that follow each other, as `PO` and `shpdt` do."""
    word = term.words[0]
    if term.meanings or not 2 <= len(word) <= MAX_ABBREVIATION_LETTERS:
        return 0.0
    all_words = [part for other in phrase for part in other.words]
    runs = [all_words[start : start + length] for length in (2, 3) for start in range(len(all_words) - length + 1)]
    if any(_abbreviates(word, run) for run in runs if not whole or run == all_words):
        return 0.6 if len(word) == 2 else 0.8
    return 0.0


def _abbreviates(letters: str, phrase: Sequence[str]) -> bool:
    """Tell whether the letters are, for each word in turn, its start or its first letter and some consonants."""
    if not letters or not phrase or letters[0] != phrase[0][0]:
        return not letters and not phrase
    for cut in range(1, len(letters) + 1):
        consonants = (letter for letter in phrase[0][1:] if letter not in "aeiou")
        is_short = phrase[0].startswith(letters[:cut]) or all(letter in consonants for letter in letters[1:cut])
        if is_short and _abbreviates(letters[cut:], phrase[1:]):
            return True
    return False


@lru_cache(maxsize=65536)
def _similarity(first: Term, second: Term) -> float:
    if "".join(first.words) == "".join(second.words):
        return 1.0
    spelling = sum(max(word_similarity(word, other) for other in second.words) for word in first.words)
    spelling /= max(len(first.words), len(second.words))
    if first.meanings & second.meanings:
        return max(SYNONYM, spelling)
    if first.meanings and second.meanings:
        # Both are real words, so neither is short for the other, as count might seem to be for country.
        return max(spelling / 2, 0.0 if _synonyms(first).isdisjoint(_synonyms(second)) else RELATED)
    return max(spelling, _cognate(first, second), _short_for_synonym(first, second), _short_for_synonym(second, first))


def _cognate(first: Term, second: Term) -> float:
    """Score whether two words are spelt nearly alike, as fibre and fiber are, or cilindri and cylinders."""
    spellings = ["".join(term.words).translate(LIKE_LETTERS) for term in (first, second)]
    if min(map(len, spellings)) < MIN_COGNATE_LETTERS or spellings[0][:2] != spellings[1][:2]:
        return 0.0
    return Indel.normalized_similarity(*spellings, score_cutoff=0.79)


def _synonyms(term: Term) -> set[str]:
    return {synonym for line in term.meanings for synonym in _thesaurus().english[line]}


def _short_for_synonym(short: Term, known: Term) -> float:
    """Score whether a word is a synonym of the term that has been cut short, as `manuf` is for brand."""
    word = short.words[0]
    return 0.7 if len(word) >= MIN_PART_LETTERS and any(other.startswith(word) for other in _synonyms(known)) else 0.0


def _plain_words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text)
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter)).replace("ß", "ss")
    all_words = words(plain)
    return [word for word in all_words if word not in STOP_WORDS and word not in FOREIGN_STOP_WORDS] or all_words


@lru_cache(maxsize=65536)
def _meanings(word: str) -> frozenset[int]:
    """Return the lines that have the word, or else the word with another ending."""
    meanings = _thesaurus().meanings
    if word in meanings:
        return meanings[word]
    stems = [word.removesuffix(ending) for ending in ENDINGS if word.endswith(ending)]
    stems += [word.removesuffix("ies") + "y", word[:-1] + "o", word[:-1] + "e"] if word.endswith(("ies", "i")) else []
    return next((meanings[stem] for stem in stems if len(stem) > 2 and stem in meanings), frozenset())


def _parts(word: str, known_words: Collection[str]) -> list[str]:
    """Split a word such as `unitprice` or `Lieferdatum`. One part may be unknown, if the other is long enough."""

    def is_known(part: str) -> bool:
        return part in known_words or bool(_meanings(part))

    if is_known(word) or len(word) > MAX_WORD_LETTERS:
        return [word]
    best, best_letters = [word], 0
    for cut in range(2, len(word) - 1):
        halves = [word[:cut], word[cut:]]
        known = [len(half) for half in halves if is_known(half)]
        is_likely = max(known, default=0) >= MIN_PART_LETTERS and (len(known) == 2 or min(map(len, halves)) > 2)
        if is_likely and sum(known) > best_letters:
            best, best_letters = halves, sum(known)
    return best


@cache
def _thesaurus() -> _Thesaurus:
    text = files(__package__).joinpath("thesaurus.txt").read_text(encoding="utf-8")
    lines = [line for line in text.splitlines() if line and not line.startswith("#")]
    meanings: dict[str, frozenset[int]] = {}
    for number, line in enumerate(lines):
        for entry in line.replace("|", ",").split(","):
            for spelling in {entry, entry.translate(UMLAUTS)}:
                key = "".join(_plain_words(spelling))
                meanings[key] = meanings.get(key, frozenset()) | {number}
    return _Thesaurus(meanings, [line.partition("|")[0].replace(" ", "").split(",") for line in lines])
