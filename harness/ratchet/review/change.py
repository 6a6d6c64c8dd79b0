"""The review screen: what changes, its effect, what stays, then the decision."""

from collections import Counter
from collections.abc import Iterator

from ratchet.adapters.evaluation.scores import Evaluation, SourceScore
from ratchet.core.gaps import Gap
from ratchet.gate import approve_command
from ratchet.judge import regression
from ratchet.models.change import Change, FieldChange, Findings, Scope
from ratchet.review.prompt import evidence_sections, warning_section
from ratchet.review.scores import gold_moves, warning_lines
from ratchet.review.text import WIDTH, count, inline, value, wrapped

SIGNS: dict[str, str] = {"added": "+", "altered": "~", "removed": "-"}
COLUMNS = "{:>22} {:>7} {:>7} {:>7}"


def scope_screen(name: str, gap: Gap, scope: Scope, replaces: Change | None) -> list[str]:
    affected = f" ({count(gap.records, 'record')})" if gap.records else ""
    rows = [
        ("Gap", f"{gap.message}{affected}"),
        ("May change", ", ".join(scope.files.change)),
        ("May add", ", ".join(scope.files.create)),
        ("May lose", ", ".join(scope.allow_loss)),
        *(("Sends", line) for line in scope.sends or ["nothing; no data leaves this machine"]),
        ("Budget", scope.budget or ""),
        ("Replaces", f"the pending change {replaces.attempt.id}, if this one passes" if replaces else ""),
    ]
    return [f"Scope for {name}", *(line for label, text in rows if text for line in wrapped(text, f"  {label:<12}"))]


def change_screen(change: Change) -> list[str]:
    attempt, findings = change.attempt, change.findings
    score = (findings.after or findings.before).sources.get(attempt.name)
    size = f", {count(score.records, 'record')}" if score else ""
    sections = [
        [
            f"{change.status.capitalize()} change {attempt.id}: {attempt.action} {attempt.name}{size}",
            *wrapped(attempt.gap.message, "Gap       "),
            *wrapped(attempt.proposer.describe(), "Proposer  "),
        ],
        warning_section(findings.prompt) if findings.prompt else [],
        findings.diff.split("\n") if findings.diff else [],
        [part for line in attempt.proposal.summary.splitlines() for part in wrapped(line, "| ", "|   ")],
        *(evidence_sections(findings.prompt) if findings.prompt else []),
        list(_fields(findings)),
        list(_scores(findings)),
        [line for note in findings.notes for line in wrapped(note, "", "  ")],
        list(_warnings(findings)),
        list(_verdict(change)),
    ]
    return [line for section in sections if section for line in ("", *section)][1:]


def scores_of(evaluation: Evaluation | None, field: FieldChange) -> SourceScore | None:
    return (evaluation.samples if field.in_sample else evaluation.sources).get(field.source) if evaluation else None


def _fields(findings: Findings) -> Iterator[str]:
    heading = None
    for field in findings.fields:
        if heading != (heading := f"{field.source}{' (sample)' * field.in_sample}"):
            yield from _row(heading, COLUMNS.format("produced", "empty", "dropped", "failed"))
        was, now = (
            score and score.fields.get(field.field)
            for score in (scores_of(side, field) for side in (findings.before, findings.after))
        )
        produced = f"{was.produced if was else 0:,} -> {now.produced if now else 0:,}"
        rest = [f"{number:,}" for number in (now.empty, now.dropped, now.failed)] if now else ["", "", ""]
        label = f"{SIGNS[field.kind]} {field.field} <- {field.reads}, as {field.normalizer}"
        yield from _row(label, COLUMNS.format(produced, *rest))
        for line in _evidence(field):
            yield from wrapped(line, "    ", "      ")


def _row(label: str, figures: str) -> list[str]:
    label, short = inline(label), figures.lstrip()
    room = WIDTH - len(short) - 1
    return [f"{label:<{room}} {short}".rstrip()] if len(label) <= room else [label, f"{figures:>{WIDTH}}".rstrip()]


def _evidence(field: FieldChange) -> Iterator[str]:
    if field.traced:
        yield f"record {field.traced.record:,}: {value(field.traced.input)} -> {value(field.traced.output)}"
    for failing in field.failing[:3]:
        more = f" and {failing.records - 1:,} more" * (failing.records > 1)
        yield f"failed: {value(failing.value)} {failing.why} (record {failing.record:,}{more})"
    difference = field.difference
    if difference.examples:
        yield f"{count(difference.changed, 'value')} changed and {difference.lost:,} lost:"
        for shift in difference.examples[:3]:
            outputs = f"gave {value(shift.before)}, now {value(shift.after)}"
            yield f"  record {shift.record:,}: {value(shift.input)} {outputs}"


def _scores(findings: Findings) -> Iterator[str]:
    if findings.after is None:
        return
    for name in findings.affected:
        was, now = findings.before.sources.get(name), findings.after.sources.get(name)
        label = f"{name}: " * (len(findings.affected) > 1)
        if was and now and was.records != now.records:
            yield f"{'records':<16}{label}{was.records:,} -> {now.records:,}"
        yield from (f"{score:<16}{label}{old} -> {new}" for score, old, new in gold_moves(was, now))
        if now and now.schema_f1 is None:
            yield f"{'schema_f1':<16}{label}not scored: there is no committed gold/{name}.json"
    if others := [name for name in findings.after.sources if name not in findings.affected]:
        yield from wrapped(f"unchanged ({', '.join(others)})", f"{'Other sources':<16}")


def _warnings(findings: Findings) -> Iterator[str]:
    before, after = findings.before, findings.after or Evaluation()
    for name, score in after.sources.items():
        was = {(one.field, one.kind) for one in before.sources[name].warnings} if name in before.sources else set()
        now = {(one.field, one.kind) for one in score.warnings}
        # A disagreement has two sides, so a change can raise or settle a warning on a source that it leaves alone.
        shown = [one for one in score.warnings if name in findings.affected or (one.field, one.kind) not in was]
        yield from warning_lines(name, shown)
        further = after.samples[name].warnings if name in after.samples else []
        yield from warning_lines(f"{name} (sample)", [one for one in further if (one.field, one.kind) not in now])
        if gone := sorted(f"{kind} on {name}.{field}" for field, kind in was - now):
            yield from wrapped(", ".join(gone), "Warnings removed: ", "  ")


def _verdict(change: Change) -> Iterator[str]:
    findings, adapter = change.findings, change.attempt.track == "adapter"
    for reason in findings.reasons:
        first, *more = reason.message.splitlines() or [""]
        yield from wrapped(first, f"Refused, {reason.code}: ", "  ")
        yield from (f"  | {line}" for line in more)
    if findings.reasons:
        yield f"Nothing has changed. The attempt is on record: ratchet show {change.attempt.id}"
        for reason in [reason for reason in findings.reasons if reason.code == "regression" and adapter][:1]:
            yield f"If that loss is right, add --allow-loss '{reason.source}.{reason.field or '*'}'."
        if change.attempt.removes and findings.reasons[0].code == "tests-failed":
            yield "Tests are a person's to change: first remove those that need what goes, and commit."
        if adapter and not findings.diff and findings.reasons[0].code == "no-progress":
            yield "Say what to change with --map or --set, or ask an agent with --proposer claude."
        return
    for loss in findings.losses:
        yield from wrapped(regression(loss).message, "Gives ground back: ", "  ")
    kinds: Counter[str] = Counter(
        kind for _, _, kind in {(field.source, field.field, field.kind) for field in findings.fields}
    )
    done = [f"{count(kinds[kind], 'field')} {kind} ({sign})" for kind, sign in SIGNS.items() if kinds[kind]]
    done += ["no count falls"] * (adapter and not findings.losses)
    yield from wrapped(f"{', '.join(done).capitalize()}. Nothing has landed yet.".lstrip(". "))
    yield ""
    yield from decisions(change)


def decisions(change: Change) -> Iterator[str]:
    amend = {f"ratchet review {change.attempt.id} --edit": "amend it, and judge it again"}
    commands = {
        approve_command(change): "commit the change and its receipt",
        **(amend if change.attempt.track == "adapter" else {}),
        f"ratchet reject {change.attempt.id} --reason TEXT": "drop it, and keep its receipt",
    }
    for command, effect in commands.items():
        yield from [f"  {command:<43}{effect}"] if len(command) < 43 else [f"  {command}", f"{'':<45}{effect}"]
