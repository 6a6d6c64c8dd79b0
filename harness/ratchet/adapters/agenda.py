"""The sources that `work` and `mcp` take up, and whether one candidate for a source is better than another."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief, Overrides
from ratchet.adapters.briefing.briefing import most_that_is_sent
from ratchet.adapters.briefing.disclosure import disclosed_files
from ratchet.adapters.briefing.values import VALUES_TOOL
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.config import TRACK_NAME, AdapterConfig, adapter_path, source_name
from ratchet.adapters.evaluation.baseline import other_source
from ratchet.adapters.evaluation.gold import load_mapping
from ratchet.adapters.evaluation.gold_records import record_scores
from ratchet.adapters.evaluation.known_peers import KnownPeers
from ratchet.adapters.evaluation.rivals import compare_candidates, open_gaps
from ratchet.adapters.evidence import AdapterEvidence
from ratchet.adapters.examples.packing import unpack
from ratchet.adapters.matcher import Matcher
from ratchet.adapters.proposers import prepare_briefing
from ratchet.adapters.sources.source import Source
from ratchet.adapters.subject import SourceSubject, open_source, own_file_scope
from ratchet.core.agenda import Agenda, Comparison
from ratchet.core.applier import matches_any
from ratchet.core.briefing import Briefing, ToolSpec
from ratchet.core.change import Scope, Target
from ratchet.core.proposal import Proposal
from ratchet.core.proposer import Proposer
from ratchet.core.subject import Subject
from ratchet.workspace.config import AgentConfig, load_config
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import digest_of, sha256
from ratchet.workspace.workspace import Workspace


class SourceAgenda(Agenda[Brief, AdapterEvidence]):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known_peers = KnownPeers()

    def targets(self, files: Sequence[str]) -> list[Target]:
        """A file that is a source's already is not new, so the same command can run every night."""
        head = self._workspace.repo.head()
        sources = load_config(head).section(AdapterConfig).sources
        taken = {name: source.path for name, source in sources.items() if head.read(adapter_path(name)) is not None}
        targets = [Target(track=TRACK_NAME, action="fix", name=name) for name in taken]
        new = []
        for location in files:
            name = source_name(None, location)
            if location in taken.values():
                continue
            if name in taken:
                as_delivery = f", or ratchet fix {name} --sample FILE" if head.read(adapter_path(name)) else ""
                raise InputError(
                    f"{location} would be called {name}, and so is {taken[name]}.",
                    f"ratchet onboard FILE --name NAME for a new source{as_delivery}",
                )
            taken[name] = location
            new.append(Target(track=TRACK_NAME, action="onboard", name=name, location=location))
        return new + targets

    def subject(self, target: Target) -> SourceSubject:
        """Another source that cannot be read is left out, if no file that it loads could be changed or sent."""
        with suppress(InputError, DriftError):
            return self._open(target, without=[])
        head = self._workspace.repo.head()
        catalog = Catalog(self._workspace.root, head, load_config(head), self._workspace.cache)
        errors = {}
        for name in catalog.names(head):
            try:
                if name != target.name:
                    other_source(catalog, name, head).load()
            except (InputError, DriftError) as error:
                errors[name] = error
        subject = self._open(target, without=list(errors))
        own = [*subject.scope.files.change, *disclosed_files(subject.brief)]
        for name, unreadable in errors.items():
            if any(matches_any(path, own) for path in catalog.adapter(name, head).loads(head)):
                raise unreadable
        return subject

    def _open(self, target: Target, without: list[str]) -> SourceSubject:
        """Raise a `RatchetError` if some source that it is to be compared with cannot be read."""
        subject = open_source(self._workspace, target, Overrides(), [], without, self._known_peers)
        for peer in subject.evaluator.peers.values():
            peer.load()
        subject.scope = subject.scope.model_copy(update={"files": own_file_scope(subject.brief)})
        return subject

    def not_compared(self, subject: Subject[Brief, AdapterEvidence]) -> list[str]:
        assert isinstance(subject, SourceSubject)
        return list(subject.evaluator.without)

    def check_gold(self, subject: Subject[Brief, AdapterEvidence]) -> None:
        """A new source is not in the base, so its gold is read under an adapter that fills nothing."""
        super().check_gold(subject)
        brief, head = subject.brief, subject.evaluator.head
        source = Source(brief.name, brief.data, Adapter(), brief.schema, brief.files, brief.cache)
        load_mapping(source, head)
        record_scores(source, head)

    def requested_subject(self, target: Target, options: Mapping[str, Any]) -> SourceSubject:
        overrides = Overrides(**options["overrides"], examples=unpack(target.examples) if target.examples else None)
        return open_source(self._workspace, target, overrides, options["allow_loss"])

    def tools(self) -> list[ToolSpec]:
        return [VALUES_TOOL]

    def state(self, subject: Subject[Brief, AdapterEvidence]) -> str:
        """A further day's file changes nothing unless it brings a new gap."""
        brief = subject.brief
        files = [digest_of(brief.files, path) for path in (*disclosed_files(brief), *brief.schema.files)]
        gaps = sorted({str((gap.kind, gap.field, gap.column, gap.shape, gap.warning)) for gap in brief.gaps})
        data = [file.digest() for file in brief.data.files] if subject.target.action == "onboard" else []
        return sha256(json.dumps([files, gaps, data]).encode())

    def briefing(
        self, brief: Brief, scope: Scope, config: AgentConfig, draft: Proposal | None = None
    ) -> Briefing[AdapterEvidence]:
        return prepare_briefing(brief, scope, config, draft)

    def sends(self, config: AgentConfig) -> list[str]:
        return most_that_is_sent(config)

    def built_in_proposer(self) -> Proposer[Brief]:
        return Matcher()

    def has_gaps(self, subject: Subject[Brief, AdapterEvidence], evidence: AdapterEvidence | None) -> bool:
        assert isinstance(subject, SourceSubject)
        return bool(open_gaps(subject.evaluator, subject.brief, evidence))

    def compare(
        self, subject: Subject[Brief, AdapterEvidence], old: AdapterEvidence, new: AdapterEvidence
    ) -> Comparison:
        assert isinstance(subject, SourceSubject)
        return compare_candidates(subject.evaluator, subject.target.name, old, new)
