"""XML documents, whose repeated elements are the records."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ratchet.readers import limits
from ratchet.readers.columns import Wanted
from ratchet.readers.compression import read_all
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.layout import Layout
from ratchet.readers.nested import DOCUMENT_OPTIONS, Pairs, load_records
from ratchet.readers.statements import check_wrapper
from ratchet.readers.table import Table
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

ElementGroups = dict[str, list[Element]]
TagPath = tuple[str, ...]
"""The tags that lead from a record down to one of its elements."""


def is_xml(start: FileStart) -> bool:
    return start.text.startswith(b"<?xml")


def open_xml(path: Path, layout: Layout, wanted: Wanted) -> Table:
    root = _parse(path, layout)
    if layout.records is None:
        records_path, elements = _find_records(path.name, root)
    else:
        records_path = layout.records
        elements = _elements_at(path.name, root, records_path)
    # An element that repeats in any record is a list in all of them, so that its column has one form.
    lists: set[TagPath] = set()
    for element in elements:
        lists.update(_repeated_tags(element, ()))
    table = load_records(path.name, (_members(element, (), lists) for element in elements), typed=False)
    if records_path.count("/") == 1:
        headers = [column.header for column in table.columns]
        members = {child.tag: child.text for child in root if not _has_parts(child) and child.tag != elements[0].tag}
        check_wrapper(path.name, members | root.attrib, headers, table.height, layout)
    table.detected = {"records": records_path}
    return table


def _parse(path: Path, layout: Layout) -> Element:
    def refuse_entity(entity: str, *_: object) -> NoReturn:
        raise InputError(
            f"{path.name} relies on the XML entity {entity!r}, and entities are not expanded.",
            "ask the partner for an export without them",
        )

    content = read_all(path)
    limits.check_tree(path.name, len(content), limits.MAX_XML_BYTES, "XML", layout)
    builder = TreeBuilder()
    # Unless the adapter names another encoding, the document's own declaration decides.
    parser = expat.ParserCreate(None if layout.encoding == "utf-8" else layout.encoding)
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse_entity
    parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(content.lstrip(b" \t\r\n"), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not valid XML: {error}.", "ask the partner to send it again") from None
    del content  # The text of a large document need not stay in memory beside its tree.
    root = builder.close()
    _remove_namespaces(path.name, root)
    return root


def _remove_namespaces(name: str, root: Element) -> None:
    """Remove prefixes and declarations, which differ between exports of the same data. Check the depth on the way."""
    level = [root]
    depth = 1
    while level:
        limits.check_nesting(name, depth)
        children: list[Element] = []
        for element in level:
            if ":" in element.tag:
                element.tag = _local_name(element.tag)
            if attributes := element.items():
                element.attrib = {key: value for key, value in attributes if not key.startswith(("xmlns", "xsi:"))}
            if len(element):
                children.extend(element)
        level = children
        depth += 1


def _local_name(name: str) -> str:
    return name.rpartition(":")[2]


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


def _elements_at(name: str, root: Element, path: str) -> list[Element]:
    for level in _levels(root):
        if path in level:
            return level[path]
    raise DriftError(f"{name} has no elements at {path!r}.")


def _find_records(name: str, root: Element) -> tuple[str, list[Element]]:
    """Return the path and the elements of the outermost tag that repeats and has children or attributes."""
    for level in _levels(root):
        paths = [path for path, elements in level.items() if len(elements) > 1 and any(map(_has_parts, elements))]
        if len(paths) > 1:
            raise AmbiguityError(
                f"{name} is ambiguous: {' and '.join(map(repr, paths[:5]))} may each be its records.",
                f"choose one, as in --read {shlex.quote(f'records={paths[0]}')}",
            )
        if paths:
            return paths[0], level[paths[0]]
    return _unwrap(root)


def _unwrap(root: Element) -> tuple[str, list[Element]]:
    """Go down through the wrappers of a document that holds a list of bare values, or a single record."""
    path = root.tag
    element = root
    while len(element) == 1 and _has_parts(element[0]):
        element = element[0]
        path += f"/{element.tag}"
    if len(element) > 1 and len({child.tag for child in element}) == 1:
        return f"{path}/{element[0].tag}", list(element)
    return path, [element]


def _has_parts(element: Element) -> bool:
    return bool(len(element) or element.keys())


def _is_flat(element: Element) -> bool:
    """Tell whether all its children are bare text, each under a tag of its own."""
    bare_tags = {child.tag for child in element if not (len(child) or child.keys())}
    return len(bare_tags) == len(element)


def _children_by_tag(element: Element) -> ElementGroups:
    groups = defaultdict(list)
    for child in element:
        groups[child.tag].append(child)
    return groups


def _repeated_tags(element: Element, above: TagPath) -> Iterator[TagPath]:
    if _is_flat(element):
        return
    for tag, children in _children_by_tag(element).items():
        if len(children) > 1:
            yield (*above, tag)
        for child in children:
            if len(child):
                yield from _repeated_tags(child, (*above, tag))


def _members(element: Element, above: TagPath, lists: set[TagPath]) -> Pairs:
    """Return an element's attributes and children as an object. A record's own text goes under its tag."""
    pairs: list[tuple[str, Any]] = [(_local_name(key), value) for key, value in element.items()]
    if not above and (text := _text(element)):
        pairs.append((element.tag, text))
    if not lists and _is_flat(element):
        pairs += [(child.tag, child.text) for child in element]
        return tuple(pairs)
    for tag, children in _children_by_tag(element).items():
        tags = (*above, tag)
        if tags in lists:
            pairs.append((tag, [_list_item(child, tags, lists) for child in children]))
        else:
            pairs.append((tag, _text(children[0])))
            pairs.append((tag, _members(children[0], tags, lists)))
    return tuple(pairs)


def _list_item(element: Element, tags: TagPath, lists: set[TagPath]) -> Pairs | str | None:
    text = _text(element)
    members = _members(element, tags, lists)
    if members and text:
        return (*members, ("text", text))
    return members or text


def _text(element: Element) -> str | None:
    """Return an element's text. Markup within text gives its words, but indentation between children is not text."""
    if not len(element):
        return element.text
    own_text = (element.text or "") + "".join(child.tail or "" for child in element)
    return "".join(element.itertext()) if own_text.strip() else None


FORMAT = FileFormat(
    name="xml",
    title="XML",
    open=open_xml,
    recognizes=is_xml,
    extensions=(".xml",),
    options={"encoding": str.upper, **DOCUMENT_OPTIONS},
    loads_whole=True,
)
