"""Reduces cells and values to loose keys, which are often equal where some rule makes the one of the other.

A key only suggests where to look. Whether a rule gives a value is always decided by running the rule.
"""

from collections.abc import Iterable
from typing import Any, Literal

import polars as pl

from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.measures import AMOUNT_KINDS

Form = Literal["text", "amount", "date"]
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MAX_SHORT_CELL = 64
_NOT_ASCII = r"[^\x00-\x7f]"
_SIEVE_LETTERS = 8
_MAX_SIEVE_KEYS = 500


def form_of(field: FieldSpec) -> Form:
    if field.kind in AMOUNT_KINDS:
        return "amount"
    return "date" if field.kind in ("date", "datetime") else "text"


def text_of(value: Any) -> str | None:
    """Return an example's value as a cell might hold it."""
    if isinstance(value, list):
        return ";".join(text_of(item) or "" for item in value) or None
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)


def loose_keys(texts: pl.Series, form: Form) -> pl.Series:
    """Return the key of each text, which is null if the text has nothing of that form."""
    key = {"text": _text_key, "amount": _amount_key, "date": _date_key}[form](pl.col("text"))
    frame = texts.cast(pl.String).to_frame("text")
    if form != "date":
        return frame.select(key.replace("", None).alias("key")).to_series()
    dates = frame.unique().filter(pl.col("text").str.contains(r"[0-9].{3,}[0-9]")).with_columns(key=key)
    return frame.join(dates, on="text", how="left", maintain_order="left")["key"]


def sieve_for(keys: Iterable[str], form: Form) -> str:
    """Return a pattern that every text with one of these keys matches. It is far quicker than to compute each key."""
    if form == "date":
        return rf"^[0-9]{{8}}|[0-9][^0-9]+[0-9]+[^0-9]+[0-9]|(?i:{'|'.join(_MONTHS)})|{_NOT_ASCII}"
    before, between = ("[^1-9]*", "[^0-9]*") if form == "amount" else ("[^1-9a-z]*", "[^0-9a-z]*")
    starts = sorted({between.join(key[:_SIEVE_LETTERS]) for key in keys if key.isascii()})
    if len(starts) > _MAX_SIEVE_KEYS:
        return ""
    return f"(?i)^{before}(?:{'|'.join(starts)})|{_NOT_ASCII}" if starts else _NOT_ASCII


def _text_key(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace_all(r"[^\p{L}\p{N}]+", "").str.strip_chars_start("0")


def _amount_key(text: pl.Expr) -> pl.Expr:
    """The significant digits are the same under any sign, decimal mark, currency or power of ten."""
    is_short = text.str.len_bytes() <= _MAX_SHORT_CELL
    return pl.when(is_short).then(text).str.replace_all(r"[^0-9]+", "").str.strip_chars("0")


def _date_key(text: pl.Expr) -> pl.Expr:
    """The day, the month and the year without its century, sorted, are the same in any order of writing."""
    numbered = text.str.slice(0, _MAX_SHORT_CELL).str.to_lowercase()
    numbered = numbered.str.replace_many(list(_MONTHS), [f" {number} " for number in range(1, 13)])
    numbered = numbered.str.replace(r"^[0-9]{2}([0-9]{2})([0-9]{2})([0-9]{2})", "$1 $2 $3 ")
    parts = numbered.str.extract_all("[0-9]+").list.head(3).list.eval(pl.element().str.slice(-2).str.zfill(2))
    return pl.when(parts.list.len() == 3).then(parts.list.sort().list.join("-"))
