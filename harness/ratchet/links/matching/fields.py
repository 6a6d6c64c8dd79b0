"""Measures the signs that two values of one field are alike."""

from collections.abc import Collection
from functools import cached_property

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Bags, Floats, letters, split, words

MAX_LENGTH = 400
"""Tokens come from the start of a text, so that a long one neither drowns the other fields nor fills the memory."""
SPELLING_LENGTH = 64
"""An edit distance is fast up to the size of a machine word."""
CODE = r"\d+|\b(?:i{2,3}|iv|vi{0,3}|ix|xi{1,3})\b"
TEXT_SIGNS = ("equal", "words", "letters", "contained", "rare", "spelling", "codes", "clash")
NUMBER_SIGNS = ("equal", "rare", "spelling", "close")


def _normalize(values: pl.Series) -> pl.Series:
    if values.dtype != pl.String:
        text = values.cast(pl.String).str.replace(r"\.0$|^NaN$", "")
        return text.fill_null("")
    plain = values.fill_null("").str.normalize("NFKD").str.to_lowercase().str.replace_all("[\u0300-\u036f]", "")
    return plain.str.replace_all(r"[^\p{L}\p{N}\p{M}]+", " ").str.strip_chars()


class Field:
    """The distinct values of a field. `index` gives each record's value, and value 0 is the empty one."""

    def __init__(self, values: pl.Series, width: int) -> None:
        texts = pl.concat([pl.Series([""]), _normalize(values)])
        self.index = texts.rank("dense").to_numpy()[1:].astype(np.int32) - 1
        self.texts = texts.unique().sort()
        self.signs = TEXT_SIGNS if values.dtype == pl.String else NUMBER_SIGNS
        self._values, self._width = values, width
        starts = self.texts.str.slice(0, MAX_LENGTH)
        self.words = Bags(split(starts, words, width))
        self.letters = Bags(split(starts, letters, width))

    def measure(self, pairs: Positions, signs: Collection[str]) -> dict[str, Floats]:
        """Return each of these signs for each pair of records. Each distinct pair of values is measured once."""
        values = np.sort(self.index[pairs], axis=1).astype(np.int64)
        keys = np.where(values[:, 0] > 0, values[:, 0] * len(self.texts) + values[:, 1], 0)
        distinct, inverse = np.unique(keys, return_inverse=True)
        left, right = np.divmod(distinct, len(self.texts))
        found = self._measure(left, right)
        return {sign: np.where(left > 0, found[sign], 0).round(3)[inverse] for sign in signs}

    def _measure(self, left: Positions, right: Positions) -> dict[str, Floats]:
        common_words, common_letters = self.words.shared(left, right), self.letters.shared(left, right)
        common_codes = self._codes.shared(left, right)
        starts = [self._squeezed.gather(side).str.slice(0, SPELLING_LENGTH).to_list() for side in (left, right)]
        equal = (self._squeezed.gather(left) == self._squeezed.gather(right)).to_numpy()
        between = np.abs(self._ranks[left] - self._ranks[right])
        return {
            "filled": np.ones(len(left)),
            "equal": equal.astype(np.float64),
            "words": self.words.cosine(common_words, left, right),
            "letters": self.letters.cosine(common_letters, left, right),
            "contained": common_letters / np.minimum(self.letters.totals[left], self.letters.totals[right]).clip(1),
            "rare": (left == right) * self._rarity[left],
            "spelling": cpdist(*starts, scorer=OSA.normalized_similarity, dtype=np.float64),
            "codes": self._codes.cosine(common_codes, left, right),
            "clash": 1.0 * (common_codes < np.minimum(self._codes.totals[left], self._codes.totals[right])),
            "close": np.exp(-10 * between),
        }

    @cached_property
    def _squeezed(self) -> pl.Series:
        return self.texts.str.replace_all(" ", "", literal=True)

    @cached_property
    def _codes(self) -> Bags:
        codes = self.texts.str.slice(0, MAX_LENGTH).str.extract_all(CODE).list.join(" ")
        return Bags(split(codes, words, self._width))

    @cached_property
    def _rarity(self) -> Floats:
        filled = np.count_nonzero(self.index) + 2
        return np.log(filled / np.bincount(self.index).clip(1)) / np.log(filled)

    @cached_property
    def _ranks(self) -> Floats:
        ranks = np.zeros(len(self.texts))
        ranks[self.index] = self._values.rank().fill_null(0).to_numpy() / max(self._values.count(), 1)
        return ranks
