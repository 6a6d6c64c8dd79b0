"""Examples as a pending change keeps them, so that it is approved on the same ones whatever becomes of their file."""

import zlib
from base64 import b64decode, b64encode

from pydantic_core import from_json, to_json

from ratchet.adapters.examples.example import Example, Examples
from ratchet.core.change import KeptExamples
from ratchet.workspace.errors import InputError
from ratchet.workspace.files import sha256


def pack(examples: Examples) -> KeptExamples:
    content = to_json([(one.number, one.values, one.items, one.empty_maps) for one in examples.records])
    packed = b64encode(zlib.compress(content, level=1)).decode()
    return KeptExamples(name=examples.name, sha256=examples.sha256 or sha256(content), packed=packed)


def unpack(kept: KeptExamples) -> Examples:
    try:
        rows = from_json(zlib.decompress(b64decode(kept.packed)))
    except (ValueError, zlib.error):
        raise InputError("The examples of the pending change are damaged.", "reject it, and start again") from None
    return Examples(kept.name, [Example(*row) for row in rows], kept.sha256)
