"""The adapter track, as the core sees it. What needs the partners' data is imported only when it is used."""

import shutil
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from ratchet.adapters.config import TRACK_NAME, AdapterConfig, adapter_path
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.examples.refused import refused_folder
from ratchet.adapters.governance import AdapterGovernance
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.views.views import AdapterViews
from ratchet.core import remarks
from ratchet.core.agenda import Agenda
from ratchet.core.audit.archive import Archive
from ratchet.core.change import Attempt, Change, Target
from ratchet.core.gaps import Gap
from ratchet.core.subject import Evaluator
from ratchet.core.track import Auditor, Governance, Track, Views
from ratchet.workspace.config import CONFIG, load_config
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


class AdapterTrack(Track[AdapterEvidence, AdapterReceipt]):
    evidence_model = AdapterEvidence
    receipt_model = AdapterReceipt
    governance: Governance = AdapterGovernance()
    views: Views[AdapterEvidence, AdapterReceipt] = AdapterViews()

    def evaluator(
        self, workspace: Workspace, head: Tree, change: Change[AdapterEvidence]
    ) -> Evaluator[AdapterEvidence]:
        from ratchet.adapters.evaluation.candidate import CandidateEvaluator  # noqa: PLC0415 - it loads polars

        if change.evidence.renamed:
            from ratchet.adapters.renaming.evaluator import RenameEvaluator  # noqa: PLC0415 - it loads polars

            return RenameEvaluator(workspace, head, change.evidence.renamed)
        return CandidateEvaluator(workspace, head, change.attempt, with_profiles=True)

    def auditor(self, archive: Archive) -> Auditor[AdapterReceipt]:
        from ratchet.adapters.audit.auditor import AdapterAuditor  # noqa: PLC0415 - it loads polars

        return AdapterAuditor(archive)

    def gaps(self, workspace: Workspace, only: str | None) -> list[Gap] | None:
        from ratchet.adapters.evaluation.worktree import worktree_gaps  # noqa: PLC0415 - it loads polars

        is_known = only is None or only in load_config(workspace.disk).section(AdapterConfig).sources
        return worktree_gaps(workspace, only) if is_known else None

    def agenda(self, workspace: Workspace) -> Agenda[Any, AdapterEvidence]:
        from ratchet.adapters.agenda import SourceAgenda  # noqa: PLC0415 - it loads polars

        return SourceAgenda(workspace)

    def forget(self, workspace: Workspace, deleted: Sequence[str]) -> None:
        for path in deleted:
            name = PurePosixPath(path).stem
            if path == adapter_path(name):
                remarks.clear(workspace, Target(track=TRACK_NAME, action="retire", name=name))
                shutil.rmtree(refused_folder(workspace, name), ignore_errors=True)

    def uncommitted_inputs(self, workspace: Workspace, name: str) -> list[str]:
        schemas = load_config(workspace.repo.head()).section(AdapterConfig).schemas
        inside = [path for path in schemas if not path.startswith(("/", ".."))]
        return workspace.repo.uncommitted([CONFIG, "gold", *inside], ignored=True)

    def amendable_file(self, attempt: Attempt) -> str | None:
        return adapter_path(attempt.name) if attempt.action in ("onboard", "fix") else None


TRACK = AdapterTrack()
