"""A text file as pieces of UTF-8 that end where lines do."""

import codecs
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import NamedTuple

from ratchet.readers import limits
from ratchet.readers.options import Layout
from ratchet.readers.packing import Unpacked, unpack
from ratchet.workspace.errors import DriftError

ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
ENCODINGS += ["cp1252", "cp1250", "cp1251", "cp932", "gb18030"]
WESTERN_FAVOUR = 2
"""Windows-1252 is what Excel writes in western Europe and the Americas, and few accents cannot tell it from 1250."""
SURE = 0.05
EVIDENCE_BYTES = 1 << 18
PADDING = b"\0\x1a"


def name_encoding(path: Path) -> str:
    return _guess(_evidence(path))[0]


def _guess(data: bytes) -> tuple[str, float]:
    import chardet

    answers = chardet.detect_all(data, ignore_threshold=True, max_bytes=len(data), include_encodings=ENCODINGS)
    named = [(codecs.lookup(answer["encoding"] or "utf-8").name, answer["confidence"]) for answer in answers]
    name, confidence = max(named, key=lambda pair: pair[1] * (WESTERN_FAVOUR if pair[0] == "cp1252" else 1))
    return "utf-8" if name in ("ascii", "utf-8-sig") else name, confidence


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")


def _evidence(path: Path) -> bytes:
    """The part of a file that tells encodings apart: its first lines that are not ASCII, however far down."""
    with unpack(path) as source:
        start = block = source.stream.read(EVIDENCE_BYTES)
        if _is_wide(start):
            return start
        lines: list[bytes] = []
        while block and len(lines) < 200:
            block += source.stream.readline(limits.LINE_BYTES)
            if not block.isascii():
                lines += [line for line in block.splitlines() if not line.isascii()]
            block = source.stream.read(EVIDENCE_BYTES)
    return b"\n".join(lines) or start[:1000] or b"\n"


def _is_wide(start: bytes) -> bool:
    first = start[:200].rstrip(PADDING)
    return start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or first.count(0) > len(first) / 5


def check_encoding(path: Path, layout: Layout, *, thorough: bool) -> None:
    """Nearly any bytes decode in a legacy encoding, so a change to Unicode would garble without an error."""
    name = codecs.lookup(layout.encoding).name
    with unpack(path) as source:
        wide = _is_wide(source.stream.read(200))
    fits = wide == name.startswith(("utf-16", "utf-32"))
    if fits and not wide and (thorough or not is_unicode(name)) and not (data := _evidence(path)).isascii():
        lines = data.split(b"\n")
        in_utf8 = sum(line.decode(errors="ignore").encode() == line for line in lines) > len(lines) / 2
        if in_utf8 and not is_unicode(name):
            raise _other_encoding(f"{path.name} holds UTF-8 text, which would be garbled as {layout.encoding}.")
        fits = in_utf8 == is_unicode(name)
        if fits and layout.guessed:
            other, confidence = _guess(data)
            fits = confidence < SURE or data.decode(other, "replace") == data.decode(name, "replace")
    if not fits:
        raise _other_encoding(f"{path.name} is not in the encoding {layout.encoding}.")


def _other_encoding(cause: str) -> DriftError:
    return DriftError(cause, "give its encoding with --read encoding=NAME")


def undecodable(name: str, encoding: str, line: int) -> DriftError:
    return _other_encoding(f"Line {line} of {name} is not in the encoding {encoding}.")


def decode(name: str, piece: bytes, line: int) -> str:
    """`line` is the number of the piece's first line."""
    try:
        return piece.decode()
    except UnicodeDecodeError as error:
        raise undecodable(name, "utf-8", line + piece.count(b"\n", 0, error.start)) from None


End = Callable[[bytes, bytes], int]
"""Where to cut a block, given what is left of the one before. 0 asks for more."""


class Piece(NamedTuple):
    data: bytes
    progress: float
    last: bool = False


def last_line_end(rest: bytes, block: bytes) -> int:
    # A CR at the very end may be half of a CRLF.
    return block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1


def pieces(
    path: Path, encoding: str, size: int, end: End = last_line_end, *, peek: bool = True
) -> Generator[Piece, None, None]:
    """UTF-8 is passed on unchecked, for its parser to check. `peek` says that `end` needs only the end of a block."""
    rest, mark, uncut = b"", codecs.BOM_UTF8, False
    with unpack(path) as source:
        if peek and source.stream is source.file and _is_utf8(encoding):
            for block in _measured(source, size, end):
                yield Piece(block.removeprefix(mark), source.progress)
                mark = b""
        for block in _as_utf8(path.name, iter(lambda: source.stream.read(size), b""), encoding):
            # A small file stays in one piece.
            if mark and len(block) < size // 8:
                rest, mark, uncut = block.removeprefix(mark), b"", True
                continue
            block, mark = block.removeprefix(mark), b""
            if uncut:
                rest, block = b"", rest + block
            overlong = len(block) > limits.LINE_BYTES
            cut = (last_line_end if overlong else end)(rest, block)
            if uncut := not cut:
                if overlong:
                    raise limits.exceeded(path.name, f"has a line of more than {limits.LINE_BYTES:,} bytes")
                rest += block
            else:
                yield Piece(b"".join((rest, memoryview(block)[:cut])), source.progress)
                rest = block[cut:]
    yield Piece(rest.rstrip(PADDING), 1.0, last=True)


def _measured(source: Unpacked, size: int, end: End) -> Iterator[bytes]:
    """All but the last blocks of a plain file. To look for the cut before reading saves copying each block."""
    file, window = source.file, min(size // 2, EVIDENCE_BYTES)
    while (start := file.tell()) + 2 * size <= source.size:
        file.seek(start + size - window)
        cut = end(b"", file.read(window))
        file.seek(start)
        if not cut:
            return
        yield file.read(size - window + cut)


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name == "utf-8"


def _as_utf8(name: str, blocks: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    if _is_utf8(encoding):
        yield from blocks
        return
    line = 1
    try:
        for text in codecs.iterdecode(blocks, encoding):
            yield text.encode()
            line += text.count("\n")
    except UnicodeError as error:
        before = error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise undecodable(name, encoding, line + before) from None
