"""Finds which mark in a column of numbers is the decimal one, or asks."""

from typing import Any

from ratchet.adapters.normalizers.number_options import NumberColumn, OddCells
from ratchet.adapters.rules.converter import PRODUCED, Converter
from ratchet.adapters.rules.normalizer import Suggestion
from ratchet.adapters.values.decimal_marks import MarkVotes, mark_of_other_columns, vote_on_mark

_DECIMAL_READINGS = {"a decimal point": ".", "a decimal comma": ","}


def fit_decimal_mark(column: NumberColumn, odd: OddCells, plain: list[str], chosen: dict[str, Any]) -> Suggestion:
    # A typed number ends in a zero only among others of as many places, so a count of 1.200 beside 45 is a text cell.
    all_whole = bool(plain) and not any("." in cell for cell in plain)
    stored_as_text = column.field.kind == "integer" and all_whole and any(cell.endswith("0") for cell in odd)
    votes = vote_on_mark(odd, plain, typed=column.typed and not stored_as_text)
    if votes.point and votes.comma:
        return _choose_between_marks(column, votes)
    if votes.comma:
        return Suggestion({"decimal": ","})
    if votes.point or not votes.either:
        return Suggestion()
    if mark := _implied_mark(column, {cell: odd[cell] for cell in votes.either}, plain, chosen):
        return Suggestion({"decimal": mark})
    example, (with_point, with_comma) = next(iter(votes.either.items()))
    cause = (
        f"is ambiguous: {example!r} is {with_point} with a decimal point and {with_comma} with a decimal comma, "
        "and no cell shows which mark groups thousands"
    )
    return Suggestion({}, column.ambiguity(cause, "decimal", _DECIMAL_READINGS))


def fit_grouping(column: NumberColumn, odd: OddCells, plain: list[str], chosen: dict[str, Any]) -> Suggestion:
    """Where some cells have the other decimal mark, `10,799` may have it too, unless they are strays among groups."""
    mark = column.rule.decimal or chosen.get("decimal")
    if not mark or column.typed:
        return Suggestion()
    votes = vote_on_mark(odd, plain, typed=False)
    own, other = (votes.point, votes.comma) if mark == "." else (votes.comma, votes.point)
    if not other or not votes.either or column.rule.grouping is not None:
        return Suggestion()
    shows_groups = any(("," if mark == "." else ".") in cell for cell in own)
    are_strays = column.share(other) * 50 <= column.share(own)
    return Suggestion({} if shows_groups and are_strays else {"grouping": False})


def _choose_between_marks(column: NumberColumn, votes: MarkVotes) -> Suggestion:
    point_share = column.share(votes.point)
    comma_share = column.share(votes.comma)
    options = {"decimal": "." if point_share >= comma_share else ","}
    # A few strays fail, and are seen to. More of them put the cells that read both ways in doubt.
    if min(point_share, comma_share) * 50 <= max(point_share, comma_share):
        return Suggestion(options)
    examples = f"{votes.point[0]!r}, {votes.comma[0]!r}"
    cause = f"mixes decimal points and decimal commas ({examples}), so its numbers are ambiguous"
    return Suggestion(options, column.ambiguity(cause, "decimal", _DECIMAL_READINGS))


def _implied_mark(column: NumberColumn, cells: OddCells, plain: list[str], chosen: dict[str, Any]) -> str | None:
    """Return the decimal mark of cells that all read both ways, if something other than their digits shows it."""
    marks = {"." if "." in parts.digits else "," for parts in cells.values()}
    if len(marks) > 1:
        return None
    mark = marks.pop()
    if mark == "," and any(parts.prefix in ("$", "£", "US$") for parts in cells.values()):
        return "."
    # Whoever writes 25000 ungrouped does not group 1.250. Four digits show nothing: Spanish leaves them ungrouped.
    if mark == "." and any(len(cell.lstrip("-0")) > 4 for cell in plain):
        return "."
    is_count = column.field.kind == "integer" and chosen.keys() <= {"currency"} and not column.rule.scale
    if is_count and any(not parts.digits.endswith("000") for parts in cells.values()):
        return "," if mark == "." else "."
    if allowed := _mark_that_schema_allows(column, list(cells), chosen):
        return allowed
    elsewhere = mark_of_other_columns(column.other_columns)
    # Programs write a decimal point wherever they run, so one elsewhere says nothing of 1.250.
    return None if mark == elsewhere == "." else elsewhere


def _mark_that_schema_allows(column: NumberColumn, cells: list[str], chosen: dict[str, Any]) -> str | None:
    """Return the mark under which every cell is valid, if under the other most are not."""
    valid = {}
    for mark in ".,":
        converter = Converter(column.rule.changed(**chosen, decimal=mark), column.field, column.files)
        valid[mark] = sum(outcome.state == PRODUCED for outcome in converter.outcomes(cells))
    best = max(valid, key=valid.__getitem__)
    return best if valid[best] == len(cells) > min(valid.values()) * 2 else None
