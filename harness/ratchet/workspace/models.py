"""Parses outside data into frozen models, with errors that name the file and the key."""

import json
import tomllib
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from ratchet.workspace.errors import InputError

MAX_PROBLEMS = 20


class Frozen(BaseModel):
    # A command touches few of the models, so each is built when it is first used.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], data: Any, name: str) -> Model:
    """Validate `data`, which came from the file or option called `name`."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{name}: {describe_problems(error)}", f"correct {name}") from None


def describe_problems(error: ValidationError) -> str:
    problems = [_problem(detail["loc"], detail["type"], detail["msg"]) for detail in error.errors()]
    if len(problems) > MAX_PROBLEMS:
        problems[MAX_PROBLEMS:] = [f"and {len(problems) - MAX_PROBLEMS:,} more"]
    return f"{'; '.join(problems)}."


def as_text(value: object) -> object:
    """Return a plain value as text, since TOML lets a person write 1, true or 2024-01-31 without quotes."""
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, list | dict) else str(value)


def load_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.", f"correct {name}") from None


def toml_or_empty(data: bytes | None) -> dict[str, Any]:
    """Read a file from an old commit, in which it may be missing or broken."""
    try:
        return tomllib.loads((data or b"").decode("utf-8-sig"))
    except ValueError:
        return {}


def load_json(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}.", f"correct {name}") from None


def _problem(location: tuple[int | str, ...], kind: str, message: str) -> str:
    where = ".".join(map(str, location))
    if kind == "extra_forbidden":
        return f"unknown key {where}"
    if kind == "missing":
        return f"{where} is missing"
    message = message.removeprefix("Value error, ").rstrip(".")
    return f"{where}: {message}" if where else message
