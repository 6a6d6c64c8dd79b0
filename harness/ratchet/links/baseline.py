"""The earlier rules that a change is compared with, and that the built-in proposer goes on from."""

from collections.abc import Collection
from contextlib import suppress

from ratchet.links.dataset import Dataset
from ratchet.links.rules import RULES, LinkRules, parse_rules
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, read_text


def load_rules(files: Files) -> LinkRules | None:
    text = read_text(files, RULES)
    return None if text is None else parse_rules(text)


def valid_rules(files: Files) -> LinkRules | None:
    """Return the rules, unless there are none or they are not valid. A change must be able to start from those too."""
    with suppress(InputError):
        return load_rules(files)
    return None


def baseline(dataset: Dataset, files: Files) -> LinkRules | None:
    """Return the part of the rules that still runs, so that one retired source does not excuse every other loss."""
    rules = valid_rules(files)
    if rules is None:
        return None
    sources = [name for name in rules.sources if dataset.can_read(name)]
    with suppress(InputError, DriftError):
        kept = restricted(rules, sources, dataset) if sources else None
        return kept if kept and dataset.records_for(kept) else None
    return None


def restricted(rules: LinkRules, sources: Collection[str], dataset: Dataset) -> LinkRules:
    """Return the rules without all that names another source, or a field that these sources' schema lacks."""
    records = dataset.records(sources)

    def only(names: list[str]) -> list[str]:
        return [name for name in names if name in sources]

    compare = [
        one for one in rules.compare if set(one.sources) <= set(sources) and one.weights.keys() <= records.fields.keys()
    ]
    merge = {
        field: rule.model_copy(update={"sources": only(rule.sources)})
        for field, rule in rules.merge.items()
        if all(name in records.frame for name in (field, rule.by, rule.same) if name)
    }
    shared_ids = only(rules.shared_ids) if len(only(rules.shared_ids)) > 1 else []
    names = {"sources": only(rules.sources), "duplicates": only(rules.duplicates), "shared_ids": shared_ids}
    return rules.model_copy(update={**names, "compare": compare, "merge": merge})
