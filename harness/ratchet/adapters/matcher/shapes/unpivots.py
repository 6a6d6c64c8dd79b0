"""Finds the columns whose headers are values: days, regions, sizes, or the numbers of repeated groups."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

import polars as pl

from ratchet.adapters.matcher.shapes.names import HeaderNames
from ratchet.adapters.matcher.shapes.preview import Preview
from ratchet.adapters.matcher.shapes.shape import Move, Shape, Step, listed
from ratchet.adapters.matcher.shapes.totals import SPEAKS_OF_TOTAL
from ratchet.adapters.values.date_formats import month_numbers
from ratchet.adapters.values.date_guesses import guess_formats

MIN_RUN = 3
MAX_GRID_COLUMNS = 600
MAX_GRIDS = 2
MAX_MEASURES = 12
FIELDS_PER_COLUMN = 3
YEAR = r"(19|20)\d\d"
PERIOD = re.compile(
    rf"(FY ?)?{YEAR}([-/]\d\d)?|{YEAR}[- ]?[QHMW]\d\d?|[QH][1-4]([- /]?\d\d(\d\d)?)?|\d\d?:\d\d(:\d\d)?", re.IGNORECASE
)
MONTH = re.compile(r"([^\W\d_]+)\.?([- /']\d\d(\d\d)?)?")
_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[^\W\d_])(?=\d)")


def unpivots(shape: Shape, names: HeaderNames) -> Iterator[Move]:
    table = shape.preview
    # A joined table or a list's items are not what a file spreads across its columns.
    keys = [key for key in table.keys if key not in shape.filled]
    periods = [key for key in keys if is_period(key)]
    if len(periods) > 1:
        yield _periods(table, periods)
        return
    if len(keys) <= MAX_GRID_COLUMNS:
        grids = [move for grid in _find_grids(keys) if (move := grid.move(table, names))]
        yield from sorted(grids, key=lambda move: -move.plausibility)[:MAX_GRIDS]
        if run := _like_columns(table, keys, names):
            yield _plain_unpivot(table, run, {"columns": run}, "name", 0.5 if len(run) >= MIN_RUN else 0.2)


def is_period(header: str) -> bool:
    if PERIOD.fullmatch(header):
        return True
    if (month := MONTH.fullmatch(header)) and month[1].lower() in month_numbers():
        return True
    guess = None if header.isdigit() and not re.match(rf"{YEAR}\d{{4}}$", header) else guess_formats(header)
    return guess is not None and (not guess.month_name or guess.month_name.lower() in month_numbers())


def _periods(table: Preview, periods: list[str]) -> Move:
    """A later delivery has other days, so the step names the columns that stay."""
    chosen = set(periods)
    name = "year" if all(re.fullmatch(YEAR, header) for header in periods) else "period"
    if name == "period" and all(map(guess_formats, periods)):
        name = "date"
    return _plain_unpivot(table, periods, {"except": [key for key in table.keys if key not in chosen]}, name, 1.0)


def _plain_unpivot(table: Preview, chosen: list[str], choice: Step, name: str, plausibility: float) -> Move:
    names_to, values_to = table.free_name(name), table.free_name("value")
    steps = [{"do": "unpivot", **choice, "names_to": names_to, "values_to": values_to}]
    steps += _blank_drop(table, chosen, values_to)
    note = f"Each cell under {listed(chosen)} is a row, with its header as {names_to}."
    unnamed = [names_to, values_to] if name == "name" else [values_to]
    return Move("unpivot", steps, note, plausibility, rows_per_row=len(chosen), unnamed=unnamed)


def _blank_drop(table: Preview, chosen: Sequence[str], values: str) -> list[Step]:
    if not any(table.rows[key].null_count() for key in chosen):
        return []
    return [{"do": "drop", "when": {values: ""}, "reason": "Blank cells, which hold no value"}]


def _like_columns(table: Preview, keys: list[str], names: HeaderNames) -> list[str]:
    """Return the longest run of columns of numbers whose headers name neither a field nor a total."""

    def is_like(key: str) -> bool:
        if key not in table.numeric and table.rows[key].count():
            return False
        return not key.startswith("#") and not SPEAKS_OF_TOTAL.search(key) and names.field_of(key) is None

    runs = [list(run) for are_like, run in groupby(keys[1:], is_like) if are_like]
    run = max(runs, key=len, default=[])
    return run if sum(key in table.numeric for key in run) >= MIN_RUN - 1 else []


class _Grid:
    """Headers that each give a measure and a label, such as `cases_North` or `Item 2 Qty`."""

    def __init__(self, frames: list[tuple[str, str]], labels: list[str]) -> None:
        self._frames = frames
        """For each measure, the text before the label and the text after it."""
        self._labels = labels
        self.headers = [before + label + after for before, after in frames for label in labels]
        self.label_length = sum(map(len, labels))

    def move(self, table: Preview, names: HeaderNames) -> Move | None:
        befores, afters = (list(dict.fromkeys(texts)) for texts in zip(*self._frames, strict=True))
        is_after = len(afters) > 1 or (len(befores) == 1 and bool(_bare(afters[0])))
        texts = afters if is_after else befores
        measures = [_bare(text) for text in texts]
        around = [text.replace(_bare(text), "\0", 1) for text in texts]
        if len(measures) < len(self._frames) or len(set(around)) > 1 or not all(measures):
            return None
        plausibility = self._plausibility(table, names, measures)
        label = table.free_name(self._label_name)
        measure_name, value = table.free_name("measure"), table.free_name("value")
        choices = "|".join(map(_escaped, measures))
        group = f"(?P<{measure_name}>{choices})" if len(measures) > 1 else choices
        varying = group.join(map(_escaped, around[0].split("\0")))
        before, after = (_escaped(befores[0]), varying) if is_after else (varying, _escaped(afters[0]))
        pattern = self._pattern(table, before, label, after)
        if pattern is None:
            return None
        note = f"Each of {listed(self._labels)} in the headers is a row, as {label}, with its {listed(measures)}."
        if len(measures) == 1:
            value = table.free_name(measures[0])
        steps: list[Step] = [{"do": "unpivot", "matches": pattern, "values_to": value}]
        steps += _blank_drop(table, self.headers, value)
        if len(measures) > 1:
            made = {text.casefold() for text in (*self.headers, *measures)}
            key = [column for column in table.keys if column.casefold() not in made]
            if table.count_groups(key) < table.rows.height:
                return None
            steps.append({"do": "pivot", "key": [*key, label], "names_from": measure_name, "values_from": value})
        unnamed = [label] if self._label_name == "name" else []
        return Move("unpivot", steps, note, plausibility, rows_per_row=len(self.headers), unnamed=unnamed)

    @property
    def _label_name(self) -> str:
        if all(re.fullmatch(YEAR, label) for label in self._labels):
            return "year"
        if all(map(is_period, self._labels)):
            return "date" if all(map(guess_formats, self._labels)) else "period"
        return "position" if all(map(str.isdigit, self._labels)) else "name"

    def _pattern(self, table: Preview, before: str, label: str, after: str) -> str | None:
        """Return the widest pattern that finds just these headers, so that it finds a new label too."""
        headers = pl.Series(table.keys)
        wide = [r"\d+"] if all(map(str.isdigit, self._labels)) else [".+"]
        for labels in [*wide, "|".join(map(_escaped, self._labels))]:
            pattern = f"^{before}(?P<{label}>{labels}){after}$"
            if set(headers.filter(headers.str.contains(pattern))) == set(self.headers):
                return pattern
        return None

    def _plausibility(self, table: Preview, names: HeaderNames, measures: list[str]) -> float:
        if names.name_more_fields_than(self.headers, FIELDS_PER_COLUMN * (len(measures) + 1)):
            return 0.1  # The headers fill far more fields than the label and the measures could.
        if self._label_name != "name":
            return 0.9
        if names.count_fields(self._labels) > max(1, names.count_fields(measures)):
            return 0.1  # The labels are the measures, or these are the fields of an object.
        are_numbers = table.numeric.issuperset(key for key in self.headers if table.rows[key].count())
        plausibility = 0.3 + 0.2 * are_numbers + 0.2 * bool(names.count_fields(measures)) + 0.1 * (len(measures) > 1)
        return plausibility - 0.25 * (len(self.headers) < MIN_RUN) + 0.01 * (len(self._labels) > len(measures))


def _find_grids(keys: Sequence[str]) -> list[_Grid]:
    """Return the sets of headers that differ in one part, where each measure has the same labels."""
    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    for key in keys:
        breaks = [found for found in _BREAK.finditer(key) if not _is_within_number(key, found)]
        for start in [0, *(found.end() for found in breaks)]:
            for end in [*(found.start() for found in breaks), len(key)]:
                label = key[start:end]
                may_be_label = start == 0 or not _bare(key[end:]) or label.isdigit()
                if may_be_label and label not in ("", key) and not SPEAKS_OF_TOTAL.search(label):
                    labels[key[:start], key[end:]].append(label)
    frames: dict[frozenset[str], list[tuple[str, str]]] = defaultdict(list)
    for frame, found in labels.items():
        if len(found) > 1:
            frames[frozenset(found)].append(frame)
    grids = [_Grid(alike, labels[alike[0]]) for alike in frames.values() if len(alike) <= MAX_MEASURES]
    # Of two readings of the same headers, that with the shorter labels keeps their common part out.
    return sorted(grids, key=lambda grid: (-len(grid.headers), grid.label_length))[: 3 * MAX_GRIDS]


def _is_within_number(header: str, mark: re.Match[str]) -> bool:
    """The marks in `2024-05-10` and `2.5` part nothing."""
    before, after = header[: mark.start()][-1:], header[mark.end() :][:1]
    return mark[0] in ("-", "/", ".", ":") and before.isdigit() and after.isdigit()


def _bare(text: str) -> str:
    """Return a measure without the marks that part it from the label."""
    return re.sub(r"^[\W_]+|[\s_(\[.:#/-]+$", "", text)


def _escaped(text: str) -> str:
    return re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", text)
