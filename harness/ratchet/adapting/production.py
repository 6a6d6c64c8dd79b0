"""`run`: a delivery becomes canonical records, under the adapter's receipt, or nothing is written."""

import glob
import shlex
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from ratchet.adapters.canonical import REJECTS, Conversion
from ratchet.adapters.catalog import Catalog
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.drift import drifted
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.scores import SourceScore, Yield
from ratchet.adapters.sources.source import Source
from ratchet.adapters.writing import writing
from ratchet.receipts import store
from ratchet.receipts.statement import Receipt
from ratchet.workspace.config import is_url, load_config, locate
from ratchet.workspace.errors import DriftError, EvidenceError, InputError, SetupError
from ratchet.workspace.files import sha256
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class Run(Frozen):
    source: str
    output: str
    receipt: str | None
    """The receipt that approved this adapter, or null where none did."""
    records: int
    incomplete: int
    """Records that lack a required field. They are written all the same."""
    lacking: list[str]
    """The required fields that they lack."""
    fields: dict[str, Yield]
    unread: dict[str, str]
    """From a column to the field of its name, which the adapter does not fill."""
    defused: int
    """CSV cells that got a leading apostrophe, because a spreadsheet would have run them."""


def run(
    workspace: Workspace,
    name: str,
    delivery: str | None,
    output: Path,
    rejects: Path | None,
    cluster: Cluster | None,
    *,
    unapproved: bool,
) -> Run:
    catalog = Catalog(workspace.root, workspace.disk, load_config(workspace.disk), workspace.cache)
    catalog.config.source(name)
    source = catalog.source(name, workspace.disk, catalog.data(delivery) if delivery else None)
    _require_apart(catalog, source, [output, *filter(None, [rejects])])
    receipts = store.landed(store.committed(workspace.repo.head()))
    last = next(
        (one for one in reversed(receipts) if one.after and name in one.after.sources and _about(one, source)), None
    )
    vouched = _vouched(workspace, source, receipts, last, unapproved=unapproved)
    conversion = Conversion(source.adapter, source.schema, source.converters)
    try:
        with ExitStack() as stack:
            writer = stack.enter_context(writing(output, conversion.empty))
            failures = stack.enter_context(writing(rejects, REJECTS)) if rejects else None
            convert = partial(cluster.convert, conversion=conversion) if cluster else conversion.of_source
            for piece in convert(source, rejects=bool(failures)):
                writer.write(piece.records)
                if failures:
                    failures.write(piece.rejects)
            approved = _approved(last, name) or (_by_hand(catalog, workspace, name) if delivery else [])
            _require_fit(conversion, approved, catalog.config.drift.points)
    except DriftError as error:
        fix = f"ratchet fix {shlex.quote(name)}" + (f" --sample {shlex.quote(delivery)}" if delivery else "")
        raise DriftError(f"{error.cause} Nothing was written.", fix) from None
    whole = {field: counts.produced == conversion.counts.records for field, counts in conversion.fields.items()}
    return Run(
        source=name,
        output=str(output),
        receipt=last.id if last and vouched else None,
        records=conversion.counts.records,
        incomplete=conversion.counts.incomplete,
        lacking=[field for field, spec in source.schema.fields.items() if spec.required and not whole.get(field)],
        fields=conversion.fields,
        unread=dict(sorted(conversion.counts.unread.items())),
        defused=writer.defused + (failures.defused if failures else 0),
    )


def _about(receipt: Receipt, source: Source) -> bool:
    return any(step.path in source.governed for step in receipt.steps)


def _vouched(
    workspace: Workspace, source: Source, receipts: list[Receipt], last: Receipt | None, *, unapproved: bool
) -> bool:
    """Whether each file is as its last receipt left it. One that never had a receipt must at least be committed."""
    head = workspace.repo.head()
    expected = {
        **(last.regime.files if last else {}),
        **{path: step.after for path, (step, _) in store.last_steps(receipts).items()},
    }
    for path in source.governed:
        if expected.get(path, sha256(head.read(path) or b"")) != sha256(workspace.disk.read(path) or b""):
            if unapproved:
                return False
            since = "its last receipt" if path in expected else "the last commit"
            way = (
                f"fix {shlex.quote(source.name)} --worktree"
                if workspace.repo.uncommitted([path])
                else "adopt --reason TEXT"
            )
            raise EvidenceError(f"{path} differs from {since}.", f"ratchet {way}, or run it with --unapproved")
    return last is not None


def _approved(receipt: Receipt | None, name: str) -> list[SourceScore]:
    after = receipt and receipt.after
    return [scores[name] for scores in (after.sources, after.samples) if name in scores] if after else []


def _by_hand(catalog: Catalog, workspace: Workspace, name: str) -> list[SourceScore]:
    """An adapter with no receipt has no approved yield: its configured file stands in."""
    return [evaluate(SourceSet({name: catalog.source(name, workspace.disk)}), gold=None).sources[name]]


def _require_fit(conversion: Conversion, approved: list[SourceScore], points: float) -> None:
    if not conversion.counts.records:
        raise DriftError("The delivery has no records.")
    fields, records = conversion.fields, conversion.counts.records
    falls = [
        f"{field} produces {fields[field].produced / records:.0%} of {records:,} records"
        f" ({fields[field].failed:,} failed, {fields[field].empty:,} empty) against {share:.0%} approved"
        for field, share in drifted(fields, records, approved, points).items()
    ]
    if falls:
        raise DriftError(f"The delivery has drifted: {'; '.join(falls)}.")


def _require_apart(catalog: Catalog, source: Source, outputs: list[Path]) -> None:
    """An output takes the place of whatever is there, and a partner's file is rarely in git."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise InputError("--output and --rejects name the same file.", "give each its own")
    locations = [glob.escape(file.location) for file in source.data.files]
    for entry in catalog.config.sources.values():
        with suppress(SetupError):
            locations += [location := locate(entry.path, catalog.root), glob.escape(location)]
    theirs = {Path(found).resolve() for one in locations if not is_url(one) for found in glob.glob(one, recursive=True)}  # noqa: PTH207
    for path in map(Path.resolve, outputs):
        if path in theirs or any(len(path.parts) == len(Path(one).parts) and path.match(one) for one in locations):
            raise InputError(f"{path} is a partner's file, or would be read as one.", "write somewhere else")
        if path.is_relative_to(catalog.root) and catalog.protection.write.match(
            path.relative_to(catalog.root).as_posix()
        ):
            raise InputError(f"{path} is protected.", "write somewhere else")
