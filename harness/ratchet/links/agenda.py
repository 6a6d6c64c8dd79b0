"""What `work` and `mcp` ask of the links. They take them up only in a workspace that has rules already."""

from collections.abc import Sequence

from ratchet.core.agenda import Agenda, Comparison
from ratchet.core.briefing import Briefing
from ratchet.core.change import Scope, Target
from ratchet.core.proposal import Proposal
from ratchet.core.subject import Subject
from ratchet.links.brief import LinkBrief
from ratchet.links.briefing import most_that_is_sent, prepare_briefing
from ratchet.links.evidence import LinkEvidence
from ratchet.links.gaps import gaps_in_rules
from ratchet.links.proposer import Linker
from ratchet.links.rules import RULES
from ratchet.links.subject import TARGET, LinkSubject
from ratchet.workspace.cache import fingerprint
from ratchet.workspace.config import AgentConfig
from ratchet.workspace.files import Overlay, encoded
from ratchet.workspace.workspace import Workspace

Links = Subject[LinkBrief, LinkEvidence]


class LinkAgenda(Agenda[LinkBrief, LinkEvidence]):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def targets(self, files: Sequence[str]) -> list[Target]:
        return [TARGET]

    def subject(self, target: Target) -> LinkSubject:
        return LinkSubject(self._workspace, target)

    def state(self, subject: Links) -> str:
        return fingerprint(subject.brief.start, subject.brief.dataset.names, subject.gap.message)

    def briefing(
        self, brief: LinkBrief, scope: Scope, config: AgentConfig, draft: Proposal | None = None
    ) -> Briefing[LinkEvidence]:
        return prepare_briefing(brief, scope, config)

    def sends(self, config: AgentConfig) -> list[str]:
        return most_that_is_sent(config)

    def built_in_proposer(self) -> Linker:
        """An agent may see its draft, so it gets no answers. `ratchet link` finishes its cuts."""
        return Linker()

    def has_gaps(self, subject: Links, evidence: LinkEvidence | None) -> bool:
        brief = subject.brief
        return bool(gaps_in_rules(brief.dataset, Overlay(brief.files, encoded(evidence.files if evidence else {}))))

    def compare(self, subject: Links, old: LinkEvidence, new: LinkEvidence) -> Comparison:
        """Without gold, nothing says which links are better. Then only linking a further source is a gain."""
        assert old.after and new.after
        was, now = ((figures.gold and figures.gold.f1) or 0 for figures in (old.after, new.after))
        worse = [f"It leaves out {name}." for name in old.after.sources if name not in new.after.sources]
        worse += ["Its F1 on gold is lower."] if now < was else []
        gains = now > was or len(new.after.sources) > len(old.after.sources)
        differs = old.files.get(RULES) != new.files.get(RULES)
        return Comparison(worse, gains, differs, rewrites=differs)
