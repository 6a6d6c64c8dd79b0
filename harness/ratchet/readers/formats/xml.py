"""XML documents, whose repeated elements are the records."""

import shlex
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, pairwise
from operator import add
from pathlib import Path
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ratchet.readers import limits
from ratchet.readers.choices import Choice, agreeing_with, offer_tables
from ratchet.readers.columns import Wanted
from ratchet.readers.compression import read_all
from ratchet.readers.file_format import FileFormat, FileStart
from ratchet.readers.formats.xml_tables import as_pair, children_by_tag, has_parts, list_choices, split_step
from ratchet.readers.layout import Layout
from ratchet.readers.nested import DOCUMENT_OPTIONS, EACH, Pairs, check_orient, load_records
from ratchet.readers.statements import check_wrapper
from ratchet.readers.table import Table
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError
from ratchet.workspace.readings import Reading

ElementGroups = dict[str, list[Element]]
TagPath = tuple[str, ...]
"""The tags that lead from a record down to one of its elements."""


def is_xml(start: FileStart) -> bool:
    return start.text.startswith(b"<?xml")


def open_xml(path: Path, layout: Layout, wanted: Wanted) -> Table:
    root = parse_xml(path, layout)
    offer_tables(layout, lambda: _choices(root, layout))
    records_path = layout.records or _find_records(path.name, root)
    elements, further = _elements_at(path.name, root, records_path)
    if check_orient(layout, ("records", "names")) == "names":
        further = [_take_pairs(element) + values for element, values in zip(elements, further, strict=True)]
    table = load_records(path.name, map(add, _records(elements), further), typed=False)
    if records_path.count("/") == 1:
        headers = [column.header for column in table.columns]
        members = {child.tag: child.text for child in root if not has_parts(child) and child.tag != elements[0].tag}
        check_wrapper(path.name, members | root.attrib, headers, table.height, layout)
    table.detected = {"records": records_path}
    return table


def parse_xml(path: Path, layout: Layout) -> Element:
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


def _choices(root: Element, layout: Layout) -> list[Choice]:
    """Return the tables to choose from, or none if there is only the one that is read anyway."""
    choices = agreeing_with(layout, list_choices(root))
    if len(choices) == 1 and "orient" not in choices[0].options:
        return []
    return choices


def _elements_at(name: str, root: Element, path: str) -> tuple[list[Element], list[Pairs]]:
    """Return the elements at a path, and for each the values of the outer records that the path marks."""
    tags = path.split("/")
    elements = [root] if tags[0] == root.tag else []
    outer_values: list[Pairs] = [()] * len(elements)
    for above, step in pairwise(tags):
        tag, table = split_step(step)
        if above.endswith(EACH):
            own = _records([_without(element, tag) for element in elements])
            outer_values = [
                ((split_step(above)[0], pairs), *more) for pairs, more in zip(own, outer_values, strict=True)
            ]
        children = [
            [child for child in element if child.tag == tag and table in (None, child.get("name"))]
            for element in elements
        ]
        outer_values = [values for values, group in zip(outer_values, children, strict=True) for _ in group]
        elements = list(chain.from_iterable(children))
    if not elements:
        raise DriftError(f"{name} has no elements at {path!r}.")
    return elements, outer_values


def _without(element: Element, tag: str) -> Element:
    rest = Element(element.tag, element.attrib)
    rest.extend([child for child in element if child.tag != tag])
    return rest


def _records(elements: list[Element]) -> Iterator[Pairs]:
    # An element that repeats in any record is a list in all of them, so that its column has one form.
    lists: set[TagPath] = set()
    for element in elements:
        lists.update(_repeated_tags(element, ()))
    return (_members(element, (), lists) for element in elements)


def _take_pairs(record: Element) -> Pairs:
    """Remove the elements such as `<field name="sku">K1</field>` from a record, and return them as its members."""
    pairs: list[tuple[str, str | None]] = []
    for parent in (record, *record):
        found = [as_pair(child) for child in parent]
        pairs += filter(None, found)
        parent[:] = [child for child, pair in zip(parent, found, strict=True) if pair is None]
    for key in dict(pairs).keys() & record.attrib.keys():
        record.set(f"{record.tag}.{key}", record.attrib.pop(key))
    return tuple(pairs)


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


def _is_flat(element: Element) -> bool:
    """Tell whether all its children are bare text, each under a tag of its own."""
    bare_tags = {child.tag for child in element if not (len(child) or child.keys())}
    return len(bare_tags) == len(element)


def _repeated_tags(element: Element, above: TagPath) -> Iterator[TagPath]:
    if _is_flat(element):
        return
    for tag, children in children_by_tag(element).items():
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
    for tag, children in children_by_tag(element).items():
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
