"""Makes the rules that read serial numbers as dates count from the same year as their workbook."""

from ratchet.adapters.matcher.draft import AdapterDraft
from ratchet.readers.formats.workbook_epoch import counts_from_1904


def use_workbook_epoch(draft: AdapterDraft) -> None:
    fields = [
        field
        for field, rule in draft.rules.items()
        if "excel" in getattr(rule, "formats", ()) and "formats" not in draft.settings(field)
    ]
    if not fields or draft.source.adapter.read.format != "excel" or not counts_from_1904(draft.brief.data.paths[0]):
        return
    for field in fields:
        rule = draft.rules[field]
        formats = ["excel1904" if name == "excel" else name for name in getattr(rule, "formats", ())]
        draft.rules[field] = rule.model_copy(update={"formats": formats})
        draft.notes.append(f"{field} counts days from 1904, as the workbook does.")
