"""Parses XML into a tree. No entity is expanded, and namespaces are left out."""

from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ratchet.readers import limits
from ratchet.workspace.errors import InputError

NAMESPACE_KEYS = ("xmlns", "xsi:")


class Parser:
    """Takes a document in parts. Without an `encoding`, the document's own declaration decides."""

    def __init__(self, name: str, encoding: str | None, builder: TreeBuilder | None = None) -> None:
        """Leave out the `builder` to look only for faults, which is several times faster."""
        self._name = name
        self._expat = expat.ParserCreate(encoding)
        self._expat.buffer_text = True
        if builder:
            self._expat.StartElementHandler = builder.start
            self._expat.EndElementHandler = builder.end
            self._expat.CharacterDataHandler = builder.data

        def refuse_entity(entity: str, *_: object) -> NoReturn:
            raise InputError(
                f"{name} relies on the XML entity {entity!r}, and entities are not expanded.",
                "ask the partner for an export without them",
            )

        self._expat.EntityDeclHandler = refuse_entity
        self._expat.SkippedEntityHandler = refuse_entity

    def feed(self, data: bytes, *, is_last: bool = False) -> None:
        try:
            self._expat.Parse(data, is_last)
        except (expat.ExpatError, ValueError, LookupError) as error:
            raise InputError(f"{self._name} is not valid XML: {error}.", "ask the partner to send it again") from None


def parse_tree(name: str, content: bytes, encoding: str | None = None) -> Element:
    """Return the root of a document, with its names as they are written."""
    builder = TreeBuilder()
    Parser(name, encoding, builder).feed(content, is_last=True)
    return builder.close()


def remove_namespaces(name: str, level: list[Element], depth: int = 1) -> None:
    """Remove prefixes and declarations, which differ between exports of the same data. Check the depth on the way."""
    while level:
        limits.check_nesting(name, depth)
        children: list[Element] = []
        for element in level:
            if ":" in element.tag:
                element.tag = local_name(element.tag)
            if attributes := element.items():
                element.attrib = {key: value for key, value in attributes if not key.startswith(NAMESPACE_KEYS)}
            if len(element):
                children.extend(element)
        level = children
        depth += 1


def local_name(name: str) -> str:
    return name.rpartition(":")[2]
