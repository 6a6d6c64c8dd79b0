"""The review and the report as self-contained pages, with no script, no outside link, and all text escaped."""

from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup

from ratchet.core import history
from ratchet.core.change import AnyChange
from ratchet.core.gate import approve_command
from ratchet.core.receipts import store
from ratchet.core.track import AnyTrack, all_tracks, get_track
from ratchet.core.views.doubts import doubts
from ratchet.core.views.text import count, figure, position, printable, value
from ratchet.workspace.workspace import Workspace

MAX_VALUE_LENGTH = 200


def review_page(change: AnyChange) -> str:
    environment = _environment()
    track = get_track(change.attempt.track)
    return environment.get_template("review.html").render(
        change=change,
        attempt=change.attempt,
        evidence=change.evidence,
        doubts=doubts(change.attempt),
        approve=approve_command(change),
        views=track.views,
        macros=_macros(environment, track),
    )


def report_page(workspace: Workspace) -> str:
    """Return the workspace and its history as one page, which holds none of the user's data."""
    environment = _environment()
    receipts = store.load_all(workspace)
    by_id = {receipt.id: receipt for receipt in receipts}
    tracks = all_tracks()
    reports = {}
    for name, track in tracks.items():
        reports[name] = track.views.report(workspace, store.of_type(receipts, track.receipt_model))
    return environment.get_template("report.html").render(
        name=workspace.root.name,
        commit=workspace.repo.head().commit,
        receipts=receipts,
        totals={receipt.id: history.totals(receipt, by_id) for receipt in receipts if receipt.status == "approved"},
        costs=[cost for receipt in receipts if (cost := receipt.total_effort().cost_usd) is not None],
        tracks=tracks,
        reports=reports,
        macros={name: _macros(environment, track) for name, track in tracks.items()},
    )


def _macros(environment: Environment, track: AnyTrack) -> object:
    return environment.get_template(track.views.template, globals=dict(track.views.template_globals)).module


def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(_read_template),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_make_printable,
    )
    environment.filters |= {
        "n": "{:,}".format,
        "percent": _percent,
        "value": lambda item: value(item, MAX_VALUE_LENGTH),
        "counted": count,
        "figure": figure,
    }
    environment.globals["position"] = position
    return environment


def _read_template(name: str) -> str:
    """Read PACKAGE:FILE, or one of the core's own templates."""
    package, _, file = name.rpartition(":")
    return files(package or __package__).joinpath("templates", file).read_text(encoding="utf-8")


def _make_printable(item: object) -> object:
    return printable(item) if isinstance(item, str) and not isinstance(item, Markup) else item


def _percent(share: float) -> str:
    """Round a share, but show 100% only for all and 0% only for none."""
    if 0 < share < 1:
        share = min(max(share, 0.01), 0.99)
    return f"{share:.0%}"
