"""The prompt track, as the core sees it."""

from ratchet.core.audit.archive import Archive
from ratchet.core.change import Change
from ratchet.core.subject import Evaluator
from ratchet.core.track import Auditor, Governance, Track, Views
from ratchet.prompts.audit.auditor import PromptAuditor
from ratchet.prompts.audit.governance import PromptGovernance
from ratchet.prompts.audit.recheck import RecheckEvaluator
from ratchet.prompts.committed import CommittedPrompt, uncommitted_inputs
from ratchet.prompts.evaluator import PromptEvaluator
from ratchet.prompts.evidence import PromptEvidence, PromptReceipt
from ratchet.prompts.views.views import PromptViews
from ratchet.workspace.git import Tree
from ratchet.workspace.workspace import Workspace


class PromptTrack(Track[PromptEvidence, PromptReceipt]):
    evidence_model = PromptEvidence
    receipt_model = PromptReceipt
    governance: Governance = PromptGovernance()
    views: Views[PromptEvidence, PromptReceipt] = PromptViews()

    def evaluator(self, workspace: Workspace, head: Tree, change: Change[PromptEvidence]) -> Evaluator[PromptEvidence]:
        attempt = change.attempt
        result, config_edit = change.evidence.prompt, change.evidence.config_edit
        if result is None:
            return PromptEvaluator(head, attempt.name, config_edit)
        prompt = CommittedPrompt.at(workspace, head, attempt.name, result.regime["gate version"])
        return RecheckEvaluator(prompt, attempt, result, config_edit)

    def auditor(self, archive: Archive) -> Auditor[PromptReceipt]:
        return PromptAuditor(archive)

    def uncommitted_inputs(self, workspace: Workspace, name: str) -> list[str]:
        return uncommitted_inputs(workspace, name)


TRACK = PromptTrack()
