"""Finds the parts of lines that none of the usual delimiters splits, so that they are not read as one long column."""

import re
from collections import Counter

from ratchet.readers.rows import cell_kind
from ratchet.workspace.errors import AmbiguityError
from ratchet.workspace.readings import TYPED, Reading

RUN_OF_MARKS = re.compile(r"[|^~:#*!@$¦§¬þ‡│\x01\x02\x1c-\x1f]+")
ALSO_IN_VALUES = ":#*!@$þ"
"""One of these alone is a delimiter only in three columns or more."""
MAX_LINES = 60
MAX_CHARACTERS = 1 << 16
ONE_VALUE_A_LINE = Reading("each line is one value", {"delimiter": "none"})
MIN_PACKED_LENGTH = 20


def unusual_delimiters(text: str) -> list[str]:
    """Return the marks, or runs of marks such as `::`, that split a row of labels and nearly every line below it."""
    lines = _first_lines(text[:MAX_CHARACTERS])
    runs = Counter(RUN_OF_MARKS.findall("\n".join(lines)))
    return [run for run, _ in runs.most_common(3) if run != "|" and _splits(lines, run)]


def _splits(lines: list[str], delimiter: str) -> bool:
    first = next(index for index, line in enumerate(lines) if delimiter in line)
    if len(delimiter) > 1 and any(delimiter[0] in RUN_OF_MARKS.findall(line) for line in lines[: first + 1]):
        return False  # This is a shorter delimiter around a blank cell.
    header, *records = (line.split(delimiter) for line in lines[first:])
    if sum(len(record) == len(header) for record in records) < max(1, 0.6 * len(records)):
        return False
    if delimiter in ALSO_IN_VALUES and (
        len(header) < 3 or not all(re.fullmatch(r"[^\W\d][\w ]*", cell) for cell in header)
    ):
        return False
    if max(map(lines[first].count, ",;\t")) >= len(header) - 1:
        return False
    # A line above the first that splits is a title only if a header follows it. Otherwise it heads one column.
    has_figures = any(cell_kind(cell) != "text" for cell in records[0])
    is_wide = len(header) > 2 and delimiter[0] not in ":|"
    return first == 0 or ((has_figures or is_wide) and all(cell_kind(cell) == "text" for cell in header))


def is_split_by_spaces(name: str, text: str) -> bool:
    """Tell whether single spaces part a header and its records. Raise AmbiguityError if they may."""
    header, *records = (line.split(" ") for line in _first_lines(text))
    if not records or any(len(record) != len(header) for record in records):
        return False
    later_columns = list(zip(*records, strict=True))[1:]
    figures = [column for column in later_columns if all(cell_kind(cell) in ("number", "date") for cell in column)]
    has_fractions = any(not cell.lstrip("+-").isdigit() for column in figures for cell in column)
    if len(header) > 2 and has_fractions:
        return True
    if figures and (len(header) > 2 or has_fractions):
        raise spaces_error(name, len(header))
    return False


def spaces_error(name: str, columns: int) -> AmbiguityError:
    return AmbiguityError(
        f"{name} is ambiguous: spaces may part {columns} columns, or each line may be one value.",
        "say which with --read delimiter=space or --read delimiter=none",
        [Reading("spaces part the columns", {"delimiter": "space"}), ONE_VALUE_A_LINE],
    )


def check_not_packed(name: str, text: str) -> None:
    """Raise AmbiguityError if the lines are long, of one length and with no header, as where columns touch."""
    lines = [line for line in re.split(r"[\r\n]+", text)[:MAX_LINES] if line.strip()]
    # Such a file may begin and end with a shorter record of its own.
    lengths = {len(line) for line in (lines[1:-1] if len(lines) > 4 else lines)}
    has_digits = all(re.search(r"\d{4}", line) for line in lines)
    if len(lines) > 1 and has_digits and len(lengths) == 1 and min(lengths) >= MIN_PACKED_LENGTH:
        raise AmbiguityError(
            f"{name} seems to be fixed-width text with no header, and nothing need separate its columns.",
            "give their widths and names, as in --read widths=8,20,10 --read columns=id,name,amount, "
            "or use --read delimiter=none if each line is one value",
            [
                Reading("give the columns' widths", {"widths": TYPED}, asks_for="The widths, such as 8,20,10"),
                ONE_VALUE_A_LINE,
            ],
            lines[:1],
        )


def _first_lines(text: str) -> list[str]:
    """Return the first lines that are not blank, with a word in place of whatever is quoted."""
    lines = re.split(r"[\r\n]+", text, maxsplit=MAX_LINES)[:MAX_LINES]
    return [re.sub(r'"[^"]*"', "text", line.strip(" ")) for line in lines if line.strip()] or [""]
