"""The text of each file once a field has another name."""

from collections.abc import Mapping

from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.renaming.schemas import rename_in_schema
from ratchet.adapters.renaming.text import Place, replace_in_json, replace_in_toml
from ratchet.adapters.schema import load_schema
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.files import Files, Overlay, encoded, read_text
from ratchet.workspace.models import load_json


def schemas_with(files: Files, field: str) -> list[str]:
    """Return the paths of the workspace's schemas that have a field."""
    paths = dict.fromkeys(load_config(files).section(AdapterConfig).schemas)
    return [path for path in paths if field in load_schema(files, path).fields]


def sources_with(files: Files, field: str) -> list[str]:
    """Return the sources whose schema has a field."""
    config = load_config(files).section(AdapterConfig)
    schemas = schemas_with(files, field)
    return [name for name in config.sources if config.schema_of(name) in schemas]


def renamed_texts(files: Files, old: str, new: str) -> dict[str, str]:
    """Return the new text of each schema, adapter and gold file that names the field, and of the config if it does."""
    texts: dict[str, str] = {}
    for path in schemas_with(files, old):
        # Two schemas may share a file, so each sees what the one before it has changed.
        texts |= rename_in_schema(Overlay(files, encoded(texts)), path, old, new)
    for name in sources_with(files, old):
        renamers = {
            adapter_path(name): _in_adapter,
            f"gold/{name}.json": _in_gold_mapping,
            f"gold/{name}.records.jsonl": _in_gold_records,
        }
        for path, rename in renamers.items():
            if (text := read_text(files, path)) is not None:
                texts[path] = rename(text, path, old, new)
    texts[CONFIG] = renamed_config(files, {old: new})
    return {path: text for path, text in texts.items() if text != read_text(files, path)}


def renamed_config(files: Files, renamed: Mapping[str, str]) -> str:
    text = read_text(files, CONFIG) or ""
    for old, new in renamed.items():
        text = _in_config(text, sources_with(files, old), old, new)
    return text


def _in_config(text: str, sources: list[str], old: str, new: str) -> str:
    """Each list among a source's expectations is one of fields."""

    def names_field(place: Place) -> bool:
        match place:
            case ("sources", source, "expect", _), int():
                return source in sources
        return False

    return replace_in_toml(text, old, new, names_field)


def _in_adapter(text: str, path: str, old: str, new: str) -> str:
    return replace_in_toml(text, old, new, lambda place: place == Place(("fields",), None))


def _in_gold_mapping(text: str, path: str, old: str, new: str) -> str:
    """A gold mapping's keys are columns, and its values are fields."""
    load_json(text, path)
    return replace_in_json(text, lambda place, string: new if string == old and place.key is not None else string)


def _in_gold_records(text: str, path: str, old: str, new: str) -> str:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            load_json(line, f"{path} line {number}")
    return replace_in_json(text, lambda place, string: new if string == old and place == Place((), None) else string)
