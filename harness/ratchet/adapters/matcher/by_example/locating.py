"""Finds the rows that an example may have come from, by the values that it shares with them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from statistics import median

import polars as pl

from ratchet.adapters.examples.example import Values
from ratchet.adapters.matcher.by_example.likeness import Form, form_of, loose_keys, sieve_for, text_of
from ratchet.adapters.schema import FieldSpec

MAX_CANDIDATES = 40
"""How many rows are kept for each example."""
MAX_PAIRS = 30_000
"""About so many pairs of an example and a row are scored."""
MIN_PAIRS_EACH = 200
MIN_CELLS_TO_SIEVE = 20_000
TIE_BREAK_WEIGHT = 0.05
_FORM = pl.Enum(["text", "amount", "date"])


class Locator:
    """Each of `wanted` is the values that one row should give. Those of `tie_breaks` may be in another row."""

    def __init__(self, wanted: Sequence[Values], fields: Mapping[str, FieldSpec], tie_breaks: Collection[str] = ()):
        self._count = len(wanted)
        given = [
            (owner, field, form_of(fields[field]), text, TIE_BREAK_WEIGHT if field in tie_breaks else 1.0)
            for owner, values in enumerate(wanted)
            for field, value in values.items()
            if (text := text_of(value))
        ]
        schema = {"owner": pl.UInt32, "field": pl.String, "form": _FORM, "text": pl.String, "weight": pl.Float64}
        texts = pl.DataFrame(given, schema=schema, orient="row")  # type: ignore[arg-type]
        parts = [
            part.with_columns(key=loose_keys(part["text"], part["form"][0])) for part in texts.partition_by("form")
        ]
        self._keys = pl.concat(parts or [texts.rename({"text": "key"})]).drop_nulls("key")
        self._forms: list[Form] = self._keys["form"].unique().to_list()

    def shortlist(self, batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
        """Return the rows, of a table too large to hold, that are among any batch's best for some example."""
        kept = []
        for batch in batches:
            kept.append(self._best_rows(batch))
            if len(kept) > 8:
                kept = [self._best_rows(pl.concat(kept, how="diagonal"))]
        return pl.concat(kept, how="diagonal")

    def candidates(self, rows: pl.DataFrame, among: Sequence[Sequence[int]] | None = None) -> list[list[int]]:
        """Return for each example the positions of its likeliest rows, best first. `among` has the rows to try."""
        scores = self._scores(rows, among)
        # A chance likeness can be worth as much as one field, so the best row is not always the right one.
        near = scores.filter(pl.col("score") >= pl.col("score").max().over("owner") - 1)
        found = near.group_by("owner", maintain_order=True).agg(
            pl.col("row").head(MAX_CANDIDATES), share=(pl.col("score") / pl.col("most")).max()
        )
        usual = median(found["share"].to_list() or [0])
        # An example that shares far less with its best row than the others do is not from this table.
        by_owner = {owner: own for owner, own, share in found.iter_rows() if among or share >= usual / 2}
        return [by_owner.get(owner, []) for owner in range(self._count)]

    def _best_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        best = self._scores(rows, None).group_by("owner").head(MAX_CANDIDATES)
        return rows[best["row"].unique().sort()]

    def _scores(self, rows: pl.DataFrame, among: Sequence[Sequence[int]] | None) -> pl.DataFrame:
        """Score pairs by their like values. Each counts by how many examples have that field in that column."""
        cells = self._like_cells(rows)
        if among is None:
            pairs = self._pairs_by_rare_keys(cells)
        else:
            listed = [(owner, row) for owner, own in enumerate(among) for row in own]
            pairs = pl.DataFrame(listed, schema={"owner": pl.UInt32, "row": pl.UInt32}, orient="row")
        keys = self._keys.with_columns(givers=pl.len().over("field"), most=pl.col("weight").sum().over("owner"))
        likes = pairs.lazy().join(keys.lazy(), on="owner").join(cells.lazy(), on=["row", "form", "key"])
        share = pl.col("owner").n_unique().over("field", "column") / pl.col("givers")
        by_field = likes.with_columns(score=share * pl.col("weight")).group_by("owner", "row", "field", "most")
        scores = (
            by_field.agg(pl.col("score").max()).group_by("owner", "row", "most").agg(pl.col("score").sum().round(6))
        )
        return scores.sort("owner", "score", "row", descending=[False, True, False]).collect()

    def _like_cells(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the row, the column and the key of each cell that is like some example's value."""
        cells = pl.concat([column.alias("") for column in rows] or [pl.Series(dtype=pl.String)])
        parts = [pl.DataFrame(schema={"place": pl.UInt32, "key": pl.String, "form": _FORM})]
        for form in self._forms:
            wanted = self._keys.filter(form=form)["key"]
            sieve = sieve_for(wanted, form) if len(cells) >= MIN_CELLS_TO_SIEVE else ""
            places = cells.str.contains(sieve).arg_true()
            keys = pl.DataFrame({"place": places, "key": loose_keys(cells.gather(places), form)})
            parts.append(keys.filter(pl.col("key").is_in(wanted.implode())).with_columns(form=pl.lit(form, _FORM)))
        height = max(1, rows.height)
        return pl.concat(parts).with_columns(row=pl.col("place") % height, column=pl.col("place") // height)

    def _pairs_by_rare_keys(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Pair each example with the rows that have its rarest values, as far as the limit goes."""
        limit = max(MIN_PAIRS_EACH, MAX_PAIRS // max(1, self._count))
        holders = cells.group_by("form", "key").agg(pl.col("row").unique().sort().head(limit), count=pl.len())
        ranked = self._keys.join(holders, on=["form", "key"]).sort("owner", "count", "field")
        taken_before = pl.col("count").cum_sum().over("owner") - pl.col("count")
        return ranked.filter(taken_before < limit).select("owner", "row").explode("row").unique()
