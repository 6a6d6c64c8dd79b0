"""Some rows of a table, and what its columns look like."""

from collections.abc import Sequence
from functools import cached_property

import polars as pl

from ratchet.adapters.values.cells import USUAL_NULLS, without_blanks

MAX_EXAMINED_COLUMNS = 80
MAX_EXAMINED_CELLS = 200
MIN_NUMBER_SHARE = 0.8
MAX_CONFLICT_SHARE = 0.1
NUMBER = r"^[-+(<>~]?[$€£]? ?-?(\d[\d ,.']*|[.,]\d+)([eE][-+]?\d+)? ?[%$€£)*]?$"
DATE = r"^\d{1,4}\.\d\d?\.\d{2}(\d\d)?$"
NO_VALUE = [*USUAL_NULLS, "", ".", "..", "...", ":", "x"]


class Preview:
    """Its cells are trimmed, and a blank one is null. Its columns are named by their keys."""

    def __init__(self, rows: pl.DataFrame, *, is_whole: bool) -> None:
        self.rows = _trimmed(rows)
        self.is_whole = is_whole
        """Whether the table has no other rows."""

    @property
    def keys(self) -> list[str]:
        return self.rows.columns

    @property
    def examined(self) -> list[str]:
        """The columns that are searched for labels, lists and keys. A very wide table has those on its left."""
        return [key for key in self.keys[:MAX_EXAMINED_COLUMNS] if self.rows[key].count()]

    @cached_property
    def numeric(self) -> set[str]:
        """The columns that hold numbers, and little else but signs for none."""
        spread = self.rows.gather_every(self.rows.height // MAX_EXAMINED_CELLS + 1)
        cells = pl.DataFrame({"cell": pl.concat([cells.alias("cell") for cells in spread])})
        cell = pl.col("cell")
        shares = (
            cells.with_columns(position=pl.int_range(pl.len()) // max(1, spread.height))
            .filter(~cell.str.to_lowercase().is_in(NO_VALUE))
            .group_by("position")
            .agg(share=(cell.str.contains(NUMBER) & ~cell.str.contains(DATE)).mean())
        )
        keys = self.keys
        return {keys[position] for position, share in shares.iter_rows() if share >= MIN_NUMBER_SHARE}

    def distinct(self, key: str) -> list[str]:
        return self.rows[key].drop_nulls().unique(maintain_order=True).to_list()

    def count_groups(self, keys: Sequence[str]) -> int:
        """Return how many different rows these columns have."""
        return self.rows[list(dict.fromkeys(keys))].n_unique() if keys else 1

    def determines(self, keys: Sequence[str], column: str) -> bool:
        """Tell whether the rows that agree in `keys` nearly always agree in the column too, blanks aside."""
        key = {str(position): self.rows[key] for position, key in enumerate(keys)}
        groups = pl.DataFrame({**key, "cell": self.rows[column]}).drop_nulls(list(key)).group_by(list(key))
        counts = groups.agg(rows=pl.len(), values=pl.col("cell").drop_nulls().n_unique())
        return int((counts["values"] > 1).sum()) <= MAX_CONFLICT_SHARE * int((counts["rows"] > 1).sum())

    def figures(self, key: str) -> pl.Series:
        """Return a column's numbers, to add them up. A mark before exactly three digits is taken to group them."""
        if not (whole := self.rows[key].cast(pl.Int64, strict=False)).null_count():
            return whole.cast(pl.Float64)
        digits = self.rows[key].str.replace_all(r"[,.](\d{3})\b", "$1").str.replace_all(r"[^-\d.,]", "")
        return digits.str.replace(",", ".").cast(pl.Float64, strict=False).fill_null(0)

    def free_name(self, name: str) -> str:
        """Return a name for a new column that no present one has."""
        taken = {key.casefold() for key in self.keys}
        while name.casefold() in taken:
            name += "_"
        return name


def _trimmed(rows: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([without_blanks(cells) for cells in rows.select(pl.all().str.strip_chars())])
