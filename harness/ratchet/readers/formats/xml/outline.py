"""Parses a large XML document except for its long lists, which are set aside to be read a piece at a time.

A list is cut where its tag is written, without parsing. The document is valid if the outline and each piece are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder

from ratchet.readers import limits
from ratchet.readers.choices import MAX_CHOICES
from ratchet.readers.compression import read_all
from ratchet.readers.formats.xml.syntax import NAMESPACE_KEYS, Parser, parse_tree, remove_namespaces
from ratchet.readers.formats.xml.tables import MAX_SEARCHED_ELEMENTS
from ratchet.readers.layout import Layout
from ratchet.workspace.errors import InputError

BLOCK_BYTES = 1 << 14
MIN_LIST_BYTES = 1 << 16
PIECE_BYTES = 1 << 21
MAX_INDENT_BYTES = 500
TAG_ENDS = " \t\r\n/>"
DECLARED_ENCODING = re.compile(rb"""(?:\xef\xbb\xbf)?\s*<\?xml\s[^>]*encoding\s*=\s*["']([^"']+)""")


class NeedsWholeTree(Exception):
    """A part that was set aside is not a plain list after all, or cannot be read apart from the rest."""


@dataclass(frozen=True)
class TagFinder:
    """Finds the places where a tag is written."""

    content: bytes
    tag: str
    """The tag as it is written, with any prefix."""
    is_nested: bool = False
    """Whether it is used inside its own elements too, so that only a place right after one's end counts."""

    def first(self, start: int, end: int | None = None) -> int:
        """Return the first place from `start` on, or else the end."""
        end = len(self.content) if end is None else end
        places = (found.start() for found in self._pattern.finditer(self.content, start, end))
        return next(filter(self._counts, places), end)

    def last(self, start: int, end: int) -> int:
        """Return the last place before `end`, or else 0."""
        while (end := self.content.rfind(f"<{self.tag}".encode(), start, end)) >= 0:
            if self._pattern.match(self.content, end) and self._counts(end):
                return end
        return 0

    @property
    def _pattern(self) -> re.Pattern[bytes]:
        return re.compile(f"<{re.escape(self.tag)}[{TAG_ENDS}]".encode())

    def _counts(self, place: int) -> bool:
        before = self.content[max(0, place - MAX_INDENT_BYTES) : place]
        return not self.is_nested or before.rstrip().endswith(f"</{self.tag}>".encode())


@dataclass
class LongList:
    """Elements of one tag that follow one another, as UTF-8."""

    finder: TagFinder
    depth: int
    start: int
    end: int
    size: int | None = None
    """How many elements it has, once all of them have been found valid."""

    def pieces(self) -> Iterator[bytes]:
        start = self.start
        while start < self.end:
            end = self.finder.first(start + PIECE_BYTES, self.end)
            yield self.finder.content[start:end]
            start = end


@dataclass
class Outline:
    root: Element
    lists: dict[Element, LongList] = field(default_factory=dict)
    """Each list that was set aside, by the element that stands in for it in the tree."""


def read_whole_tree(path: Path, layout: Layout) -> Outline:
    """Return a document from which nothing is set aside."""
    name, content = path.name, _read(path)
    if len(content) > limits.MAX_XML_BYTES:
        Parser(name, _encoding(layout)).feed(content, is_last=True)
    _check_size(name, len(content), layout)
    root = parse_tree(name, content, _encoding(layout))
    remove_namespaces(name, [root])
    return Outline(root)


def read_outline(path: Path, layout: Layout) -> Outline:
    """Return a document without the middle of each long list. Enough of it stays to tell what the tables are."""
    name, content = path.name, _read(path)
    try:
        outline = _Outliner(name, _as_utf8(name, content, layout), layout).parse()
    except (InputError, UnicodeError, LookupError):
        raise NeedsWholeTree from None  # Parsing all of it names the fault by its true line.
    remove_namespaces(name, [outline.root])
    return outline


def _read(path: Path) -> bytes:
    return read_all(path).lstrip(b" \t\r\n")


def _encoding(layout: Layout) -> str | None:
    return None if layout.encoding == "utf-8" else layout.encoding


def _as_utf8(name: str, content: bytes, layout: Layout) -> bytes:
    encoding = _encoding(layout)
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        encoding = encoding or "utf-16"
    elif declared := DECLARED_ENCODING.match(content):
        encoding = encoding or declared[1].decode()
    if (encoding or "utf-8").lower() == "utf-8":
        return content
    # expat refuses some encodings that Python knows.
    Parser(name, _encoding(layout)).feed(content, is_last=True)
    return content.decode(str(encoding)).encode()


def _check_size(name: str, size: int, layout: Layout) -> None:
    limits.check_tree(name, size, limits.MAX_XML_BYTES, "XML that is not in lists of like elements", layout)


class _Outliner:
    def __init__(self, name: str, content: bytes, layout: Layout) -> None:
        self._name = name
        self._content = content
        self._layout = layout
        builder = TreeBuilder()
        # The builder shows its tree only at the end, unless that grows inside an element of ours.
        self._holder = builder.start("document", {})
        self._parser = Parser(name, "utf-8", builder)
        self._position = 0
        self._parsed = 0
        self._lists: dict[Element, LongList] = {}
        self._short_lists: set[tuple[Element, str]] = set()

    def parse(self) -> Outline:
        # A document type may give attributes their defaults, which a piece would lack.
        has_type = False
        while self._position < len(self._content):
            is_at_start = not len(self._holder)
            self._parse_to(self._position + BLOCK_BYTES)
            has_type |= is_at_start and self._content.find(b"<!ATTLIST", 0, self._position) >= 0
            if not has_type and (found := self._find_list()):
                self._set_aside(*found)
        self._parser.feed(b"", is_last=True)
        return Outline(self._holder[0], self._lists)

    def _parse_to(self, end: int) -> None:
        self._parsed += min(end, len(self._content)) - self._position
        _check_size(self._name, self._parsed, self._layout)
        self._parser.feed(self._content[self._position : end])
        self._position = end

    def _find_list(self) -> tuple[Element, int] | None:
        """Return the outermost element around the parser's place that ends in a list, and the depth of that list."""
        element = self._holder
        for depth in range(1, limits.MAX_NESTING):
            if not len(element):
                break
            if len(element) > MAX_SEARCHED_ELEMENTS and _is_one_table(element[-MAX_SEARCHED_ELEMENTS - 1 : -1]):
                return element, depth
            element = element[-1]
        return None

    def _set_aside(self, parent: Element, depth: int) -> None:
        """Skip to the last of the parent's list, if that is far enough away."""
        tag = parent[-2].tag
        if (parent, tag) in self._short_lists:
            return
        finder = TagFinder(self._content, tag, is_nested=any(map(_has_namesake, parent[-MAX_SEARCHED_ELEMENTS:])))
        last = finder.last(self._position, self._find_end(parent))
        if last - self._position < MIN_LIST_BYTES:
            self._short_lists.add((parent, tag))
            return
        # One more element shows whether the parent is still open.
        self._parse_to(finder.first(self._position))
        children = len(parent)
        self._parse_to(finder.first(self._position + 1))
        if len(parent) != children + 1 or self._position >= last:
            return
        self._parser.feed(f'<{tag} stands-in=""/>'.encode())
        if len(parent) != children + 2:
            raise NeedsWholeTree
        self._lists[parent[-1]] = LongList(finder, depth, self._position, last)
        self._position = last

    def _find_end(self, parent: Element) -> int:
        """Return where an open element probably ends. If its tag is used inside it too, that is the last such end."""
        opening, closing = (TagFinder(self._content, tag) for tag in (parent.tag, f"/{parent.tag}"))
        if parent is not self._holder[0] and not _has_namesake(parent):
            end = closing.first(self._position)
            if opening.first(self._position, end) == end:
                return end
        return closing.last(self._position, len(self._content))


def _is_one_table(elements: list[Element]) -> bool:
    """Tell whether more of such elements could change nothing about which tables a document has."""
    if len({element.tag for element in elements}) > 1:
        return False
    # A database's dump tells its tables apart by `name`.
    names = {element.get("name") for element in elements if len(element)} - {None}
    if 0 < len(names) <= MAX_CHOICES:
        return False
    has_attributes = any(not key.startswith(NAMESPACE_KEYS) for element in elements for key in element.attrib)
    return has_attributes or any(map(len, elements))


def _has_namesake(element: Element) -> bool:
    return sum(inner.tag == element.tag for inner in element.iter()) > 1
