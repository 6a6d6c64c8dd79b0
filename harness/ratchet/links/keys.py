"""A record's key: a digest that stands for it where its id must not, and that gives records an order."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray

Keys = NDArray[np.uint64]
NO_ID = "#"
"""This stands before a key that is written out, and before the number of a record whose id is blank."""


def keys_of(prefix: str, texts: Iterable[str]) -> Keys:
    digests = b"".join(blake2b(f"{prefix}\0{text}".encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(digests, ">u8").astype(np.uint64)


def as_hex(keys: Keys) -> pl.Series:
    digits = keys.astype(">u8").tobytes().hex().encode()
    return pl.Series(np.frombuffer(digits, "S16")).cast(pl.String)


def written_key(key: int) -> str:
    return f"{NO_ID}{key:016x}"


def written_keys(keys: Keys) -> pl.Series:
    return NO_ID + as_hex(keys)


def read_keys(texts: pl.Series) -> Keys:
    """Return 0, which is no record's key, for a text that is not one."""
    return texts.str.strip_prefix(NO_ID).str.to_integer(base=16, dtype=pl.UInt64, strict=False).fill_null(0).to_numpy()


def mixed(keys: Keys) -> Keys:
    """Scatter the numbers with the last step of SplitMix64, so that related ones give unrelated results."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))
