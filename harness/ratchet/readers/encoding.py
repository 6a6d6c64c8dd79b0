"""Detects the encoding of a text file, and checks later deliveries against it."""

import codecs
import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from ratchet.readers import limits
from ratchet.readers.compression import decompress
from ratchet.readers.layout import Layout
from ratchet.workspace.errors import DriftError

ENCODINGS = [
    *["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"],
    *["cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "iso-8859-2", "mac-roman"],
    *["cp932", "cp949", "gb18030", "big5"],
]
COMMONEST_ENCODING = "cp1252"
MAX_ENCODINGS_OFFERED = 4
MAX_CELLS_OFFERED = 3
MIN_CONFIDENCE = 0.02
MIN_ADVANTAGE = 2
"""An encoding has plainly changed only if chardet is so confident of another, and so many times more than of it."""
BLOCK_BYTES = 1 << 18
SAMPLE_BYTES = 1 << 14
PADDING = b"\0\x1a"
"""Old systems end a file with NULs or Ctrl-Z."""


def detect_encoding(path: Path) -> str:
    import chardet  # noqa: PLC0415 - slow to import, and a pinned Unicode encoding does not need it

    data = _sample(path)
    answer = chardet.detect(data, max_bytes=len(data), include_encodings=ENCODINGS)["encoding"]
    encoding = codecs.lookup(answer or "ascii").name
    return "utf-8" if encoding in ("ascii", "utf-8-sig") else encoding


def looks_garbled(path: Path, encoding: str) -> bool:
    """Tell whether the file is plainly in another code page."""
    return not is_unicode(encoding) and _likelier_encoding(_sample(path), encoding) is not None


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")


def check_encoding(path: Path, layout: Layout, *, thorough: bool) -> None:
    """Raise DriftError if the file is not in the layout's encoding.

    Nearly any bytes decode in a legacy encoding, so a change from one would garble text without an error.
    UTF-8 fails by itself as it is read. `thorough` checks it beforehand, for a caller that has other layouts to try.
    """
    encoding = codecs.lookup(layout.encoding).name
    with decompress(path) as content:
        is_wide = _is_wide(content.stream.read(200))
    if is_wide != encoding.startswith(("utf-16", "utf-32")):
        raise _mismatch_error(path.name, layout.encoding)
    if not is_wide and (thorough or not is_unicode(encoding)):
        _check_sample(path.name, _sample(path), layout)


def undecodable_error(name: str, encoding: str, line: int) -> DriftError:
    return _mismatch_error(f"Line {line} of {name}", encoding)


def _check_sample(name: str, sample: bytes, layout: Layout) -> None:
    if sample.isascii():
        return
    is_utf8 = _is_mostly_utf8(sample)
    if is_utf8 and not is_unicode(layout.encoding):
        raise _encoding_error(f"{name} holds UTF-8 text, which would be garbled as {layout.encoding}.")
    if not is_utf8 and is_unicode(layout.encoding):
        raise _mismatch_error(name, layout.encoding)
    if is_utf8 or "encoding" in layout.unchecked:
        return
    if likelier := _likelier_encoding(sample, layout.encoding):
        raise DriftError(
            f"{name} is not in the encoding {layout.encoding}, which garbles its words. It may be in {likelier}.",
            f"give its encoding with --read encoding=NAME or, if {layout.encoding} is right, "
            "use --read unchecked=encoding",
        )


def likely_encodings(path: Path) -> dict[str, list[str]]:
    """Return the likeliest encodings that spell a file differently, each with some of its cells. Unicode has none."""
    detected = detect_encoding(path)
    if is_unicode(detected):
        return {}
    cells = _cells_beyond_ascii(_sample(path))
    spellings: dict[tuple[str, ...], str] = {}
    for name in [detected, COMMONEST_ENCODING, *(answer["encoding"] for answer in _rank_encodings(cells, detected))]:
        with suppress(UnicodeDecodeError):
            if name and not is_unicode(name):
                spellings.setdefault(tuple(cell.decode(name) for cell in cells), codecs.lookup(name).name)
    texts = list(spellings)[:MAX_ENCODINGS_OFFERED]
    # The cells that tell most of these encodings apart come first.
    rows = sorted(zip(*texts, strict=True), key=lambda row: -len(set(row)))[:MAX_CELLS_OFFERED]
    return {spellings[text]: [row[position] for row in rows] for position, text in enumerate(texts)}


def _cells_beyond_ascii(sample: bytes) -> list[bytes]:
    return list(dict.fromkeys(cell for cell in re.split(rb'[,;\t\r\n"]|  +', sample) if not cell.isascii()))


def _rank_encodings(cells: list[bytes], pinned: str) -> list[Any]:
    """Return chardet's answers for these cells alone, because its confidence falls with the share of ASCII."""
    import chardet  # noqa: PLC0415 - slow to import, and a pinned Unicode encoding does not need it

    sample = b"\n".join(cells) + b"\n"
    with warnings.catch_warnings(action="ignore"):  # chardet warns of a codec that it does not know.
        return chardet.detect_all(
            sample, ignore_threshold=True, max_bytes=len(sample), include_encodings=[*ENCODINGS, pinned]
        )


def _likelier_encoding(sample: bytes, pinned: str) -> str | None:
    """Return an encoding that gives other text than the pinned one does, if that text is much the likelier."""
    cells = _cells_beyond_ascii(sample)
    sample = b"\n".join(cells) + b"\n"
    answers = _rank_encodings(cells, pinned)
    best = answers[0]
    if best["encoding"] is None or best["confidence"] < MIN_CONFIDENCE:
        return None
    text = sample.decode(pinned, "replace")
    for answer in answers:
        is_close = answer["confidence"] * MIN_ADVANTAGE >= best["confidence"]
        if is_close and sample.decode(answer["encoding"] or pinned, "replace") == text:
            return None
    return codecs.lookup(best["encoding"]).name


def _sample(path: Path) -> bytes:
    """Return all of a small file. Of a large one, return the first lines that are not ASCII, however far down."""
    with decompress(path) as content:
        start = block = content.stream.read(BLOCK_BYTES)
        if _is_wide(start):
            return start
        sample = b""
        while len(start) == BLOCK_BYTES and block and len(sample) < SAMPLE_BYTES:
            block += content.stream.readline(limits.MAX_LINE_BYTES)
            if not block.isascii():
                sample += b"".join(line for line in block.splitlines(keepends=True) if not line.isascii())
            block = content.stream.read(BLOCK_BYTES)
    # chardet raises an error if it is given nothing.
    return (sample or start).rstrip(PADDING) or b"\n"


def _is_wide(start: bytes) -> bool:
    """Tell whether a file begins as UTF-16 and UTF-32 do: with their byte-order mark, or with many NULs."""
    first = start[:200].rstrip(PADDING)
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or first.count(0) > len(first) / 5


def _is_mostly_utf8(sample: bytes) -> bool:
    lines = [line for line in sample.splitlines() if not line.isascii()]
    valid = sum(line.decode(errors="ignore").encode() == line for line in lines)
    return valid > len(lines) / 2


def _mismatch_error(subject: str, encoding: str) -> DriftError:
    return _encoding_error(f"{subject} is not in the encoding {encoding}.")


def _encoding_error(cause: str) -> DriftError:
    return DriftError(cause, "give its encoding with --read encoding=NAME")
