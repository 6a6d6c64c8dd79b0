"""Names the kinds of file that partners send and Ratchet does not read, so that none is taken for delimited text."""

import re

from ratchet.readers.file_format import FileStart
from ratchet.workspace.errors import InputError

SIGNATURES = {
    "a PDF document": rb"\s*%PDF-",
    "a Word document": (
        rb"PK\x03\x04(?!.*xl/workbook).*word/document"
        rb"|\xd0\xcf\x11\xe0(?!.*W\0o\0r\0k\0b).*W\0o\0r\0d\0D\0o\0c"
    ),
    "a PowerPoint presentation": rb"PK\x03\x04(?!.*xl/workbook).*ppt/(presentation|slides)",
    "an OpenDocument text or presentation": rb"PK\x03\x04.{26}mimetype.{0,40}opendocument\.(text|presentation)",
    "an Apple Numbers or Pages document": rb"PK\x03\x04.*Index/Document\.iwa",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP|\0.{3}ftyp(hei|avif)",
    "an SQLite database": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard (Jet|ACE) DB",
    "a dBase file": rb"[\x03\x04\x30-\x32\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f].{8}\0\0.{18}\w[\w\0]{9}\0[A-Z]",
    "a SAS data set": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB",
    "an SPSS data set": rb"\$FL[23]@",
    "a Stata data set": rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0",
    "an R data file": rb"RD[AX][23]\n[AX]\n|X\n\0\0\0",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02]",
    "an Avro file": rb"Obj\x01",
    "an ORC file": rb"ORC[\0-\x08\x0a-\x1f].{0,200}\0",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1\0|\xff{4}.{2}\0\0",
    "a 7z archive": rb"7z\xbc\xaf",
    "a rar archive": rb"Rar!\x1a",
    "a tar archive": rb".{257}ustar(  )?\0",
    "encrypted with PGP": rb"\x85[\x01\x02].\x03|\x8c\x0d\x04|\x84[\x5e\x8c]\x03|\xc1(\x5e|[\xc0\xc1].)\x03",
}
"""These match a file's first bytes. Libraries of signatures lack half of them, and take `BM,` or `From,` for one."""

WEB_PAGE = {
    "a web page with no table, such as an error or a sign-in page": (
        rb"(?i)(?:<!--.*?-->\s*)*+<(!doctype html|html|head|body|h1|div|script|meta|br|title)\b"
    )
}
TEXT_SIGNATURES = {
    "an RTF document": rb"\{\\rtf",
    "an OFX or QFX statement": rb"OFXHEADER:|<OFX>",
    "a QIF statement": rb"(?i)!(Type:|Account\s|Option:)",
    "an MT940 statement": rb"\{1:F\d\d|([^\n]*\n){0,5}:20:[^\n]*\n(:21:[^\n]*\n)?:25:",
    "a BAI2 statement": rb"01,[^\n]*/\s*\n02,[^\n]*/\s*\n03,",
    "an EDIFACT message": rb"UNA:\+|UNB\+UNO|UNH\+\w+\+[A-Z]{6}:",
    "an X12 message": rb"ISA(\W)\d\d\1",
    "an HL7 message": rb"\x0b?(MSH|FHS|BHS)\|\^~",
    "a vCard file": rb"(?i)BEGIN:VCARD",
    "an iCalendar file": rb"(?i)BEGIN:VCALENDAR",
    "encrypted or signed with PGP": rb"-----BEGIN PGP",
    "a SYLK or DIF spreadsheet": rb"ID;P[^\n]*\n[A-Z];[A-Z]|TABLE\r?\n0,1\r?\n",
    "text with the ASCII record separator for line ends": rb"[ -~]+(\x1f[ -~]*)+\x1e",
    "an SQL dump": (
        rb"(?i)(?:(?:--|\\)[^\n]*\n|/\*.*?\*/;?|\s)*+"
        rb"((CREATE|DROP) (TABLE|DATABASE|SCHEMA) [^\n,]*[(;\n]|INSERT INTO \S+\s+(\(|VALUES)"
        rb"|SET [\w@.]+ ?=|SET NAMES |PRAGMA \w+ ?=|BEGIN( TRANSACTION)?;\s|USE \S+(;\s|\s+GO\b))"
    ),
    "YAML": (
        rb"(?:#[^\n]*\n|---\s|%YAML[^\n]*\n|\s)*+([\w-]+:( [^\n,;\t\r]*)?\r?\n\s*){0,20}"
        rb"(-\s+[\w\"' -]{1,40}: [^\n]*\n +[\w\"' -]{1,40}:\s|- \{\w+: |[\w-]+:\r?\n +[\w-]+: [^\n]*\n +[\w-]+:)"
    ),
    "a list of settings, such as YAML or INI": (
        rb"(?:(?:[A-Za-z][\w .-]{0,40}(?:: |=)[^\n,;\t]*|\[[\w .-]+\]\r?)\n\s*){4,}+[^\n,;\t]*\Z"
    ),
    "an error message from a server": (
        rb"(?i)HTTP/[\d.]+ [45]\d\d"
        rb"|((error:? )?[45]\d\d:? [a-z ]+|access denied|unauthorized|forbidden|not found|.{0,20}server error)\.?\s*\Z"
    ),
}
"""These match the start of the text. `--read format=csv` reads such a file all the same."""

MAX_SEARCHED_BYTES = 1 << 15
CONTROL_BYTES = bytes([*range(2, 8), *range(14, 26)])
NEXT_STEP = "ask the partner for CSV, xlsx, JSON, XML or Parquet"


def check_signature(name: str, start: FileStart) -> None:
    """Raise InputError if the file is of a known kind that is not text."""
    # Compiling the patterns takes a while, and an ordinary text file does not need it.
    first = start.data[:300]
    if not first.isascii() or b"\0" in first or first.lstrip().startswith((b"%", b"HEADER", b"<", b"$", b"Obj")):
        _check_patterns(name, SIGNATURES, start.data)


def check_text(name: str, start: FileStart, *, is_expected: bool) -> None:
    """Raise InputError if a file that no format recognizes is not text, or is text of a known kind.

    If the adapter or the user says that it is a table, only a web page is refused.
    """
    if start.text.startswith(b"<"):
        _check_patterns(name, WEB_PAGE, start.text)
    if is_expected:
        return
    _check_patterns(name, TEXT_SIGNATURES, start.text[:MAX_SEARCHED_BYTES])
    first = start.data[:MAX_SEARCHED_BYTES]
    is_wide = first.startswith((b"\xff\xfe", b"\xfe\xff")) or first.count(0) > len(first) / 5
    if not is_wide and len(first.translate(None, CONTROL_BYTES)) < 0.97 * len(first):
        raise InputError(f"{name} is a binary or encrypted file, not a table that Ratchet reads.", NEXT_STEP)


def _check_patterns(name: str, patterns: dict[str, bytes], data: bytes) -> None:
    for kind, pattern in patterns.items():
        if re.match(pattern, data, re.DOTALL):
            raise InputError(f"{name} is {kind}, not a table that Ratchet reads.", NEXT_STEP)
