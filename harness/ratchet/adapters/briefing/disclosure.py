"""Which of a workspace's files a model may see, and which refusals it may read in full.

Another source's adapter, module, code list or test can quote that partner's values, and its code is called on them.
"""

from collections.abc import Iterable, Mapping

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.config import adapter_path
from ratchet.core.proposal import Reason
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Overlay, encoded, read_text

CODES_WITHOUT_VALUES = ("regression", "out-of-scope")
WITHHELD = (
    "The detail is withheld, because a file that is not this source's alone was involved."
    " Code in a new module of your own gets a full answer."
)


def own_adapter(brief: Brief, files: Files) -> Adapter | None:
    """Return the source's adapter, or None if `files` has no valid one."""
    path = adapter_path(brief.name)
    try:
        text = read_text(files, path)
        return None if text is None else parse_adapter(text, path, brief.schema)
    except InputError:
        return None


def disclosed_files(brief: Brief) -> list[str]:
    """Return the source's adapter, and the files that no other source loads."""
    own = _loaded_files([own_adapter(brief, brief.files) or Adapter()], brief.files)
    shared = _loaded_files((peer.adapter for peer in brief.peers), brief.files)
    paths = [adapter_path(brief.name), *sorted(own - shared)]
    return [path for path in paths if brief.files.read(path) is not None]


def redact(reasons: list[Reason], brief: Brief, changed: Mapping[str, str | None]) -> list[Reason]:
    """Withhold each message into which an undisclosed file could have put a value."""
    candidate = Overlay(brief.files, encoded(changed))
    disclosed = disclosed_files(brief)

    def any_undisclosed(paths: Iterable[str]) -> bool:
        return any(path not in disclosed and brief.files.read(path) is not None for path in paths)

    adapter = (own_adapter(brief, candidate) if changed else None) or Adapter()
    # What a step or a table loads can put a value into any field.
    steps_are_exposed = any_undisclosed(adapter.model_copy(update={"fields": {}}).loads(candidate))
    exposed_fields = {field for field, rule in adapter.fields.items() if any_undisclosed(rule.loads(candidate))}
    loaded_by_peers = _loaded_files((peer.adapter for peer in brief.peers), candidate)
    loadable = [path for path in changed if path.endswith((".py", ".csv"))]
    is_any_exposed = bool(exposed_fields or loaded_by_peers.intersection(changed) or any_undisclosed(loadable))

    redacted = []
    for reason in reasons:
        is_exposed = steps_are_exposed or (reason.field in exposed_fields if reason.field else is_any_exposed)
        if is_exposed and reason.code not in CODES_WITHOUT_VALUES:
            reason = reason.model_copy(update={"message": WITHHELD})
        redacted.append(reason)
    return redacted


def _loaded_files(adapters: Iterable[Adapter], files: Files) -> set[str]:
    return {path for adapter in adapters for path in adapter.loads(files)}
