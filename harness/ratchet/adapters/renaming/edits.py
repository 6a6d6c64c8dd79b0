"""The text of each file once a field has another name."""

from collections.abc import Mapping

from ratchet.adapters.config import AdapterConfig, adapter_path
from ratchet.adapters.renaming.paths import Rename, outermost
from ratchet.adapters.renaming.schemas import rename_in_schema
from ratchet.adapters.renaming.text import Place, replace_in_json, replace_in_toml, without_indexes
from ratchet.adapters.schema import Node, load_schema
from ratchet.core.track import all_tracks
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.files import Files, Overlay, encoded, read_text
from ratchet.workspace.models import load_json, toml_or_empty


def nodes_of(files: Files, path: str) -> dict[str, Node]:
    """Return each part of a schema's record by its path, with the keys and the items that its adapters name."""
    config = load_config(files).section(AdapterConfig)
    schema = load_schema(files, path)
    shapes = [schema]
    for name in config.sources:
        if config.schema_of(name) == path:
            shapes.append(schema.for_paths(_filled_paths(files.read(adapter_path(name)) or b"")))
    return {node.path: node for shape in shapes for node in shape.record.walk() if node.keys}


def schemas_with(files: Files, field: str) -> list[str]:
    """Return the paths of the workspace's schemas that have a field, an object or a list."""
    paths = dict.fromkeys(load_config(files).section(AdapterConfig).schemas)
    return [path for path in paths if field in nodes_of(files, path)]


def sources_with(files: Files, field: str) -> list[str]:
    """Return the sources whose schema has a field."""
    config = load_config(files).section(AdapterConfig)
    schemas = schemas_with(files, field)
    return [name for name in config.sources if config.schema_of(name) in schemas]


def renamed_paths(files: Files, old: str, new: str) -> dict[str, str]:
    """Return the new path of the field, and of each that lies below it."""
    renamed: dict[str, str] = {}
    for rename in _renames(files, old, new).values():
        renamed |= rename.paths
    return renamed


def renamed_texts(files: Files, old: str, new: str) -> dict[str, str]:
    """Return the new text of each file that names the field: schemas, adapters, gold, the config and others."""
    config = load_config(files).section(AdapterConfig)
    renames = _renames(files, old, new)
    texts: dict[str, str] = {}
    for path, rename in renames.items():
        # Two schemas may share a file, so each sees what the one before it has changed.
        texts |= rename_in_schema(Overlay(files, encoded(texts)), path, rename.keys, rename.new_key)
    for name in sources_with(files, old):
        renamers = {
            adapter_path(name): _in_adapter,
            f"gold/{name}.json": _in_gold_mapping,
            f"gold/{name}.records.jsonl": _in_gold_records,
        }
        for path, rename_in in renamers.items():
            if (text := read_text(files, path)) is not None:
                texts[path] = rename_in(text, path, renames[config.schema_of(name)])
    if renames:
        paths = renamed_paths(files, old, new)
        texts[CONFIG] = renamed_config(files, paths)
        for track in all_tracks().values():
            texts |= track.governance.renamed_files(files, sources_with(files, old), paths)
    return {path: text for path, text in texts.items() if text != read_text(files, path)}


def renamed_config(files: Files, renamed: Mapping[str, str]) -> str:
    text = read_text(files, CONFIG) or ""
    sources = sources_with(files, outermost(renamed)[0])
    for old, new in renamed.items():
        text = _in_config(text, sources, old, new)
    return text


def _renames(files: Files, old: str, new: str) -> dict[str, Rename]:
    return {path: Rename(nodes_of(files, path), old, new) for path in schemas_with(files, old)}


def _filled_paths(adapter: bytes) -> list[str]:
    rules = toml_or_empty(adapter).get("fields")
    return list(rules) if isinstance(rules, dict) else []


def _in_config(text: str, sources: list[str], old: str, new: str) -> str:
    """Each list among a source's expectations is one of fields."""

    def names_field(place: Place) -> bool:
        match place:
            case ("sources", source, "expect", _), int():
                return source in sources
        return False

    return replace_in_toml(text, old, new, names_field)


def _in_adapter(text: str, path: str, rename: Rename) -> str:
    def names_field(place: Place) -> bool:
        match place:
            case ("fields",) | ("answers", "confirmed" | "invalid"), None:
                return True
            case (("record", "key") | ("answers", "no_column"), int()) | (("guesses", int()), "field"):
                return True
        return False

    for old, new in rename.paths.items():
        text = replace_in_toml(text, old, new, names_field)
    return text


def _in_gold_mapping(text: str, path: str, rename: Rename) -> str:
    """A gold mapping's keys are columns, and its values are fields."""
    load_json(text, path)
    return replace_in_json(text, lambda place, string: string if place.key is None else rename.apply(string))


def _in_gold_records(text: str, path: str, rename: Rename) -> str:
    """A gold record is nested as the output is, or names a nested field by its path."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            load_json(line, f"{path} line {number}")

    def replace(place: Place, string: str) -> str:
        if place.key is not None:
            return string
        if not place.parent:
            return rename.apply(string)
        return rename.new_key if (*without_indexes(place.parent), string) == rename.keys else string

    return replace_in_json(text, replace)
