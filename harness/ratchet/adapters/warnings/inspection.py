"""What a source shows by itself, and beside its schema."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from ratchet.adapters.agreement.expectations import is_identifier, is_key, shown_by
from ratchet.adapters.agreement.profiles import likeness, typical
from ratchet.adapters.agreement.sides import Side
from ratchet.adapters.agreement.values import Values
from ratchet.adapters.rules.rule import USUAL_NULLS
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.schema.kinds import words
from ratchet.adapters.warnings.findings import Basis, Finding, Findings
from ratchet.adapters.warnings.rivals import better_column, label
from ratchet.adapters.warnings.statements import doubt

FEWEST_VALUES = 20
SHOWN = 3
EXAMPLES_MARGIN = 0.25
OFF_SCALE = 1000
# A lost character, a control character, or UTF-8 that was read as Windows-1252.
GARBLED = (
    r"[\x{FFFD}\x00-\x08\x0E-\x1F\x{80}-\x{9F}]"
    r"|[ÂÃ][\x{A0}-\x{BF}]|Ã[ƒ„…†‡ˆ‰Œ‘’“”•–—˜™œŸ€]|â€|(?:[ÐÑ][\x{A0}-\x{BF}]){2}"
)
IMPOSSIBLE_DAYS = r"^(000[01]-01-01|9999-)"
EPOCHS = r"^(1753-01-01|1899-12-3[01]|1900-01-01|1970-01-01)"
NO_AMOUNT = r"^(-1|-99|-?999+)(\.[09]+)?$"
FEW_BY_NATURE = {"boolean", "enum", "country", "language", "year", "date"}


class Fault(NamedTuple):
    message: str
    values: Sequence[str] = ()
    """Some that show it."""
    sampled: int | None = None
    """How many of the sample's records it is about, if not all."""


def inspect(side: Side) -> Findings:
    specs = side.source.schema.fields
    examples = {field: shown for field in side.fields if (shown := shown_by(specs[field]))}
    found = []
    for field, values in side.fields.items():
        spec = specs[field]
        faults = {
            "wrong-column": _unsuited(side, field, examples),
            "wrong-unit": _off_scale(side, spec, values, examples.get(field)),
            "mixed-scale": _mixed_scale(spec, values),
            "placeholder": _placeholder(spec, values),
            "duplicate-key": _duplicates(side, spec, values),
            "garbled-text": _garbled(spec, values),
            "unconfirmed": (Fault(message) for message in [doubt(side, field)] if message),
        }
        for kind, some in faults.items():
            if fault := next(some, None):
                basis = Basis.STATED if kind == "wrong-unit" else Basis.SOURCE_ALONE
                records = fault.sampled and fault.sampled * side.source.records // len(values.series)
                said = {"message": fault.message, "values": fault.values[:SHOWN], "records": records}
                found.append(Finding.model_validate({"field": field, "kind": kind, "basis": basis, **said}))
    return Findings(all=found)


def _unsuited(side: Side, field: str, examples: dict[str, Values]) -> Iterator[Fault]:
    header = label(side, field)
    if words(header) == words(field):
        return
    namesake = next((other for other in side.source.schema.fields if words(other) == words(header)), None)
    if namesake and side.source.mapping.get(namesake) != header and not is_identifier(side.source.schema.fields[field]):
        yield Fault(f"{field} reads {header}, which has the name of the field {namesake}.")
    unnamed = not {*words(header)} & {*words(field)}
    enough = field in examples and side.fields[field].profile.count >= FEWEST_VALUES
    if unnamed and enough and (rival := better_column(side, field, examples, _likeness, EXAMPLES_MARGIN)):
        own, other = (_likeness(values, examples[field]) for values in (side.fields[field], rival[1]))
        yield Fault(f"{header} is {own:.0%} like the schema's examples of {field}; {rival[0]} is {other:.0%}.")


def _likeness(ours: Values, examples: Values) -> float:
    return typical(examples.profile, ours.profile) if examples.measured else likeness(ours.profile, examples.profile)


def _sizes(field: FieldSpec, values: Values) -> list[float]:
    """A sorted spread of the amounts, without signs or zeros."""
    if field.kind not in {"integer", "number"} or is_identifier(field):
        return []
    return sorted(abs(number) for number in values.profile.numbers if number)


def _off_scale(side: Side, field: FieldSpec, values: Values, examples: Values | None) -> Iterator[Fault]:
    rule, sizes = side.source.adapter.fields[field.name], _sizes(field, values)
    shown = _sizes(field, examples) if examples else []
    if len(sizes) >= FEWEST_VALUES and shown and not (rule.unit or rule.scale):
        smaller, larger = (
            sizes[len(sizes) * 9 // 10] * OFF_SCALE < shown[0],
            sizes[len(sizes) // 10] > shown[-1] * OFF_SCALE,
        )
        if smaller or larger:
            said = (
                f"Nine in ten values of {field.name} are over {OFF_SCALE:,} times {'smaller' if smaller else 'larger'}"
            )
            yield Fault(f"{said} than the schema's examples. --set {field.name}.scale=FACTOR gives the scale.")


def _mixed_scale(field: FieldSpec, values: Values) -> Iterator[Fault]:
    """Amounts on one scale have one hump, however wide. Two humps, a thousandfold apart, are two scales."""
    sizes = _sizes(field, values)
    if len(sizes) < FEWEST_VALUES:
        return
    decades = Counter(math.floor(math.log10(size)) for size in sizes)
    humps = [decade for decade in sorted(decades) if decades[decade] >= max(3, 0.03 * len(sizes))]
    for low, high in ((low, high) for low in humps for high in humps if high - low >= 3):
        valley = min(range(low + 1, high), key=decades.__getitem__)
        if 4 * (decades[valley] + 0.5) < min(decades[low], decades[high]):
            small = [size for size in sizes if size < 10**valley]
            said = f"{len(small) / len(sizes):.0%} of the values of {field.name} are about {10 ** (high - low):,} times"
            shown = [f"{size:.15g}" for size in (small[len(small) // 2], sizes[(len(small) + len(sizes)) // 2])]
            yield Fault(f"{said} smaller than the rest, with little between: two scales in one column.", shown)


def _placeholder(field: FieldSpec, values: Values) -> Iterator[Fault]:
    present = values.text.drop_nulls().rename("value")
    counts = present.value_counts()
    value, count = pl.col("value"), pl.col("count")
    (top, most), *rest = counts.top_k(2, by=[count, value]).sort(count, descending=True).rows()
    spike = most >= max(3, 5 * (rest[0][1] if rest else 1))
    if values.series.dtype.is_temporal():
        suspect = value.str.contains(IMPOSSIBLE_DAYS) | (value.str.contains(EPOCHS) & (value == top) & spike)
    elif values.measured:
        many = counts.height >= FEWEST_VALUES or field.kind == "year"
        zero = value.is_in(["0", "0.0"]) & (most >= (0.05 if _far_from_zero(values) else 0.5) * len(present))
        suspect = (value.str.contains(NO_AMOUNT) & _at_an_end(values, top) | zero) & (value == top) & spike & many
    else:
        # Short tokens, such as NA, are also codes.
        tokens = [token for token in USUAL_NULLS if not (token.isalpha() and len(token) <= 4) or token == "null"]
        suspect = value.str.to_lowercase().is_in(tokens) & (field.kind == "text")
    if field.kind not in FEW_BY_NATURE and len(present) >= FEWEST_VALUES and most >= 0.95 * len(present):
        suspect |= (value == top) & ("const" not in field.spec and "enum" not in field.spec)
    expected = [*field.examples, field.spec.get("default")]
    expected += [f"{number}.0" for number in expected if type(number) is int]
    found = counts.filter(suspect & ~value.is_in([str(one) for one in expected if one is not None]))
    if found.height:
        said = f"{found['count'].sum():,} of {len(present):,} sampled values of {field.name} look like a stand-in"
        shown = found.sort(count, value, descending=True)["value"].to_list()
        yield Fault(
            f"{said} for no value. If so, --set {field.name}.nulls=VALUE with --allow-loss drops it.",
            shown,
            int(found["count"].sum()),
        )


def _far_from_zero(values: Values) -> bool:
    """A count runs down to 0 by way of 1 and 2. A price or a year does not, and a coordinate is never exactly 0."""
    sizes = sorted(abs(number) for number in values.profile.numbers if number)
    signed = min(values.profile.numbers, default=0) < 0 and values.profile.whole < 0.5
    return signed or (bool(sizes) and sizes[len(sizes) // 20] > max(3, sizes[len(sizes) // 2] / 20))


def _at_an_end(values: Values, text: str) -> bool:
    return float(text) in (values.series.min(), values.series.max())


def _duplicates(side: Side, field: FieldSpec, values: Values) -> Iterator[Fault]:
    profile = values.profile
    coded = is_identifier(field) or (field.kind in {"text", "country"} and "pattern" in field.spec)
    # A code that all but tells the records apart was meant to. Of a sample that cannot be said.
    nearly = coded and profile.distinct >= 0.98 and side.source.records == len(values.series)
    if profile.distinct < 1 and (is_key(field) or nearly):
        present = values.text.drop_nulls()
        repeats = present.filter(~present.is_first_distinct())
        said = f"{len(repeats):,} of {len(present):,} sampled values of {field.name} repeat an earlier record's."
        yield Fault(said, repeats.unique(maintain_order=True).head(SHOWN).to_list(), len(repeats))


def _garbled(field: FieldSpec, values: Values) -> Iterator[Fault]:
    if not values.measured and len(found := values.text.filter(values.text.str.contains(GARBLED))):
        near = found.head(SHOWN).str.extract(f"((?s:.){{0,20}}(?:{GARBLED})(?s:.){{0,12}})").to_list()
        said = f"{len(found):,} of {values.profile.count:,} sampled values of {field.name}"
        said += " have characters lost or mangled"
        yield Fault(
            f"{said}, as by a wrong encoding. If no --read encoding=NAME mends them, ask the partner.", near, len(found)
        )
