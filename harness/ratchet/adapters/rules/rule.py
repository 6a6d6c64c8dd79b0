"""One `[fields.X]` table of an adapter: where a field's text comes from, and how it is read."""

import re
import tomllib
from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from ratchet.adapters.rules.modules import module_path, with_imports
from ratchet.adapters.values.date_formats import check_format, zone
from ratchet.workspace.files import Files
from ratchet.workspace.models import Frozen, parse

_NUMERIC = ("decimal", "currency", "percent", "magnitudes", "scale", "unit", "to_unit", "decimals", "scientific")
_CALENDAR = ("formats", "pivot", "locales", "timezone")
# Each normalizer: what it reads, and the options that it takes beside the common ones.
_SCALARS: dict[str, tuple[str, tuple[str, ...]]] = {
    "text": ("The cell as it is, trimmed", ("case", "pad", "prefix", "scientific")),
    "integer": ("A whole number, with all its digits: `97.0` is 97 and `97.5` fails", _NUMERIC),
    "number": ("A finite number: `1,234.5`, `1'234.5`, `(45.10)`, `45.10-`, `1e-3`", _NUMERIC),
    "boolean": ("true/false, yes/no, y/n, t/f, 1/0, on/off, and the same words in some other languages", ()),
    "date": ("A day. A time beside it is checked and left out", _CALENDAR),
    "datetime": ("An instant, written in UTC", _CALENDAR),
    "time": ("A time of day, written as `HH:MM:SS`", ()),
    "year": ("A year of four digits, or the year of a date", _CALENDAR),
    "country": ("A name or an ISO 3166-1 code, written in the form that the schema shows", ("locales", "numeric")),
    "language": ("A name, an ISO 639 code or a tag, written in the form that the schema shows", ("locales",)),
    "enum": ("A member of the schema's `enum` or of a vocabulary, in any case", ("vocabulary", "vocabulary_column")),
    "url": ("An absolute URL. Spaces in its path are escaped", ("scheme",)),
    "email": ("An address, also from `mailto:` or `Name <address>`. Its domain is put in lower case", ()),
}
_ITEM_OPTIONS = tuple(dict.fromkeys(option for _, options in _SCALARS.values() for option in options))
NORMALIZERS = _SCALARS | {
    "list": (
        "A JSON array, a Python list or separated items, each read as `items` asks",
        ("separator", *_ITEM_OPTIONS),
    ),
    "python": ("Whatever a function in `adapters/*.py` makes of the cell. It runs in a sandbox", ("function",)),
}
_COMMON = ("column", "columns", "join", "constant", "normalizer", "nulls", "lookup", "extract", "remove")

# Ways to write "no value", in lower case. None of them is null until a rule says so.
USUAL_NULLS = frozenset(
    [
        *("null", "(null)", "<null>", "[null]", "\\n", "nil", "none", "(none)", "nan", "nat", "undefined"),
        *("na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "n/d", "n.d.", "k.a.", "tbd", "tba"),
        *("-", "--", "---", "–", "—", ".", "..", "...", "?", "??", "(blank)", "(empty)"),
        *("unknown", "missing", "no data", "not available", "not applicable", "not known", "not specified"),
    ]
)


def _option(description: str, default: Any = None, **limits: Any) -> Any:
    return Field(default=default, description=description, **limits)


class Rule(Frozen):
    column: str | list[str] | None = _option("The header to read, or a list of the headers that it has gone by")
    columns: list[str | list[str]] = _option("Several columns: the first that has a value, unless `join` is set", [])
    join: str | None = _option("Joins the `columns` that have a value, with this text between them")
    constant: str | None = _option("The same text for every record, in place of a column")
    normalizer: str = Field(description="One of the normalizers above")
    nulls: list[str] = _option("Cells that mean no value, matched exactly. They count as `dropped`", [])
    extract: str | None = _option("A regular expression. Its first group, or else its match, is what is read")
    remove: str = _option("Characters to take out before reading", "")
    case: Literal["upper", "lower", "title"] | None = _option("`upper`, `lower` or `title`")
    pad: int | None = _option("Fills a run of digits to this width with leading zeros", ge=1, le=100)
    prefix: str = _option("Put before a value that does not start with it", "")
    scientific: bool | None = _option("`false` fails a cell such as `2.04817E+12`: an id that has lost digits")
    decimal: Literal[".", ","] | None = _option("The decimal mark, `.` if left out. The other may group digits")
    currency: list[str] = _option("The signs or codes that may stand beside an amount. Any other fails", [])
    percent: Literal["points", "fraction"] | None = _option("Reads `12%` as 12 (`points`) or 0.12 (`fraction`)")
    magnitudes: bool = _option("Reads `5k`, `3M`, `1.2bn` and `4 million`", False)
    scale: int | float | None = _option("Multiplies every value, in decimal arithmetic", allow_inf_nan=False)
    unit: str | None = _option("The unit of cells that name none, as Pint spells it. Needs `to_unit`")
    to_unit: str | None = _option("The field's unit. A cell that names its own, such as `12 ft`, is converted to it")
    decimals: int | None = _option("Rounds to this many places, halves away from zero", ge=0, le=15)
    formats: list[str] = _option("Date formats, tried in order; `iso` if left out", [])
    pivot: int | None = _option("The earliest year that `%y` can mean; 1969 if left out", ge=1, le=9900)
    locales: list[str] = _option('Further languages for the names of months, countries or languages: `["de"]`', [])
    timezone: str | None = _option("The IANA zone of times that have no offset; `UTC` if left out")
    numeric: bool = _option("Also reads ISO 3166-1 numeric codes", False)
    vocabulary: str | None = _option("A workspace file of members: one a line, a JSON list, or CSV with a header")
    vocabulary_column: str | None = _option("The column of a CSV vocabulary that holds the members")
    scheme: str | None = _option("Given to a URL that has none: `https`", pattern="^[a-z][a-z0-9+.-]*$")
    separator: str | None = _option('Between items; `;` if left out. `""` makes a plain cell one item')
    function: str | None = _option("`module:name`, for `name(value)` in `adapters/module.py`", pattern=r"^\w+:\w+$")
    lookup: dict[str, str] = _option("Cells, or items of a list, and the text to read in their place", {})

    @field_validator("constant", mode="before")
    @classmethod
    def _constant_as_text(cls, value: object) -> object:
        return _as_text(value)

    @field_validator("lookup", mode="before")
    @classmethod
    def _lookup_as_text(cls, table: object) -> object:
        return {key: _as_text(value) for key, value in table.items()} if isinstance(table, dict) else table

    @field_validator("nulls", "currency", "formats", "locales", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [_as_text(item) for item in (value if isinstance(value, list) else [value])]

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.normalizer not in NORMALIZERS:
            raise ValueError(f"there is no normalizer {self.normalizer!r}; use one of {', '.join(NORMALIZERS)}")
        if foreign := sorted(self.model_fields_set.difference(_COMMON, NORMALIZERS[self.normalizer][1])):
            raise ValueError(f"the {self.normalizer} normalizer does not take {foreign[0]}")
        if (self.column is not None) + bool(self.columns) + (self.constant is not None) != 1 or [] in self.inputs:
            raise ValueError("give exactly one of column, columns and constant")
        if self.join is not None and not self.columns:
            raise ValueError("join needs columns")
        if self.unit and not self.to_unit:
            raise ValueError("unit needs to_unit")
        if self.vocabulary_column and not self.vocabulary:
            raise ValueError("vocabulary_column needs vocabulary")
        if self.normalizer == "python" and not self.function:
            raise ValueError('the python normalizer needs function = "module:name"')
        if self.scale == 0:
            raise ValueError("a scale of 0 would erase every value")
        for written in self.formats:
            check_format(written)
        if self.timezone is not None:
            zone(self.timezone)
        if self.extract is not None:
            try:
                re.compile(self.extract)
            except re.error as error:
                raise ValueError(f"extract is not a regular expression: {error}") from None
        return self

    @property
    def inputs(self) -> list[list[str]]:
        """Each column that is read, as the headers that it has gone by."""
        columns = self.columns if self.column is None else [self.column]
        return [[names] if isinstance(names, str) else names for names in columns]

    @property
    def files(self) -> list[str]:
        """The workspace files that the rule names."""
        return [path for path in (self.vocabulary, self.function and module_path(self.function)) if path]

    def loads(self, files: Files) -> list[str]:
        """Those, and every module that its function can import."""
        return with_imports(files, self.files)

    @property
    def quoted(self) -> list[str]:
        """The partner's values that the rule holds."""
        return [*self.lookup, *(token for token in self.nulls if token.lower() not in USUAL_NULLS)]

    def changed(self, **options: Any) -> "Rule":
        """This rule with other options, validated. None takes an option away."""
        merged = self.model_dump(exclude_defaults=True) | options
        return parse(Rule, {key: value for key, value in merged.items() if value is not None}, "the rule")


def settle(rule: Rule, field: str, settled: Mapping[str, str]) -> Rule:
    """`rule` under the `--set` options of its field, whose values are as they were typed."""
    options = rule.model_dump(exclude_defaults=True)
    for key, text in settled.items():
        if key.startswith("lookup."):
            options["lookup"] = options.get("lookup", {}) | {key.removeprefix("lookup."): text}
        else:
            options[key] = _typed(key, text)
    if "constant" in settled or "columns" in settled:
        options.pop("column", None)
    return parse(Rule, options, f"--set {field}")


def _typed(key: str, text: str) -> object:
    """Lists and tables are TOML. Anything else is left for the option's own type to read, so `007` stays text."""
    option = Rule.model_fields.get(key)
    if option and option.annotation is not str and get_args(option.annotation) != (str, type(None)):
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            return text
        return value if isinstance(value, list | dict | str) else text
    return text


def _as_text(value: object) -> object:
    """TOML lets a person write 1, true or 2024-01-31 without quotes."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, list | dict) else str(value)


def reference() -> str:
    """The Markdown tables of every normalizer and option."""
    lines = ["| normalizer | reads | its own options |", "|---|---|---|"]
    for name, (reads, options) in NORMALIZERS.items():
        own = "`separator`, and those of its items" if name == "list" else ", ".join(f"`{key}`" for key in options)
        lines.append(f"| `{name}` | {reads} | {own} |")
    for title, common in (("option of every rule", True), ("option of some normalizers", False)):
        lines += ["", f"| {title} | meaning |", "|---|---|"]
        fields = Rule.model_fields.items()
        lines += [f"| `{key}` | {option.description} |" for key, option in fields if (key in _COMMON) == common]
    return "\n".join(lines) + "\n"
