"""Notices a cell that goes on in the line below, which would pass for a record of its own."""

from ratchet.readers.formats.fixed_width.lines import PART
from ratchet.readers.rows import cell_kind
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import Reading


def check_not_wrapped(name: str, rows: list[list[str]], start: int) -> None:
    """Raise AmbiguityError at a row that may be the rest of the record above. The cells still have their spaces."""
    room = max((len(row[0].rstrip()) for row in rows[start:] if len(row) > 1), default=0)
    for index in range(start + 1, len(rows)):
        above, row = rows[index - 1], rows[index]
        is_sparse = len(row) < 2 or not row[0].strip() or not row[1].strip()
        if is_sparse and _continues(above, row, room):
            raise AmbiguityError(
                f"Line {index + 1} of {name} is ambiguous: it may be the rest of a cell in the line above.",
                "ask the partner for CSV or, if it is a row of its own, use --read short_rows=pad",
                [Reading("it is a row of its own", {"short_rows": "pad"})],
                row,
            )


def _continues(above: list[str], row: list[str], room: int) -> bool:
    """Tell whether a row has only text under text, and less of it. `room` is the first column's longest value."""
    upper, lower = ({place: cell.strip() for place, cell in enumerate(cells) if cell.strip()} for cells in (above, row))
    if not lower or len(upper) < 2:
        return False
    if len(row) == 1 and row[0].startswith(" "):
        # This line was left whole, as a note is.
        indent = len(row[0]) - len(row[0].lstrip())
        return any(part.start() == indent for part in PART.finditer("".join(above)))
    if not lower.keys() < upper.keys() or any(cell_kind(upper[place]) != "text" for place in lower):
        return False
    if 0 not in lower:
        return True
    # A heading or a record with blanks looks the same, so the cell above must be words that left no room for more.
    return len(lower) == 1 and " " in upper[0] and len(lower[0]) <= room < len(f"{upper[0]} {lower[0].split()[0]}")
