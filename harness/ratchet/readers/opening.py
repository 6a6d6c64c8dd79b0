"""Detects a file's layout once, and opens each delivery by the layouts that were pinned."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from ratchet.readers.choices import Choice, TablesOffered, Undecided, decided
from ratchet.readers.columns import Wanted, count_wanted, find_columns
from ratchet.readers.encoding import check_encoding, detect_encoding, is_unicode, looks_garbled
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats import format_named, format_of
from ratchet.readers.layout import ROW_OPTIONS, Layout
from ratchet.readers.options import LIST_OPTIONS, ReadOptions, with_overrides
from ratchet.readers.table import ContentError, Table
from ratchet.readers.trial import after_trial, on_trial
from ratchet.workspace.errors import DriftError, InputError, RatchetError

MAX_KEPT_TABLES = 16
MAX_KEPT_BYTES = 24_000_000
"""How many bytes of a file the tables that are kept in memory may stand for, beside the last one."""


def detect(path: Path, overrides: Mapping[str, str] = {}) -> ReadOptions:
    """Return how to read this file, given the options that the user typed after `--read`."""
    return ReadOptions.of(_detect_layout(path, overrides, ()))


class DetectedTable(NamedTuple):
    choice: Choice | None
    """This is None for the table of an ordinary file."""
    read: ReadOptions | RatchetError
    """How to read it, or why it cannot be read."""
    is_alone: bool


def detect_tables(path: Path, overrides: Mapping[str, str] = {}) -> Iterator[DetectedTable]:
    """Yield each table that the file could be read as, given the user's options. Each is opened as it is asked for."""
    return _detect_tables(path, _detect_before_reading(path, overrides), overrides, None, is_alone=True)


def _detect_tables(
    path: Path, layout: Layout, overrides: Mapping[str, str], choice: Choice | None, *, is_alone: bool
) -> Iterator[DetectedTable]:
    # A sheet may hold several sections, but any other choice is of one table.
    is_open = choice is None or choice.options.keys() == {"sheet"}
    try:
        detected = _detect_by_reading(path, Undecided(**dict(layout)) if is_open else layout, overrides, ())
    except TablesOffered as offered:
        for inner in offered.choices:
            options = {key: value for key, value in inner.options.items() if key not in overrides}
            narrowed = with_overrides(layout, options)
            named = inner
            if choice:
                named = replace(inner, title=f"{inner.title} of {choice.title}", options={**choice.options, **options})
            is_last_left = is_alone and len(offered.choices) == 1
            yield from _detect_tables(path, narrowed, {**overrides, **options}, named, is_alone=is_last_left)
    except (InputError, DriftError) as error:
        yield DetectedTable(choice, error, is_alone)
    else:
        yield DetectedTable(choice, ReadOptions.of(detected), is_alone)


def open_table(path: Path, options: ReadOptions, wanted: Wanted = ()) -> Table:
    """Open a file. Raise DriftError if it fits none of the pinned layouts, and InputError if it is damaged."""
    return _open_best(path, options.layouts, wanted).table


def widen_options(options: ReadOptions, path: Path, wanted: Wanted, overrides: Mapping[str, str] = {}) -> ReadOptions:
    """Return options under which the earlier deliveries read as they did, and this one reads too."""
    if overrides.keys() <= ROW_OPTIONS:
        try:
            widened = _with_row_options(options, path, wanted, overrides)
            _read_through(open_table(path, widened, wanted))
        except ContentError:
            raise
        except DriftError:
            pass  # The file is in a layout of its own.
        else:
            return widened
    return _with_new_layout(options, path, wanted, overrides)


def _with_row_options(options: ReadOptions, path: Path, wanted: Wanted, overrides: Mapping[str, str]) -> ReadOptions:
    """Apply the overrides to the pinned layout that fits the file. Raise DriftError if none does."""
    layouts = options.layouts
    # A file that is loaded whole does not open at all until its doubt is settled.
    index = _open_best(path, [_with_added(layout, overrides) for layout in layouts], wanted).position
    layouts[index] = _with_added(layouts[index], overrides)
    return ReadOptions.of(*layouts)


def _with_added(layout: Layout, overrides: Mapping[str, str]) -> Layout:
    """Apply row options. One that is a list adds to what the layout has, which earlier deliveries need."""
    changed = with_overrides(layout, overrides)
    lists = {key: getattr(layout, key) + getattr(changed, key) for key in overrides if key in LIST_OPTIONS}
    return changed.model_copy(update={key: list(dict.fromkeys(names)) for key, names in lists.items()})


def _with_new_layout(options: ReadOptions, path: Path, wanted: Wanted, overrides: Mapping[str, str]) -> ReadOptions:
    layouts = options.layouts
    detected = _detect_layout(path, overrides, wanted)
    if detected not in layouts:
        layouts.append(detected)
    index, table = _open_best(path, layouts, wanted)
    if overrides and (corrected := with_overrides(layouts[index], overrides)) != layouts[index]:
        # The file fits an old layout as well, so the user is correcting that one.
        layouts = options.layouts
        layouts[index] = corrected
        table = _open_best(path, layouts, wanted).table
    _read_through(table)
    return ReadOptions.of(*layouts)


def _read_through(table: Table) -> None:
    """Raise whatever error a full read would."""
    for _ in table.batches(()):
        pass


def _detect_layout(path: Path, overrides: Mapping[str, str], wanted: Wanted) -> Layout:
    return _detect_by_reading(path, _detect_before_reading(path, overrides), overrides, wanted)


def _detect_before_reading(path: Path, overrides: Mapping[str, str]) -> Layout:
    layout = with_overrides(Layout(), overrides)
    file_format = format_named(layout.format) if layout.format else format_of(path)
    layout = layout.model_copy(update={"format": file_format.name})
    if file_format.needs_encoding and "encoding" not in overrides:
        encoding = detect_encoding(path)
        layout = layout.model_copy(update={"encoding": encoding, "guessed": not is_unicode(encoding)})
    elif file_format.needs_encoding and looks_garbled(path, layout.encoding):
        # Whoever names the encoding of this very file knows better.
        layout = _with_added(layout, {"unchecked": "encoding"})
    if file_format.detect:
        with _nothing_pinned():
            layout = layout.model_copy(update=file_format.detect(path, on_trial(layout, overrides)))
    return layout


@contextmanager
def _nothing_pinned() -> Iterator[None]:
    """Before a layout is pinned there is no drift: either the file or the user's options are at fault."""
    try:
        yield
    except ContentError:
        raise
    except DriftError as error:
        raise InputError(error.cause, error.next_step or "check the --read options") from None


@_nothing_pinned()
def _detect_by_reading(path: Path, layout: Layout, overrides: Mapping[str, str], wanted: Wanted) -> Layout:
    file_format = format_named(str(layout.format))
    if not file_format.options:
        return decided(layout)
    layout = on_trial(layout, overrides)
    table = _open(path, layout, wanted)
    detected = {key: value for key, value in table.detected.items() if key not in overrides}
    layout = decided(layout).model_copy(update=detected)
    if not file_format.loads_whole:
        table = _open(path, layout, wanted)
        next(table.batches(()), None)  # A small file is one batch, so this reaches a total row at its foot.
    layout = after_trial(layout, table.row_options)
    if layout.total is None and any(skipped.what == "total" for skipped in table.skipped):
        # A partner who ends one delivery with a total will do so again, perhaps in a file too long to add up.
        return layout.model_copy(update={"total": "skip"})
    return layout


class _Opened(NamedTuple):
    position: int
    """The index of the layout that opened the table."""
    table: Table


def _open_best(path: Path, layouts: list[Layout], wanted: Wanted) -> _Opened:
    """Open the file in the first of the layouts under which it has most of the wanted columns."""
    if len(layouts) == 1:
        return _Opened(0, _open(path, layouts[0], wanted))
    best: _Opened | None = None
    best_count = -1
    errors: list[RatchetError] = []
    for index, layout in enumerate(layouts):
        try:
            table = _open(path, layout, wanted, thorough=True)
        except (DriftError, InputError) as error:
            errors.append(error)
            continue
        count = sum(1 for names in wanted if find_columns(table.columns, names))
        if count > best_count:
            best = _Opened(index, table)
            best_count = count
        if count == len(wanted):
            break
    if best is None:
        # Damage under one layout tells the user more than that the others do not fit.
        raise next((error for error in errors if isinstance(error, InputError | ContentError)), errors[0])
    return best


def _open(path: Path, layout: Layout, wanted: Wanted, *, thorough: bool = False) -> Table:
    actual = format_of(path, layout.format)
    expected = format_named(layout.format) if layout.format else actual
    if actual.name not in (expected.name, *expected.also_accepts):
        raise DriftError(f"{path.name} is {actual.title}, but the adapter expects {expected.title}.")
    if actual.needs_encoding:
        check_encoding(path, layout, thorough=thorough)
    if actual.loads_whole:
        return _last_loaded.open(actual, path, layout, wanted)
    return actual.open(path, layout, wanted)


class _Loaded(NamedTuple):
    path: Path
    digest: bytes
    layouts: list[Layout]
    """The layouts that give this table: the one that was asked for, and that one with what was detected."""
    wanted: Wanted
    table: Table | list[Choice]
    """The table, or the tables on offer if the layout leaves that open."""

    def answers(self, path: Path, digest: bytes, layout: Layout, wanted: Wanted) -> bool:
        is_same_file = self.path == path and self.digest == digest
        return is_same_file and layout in self.layouts and self._suits(layout, wanted)

    def _suits(self, layout: Layout, wanted: Wanted) -> bool:
        """Tell whether looking for these columns would give the same table."""
        if self.wanted == wanted or not (self.wanted or wanted):
            return True
        if not isinstance(self.table, Table):
            return False
        if not self.table.depends_on_wanted:
            return True
        headers = [column.header for column in self.table.columns]
        has_all = count_wanted(headers, wanted) == len(wanted)
        return self.table.suits_its_own_columns and not self.wanted and layout.header_rows == 1 and has_all


class _LastLoaded:
    """Keeps the last tables that were loaded whole, because onboarding opens the same file again and again.

    The larger the file, the fewer are kept, down to one.
    """

    def __init__(self) -> None:
        self._loaded: list[_Loaded] = []

    def open(self, file_format: FileFormat, path: Path, layout: Layout, wanted: Wanted) -> Table:
        digest = blake3(max_threads=blake3.AUTO).update_mmap(path).digest()
        loaded = next((one for one in self._loaded if one.answers(path, digest, layout, wanted)), None)
        if loaded is None:
            room = min(MAX_KEPT_TABLES, MAX_KEPT_BYTES // max(1, path.stat().st_size))
            # This frees the old tables before the new one takes its memory.
            self._loaded = [one for one in self._loaded[:room] if one.digest == digest]
            loaded = _load(file_format, path, digest, layout, wanted)
            self._loaded.insert(0, loaded)
        if isinstance(loaded.table, list):
            raise TablesOffered(loaded.table)
        return copy(loaded.table)


def _load(file_format: FileFormat, path: Path, digest: bytes, layout: Layout, wanted: Wanted) -> _Loaded:
    try:
        table = file_format.open(path, layout, wanted)
    except TablesOffered as offered:
        return _Loaded(path, digest, [layout], wanted, list(offered.choices))
    detected = decided(layout).model_copy(update=table.detected)
    layouts = [layout, decided(layout), detected, after_trial(detected, table.row_options)]
    return _Loaded(path, digest, layouts, wanted, table)


_last_loaded = _LastLoaded()
