"""Takes nested columns apart and puts them together. A key is never read as one of polars' patterns."""

from collections.abc import Mapping

import polars as pl


def where(mask: pl.Series, values: pl.Series, otherwise: pl.Series | None = None) -> pl.Series:
    """Return the values where the mask is true, and elsewhere null or the one value of `otherwise`."""
    if mask.all():
        return values
    other = pl.lit(otherwise.alias("")).first() if otherwise is not None else None
    return pl.select(pl.when(mask.alias("")).then(values.alias("")).otherwise(other)).to_series()


def parts_of(structs: pl.Series) -> dict[str, pl.Series]:
    return {part.name: part.alias("") for part in structs.alias("").struct.unnest()}


def struct_of(parts: Mapping[str, pl.Series]) -> pl.Series:
    return pl.DataFrame(dict(parts)).to_struct()


def map_of(parts: Mapping[str, pl.Series]) -> pl.Series:
    """Return maps with only the keys that have values."""
    frame = pl.DataFrame({str(position): values for position, values in enumerate(parts.values())})
    entries = [pl.struct(key=pl.lit(key), value=pl.nth(position)) for position, key in enumerate(parts)]
    has_value = pl.element().struct.field("value").is_not_null()
    return frame.select(pl.concat_list(entries).list.filter(has_value).list.to_map()).to_series()


def items_of(lists: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the items of all the lists, and for each the position of its list."""
    frame = lists.to_frame("item").with_row_index("position").filter(pl.col("item").list.len() > 0).explode("item")
    return frame["item"], frame["position"]


def lists_of(items: pl.Series, positions: pl.Series, height: int) -> pl.Series:
    """Return `height` lists, given each item's position in rising order. One that gets no item is null."""
    frame = pl.DataFrame({"position": positions, "item": items}).set_sorted("position")
    groups = frame.group_by("position", maintain_order=True).agg("item")
    if groups.height == height:
        return groups["item"]
    rows = pl.repeat(None, height, dtype=pl.UInt32, eager=True)
    return groups["item"].gather(rows.scatter(groups["position"], pl.int_range(groups.height, eager=True)))


def with_items(lists: pl.Series, items: pl.Series, positions: pl.Series) -> pl.Series:
    """Return lists of the same lengths as these, with other items. The positions are those of `items_of`."""
    no_items = pl.Series([[]], dtype=pl.List(items.dtype))
    return where(lists.alias("").list.len().ne_missing(0), lists_of(items, positions, len(lists)), no_items)
