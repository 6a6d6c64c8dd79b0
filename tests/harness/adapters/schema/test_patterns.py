"""Patterns as ECMA-262 means them."""

import polars as pl
import pytest

from ratchet.adapters.schema import patterns
from ratchet.adapters.schema.patterns import compile_pattern
from ratchet.workspace.errors import InputError


@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^(?!0)(?<n>\d+)$", "12", "012"),
        (r"^(?<c>[a-z])\k<c>$", "aa", "ab"),
        (r"^(?!X)\p{L}+$", "Zoë", "Xu"),
        (r"(?<!x)a$", "a", "a\n"),
        (r"^a[^]$", "a\n", "abc"),
        (r"^a[]?$", "a", "ab"),
        (r"^[^]]+$", "ab", "a]"),
        (r"^\d+$", "12", "١٢"),
        (r"^[\d.]+$", "1.2", "١٢"),
        (r"^\\d$", r"\d", "\\1"),
        (r"^[\w-.]+$", "Zoë-b.c", "a b"),
        (r"^[a[&&]+$", "[&a", "b"),
        (r"^[[:alpha:]]$", "a", ":"),
        (r"^\<{a}\>$", "<{a}>", "a"),
        (r"^(?=.)\u{1F600}\uD83D\uDE00\cJ\0$", "😀😀\n\0", "😀"),
    ],
)
def test_a_pattern_means_the_same_on_a_value_and_on_a_column(pattern, good, bad):
    compiled = compile_pattern(pattern)
    assert compiled.matches(good)
    assert not compiled.matches(bad)
    if compiled.for_polars:
        assert pl.Series([good, bad]).str.contains(compiled.for_polars).to_list() == [True, False]


@pytest.mark.parametrize("pattern", [r"^(a|aa)+$", r"^(?!b)(a|aa)+$"])
def test_a_repeat_in_a_repeat_is_quick(pattern):
    assert not compile_pattern(pattern).matches("a" * 200 + "!")


def test_a_pattern_that_would_hang_stops_the_command(monkeypatch):
    monkeypatch.setattr(patterns, "_MAX_SECONDS", 0.02)
    with pytest.raises(InputError, match="takes more than"):
        compile_pattern(r"^(?=(a|aa)+$)").matches("a" * 200 + "!")
