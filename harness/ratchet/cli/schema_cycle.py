"""The cycle of `fix --worktree` when the person has edited the schema."""

from contextlib import suppress

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.proposers import worktree_edits
from ratchet.adapters.schema_edits import OwnEdits, rename_advice
from ratchet.adapters.subject import open_source
from ratchet.cli.console import say
from ratchet.cli.gates import scope_gate, show_outcome
from ratchet.cli.source_cycle import SourceRequest
from ratchet.core.cycle import begin_cycle
from ratchet.core.proposal import Edit, Proposal
from ratchet.core.track import get_track
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError


def run_with_schema(request: SourceRequest, edits: list[Edit]) -> None:
    """Submit the edits of the schema, together with any of the source's own files."""
    workspace = request.workspace
    head = workspace.repo.head()
    target = request.target
    with suppress(InputError):
        edits = edits + worktree_edits(workspace, target.name).edits
    uncommitted = get_track(target.track).uncommitted_inputs(workspace, target.name)
    if left_out := [path for path in uncommitted if all(edit.file != path for edit in edits)]:
        say([f"This carries your edit of the schema, but not your changes to {', '.join(left_out)}."], stderr=True)
    subject = open_source(workspace, target, request.overrides, request.allow_loss)
    catalog = Catalog(workspace.root, head, load_config(head), workspace.cache)
    if advice := rename_advice(catalog.schema(target.name), catalog.with_policy(workspace.disk).schema(target.name)):
        say(advice, stderr=True)
    change = begin_cycle(workspace, subject, OwnEdits(Proposal(edits=edits)), scope_gate(workspace, request.yes)).run()
    show_outcome(workspace, change, request.as_json, offer_approval=not request.yes)
