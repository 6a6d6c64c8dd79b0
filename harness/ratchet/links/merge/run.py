"""`merge`: applies the approved rules to today's deliveries, or writes nothing."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from ratchet.adapters.delivery.conversion import OutputBatch
from ratchet.adapters.delivery.outputs import require_safe
from ratchet.adapters.delivery.quarantine import open_quarantine
from ratchet.adapters.delivery.release import Release, last_commit
from ratchet.adapters.delivery.run import RunOptions, SourceRun
from ratchet.adapters.delivery.writing import open_writer
from ratchet.adapters.sources.source import Source
from ratchet.core import pending
from ratchet.core.receipts import store
from ratchet.core.views.text import count
from ratchet.links.answers import Answers, WaitingAnswers
from ratchet.links.counting import count_links
from ratchet.links.dataset import Dataset, Linking
from ratchet.links.evidence import LinkReceipt
from ratchet.links.merge import identifiers
from ratchet.links.merge.output import no_merged_records, write_merged
from ratchet.links.merge.results import MergeResult
from ratchet.links.notes import describe_contradictions, describe_missing_ids, describe_skipped
from ratchet.links.rules import RULES, LinkRules, parse_rules
from ratchet.links.source_records import SourceRecords, records_in
from ratchet.links.subject import TARGET
from ratchet.workspace.errors import DriftError, EvidenceError, InputError
from ratchet.workspace.files import digest_of, read_text
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class MergeOptions:
    output: Path
    entities: Path | None = None
    quarantine: Path | None = None
    pending: bool = False
    force: bool = False
    unapproved: bool = False


@dataclass
class Collector:
    """Takes the place of `run`'s outputs. A record that lacks a required field stays, since another may supply it."""

    parts: list[tuple[pl.DataFrame, pl.DataFrame]] = field(default_factory=list)
    defused = 0

    def write(self, source: Source, receipt: str | None, batch: OutputBatch) -> None:
        self.parts.append(records_in(source, batch))


def merge(workspace: Workspace, options: MergeOptions) -> MergeResult:
    return MergeRun(workspace, options).write()


class MergeRun:
    def __init__(self, workspace: Workspace, options: MergeOptions) -> None:
        self._workspace = workspace
        self._options = options
        self._head = last_commit(workspace)
        self._release = Release(workspace, self._head, unapproved=options.unapproved)
        self._history = store.landed(store.load_committed(self._head or self._release.disk))
        self._landed = store.of_type(self._history, LinkReceipt)
        self._answers = Answers.of_receipts(self._landed)
        self._receipt: LinkReceipt | None = None
        self._notes: list[str] = []
        self._sources_by_note: dict[str, list[str]] = defaultdict(list)
        self._dataset = Dataset(self._release.catalog, self._release.disk)
        self._run = RunOptions(
            options.output, options.entities, options.quarantine, force=options.force, unapproved=options.unapproved
        )

    def write(self) -> MergeResult:
        options = self._options
        rules = self._pending_rules() if options.pending else self._approved_rules()
        self._read_sources(rules)
        linking = self._dataset.link(rules, self._answers)
        records = linking.records
        self._require_evidence(linking)
        registry = identifiers.Registry(self._workspace.own_folder("links") if self._head else None)
        known = registry.read(options.entities, records)
        named = identifiers.assign(records, linking.entity, known)
        with ExitStack() as stack:
            # The records are opened first, so they take their place last: whoever waits for them finds the rest there.
            writer = stack.enter_context(open_writer(options.output, no_merged_records(records), records.tree))
            quarantine = stack.enter_context(open_quarantine(self._run.paths.quarantine))
            held, withheld = write_merged(linking, named.names, writer, quarantine)
            writer.finish()
            defused = writer.defused
            if options.entities:
                lister = stack.enter_context(open_writer(options.entities, identifiers.listing(records, named.names)))
                lister.finish()
                defused += lister.defused
            registry.write(known if options.pending else named.known)
        if options.entities:
            registry.mark(options.entities, is_preview=options.pending)
        for name, entities in withheld.items():
            unit = rules.merge_rule(name).same
            self._notes.append(f"{count(entities, 'merged record')} got no {name}, as it stood beside another {unit}.")
        sizes = np.bincount(linking.entity)
        return MergeResult(
            output=str(options.output),
            receipt=self._receipt.id if self._receipt else None,
            sources={name: len(span) for name, span in records.spans.items()},
            entities=np.count_nonzero(sizes) - held,
            merged=int((sizes > 1).sum()),
            quarantined=held,
            quarantine=str(self._run.paths.quarantine) if held else None,
            new_entities=named.new,
            retired_entities=named.retired,
            defused=defused,
            notes=[*self._notes, *self._notes_on(linking)],
        )

    def _pending_rules(self) -> LinkRules:
        change = pending.for_subject(self._workspace, TARGET) if self._head else None
        if change is None or self._head is None:
            raise InputError(f"No change to {RULES} is pending.", "ratchet link, or leave --pending out")
        text = change.evidence.files.get(RULES, read_text(self._head, RULES))
        if text is None:
            raise InputError(
                f"The pending change removes {RULES}, so there is nothing to preview.", "leave --pending out"
            )
        self._answers.update(WaitingAnswers(self._workspace).read(self._landed))
        self._notes.append(f"This is a preview of the pending change {change.attempt.id}, which nobody has approved.")
        return parse_rules(text)

    def _approved_rules(self) -> LinkRules:
        disk = self._release.disk
        text = read_text(disk, RULES)
        if text is None:
            is_pending = self._head and pending.for_subject(self._workspace, TARGET)
            next_step = "approve the pending change, or preview it with --pending" if is_pending else "ratchet link"
            raise InputError(f"There is no {RULES} to say which records are one entity.", next_step)
        # The last step may be that of a rename.
        step = store.last_steps(self._history).get(RULES)
        if self._landed and step and step.after == digest_of(disk, RULES):
            self._receipt = self._landed[-1]
        elif not self._options.unapproved:
            is_committed = self._head and digest_of(self._head, RULES) == digest_of(disk, RULES)
            command = "ratchet adopt --reason TEXT" if is_committed else "ratchet link --worktree"
            raise EvidenceError(f"No receipt covers {RULES} as it is.", f"{command}, or run it with --unapproved")
        return parse_rules(text)

    def _read_sources(self, rules: LinkRules) -> None:
        """Each delivery gets the checks of `run`."""
        self._dataset.require_sources(rules.sources)
        jobs = {name: SourceRun(self._release, name, None, self._run) for name in sorted(rules.sources)}
        require_safe(self._run.paths, self._release, [job.source for job in jobs.values()])
        for name, job in jobs.items():
            collector = Collector()
            try:
                result = job.write(collector)
            except DriftError as error:
                raise DriftError(f"{name}: {error.cause}", error.next_step) from None
            self._dataset.parts[name] = SourceRecords.of(job.source, collector.parts)
            for note in result.notes:
                self._sources_by_note[note].append(name)
            self._notes += [f"{name} was taken in spite of this: {finding.message}" for finding in result.forced]
            if failed := sum(counts.failed for counts in result.fields.values()):
                self._notes.append(f"{name}: {count(failed, 'value')} failed, and had no say. See ratchet gaps.")

    def _require_evidence(self, linking: Linking) -> None:
        """Stop where the receipt's evidence plainly does not reach today's links."""
        receipt = self._receipt
        if receipt is None or self._options.force:
            return
        next_step = "ratchet link, or take it this once with --force"
        if receipt.after and not receipt.after.links and count_links(self._dataset.link(linking.rules).entity):
            cause = f"These rules linked nothing when they were approved as {receipt.id}, so no link has been judged."
            raise EvidenceError(f"{cause} Now they make some.", next_step)
        if len(self._answers.among(linking.records)) < len(self._answers):
            for name, part in self._dataset.parts.items():
                if part.has_other_adapter(receipt.regime) and not part.names["has_id"].all():
                    cause = f"A change to the adapter of {name} has cut records without ids off from their answers."
                    raise EvidenceError(cause, next_step)

    def _notes_on(self, linking: Linking) -> Iterator[str]:
        rules = linking.rules
        yield from (f"{', '.join(names)}: {note}" for note, names in self._sources_by_note.items())
        for name in sorted(set(self._dataset.names) - {*rules.sources, *rules.leave_out}):
            yield f"{name} is not in {RULES}, so its records are not in the output. To add it: ratchet link"
        yield from describe_contradictions(linking)
        if (receipt := self._receipt) is None:
            return
        if receipt.status == "adopted" and not receipt.is_proven:
            yield "These rules were adopted, and no sample has judged their links. To measure them: ratchet link"
        if changed := [name for name, part in self._dataset.parts.items() if part.differs_from(receipt.regime)]:
            yield (
                f"The data or the adapter of {', '.join(changed)} is not that of receipt {receipt.id}. "
                "To measure today's links: ratchet link"
            )
            yield from describe_skipped(linking, self._answers)
            yield from describe_missing_ids(linking)
