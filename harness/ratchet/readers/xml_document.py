"""Reads the repeated elements of an XML document as records."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ratchet.readers import limits
from ratchet.readers.nested import Pairs, load_records
from ratchet.readers.options import Layout
from ratchet.readers.packing import whole
from ratchet.readers.table import Table, Wanted
from ratchet.workspace.errors import AmbiguityError, DriftError, InputError

Groups = dict[str, list[Element]]


def open_xml(path: Path, layout: Layout, wanted: Wanted) -> Table:
    root = _parse(path, layout)
    if layout.records is None:
        where, elements = _find_records(path.name, root)
    else:
        where = layout.records
        if not (elements := next((level[where] for level in _levels(root) if where in level), [])):
            raise DriftError(f"{path.name} has no elements at {where!r}.")
    lists = {tags for element in elements for tags in _repeated(element, ())}
    table = load_records(path.name, (_members(element, (), lists) for element in elements), typed=False)
    table.pins = {"records": where}
    return table


def _parse(path: Path, layout: Layout) -> Element:
    """Names lose their namespace prefixes, which differ between exports of the same data."""
    builder = TreeBuilder()

    def refuse_entity(entity: str, *_: object) -> NoReturn:
        raise InputError(
            f"{path.name} relies on the XML entity {entity!r}, and entities are not expanded.",
            "ask the partner for an export without them",
        )

    parser = expat.ParserCreate(None if layout.encoding == "utf-8" else layout.encoding)
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(whole(path).lstrip(b" \t\r\n"), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"{path.name} is not valid XML: {error}.", "ask the partner to send it again") from None
    level, depth = [root := builder.close()], 0
    while level:
        limits.check_nesting(path.name, depth := depth + 1)
        for element in level:
            if ":" in element.tag:
                element.tag = _local(element.tag)
            if attributes := element.items():
                element.attrib = {key: value for key, value in attributes if not key.startswith(("xmlns", "xsi:"))}
        level = [child for element in level if len(element) for child in element]
    return root


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def _grouped(children: Iterable[tuple[str, Element]]) -> Groups:
    groups = defaultdict(list)
    for name, child in children:
        groups[name].append(child)
    return groups


def _levels(root: Element) -> Iterator[Groups]:
    """The elements at each depth, by path."""
    level = {root.tag: [root]}
    while level:
        yield level
        level = _grouped(
            (f"{where}/{child.tag}", child) for where, group in level.items() for e in group for child in e
        )


def _find_records(name: str, root: Element) -> tuple[str, list[Element]]:
    """The outermost element that has parts and repeats."""
    for level in _levels(root):
        found = [
            (where, group)
            for where, group in level.items()
            if len(group) > 1 and any(len(e) or e.keys() for e in group)
        ]
        if len(found) > 1:
            raise AmbiguityError(
                f"{name} is ambiguous: {' and '.join(repr(where) for where, _ in found[:5])} may each be its records.",
                f"choose one, as in --read {shlex.quote(f'records={found[0][0]}')}",
            )
        if found:
            return found[0]
    # What is left is a list of bare values, or one record inside its wrappers.
    where, element = root.tag, root
    while len({child.tag for child in element}) == 1 and (len(element) > 1 or len(element[0]) or element[0].attrib):
        where = f"{where}/{element[0].tag}"
        if len(element) > 1:
            return where, list(element)
        element = element[0]
    return where, [element]


def _is_flat(element: Element) -> bool:
    """Whether its children are bare text, each under a tag of its own."""
    return len({child.tag for child in element if not (len(child) or child.keys())}) == len(element)


def _repeated(element: Element, above: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    if _is_flat(element):
        return
    for tag, group in _grouped((child.tag, child) for child in element).items():
        if len(group) > 1:
            yield (*above, tag)
        for child in filter(len, group):
            yield from _repeated(child, (*above, tag))


def _members(element: Element, above: tuple[str, ...], lists: set[tuple[str, ...]]) -> Pairs:
    """An element that repeats in any record is a list in all of them, so that its column has one form."""
    pairs: list[tuple[str, Any]] = [(_local(key), value) for key, value in element.items()]
    if not above and (text := _text(element)):
        pairs.append((element.tag, text))
    if not lists and _is_flat(element):
        return (*pairs, *[(child.tag, child.text) for child in element])
    for tag, group in _grouped((child.tag, child) for child in element).items():
        tags = (*above, tag)
        if tags in lists:
            pairs.append((tag, [_item(child, tags, lists) for child in group]))
        else:
            pairs += [(tag, _text(group[0])), (tag, _members(group[0], tags, lists))]
    return tuple(pairs)


def _item(element: Element, tags: tuple[str, ...], lists: set[tuple[str, ...]]) -> Any:
    text, members = _text(element), _members(element, tags, lists)
    return (*members, *([("text", text)] if text else [])) if members else text


def _text(element: Element) -> str | None:
    """Markup within text gives its words; the indentation between children is not text."""
    if not len(element):
        return element.text
    own = (element.text or "") + "".join(child.tail or "" for child in element)
    return "".join(element.itertext()) if own.strip() else None
