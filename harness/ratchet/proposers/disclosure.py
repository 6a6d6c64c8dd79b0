"""Which of a workspace's files a model may see, and which refusals it may hear in full.

Another source's adapter, module or test can quote that partner's values, and its code is called on them.
"""

from collections.abc import Iterable, Mapping

from ratchet.adapters.adapter import Adapter, adapter_path, parse_adapter
from ratchet.adapters.brief import Brief
from ratchet.core.proposal import Reason
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Overlay, encoded, read_text

COUNTS_ALONE = ("regression", "out-of-scope")
WITHHELD = (
    "The detail is withheld, because a file that is not this source's alone was involved."
    " Code in a new module of your own gets a full answer."
)


def own_adapter(brief: Brief, files: Files) -> Adapter | None:
    """None where `files` has no valid one."""
    path = adapter_path(brief.name)
    try:
        text = read_text(files, path)
        return None if text is None else parse_adapter(text, path, brief.schema)
    except InputError:
        return None


def shown(brief: Brief) -> list[str]:
    """The source's adapter, and what it alone loads."""
    theirs = _loaded((peer.adapter for peer in brief.peers), brief.files)
    loaded = _loaded([own_adapter(brief, brief.files) or Adapter()], brief.files)
    return [path for path in (adapter_path(brief.name), *sorted(loaded - theirs)) if brief.files.read(path) is not None]


def audible(reasons: list[Reason], brief: Brief, changed: Mapping[str, str | None]) -> list[Reason]:
    """The reasons, less any message that code or a file which is not shown could have put a value into."""
    candidate, visible = Overlay(brief.files, encoded(changed)), shown(brief)

    def foreign(paths: Iterable[str]) -> bool:
        return any(path not in visible and brief.files.read(path) is not None for path in paths)

    rules = (own_adapter(brief, candidate) or Adapter()).fields if changed else {}
    fields = {field for field, rule in rules.items() if foreign(rule.loads(candidate))}
    theirs = _loaded((peer.adapter for peer in brief.peers), candidate)
    anywhere = bool(fields or theirs.intersection(changed) or foreign(path for path in changed if path.endswith(".py")))
    return [
        reason.model_copy(update={"message": WITHHELD})
        if reason.code not in COUNTS_ALONE and (reason.field in fields if reason.field else anywhere)
        else reason
        for reason in reasons
    ]


def _loaded(adapters: Iterable[Adapter], files: Files) -> set[str]:
    return {path for adapter in adapters for rule in adapter.fields.values() for path in rule.loads(files)}
