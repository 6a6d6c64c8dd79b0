"""The links track, as the core sees it. What needs the partners' data is imported only when it is used."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ratchet.core.agenda import Agenda
from ratchet.core.audit.archive import Archive
from ratchet.core.change import Attempt, Change
from ratchet.core.gaps import Gap
from ratchet.core.subject import Evaluator
from ratchet.core.track import Auditor, Governance, Track, Views, get_track
from ratchet.links.audit.auditor import LinkAuditor
from ratchet.links.evidence import LinkEvidence, LinkReceipt
from ratchet.links.rules import ACTION, GOLD, RULES, SUBJECT
from ratchet.links.views.views import LinkViews
from ratchet.workspace.files import Files
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace

# A settled pair holds ids, and a comment can hold anything. These lines name only sources, fields and numbers.
LINE_WITHOUT_VALUES = re.compile(
    r"""\s*(?: \[\[compare\]\] | \[compare\.weights\] | \[merge\]
    | (?: sources | leave_out | duplicates | shared_ids ) \s*= [^#]*
    | (?: [\w-]+ | "[^"]*" ) \s*=\s* (?: [\d.-]+ | true | false | \{[^#]*\} )
    )?\s*""",
    re.VERBOSE,
)


class LinkGovernance(Governance):
    def owner(self, head: Tree, path: str) -> str:
        return SUBJECT

    def governs(self, path: str) -> bool:
        return path == RULES

    def renamed_files(self, files: Files, sources: Collection[str], renamed: Mapping[str, str]) -> dict[str, str]:
        from ratchet.links.renaming import renamed_rules  # noqa: PLC0415 - only a rename needs it

        return renamed_rules(files, sources, renamed)

    def holds_no_data(self, path: str, lines: Sequence[str]) -> bool:
        return all(map(LINE_WITHOUT_VALUES.fullmatch, lines))


class LinkTrack(Track[LinkEvidence, LinkReceipt]):
    evidence_model = LinkEvidence
    receipt_model = LinkReceipt
    governance: Governance = LinkGovernance()
    views: Views[LinkEvidence, LinkReceipt] = LinkViews()

    def evaluator(self, workspace: Workspace, head: Tree, change: Change[LinkEvidence]) -> Evaluator[LinkEvidence]:
        from ratchet.links.evaluator import LinkEvaluator  # noqa: PLC0415 - it loads polars

        return LinkEvaluator(workspace, head)

    def auditor(self, archive: Archive) -> Auditor[LinkReceipt]:

        return LinkAuditor(archive)

    def gaps(self, workspace: Workspace, only: str | None) -> list[Gap] | None:
        """Not every workspace wants its sources linked, so one without rules has this gap only if it asks."""
        if only != SUBJECT and (only is not None or workspace.disk.read(RULES) is None):
            return None
        from ratchet.links.subject import worktree_gaps  # noqa: PLC0415 - it loads polars

        return worktree_gaps(workspace)

    def agenda(self, workspace: Workspace) -> Agenda[Any, LinkEvidence] | None:
        if workspace.repo.head().read(RULES) is None:
            return None
        from ratchet.links.agenda import LinkAgenda  # noqa: PLC0415 - it loads polars

        return LinkAgenda(workspace)

    def uncommitted_inputs(self, workspace: Workspace, name: str) -> list[str]:
        of_adapters = get_track("adapter").uncommitted_inputs(workspace, "")
        return list(dict.fromkeys([*workspace.repo.uncommitted([RULES, GOLD]), *of_adapters]))

    def amendable_file(self, attempt: Attempt) -> str | None:
        return RULES if attempt.action == ACTION else None


TRACK = LinkTrack()
