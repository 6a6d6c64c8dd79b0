"""The built-in proposer. It matches columns to fields on the evidence at hand, with no model and no gold."""

from ratchet.adapters.adapter import Adapter, adapter_path, parse_adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.draft import Draft
from ratchet.adapters.matcher.overrides import grant
from ratchet.adapters.matcher.repairs import mend
from ratchet.adapters.matcher.writing import edits_for
from ratchet.core.proposal import Proposal
from ratchet.readers import detect
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import read_text


def propose(brief: Brief) -> Proposal:
    path = adapter_path(brief.name)
    text = read_text(brief.files, path)
    if text is None:
        before, draft = Adapter(), _onboard(brief)
    else:
        before = parse_adapter(text, path, brief.schema)
        draft = mend(brief, before)
    return Proposal(edits=edits_for(path, text, before, draft.adapter), summary="\n".join(dict.fromkeys(draft.notes)))


def _onboard(brief: Brief) -> Draft:
    draft = Draft(brief, Adapter(read=detect(brief.data.paths[0], brief.overrides.read)))
    if not draft.source.records:
        raise InputError(f"{brief.data.paths[0].name} has a header but no records.", "onboard a delivery that has some")
    grant(draft)
    draft.fill(draft.unmapped, draft.unused)
    if not draft.rules:
        raise InputError(
            f"No column of {brief.data.paths[0].name} matches {brief.overrides.only or 'any field of the schema'}.",
            "name the pairs yourself with --map COLUMN=FIELD",
        )
    return draft
