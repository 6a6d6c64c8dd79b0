"""Tells a version of a file that a squash or a rebase has dropped from one that a receipt makes up."""

from collections import Counter
from collections.abc import Iterator

from ratchet.core.audit.archive import Archive, MissingInputError
from ratchet.core.receipts.receipt import Receipt
from ratchet.core.receipts.store import receipt_path
from ratchet.workspace.errors import SetupError
from ratchet.workspace.files import Files


def unexplained_versions(archive: Archive, base: Files, receipt: Receipt) -> Iterator[str]:
    """Name each version that an approval was scored on, that cannot be found, and that no history can have dropped."""
    if receipt.status != "approved":
        return
    named = [*archive.files_before(receipt).digests.items(), *archive.files_after(receipt).digests.items()]
    for path, digest in dict.fromkeys(named):
        if _is_missing(archive, path, digest) and not _may_be_dropped(archive, base, receipt, path, digest):
            yield f"It names {path} at SHA-256 {digest[:12]}, which no commit has and no squash or rebase explains."


def _is_missing(archive: Archive, path: str, digest: str) -> bool:
    try:
        archive.content(path, digest)
    except MissingInputError:
        return True
    except SetupError:
        # A shallow clone cannot tell.
        return False
    return False


def _may_be_dropped(archive: Archive, base: Files, receipt: Receipt, path: str, digest: str) -> bool:
    """A version drops out of history only where some other change to the same file meets it."""
    if all(step.path != path for step in receipt.steps):
        # A person may edit a schema or gold without a receipt, so any change to the file could be that one.
        versions = archive.blobs.get(path, [])
        if len(versions) > 1 or (versions and base.read(path) is None):
            return True
    steps = [(other, step) for other in archive.receipts for step in other.steps if step.path == path]
    for other, step in steps:
        is_later = (other.sequence or 0) > (receipt.sequence or 0)
        if other.id != receipt.id and (is_later or step.after == digest):
            return True
    # After a rebase, one of the branch's steps starts from the same version as a step that it was put on top of.
    starts = Counter(step.before for _, step in steps)
    return any(starts[step.before] > 1 for other, step in steps if base.read(receipt_path(other.id)) is None)
