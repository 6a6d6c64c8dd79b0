"""Groups rows into units, and splits the units into train and holdout by a hash of their keys."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import mode
from typing import TypeVar

from ratchet.prompts.dataset.rows import LabelledRow

Item = TypeVar("Item")
MIN_NEAR_DUPLICATE_OVERLAP = 0.8
MAX_PAIRS_COMPARED = 50_000


@dataclass(frozen=True)
class RowUnit:
    """Rows that are not independent, and so are split and tested as one."""

    key: str
    rows: tuple[LabelledRow, ...]


@dataclass(frozen=True)
class DataSplit:
    train: list[RowUnit]
    holdout: list[RowUnit]
    few_shot: list[RowUnit]
    """A prompt may quote these, so they are scored on neither side."""


def rows_in(units: Iterable[RowUnit]) -> list[LabelledRow]:
    return [row for unit in units for row in unit.rows]


def input_digests(units: Iterable[RowUnit]) -> set[str]:
    return {row.digest for row in rows_in(units)}


def hash_position(salt: str, key: str) -> float:
    """Return the number from 0 to 1 that decides a unit's side of the split, and its place in that side."""
    hashed = hashlib.sha256(f"{salt}\n{key}".encode(errors="replace")).digest()
    return int.from_bytes(hashed[:8], "big") / 2**64


def group_into_units(rows: Iterable[LabelledRow]) -> list[RowUnit]:
    """Group the rows by key. Groups that share an input are merged under the smallest of their keys."""
    rows = sorted(rows, key=lambda row: row.id)
    parent = {row.key: row.key for row in rows}

    def root(key: str) -> str:
        while parent[key] != key:
            parent[key] = parent[parent[key]]
            key = parent[key]
        return key

    key_by_input: dict[str, str] = {}
    for row in rows:
        first_key = key_by_input.setdefault(row.digest, row.key)
        smaller, larger = sorted((root(row.key), root(first_key)))
        parent[larger] = smaller
    members = defaultdict(list)
    for row in rows:
        members[root(row.key)].append(row)
    return [RowUnit(key, tuple(unit_rows)) for key, unit_rows in members.items()]


def split_units(
    units: Iterable[RowUnit], salt: str, share: float, trained: Collection[str] = (), few_shot: Collection[str] = ()
) -> DataSplit:
    """Put about `share` of the units in the holdout.

    `trained` holds the digests of the inputs that were ever used as train. No salt brings those back into a holdout.
    """
    split = DataSplit([], [], [])
    positioned = [(hash_position(salt, unit.key), unit) for unit in units]
    for position, unit in sorted(positioned, key=lambda pair: pair[0]):
        if any(row.id in few_shot for row in unit.rows):
            split.few_shot.append(unit)
        elif position < share and not any(row.digest in trained for row in unit.rows):
            split.holdout.append(unit)
        else:
            split.train.append(unit)
    return split


def balance_classes(units: Iterable[RowUnit], class_of: Callable[[LabelledRow], str]) -> list[RowUnit]:
    """Order the units so that the classes take turns. A unit counts as the class that most of its rows have."""
    return round_robin(units, lambda unit: mode(map(class_of, unit.rows)))


def round_robin(items: Iterable[Item], class_of: Callable[[Item], object]) -> list[Item]:
    """Take one item of each class in turn, so that every prefix is as balanced as the data allows."""
    classes = defaultdict(list)
    for item in items:
        classes[class_of(item)].append(item)
    return [item for turn in zip_longest(*classes.values()) for item in turn if item is not None]


def count_near_duplicates(units: Sequence[RowUnit]) -> int:
    """Return a lower bound on the rows that share nearly all their words with a row of another unit."""
    texts = [(unit.key, set(row.input.casefold().split())) for unit in units for row in unit.rows if not row.images]
    frequency = Counter(word for _, words in texts for word in words)
    texts_by_word: dict[str, list[int]] = defaultdict(list)
    duplicates: set[int] = set()
    pairs = 0
    for index, (key, words) in enumerate(texts):
        # Two sets that overlap so much must share one of their few rarest words.
        enough = math.floor(len(words) * (1 - MIN_NEAR_DUPLICATE_OVERLAP) + 1.001)
        rarest = sorted(words, key=lambda word: (frequency[word], word))[:enough]
        for other in {other for word in rarest for other in texts_by_word[word]}:
            pairs += 1
            other_key, other_words = texts[other]
            shared = len(words & other_words)
            if other_key != key and shared / (len(words) + len(other_words) - shared) >= MIN_NEAR_DUPLICATE_OVERLAP:
                duplicates |= {index, other}
        if pairs > MAX_PAIRS_COMPARED:
            break
        for word in rarest:
            texts_by_word[word].append(index)
    return len(duplicates)
