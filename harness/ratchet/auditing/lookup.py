"""The partner values that a receipt points at, and does not hold."""

from collections.abc import Sequence
from contextlib import suppress

from ratchet.auditing.past import Past
from ratchet.receipts.statement import Receipt
from ratchet.workspace.errors import RatchetError
from ratchet.workspace.models import Frozen
from ratchet.workspace.workspace import Workspace


class Lookup(Frozen):
    field: str
    record: int
    input: str | None


def look_up(workspace: Workspace, receipts: Sequence[Receipt], receipt: Receipt) -> list[Lookup]:
    """The traced cells, where the very file that was scored is at hand. A receipt keeps only their record numbers."""
    found = []
    with suppress(RatchetError), Past.of(workspace, receipts, workspace.cache) as past:
        catalog, files = past.catalog(receipt), past.files(receipt, after=True)
        for row in receipt.trace:
            deliveries = (receipt.regime.samples if row.in_sample else receipt.regime.data).get(row.source, [])
            if row.record is not None and deliveries:
                first = catalog.source(row.source, files, past.data(row.source, deliveries)).tallies[row.field].first
                found += [Lookup(field=row.field, record=first.record, input=first.value)] if first else []
    return found
