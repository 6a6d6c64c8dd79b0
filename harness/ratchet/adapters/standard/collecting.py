"""Keeps what an inspection needs of one file while its records go by: a bounded sample, and hashes."""

from collections import Counter
from collections.abc import Mapping, Sequence

import polars as pl

from ratchet.adapters.agreement.repeats import once_per_group
from ratchet.adapters.sources.tickets import TICKETS, limit_for, tickets_of
from ratchet.adapters.standard.observing import Observed
from ratchet.adapters.values.cells import detached, true_positions, unnamed

GROUP = "\0group"
"""The column of a sample that has `Observed.groups`, if there are any."""
TICKET = "\0ticket"
NO_VALUES = pl.Series(dtype=pl.String)
MAX_SAMPLE_ROWS = 8192
MIN_SAMPLE_PER_FILE = 256


class CollectedFile:
    """One of so many `files`. The `unique` fields are hashed in each record or item, and the `codes` once in a group.

    The first `head` rows are in the sample besides the spread, so that it shows what neighbours have in common.
    """

    def __init__(self, files: int, unique: Sequence[str] = (), codes: Sequence[str] = (), head: int = 0) -> None:
        self.records = 0
        self.rows = 0
        """The rows of `Observed`, which are items where a key gathers lists."""
        self.hashes = pl.Series(dtype=pl.UInt64)
        self.record_keys = pl.Series(dtype=pl.UInt64)
        self.key_hashes = {key: pl.Series(dtype=pl.UInt64) for key in (*unique, *codes)}
        self.dates_tried: Counter[str] = Counter()
        """For each field, how many failed cells were tried with day and month swapped."""
        self.dates_in_other_order: Counter[str] = Counter()
        self._codes = codes
        self._head = head
        self._max_sample = max(MIN_SAMPLE_PER_FILE, MAX_SAMPLE_ROWS // files)
        self._kept: list[pl.DataFrame] = []
        self._limit = TICKETS
        """A row is in the sample if its ticket is below this."""

    def add(self, observed: Observed) -> None:
        self.records += observed.records
        self.hashes.append(observed.hashes)
        if observed.keys is not None:
            self.record_keys.append(observed.keys)
        for key, hashes in self.key_hashes.items():
            values = observed.values.get_column(key, default=NO_VALUES)
            if key in self._codes and observed.groups is not None:
                values = once_per_group(values, observed.groups)
            hashes.append((unnamed(values).drop_nulls() if values.has_nulls() else unnamed(values)).hash())
        rows = observed.values
        self._add_to_sample(rows if observed.groups is None else rows.hstack([observed.groups.alias(GROUP)]))

    def _add_to_sample(self, rows: pl.DataFrame) -> None:
        first = self.rows
        self.rows += rows.height
        if (limit := limit_for(self.rows, self._max_sample)) < self._limit:
            self._limit = limit
            self._kept = [kept.filter(kept[TICKET] < self._limit) for kept in self._kept]
        positions, tickets = _draw(first, rows.height, self._head, self._limit)
        kept = rows[positions].hstack([tickets])
        self._kept.append(detached(kept) if self._limit < TICKETS else kept)

    def sample(self) -> pl.DataFrame:
        """Return the same rows however the file was cut into batches. There must have been one batch."""
        sample = pl.concat(self._kept)
        return pl.DataFrame([column for column in sample if column.name != TICKET])

    def spread(self) -> pl.Series:
        """Tell which rows of the sample are spread evenly. The others are there because they are in the head."""
        places = pl.int_range(sum(kept.height for kept in self._kept), eager=True)
        return (places >= self._head) | (tickets_of(places) < self._limit)


def _draw(first: int, rows: int, head: int, limit: int) -> tuple[pl.Series, pl.Series]:
    """Return the positions in a batch of the rows whose tickets are under the limit, and those tickets."""
    in_file = pl.int_range(first, first + rows, dtype=pl.UInt64, eager=True)
    tickets = tickets_of(in_file).alias(TICKET)
    if first < head:
        tickets = tickets.set(in_file < head, 0)
    is_drawn = tickets < limit
    return true_positions(is_drawn), tickets.filter(is_drawn)


def samples_of(files: Mapping[int, CollectedFile]) -> dict[int, pl.DataFrame]:
    """Return each file's sample. No two files share a GROUP."""
    samples = {index: file.sample() for index, file in files.items()}
    return {
        index: sample.with_columns(pl.col(GROUP) + (index << 40)) if GROUP in sample else sample
        for index, sample in samples.items()
    }


def counted(sample: pl.DataFrame, field: str) -> pl.Series:
    """Return a field's values in a sample, where one that repeats within its group counts once."""
    return once_per_group(sample[field], sample[GROUP]) if GROUP in sample else sample[field]


def count_split_keys(files: Mapping[int, CollectedFile]) -> int:
    """Count the records whose key is also that of a record in an earlier file."""
    if len(files) < 2:
        return 0
    keys = pl.concat([file.record_keys for file in files.values()])
    return len(keys) - keys.n_unique()
