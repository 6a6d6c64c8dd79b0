"""`ratchet.toml`: the workspace's policy. No proposer can edit it."""

import os
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from ratchet.models.agent import AgentConfig
from ratchet.models.prompt import PromptConfig
from ratchet.workspace.errors import InputError, SetupError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import Frozen, load_toml, parse
from ratchet.workspace.protection import CONFIG as CONFIG
from ratchet.workspace.protection import Protection

NAME = re.compile(r"\w[\w. -]{0,99}")


def _usable(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError("a name becomes a file's name, so it takes letters, digits, spaces, '_', '-' and '.'")
    return name


Name = Annotated[str, AfterValidator(_usable)]


class SourceConfig(Frozen):
    path: str
    schema_path: str | None = Field(default=None, alias="schema")


class ProtectConfig(Frozen):
    read: list[str] = []
    write: list[str] = []


class DriftConfig(Frozen):
    points: float = Field(default=5, ge=0, le=100)
    """How far a field's produced share may fall under its approved share."""


class Config(Frozen):
    schema_path: str | None = Field(default=None, alias="schema")
    proposer: Literal["matcher", "claude"] = "matcher"
    sources: dict[Name, SourceConfig] = {}
    protect: ProtectConfig = ProtectConfig()
    drift: DriftConfig = DriftConfig()
    agent: AgentConfig = AgentConfig()
    prompts: dict[Name, PromptConfig] = {}

    @property
    def protection(self) -> Protection:
        return Protection.of(self.model_dump(by_alias=True, exclude_none=True))

    @property
    def schemas(self) -> list[str]:
        paths = [self.schema_path, *(source.schema_path for source in self.sources.values())]
        return [os.path.normpath(path) for path in paths if path]

    def source(self, name: str) -> SourceConfig:
        if name not in self.sources:
            known = f"The sources are {', '.join(self.sources)}." if self.sources else "There are none yet."
            raise InputError(f"There is no source {name!r}. {known}", "name one of them, or ratchet onboard FILE")
        return self.sources[name]

    def schema_of(self, name: str) -> str:
        path = (self.sources[name].schema_path if name in self.sources else None) or self.schema_path
        if path is None:
            raise InputError(f"{CONFIG} names no schema.", f'add schema = "schema.json" at the top of {CONFIG}')
        return os.path.normpath(path)


def load_config(files: Files) -> Config:
    text = read_text(files, CONFIG)
    if text is None:
        raise SetupError(f"{CONFIG} is not committed, and a cycle takes its policy from the last commit.", "commit it")
    return parse(Config, load_toml(text, CONFIG), CONFIG)


def source_name(given: str | None, file: str) -> str:
    """By default the file's stem, with whatever a shell would trip over made plain."""
    stem = Path(re.sub(r"\.(gz|bz2|xz|zip|zst)$", "", file, flags=re.IGNORECASE)).stem
    name = re.sub(r"[^\w.-]+", "_", stem).strip("_.-") if given is None else given
    if not NAME.fullmatch(name):
        raise InputError(f"{name or file!r} cannot name a source.", "give a --name of letters, digits, '_' and '-'")
    return name


def expand(path: str) -> str:
    """Fills in `${VARIABLES}`. A lone `$` is part of the name."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise SetupError(f"The path {path} uses ${{{match[1]}}}, which is not set.", f"export {match[1]}=...")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, path)


def is_url(location: str) -> bool:
    return re.match(r"[a-z][a-z0-9]+://", location) is not None


def locate(path: str, root: Path) -> str:
    """A URL, or an absolute path."""
    location = expand(path)
    return location if is_url(location) else str(root / Path(location).expanduser())


def with_source(text: str, name: str, source: SourceConfig | None, remark: str) -> str:
    """The config's text with a source added or (None) removed, and all else as it was typed."""
    import tomlkit
    import tomlkit.items

    document = tomlkit.parse(text)
    if source is None:
        del document["sources"][name]
    else:
        sources = document.setdefault("sources", tomlkit.table(is_super_table=True))
        sources[name] = source.model_dump(by_alias=True, exclude_none=True)
        # The remark also makes the line unlike any other, which a union merge needs to keep two tables apart.
        if not isinstance(sources, tomlkit.items.InlineTable):
            sources[name]["path"].comment(remark)
    return tomlkit.dumps(document)
