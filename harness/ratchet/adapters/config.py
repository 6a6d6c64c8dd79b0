"""The adapter track's keys in `ratchet.toml`."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from ratchet.workspace.config import CONFIG, NAME, Name
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import sha256
from ratchet.workspace.models import Frozen

if TYPE_CHECKING:
    from ratchet.adapters.schema import Schema

TRACK_NAME = "adapter"


class Expectations(Frozen):
    """What only the user knows of a source's deliveries."""

    min_records: int | None = Field(default=None, ge=0)
    max_records: int | None = Field(default=None, ge=1)
    unique: list[str] = []
    """The fields in which no value may repeat, from record to record or from item to item."""
    may_vary: list[str] = []
    """The fields whose values are not compared with the approved ones."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.max_records is not None and (self.min_records or 0) > self.max_records:
            raise ValueError("min_records is above max_records")
        return self

    def require_fields(self, source: str, schema: "Schema", filled: Collection[str] = ()) -> None:
        """Raise InputError if a path has no place in the source's schema, beside those that are `filled`."""
        fields = schema.for_paths([*filled, *self.unique, *self.may_vary]).fields
        for key, names in (("unique", self.unique), ("may_vary", self.may_vary)):
            if unknown := [name for name in names if name not in fields]:
                raise InputError(
                    f"{CONFIG}: sources.{source}.expect.{key} names {unknown[0]!r}, which is not in the schema.",
                    f"name one of {', '.join(fields)}",
                )


class SourceConfig(Frozen):
    path: str
    schema_path: str | None = Field(default=None, alias="schema")
    expect: Expectations | None = None


class DriftConfig(Frozen):
    points: float = Field(default=5, ge=0, le=100)
    """How far a field's produced share may fall under its approved share."""


class AdapterConfig(Frozen):
    schema_path: str | None = Field(default=None, alias="schema")
    proposer: Literal["matcher", "claude"] = "matcher"
    sources: dict[Name, SourceConfig] = {}
    drift: DriftConfig = DriftConfig()

    @property
    def schemas(self) -> list[str]:
        paths = [self.schema_path, *(source.schema_path for source in self.sources.values())]
        return [os.path.normpath(path) for path in paths if path]

    def require_source(self, name: str) -> None:
        if name not in self.sources:
            known = f"The sources are {', '.join(self.sources)}." if self.sources else "There are none yet."
            raise InputError(f"There is no source {name!r}. {known}", "name one of them, or ratchet onboard FILE")

    def source(self, name: str) -> SourceConfig:
        self.require_source(name)
        return self.sources[name]

    def schema_of(self, name: str) -> str:
        own = self.sources[name].schema_path if name in self.sources else None
        path = own or self.schema_path
        if path is None:
            raise InputError(f"{CONFIG} names no schema.", f'add schema = "schema.json" at the top of {CONFIG}')
        return os.path.normpath(path)


CONFIG_MODEL = AdapterConfig


def module_name(source: str) -> str:
    """Return the name that is suggested to agents for a source's own Python module. No two sources have the same."""
    name = "".join(letter if f"_{letter}".isidentifier() else "_" for letter in source.lower())
    return f"normalize_{name}" if name == source else f"normalize_{name}_{sha256(source.encode())[:6]}"


def adapter_path(source: str) -> str:
    return f"adapters/{source}.toml"


def source_name(given: str | None, file: str) -> str:
    """Return the given name, or else the file's stem without the characters that a shell would need quoted."""
    stem = Path(re.sub(r"\.(gz|bz2|xz|zip|zst)$", "", file, flags=re.IGNORECASE)).stem
    name = re.sub(r"[^\w.-]+", "_", stem).strip("_.-") if given is None else given
    if not NAME.fullmatch(name):
        raise InputError(f"{name or file!r} cannot name a source.", "give a --name of letters, digits, '_' and '-'")
    return name


def with_source(text: str, name: str, source: SourceConfig | None, comment: str) -> str:
    """Return the config's text with a source added, or with None removed. All else stays as it was typed."""
    import tomlkit.items  # noqa: PLC0415 - few commands edit the config

    document = tomlkit.parse(text)
    if source is None:
        del document["sources"][name]
    else:
        sources = document.setdefault("sources", tomlkit.table(is_super_table=True))
        if name in sources and SourceConfig.model_validate({**sources[name].unwrap(), "path": source.path}) == source:
            sources[name]["path"] = source.path
        else:
            sources[name] = source.model_dump(by_alias=True, exclude_defaults=True)
        # The comment also makes the line unlike any other, which a union merge needs to keep two tables apart.
        if not isinstance(sources, tomlkit.items.InlineTable):
            sources[name]["path"].comment(comment)
    return tomlkit.dumps(document)
