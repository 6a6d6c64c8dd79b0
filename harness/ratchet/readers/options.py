"""An adapter's `[read]` table as a whole: its layouts, their description, and the user's `--read` overrides."""

import csv
from collections.abc import Mapping
from typing import Self, get_args

from pydantic import field_validator

from ratchet.readers.formats import FORMATS, format_named
from ratchet.readers.layout import Check, Layout
from ratchet.workspace.errors import InputError
from ratchet.workspace.models import load_toml, parse

LIST_OPTIONS = ("columns", "widths", "multiline", "unchecked", "other_sheets")


class ReadOptions(Layout):
    """The layout of a source's first delivery, and any others that later deliveries have come in."""

    also: list[Layout] = []

    @field_validator("format")
    @classmethod
    def _check_format(cls, name: str | None) -> str | None:
        if name is not None:
            format_named(name)
        return name

    @field_validator("also")
    @classmethod
    def _check_other_formats(cls, layouts: list[Layout]) -> list[Layout]:
        for layout in layouts:
            cls._check_format(layout.format)
        return layouts

    @classmethod
    def of(cls, first: Layout, *others: Layout) -> Self:
        return cls(**first.model_dump(), also=list(others))

    @property
    def layouts(self) -> list[Layout]:
        return [Layout(**self.model_dump(exclude={"also"})), *self.also]

    def without_stops(self) -> Self:
        """Return the options with every check switched off that version 0.1.0 did not make."""
        return self.of(*map(_without_stops, self.layouts)).keeping_odd_rows()

    def keeping_odd_rows(self) -> Self:
        """Return the options under which headings, balances and the like are records, unless these skip them."""
        return self.of(*(layout.model_copy(update={"odd_rows": layout.odd_rows or "keep"}) for layout in self.layouts))

    def describe(self) -> str:
        """Say in one line how files are read, such as "CSV, UTF-8, delimiter semicolon"."""
        return "; or ".join(_describe(layout) for layout in self.layouts)


def _without_stops(layout: Layout) -> Layout:
    settled = {"unchecked": list(get_args(Check)), "notes": layout.notes or "skip", "merged": "first", "zeros": "drop"}
    if layout.sheet is not None:
        settled["other_sheets"] = ["*"]
    return layout.model_copy(update=settled)


def _describe(layout: Layout) -> str:
    formats = [format_named(name) for name in ([layout.format] if layout.format else FORMATS)]
    phrases = [formats[0].title if layout.format else "the file's own format"]
    if layout.guessed or any(file_format.needs_encoding for file_format in formats):
        phrases.append(_describe_encoding(layout))
    given = layout.model_dump(exclude_defaults=True)
    for file_format in formats:
        for option, describe in file_format.options.items():
            if option in given:
                phrases.append(describe(given.pop(option)))
    if layout.unchecked:
        phrases.append(f"no check of {' or '.join(layout.unchecked)}")
    return ", ".join(dict.fromkeys(phrases))


def _describe_encoding(layout: Layout) -> str:
    name = layout.encoding.upper()
    if layout.guessed:
        return f"{name} (a guess: check accented letters, and correct it with --read encoding=NAME)"
    return name


def with_overrides(layout: Layout, overrides: Mapping[str, str]) -> Layout:
    """Return `layout` with the options that the user typed after `--read`."""
    known = [key for key in Layout.model_fields if key != "guessed"]
    values = layout.model_dump()
    for key, text in overrides.items():
        if key not in known:
            raise InputError(f"--read has no option {key!r}.", f"use one of {', '.join(known)}")
        values[key] = _parse_names(text) if key in LIST_OPTIONS else text
    if "encoding" in overrides:
        values["guessed"] = False
    return parse(ReadOptions, values, "--read").layouts[0]


def _parse_names(text: str) -> object:
    """Parse a list of headers, written as a TOML array or as one line of CSV."""
    if text.startswith("["):
        return load_toml(f"names = {text}", "--read")["names"]
    line = " ".join(text.splitlines())
    return next(csv.reader([line], skipinitialspace=True))
