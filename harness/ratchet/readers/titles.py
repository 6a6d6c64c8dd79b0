"""Gives the text above a table's header, which may say how its cells are meant."""

from contextlib import suppress
from pathlib import Path

from ratchet.readers.options import ReadOptions

MAX_LINES = 30
_MAX_CHARACTERS = 20_000
_WORKBOOK_STARTS = (b"PK", b"\xd0\xcf")


def title_lines(path: Path, read: ReadOptions, count: int) -> list[str]:
    """Return the first lines of a text file, or the first rows of a sheet. Any other file gives nothing of use."""
    count = min(count, MAX_LINES)
    with path.open("rb") as file:
        start = file.read(_MAX_CHARACTERS)
    if not start.startswith(_WORKBOOK_STARTS):
        return start.decode(read.encoding, errors="replace").splitlines()[:count]
    from python_calamine import CalamineError, CalamineWorkbook  # noqa: PLC0415  Only a workbook needs it.

    with suppress(CalamineError), path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
        sheet = book.get_sheet_by_name(read.sheet if read.sheet in book.sheet_names else book.sheet_names[0])
        return [" ".join(map(str, row)) for row in sheet.to_python(skip_empty_area=False, nrows=count)]
    return []
