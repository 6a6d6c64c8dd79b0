"""Keeps a spreadsheet from running a cell of a CSV file as a formula."""

import re

FORMULA = r"^[=+\-@\t\r]"
# A signed number, a phone number or a lone dash: a spreadsheet can run nothing in these.
HARMLESS = r"^(-+|[+-][\d (][\d ().,/-]*([eE][+-]?\d+|(x|ext\.?) ?\d+)?%?)$"


def defused(cell: str) -> str:
    return f"'{cell}" if re.match(FORMULA, cell) and not re.fullmatch(HARMLESS, cell) else cell
