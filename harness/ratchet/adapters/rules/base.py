"""The options that every rule has. A normalizer declares its own in a subclass of `BaseRule`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, field_validator

from ratchet.adapters.rules.modules import with_imports
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.files import Files
from ratchet.workspace.models import Frozen, as_text, parse

if TYPE_CHECKING:
    from ratchet.adapters.rules.normalizer import Normalizer


def option(description: str, default: Any = None, **limits: Any) -> Any:
    """Declare an option of a rule. The description is its line in the reference."""
    return Field(default=default, description=description, **limits)


def _as_text_list(value: object) -> object:
    items = value if isinstance(value, list) else [value]
    return [as_text(item) for item in items]


# A list of texts, for which a person may also write one text.
TextList = Annotated[list[str], BeforeValidator(_as_text_list)]
# Options that several normalizers take.
Scientific = Annotated[
    bool | None, Field(description="`false` fails a cell such as `2.04817E+12`: an id that has lost digits")
]
Locales = Annotated[
    TextList, Field(description='Further languages for the names of months, countries or languages: `["de"]`')
]


class BaseRule(Frozen):
    # The table of normalizers. `Rule` sets it, so that a normalizer can reach the others without importing them.
    normalizers: ClassVar[Mapping[str, "Normalizer[Any]"]]

    column: str | list[str] | None = option("The header to read, or a list of the headers that it has gone by")
    columns: list[str | list[str]] = option("Several columns: the first that has a value, unless `join` is set", [])
    join: str | None = option("Joins the `columns` that have a value, with this text between them")
    constant: str | None = option("The same text for every record, in place of a column")
    normalizer: str = Field(description="One of the normalizers above")
    nulls: TextList = option("Cells that mean no value, matched exactly. They count as `dropped`", [])
    extract: str | None = option("A regular expression. Its first group, or else its match, is what is read")
    remove: str = option("Characters to take out before reading", "")
    unguard: bool = option("Takes off the `'` that a spreadsheet puts before `+`, `-`, `=`, `@` or a digit", False)
    fail: str | None = option("Fails every cell that has a value, for this reason. It is meant for a case")
    cases: list[dict[str, Any]] = option(
        "Tables of a `when` and the options that it overrides. A row takes the first whose `when` holds", []
    )
    lookup: dict[str, str] = option("Cells, or items of a list, and the text to read in their place", {})

    @field_validator("constant", mode="before")
    @classmethod
    def _constant_as_text(cls, value: object) -> object:
        return as_text(value)

    @field_validator("lookup", mode="before")
    @classmethod
    def _lookup_as_text(cls, table: object) -> object:
        return {key: as_text(value) for key, value in table.items()} if isinstance(table, dict) else table

    @classmethod
    def normalizer_for(cls, field: FieldSpec) -> str | None:
        """Return the name of the normalizer that suits a field, or None if none can fill it."""
        for name, normalizer in cls.normalizers.items():
            if normalizer.suits and normalizer.suits(field):
                return name
        return field.kind if field.kind in cls.normalizers else None

    @property
    def inputs(self) -> list[list[str]]:
        """Each column that is read, as the headers that it has gone by."""
        columns = self.columns if self.column is None else [self.column]
        return [[names] if isinstance(names, str) else names for names in columns]

    @property
    def normalizers_in_use(self) -> list["Normalizer[Any]"]:
        """The normalizers whose options this rule takes: its own, and under a list those that can read an item."""
        own = self.normalizers[self.normalizer]
        if not own.has_items:
            return [own]
        return [own, *(other for other in self.normalizers.values() if other.reads_items)]

    @property
    def files(self) -> list[str]:
        """The workspace files that the rule names."""
        paths = [path for used in self.normalizers_in_use if used.files for path in used.files(self)]
        return list(dict.fromkeys(paths))

    def loads(self, files: Files) -> list[str]:
        """Return the files that the rule names, and every module that its function can import."""
        return with_imports(files, self.files)

    def changed(self, **options: Any) -> Self:
        """Return this rule with other options, validated. None takes an option away."""
        merged = self.model_dump(exclude_defaults=True) | options
        return parse(type(self), {key: value for key, value in merged.items() if value is not None}, "the rule")
