"""The built-in proposer. It matches columns to fields on the evidence at hand, with no model and no gold."""

from ratchet.adapters.adapter import Adapter, adapter_path, parse_adapter
from ratchet.adapters.reading import detect
from ratchet.errors import InputError
from ratchet.files import read_text
from ratchet.models.proposal import Proposal
from ratchet.proposers.brief import Brief
from ratchet.proposers.matcher.draft import Draft
from ratchet.proposers.matcher.repairs import mend
from ratchet.proposers.matcher.wishes import grant
from ratchet.proposers.matcher.writing import edits_for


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
    draft = Draft(brief, Adapter(read=detect(brief.data.paths[0], brief.wishes.read)))
    if not draft.source.records:
        raise InputError(f"{brief.data.paths[0].name} has a header but no records.", "onboard a delivery that has some")
    grant(draft)
    draft.fill(draft.unmapped, draft.unused)
    if not draft.rules:
        raise InputError(
            f"No column of {brief.data.paths[0].name} matches {brief.wishes.only or 'any field of the schema'}.",
            "name the pairs yourself with --map COLUMN=FIELD",
        )
    return draft
