"""The adapter's `[read]` table."""

import csv
from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from ratchet.workspace.errors import InputError
from ratchet.workspace.models import Frozen, load_toml, parse

Format = Literal["csv", "excel", "json", "jsonl", "xml", "parquet"]
FORMAT_NAMES = {
    "csv": "CSV",
    "excel": "a workbook",
    "json": "JSON",
    "jsonl": "JSON Lines",
    "xml": "XML",
    "parquet": "Parquet",
}
# Most of these characters are awkward to type in a shell.
SPELLINGS = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "pipe": "|", "space": " "}
SPELLINGS |= {"double": '"', "single": "'", "backslash": "\\", "none": ""}


class Layout(Frozen):
    """One way in which the partner saves the file. What can be seen safely in each delivery is not pinned."""

    format: Format | None = None
    encoding: str = "utf-8"
    guessed: bool = False
    """Nobody has confirmed the encoding."""
    delimiter: str | None = None
    quote: str | None = None
    escape: str = ""
    header_line: int | None = Field(None, ge=1)
    columns: list[str] = Field(default=[])
    """Names for the columns of a file that has no header row."""
    multiline: list[str] = Field(default=[])
    """Columns whose line breaks are part of the cell, even where the lines look like records."""
    short_rows: Literal["refuse", "pad"] = "refuse"
    total: Literal["skip", "keep"] | None = None
    sheet: str | None = None
    records: str | None = None
    """The path to the records of a JSON or XML document."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not the name of an encoding") from None
        return name

    @field_validator("delimiter", "quote", "escape")
    @classmethod
    def _one_character(cls, text: str | None) -> str | None:
        if text is not None:
            text = SPELLINGS.get(text.lower(), text)
            if len(text) > 1 or not text.isascii() or text in ("\r", "\n"):
                raise ValueError(f"give one ASCII character, or one of {', '.join(SPELLINGS)}")
        return text

    @model_validator(mode="after")
    def _distinct_marks(self) -> Self:
        marks = [mark for mark in (self.delimiter, '"' if self.quote is None else self.quote, self.escape) if mark]
        if len(set(marks)) < len(marks):
            raise ValueError("delimiter, quote and escape must differ")
        return self

    def describe(self) -> str:
        guess = " (a guess: check accented letters, and correct it with --read encoding=NAME)" * self.guessed
        parts = [
            FORMAT_NAMES[self.format] if self.format else "the extension's format",
            self.format not in ("excel", "parquet", "xml") and self.encoding.upper() + guess,
            self.delimiter is not None and f"delimiter {spell(self.delimiter)}",
            self.quote is not None and f"quote {spell(self.quote)}",
            self.escape and f"escape {spell(self.escape)}",
            self.sheet and f"sheet {self.sheet!r}",
            self.records and f"records at {self.records}",
            self.header_line and f"header on line {self.header_line}",
            self.columns and "no header row",
            self.multiline and f"line breaks in {', '.join(map(repr, self.multiline))}",
            self.short_rows == "pad" and "short rows padded",
            self.total and f"a last row named Total is {'skipped' if self.total == 'skip' else 'a record'}",
        ]
        return ", ".join(part for part in parts if isinstance(part, str) and part)


class ReadOptions(Layout):
    also: list[Layout] = Field(default=[])
    """Further layouts that deliveries have come in."""

    @property
    def layouts(self) -> list[Layout]:
        return [Layout(**self.model_dump(exclude={"also"})), *self.also]

    @classmethod
    def of(cls, first: Layout, *others: Layout) -> Self:
        return cls(**first.model_dump(), also=list(others))

    def describe(self) -> str:
        return "; or ".join(layout.describe() for layout in self.layouts)


def spell(character: str) -> str:
    return next((word for word, mark in SPELLINGS.items() if mark == character), repr(character))


def settle(layout: Layout, settled: Mapping[str, str]) -> Layout:
    """`layout` with the options that the user typed after `--read`."""
    known = [key for key in Layout.model_fields if key != "guessed"]
    values = layout.model_dump()
    for key, text in settled.items():
        if key not in known:
            raise InputError(f"--read has no option {key!r}.", f"use one of {', '.join(known)}")
        values[key] = _names(text) if key in ("columns", "multiline") else text
    values["guessed"] &= "encoding" not in settled
    return parse(Layout, values, "--read")


def _names(text: str) -> object:
    if text.startswith("["):
        return load_toml(f"names = {text}", "--read")["names"]
    return next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True))
