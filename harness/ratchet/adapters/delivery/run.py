"""`run`: turns a delivery into canonical records under the adapter's receipt, or writes nothing."""

import glob
import shlex
from contextlib import ExitStack, suppress
from pathlib import Path

from ratchet.adapters.catalog import Catalog
from ratchet.adapters.cluster import Cluster
from ratchet.adapters.delivery.conversion import NO_REJECTS, Conversion
from ratchet.adapters.delivery.drift import drifted_fields
from ratchet.adapters.delivery.writing import open_writer
from ratchet.adapters.evaluation.evaluator import SourceSet, evaluate
from ratchet.adapters.evaluation.scores import SourceScore, Yield
from ratchet.adapters.receipt import AdapterReceipt
from ratchet.adapters.sources.source import Source
from ratchet.core.receipts import store
from ratchet.workspace.config import is_url, load_config, locate
from ratchet.workspace.errors import DriftError, EvidenceError, InputError, SetupError
from ratchet.workspace.files import digest_of
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class RunResult(Frozen):
    source: str
    output: str
    receipt: str | None
    """The receipt that approved this adapter, or null if none did."""
    records: int
    incomplete: int
    """The records that lack a required field. They are written all the same."""
    lacking: list[str]
    """The required fields that they lack."""
    fields: dict[str, Yield]
    unread: dict[str, str]
    """Each column that has the name of a field which the adapter does not fill, with that field."""
    defused: int
    """The CSV cells that got a leading apostrophe, because a spreadsheet would have run them."""


def run(
    workspace: Workspace,
    name: str,
    delivery: str | None,
    output: Path,
    rejects: Path | None,
    cluster: Cluster | None,
    *,
    unapproved: bool,
) -> RunResult:
    catalog = Catalog(workspace.root, workspace.disk, load_config(workspace.disk), workspace.cache)
    catalog.config.require_source(name)
    source = catalog.source(name, workspace.disk, catalog.data(delivery) if delivery else None)
    _require_safe_outputs(catalog, source, [output, rejects] if rejects else [output])
    receipts = store.landed(store.of_type(store.load_committed(workspace.repo.head()), AdapterReceipt))
    receipt = _last_receipt(receipts, source)
    unapproved_file = _unapproved_file(workspace, source, receipts, receipt)
    if unapproved_file and not unapproved:
        raise unapproved_file

    conversion = Conversion(source.adapter, source.schema, source.converters)
    try:
        with ExitStack() as stack:
            writer = stack.enter_context(open_writer(output, conversion.empty))
            reject_writer = stack.enter_context(open_writer(rejects, NO_REJECTS)) if rejects else None
            if cluster:
                batches = cluster.convert(source, conversion, with_rejects=bool(rejects))
            else:
                batches = conversion.convert_source(source, with_rejects=bool(rejects))
            for batch in batches:
                writer.write(batch.records)
                if reject_writer:
                    reject_writer.write(batch.rejects)
            approved = _approved_scores(catalog, workspace, name, receipt, is_new_delivery=bool(delivery))
            _require_no_drift(conversion, approved, catalog.config.drift.points)
    except DriftError as error:
        sample = ["--sample", delivery] if delivery else []
        raise DriftError(f"{error.cause} Nothing was written.", shlex.join(["ratchet", "fix", name, *sample])) from None

    counts = conversion.counts
    complete = [field for field, totals in conversion.fields.items() if totals.produced == counts.records]
    return RunResult(
        source=name,
        output=str(output),
        receipt=receipt.id if receipt and not unapproved_file else None,
        records=counts.records,
        incomplete=counts.incomplete,
        lacking=[field for field, spec in source.schema.fields.items() if spec.required and field not in complete],
        fields=conversion.fields,
        unread=dict(sorted(counts.unread.items())),
        defused=writer.defused + (reject_writer.defused if reject_writer else 0),
    )


def _last_receipt(receipts: list[AdapterReceipt], source: Source) -> AdapterReceipt | None:
    """Return the last receipt that scored the source and changed one of its files."""
    governed = source.governed
    for receipt in reversed(receipts):
        if receipt.after and receipt.after.score(source.name) and any(step.path in governed for step in receipt.steps):
            return receipt
    return None


def _unapproved_file(
    workspace: Workspace, source: Source, receipts: list[AdapterReceipt], last: AdapterReceipt | None
) -> EvidenceError | None:
    """Find a file that is not as its last receipt left it. One that never had a receipt must at least be committed."""
    head = workspace.repo.head()
    approved: dict[str, str | None] = dict(last.regime.files) if last else {}
    approved |= {path: step.after for path, step in store.last_steps(receipts).items()}
    for path in source.governed:
        expected = approved[path] if path in approved else digest_of(head, path)
        if expected == digest_of(workspace.disk, path):
            continue
        since = "its last receipt" if path in approved else "the last commit"
        if workspace.repo.uncommitted([path]):
            command = f"ratchet fix {shlex.quote(source.name)} --worktree"
        else:
            command = "ratchet adopt --reason TEXT"
        return EvidenceError(f"{path} differs from {since}.", f"{command}, or run it with --unapproved")
    return None


def _approved_scores(
    catalog: Catalog, workspace: Workspace, name: str, receipt: AdapterReceipt | None, *, is_new_delivery: bool
) -> list[SourceScore]:
    if receipt and receipt.after:
        return [scores[name] for scores in (receipt.after.sources, receipt.after.samples) if name in scores]
    if is_new_delivery:
        # An adapter with no receipt has no approved yield, so its configured file stands in.
        return [evaluate(SourceSet({name: catalog.source(name, workspace.disk)}), gold=None).sources[name]]
    return []


def _require_no_drift(conversion: Conversion, approved: list[SourceScore], points: float) -> None:
    records = conversion.counts.records
    if not records:
        raise DriftError("The delivery has no records.")
    fields = conversion.fields
    falls = [
        f"{field} produces {fields[field].produced / records:.0%} of {records:,} records"
        f" ({fields[field].failed:,} failed, {fields[field].empty:,} empty) against {share:.0%} approved"
        for field, share in drifted_fields(fields, records, approved, points).items()
    ]
    if falls:
        raise DriftError(f"The delivery has drifted: {'; '.join(falls)}.")


def _require_safe_outputs(catalog: Catalog, source: Source, outputs: list[Path]) -> None:
    """An output takes the place of whatever is there, and a partner's file is rarely in git."""
    paths = [path.resolve() for path in outputs]
    if len(set(paths)) < len(paths):
        raise InputError("--output and --rejects name the same file.", "give each its own")
    patterns = _partner_patterns(catalog, source)
    existing = {Path(match).resolve() for pattern in patterns for match in glob.glob(pattern, recursive=True)}  # noqa: PTH207
    for path in paths:
        would_match = any(len(path.parts) == len(Path(pattern).parts) and path.match(pattern) for pattern in patterns)
        if path in existing or would_match:
            raise InputError(f"{path} is a partner's file, or would be read as one.", "write somewhere else")
        if path.is_relative_to(catalog.root):
            relative = path.relative_to(catalog.root).as_posix()
            if catalog.protection.write.match(relative):
                raise InputError(f"{path} is protected.", "write somewhere else")


def _partner_patterns(catalog: Catalog, source: Source) -> list[str]:
    patterns = [glob.escape(file.location) for file in source.data.files]
    for entry in catalog.config.sources.values():
        with suppress(SetupError):
            location = locate(entry.path, catalog.root)
            patterns += [location, glob.escape(location)]
    return [pattern for pattern in patterns if not is_url(pattern)]
