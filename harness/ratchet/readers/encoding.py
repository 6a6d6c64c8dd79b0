"""Detects the encoding of a text file, and checks later deliveries against it."""

import codecs
from pathlib import Path

from ratchet.readers import limits
from ratchet.readers.compression import decompress
from ratchet.readers.layout import Layout
from ratchet.readers.spelling import better_encodings
from ratchet.workspace.errors import DriftError

UNICODE_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
LEGACY_ENCODINGS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030"]
CP1252_WEIGHT = 2
"""Windows-1252 is what Excel writes in western Europe and the Americas, and a few accents cannot tell it from 1250."""
MIN_CONFIDENCE = 0.05
"""Below this, chardet's answer is not taken as a sign that the encoding has changed."""
BLOCK_BYTES = 1 << 18
SAMPLE_LINES = 200
PADDING = b"\0\x1a"
"""Old systems end a file with NULs or Ctrl-Z."""


def detect_encoding(path: Path) -> str:
    encoding, _ = _guess(_sample(path))
    return encoding


def looks_garbled(path: Path, encoding: str) -> bool:
    """Tell whether another code page gives real words where this one does not."""
    return not is_unicode(encoding) and bool(better_encodings(_sample(path), encoding))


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
    if better := better_encodings(sample, layout.encoding):
        raise DriftError(
            f"{name} is not in the encoding {layout.encoding}, which garbles its words. It may be in {better[0]}.",
            f"give its encoding with --read encoding=NAME or, if {layout.encoding} is right, "
            "use --read unchecked=encoding",
        )
    if layout.guessed:
        other, confidence = _guess(sample)
        if confidence >= MIN_CONFIDENCE and sample.decode(other, "replace") != sample.decode(
            layout.encoding, "replace"
        ):
            raise _mismatch_error(name, layout.encoding)


def _guess(sample: bytes) -> tuple[str, float]:
    """Return the likeliest encoding, and chardet's confidence in it. The spelling of the words can overrule it."""
    encoding, confidence = _ask_chardet(sample, UNICODE_ENCODINGS + LEGACY_ENCODINGS)
    if is_unicode(encoding) or not (better := better_encodings(sample, encoding)):
        return encoding, confidence
    likeliest, confidence = _ask_chardet(sample, better)
    return (likeliest, confidence) if likeliest in better else (better[0], 0.0)


def _ask_chardet(sample: bytes, encodings: list[str]) -> tuple[str, float]:
    import chardet  # noqa: PLC0415 - slow to import, and a pinned Unicode encoding does not need it

    answers = chardet.detect_all(sample, ignore_threshold=True, max_bytes=len(sample), include_encodings=encodings)
    guesses = [(codecs.lookup(answer["encoding"] or "utf-8").name, answer["confidence"]) for answer in answers]
    encoding, confidence = max(guesses, key=_weighted_confidence)
    if encoding in ("ascii", "utf-8-sig"):
        encoding = "utf-8"
    return encoding, confidence


def _weighted_confidence(guess: tuple[str, float]) -> float:
    encoding, confidence = guess
    return confidence * CP1252_WEIGHT if encoding == "cp1252" else confidence


def _sample(path: Path) -> bytes:
    """Return the part of a file that tells encodings apart: its first lines that are not ASCII, however far down."""
    with decompress(path) as content:
        start = block = content.stream.read(BLOCK_BYTES)
        if _is_wide(start):
            return start
        lines: list[bytes] = []
        while block and len(lines) < SAMPLE_LINES:
            block += content.stream.readline(limits.MAX_LINE_BYTES)
            if not block.isascii():
                lines += [line for line in block.splitlines() if not line.isascii()]
            block = content.stream.read(BLOCK_BYTES)
    # chardet raises an error if it is given nothing.
    return b"\n".join(lines) or start[:1000] or b"\n"


def _is_wide(start: bytes) -> bool:
    """Tell whether a file begins as UTF-16 and UTF-32 do: with their byte-order mark, or with many NULs."""
    first = start[:200].rstrip(PADDING)
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or first.count(0) > len(first) / 5


def _is_mostly_utf8(sample: bytes) -> bool:
    lines = sample.split(b"\n")
    valid = sum(line.decode(errors="ignore").encode() == line for line in lines)
    return valid > len(lines) / 2


def _mismatch_error(subject: str, encoding: str) -> DriftError:
    return _encoding_error(f"{subject} is not in the encoding {encoding}.")


def _encoding_error(cause: str) -> DriftError:
    return DriftError(cause, "give its encoding with --read encoding=NAME")
