"""Scores how well a header names a field. Every score runs from 0 to 1."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import repeat
from operator import mul

from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.values.words import words

STOP_WORDS = frozenset({"a", "an", "and", "as", "at", "by", "for", "in", "is", "of", "on", "or", "the", "to", "with"})
VAGUE_KEYS = frozenset({"id", "name", "code", "type", "key", "number", "value", "label", "text", "date"})
"""A header that is only such a word is about the record, more likely than about an object within it."""
MAIN_KEYS = frozenset({"amount", "value", "name"})
"""An object's name stands for such a key of it: Price for price.amount, and Customer for customer.name."""
NEARLY_THE_NAME = 0.9
Words = tuple[str, ...]


class SchemaWords:
    """Compares headers with the words of a schema. A word that many fields use counts for less."""

    def __init__(self, schema: Schema) -> None:
        self._words_by_field: dict[str, Words] = {}
        self._fields_using: Counter[str] = Counter()
        self._weights = cache(lambda phrase: list(map(self._weight, phrase)))
        self._fields_ending_in = Counter(_joined(key) for field in schema.fields.values() for key in field.keys[-1:])
        for name, field in schema.fields.items():
            self._words_by_field[name] = _content_words(f"{name} {field.title} {field.description}")
            self._fields_using.update(set(self._words_by_field[name]))

    def likeness(self, header: str, field: FieldSpec) -> float:
        """Score the header against the field's name or its description, whichever it is more like."""
        return max(self.name_similarity(header, field), self.description_similarity(header, field))

    def name_similarity(self, header: str, field: FieldSpec) -> float:
        """Score the header against the field's name and its title."""
        if len(field.keys) > 1:
            return self._path_similarity(header, field)
        return max(self.similarity(header, field.name), self.similarity(header, field.title))

    def _path_similarity(self, header: str, field: FieldSpec) -> float:
        """Score the header against each ending of a nested field's path. Its last key must tell it from the others."""
        *parents, last = field.keys
        names = []
        for start in range(len(parents)):
            names.append(" ".join([*parents[start:], last]))
            names.append(" ".join([*(parent.removesuffix("s") for parent in parents[start:]), last]))
        # pydantic gives every property its own key as a title.
        if not same_name(field.title, last):
            names.append(field.title)
        scores = [self.similarity(header, name) for name in names]
        if self._is_about_another_object(header, field):
            return max(scores) / 2
        if _joined(last) not in VAGUE_KEYS:
            is_shared = self._fields_ending_in[_joined(last)] > 1
            scores.append(self.similarity(header, last) * (NEARLY_THE_NAME if is_shared else 1))
        if _joined(last) in MAIN_KEYS:
            scores.append(self.similarity(header, parents[-1]) * NEARLY_THE_NAME)
        return max(scores)

    def _is_about_another_object(self, header: str, field: FieldSpec) -> bool:
        """Tell whether only a vague key of a nested field is in the header, as with Product name and customer.name."""
        if len(field.keys) < 2 or _joined(field.keys[-1]) not in VAGUE_KEYS:
            return False
        others = [word for word in _content_words(header) if word != _joined(field.keys[-1])]
        return bool(others) and all(_best_match(word, self._words_by_field[field.name]) < 0.7 for word in others)

    def description_similarity(self, header: str, field: FieldSpec) -> float:
        """Score how much of the header occurs in the field's name, title and description."""
        if self._is_about_another_object(header, field):
            return 0.0
        header_words = _content_words(header)
        scores = []
        for word in header_words:
            match = _best_match(word, self._words_by_field[field.name])
            if match >= 0.8:
                scores.append(match * self._weight(word))
        return (max(scores) + sum(scores) / len(header_words)) / 2 if scores else 0.0

    def similarity(self, header: str, name: str) -> float:
        """Score the header against a name or another header. Only the same name scores 1."""
        if not name:
            return 0.0
        if same_name(header, name):
            return 1.0
        if len(header) > 2 and _joined(header) == _initials_of(name):
            return 0.8
        header_words = _content_words(header)
        name_words = _content_words(name)
        if not header_words or not name_words:
            return 0.0
        return 0.45 * (self._coverage(header_words, name_words) + self._coverage(name_words, header_words))

    def _coverage(self, wanted: Words, available: Words) -> float:
        """Return the weighted share of `wanted` that is found in `available`."""
        if len(wanted) > 1 and _initials(wanted) in available:
            return 0.7
        weights = self._weights(wanted)
        return sum(map(mul, weights, map(_best_match, wanted, repeat(available)))) / sum(weights)

    def _weight(self, word: str) -> float:
        return 1 / math.sqrt(max(1, self._fields_using[word]))


def same_name(header: str, name: str) -> bool:
    """Return whether the two are equal apart from case and separators, and are not empty."""
    return _joined(header) != "" and _joined(header) == _joined(name)


def meaningful_headers(headers: Sequence[str]) -> set[str]:
    """Return the headers other than single letters and those that only number their columns, like Attribute_1."""
    stems = {header: re.sub(r"[\W_]*\d+\W*$", "", header) for header in headers}
    numbered = Counter(stem for header, stem in stems.items() if stem != header)
    generic = {stem for stem, count in numbered.items() if count > max(1, len(headers) / 2)}
    return {header for header, stem in stems.items() if len(stem) > 1 and stem not in generic}


@lru_cache(maxsize=4096)
def _initials(phrase: Words) -> str:
    return "".join(word[0] for word in phrase)


@lru_cache(maxsize=4096)
def _initials_of(text: str) -> str:
    return _initials(tuple(words(text)))


@lru_cache(maxsize=4096)
def _joined(text: str) -> str:
    return "".join(words(text))


@lru_cache(maxsize=4096)
def _content_words(text: str) -> Words:
    return tuple(word for word in words(text) if word not in STOP_WORDS)


@lru_cache(maxsize=65536)
def _best_match(word: str, phrase: Words) -> float:
    """Score the word against the phrase's initials, or else against the most similar of its words."""
    if 1 < len(word) <= len(phrase) <= len(word) + 1 and word in _initials(phrase):
        return 0.7
    return max(map(word_similarity, repeat(word), phrase), default=0.0)


@lru_cache(maxsize=65536)
def word_similarity(first: str, second: str) -> float:
    short, long = sorted((first, second), key=len)
    if short == long:
        return 1.0
    if len(short) < 2 or short.isdigit():
        return 0.0
    stem = next((index for index, letter in enumerate(short) if letter != long[index]), len(short))
    if stem >= max(3, len(short) - 2) and (stem == len(short) or stem >= 5):
        return 0.9 if len(long) - stem <= 3 else 0.8  # A plural, another ending, or a word cut short.
    if len(short) >= 4 and long.endswith(short):
        return 0.8  # Words run together.
    if _is_abbreviation(short, long):
        return 0.3 if re.search("[aeiou]", short[1:]) else 0.7  # Real abbreviations drop vowels: qty, amt, dt.
    return 0.0


def _is_abbreviation(short: str, long: str) -> bool:
    """Return whether `short` is the first letter of `long` and up to three more of its letters, in order."""
    remaining = iter(long)
    return short[0] == long[0] and len(short) <= 4 and all(letter in remaining for letter in short)
