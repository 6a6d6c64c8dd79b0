"""Gives the text of a web page, in the charset that it states or else the layout's. It may be wrapped as MHTML."""

import codecs
import re
from pathlib import Path

from ratchet.readers import text
from ratchet.readers.compression import read_all
from ratchet.readers.encoding import check_encoding, detect_encoding, is_unicode
from ratchet.readers.formats.signatures import is_mhtml
from ratchet.readers.layout import Layout

CHARSET = rb"""(?i)<(?:meta[^>]+charset|\?xml[^>]+encoding)\s*=\s*["']?([\w-]+)"""


def detect_charset(path: Path, layout: Layout) -> dict[str, object]:
    """Guess the encoding of a page that does not state it, unless the user has."""
    data = read_all(path)
    if layout.encoding != "utf-8" or is_mhtml(data) or _stated_encoding(data):
        return {}
    encoding = detect_encoding(path)
    return {"encoding": encoding, "guessed": not is_unicode(encoding)}


def decode_page(path: Path, data: bytes, layout: Layout) -> str:
    if not is_mhtml(data):
        if not _stated_encoding(data):
            check_encoding(path, layout, thorough=False)
        return _decode(path.name, data, _stated_encoding(data), layout)

    import email  # noqa: PLC0415 - slow to import, and few files need it

    pages = []
    for part in email.message_from_bytes(data.lstrip()).walk():
        if part.get_content_type() == "text/html" and isinstance(page := part.get_payload(decode=True), bytes):
            stated = _codec(part.get_content_charset() or "", page) or _stated_encoding(page)
            pages.append(_decode(path.name, page, stated, layout))
    return "".join(pages)


def _decode(name: str, data: bytes, stated: str | None, layout: Layout) -> str:
    is_overridden = layout.encoding != "utf-8" and not layout.guessed and not is_unicode(layout.encoding)
    encoding = stated if stated and not (is_overridden and not _is_utf8(data)) else layout.encoding
    return text.decode(name, data, 1, encoding).removeprefix("\ufeff")


def _stated_encoding(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    stated = re.search(CHARSET, data[:4096])
    return _codec(stated[1].decode(), data) if stated else None


def _codec(charset: str, data: bytes) -> str | None:
    """Return the codec for a page that states this charset, or None if it is unknown."""
    try:
        "a".encode(charset)
    except (LookupError, ValueError):
        return None
    name = codecs.lookup(charset).name
    # Templates state one charset whatever is put into them, and no other text passes for UTF-8 by chance.
    if name.startswith("utf") or _is_utf8(data):
        return "utf-8"
    # Browsers take these names for their larger successors, and so pages rely on that.
    return {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932"}.get(name, name)


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data
