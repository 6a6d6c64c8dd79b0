"""The built-in proposer. It matches columns to fields by their headers and values, with no model and no gold."""

from ratchet.adapters.adapter import Adapter, parse_adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.config import adapter_path
from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.adapters.matcher.edits import edits_for
from ratchet.adapters.matcher.header_row import check_header
from ratchet.adapters.matcher.mapping import map_fields, use_other_columns
from ratchet.adapters.matcher.overrides import apply_overrides
from ratchet.adapters.matcher.repairs import repair_adapter
from ratchet.adapters.matcher.serials import use_workbook_epoch
from ratchet.adapters.matcher.tables import choose_table
from ratchet.core.change import Effort
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Feedback, Proposer
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import read_text


class Matcher(Proposer[Brief]):
    kind = "matcher"

    def propose(self, brief: Brief, feedback: Feedback) -> tuple[Proposal, Effort]:
        return propose(brief), Effort(kind=self.kind)


def propose(brief: Brief) -> Proposal:
    """Propose a new adapter for the source, or a repair of the one that it has."""
    path = adapter_path(brief.name)
    text = read_text(brief.files, path)
    if text is None:
        before = Adapter()
        draft = _onboard(brief)
    else:
        before = parse_adapter(text, path, brief.schema)
        draft = repair_adapter(brief, before)
    use_other_columns(draft)
    for field, rule in draft.rules.items():
        if rule.unguard and not (field in before.fields and before.fields[field].unguard):
            draft.notes.append(f"{field}: unguard is set, which drops an apostrophe before a digit, +, -, = or @.")
    return Proposal(edits=edits_for(path, text, before, draft.adapter), summary="\n".join(dict.fromkeys(draft.notes)))


def _onboard(brief: Brief) -> AdapterDraft:
    file = brief.data.paths[0]
    table = choose_table(brief, brief.data)
    draft = AdapterDraft(brief, Adapter(read=table.read))
    draft.notes += table.notes
    if not draft.source.records:
        raise InputError(f"{file.name} has a header but no records.", "onboard a delivery that has some")
    apply_overrides(draft)
    check_header(draft)
    map_fields(draft, draft.unmapped_fields)
    use_workbook_epoch(draft)
    if not draft.rules:
        raise InputError(
            f"No column of {file.name} matches {brief.overrides.only or 'any field of the schema'}.",
            "name the pairs yourself with --map COLUMN=FIELD",
        )
    return draft
