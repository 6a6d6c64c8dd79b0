"""`verify`: computes a receipt's figures again, and holds them to the judge's rules again."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, Literal

from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.catalog import if_readable
from ratchet.adapters.effects import field_changes
from ratchet.adapters.evaluator import Side, evaluate
from ratchet.adapters.trace import dead_mappings
from ratchet.auditing.past import GoneError, Past
from ratchet.cache import Cache, evaluator_version
from ratchet.errors import InputError, RatchetError, SetupError
from ratchet.judge import judge
from ratchet.models import Frozen
from ratchet.models.change import MUST_IMPROVE
from ratchet.models.evaluation import Evaluation
from ratchet.receipts import store
from ratchet.receipts.issuing import traces, without_values
from ratchet.receipts.soundness import faults
from ratchet.receipts.statement import Receipt
from ratchet.workspace import Workspace


class Verified(Frozen):
    id: str
    status: Literal["reproduced", "mismatch", "cannot-reproduce"]
    details: list[str] = []


class Verification(Frozen):
    receipts: list[Verified]

    @property
    def passed(self) -> bool:
        return all(one.status == "reproduced" for one in self.receipts)


def verify(workspace: Workspace, wanted: str | None, folder: Path | None, *, call_model: bool = False) -> Verification:
    """Takes the receipts from the working tree, so that what an auditor reads is what is verified."""
    if folder and not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "give --data the folder that holds past deliveries")
    receipts, broken = [], []
    for receipt_id, data in {
        **store.held(workspace),
        **store.raw(workspace.repo.head()),
        **store.raw(workspace.disk),
    }.items():
        try:
            receipts.append(store.read_receipt(data, store.receipt_path(receipt_id)))
        except InputError as error:
            broken.append(Verified(id=receipt_id, status="mismatch", details=[error.cause]))
    if wanted is None:
        chosen = store.landed(receipts)
    else:
        broken = [one for one in broken if one.id.startswith(store.id_in(wanted))]
        chosen = [] if broken else [store.find(receipts, wanted)]
    with Cache.fresh() as cache, Past.of(workspace, receipts, cache, folder) as past:
        return Verification(receipts=[*(_verified(past, one, receipts, call_model) for one in chosen), *broken])


def sides(past: Past, receipt: Receipt) -> tuple[Side, Side]:
    """The sources before and after, built from what the receipt was computed from and from none of its figures."""
    catalog, regime = past.catalog(receipt), receipt.regime
    built = []
    for after in (False, True):
        files, groups = past.files(receipt, after=after), []
        for data in (regime.data, regime.samples):
            names = sorted(name for name in data if adapter_path(name) in files.digests)
            if after and receipt.after is None:
                names = []
            loads = {name: partial(catalog.source, name, files, past.data(name, data[name])) for name in names}
            found = {name: load() if after else if_readable(load) for name, load in loads.items()}
            groups.append({name: source for name, source in found.items() if source})
        built.append(Side(*groups))
    return built[0], built[1]


def _verified(past: Past, receipt: Receipt, receipts: list[Receipt], call_model: bool) -> Verified:
    if unsound := faults(receipt):
        return Verified(id=receipt.id, status="mismatch", details=unsound)
    if receipt.track == "prompt":
        from ratchet.auditing import prompts

        try:
            differences = list(prompts.differences(past, receipt, receipts, call_model=call_model))
        except RatchetError as error:
            return Verified(id=receipt.id, status="cannot-reproduce", details=[str(error)])
        return Verified(id=receipt.id, status="mismatch" if differences else "reproduced", details=differences)
    same_evaluator = receipt.regime.evaluator == evaluator_version()
    try:
        differences = list(_differences(past, receipt, warnings=same_evaluator))
    except RatchetError as error:
        cannot = isinstance(error, (GoneError, SetupError)) or not same_evaluator
        return Verified(id=receipt.id, status="cannot-reproduce" if cannot else "mismatch", details=[str(error)])
    if same_evaluator:
        return Verified(id=receipt.id, status="mismatch" if differences else "reproduced", details=differences)
    other = f"It was scored by evaluator {receipt.regime.evaluator}, so its warnings were not compared."
    return Verified(
        id=receipt.id, status="cannot-reproduce" if differences else "reproduced", details=[*differences, other]
    )


def _differences(past: Past, receipt: Receipt, *, warnings: bool) -> Iterator[str]:
    before, after = sides(past, receipt)
    gold = past.files(receipt, after=False)
    was, now = evaluate(before, gold), evaluate(after, gold)
    for label, claimed, found in (("before", receipt.before, was), ("after", receipt.after or Evaluation(), now)):
        yield from differing(label, _figures(claimed, warnings), _figures(without_values(found), warnings))
    if receipt.after is None or receipt.status == "adopted":
        return
    fields = field_changes(before, after)
    if traces(fields) != receipt.trace:
        yield "The trace differs."
    if receipt.landed:
        # Where only a warning got better, another evaluator cannot be asked to agree.
        must_improve = receipt.action in MUST_IMPROVE and warnings
        reasons, _ = judge(was, now, fields, receipt.scope.allow_loss, must_improve=must_improve)
        dead = dead_mappings(after.deliveries(receipt.name), fields) if receipt.name in after.sources else []
        yield from (f"The judge would refuse it: {reason.code}." for reason in dead + reasons)


def _figures(evaluation: Evaluation, warnings: bool) -> dict[str, Any]:
    hidden = {} if warnings else {"__all__": {"warnings"}}
    return evaluation.model_dump(exclude={"sources": hidden, "samples": hidden})


def differing(where: str, claimed: Any, found: Any) -> Iterator[str]:
    if isinstance(claimed, dict) and isinstance(found, dict):
        for key in {**claimed, **found}:
            yield from differing(f"{where}.{key}", claimed.get(key), found.get(key))
    elif claimed != found:
        short = not any(isinstance(value, dict | list) for value in (claimed, found))
        yield f"{where} is {found}; the receipt says {claimed}." if short else f"{where} differs."
