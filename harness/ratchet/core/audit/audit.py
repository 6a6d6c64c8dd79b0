"""`audit`: lists every commit that touches a governed file, and whether a receipt covers it. It needs no data."""

from dataclasses import dataclass
from itertools import groupby

from ratchet.core.audit.coverage import CommitRange, Coverage, CoverageStatus
from ratchet.workspace.git import Repo
from ratchet.workspace.models import Frozen

BY_SEVERITY: list[CoverageStatus] = ["covered", "adopted", "uncovered", "tampered"]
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


class AuditedCommit(Frozen):
    commit: str
    status: CoverageStatus
    subject: str
    author: str
    signature: str
    """What git says of the commit's signature."""
    files: list[str]
    """The files that give the commit its status."""
    receipts: list[str]
    details: list[str]


class PolicyChange(Frozen):
    commit: str
    subject: str
    author: str
    files: list[str]


class Audit(Frozen):
    commits: list[AuditedCommit]
    policy: list[PolicyChange]

    @property
    def passed(self) -> bool:
        return all(commit.status in ("covered", "adopted") for commit in self.commits)


@dataclass(frozen=True)
class CommitInfo:
    subject: str
    author: str
    signature: str


def audit(repo: Repo, revisions: str) -> Audit:
    commit_range = CommitRange.read(repo, revisions)
    coverage = {commit: list(group) for commit, group in groupby(commit_range.coverage(), lambda entry: entry.commit)}
    policy = commit_range.policy_changes()
    info = _read_info(repo, [*coverage, *policy])
    return Audit(
        commits=[_audited(commit, entries, info[commit]) for commit, entries in coverage.items()],
        policy=[
            PolicyChange(commit=commit, subject=info[commit].subject, author=info[commit].author, files=files)
            for commit, files in policy.items()
        ],
    )


def staged_range(repo: Repo) -> str:
    """Return a range that holds only the commit that `git commit` is about to make."""
    tree = repo.run("write-tree", index=repo.hook_index)
    parents = []
    for ref in ("HEAD", "MERGE_HEAD"):
        if parent := repo.resolve(ref):
            parents += ["-p", parent]
    return f"{repo.run('commit-tree', tree, *parents, '--no-gpg-sign', '-m', '(staged)')}^!"


def _audited(commit: str, entries: list[Coverage], info: CommitInfo) -> AuditedCommit:
    status = max((entry.status for entry in entries), key=BY_SEVERITY.index)
    worst = [entry for entry in entries if entry.status == status]
    return AuditedCommit(
        commit=commit,
        status=status,
        subject=info.subject,
        author=info.author,
        signature=info.signature,
        files=sorted({entry.step.path for entry in worst}),
        receipts=list(dict.fromkeys(receipt for entry in worst for receipt in entry.receipts)),
        details=[entry.detail for entry in worst if entry.detail],
    )


def _read_info(repo: Repo, commits: list[str]) -> dict[str, CommitInfo]:
    if not commits:
        return {}
    options = ["--no-walk", "--stdin", "-z", "--no-show-signature", "--format=%H%n%G?%n%an <%ae>%n%s"]
    output = repo.run("log", *options, stdin="\n".join(commits).encode())
    info = {}
    for entry in filter(None, output.split("\0")):
        commit, signature, author, subject = entry.split("\n", 3)
        info[commit] = CommitInfo(subject, author, SIGNATURES.get(signature, signature))
    return info
