"""XML documents, whose repeated elements are the records."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from ratchet.readers.choices import Choice, TablesOffered, agreeing_with, offer_tables
from ratchet.readers.columns import Wanted
from ratchet.readers.file_format import FileFormat
from ratchet.readers.formats.xml.outline import NeedsWholeTree, Outline, read_outline, read_whole_tree
from ratchet.readers.formats.xml.records import RecordReader
from ratchet.readers.formats.xml.tables import has_parts, list_choices, split_step
from ratchet.readers.formats.xml.templates import check_lists
from ratchet.readers.layout import Layout
from ratchet.readers.nested import DOCUMENT_OPTIONS, check_orient
from ratchet.readers.statements import check_wrapper
from ratchet.readers.table import Table
from ratchet.workspace.errors import AmbiguityError, RatchetError
from ratchet.workspace.readings import Reading

ElementGroups = dict[str, list[Element]]


def open_xml(path: Path, layout: Layout, wanted: Wanted) -> Table:
    try:
        outline = read_outline(path, layout)
        # Neither a table nor a refusal holds until every part of the document is known to be what it seemed.
        try:
            table = _open(path.name, outline, layout)
        except (RatchetError, TablesOffered):
            check_lists(path.name, outline)
            raise
        check_lists(path.name, outline)
        return table
    except NeedsWholeTree:
        return _open(path.name, read_whole_tree(path, layout), layout)


def _open(name: str, outline: Outline, layout: Layout) -> Table:
    root = outline.root
    offer_tables(layout, lambda: _choices(name, outline, layout))
    path = layout.records or _find_records(name, root)
    has_names = check_orient(layout, ("records", "names")) == "names"
    table = RecordReader(name, outline, path, has_names=has_names).read().table()
    if path.count("/") == 1:
        headers = [column.header for column in table.columns]
        tag = split_step(path.partition("/")[2])[0]
        members = {child.tag: child.text for child in root if not has_parts(child) and child.tag != tag}
        check_wrapper(name, members | root.attrib, headers, table.height, layout)
    table.detected = {"records": path}
    return table


def _levels(root: Element) -> Iterator[ElementGroups]:
    """Yield the elements at each depth, grouped by path."""
    level = {root.tag: [root]}
    while level:
        yield level
        below = defaultdict(list)
        for path, elements in level.items():
            for element in elements:
                for child in element:
                    below[f"{path}/{child.tag}"].append(child)
        level = below


def _choices(name: str, outline: Outline, layout: Layout) -> list[Choice]:
    """Return the tables to choose from, or none if there is only the one that is read anyway."""
    choices = agreeing_with(layout, list_choices(outline.root, {}))
    if not choices or (len(choices) == 1 and "orient" not in choices[0].options):
        return []
    return agreeing_with(layout, list_choices(outline.root, check_lists(name, outline)))


def _find_records(name: str, root: Element) -> str:
    """Return the path of the outermost tag that repeats and has children or attributes."""
    for level in _levels(root):
        paths = [path for path, elements in level.items() if len(elements) > 1 and any(map(has_parts, elements))]
        if len(paths) > 1:
            raise AmbiguityError(
                f"{name} is ambiguous: {' and '.join(map(repr, paths[:5]))} may each be its records.",
                f"choose one, as in --read {shlex.quote(f'records={paths[0]}')}",
                [Reading(f"the elements at {path!r}", {"records": path}) for path in paths],
            )
        if paths:
            return paths[0]
    return _unwrap(root)


def _unwrap(root: Element) -> str:
    """Go down through the wrappers of a document that holds a list of bare values, or a single record."""
    path = root.tag
    element = root
    while len(element) == 1 and has_parts(element[0]):
        element = element[0]
        path += f"/{element.tag}"
    if len(element) > 1 and len({child.tag for child in element}) == 1:
        return f"{path}/{element[0].tag}"
    return path


FORMAT = FileFormat(
    name="xml",
    title="XML",
    open=open_xml,
    options={"encoding": str.upper, **DOCUMENT_OPTIONS},
    loads_whole=True,
)
