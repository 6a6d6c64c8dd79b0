"""What agents hear after their brief: refusals, the results of `try`, the `values` tool, and the reviewer's brief."""

from collections.abc import Iterator
from dataclasses import dataclass

from ratchet.adapters.adapter import Adapter
from ratchet.adapters.brief import Brief
from ratchet.adapters.briefing import review, values
from ratchet.adapters.briefing.allowance import Allowance
from ratchet.adapters.briefing.disclosure import LEFT_OUT, SHARED, Disclosure, Withheld, own_adapter
from ratchet.adapters.briefing.finished import RecordViewer
from ratchet.adapters.briefing.results import Results, explain, headers_of, titled
from ratchet.adapters.briefing.schema_lines import see_the_file
from ratchet.adapters.briefing.tables import Delivery
from ratchet.adapters.briefing.text import join_sections
from ratchet.adapters.evaluation.trace import NO_TRACE_ROW
from ratchet.adapters.evidence import AdapterEvidence, FieldChange
from ratchet.adapters.examples.outcome import EXAMPLE_MISSED
from ratchet.adapters.sources.source import Source
from ratchet.core.briefing import Briefing, Tool
from ratchet.core.proposal import Reason
from ratchet.workspace.errors import DriftError, InputError
from ratchet.workspace.files import Files, Overlay, encoded

RECORDS_FOR_TRY = 4
RECORDS_FOR_REVIEWER = 12
WITHHELD = "The detail is withheld, because {why}."
NO_CHANGE = "NOTHING CHANGES: every record is as it was before these edits."
FURTHER = "In the further delivery:"


@dataclass
class SourceBriefing(Briefing[AdapterEvidence]):
    brief: Brief
    disclosure: Disclosure
    allowance: Allowance
    viewer: RecordViewer
    deliveries: list[Delivery]
    """What `values` reads: the tables of the brief, and then those of the last edits whose results were shown."""
    shared_sections: dict[str, list[str]]
    """The parts of the brief that the reviewer gets too."""

    @property
    def retold(self) -> list[str]:
        schema = self.brief.schema
        is_cut = any(line.endswith(see_the_file(schema)) for line in self.shared_sections["Schema"])
        return [] if is_cut else list(schema.files)

    def tools(self) -> list[Tool]:
        return [Tool(**vars(values.VALUES_TOOL), run=self._values)]

    def reasons(self, evidence: AdapterEvidence) -> list[Reason]:
        files = self._files(evidence)
        adapter = own_adapter(self.brief, files)
        withheld = self.disclosure.withheld(adapter, files) if adapter else Withheld()
        # A gain in a gold score alone is progress, and only the final evaluation can see that.
        reasons = [reason for reason in evidence.reasons if reason.code != "no-progress"]
        return [
            reason.model_copy(update={"message": self._message(reason, evidence, adapter, withheld)})
            for reason in reasons
        ]

    def results(self, evidence: AdapterEvidence) -> list[str]:
        name = self.brief.name
        all_results = self._results(evidence)
        lines = [line for results in all_results[:1] for line in results.alarms()]
        lines += [f"{line} {FURTHER[:-1]}." for results in all_results[1:] for line in results.alarms()]
        if all_results and not all_results[0].withheld.hides_counts(None) and self._changes_nothing(evidence):
            lines.append(NO_CHANGE)
        withheld_before = self._withheld_before()
        for results, in_sample in zip(all_results, (False, True), strict=False):
            assert evidence.after
            score = evidence.after.score(name, in_sample=in_sample)
            assert score
            changes = self._changes(evidence, in_sample=in_sample)
            lines += [FURTHER] if in_sample else []
            lines += results.counts(evidence.before.score(name, in_sample=in_sample))
            if keys := self.disclosure.other_read_keys(results.source.adapter.read):
                lines.append(f"These keys of [read] differ from the brief's: {', '.join(keys)}.")
            lines += titled("Values that fail:", results.failures())
            lines += titled("Values that are lost or rewritten:", results.differences(changes, withheld_before))
            lines += titled("Warnings:", results.warnings(score))
            lines += titled("Finished records:", self._record_lines(results, RECORDS_FOR_TRY))
        return lines + self.allowance.notice()

    def for_reviewer(self, evidence: AdapterEvidence) -> str:
        self.allowance.release()
        diff = review.diff_lines(self.brief.files, evidence.files, self.disclosure)
        sections = self.shared_sections | {"The diff": list(diff)}
        for results, in_sample in zip(self._results(evidence), (False, True), strict=False):
            where = " of the further delivery" if in_sample else ""
            changes = self._changes(evidence, in_sample=in_sample)
            trace: list[str] = []
            for change in changes:
                if change.kind != "removed" and not results.withheld.why(change.field):
                    trace += review.trace_lines(results.source, change.field, self.allowance)
            sections |= {
                f"Counts{where}": list(results.counts(evidence.before.score(self.brief.name, in_sample=in_sample))),
                f"Values{where} that are lost or rewritten": list(
                    results.differences(changes, self._withheld_before())
                ),
                f"Ratchet's trace{where}": trace,
                f"Records{where} of each kind, after their rows": list(
                    self._record_lines(results, RECORDS_FOR_REVIEWER)
                ),
            }
        return join_sections(sections | {"Note": self.allowance.notice()})

    def _values(self, arguments: values.ValuesArguments) -> str:
        try:
            return values.show_values(arguments, self.deliveries, self.disclosure, self.allowance)
        except (InputError, DriftError):
            # The reader's own words could quote a whole row.
            return "That table cannot be read."

    def _message(self, reason: Reason, evidence: AdapterEvidence, adapter: Adapter | None, withheld: Withheld) -> str:
        """Return a refusal's message as an agent may read it. Without a valid adapter, no file was read under it."""
        is_from_applier = reason.code == "bad-edit" and reason.source is None
        if is_from_applier or reason.code == "out-of-scope" or reason.message == f"{reason.field} {NO_TRACE_ROW}.":
            return reason.message
        is_about_field = adapter is not None and reason.field in adapter.fields
        why = withheld.why(reason.field if is_about_field else None)
        if reason.code == "regression":
            return WITHHELD.format(why=why) if withheld.hides_counts(reason.field) else reason.message
        if not is_about_field and self.disclosure.touches_others(evidence.files, self._files(evidence)):
            why = why or SHARED
        if why:
            return WITHHELD.format(why=why)
        if adapter is None or reason.code == "tests-failed":
            return reason.message
        if reason.code == "bad-edit":
            return self._reading_error(adapter, self._files(evidence))
        if is_about_field and reason.field and reason.code != EXAMPLE_MISSED:
            message = explain(adapter.fields[reason.field], reason.message, self.allowance)
        else:
            message = self.allowance.message(reason.message)
        sources = self._sources(adapter, self._files(evidence)) if evidence.after else []
        return self.allowance.with_headers(message, [header for source in sources for header in headers_of(source)])

    def _reading_error(self, adapter: Adapter, files: Files) -> str:
        """An adapter that cannot be compiled has read no value. One that can may have been stopped at any row."""
        try:
            sources = self._sources(adapter, files)
            sources[0].compile()
        except InputError as error:
            return str(error)
        try:
            for source in sources:
                source.load()
        except (InputError, DriftError) as error:
            if self.disclosure.may_quote_row(adapter, files):
                return WITHHELD.format(why=LEFT_OUT)
            return self.allowance.free_text(str(error))
        return WITHHELD.format(why=SHARED)

    def _sources(self, adapter: Adapter, files: Files) -> list[Source]:
        brief = self.brief
        deliveries = [data for data in (brief.data, brief.sample) if data]
        return [Source(brief.name, data, adapter, brief.schema, files, brief.cache) for data in deliveries]

    def _files(self, evidence: AdapterEvidence) -> Files:
        return Overlay(self.brief.files, encoded(evidence.files))

    def _results(self, evidence: AdapterEvidence) -> list[Results]:
        """Return each delivery under the edits, if they could be scored. The evaluator has cached their counts."""
        files = self._files(evidence)
        adapter = own_adapter(self.brief, files)
        if evidence.after is None or adapter is None:
            return []
        withheld = self.disclosure.withheld(adapter, files)
        sources = self._sources(adapter, files)
        if not withheld.table:
            self.deliveries = list(map(Delivery.of, sources))
        return [Results(source, withheld, self.allowance) for source in sources]

    def _withheld_before(self) -> Withheld:
        """Parts of an adapter that is no longer valid still give the values before, and nothing is known of them."""
        current = own_adapter(self.brief, self.brief.files)
        return self.disclosure.withheld(current, self.brief.files) if current else Withheld(SHARED)

    def _changes(self, evidence: AdapterEvidence, *, in_sample: bool) -> list[FieldChange]:
        return [
            change for change in evidence.fields if (change.source, change.in_sample) == (self.brief.name, in_sample)
        ]

    def _changes_nothing(self, evidence: AdapterEvidence) -> bool:
        assert evidence.after
        sides = [side.only([self.brief.name]) for side in (evidence.before, evidence.after)]
        old, new = ([score.records for score in (*side.sources.values(), *side.samples.values())] for side in sides)
        return old == new and all(change.difference.is_empty for change in evidence.fields)

    def _record_lines(self, results: Results, limit: int) -> Iterator[str]:
        if results.withheld.table:
            return
        source = results.source
        if hidden := results.withheld.fields:
            yield f"These are without {', '.join(hidden)}, whose values are withheld."
            rules = {field: rule for field, rule in source.adapter.fields.items() if field not in hidden}
            source = source.with_adapter(source.adapter.model_copy(update={"fields": rules}))
        yield from self.viewer.lines(source, limit)
        yield from titled("Some rows that the steps drop:", self.viewer.dropped_lines(Delivery.of(source), limit // 2))
