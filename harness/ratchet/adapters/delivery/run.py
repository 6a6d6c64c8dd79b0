"""`run`: turns deliveries into canonical records under their receipts, or writes nothing."""

import shlex
from collections import Counter
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from ratchet.adapters.cluster import Cluster
from ratchet.adapters.delivery.checks import YIELD, DeliveryCheck, load_standard
from ratchet.adapters.delivery.outputs import Destination, OutputPaths, one_table, open_outputs, require_safe
from ratchet.adapters.delivery.quarantine import default_quarantine
from ratchet.adapters.delivery.release import Release, last_commit
from ratchet.adapters.delivery.results import RunAllResult, RunResult
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.schema import Schema
from ratchet.adapters.standard.inspection import Finding
from ratchet.adapters.steps.counts import RowCounts, add_counts
from ratchet.readers.table import ContentError
from ratchet.workspace.config import CONFIG
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.workspace import Workspace

MAX_FINDINGS_IN_MESSAGE = 6


@dataclass(frozen=True)
class RunOptions:
    output: Path
    rejects: Path | None = None
    quarantine: Path | None = None
    strict: bool = False
    force: bool = False
    unapproved: bool = False
    cluster: Cluster | None = None

    @property
    def paths(self) -> OutputPaths:
        return OutputPaths(self.output, self.quarantine or default_quarantine(self.output), self.rejects)


def run_source(workspace: Workspace, name: str, delivery: str | None, options: RunOptions) -> RunResult:
    """Write the records of a new delivery, or else of the source's configured files."""
    release = Release(workspace, last_commit(workspace), unapproved=options.unapproved)
    job = SourceRun(release, name, delivery, options)
    require_safe(options.paths, release, [job.source])
    with open_outputs(
        options.paths, job.check.conversion.empty, job.source.schema.record, with_origin=False
    ) as outputs:
        return job.write(outputs)


def run_sources(workspace: Workspace, options: RunOptions) -> RunAllResult:
    """Write every source's records as one table. Each source is checked, so that one run names all that fail."""
    release = Release(workspace, last_commit(workspace), unapproved=options.unapproved)
    jobs = {
        name: SourceRun(release, name, None, options, with_origin=True)
        for name in sorted(release.catalog.config.sources)
    }
    if not jobs:
        raise InputError("There are no sources yet.", "ratchet onboard FILE")
    require_safe(options.paths, release, [job.source for job in jobs.values()])
    empty = one_table({name: job.check.conversion for name, job in jobs.items()})
    tree = reduce(Schema.merged, (job.source.schema for job in jobs.values())).record
    results = {}
    failures = {}
    with open_outputs(options.paths, empty, tree, with_origin=True) as outputs:
        for name, job in jobs.items():
            try:
                results[name] = job.write(outputs)
            except DriftError as error:
                failures[name] = error
        if failures:
            cause = " ".join(f"{name}: {error.cause}" for name, error in failures.items())
            raise DriftError(cause, "; ".join(error.next_step for error in failures.values()))
    quarantined = sum(result.quarantined for result in results.values())
    return RunAllResult(
        output=str(options.output),
        records=sum(result.records for result in results.values()),
        quarantined=quarantined,
        quarantine=str(options.paths.quarantine) if quarantined else None,
        skipped=dict(sum((Counter(result.skipped) for result in results.values()), Counter[str]())),
        defused=outputs.defused,
        sources=results,
    )


class SourceRun:
    """One source's part of a run."""

    def __init__(
        self, release: Release, name: str, delivery: str | None, options: RunOptions, *, with_origin: bool = False
    ) -> None:
        self._options = options
        self._delivery = delivery
        self._entry = release.catalog.config.source(name)
        self.source = release.source(name, delivery)
        standard = load_standard(release.catalog, self.source, release.receipts)
        self._receipt, self._notes = release.cover(self.source, standard.receipt)
        if delivery:
            # Only the source's own files come again, so no rows of any other are cached.
            self.source = self.source.without_cache()
        else:
            # The Python API has no other place to clear out old rows.
            self.source.cache.prune()
        if options.strict:
            self._require_rules_for_required_fields()
        self.check = DeliveryCheck(
            self.source,
            standard,
            self._entry.expect,
            strict=options.strict,
            with_reasons=bool(options.rejects),
            with_source_rows=with_origin,
        )

    def write(self, outputs: Destination) -> RunResult:
        """Write the records, and raise `DriftError` if they must not be kept."""
        defused_earlier = outputs.defused
        try:
            for batch in self.check.batches(self._options.cluster):
                outputs.write(self.source, self._receipt, batch)
        except ContentError as error:
            fix = self._fix_command(self._delivery)
            raise self._stopped(error.cause, f"{error.next_step}. Give any --read option to: {fix}") from None
        except DriftError as error:
            raise self._stopped(error.cause, self._fix_command(self._delivery)) from None
        counts = self.check.conversion.counts
        if not counts.records:
            raise self._stopped(*self._why_no_records(add_counts(counts.rows)))
        findings = self.check.findings()
        if findings and not self._options.force:
            raise self._stopped(describe_findings(findings), self._next_step(findings))
        if counts.quarantined == counts.records and not self._options.force:
            raise self._stopped("Every record would go to quarantine.", "run it with --force to see why")
        return self._result(findings, outputs.defused - defused_earlier)

    def _why_no_records(self, rows: RowCounts) -> tuple[str, str]:
        steps = zip(self.source.adapter.steps, rows.steps, strict=True)
        drops = [
            f"step {at} drops {own.dropped:,} ({step.describe()})"
            for at, (step, own) in enumerate(steps, 1)
            if own.dropped
        ]
        if not drops:
            return "The delivery has no records.", "ask the partner to send it again"
        fix = shlex.join(["ratchet", "fix", self.source.name, "--worktree"])
        cause = f"The delivery has no records: of its {rows.read:,} rows, {', and '.join(drops)}."
        return cause, f"ask the partner. If a value has a new spelling, add it to the step, then {fix} --sample FILE"

    def _result(self, forced: list[Finding], defused: int) -> RunResult:
        conversion = self.check.conversion
        counts = conversion.counts
        return RunResult(
            source=self.source.name,
            output=str(self._options.output),
            receipt=self._receipt,
            records=counts.records - counts.quarantined,
            quarantined=counts.quarantined,
            quarantine=str(self._options.paths.quarantine) if counts.quarantined else None,
            skipped=conversion.score.rows_left_out(),
            rows=add_counts(counts.rows),
            incomplete=counts.incomplete,
            lacking=[node.path for node in self.source.schema.record.walk() if node.path in counts.lacking],
            fields=conversion.score.fields,
            unread=dict(sorted(counts.unread.items())),
            defused=defused,
            forced=forced,
            notes=[*self._notes, *self._notes_on_standard(), *self._notes_on_empty_files()],
        )

    def _notes_on_standard(self) -> list[str]:
        standard = self.check.standard
        if standard.deliveries or all(map(self.check.is_approved_file, range(len(self.source.parts)))):
            return []
        if standard.receipt is None:
            return ["No delivery of this source has been approved, so its values were compared with nothing."]
        return [
            f"Receipt {standard.receipt.id} has no profile and its files are gone, so only yields were compared. "
            f"To give it one: {self._fix_command(self._delivery or self._entry.path)}"
        ]

    def _notes_on_empty_files(self) -> list[str]:
        counted = zip(self.source.data.files, self.check.conversion.files, strict=True)
        return [f"{file.name} has no records." for file, counts in counted if not counts.records]

    def _require_rules_for_required_fields(self) -> None:
        for field, spec in self.source.schema.fields.items():
            if spec.required and field not in self.source.adapter.fields:
                cause = f"No rule fills the required field {field}, so no record of {self.source.name} passes --strict."
                raise DriftError(cause, shlex.join(["ratchet", "fix", self.source.name, "--field", field]))

    def _next_step(self, findings: list[Finding]) -> str:
        name = self.source.name
        unique = self._entry.expect.unique if self._entry.expect else []
        for finding in findings:
            if finding.kind == "records" or (finding.kind == "duplicate-key" and finding.field in unique):
                return f"ask the partner. If it is right, use --force, or change [sources.{name}.expect] in {CONFIG}"
            if self.check.misreads_dates(finding):
                return f"ask the partner to send {finding.field} with its day and month in the approved order"
        # A fix can mend values that fail. Blanks it cannot, so their bar must be lowered.
        score = self.check.conversion.score
        fallen = sorted({finding.field for finding in findings if finding.kind == YIELD and finding.field})
        blank = [field for field in fallen if _is_mostly_blank(score, field)]
        command = self._fix_command(self._delivery or self._entry.path, blank)
        if not blank and all(finding.kind == YIELD for finding in findings):
            return command
        return f"ask the partner. If it is right, --force writes it once, and this makes it the standard: {command}"

    def _fix_command(self, sample: str | None, allow_loss: list[str] | None = None) -> str:
        words = ["ratchet", "fix", self.source.name, *(["--sample", sample] if sample else [])]
        for field in allow_loss or []:
            words += ["--allow-loss", f"{self.source.name}.{field}"]
        return shlex.join(words)

    def _stopped(self, cause: str, next_step: str) -> DriftError:
        return DriftError(f"{cause} Nothing was written.", next_step)


def _is_mostly_blank(score: SourceScore, field: str) -> bool:
    """Tell whether less than half of what a field lacks is values that fail."""
    share = score.shares()[field]
    failed = score.fields[field].failed if field in score.fields else 0
    return share.chances - share.hits > 2 * failed


def describe_findings(findings: list[Finding]) -> str:
    sentences = ["The delivery is unlike the approved ones."]
    for finding in findings[:MAX_FINDINGS_IN_MESSAGE]:
        sentences.append(f"In {finding.file}: {finding.message}" if finding.file else finding.message)
    if len(findings) > MAX_FINDINGS_IN_MESSAGE:
        sentences.append(f"There are {len(findings) - MAX_FINDINGS_IN_MESSAGE:,} more such signs.")
    return " ".join(sentences)
