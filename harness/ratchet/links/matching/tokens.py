"""Splits texts into tokens, and measures how many two texts share. Sums are integers, so every machine agrees."""

from collections.abc import Callable
from typing import Any, TypeVar
from zlib import crc32

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ratchet.links.matching.table import Positions
from ratchet.workspace.threads import in_order

Floats = NDArray[np.float64]
Matrix = Any
"""A sparse matrix with a row for each text, which is true in the column that each of its tokens is hashed to."""
Result = TypeVar("Result")

CHUNK = 12_000
"""Rows are taken this many at a time, which bounds the memory and gives each core a share."""
RARITY_STEPS = 8
"""Rarity is the logarithm of the inverse frequency, in eighths, so that it fits a byte."""
MIXER = np.uint64(0x9E3779B97F4A7C15)


def chunks(count: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, max(count, 1), CHUNK)]


def by_chunk(work: Callable[[slice], Result], count: int) -> list[Result]:
    """Return the result of each chunk of so many rows. numpy and scipy let several threads work at once."""
    parts = chunks(count)
    return list(in_order(work, parts)) if len(parts) > 1 else [work(parts[0])]


def width_for(records: int) -> int:
    """Return how many columns the tokens of a table are hashed to: enough that few of them collide."""
    return 1 << min(23, max(16, records.bit_length() + 5))


def words(texts: pl.Series, width: int) -> Matrix:
    hashes = np.fromiter(map(crc32, " ".join(texts).encode().split()), np.int64)
    rows = np.repeat(np.arange(len(texts)), texts.str.count_matches("[^ ]+").to_numpy())
    return _matrix(rows, hashes % width, len(texts), width)


def letters(texts: pl.Series, width: int) -> Matrix:
    """Return the runs of three letters. Spaces are dropped, so that `PGI 5BK` has the runs of `PGI5BK`."""
    padded = "^" + texts.str.replace_all(" ", "", literal=True) + "$"
    points = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    rows = np.repeat(np.arange(len(texts)), padded.str.len_chars().to_numpy())
    hashes = (((points[:-2] * MIXER + points[1:-1]) * MIXER + points[2:]) * MIXER >> np.uint64(32)) % np.uint64(width)
    inside = rows[:-2] == rows[2:]
    return _matrix(rows[2:][inside], hashes[inside], len(texts), width)


def split(texts: pl.Series, tokens: Callable[[pl.Series, int], Matrix], width: int) -> Matrix:
    return sparse.vstack(by_chunk(lambda chunk: tokens(texts[chunk], width), len(texts)), format="csr")


def _matrix(rows: NDArray[Any], columns: NDArray[Any], height: int, width: int) -> Matrix:
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), bool), cells), shape=(height, width))


def _without_unused_columns(matrix: Matrix) -> tuple[NDArray[np.int32], Matrix]:
    """Return the columns that are used, and the matrix of those alone, whose work does not grow with the width."""
    is_used = np.zeros(matrix.shape[1], bool)
    is_used[matrix.indices] = True
    used = np.flatnonzero(is_used).astype(np.int32)
    numbers = np.empty(matrix.shape[1], np.int32)
    numbers[used] = np.arange(len(used))
    shape = matrix.shape[0], max(len(used), 1)
    return used, sparse.csr_array((matrix.data, numbers[matrix.indices], matrix.indptr), shape)


def frequencies(matrix: Matrix) -> NDArray[np.int32]:
    counts = np.zeros(matrix.shape[1], np.int32)
    np.add.at(counts, matrix.indices, np.int32(1))
    return counts


class Bags:
    """The tokens of some texts. A token weighs the square of its rarity among them, as in TF-IDF."""

    def __init__(self, hashed: Matrix) -> None:
        self._width = hashed.shape[1]
        self._hashes, self.matrix = _without_unused_columns(hashed)
        matrix = self.matrix
        counts = frequencies(matrix)
        by_count = RARITY_STEPS * np.log((matrix.shape[0] + 2) / np.arange(counts.max() + 1).clip(1))
        self.rarity = by_count.round().clip(1).astype(np.uint8)[counts]
        self._weights = self.rarity.astype(np.int64) ** 2
        self.totals = np.concatenate(by_chunk(lambda chunk: self._weigh(matrix[chunk]), matrix.shape[0]))

    def hashed(self, rows: NDArray[np.integer]) -> Matrix:
        """Return these rows with each token in the column of its hash, which all fields have in common."""
        part = self.matrix[rows]
        return sparse.csr_array((part.data, self._hashes[part.indices], part.indptr), (len(rows), self._width))

    def shared(self, left: Positions, right: Positions) -> Floats:
        def weigh(chunk: slice) -> Floats:
            return self._weigh(self.matrix[left[chunk]].multiply(self.matrix[right[chunk]]))

        return np.concatenate(by_chunk(weigh, len(left)))

    def cosine(self, shared: Floats, left: Positions, right: Positions) -> Floats:
        return np.asarray(shared / np.sqrt(self.totals[left] * self.totals[right]).clip(1))

    def smaller(self, left: Positions, right: Positions) -> Floats:
        return np.asarray(np.minimum(self.totals[left], self.totals[right]))

    def _weigh(self, matrix: Matrix) -> Floats:
        return np.asarray(matrix @ self._weights, np.float64)
