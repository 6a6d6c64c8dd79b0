"""The review and the report as self-contained pages: no script, no link to anything outside, and all text escaped."""

from collections.abc import Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from ratchet import history
from ratchet.adapters.evaluation.scores import SourceScore
from ratchet.gate import approve_command
from ratchet.judge import regression
from ratchet.models.change import Change
from ratchet.receipts.statement import Receipt
from ratchet.review import prompt
from ratchet.review.scores import gold_moves
from ratchet.review.text import count, figure, printable, value


@dataclass(frozen=True)
class Point:
    """One attempt on a chart. `x` and the scores run from 0 to 1."""

    receipt: Receipt
    x: float
    filled: float | None
    schema_f1: float | None


def review_page(change: Change) -> str:
    return _render(
        "review.html", change=change, attempt=change.attempt, findings=change.findings, approve=approve_command(change)
    )


def report_page(overview: history.Overview) -> str:
    scores = overview.evaluation.sources
    attempts = [receipt for receipt in overview.receipts if receipt.track == "adapter"]
    names = dict.fromkeys(receipt.name for receipt in attempts)
    by_id = {receipt.id: receipt for receipt in overview.receipts}
    return _render(
        "report.html",
        overview=overview,
        scores=scores,
        fields=list(dict.fromkeys([*overview.fields, *(field for one in scores.values() for field in one.fields)])),
        charts={name: _points([one for one in attempts if one.name == name], overview.fields) for name in names},
        totals={one.id: history.totals(one, by_id) for one in overview.receipts if one.status == "approved"},
    )


def _points(receipts: Sequence[Receipt], known: Sequence[str]) -> list[Point]:
    scores: list[SourceScore | None] = [one.after.sources.get(one.name) if one.after else None for one in receipts]
    fields = len({*known, *(field for score in scores if score for field in score.fields)})
    points = []
    for index, (receipt, score) in enumerate(zip(receipts, scores, strict=True)):
        produced = sum(counts.produced for counts in score.fields.values()) if score else 0
        filled = produced / (score.records * fields) if score and score.records and fields else None
        points.append(Point(receipt, (index + 0.5) / len(receipts), filled, score.schema_f1 if score else None))
    return points


def _render(template: str, **context: object) -> str:
    environment = Environment(
        loader=PackageLoader("ratchet.review"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda item: printable(item) if isinstance(item, str) and not isinstance(item, Markup) else item,
    )
    environment.filters |= {
        "n": "{:,}".format,
        "percent": _percent,
        "value": lambda item: value(item, 200),
        "counted": count,
        "figure": figure,
        "spent": prompt.spent,
        "loss": lambda loss: regression(loss).message,
    }
    environment.globals |= {name: getattr(prompt, name) for name in ("score", "gain", "SCORES", "TESTS")}
    return environment.get_template(template).render(context, gold_moves=gold_moves)


def _percent(share: float) -> str:
    """Only all is 100%, and only nothing is 0%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
