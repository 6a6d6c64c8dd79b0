"""The keys of an adapter's `[read]` table. Each format says which of them apply to it."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from ratchet.workspace.models import Frozen

CHARACTER_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "pipe": "|",
    "space": " ",
    "double": '"',
    "single": "'",
    "backslash": "\\",
    "none": "",
}
"""Most of these characters are awkward to type in a shell."""

Check = Literal["count", "total", "cut", "encoding", "title", "formula", "size"]

ROW_OPTIONS = {"multiline", "short_rows", "total", "notes", "odd_rows", "unchecked", "other_sheets", "merged", "zeros"}
"""These options settle a doubt about some rows. A file that needs one of them is not in another layout."""


class Layout(Frozen):
    """One way in which a partner saves a file. What can safely be seen in each delivery is not pinned here."""

    format: str | None = None
    """The name of a format, or None for whichever the file is in."""
    encoding: str = "utf-8"
    guessed: bool = False
    """Whether the encoding is a guess that nobody has confirmed."""
    delimiter: str | None = None
    quote: str | None = None
    escape: str = ""
    header_line: int | None = Field(default=None, ge=1)
    header_rows: int = Field(default=1, ge=1, le=4)
    """How many rows the header has. A column's header is its cells in those rows, joined."""
    widths: list[PositiveInt] = []
    """The width of each column of fixed-width text."""
    columns: list[str] = []
    """Names for the columns of a file that has no header row."""
    multiline: list[str] = []
    """The columns whose line breaks are part of the cell, even where the lines look like records."""
    short_rows: Literal["refuse", "pad"] = "refuse"
    total: Literal["skip", "keep"] | None = None
    notes: Literal["skip", "keep"] | None = None
    """What to do with a last row that may be either a note or a record."""
    odd_rows: Literal["ask", "skip", "keep"] | None = None
    """What to do with headings, balances and the like. `ask` skips those that are plain, and stops at the others."""
    unchecked: list[Check] = []
    """The signs of a damaged delivery that are known to mislead in this partner's files."""
    sheet: str | None = None
    other_sheets: list[str] = []
    """The sheets that are left unread although they have the same header. `*` stands for any text."""
    section: str | None = None
    """The table to read, in a sheet, a text or a page that holds several."""
    cells: Literal["stored", "shown"] | None = None
    """Whether a workbook's cell is read as its number format shows it. If nothing is said, it is read as stored."""
    merged: Literal["fill", "once", "all", "first"] | None = None
    """Which merged cells fill what they cover: labels (`fill` stops at an amount, `once` does not), `all`, or none."""
    zeros: Literal["keep", "drop"] | None = None
    """What to do with the leading zeros that a number format such as 00000 shows."""
    records: str | None = None
    """The path to the records of a JSON or XML document."""
    orient: str | None = None
    """How JSON lays its table out, where that is not as one object for each record."""

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not the name of an encoding") from None
        return name

    @field_validator("delimiter")
    @classmethod
    def _parse_delimiter(cls, text: str | None) -> str | None:
        if text is None:
            return None
        delimiter = CHARACTER_NAMES.get(text.lower(), text)
        if (len(delimiter) > 1 and (len(delimiter) > 4 or any(map(str.isalnum, delimiter)))) or set(delimiter) & set(
            "\r\n"
        ):
            raise ValueError(f"give one character, a few marks such as ::, or one of {', '.join(CHARACTER_NAMES)}")
        return delimiter

    @field_validator("quote", "escape")
    @classmethod
    def _parse_character(cls, text: str | None) -> str | None:
        if text is None:
            return None
        character = CHARACTER_NAMES.get(text.lower(), text)
        if len(character) > 1 or not character.isascii() or character in ("\r", "\n"):
            raise ValueError(f"give one ASCII character, or one of {', '.join(CHARACTER_NAMES)}")
        return character

    @model_validator(mode="after")
    def _check_characters_differ(self) -> Self:
        quote = '"' if self.quote is None else self.quote
        characters = [character for character in (self.delimiter, quote, self.escape) if character]
        if len(set(characters)) < len(characters):
            raise ValueError("delimiter, quote and escape must differ")
        return self


def character_name(character: str) -> str:
    """Return the word that a user would type for a delimiter, quote or escape."""
    for name, known in CHARACTER_NAMES.items():
        if known == character:
            return name
    return repr(character)
