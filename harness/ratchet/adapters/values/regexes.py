"""Checks a user's regular expression on the engine that will run it."""

import re

import polars as pl


def regex_problem(pattern: str) -> str | None:
    """Return why polars cannot run the pattern, or None if it can."""
    try:
        pl.Series(["text"]).str.contains(pattern)
    except pl.exceptions.PolarsError as error:
        cause = re.search(r"^error: (.+)$", str(error), re.MULTILINE)
        return cause[1] if cause else str(error).partition("\n")[0]
    return None
