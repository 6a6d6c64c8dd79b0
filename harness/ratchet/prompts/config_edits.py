"""The changes that an edit makes to a prompt's table in the config. They are kept by key, so they touch no other."""

import json
from collections.abc import Mapping, MutableMapping
from typing import Any

from pydantic import JsonValue

from ratchet.prompts.setups import SETUP_KEYS
from ratchet.workspace.config import CONFIG, load_config, parse_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, digest_of, read_text
from ratchet.workspace.models import Frozen, load_toml

EDITABLE_KEYS = ("prompt", "runner", "literal", *SETUP_KEYS)
"""With those of `model`, the keys that a comparison measures and lands. The others say what counts as evidence."""
Values = dict[str, str]
"""Values by keys such as `base` or `model.name`. Each is JSON text, which keeps the order of a table's keys."""
NOT_SET = "null"


class ConfigEdit(Frozen):
    values: Values
    written: tuple[str, str] | None = None
    """The digest of a config, and the person's own text of it with just these changes, comments and all."""

    @classmethod
    def between(cls, base: Files, edited: Files, name: str) -> "ConfigEdit":
        old, new = editable_values(base, name), editable_values(edited, name)
        edit = cls(values={key: new.get(key, NOT_SET) for key in {**old, **new} if old.get(key) != new.get(key)})
        if edit.values and load_toml(edit.applied_to(base, name), CONFIG) == load_config(edited).document:
            return cls(values=edit.values, written=(digest_of(base, CONFIG) or "", read_text(edited, CONFIG) or ""))
        return edit

    def applied_to(self, base: Files, name: str) -> str:
        """Return the new text of the config. Raise if that would not be valid."""
        import tomlkit  # noqa: PLC0415 - slow to import

        if self.written and self.written[0] == digest_of(base, CONFIG):
            return self.written[1]
        document: Any = tomlkit.parse(read_text(base, CONFIG) or "")
        if name not in document.get("prompts", {}):
            raise InputError(f"The committed {CONFIG} no longer has the prompt {name}.", "put it back")
        table = document["prompts"][name]
        for key, value in self.values.items():
            if key.startswith("model.") and "model" not in table:
                table["model"] = tomlkit.inline_table()
            set_value(
                table["model"] if key.startswith("model.") else table, key.removeprefix("model."), json.loads(value)
            )
        if "model" in table and not table["model"]:
            del table["model"]
        text = tomlkit.dumps(document)
        parse_config(load_toml(text, CONFIG))
        return text


def editable_values(files: Files, name: str) -> Values:
    table = load_config(files).document.get("prompts", {}).get(name, {})
    values = {key: table[key] for key in EDITABLE_KEYS if key in table}
    values |= {f"model.{key}": value for key, value in table.get("model", {}).items()}
    return {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}


def set_value(table: MutableMapping[str, Any], key: str, value: JsonValue) -> None:
    """Set a key of a TOML table. A dict becomes an inline table, and None removes the key."""
    import tomlkit  # noqa: PLC0415 - slow to import

    if value is None:
        table.pop(key, None)
    elif isinstance(value, Mapping) and isinstance(table.get(key), Mapping) and list(table[key]) == list(value):
        # Setting only what differs keeps the table's layout and comments.
        for inner, item in value.items():
            if json.dumps(table[key].unwrap()[inner]) != json.dumps(item):
                set_value(table[key], inner, item)
    elif isinstance(value, Mapping):
        inline = tomlkit.inline_table()
        inline.update(value)
        table[key] = inline
    else:
        table[key] = value
