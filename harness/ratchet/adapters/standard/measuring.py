"""Measures one field's sampled values. An approved delivery and a new one are measured in the same way."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

import polars as pl

from ratchet.adapters.agreement.columns import ColumnValues
from ratchet.adapters.standard.profile import BANDS_PER_DECADE, VARIETY_DRAWS, FieldProfile, Form
from ratchet.adapters.values.cells import USUAL_NULLS, filled_with, unnamed
from ratchet.adapters.values.decimals import decimals_as_floats
from ratchet.adapters.warnings.bad_values import EPOCH_DATES, GARBLED, IMPOSSIBLE_DATES, PLACEHOLDER_AMOUNTS

MONTHS = 12
EXTREME_SHARE = 0.02
MAX_SERIAL_STEP = 10
MAX_CHARACTERS = 1000
EXACT_LENGTHS = 16
# A letter that became a question mark. In a URL, one starts the query.
LOST_LETTER = r"^[^/=]*\p{L}\?+\p{Ll}[^/=]*$"
SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+\d+$|^\d[.,]\d+[eE]\d+$"
# A spreadsheet shows 6 digits of a long code and keeps 15. The rest become zeros.
ROUND_CODE = r"^[0-9]{6,}000$|^[0-9]{15,}0$"
ONE_AND_NINES = [1.0, *(10.0**digits - 1 for digits in range(2, 16))]

VALUE = pl.col("value")


def form_of(values: pl.Series) -> Form:
    if values.dtype.is_numeric():
        return "number"
    return "date" if values.dtype in (pl.Date, pl.Datetime) else "text"


def measure(columns: Mapping[str, pl.Series], groups: pl.Series | None = None) -> dict[str, FieldProfile]:
    """Return the profile of each field's canonical values, which are in the order of the file."""
    whole = filled_with(0, pl.Int64(), max(map(len, columns.values()), default=0))
    measured = measure_files(columns, whole, groups)
    return {field: measured[field].get(0) or FieldProfile(form=form_of(columns[field])) for field in columns}


def measure_files(
    columns: Mapping[str, pl.Series], files: pl.Series, groups: pl.Series | None = None
) -> dict[str, dict[int, FieldProfile]]:
    """Return for each field a profile of each file that has a value. `files` and `groups` have those of each row.

    Fields of one type are measured in one go, as if they were further files.
    """
    fields = list(columns)
    files = files.cast(pl.Int64) * len(fields)
    alike: dict[tuple[Form, pl.DataType], list[pl.DataFrame]] = defaultdict(list)
    for position, field in enumerate(fields):
        form = form_of(columns[field])
        values = _comparable(columns[field], form)
        alike[form, values.dtype].append(pl.DataFrame({"file": files + position, "value": values, "group": groups}))
    measured: dict[str, dict[int, FieldProfile]] = {field: {} for field in fields}
    for (form, _), frames in alike.items():
        for number, profile in _measure(pl.concat(frames, rechunk=True).drop_nulls("value"), form).items():
            file, position = divmod(number, len(fields))
            measured[fields[position]][file] = profile
    return measured


def _measure(frame: pl.DataFrame, form: Form) -> dict[int, FieldProfile]:
    """Return the profile of the `value` column for each `file`."""
    traits = _traits(form)
    span = (VALUE.max() - VALUE.min() if form == "number" else pl.lit(None)).alias("span")
    totals = frame.with_columns(**traits).group_by("file").agg(pl.col(*traits).sum(), span)
    occurrences = _histograms(frame.group_by("file", "value").len("key"))
    sizes = _histograms(frame.select("file", key=_size(form)).drop_nulls())
    profiles = {
        row["file"]: _profile(form, row, occurrences[row["file"]], sizes.get(row["file"], {}))
        for row in totals.iter_rows(named=True)
    }
    if frame["group"].dtype != pl.Null:
        for (file,), own in frame.partition_by("file", as_dict=True).items():
            count = own.height**2 // int((own["group"].unique_counts().cast(pl.Int64) ** 2).sum())
            if count < own.height:
                profiles[file] = profiles[file].model_copy(update={"groups": count, "likeness": _likeness(own, form)})
    return profiles


def _likeness(frame: pl.DataFrame, form: Form) -> int:
    """Return the intraclass correlation of the size or of the sign, whichever is higher, in whole percent."""
    aspects = [_size(form), VALUE < 0] if form == "number" else [_size(form)]
    highest = 0.0
    for aspect in aspects:
        known = frame.select("group", value=aspect.cast(pl.Float64)).drop_nulls()
        freedom = known.height - known["group"].n_unique()
        squares = ((VALUE - VALUE.mean().over("group")) ** 2).sum()
        total, within = known.select(total=VALUE.var(), within=squares).row(0)
        if freedom and total:
            highest = max(highest, 1 - within / freedom / total)
    # The small addition rounds a half in the same way on every machine.
    return round(100 * highest + 1e-6)


def is_grouped(values: pl.Series) -> bool:
    """Tell whether neighbours differ in value, sign or size much less often than they would in a shuffled file."""
    form = form_of(values)
    frame = _comparable(values, form).drop_nulls().to_frame("value")
    aspects = {"sign": VALUE < 0, "size": _size(form) // BANDS_PER_DECADE} if form == "number" else {}
    for aspect in frame.with_columns(**aspects):
        equal_pairs = int((aspect.unique_counts().cast(pl.Int64) ** 2).sum())
        expected = len(aspect) - equal_pairs // max(len(aspect), 1)
        changes = int(aspect.ne_missing(aspect.shift()).sum()) - 1
        if changes + 2 * math.isqrt(expected) + 1 < 0.8 * expected:
            return True
    return False


def _comparable(values: pl.Series, form: Form) -> pl.Series:
    values = decimals_as_floats(unnamed(values))
    if form == "number":
        # Adding zero turns -0.0 into 0.0.
        numbers = values.cast(pl.Float64) + 0.0
        return numbers if values.dtype.is_integer() else numbers.set(~numbers.is_finite().fill_null(True), None)
    if form == "date":
        return values
    if values.dtype.is_nested() and values.dtype != pl.List(pl.String):
        values = values.to_frame("value").select(
            pl.when(VALUE.is_not_null()).then(pl.struct(VALUE).struct.json_encode())
        )[:, 0]
    return ColumnValues(values).text.str.head(MAX_CHARACTERS)


def _traits(form: Form) -> dict[str, pl.Expr]:
    if form == "number":
        # To write every number as text would take longer than all the rest.
        may_be_placeholder = pl.when(VALUE.abs().floor().is_in(ONE_AND_NINES)).then(VALUE)
        return {
            "negative": VALUE < 0,
            "zero": VALUE == 0,
            "fraction": VALUE.floor() != VALUE,
            "round": (VALUE != 0) & (VALUE % 1000 == 0),
            "placeholder": may_be_placeholder.cast(pl.String).str.contains(PLACEHOLDER_AMOUNTS),
        }
    if form == "date":
        return {
            "late_day": VALUE.dt.day() > MONTHS,
            "placeholder": VALUE.dt.date().cast(pl.String).str.contains(f"{IMPOSSIBLE_DATES}|{EPOCH_DATES}"),
        }
    is_garbled = VALUE.str.contains(GARBLED) | VALUE.str.contains(LOST_LETTER)
    is_ascii = VALUE.str.len_bytes() == VALUE.str.len_chars()
    return {
        "garbled": is_garbled,
        "accented": ~is_ascii & ~is_garbled,
        "placeholder": VALUE.str.to_lowercase().is_in(sorted(USUAL_NULLS)),
        "scientific": VALUE.str.contains(SCIENTIFIC),
        "round": VALUE.str.contains(ROUND_CODE),
        "leading_zero": VALUE.str.contains(r"^0[0-9]+$"),
        "letters": VALUE.str.contains(r"\p{L}"),
        "digits": VALUE.str.contains(r"[0-9]"),
        "spaces": VALUE.str.contains(" ", literal=True),
    }


def _size(form: Form) -> pl.Expr:
    if form == "number":
        # The small addition puts a power of ten into the same band on every machine.
        return pl.when(VALUE != 0).then((VALUE.abs().log10() * BANDS_PER_DECADE + 1e-9).floor()).cast(pl.Int64)
    if form == "date":
        return VALUE.dt.year().cast(pl.Int64) // 10
    length = VALUE.str.len_chars().cast(pl.Int64)
    step = pl.when(length < EXACT_LENGTHS).then(1).when(length < 48).then(4).when(length < 160).then(16).otherwise(80)
    return length // step * step


def _histograms(frame: pl.DataFrame) -> dict[int, dict[int, int]]:
    """Count the rows of each file by their `key`."""
    histograms: dict[int, dict[int, int]] = defaultdict(dict)
    for file, key, count in frame.group_by("file", "key").len().iter_rows():
        histograms[file][key] = count
    return histograms


def _profile(
    form: Form, totals: dict[str, Any], occurrences: Mapping[int, int], sizes: Mapping[int, int]
) -> FieldProfile:
    """`occurrences` says how many distinct values occur once, twice, and so on."""
    values = sum(times * count for times, count in occurrences.items())
    distinct = sum(occurrences.values())
    traits = {name: count for name, count in sorted(totals.items()) if count and name not in ("file", "span")}
    is_dense = form == "number" and totals["span"] < MAX_SERIAL_STEP * values
    return FieldProfile(
        form=form,
        values=values,
        distinct=distinct,
        commonest=max(occurrences),
        variety=_variety(occurrences, values),
        sizes=_without_extremes(sizes),
        traits=traits,
        is_serial=is_dense and distinct == values and "fraction" not in traits,
    )


def _variety(occurrences: Mapping[int, int], values: int) -> int:
    """Return the expected number of distinct values in a draw. Whole numbers make it the same on every machine."""
    if values < VARIETY_DRAWS:
        return 0
    draws = math.comb(values, VARIETY_DRAWS)
    hits = sum(count * (draws - math.comb(values - times, VARIETY_DRAWS)) for times, count in occurrences.items())
    return (2 * hits + draws) // (2 * draws)


def _without_extremes(sizes: Mapping[int, int]) -> dict[int, int]:
    """Count the few smallest and largest values with their neighbours, so that no single one shows."""
    total = sum(sizes.values())
    few = min(math.ceil(EXTREME_SHARE * total), (total - 1) // 2)
    kept = []
    below = 0
    for size in sorted(sizes):
        if below + sizes[size] > few and total - below > few:
            kept.append(size)
        below += sizes[size]
    merged: Counter[int] = Counter()
    for size in sorted(sizes):
        merged[min(max(size, kept[0]), kept[-1])] += sizes[size]
    return dict(merged)
