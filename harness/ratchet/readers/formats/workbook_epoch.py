"""Tells from which year a workbook counts days. A number that has no date format does not show that itself."""

import io
import re
import zipfile
from pathlib import Path

from ratchet.readers.compression import ZIP_SIGNATURE, read_all
from ratchet.readers.formats import workbook_ods, workbook_xlsb, workbook_xlsx
from ratchet.readers.formats.signatures import XLS_SIGNATURE

IN_XLS = rb"\x22\0\x02\0\x01\0(?:\x0e\0|\xda\0|\xb7\x01)\x02\0"
"""This matches the DATEMODE record, and the start of one that may follow it."""
IN_XML = rb"<(?:\w+:)?Date1904\b"
IN_MEMBERS = {
    workbook_xlsx.BOOK: rb"""date1904=["'](?:1|true)""",
    workbook_ods.CONTENT: rb"""null-date [^>]*date-value=["']1904""",
}


def counts_from_1904(path: Path) -> bool:
    data = read_all(path)
    if not data.startswith(ZIP_SIGNATURE):
        return re.search(IN_XLS if data.startswith(XLS_SIGNATURE) else IN_XML, data) is not None
    archive = zipfile.ZipFile(io.BytesIO(data))
    members = archive.namelist()
    if workbook_xlsb.BOOK in members:
        return workbook_xlsb.counts_from_1904(archive)
    return any(re.search(sign, archive.read(member)) for member, sign in IN_MEMBERS.items() if member in members)
