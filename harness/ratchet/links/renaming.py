"""Has `links.toml` follow when a field of the schema gets another name."""

from collections.abc import Collection, Mapping

from ratchet.adapters.renaming.paths import outermost
from ratchet.adapters.renaming.text import Place, replace_in_toml
from ratchet.links.rules import ID, RULES
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, read_text
from ratchet.workspace.models import toml_or_empty


def renamed_rules(files: Files, sources: Collection[str], renamed: Mapping[str, str]) -> dict[str, str]:
    text = earlier = read_text(files, RULES) or ""
    if not any(name in toml_or_empty(text.encode()).get("sources", []) for name in sources):
        return {}
    if ID in outermost(renamed):
        raise InputError(
            f"Linked records are known by the field {ID}, so this would cut them off from their answers and entities.",
            "choose another name, or first take the rules back with ratchet undo links",
        )
    for old, new in renamed.items():
        text = replace_in_toml(text, old, new, _names_field)
    return {} if text == earlier else {RULES: text}


def _names_field(place: Place) -> bool:
    match place:
        case (("merge",) | ("compare", int(), "weights"), None) | (("merge", _), "by" | "same"):
            return True
    return False
