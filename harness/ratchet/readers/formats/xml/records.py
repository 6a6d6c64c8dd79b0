"""Turns the elements at a path in an XML document into records."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import groupby, islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from ratchet.readers.formats.xml.outline import LongList, NeedsWholeTree, Outline
from ratchet.readers.formats.xml.syntax import local_name
from ratchet.readers.formats.xml.tables import NAMED, as_pair, children_by_tag, split_step
from ratchet.readers.formats.xml.templates import KINDS, MARK, TEXT_KINDS, Piece, read_pieces
from ratchet.readers.nested import EACH, FlatRecord, Pairs, RecordColumns, flatten, json_text
from ratchet.workspace.errors import DriftError

TagPath = tuple[str, ...]
"""The tags that lead from a record down to one of its elements."""


class _Found(NamedTuple):
    """An element on the way to the records."""

    element: Element
    step: int
    """The index of its step in the path."""
    outer_values: Pairs = ()
    """The values of the outer records that the path marks."""
    sample: int = 0
    """Which of a piece's samples it is in."""


class RecordReader:
    """Reads the elements at one path, wherever in the outline or in its long lists they are."""

    def __init__(self, name: str, outline: Outline, path: str, *, has_names: bool) -> None:
        """`has_names` says that elements such as `<field name="sku">K1</field>` are columns."""
        self._name = name
        self._outline = outline
        self._path = path
        self._steps = path.split("/")
        self._has_names = has_names
        self._lists: dict[int, set[TagPath]] = defaultdict(set)
        """By step, the elements that repeat in any record. Each is a list in all, so that its column has one form."""

    def read(self) -> RecordColumns:
        """Return the records. They are read again if an element first repeats far down a long list."""
        root = self._outline.root
        self._check_lists_are_outside(root, 0)
        found = self._descend([_Found(root, 0)] if self._steps[0] == root.tag else [], 0)
        records = iter(self._flatten([one for one in found if one.element not in self._outline.lists]))
        known = sum(map(len, self._lists.values()))
        columns = RecordColumns(self._name)
        for long_list, group in groupby(found, lambda one: self._outline.lists.get(one.element)):
            places = list(group)
            if long_list:
                self._read_list(long_list, places[0], columns)
            else:
                columns.add(list(islice(records, len(places))))
        if not columns.height:
            raise DriftError(f"{self._name} has no elements at {self._path!r}.")
        if sum(map(len, self._lists.values())) == known:
            return columns
        del columns
        return self.read()

    def _check_lists_are_outside(self, element: Element, step: int) -> None:
        """Raise NeedsWholeTree if a long list is among the values of a record, which must be whole to be read."""
        stand_ins = self._outline.lists.keys()
        if not stand_ins or element.tag != split_step(self._steps[step])[0]:
            return
        is_record = step == len(self._steps) - 1
        inner_tag = None if is_record else split_step(self._steps[step + 1])[0]
        for child in element:
            if child.tag == inner_tag:
                self._check_lists_are_outside(child, step + 1)
            elif (is_record or self._steps[step].endswith(EACH)) and not stand_ins.isdisjoint(child.iter()):
                raise NeedsWholeTree

    def _read_list(self, long_list: LongList, place: _Found, columns: RecordColumns) -> None:
        # An attribute that names a column or a table must stay in its template.
        has_names = self._has_names or any(NAMED in step for step in self._steps[place.step :])
        kinds = TEXT_KINDS if has_names else KINDS
        if MARK in json_text(self._name, place.outer_values, 1):
            kinds = []
        for piece in read_pieces(self._name, long_list, kinds):
            records, samples = self._read_samples(piece, place)
            if piece.depends_on_values(records):
                piece.drop_templates()
                records, samples = self._read_samples(piece, place)
            columns.add(records, partial(piece.fill, samples=samples))

    def _read_samples(self, piece: Piece, place: _Found) -> tuple[list[FlatRecord], list[int]]:
        """Return the records in a piece's samples, and the index of the sample that each is from."""
        table = split_step(self._steps[place.step])[1]
        found = [
            _Found(element, place.step, place.outer_values, sample)
            for sample, element in enumerate(piece.parse_samples())
            if table in (None, element.get("name"))
        ]
        found = self._descend(found, place.step)
        return self._flatten(found), [one.sample for one in found]

    def _descend(self, found: list[_Found], start: int) -> list[_Found]:
        """Follow the path to its end from the elements at one of its steps. A long list is passed on as it is."""
        stand_ins = self._outline.lists
        for step in range(start + 1, len(self._steps)):
            tag, table = split_step(self._steps[step])
            if self._steps[step - 1].endswith(EACH):
                found = self._with_own_values(found, step - 1, tag)
            below = []
            for one in found:
                if one.element in stand_ins:
                    below.append(one)
                    continue
                for child in one.element:
                    if child.tag == tag and (table in (None, child.get("name")) or child in stand_ins):
                        below.append(_Found(child, step, one.outer_values, one.sample))
            found = below
        return found

    def _with_own_values(self, found: list[_Found], step: int, inner_tag: str) -> list[_Found]:
        """Add the values of each outer record to those that the records in it repeat."""
        own = self._objects([_without(one.element, inner_tag) for one in found], step)
        prefix = split_step(self._steps[step])[0]
        return [
            one
            if one.element in self._outline.lists
            else one._replace(outer_values=((prefix, pairs), *one.outer_values))
            for one, pairs in zip(found, own, strict=True)
        ]

    def _flatten(self, found: list[_Found]) -> list[FlatRecord]:
        elements = [one.element for one in found]
        further = [one.outer_values for one in found]
        if self._has_names:
            elements = [_copy(element, [_copy(child, list(child)) for child in element]) for element in elements]
            further = [_take_pairs(element) + values for element, values in zip(elements, further, strict=True)]
        objects = self._objects(elements, len(self._steps) - 1)
        return [flatten(self._name, own + values) for own, values in zip(objects, further, strict=True)]

    def _objects(self, elements: list[Element], step: int) -> Iterator[Pairs]:
        lists = self._lists[step]
        for element in elements:
            lists.update(_repeated_tags(element, ()))
        return (_members(element, (), lists) for element in elements)


def _copy(element: Element, children: list[Element]) -> Element:
    copy = Element(element.tag, element.attrib)
    copy.text, copy.tail = element.text, element.tail
    copy.extend(children)
    return copy


def _without(element: Element, tag: str) -> Element:
    rest = Element(element.tag, element.attrib)
    rest.extend([child for child in element if child.tag != tag])
    return rest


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
    pairs: list[tuple[str, Any]] = [(local_name(key), value) for key, value in element.items()]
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
