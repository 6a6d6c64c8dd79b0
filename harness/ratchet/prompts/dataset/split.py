"""Groups rows into units, and splits the units into train and holdout by a hash of their keys."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence, Set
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


@dataclass(frozen=True)
class KnownSides:
    """The sides that rows have had, by the digests of their inputs and of the words in those."""

    train: Set[str] = frozenset()
    """No setting brings these back into a holdout."""
    train_words: Set[str] = frozenset()
    holdout: Set[str] = frozenset()
    """These were held out under the same salt and share."""
    holdout_words: Set[str] = frozenset()
    own_train: Set[str] = frozenset()
    """This prompt's train side, as last recorded."""
    own_holdout: Set[str] = frozenset()

    def was_held(self, unit: RowUnit) -> bool | None:
        """Return None if no row of the unit has had a side. If they have had both, it is train."""
        sides = {self._was_row_held(row) for row in unit.rows} - {None}
        return all(sides) if sides else None

    def knows_words_of(self, row: LabelledRow) -> bool:
        return row.words_digest in self.train_words or row.words_digest in self.holdout_words

    def _was_row_held(self, row: LabelledRow) -> bool | None:
        if row.digest in self.train or row.digest in self.holdout:
            return row.digest not in self.train
        return row.words_digest not in self.train_words if self.knows_words_of(row) else None


def rows_in(units: Iterable[RowUnit]) -> list[LabelledRow]:
    return [row for unit in units for row in unit.rows]


def input_digests(units: Iterable[RowUnit]) -> set[str]:
    return {row.digest for row in rows_in(units)}


def words_digests(units: Iterable[RowUnit]) -> set[str]:
    return {row.words_digest for row in rows_in(units)}


def first_units(units: Sequence[RowUnit], rows: int | None) -> Sequence[RowUnit]:
    """Return as few of the first units as hold this many rows."""
    taken = 0
    for count, unit in enumerate(units, 1):
        taken += len(unit.rows)
        if rows and taken >= rows:
            return units[:count]
    return units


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
    units: Iterable[RowUnit], salt: str, share: float, known: KnownSides | None = None, few_shot: Collection[str] = ()
) -> DataSplit:
    """Put about `share` of the units in the holdout. One whose rows have had a side keeps it."""
    split = DataSplit([], [], [])
    positioned = [(hash_position(salt, unit.key), unit) for unit in units]
    for position, unit in sorted(positioned, key=lambda pair: pair[0]):
        was_held = known.was_held(unit) if known else None
        is_held = position < share if was_held is None else was_held
        if any(row.id in few_shot for row in unit.rows):
            split.few_shot.append(unit)
        elif is_held:
            split.holdout.append(unit)
        else:
            split.train.append(unit)
    return split


def describe_moves(split: DataSplit, known: KnownSides) -> list[str]:
    """Say how many rows have left the holdout, and how many may have changed sides unrecognised."""
    sentences = []
    train = rows_in([*split.train, *split.few_shot])
    if moved := sum(row.digest in known.own_holdout and row.digest not in known.own_train for row in train):
        sentences.append(
            f"{moved:,} of the holdout's rows have moved to train: the split's settings or the groups have changed, or "
            "another prompt has trained on them."
        )
    own = known.own_holdout | known.own_train
    rows = [*train, *rows_in(split.holdout)]
    unseen = [row for row in rows if row.digest not in own]
    new = sum(not known.knows_words_of(row) for row in unseen) if own else 0
    gone = len(own - {row.digest for row in rows}) - (len(unseen) - new)
    if new and gone > 0:
        sentences.append(
            f"{gone:,} rows that had a side are gone, and {new:,} are new. If the new ones are old ones reworded, they "
            "may have changed sides, and the holdout may hold rows that a search has seen."
        )
    return sentences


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
