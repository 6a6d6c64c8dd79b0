"""`adopt`: a person takes responsibility for governed files that were committed without a receipt."""

from collections import defaultdict

from ratchet import gate
from ratchet.adapters.adapter import adapter_path
from ratchet.adapters.baseline import baseline
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapting.bench import regime
from ratchet.auditing import governed
from ratchet.auditing.coverage import History
from ratchet.auditing.past import Past
from ratchet.core.gaps import Gap
from ratchet.core.proposal import Proposal
from ratchet.models.change import Answer, Attempt, Change, Effort, Findings, Grant, Scope, Track
from ratchet.receipts import store
from ratchet.receipts.issuing import issue
from ratchet.receipts.statement import Decision, Receipt, Step
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import Files, Overlay, Recording, sha256
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

Owner = tuple[Track, str]
NO_SOURCE = "adapters"


def adopt(workspace: Workspace, only: str | None, answer: Answer, reason: str) -> tuple[list[Receipt], str]:
    """One receipt for each source or prompt, all in one commit."""
    with workspace.locked():
        head = workspace.repo.head()
        steps = {owner: found for owner, found in _uncovered(workspace, head).items() if only in (None, owner[1])}
        if not steps:
            raise InputError(f"No commit changes {only or 'a governed file'} without a receipt.", "see ratchet audit")
        decision = Decision(answer=answer, reason=reason)
        receipts = [_receipt(workspace, head, owner, found, decision) for owner, found in steps.items()]
        return gate.land(workspace, head, receipts, {})


def _uncovered(workspace: Workspace, head: Tree) -> dict[Owner, list[Step]]:
    """Each file's steps, oldest first, and ending at the file as it is now."""
    steps: dict[Owner, list[Step]] = defaultdict(list)
    for finding in reversed(list(History(workspace.repo, head.commit).findings())):
        if finding.status == "uncovered":
            steps[_owner(head, finding.step.path)].append(finding.step)
    for found in steps.values():
        for path, last in {step.path: step.after for step in found}.items():
            now = None if (data := head.read(path)) is None else sha256(data)
            found += [Step(path=path, before=now, after=now)] if last != now else []
    return steps


def _owner(head: Tree, path: str) -> Owner:
    if adapter := governed.ADAPTER.fullmatch(path):
        return "adapter", adapter[1]
    for name, file in governed.prompts(head.read(CONFIG)).items():
        if file == path:
            return "prompt", name
    for name in load_config(head).sources:
        if _loads(head, name, path):
            return "adapter", name
    return "adapter", NO_SOURCE


def _loads(head: Tree, source: str, path: str) -> bool:
    text = head.read(adapter_path(source)) or b""
    return governed.has_python(text) if path.endswith(".py") else path in governed.vocabularies(text)


def _receipt(workspace: Workspace, head: Tree, owner: Owner, steps: list[Step], decision: Decision) -> Receipt:
    track, name = owner
    paths = sorted({step.path for step in steps})
    attempt = Attempt(
        track=track,
        action="adopt",
        name=name,
        gap=Gap(kind="request", source=name, records=0, message=f"{', '.join(paths)} was committed without a receipt."),
        scope=Scope(files=Grant(change=paths)),
        agreed=decision.answer,
        proposer=Effort(kind="person"),
        proposal=Proposal(edits=[]),
    )
    findings = _findings(workspace, head, name, steps if track == "adapter" else [])
    change = Change(attempt=attempt, base=head.commit, findings=findings)
    decision = decision.model_copy(update={"over_warnings": change.warnings})
    return issue(change, head, "adopted", decision).model_copy(update={"steps": steps})


def _findings(workspace: Workspace, head: Tree, name: str, steps: list[Step]) -> Findings:
    """The files as they are, beside those before the first hand edit: the receipt shows what the hand edits did."""
    receipts = store.committed(head)
    first = {step.path: step.before for step in reversed(steps)}
    paths = sorted(first)
    with Past.of(workspace, receipts, workspace.cache) as past:
        old = {path: past.content(path, digest) if (digest := first[path]) else None for path in paths}
    base = Recording(Overlay(head, old))
    now: Files = Overlay(base, {path: head.read(path) for path in paths})
    catalog = Catalog(workspace.root, base, load_config(head), workspace.cache)
    loading = [
        one for one in sorted(catalog.names(head)) if one == name or any(_loads(head, one, path) for path in paths)
    ]
    after = SourceSet({one: catalog.source(one, now) for one in loading} if paths else {})
    before = baseline(catalog, base, after)
    was, scored = evaluate(before, base), evaluate(after, base)
    return Findings(before=was, after=scored, regime=regime(catalog, base, before, after), affected=[name])
