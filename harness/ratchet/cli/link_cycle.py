"""The command line's side of `link`: one scope gate, and a cycle for each round of answers."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ratchet.adapters.delivery.outputs import require_unprotected
from ratchet.adapters.delivery.release import Release
from ratchet.adapters.proposers import read_edits
from ratchet.agents.implementer import Implementer
from ratchet.cli.console import can_ask_questions, say
from ratchet.cli.gates import note_uncommitted_inputs, require_person, scope_gate, show_outcome
from ratchet.cli.link_questions import ask_pairs
from ratchet.core import gate, pending
from ratchet.core.applier import rewrite
from ratchet.core.change import Change
from ratchet.core.cycle import Cycle, begin_cycle
from ratchet.core.evaluation import evaluate_attempt
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Proposer, ReadyEdits
from ratchet.core.views.text import count
from ratchet.links.brief import LinkBrief
from ratchet.links.briefing import prepare_briefing
from ratchet.links.evidence import LinkEvidence
from ratchet.links.pair_files import read_answers, require_replaceable, write_questions
from ratchet.links.rules import RULES
from ratchet.links.subject import TARGET, LinkSubject
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import digest_of, exact_text, read_text
from ratchet.workspace.workspace import Workspace

LinkChange = Change[LinkEvidence]


@dataclass(frozen=True)
class LinkRequest:
    workspace: Workspace
    answers: Path | None
    questions: Path | None
    leave_out: list[str]
    duplicates: list[str]
    refit: bool
    forget: bool
    allow_loss: list[str]
    is_agent: bool
    goal: str
    edits: Path | None
    worktree: bool
    yes: bool
    as_json: bool

    def run(self) -> None:
        self._require_compatible_options()
        ask_scope = scope_gate(self.workspace, self.yes)
        subject, other = self._subject, self._other_proposer()
        earlier = None if other else self._pending_to_go_on_with()
        is_seen = self.worktree or (
            earlier and earlier.evidence.files.get(RULES) == read_text(self.workspace.disk, RULES)
        )
        note_uncommitted_inputs(self.workspace, TARGET.track, TARGET.name, except_for=RULES if is_seen else "")
        if earlier:
            subject.go_on_from(earlier)
        cycle = begin_cycle(self.workspace, subject, other or subject.linker(), ask_scope)
        self._take_answers()
        change = cycle.run() if other else self._propose(cycle, earlier)
        while self._can_ask and change.status == "pending" and change.evidence.questions:
            is_finished = ask_pairs(change.evidence, subject.evaluator)
            change = self._propose(cycle, change)
            if not is_finished:
                break
        if self.questions and change.status == "pending":
            self._write_questions(self.questions, change.evidence)
        show_outcome(self.workspace, change, self.as_json, offer_approval=not self.yes)

    @cached_property
    def _subject(self) -> LinkSubject:
        subject = LinkSubject(self.workspace, TARGET, self.allow_loss)
        subject.request(refit=self.refit, leave_out=self.leave_out, duplicates=self.duplicates, goal=self.goal)
        subject.request(changed=subject.evaluator.changed_sources())
        return subject

    @property
    def _can_ask(self) -> bool:
        return can_ask_questions() and not (self.yes or self.as_json or self.questions)

    def _require_compatible_options(self) -> None:
        proposers = {"--proposer claude": self.is_agent, "--edits": self.edits, "--worktree": self.worktree}
        given = [name for name, is_given in proposers.items() if is_given]
        for_the_linker = {"--refit": self.refit, "--leave-out": self.leave_out, "--duplicates": self.duplicates}
        given += [name for name, is_given in for_the_linker.items() if is_given][:1]
        if len(given) > 1:
            raise InputError(f"{given[0]} and {given[1]} do not go together.", "give one of them")
        if self.goal and not self.is_agent:
            raise InputError("Only an agent can follow a --goal.", "add --proposer claude")
        if self.answers or self.forget:
            require_person("Only a person answers for the links")
        if self.questions:
            require_unprotected([self.questions], Release(self.workspace, self.workspace.repo.head(), unapproved=False))
            if not self.answers or self.answers.resolve() != self.questions.resolve():
                require_replaceable(self.questions)

    def _other_proposer(self) -> Proposer[LinkBrief] | None:
        head = self._subject.evaluator.head
        if self.is_agent:
            return Implementer(load_config(head).agent, prepare_briefing)
        if self.edits:
            return ReadyEdits(read_edits(self.edits))
        if not self.worktree:
            return None
        text = exact_text(self.workspace.disk, RULES)
        if text is None or text == exact_text(head, RULES):
            raise InputError(f"{RULES} has no uncommitted edits.", "edit it first, or leave --worktree out")
        return ReadyEdits(Proposal(edits=[rewrite(RULES, head, text)]), "person")

    def _pending_to_go_on_with(self) -> LinkChange | None:
        """Answers are for the pending change, unless the rules that it started from have changed since."""
        change = pending.for_subject(self.workspace, TARGET)
        if change is None or RULES in change.attempt.removes:
            return None
        is_current = change.evidence.regime.files.get(RULES) == digest_of(self._subject.evaluator.head, RULES)
        return change if is_current else None

    def _take_answers(self) -> None:
        evaluator = self._subject.evaluator
        asked = pending.for_subject(self.workspace, TARGET)
        asked_of = asked.evidence.regime if asked else None
        given = read_answers(self.answers, evaluator.dataset, asked_of) if self.answers else None
        if self.forget:
            evaluator.waiting.clear()
        if given:
            evaluator.waiting.add(given)

    def _propose(self, cycle: Cycle[LinkBrief, LinkEvidence], earlier: LinkChange | None) -> LinkChange:
        """Let the linker finish the earlier change. If it adds nothing, that change stays whose it was."""
        subject = self._subject
        if earlier:
            subject.go_on_from(earlier)
        cycle = Cycle(self.workspace, subject, subject.linker(), subject.scope, cycle.agreed)
        proposed = cycle.propose()
        text = proposed.proposal.edits[0].new_string if proposed.proposal.edits else None
        if earlier and text == earlier.evidence.files.get(RULES):
            scope = earlier.attempt.scope.model_copy(update={"allow_loss": subject.scope.allow_loss})
            change = evaluate_attempt(subject.evaluator, earlier.attempt.model_copy(update={"scope": scope}))
        else:
            change = cycle.evaluate(proposed)
        gate.submit(self.workspace, change)
        subject.request(refit=False, duplicates=[])
        return change

    def _write_questions(self, path: Path, evidence: LinkEvidence) -> None:
        if not evidence.questions:
            say([f"No pair is open, so {path} was not written."], stderr=True)
            return
        write_questions(path, evidence.questions)
        pairs = count(len(evidence.questions), "pair")
        say(
            [f"Wrote {pairs} to {path}. Put yes, no or unsure in its column match, and give it to --answers."],
            stderr=True,
        )
