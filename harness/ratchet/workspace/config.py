"""`ratchet.toml`: the workspace's policy. No proposer can edit it."""

import os
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, PositiveInt

from ratchet.tracks import TRACKS, import_part
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import Frozen, Model, load_toml, parse
from ratchet.workspace.protection import CONFIG as CONFIG
from ratchet.workspace.protection import Document, Protection

NAME = re.compile(r"\w[\w. -]{0,99}")


def _validate_name(name: str) -> str:
    if not NAME.fullmatch(name):
        raise ValueError("a name becomes a file's name, so it takes letters, digits, spaces, '_', '-' and '.'")
    return name


Name = Annotated[str, AfterValidator(_validate_name)]


class ProtectConfig(Frozen):
    read: list[str] = []
    write: list[str] = []


class AgentConfig(Frozen):
    """The model that proposes, and its limits. Turns, seconds and dollars are totals over all attempts of a cycle."""

    model: str | None = None
    attempts: PositiveInt = 3
    turns: PositiveInt = 30
    seconds: float = Field(default=600, gt=0, allow_inf_nan=False)
    dollars: float = Field(default=1, gt=0, allow_inf_nan=False)
    records: PositiveInt = 40
    """How many records of the user's data are sent."""
    values: NonNegativeInt = 500
    """How many further values the agents' tools may show in one cycle."""
    reviewer: bool = True
    parallel: PositiveInt = 3
    """How many cycles `work` gives to agents at a time."""


class SharedConfig(Frozen):
    protect: ProtectConfig = ProtectConfig()
    agent: AgentConfig = AgentConfig()


@dataclass(frozen=True)
class Config:
    """A config in which every key is valid, whichever track it belongs to."""

    document: Document
    sections: Mapping[type[BaseModel], BaseModel]
    """A track that the config does not mention is left out, so that its code need not be imported."""

    def section(self, model: type[Model]) -> Model:
        """Return one track's keys, given its `CONFIG_MODEL`."""
        section = self.sections.get(model) or model()
        assert isinstance(section, model)
        return section

    @property
    def agent(self) -> AgentConfig:
        return self.section(SharedConfig).agent

    @cached_property
    def protection(self) -> Protection:
        return Protection.of(self.document)


def load_config(files: Files) -> Config:
    text = read_text(files, CONFIG)
    if text is None:
        raise SetupError(f"{CONFIG} is not committed, and a cycle takes its policy from the last commit.", "commit it")
    return parse_config(load_toml(text, CONFIG))


def parse_config(document: Document) -> Config:
    remaining = dict(document)
    sections: dict[type[BaseModel], BaseModel] = {}
    for track in TRACKS:
        keys = import_part(track, "policy").POLICY.keys
        if settings := {key: remaining.pop(key) for key in keys if key in remaining}:
            model = import_part(track, "config").CONFIG_MODEL
            sections[model] = parse(model, settings, CONFIG)
    sections[SharedConfig] = parse(SharedConfig, remaining, CONFIG)
    return Config(document, sections)


def paths_in_table(table: object, key: str) -> dict[str, str]:
    """Return the path that each entry of a TOML table has under `key`. Whatever is malformed is left out."""
    paths = {}
    for name, entry in table.items() if isinstance(table, dict) else ():
        if isinstance(entry, dict) and isinstance(entry.get(key), str):
            paths[name] = posixpath.normpath(entry[key])
    return paths


def expand_variables(path: str) -> str:
    """Fill in each `${VARIABLE}`. A `$` without braces is part of the name."""

    def value(match: re.Match[str]) -> str:
        if not os.environ.get(match[1]):
            raise SetupError(f"The path {path} uses ${{{match[1]}}}, which is not set.", f"export {match[1]}=...")
        return os.environ[match[1]]

    return re.sub(r"\$\{(\w+)\}", value, path)


def is_url(location: str) -> bool:
    return re.match(r"[a-z][a-z0-9]+://", location) is not None


def locate(path: str, root: Path) -> str:
    """Turn a path from the config into a URL or an absolute path."""
    location = expand_variables(path)
    return location if is_url(location) else str(root / Path(location).expanduser())
