"""`verify` for adapters: scores both versions again, and puts them to the judge again."""

from collections.abc import Iterator, Mapping
from typing import Any

from ratchet.adapters.audit.deliveries import DeliveryFinder
from ratchet.adapters.audit.stricter import stricter_checks
from ratchet.adapters.config import TRACK_NAME, adapter_path
from ratchet.adapters.evaluation.baseline import baseline, other_source, working_source
from ratchet.adapters.evaluation.differences import shares_tables
from ratchet.adapters.evaluation.effects import field_changes
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.gold import mapping_score
from ratchet.adapters.evaluation.gold_records import record_scores
from ratchet.adapters.evaluation.samples import EarlierReview, recompute_earlier
from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.adapters.evaluation.trace import dead_mappings
from ratchet.adapters.evaluation.verdict import ScoredChange
from ratchet.adapters.evidence import Delivery, Difference, FieldChange, Trace, traces
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.renaming.comparison import compare_renamed
from ratchet.adapters.sources.source import Source
from ratchet.adapters.standard.describing import standard_entry
from ratchet.core.audit.archive import Archive
from ratchet.core.track import Recomputed, all_tracks
from ratchet.workspace.cache import evaluator_version
from ratchet.workspace.files import Files, sha256


def recompute(finder: DeliveryFinder, receipt: AdapterReceipt) -> Recomputed:
    version = receipt.regime.evaluator
    with_warnings = version == evaluator_version()
    caveats = [] if with_warnings else [f"It was scored by evaluator {version}, so warnings were not compared."]
    if receipt.renamed and receipt.after:
        differences = list(_rename_differences(finder, receipt, receipt.after, with_warnings))
    else:
        before, after = _rebuild_sources(finder, receipt)
        earlier = recompute_earlier(finder, receipt, after)
        differences = list(_differences(finder, receipt, before, after, earlier, with_warnings=with_warnings))
        # A caveat would make a mismatch look like a lack of data, and a missing sample excuses none.
        if not differences:
            caveats += earlier.notes
        elif receipt.format_version == 1:
            causes = [*_other_records(receipt.before, before), *_other_records(receipt.after, after)]
            causes += _stricter_checks(after, differences)
            caveats = [*dict.fromkeys(causes), *caveats]
    return Recomputed(differences, " ".join(caveats) or None)


def _stricter_checks(sources: SourceSet, differences: list[str]) -> Iterator[str]:
    """Say which of the fields whose figures differ are held to more than version 0.1.0 held them to."""
    for source, _ in sources.all():
        for name, field in source.schema.fields.items():
            if any(f".{source.name}.fields.{name}." in difference for difference in differences):
                yield from stricter_checks(field)


def _other_records(claimed: Evaluation | None, sources: SourceSet) -> Iterator[str]:
    """Say where today's reader does not find the records that a receipt of format version 1 counts."""
    for source, in_sample in sources.all():
        score = claimed.score(source.name, in_sample=in_sample) if claimed else None
        if score and score.records != source.records:
            yield (
                "Version 0.1.0 told records from totals and notes by other rules: "
                f"the receipt counts {score.records:,} in {source.name}, and today's reader finds {source.records:,}."
            )


def _rename_differences(
    finder: DeliveryFinder, receipt: AdapterReceipt, claimed_after: Evaluation, with_warnings: bool
) -> Iterator[str]:
    base = finder.catalog(receipt)
    data = {name: finder.data(name, deliveries) for name, deliveries in receipt.regime.data.items()}
    result = compare_renamed(base, base.with_policy(finder.archive.files_after(receipt)), data, receipt.renamed)
    yield from _compare("before", _figures(receipt.before, with_warnings), _figures(result.before, with_warnings))
    yield from _compare("after", _figures(claimed_after, with_warnings), _figures(result.after, with_warnings))
    if with_warnings:
        yield from _standard_differences(receipt, result.sources)
    if receipt.landed:
        yield from (f"The judge would refuse it: {reason.code}." for reason in result.reasons)
    yield from _more_than_renamed(finder.archive, receipt)


def _more_than_renamed(archive: Archive, receipt: AdapterReceipt) -> Iterator[str]:
    """No score covers another track's file, so it may differ by the names alone."""
    for name, track in all_tracks().items():
        for step in receipt.steps:
            if name != TRACK_NAME and track.governance.governs(step.path):
                texts = track.governance.renamed_files(
                    archive.files_before(receipt), receipt.regime.data, receipt.renamed
                )
                if step.after != sha256(texts.get(step.path, "").encode()):
                    yield f"It changes more than the names of fields in {step.path}."


def _differences(
    finder: DeliveryFinder,
    receipt: AdapterReceipt,
    before: SourceSet,
    after: SourceSet,
    earlier: EarlierReview,
    *,
    with_warnings: bool,
) -> Iterator[str]:
    gold = finder.archive.files_before(receipt)
    scores_before = _score(receipt, before, gold)
    scores_after = _score(receipt, after, gold)
    yield from _compare("before", _figures(receipt.before, with_warnings), _figures(scores_before, with_warnings))
    claimed_after = receipt.after or Evaluation()
    yield from _compare("after", _figures(claimed_after, with_warnings), _figures(scores_after, with_warnings))
    if with_warnings:
        yield from _standard_differences(receipt, after)
    if receipt.after is None or (receipt.status == "adopted" and not receipt.counts_by_record):
        return

    changes = field_changes(before, after)
    if not _same_traces(receipt, traces(changes), before, after):
        yield "The trace differs."
    yield from earlier.mismatches
    if receipt.status == "approved":
        changes_schema = finder.catalog(receipt).has_schema_among(step.path for step in receipt.steps)
        names = [name for name in after.sources if name == receipt.name or changes_schema]
        judged = changes if receipt.counts_by_record else [_as_totals_show(change) for change in changes]
        scored = ScoredChange(
            receipt.action,
            receipt.name,
            receipt.scope,
            changes_schema,
            before,
            after,
            scores_before,
            scores_after,
            judged,
            earlier,
        )
        is_unlike = any(entry.unlike for entry in receipt.standard)
        gains_on_sample = any(sample.differs for sample in receipt.earlier_samples)
        # A receipt does not hold its examples, so it is taken at its word on them.
        gains_examples = bool(receipt.examples and receipt.examples.missed_before)
        is_progress = is_unlike or gains_on_sample or gains_examples
        reasons = [reason for name in names for reason in dead_mappings(after.deliveries(name), changes)]
        # If only a warning got better, another version of the evaluator cannot be asked to agree.
        reasons += scored.verdict(require_progress=with_warnings and not is_progress).reasons
        yield from (f"The judge would refuse it: {reason.code}." for reason in reasons)


def _standard_differences(receipt: AdapterReceipt, after: SourceSet) -> Iterator[str]:
    for entry in receipt.standard:
        source = after.get(entry.source, in_sample=entry.in_sample)
        claimed = entry.model_copy(update={"unlike": []})
        if source is None or standard_entry(source, in_sample=entry.in_sample) != claimed:
            yield f"The profile of {entry.source} differs."


def _score(receipt: AdapterReceipt, sources: SourceSet, gold: Files) -> Evaluation:
    """Score the sources by the rules under which the receipt was issued."""
    scores = evaluate(sources, gold)
    if receipt.format_version > 1:
        return scores

    def as_first_scored(score: SourceScore, source: Source, *, in_sample: bool) -> SourceScore:
        by_record = {} if in_sample else dict(record_scores(source, gold, with_defaults=False))
        return score.model_copy(update={"schema_f1": mapping_score(source, gold, by_column=True), **by_record})

    return Evaluation(
        sources={
            name: as_first_scored(one, sources.sources[name], in_sample=False) for name, one in scores.sources.items()
        },
        samples={
            name: as_first_scored(one, sources.samples[name], in_sample=True) for name, one in scores.samples.items()
        },
    )


def _as_totals_show(change: FieldChange) -> FieldChange:
    """Return a change as the judge of format version 1 took it: any record that differs is progress."""
    difference = change.difference
    return change.model_copy(
        update={"difference": Difference(gained=difference.gained + difference.lost + difference.changed)}
    )


def _same_traces(receipt: AdapterReceipt, computed: list[Trace], before: SourceSet, after: SourceSet) -> bool:
    if receipt.counts_by_record:
        return receipt.trace == computed
    # Version 0.1.0 kept no source rows. Across types or tables, it got only the net gain right.
    has_rows = any(trace.row is not None for trace in receipt.trace)

    def comparable(trace: Trace) -> Trace:
        old, new = (side.get(trace.source, in_sample=trace.in_sample) for side in (before, after))
        if old and new and not _is_like_for_like(old, new, trace.field):
            trace = trace.model_copy(update={"gained": trace.gained - trace.lost, "lost": 0, "changed": 0})
        return trace if has_rows else trace.model_copy(update={"file": None, "row": None})

    return list(map(comparable, receipt.trace)) == list(map(comparable, computed))


def _is_like_for_like(old: Source, new: Source, field: str) -> bool:
    types = {source.converters[field].dtype for source in (old, new) if field in source.converters}
    return len(types) == 1 and shares_tables(old, new)


def _figures(evaluation: Evaluation, with_warnings: bool) -> dict[str, Any]:
    left_out = {} if with_warnings else {"__all__": {"warnings", "skipped"}}
    return evaluation.without_values().model_dump(exclude={"sources": left_out, "samples": left_out})


def _compare(where: str, claimed: Any, computed: Any) -> Iterator[str]:
    if isinstance(claimed, dict) and isinstance(computed, dict):
        for key in claimed | computed:
            yield from _compare(f"{where}.{key}", claimed.get(key), computed.get(key))
    elif claimed == computed:
        return
    elif isinstance(claimed, dict | list) or isinstance(computed, dict | list):
        yield f"{where} differs."
    else:
        yield f"{where} is {computed}; the receipt says {claimed}."


def _rebuild_sources(finder: DeliveryFinder, receipt: AdapterReceipt) -> tuple[SourceSet, SourceSet]:
    """Return the sources before and after, built from the receipt's inputs and from none of its figures."""
    catalog = finder.catalog(receipt)
    base = finder.archive.files_before(receipt)
    candidate = finder.archive.files_after(receipt) if receipt.after else base
    catalog_after = catalog.after(candidate, [step.path for step in receipt.steps])

    def load(deliveries: Mapping[str, list[Delivery]]) -> dict[str, Source]:
        names = [name for name in sorted(deliveries) if adapter_path(name) in candidate.digests]
        return {
            name: other_source(catalog_after, name, candidate, finder.data(name, deliveries[name])) for name in names
        }

    after = SourceSet(load(receipt.regime.data), load(receipt.regime.samples))
    before = baseline(catalog, base, after)
    name = receipt.name
    if name in receipt.regime.data and name not in after.sources:
        sources = dict(before.sources)
        if retired := working_source(catalog, name, base, finder.data(name, receipt.regime.data[name])):
            sources[name] = retired
        before = SourceSet(dict(sorted(sources.items())))
    return before, after if receipt.after else SourceSet({})
