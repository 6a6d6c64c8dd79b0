"""The built-in proposer. It matches columns to fields by their headers and values, with no model and no gold."""

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.config import adapter_path
from ratchet.adapters.matcher.alone import draft_alone
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.edits import edits_for
from ratchet.adapters.matcher.mapping import use_other_columns
from ratchet.adapters.matcher.repairs import repair_adapter
from ratchet.core.change import Effort
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Feedback, Proposed, Proposer
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import read_text


class Matcher(Proposer[Brief]):
    kind = "matcher"

    def propose(self, brief: Brief, feedback: Feedback) -> Proposed:
        return Proposed(propose(brief), Effort(kind=self.kind))


def propose(brief: Brief) -> Proposal:
    """Propose a new adapter for the source, or a repair of the one that it has."""
    draft = draft_adapter(brief)
    return proposal_for(brief, draft.adapter, draft.notes)


def draft_adapter(brief: Brief) -> AdapterDraft:
    """Do all the matcher's work. The questions in a terminal call this again with each answer."""
    before = current_adapter(brief)
    if examples := brief.overrides.examples:
        from ratchet.adapters.matcher.by_example import draft_by_example  # noqa: PLC0415 - it loads numpy

        draft = draft_by_example(brief, before, examples)
    else:
        draft = draft_alone(brief) if before is None else repair_adapter(brief, before)
    use_other_columns(draft)
    for field, rule in draft.rules.items():
        if rule.unguard and not (before and field in before.fields and before.fields[field].unguard):
            draft.notes.append(f"{field}: unguard is set, which drops an apostrophe before a digit, +, -, = or @.")
    return draft


def current_adapter(brief: Brief) -> Adapter | None:
    """Return the adapter that the source has, or None at onboarding."""
    path = adapter_path(brief.name)
    text = read_text(brief.files, path)
    return None if text is None else parse_adapter(text, path, brief.schema)


def proposal_for(brief: Brief, adapter: Adapter, notes: list[str]) -> Proposal:
    """Return the edits that give the source this adapter."""
    before = current_adapter(brief)
    if before is None and not adapter.fields:
        raise InputError(
            f"No column of {brief.data.paths[0].name} matches {brief.overrides.only or 'any field of the schema'}.",
            "name the pairs yourself with --map COLUMN=FIELD",
        )
    path = adapter_path(brief.name)
    edits = edits_for(path, read_text(brief.files, path), before or Adapter(), adapter)
    return Proposal(edits=edits, summary="\n".join(dict.fromkeys(notes)))
