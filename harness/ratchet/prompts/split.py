"""Rows into units, and units into train and holdout by a hash of their keys."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import mode
from typing import TypeVar

from ratchet.prompts.data import Row

Item = TypeVar("Item")
NEAR = 0.8
MAX_PAIRS = 50_000


@dataclass(frozen=True)
class Unit:
    """The rows that are split and tested as one."""

    key: str
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Split:
    train: list[Unit]
    holdout: list[Unit]
    few_shot: list[Unit]
    """A prompt may quote these, so they are scored on neither side."""


def rows_in(units: Iterable[Unit]) -> list[Row]:
    return [row for unit in units for row in unit.rows]


def digests(units: Iterable[Unit]) -> set[str]:
    return {row.digest for row in rows_in(units)}


def position(salt: str, key: str) -> float:
    return int.from_bytes(hashlib.sha256(f"{salt}\n{key}".encode(errors="replace")).digest()[:8], "big") / 2**64


def units_of(rows: Iterable[Row]) -> list[Unit]:
    """Rows with one key, merged under the smallest key wherever they share an input."""
    rows = sorted(rows, key=lambda row: row.id)
    parent = {row.key: row.key for row in rows}

    def root(key: str) -> str:
        while parent[key] != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    first: dict[str, str] = {}
    for row in rows:
        low, high = sorted((root(row.key), root(first.setdefault(row.digest, row.key))))
        parent[high] = low
    members = defaultdict(list)
    for row in rows:
        members[root(row.key)].append(row)
    return [Unit(key, tuple(found)) for key, found in members.items()]


def split(
    units: Iterable[Unit], salt: str, share: float, trained: Collection[str] = (), few_shot: Collection[str] = ()
) -> Split:
    """`trained` are the inputs that were ever used as train, which no salt can bring back into a holdout."""
    found = Split([], [], [])
    for at, unit in sorted(((position(salt, unit.key), unit) for unit in units), key=lambda pair: pair[0]):
        if any(row.id in few_shot for row in unit.rows):
            found.few_shot.append(unit)
        elif at < share and not any(row.digest in trained for row in unit.rows):
            found.holdout.append(unit)
        else:
            found.train.append(unit)
    return found


def interleaved(units: Iterable[Unit], class_of: Callable[[Row], str]) -> list[Unit]:
    """A unit is of the class that most of its rows have."""
    return in_turns(units, lambda unit: mode(map(class_of, unit.rows)))


def in_turns(items: Iterable[Item], class_of: Callable[[Item], object]) -> list[Item]:
    """The classes take turns, so that every prefix is as balanced as the data allows."""
    classes = defaultdict(list)
    for item in items:
        classes[class_of(item)].append(item)
    return [item for turn in zip_longest(*classes.values()) for item in turn if item is not None]


def near_duplicates(units: Sequence[Unit]) -> int:
    """At least this many rows share nearly all their words with a row of another unit."""
    texts = [(unit.key, set(row.input.casefold().split())) for unit in units for row in unit.rows if not row.images]
    frequency = Counter(word for _, words in texts for word in words)
    index: dict[str, list[int]] = defaultdict(list)
    near: set[int] = set()
    pairs = 0
    for number, (key, words) in enumerate(texts):
        # Two sets that overlap so much must share one of their few rarest words.
        rarest = sorted(words, key=lambda word: (frequency[word], word))[: math.floor(len(words) * (1 - NEAR) + 1.001)]
        for other in {other for word in rarest for other in index[word]}:
            pairs += 1
            other_key, other_words = texts[other]
            shared = len(words & other_words)
            if other_key != key and shared / (len(words) + len(other_words) - shared) >= NEAR:
                near |= {number, other}
        if pairs > MAX_PAIRS:
            break
        for word in rarest:
            index[word].append(number)
    return len(near)
