"""Finds the rows that only add up other rows, and that the reader has taken for records."""

import re
from collections.abc import Iterator
from itertools import compress

import polars as pl

from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.matcher.shapes.shape import Move, Shape, listed
from ratchet.readers.total_rows import TOTAL_WORDS

MAX_SUMMED_COLUMNS = 12
MAX_LABELS = 500
MIN_TELLING_SUM = 100
"""Small sums are equal by chance."""
TOLERANCE = 1e-3
_ALL = r"all|overall|alle|tous|toutes|todos|todas|tutti|tutte"
SPEAKS_OF_TOTAL = re.compile(rf"\b{TOTAL_WORDS}\b|^({_ALL})\b", re.IGNORECASE)
PLAINLY_TOTAL = re.compile(rf"\W*{TOTAL_WORDS}\W*", re.IGNORECASE)
ADDS_UP = 1.0
NAMED_ONLY = 0.6


def total_drops(shape: Shape) -> Iterator[Move]:
    """Yield one move, which drops the totals under every column of labels."""
    table = shape.preview
    summed = [key for key in table.keys if key in table.numeric][-MAX_SUMMED_COLUMNS:]
    labelled = [key for key in table.examined if key not in table.numeric and table.rows[key].n_unique() <= MAX_LABELS]
    if not summed or not labelled:
        return
    figures = pl.DataFrame({str(position): table.figures(key) for position, key in enumerate(summed)})
    labels: dict[str, list[str]] = {}
    plausibility = ADDS_UP
    for key in labelled:
        if found := _labels_that_add_up(table, key, figures):
            labels[key] = found
        elif found := _plain_totals(table.distinct(key)):
            labels[key] = found
            plausibility = NAMED_ONLY
    if labels:
        when = [{key: found[0] if len(found) == 1 else found} for key, found in labels.items()]
        step = {"do": "drop", "when": when[0] if len(when) == 1 else when, "reason": "Totals of other rows"}
        note = f"The rows that are totals under {listed(list(labels))} are dropped."
        yield Move("totals", [step], note, plausibility, about=list(labels))


def _plain_totals(labels: list[str]) -> list[str]:
    """Return the labels that only say "Total". Among dates or numbered codes, words that speak of one will do."""
    wordy = [label for label in labels if not any(map(str.isdigit, label))]
    if 2 * len(wordy) < len(labels) and all(re.search(rf"(?i)\b{TOTAL_WORDS}\b", label) for label in wordy):
        return wordy
    return [label for label in labels if PLAINLY_TOTAL.fullmatch(label)]


def _labels_that_add_up(table: Preview, key: str, figures: pl.DataFrame) -> list[str]:
    """Return the labels whose rows have the sums of all the other rows. Unless they say so, it takes two sums."""
    cells = table.rows[key].fill_null("")
    sums = figures.group_by(cells.alias("label"), maintain_order=True).sum()
    names = sums["label"].to_list()
    if len(names) < 3:
        return []
    sums = sums.drop("label")
    named = [label for label in names if SPEAKS_OF_TOTAL.search(label)]
    largest = names[sums.select(pl.sum_horizontal(pl.all().rank())).to_series().arg_max() or 0]
    columns = [column.to_list() for column in sums]
    for labels in [named, *([label] for label in named[:3]), [largest]]:
        is_total = [name in labels for name in names]
        is_other = [not flag for flag in is_total]
        if not labels or labels == [""] or sum(is_other) < 2:
            continue
        pairs = [(sum(compress(column, is_total)), sum(compress(column, is_other))) for column in columns]
        equal = [own for own, rest in pairs if own and abs(own - rest) <= TOLERANCE * abs(own)]
        telling = {own for own in equal if abs(own) >= MIN_TELLING_SUM}
        if equal if labels[0] in named else len(telling) > 1:
            return labels
    return []
