"""How much a header says that its column is a field."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from ratchet.adapters.schema import FieldSpec, Schema
from ratchet.adapters.schema.kinds import words

GRAMMAR = frozenset({"a", "an", "and", "as", "at", "by", "for", "in", "is", "of", "on", "or", "the", "to", "with"})
Words = tuple[str, ...]


class Vocabulary:
    """The words of a schema. One that many fields use, such as the name of the record itself, tells little."""

    def __init__(self, schema: Schema) -> None:
        self._said = {
            name: _telling(f"{name} {field.title} {field.description}") for name, field in schema.fields.items()
        }
        self._uses = Counter(word for said in self._said.values() for word in set(said))

    def named(self, header: str, field: FieldSpec) -> float:
        """From 0 to 1: the header against the field's name and title."""
        return max(self.alike(header, name) for name in (field.name, field.title))

    def described(self, header: str, field: FieldSpec) -> float:
        """From 0 to 1: how much of the header is found in all that the schema says of the field."""
        found = [(_found(word, self._said[field.name]), word) for word in _telling(header)]
        shares = [score * self._weight(word) for score, word in found if score >= 0.8]
        return (max(shares) + sum(shares) / len(found)) / 2 if shares else 0.0

    def alike(self, header: str, name: str) -> float:
        ours, theirs = _telling(header), _telling(name)
        if same(header, name):
            return 1.0
        if len(header) > 2 and _joined(header) == "".join(word[0] for word in words(name)):
            return 0.8
        if not ours or not theirs:
            return 0.0
        return 0.45 * (self._covered(ours, theirs) + self._covered(theirs, ours))

    def _covered(self, these: Words, by: Words) -> float:
        if len(these) > 1 and "".join(word[0] for word in these) in by:
            return 0.7
        found = sum(self._weight(word) * _found(word, by) for word in these)
        return found / sum(map(self._weight, these))

    def _weight(self, word: str) -> float:
        return 1 / math.sqrt(max(1, self._uses[word]))


def same(header: str, name: str) -> bool:
    return _joined(header) == _joined(name) != ""


def meaningful(headers: Sequence[str]) -> set[str]:
    """Leaves out headers that only number their columns: Attribute_1, Attribute_2 and so on."""
    stems = {header: re.sub(r"[\W_]*\d+\W*$", "", header) for header in headers}
    numbered = Counter(stem for header, stem in stems.items() if stem != header)
    generic = {stem for stem, count in numbered.items() if count > max(1, len(headers) / 2)}
    return {header for header, stem in stems.items() if len(stem) > 1 and stem not in generic}


@lru_cache(maxsize=4096)
def _joined(text: str) -> str:
    return "".join(words(text))


@lru_cache(maxsize=4096)
def _telling(text: str) -> Words:
    return tuple(word for word in words(text) if word not in GRAMMAR)


@lru_cache(maxsize=65536)
def _found(word: str, among: Words) -> float:
    initials = "".join(other[0] for other in among)
    if 1 < len(word) <= len(among) <= len(word) + 1 and word in initials:
        return 0.7
    return max((_resemblance(word, other) for other in among), default=0.0)


@lru_cache(maxsize=65536)
def _resemblance(one: str, other: str) -> float:
    short, long = sorted((one, other), key=len)
    if short == long:
        return 1.0
    if len(short) < 2 or short.isdigit():
        return 0.0
    stem = next((at for at, (a, b) in enumerate(zip(short, long, strict=False)) if a != b), len(short))
    if stem >= max(3, len(short) - 2) and (stem == len(short) or stem >= 5):
        return 0.9 if len(long) - stem <= 3 else 0.8  # A plural, another ending, or a word cut short.
    if len(short) >= 4 and long.endswith(short):
        return 0.8  # Words run together.
    letters = iter(long)
    if short[0] == long[0] and len(short) <= 4 and all(letter in letters for letter in short):
        return 0.3 if re.search("[aeiou]", short[1:]) else 0.7  # qty, amt, dt
    return 0.0
