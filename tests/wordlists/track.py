from pathlib import PurePosixPath

from ratchet.core.agenda import Agenda, Comparison
from ratchet.core.audit.check import TrackCheck
from ratchet.core.briefing import Briefing
from ratchet.core.change import Evidence, FileScope, Regime, Scope, Target
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Reason
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.subject import Evaluator, Subject
from ratchet.core.track import Auditor, Governance, Recomputed, ReviewText, Track, Views
from ratchet.workspace.config import load_config
from ratchet.workspace.files import Overlay, Recording, encoded, read_text
from wordlists.config import WordListsConfig


def path_of(name):
    return f"wordlists/{name}.txt"


def hits(files, name):
    answers = load_config(files).section(WordListsConfig).wordlists[name].answers
    return len(set((read_text(files, path_of(name)) or "").split()) & set(read_text(files, answers).split()))


class WordEvidence(Evidence):
    before: int
    after: int | None = None

    def receipt_fields(self):
        return {"before": self.before, "after": self.after}


class WordReceipt(Receipt):
    before: int
    after: int | None


class WordEvaluator(Evaluator):
    def __init__(self, head, name):
        self.head = head
        self.base = Recording(head)
        self.name = name

    def evaluate(self, attempt, files, *, gold):
        evidence = self.evaluate_base(gold=gold)
        if not gold:
            return evidence
        after = hits(Overlay(self.base, encoded(files)), self.name)
        is_refused = after <= evidence.before and attempt.action != "undo"
        reasons = [Reason(code="no-progress", message="It finds no more words.")] if is_refused else []
        return evidence.model_copy(update={"after": after, "reasons": reasons})

    def evaluate_base(self, *, gold):
        before = hits(self.base, self.name) if gold else 0
        return WordEvidence(before=before, regime=Regime(evaluator="1", files=self.base.digests))


class WordSubject(Subject):
    def __init__(self, head, target):
        self.target = target
        self.scope = Scope(files=FileScope(change=[path_of(target.name)]))
        self.gap = Gap(kind="request", source=target.name, records=0, message="Words are missing.")
        self.brief = None
        self.evaluator = WordEvaluator(head, target.name)


class WordAgenda(Agenda):
    def __init__(self, workspace):
        self.head = workspace.repo.head()

    def targets(self, files):
        names = load_config(self.head).section(WordListsConfig).wordlists
        return [Target(track="wordlist", action="extend", name=name) for name in names]

    def subject(self, target):
        return WordSubject(self.head, target)

    def state(self, subject):
        return str(self.head.read(path_of(subject.target.name)))

    def briefing(self, brief, scope, config, draft=None):
        return Briefing(f"Put a word on each line of {scope.files.change[0]}.", {}, self.sends(config), self.head)

    def sends(self, config):
        return ["the list's name"]

    def has_gaps(self, subject, evidence):
        return evidence is None

    def compare(self, subject, old, new):
        found, finds = old.after or 0, new.after or 0
        return Comparison(["It finds fewer words."] if finds < found else [], finds > found, old.files != new.files)


class WordGovernance(Governance):
    def governs(self, path):
        return path.startswith("wordlists/")

    def owner(self, head, path):
        return PurePosixPath(path).stem


class WordAuditor(Auditor):
    def __init__(self, archive):
        self.archive = archive

    def verify(self, receipt, *, call_model):
        after = hits(self.archive.files_after(receipt), receipt.name)
        return Recomputed([] if after == receipt.after else [f"It finds {after} words."])

    def check(self, base):
        disk = self.archive.workspace.disk
        names = load_config(disk).section(WordListsConfig).wordlists
        worse = [name for name in names if hits(disk, name) < hits(base.files, name)]
        reasons = [Reason(code="regression", message=f"{name} finds fewer words.") for name in worse]
        return TrackCheck(reasons, "no list finds fewer words")

    def adoption_evidence(self, head, name, steps):
        evidence = WordEvaluator(head, name).evaluate_base(gold=True)
        return evidence.model_copy(update={"after": evidence.before})

    def undo_subject(self, head, receipt, target):
        return WordSubject(head, target)


class WordViews(Views):
    def review(self, attempt, evidence):
        return ReviewText(self.receipt_sections(evidence))

    def receipt_sections(self, receipt):
        return [[f"words found: {receipt.before} -> {receipt.after}"]]


class WordTrack(Track):
    evidence_model = WordEvidence
    receipt_model = WordReceipt
    governance = WordGovernance()
    views = WordViews()

    def evaluator(self, workspace, head, change):
        return WordEvaluator(head, change.attempt.name)

    def agenda(self, workspace):
        return WordAgenda(workspace)

    def auditor(self, archive):
        return WordAuditor(archive)


TRACK = WordTrack()
