"""A rename as the subject of a cycle. Ratchet writes the edits, so there is no brief."""

from collections.abc import Iterable

from ratchet.adapters.config import TRACK_NAME
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.renaming.edits import nodes_of, renamed_paths, renamed_texts, schemas_with
from ratchet.adapters.renaming.evaluator import RenameEvaluator
from ratchet.adapters.renaming.paths import outermost
from ratchet.core.applier import rewrite
from ratchet.core.change import EVERY_FIELD, FileScope, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import ReadyEdits
from ratchet.core.subject import Subject
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import InputError
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


class RenameSubject(Subject[None, AdapterEvidence]):
    def __init__(
        self, workspace: Workspace, head: Tree, target: Target, renamed: dict[str, str], paths: Iterable[str]
    ) -> None:
        pair = " to ".join(outermost(renamed))
        self.target = target
        self.scope = Scope(files=FileScope(change=sorted(paths)))
        self.gap = Gap(kind="request", source=target.name, records=0, message=f"A person asked to rename {pair}.")
        self.brief = None
        self.evaluator = RenameEvaluator(workspace, head, renamed)


def plan_rename(workspace: Workspace, old: str, new: str) -> tuple[RenameSubject, ReadyEdits]:
    """Return the subject and the proposer of the cycle."""
    head = workspace.repo.head()
    if old.endswith("[]") and _is_item(head, old):
        old, new = old.removesuffix("[]"), new.removesuffix("[]")
    _check_names(head, old, new)
    texts = renamed_texts(head, old, new)
    edits = [rewrite(path, head, text) for path, text in texts.items() if path != CONFIG]
    target = Target(track=TRACK_NAME, action="rename", name=f"{old} to {new}")
    subject = RenameSubject(workspace, head, target, renamed_paths(head, old, new), texts)
    return subject, ReadyEdits(Proposal(edits=edits), "ratchet")


def _is_item(head: Tree, path: str) -> bool:
    """An item has no name of its own, so its path stands for that of its list."""
    return bool(schemas_with(head, path.removesuffix("[]")))


def _check_names(head: Tree, old: str, new: str) -> None:
    if not new.strip() or new != new.strip() or not new.isprintable() or new in (EVERY_FIELD, "_record"):
        raise InputError(f"{new!r} cannot name a field.", "choose another name")
    schemas = schemas_with(head, old)
    if not schemas and schemas_with(head, new):
        raise InputError(
            f"The committed schema has {new!r} already, and no field {old!r}.",
            "if you renamed it by hand, git revert that commit and run this again, so that the values can be compared",
        )
    if not schemas:
        raise InputError(f"No committed schema has a field {old!r}.", "check its spelling in the schema")
    for path in schemas:
        if new in nodes_of(head, path):
            raise InputError(f"{path} has a field {new!r} already.", "choose another name")
