"""What the report page shows of the sources: their yield now, and over their history."""

from collections.abc import Sequence
from dataclasses import dataclass

from ratchet.adapters.config import AdapterConfig
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.adapters.evaluation.worktree import score_worktree
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.schema import load_schema
from ratchet.core.receipts import store
from ratchet.workspace.config import load_config
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.workspace import Workspace


@dataclass(frozen=True)
class ChartPoint:
    """One attempt on a chart. `x` and the scores run from 0 to 1."""

    receipt: AdapterReceipt
    x: float
    filled: float | None
    schema_f1: float | None


@dataclass(frozen=True)
class SourceReport:
    scores: dict[str, SourceScore]
    from_receipts: bool
    """The sources are not at hand, so the scores are those of the last receipts."""
    fields: list[str]
    charts: dict[str, list[ChartPoint]]


def source_report(workspace: Workspace, receipts: Sequence[AdapterReceipt]) -> SourceReport:
    config = load_config(workspace.disk).section(AdapterConfig)
    try:
        scores = score_worktree(workspace, None).without_values().sources
        from_receipts = False
    except RatchetError:
        last_scores: dict[str, SourceScore] = {}
        for receipt in store.landed(receipts):
            last_scores |= receipt.after.sources if receipt.after else {}
        if not last_scores:
            raise
        scores = {name: last_scores[name] for name in sorted(config.sources) if name in last_scores}
        from_receipts = True
    schema_fields = [field for path in config.schemas for field in load_schema(workspace.disk, path).fields]
    scored_fields = [field for score in scores.values() for field in score.fields]
    charts = {}
    for name in dict.fromkeys(receipt.name for receipt in receipts):
        charts[name] = _chart([receipt for receipt in receipts if receipt.name == name], schema_fields)
    return SourceReport(scores, from_receipts, list(dict.fromkeys(schema_fields + scored_fields)), charts)


def _chart(receipts: Sequence[AdapterReceipt], schema_fields: Sequence[str]) -> list[ChartPoint]:
    scores = [receipt.after.score(receipt.name) if receipt.after else None for receipt in receipts]
    fields = {*schema_fields, *(field for score in scores if score for field in score.fields)}
    points = []
    for index, (receipt, score) in enumerate(zip(receipts, scores, strict=True)):
        filled = None
        if score and score.records and fields:
            filled = sum(counts.produced / (counts.total or 1) for counts in score.fields.values()) / len(fields)
        points.append(ChartPoint(receipt, (index + 0.5) / len(receipts), filled, score.schema_f1 if score else None))
    return points
