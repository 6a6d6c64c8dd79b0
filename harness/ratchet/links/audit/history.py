"""Measures the rules of other commits and of receipts."""

from collections.abc import Iterator, Sequence
from typing import Any

from ratchet.adapters.audit.deliveries import DeliveryFinder
from ratchet.adapters.catalog import Catalog
from ratchet.core.audit.archive import Archive, MissingInputError
from ratchet.core.audit.check import CheckBase, TrackCheck
from ratchet.core.change import Loss
from ratchet.core.proposal import Reason
from ratchet.core.receipts import store
from ratchet.core.receipts.receipt import Step
from ratchet.core.track import Recomputed
from ratchet.links.answers import Answers
from ratchet.links.baseline import baseline, load_rules
from ratchet.links.dataset import Dataset, UnfitRulesError
from ratchet.links.evidence import LinkEvidence, LinkReceipt, Measures
from ratchet.links.judge import describe_loss, warnings_on
from ratchet.links.measuring import Measurement
from ratchet.links.rules import RULES, SUBJECT, parse_rules
from ratchet.workspace.cache import evaluator_version
from ratchet.workspace.config import load_config, parse_config
from ratchet.workspace.files import Files, Overlay, Recording, read_text
from ratchet.workspace.git import Tree

UNMEASURED = {"unmeasured": "No sample has judged these links."}


class History:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._workspace = archive.workspace
        self._finder = DeliveryFinder(archive)

    def recompute(self, receipt: LinkReceipt) -> Recomputed:
        if receipt.after is None:
            is_a_removal = any(step.after is None for step in receipt.steps)
            return Recomputed([] if is_a_removal or not receipt.landed else ["It has landed rules with no figures."])
        before, regime = self._archive.files_before(receipt), receipt.regime
        rules = load_rules(self._archive.files_after(receipt))
        if rules is None:
            return Recomputed([f"It has figures, and names no {RULES}."])
        config = parse_config(
            {"sources": {name: {"path": name, "schema": path} for name, path in regime.schemas.items()}}
        )
        data = {name: self._finder.data(name, deliveries) for name, deliveries in regime.data.items()}
        dataset = Dataset(Catalog(self._workspace.root, before, config, self._archive.cache), before, data)
        landed, new = Answers.of_receipts([*map(self._receipt, receipt.answered_in)]), Answers.of_receipts([receipt])
        found = Measurement(dataset, baseline(dataset, before), rules, landed, new, before).measures
        recorded = receipt.model_dump(include=set(Measures.model_fields))
        is_other_version = regime.evaluator != evaluator_version()
        caveat = f"Its figures are those of evaluator {regime.evaluator}." if is_other_version else None
        return Recomputed(list(_differences("", recorded, found.model_dump())), caveat)

    def check(self, base: CheckBase) -> TrackCheck:
        """The working tree's rules must fit its adapters, and lose no ground that is not waived."""
        disk = self._workspace.disk
        rules = parse_rules(read_text(disk, RULES) or "")
        dataset = self._dataset(disk, disk)
        try:
            dataset.records_for(rules)
        except UnfitRulesError as error:
            return TrackCheck([Reason(code="bad-edit", message=str(error), source=SUBJECT)], "")
        confirmed = "the rules for links have lost no ground"
        if base.files.read(RULES) == disk.read(RULES):
            return TrackCheck([], confirmed)
        answers = Answers.of_receipts(store.load_landed(base.policy, LinkReceipt))
        losses = Measurement(
            dataset, baseline(dataset, base.files), rules, answers, policy=base.policy
        ).measures.lost_ground()
        receipts = store.of_type(base.branch_receipts, LinkReceipt)
        waived = {loss.key for receipt in receipts for loss in _accepted_losses(receipt)}
        reasons = [
            Reason(code="regression", message=describe_loss(loss), source=SUBJECT, field=loss.field)
            for loss in losses
            if loss.key not in waived
        ]
        return TrackCheck(reasons, confirmed, waived=[loss for loss in losses if loss.key in waived])

    def adoption_evidence(self, head: Tree, steps: Sequence[Step]) -> LinkEvidence:
        """Measure the rules as they are beside their version before the first hand edit."""
        base = Recording(self._archive.overlay(head, {step.path: step.before for step in reversed(steps)}))
        dataset = self._dataset(head, base)
        rules = load_rules(Overlay(base, {RULES: head.read(RULES)}))
        if rules is None:
            return LinkEvidence(regime=dataset.regime(base))
        landed = [receipt for receipt in store.load_landed(head, LinkReceipt) if receipt.answers]
        measures = Measurement(
            dataset, baseline(dataset, base), rules, Answers.of_receipts(landed), policy=base
        ).measures
        return LinkEvidence(
            **dict(measures),
            answered_in=[receipt.id for receipt in landed],
            warnings=warnings_on(measures) | ({} if measures.is_proven else UNMEASURED),
            regime=dataset.regime(base),
        )

    def _dataset(self, policy: Files, files: Files) -> Dataset:
        return Dataset(Catalog(self._workspace.root, files, load_config(policy), self._archive.cache), files)

    def _receipt(self, receipt_id: str) -> LinkReceipt:
        for receipt in store.of_type(self._archive.receipts, LinkReceipt):
            if receipt.id == receipt_id:
                return receipt
        raise MissingInputError(f"Receipt {receipt_id}, whose answers it counts, is gone.", "see ratchet audit")


def _accepted_losses(receipt: LinkReceipt) -> list[Loss]:
    """An adoption answers for whatever its figures show."""
    return receipt.losses() if receipt.status == "adopted" or not receipt.decision else receipt.decision.waived


def _differences(path: str, recorded: Any, found: Any) -> Iterator[str]:
    if isinstance(recorded, dict) and isinstance(found, dict):
        for key in dict.fromkeys([*recorded, *found]):
            yield from _differences(f"{path}.{key}" if path else key, recorded.get(key), found.get(key))
    elif recorded != found:
        yield f"{path} is {recorded} in the receipt, and {found} now."
