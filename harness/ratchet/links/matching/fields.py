"""Measures the signs that two values of one field are alike."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Bags, Floats, by_chunk, letters, split, width_for, words

MAX_LENGTH = 400
"""Tokens come from the start of a text, so that a long one neither drowns the other fields nor fills the memory."""
SPELLING_LENGTH = 64
"""An edit distance is fast up to the size of a machine word."""
CLOSE_DECAY = 10
"""Two numbers with a tenth of all the others between them are about a third as close as equal ones."""
SLIP_COST = 3.3
"""Each slip of the pen lets in about as many other values as the alphabet has letters. This is the log of that."""
MISS_COST = 2.0
"""Two records of one entity have values with nothing in common about one time in seven. This is the log of that."""
ROMAN = {"ii": "2", "iii": "3", "iv": "4", "vi": "6", "vii": "7", "viii": "8", "ix": "9", "xi": "11", "xii": "12"}
"""I, V and X are left out, since they are more often initials."""
CODE = rf"\d+|\b(?:{'|'.join(ROMAN)})\b"
TEXT_SIGNS = ("equal", "words", "letters", "contained", "spelling", "codes", "clash")
NUMBER_SIGNS = ("equal", "spelling", "close")


def _normalize(values: pl.Series) -> pl.Series:
    if values.dtype != pl.String:
        text = values.cast(pl.String).str.replace(r"\.0$|^NaN$", "")
        return text.fill_null("")
    plain = values.fill_null("").str.normalize("NFKD").str.to_lowercase().str.replace_all("[\u0300-\u036f]", "")
    return plain.str.replace_all(r"[^\p{L}\p{N}\p{M}]+", " ").str.strip_chars()


class Field:
    """The distinct values of a field. `index` gives each record's value, and value 0 is the empty one."""

    def __init__(self, values: pl.Series) -> None:
        values = values.alias("")
        texts = pl.concat([pl.Series([""]), _normalize(values)])
        self.index = texts.rank("dense").to_numpy()[1:].astype(np.int32) - 1
        self.texts = texts.unique().sort()
        self.signs = TEXT_SIGNS if values.dtype == pl.String else NUMBER_SIGNS
        self._values, self._width = values, width_for(len(values))

    def power(self, spans: Sequence[range]) -> float:
        """Return how well the field tells these sources' records apart. It is 0 if one of them leaves it empty."""
        parts = [self.index[span.start : span.stop] for span in spans]
        if not all(part.any() for part in parts):
            return 0
        counts = np.bincount(np.concatenate(parts))[1:]
        counts, filled = counts[counts > 0], counts.sum()
        entropy = (counts * np.log((filled + 1) / counts)).sum() / filled / np.log(filled + 1)
        return float(entropy**2 * np.mean([np.count_nonzero(part) / len(part) for part in parts]))

    def measure(self, pairs: Positions, signs: Sequence[str]) -> dict[str, Floats]:
        """Return each of these signs for each pair of records. Each distinct pair of values is measured once."""
        left, right, inverse = self._distinct(pairs)
        shared = cache(lambda bags: bags.shared(left, right))
        measures: dict[str, Callable[[], Any]] = {
            "filled": lambda: 1,
            "equal": lambda: self._squeezed_ranks[left] == self._squeezed_ranks[right],
            "words": lambda: self.words.cosine(shared(self.words), left, right),
            "letters": lambda: self.letters.cosine(shared(self.letters), left, right),
            "contained": lambda: shared(self.letters) / self.letters.smaller(left, right).clip(1),
            "spelling": lambda: self._compare(left, right, OSA.normalized_similarity),
            "codes": lambda: self._codes.cosine(shared(self._codes), left, right),
            "clash": lambda: self._clash(shared(self._codes), left, right),
            "close": lambda: np.exp(-CLOSE_DECAY * np.abs(self._ranks[left] - self._ranks[right])),
        }
        return {sign: np.where(left > 0, measures[sign](), 0.0).round(3)[inverse] for sign in signs}

    def evidence(self, pairs: Positions) -> Floats:
        """Return for each pair minus the log of the chance that another record is as alike, by words or by spelling."""
        left, right, inverse = self._distinct(pairs)
        counts, matrix, rarity = self._counts, self.words.matrix, self._rarity_of_words
        by_words = by_chunk(lambda chunk: matrix[left[chunk]].multiply(matrix[right[chunk]]) @ rarity, len(left))
        if_equal = np.log(len(self.index) / (np.maximum(counts[left], counts[right]) - 1).clip(1))
        by_spelling = if_equal - SLIP_COST * self._compare(left, right, OSA.distance)
        found = np.maximum(np.concatenate(by_words), by_spelling).round(3)
        return np.asarray(np.where(left > 0, np.where(found > 0, found, -MISS_COST), 0.0)[inverse])

    def _distinct(self, pairs: Positions) -> tuple[Positions, Positions, Positions]:
        """Return the distinct pairs of values, and which each pair of records has. All with an empty one are (0, 0)."""
        one, other = self.index[pairs].T.astype(np.int64)
        keys = np.minimum(one, other) * len(self.texts) + np.maximum(one, other)
        distinct, inverse = np.unique(np.where(keys >= len(self.texts), keys, 0), return_inverse=True)
        return *np.divmod(distinct, len(self.texts)), inverse

    def _clash(self, shared: Floats, left: Positions, right: Positions) -> Floats:
        """A number on one side alone is usually a mere detail, but marks a sequel if nothing else differs."""
        one, other = self._codes.totals[left], self._codes.totals[right]
        needed = np.where(self._stems[left] == self._stems[right], np.maximum(one, other), np.minimum(one, other))
        return np.asarray(shared < needed, np.float64)

    def _compare(self, left: Positions, right: Positions, scorer: Callable[..., float]) -> Floats:
        texts = self._spellings

        def of_chunk(chunk: slice) -> Any:
            return cpdist(texts[left[chunk]].tolist(), texts[right[chunk]].tolist(), scorer=scorer, dtype=np.float64)

        return np.concatenate(by_chunk(of_chunk, len(left)))

    @cached_property
    def words(self) -> Bags:
        return Bags(split(self.texts.str.slice(0, MAX_LENGTH), words, self._width))

    @cached_property
    def letters(self) -> Bags:
        return Bags(split(self.texts.str.slice(0, MAX_LENGTH), letters, self._width))

    @cached_property
    def _squeezed(self) -> pl.Series:
        return self.texts.str.replace_all(" ", "", literal=True)

    @cached_property
    def _squeezed_ranks(self) -> Positions:
        return self._squeezed.rank("dense").to_numpy()

    @cached_property
    def _spellings(self) -> NDArray[np.object_]:
        return self._squeezed.str.slice(0, SPELLING_LENGTH).to_numpy()

    @cached_property
    def _counts(self) -> Positions:
        """How many records have each value."""
        return np.bincount(self.index, minlength=len(self.texts))

    @cached_property
    def _rarity_of_words(self) -> Floats:
        """For each word, minus the log of the chance that another record has it."""
        return np.asarray(np.log(len(self.index) / (self.words.matrix.T @ self._counts - 1).clip(1)))

    @cached_property
    def _codes(self) -> Bags:
        codes = self.texts.str.slice(0, MAX_LENGTH).str.extract_all(CODE)
        codes = codes.list.eval(pl.element().replace(ROMAN)).list.join(" ")
        return Bags(split(codes, words, self._width))

    @cached_property
    def _stems(self) -> Positions:
        return self.texts.str.replace_all(f"{CODE}| ", "").rank("dense").to_numpy()

    @cached_property
    def _ranks(self) -> Floats:
        ranks = np.zeros(len(self.texts))
        ranks[self.index] = self._values.rank().fill_null(0).to_numpy() / max(self._values.count(), 1)
        return ranks
