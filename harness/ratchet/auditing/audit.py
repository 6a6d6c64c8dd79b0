"""`audit`: every commit that touches a governed file, and whether a receipt covers it. It needs no partner data."""

from itertools import groupby

from ratchet.auditing.coverage import History, Status
from ratchet.workspace.git import Repo
from ratchet.workspace.models import Frozen

BY_GRAVITY: list[Status] = ["covered", "adopted", "uncovered", "tampered"]
SIGNATURES = {
    "N": "none",
    "G": "good",
    "U": "good, of unknown trust",
    "B": "bad",
    "X": "expired",
    "Y": "by an expired key",
    "R": "by a revoked key",
    "E": "cannot be checked",
}


class Audited(Frozen):
    commit: str
    status: Status
    subject: str
    author: str
    signature: str
    """git's verdict."""
    files: list[str]
    """The files that give it its status."""
    receipts: list[str]
    details: list[str]


class Policy(Frozen):
    commit: str
    subject: str
    author: str
    files: list[str]


class Audit(Frozen):
    commits: list[Audited]
    policy: list[Policy]

    @property
    def passed(self) -> bool:
        return all(one.status in ("covered", "adopted") for one in self.commits)


def audit(repo: Repo, revisions: str) -> Audit:
    history = History(repo, revisions)
    findings = {commit: list(group) for commit, group in groupby(history.findings(), lambda one: one.commit)}
    policy = history.policy()
    facts = _facts(repo, [*findings, *policy])
    commits = []
    for commit, found in findings.items():
        status = max((one.status for one in found), key=BY_GRAVITY.index)
        gravest = [one for one in found if one.status == status]
        files = sorted({one.step.path for one in gravest})
        receipts = list(dict.fromkeys(receipt for one in gravest for receipt in one.receipts))
        details = [one.detail for one in gravest if one.detail]
        commits.append(
            Audited(commit=commit, status=status, files=files, receipts=receipts, details=details, **facts[commit])
        )
    changes = [
        Policy(commit=commit, files=files, subject=facts[commit]["subject"], author=facts[commit]["author"])
        for commit, files in policy.items()
    ]
    return Audit(commits=commits, policy=changes)


def staged(repo: Repo) -> str:
    """The commit that `git commit` is about to make, as a range."""
    tree = repo.run("write-tree", index=repo.hook_index)
    head = repo.resolve("HEAD")
    merging = [one for one in [head, repo.resolve("MERGE_HEAD")] if one]
    parents = [word for parent in merging for word in ("-p", parent)]
    return f"{repo.run('commit-tree', tree, *parents, '--no-gpg-sign', '-m', '(staged)')}^!"


def _facts(repo: Repo, commits: list[str]) -> dict[str, dict[str, str]]:
    if not commits:
        return {}
    options = "--no-walk", "--stdin", "-z", "--no-show-signature", "--format=%H%n%G?%n%an <%ae>%n%s"
    rows = (
        row.split("\n", 3) for row in repo.run("log", *options, stdin="\n".join(commits).encode()).split("\0") if row
    )
    return {
        commit: {"signature": SIGNATURES.get(verdict, verdict), "author": author, "subject": subject}
        for commit, verdict, author, subject in rows
    }
