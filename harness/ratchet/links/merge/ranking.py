"""Puts the values that an entity's records offer in the order in which a merge rule prefers them."""

import polars as pl

from ratchet.adapters.records.json_text import as_text, json_texts
from ratchet.links.records import Records, folded, is_placeholder
from ratchet.links.rules import MergeRule

ALIKE = ("entity", "folded")
VOTE = [
    # The value, however it is spelt.
    -pl.col("source").n_unique().over(ALIKE).cast(pl.Int64),
    pl.col("preferred").min().over(ALIKE),
    -pl.col("agreement").max().over(ALIKE),
    pl.col("rank").min().over(ALIKE),
    -pl.len().over(ALIKE).cast(pl.Int64),
    pl.col("folded"),
    # Its spelling. The text itself is last, so that no tie is left.
    pl.col("preferred"),
    pl.col("is_one_case"),
    -pl.len().over("entity", "text").cast(pl.Int64),
    pl.col("rank"),
    pl.col("text"),
]
"""What decides a vote, in order. The lowest wins."""
FIRST = {
    "vote": [],
    "priority": [pl.col("rank")],
    "newest": [pl.col("written").rank("dense", descending=True)],
    "longest": [pl.col("length").rank("dense", descending=True)],
    "union": [pl.col("rank")],
}
"""What each rule goes by before it falls back on a vote."""


def ranked(records: Records, offers: pl.DataFrame, field: str, rule: MergeRule, sources: list[str]) -> pl.DataFrame:
    """Sort the offers, which have an `entity`, a `position` and an `agreement`, and add each one's `text`."""
    offers = offers.with_columns(text=exact(records.frame[field].gather(offers["position"])))
    is_contested = pl.col("text").n_unique().over("entity") > 1
    contested = offers.filter(is_contested)
    positions, text = contested["position"], contested["text"]
    ranks = {name: rank for rank, name in enumerate(dict.fromkeys([*rule.sources, *sources]))}
    contested = contested.with_columns(
        source=records.names["source"].gather(positions),
        folded=folded(text),
        is_placeholder=is_placeholder(text),
        is_one_case=~(text.str.contains(r"\p{Lu}") & text.str.contains(r"\p{Ll}"))
        if text.dtype == pl.String
        else False,
        written=records.frame[rule.by].gather(positions) if rule.by else None,
        length=_length(records.frame[field].gather(positions)) if rule.rule == "longest" else None,
    ).with_columns(rank=pl.col("source").replace_strict(ranks, return_dtype=pl.Int64))
    contested = contested.with_columns(preferred=pl.col("rank").clip(upper_bound=len(set(rule.sources))))
    order = [
        key.alias(f"key {number}") for number, key in enumerate([pl.col("is_placeholder"), *FIRST[rule.rule], *VOTE])
    ]
    best_first = contested.sort(order, nulls_last=True).select(offers.columns)
    return pl.concat([best_first, offers.filter(~is_contested)]).sort("entity", maintain_order=True)


def agreement(records: Records, members: pl.DataFrame) -> pl.Series:
    """Count each record's values that another source of its entity has too. A doubtful member has few."""
    counts = pl.zeros(members.height, pl.Int64, eager=True)
    rows = members.select(pl.len().over("entity") > 2).to_series().arg_true()
    positions = members["position"].gather(rows)
    large = pl.DataFrame([members["entity"].gather(rows), records.names["source"].gather(positions)])
    is_backed = (pl.col("source").n_unique().over("entity", "value") > 1) & pl.col("value").is_not_null()
    for values in records.folded_fields.values():
        backed = large.with_columns(value=values.gather(positions)).select(is_backed).to_series()
        counts.scatter(rows, counts.gather(rows) + backed)
    return counts


def exact(values: pl.Series) -> pl.Series:
    """Return plain values as they are, and objects and lists as their JSON, so that all can be compared and sorted."""
    return json_texts(values, None) if values.dtype.is_nested() else values


def _length(values: pl.Series) -> pl.Series:
    if isinstance(values.dtype, pl.List):
        return values.list.len()
    return as_text(exact(values)).cast(pl.String).str.len_chars()
