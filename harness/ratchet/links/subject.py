"""The one subject of the links track."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ratchet.adapters.catalog import Catalog
from ratchet.core.change import EVERY_FIELD, Change, FileScope, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.core.receipts import store
from ratchet.core.subject import Subject
from ratchet.links.answers import Answers
from ratchet.links.baseline import baseline
from ratchet.links.brief import LinkBrief
from ratchet.links.dataset import Dataset
from ratchet.links.evaluator import LinkEvaluator
from ratchet.links.evidence import LinkEvidence, LinkReceipt
from ratchet.links.gaps import doubts_on_links, gaps_in_rules
from ratchet.links.proposer import Linker
from ratchet.links.rules import ACTION, RULES, SUBJECT, TRACK_NAME
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import read_text
from ratchet.workspace.protection import VisibleFiles
from ratchet.workspace.workspace import Workspace

TARGET = Target(track=TRACK_NAME, action=ACTION, name=SUBJECT)
LOSSES = [f"{SUBJECT}.{field}" for field in ("answers", "gold", EVERY_FIELD)]


class LinkSubject(Subject[LinkBrief, LinkEvidence]):
    evaluator: LinkEvaluator

    def __init__(self, workspace: Workspace, target: Target = TARGET, allow_loss: Sequence[str] = ()) -> None:
        if unknown := [key for key in allow_loss if key not in LOSSES]:
            raise InputError(f"{unknown[0]!r} is nothing that links can lose.", f"name one of {', '.join(LOSSES)}")
        head = workspace.repo.head()
        self.target = target
        self.scope = Scope(files=FileScope(change=[RULES]), allow_loss=list(allow_loss))
        self.evaluator = LinkEvaluator(workspace, head)
        dataset = self.evaluator.dataset
        self.gaps = gaps_in_rules(dataset, head)
        if self.gaps and self.gaps[0].kind == "unlinked" and head.read(RULES) and not allow_loss:
            # A further source shifts every score a little. That may cost an answered pair, which needs its waiver.
            self.scope = self.scope.model_copy(update={"allow_loss": LOSSES[:1]})
        request = Gap(kind="request", source=SUBJECT, records=0, message="Change or measure the rules for links.")
        self.gap = self.gaps[0] if self.gaps else request
        self.brief = LinkBrief(dataset, VisibleFiles(head, dataset.catalog.protection.read), read_text(head, RULES))

    def request(self, **options: Any) -> None:
        """Add what a person has asked for to the brief."""
        self.brief = replace(self.brief, **options)

    def go_on_from(self, change: Change[LinkEvidence]) -> None:
        """Start from the rules of a pending change, with the losses that its scope allows."""
        allowed = list(dict.fromkeys([*change.attempt.scope.allow_loss, *self.scope.allow_loss]))
        self.scope = self.scope.model_copy(update={"allow_loss": allowed})
        self.target = self.target.model_copy(update={"revises": change.attempt.id})
        start = change.evidence.files.get(RULES) or read_text(self.brief.files, RULES)
        self.request(start=start, changed=[], adds_sources=change.attempt.proposer.kind == Linker.kind)

    def linker(self) -> Linker:
        return Linker(self.evaluator.answers, self.evaluator.new_answers)


def worktree_gaps(workspace: Workspace) -> list[Gap]:
    disk = workspace.disk
    dataset = Dataset(Catalog(workspace.root, disk, load_config(disk), workspace.cache), disk)
    gaps = gaps_in_rules(dataset, disk)
    if rules := baseline(dataset, disk):
        gaps += doubts_on_links(
            dataset, rules, Answers.of_receipts(store.load_landed(workspace.repo.head(), LinkReceipt))
        )
    return gaps
