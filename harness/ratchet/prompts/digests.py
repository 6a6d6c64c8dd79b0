"""The digests by which receipts, the ledger and the cache name things. They are stored, so they must not change."""

import json

from ratchet.workspace.files import sha256


def json_digest(*values: object) -> str:
    """Return the SHA-256 of the values as canonical JSON."""
    return sha256(json.dumps(values, sort_keys=True, separators=(",", ":"), default=str).encode())


def short_digest(*values: object) -> str:
    return json_digest(*values)[:16]


def text_digest(text: str) -> str:
    return sha256(text.encode(errors="replace"))
