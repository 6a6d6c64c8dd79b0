"""Reads a piece of a long list by its templates. A template is an element with marks in place of its plain values.

Most elements share their template with many others. Each template is parsed and flattened once, as any element is,
and polars puts the values where their marks came to stand. An element without such a template is parsed as it is.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple
from xml.etree.ElementTree import Element

import polars as pl

from ratchet.readers.formats.xml.outline import TAG_ENDS, LongList, NeedsWholeTree, Outline
from ratchet.readers.formats.xml.syntax import parse_tree, remove_namespaces
from ratchet.readers.nested import FlatRecord
from ratchet.workspace.errors import InputError
from ratchet.workspace.threads import in_order

MIN_USES = 3
MARK = "\ufdd0"
"""Unicode keeps this character for a program's own use. A mark is a value's number between two of them."""
WHOLE_MARK = re.compile(f"{MARK}[0-9]+{MARK}")
MARK_IN_FILE = rf"{MARK}|&#x0*[fF][dD][dD]0;|&#0*{ord(MARK)};"
REFERENCE = "&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});"
FORBIDDEN = r"\x00-\x08\x0b-\x1f\x{fffe}\x{ffff}"
JSON_ESCAPES = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}


class _ValueKind(NamedTuple):
    """A way to write a value. The pattern takes in nothing that expat would refuse or change, except references."""

    before: str
    pattern: str
    after: str
    has_references: bool = True


TEXT_KINDS = [
    _ValueKind("><![CDATA[", rf"(?:[^\]{FORBIDDEN}]|\][^\]{FORBIDDEN}])+", "]]></", has_references=False),
    _ValueKind(">", rf"[ \t\n]*(?:[^<>& \t\n{FORBIDDEN}]|{REFERENCE})(?:[^<>&{FORBIDDEN}]|{REFERENCE})*", "</"),
]
ATTRIBUTE_KINDS = [_ValueKind(f"={quote}", rf"(?:[^<&{quote}\t\n{FORBIDDEN}]|{REFERENCE})*", quote) for quote in "\"'"]
KINDS = TEXT_KINDS + ATTRIBUTE_KINDS


class Piece:
    """Some elements of a long list. Those that are parsed, as templates or as they are, are its samples."""

    def __init__(self, name: str, long_list: LongList, data: bytes, kinds: Sequence[_ValueKind]) -> None:
        """Take the values of these `kinds` out of the elements. This is polars' work, and may be done in a thread."""
        self._name = name
        self._list = long_list
        self._texts = _split(data, long_list.finder.tag)
        self.size = len(self._texts)
        """How many elements there are. It is certain once the samples have been parsed."""
        self._templates = self._texts
        self._values = pl.Series(dtype=pl.String)
        self._starts = pl.Series(dtype=pl.Int64)
        """For each kind in turn, where each element's values begin."""
        if self._texts.str.contains(MARK_IN_FILE).any():
            kinds = []
        for number, kind in enumerate(kinds):
            self._take_values(number, kind)
        self._kinds = len(kinds)
        frame = self._templates.to_frame("template").with_row_index("element")
        alike = pl.col("element").first().over("template")
        is_common = (pl.len().over("template") >= MIN_USES) & bool(kinds)
        self._elements = frame.select("element", sample=alike, is_template=is_common)

    def _take_values(self, number: int, kind: _ValueKind) -> None:
        counts = pl.zeros(len(self._texts), pl.Int64, eager=True)
        taken = len(self._values)
        if self._templates.str.contains(kind.before, literal=True).any():
            pattern = pl.escape_regex(kind.before) + kind.pattern + pl.escape_regex(kind.after)
            found = self._templates.str.extract_all(pattern)
            counts = found.list.len().cast(pl.Int64)
            values = found.explode(empty_as_null=False).str.strip_prefix(kind.before).str.strip_suffix(kind.after)
            self._values.append(self._resolve(values) if kind.has_references else values)
            # No pattern matches a NUL, so no later kind takes this for a value.
            self._templates = self._templates.str.replace_all(pattern, f"{kind.before}\0{number}{kind.after}")
        self._starts.append(counts.cum_sum() - counts + taken)

    def _resolve(self, values: pl.Series) -> pl.Series:
        """Replace each reference, such as `&amp;`, with the character that expat makes of it."""
        with_references = values.filter(values.str.contains("&", literal=True))
        if with_references.is_empty():
            return values
        references = with_references.str.extract_all(REFERENCE).explode().unique().to_list()
        try:
            characters = [parse_tree(self._name, f"<a>{one}</a>".encode()).text or "" for one in references]
        except InputError:
            raise NeedsWholeTree from None
        return values.str.replace_many(references, characters)

    def parse_samples(self) -> list[Element]:
        """Return the samples in the file's order. Every element is valid if they are."""
        try:
            elements = self._parse_apart()
        except NeedsWholeTree:
            # The tag may be written in a comment or inside an element, where no element of the list begins.
            self.drop_templates()
            elements = self._parse_together(self._texts.to_list())
            self.size = len(elements)
        remove_namespaces(self._name, elements, self._list.depth)
        return elements

    def _parse_apart(self) -> list[Element]:
        samples = self._samples()
        templates = samples.filter("is_template")["element"]
        marked = [self._with_marks(template) for template in self._templates.gather(templates)]
        try:
            parsed = dict(zip(templates, self._parse(marked), strict=True))
            unfit = [at for at, text in zip(templates, marked, strict=True) if not _is_sound(parsed[at], text)]
        except NeedsWholeTree:
            unfit = templates.to_list()
        if unfit:
            self._elements = self._elements.with_columns(pl.col("is_template") & ~pl.col("sample").is_in(unfit))
            return self._parse_apart()
        others = samples.filter(~pl.col("is_template"))["element"]
        parsed.update(zip(others, self._parse(self._texts.gather(others).to_list()), strict=True))
        return [parsed[at] for at in samples["element"]]

    def _parse(self, texts: list[str]) -> list[Element]:
        """Return the element that each text is. The list's tag is written at the start of each, and nowhere else."""
        elements = self._parse_together(texts)
        if len(elements) != len(texts):
            raise NeedsWholeTree
        return elements

    def _parse_together(self, texts: list[str]) -> list[Element]:
        try:
            elements = list(parse_tree(self._name, f"<list>{''.join(texts)}</list>".encode()))
        except InputError:
            raise NeedsWholeTree from None
        if any(element.tag != self._list.finder.tag for element in elements):
            raise NeedsWholeTree
        return elements

    def _is_sample(self) -> pl.Expr:
        return ~pl.col("is_template") | (pl.col("sample") == pl.col("element"))

    def _samples(self) -> pl.DataFrame:
        return self._elements.filter(self._is_sample())

    def _with_marks(self, template: str) -> str:
        """Number the values of a template, so that a number tells a value's kind and its place among those."""
        numbers = [count(kind, self._kinds) for kind in range(self._kinds)]
        first, *parts = template.split("\0")
        return first + "".join(f"{MARK}{next(numbers[int(part[0])])}{MARK}{part[1:]}" for part in parts)

    def depends_on_values(self, records: list[FlatRecord]) -> bool:
        """Tell whether a value names a column, or two share one, where equal values would be one cell."""
        slots = set().union(*records) if self._elements["is_template"].any() else set()
        return any(repeats or MARK in path for path, repeats in slots)

    def drop_templates(self) -> None:
        self._elements = self._elements.with_columns(is_template=False)

    def fill(self, cells: pl.DataFrame, samples: list[int]) -> pl.DataFrame:
        """Return the records of all the elements, given the records of the samples and which sample each is from."""
        if not self._elements["is_template"].any():
            return cells
        origins = pl.Series(samples, dtype=pl.Int64)
        own_place = self._is_sample().cum_sum() - 1
        place = pl.when("is_template").then(own_place.gather("sample")).otherwise(own_place)
        places = self._elements.select(place.cast(pl.Int64)).to_series()
        first, end = (origins.search_sorted(places, side) for side in ("left", "right"))
        rows = self._elements.select("element", row=pl.int_ranges(first, end))
        rows = rows.explode("row", empty_as_null=False)
        elements = rows["element"].cast(pl.Int64)
        columns = [self._fill_column(column, rows["row"], elements) for column in cells]
        return pl.DataFrame(columns) if columns else pl.DataFrame(height=rows.height)

    def _fill_column(self, cells: pl.Series, rows: pl.Series, elements: pl.Series) -> pl.Series:
        if not cells.str.contains(MARK, literal=True).any():
            return cells.gather(rows)
        if not cells.str.contains(f'"{MARK}', literal=True).any():
            numbers = cells.str.extract(f"^{MARK}([0-9]+)").cast(pl.Int64).gather(rows)
            return self._look_up(numbers, elements).fill_null(cells.gather(rows)).alias(cells.name)
        # A list is JSON text, in which every second part is the number of a value.
        parts = cells.str.split(MARK)
        numbers = parts.list.eval(pl.when(pl.int_range(pl.len()) % 2 == 1).then(pl.element()).cast(pl.Int64))
        frame = pl.DataFrame({"part": parts, "number": numbers, "is_json": ~cells.str.starts_with(MARK)})[rows]
        frame = frame.with_columns(element=elements).with_row_index("row").explode("part", "number")
        values = self._look_up(frame["number"], frame["element"])
        values = values.str.replace_many(JSON_ESCAPES).zip_with(frame["is_json"].fill_null(False), values)
        filled = frame.select("row", part=values.fill_null(frame["part"])).group_by("row", maintain_order=True).all()
        return filled["part"].list.join("", ignore_nulls=False).alias(cells.name)

    def _look_up(self, numbers: pl.Series, elements: pl.Series) -> pl.Series:
        starts = self._starts.gather(numbers % self._kinds * len(self._texts) + elements)
        return self._values.gather(starts + numbers // self._kinds)


def read_pieces(name: str, long_list: LongList, kinds: Sequence[_ValueKind]) -> Iterator[Piece]:
    """Yield the pieces of a list. The caller must parse the samples of each, since that is what checks it."""
    size = 0
    for piece in in_order(lambda data: Piece(name, long_list, data, kinds), long_list.pieces()):
        yield piece
        size += piece.size
    long_list.size = size


def check_lists(name: str, outline: Outline) -> dict[Element, int]:
    """Check the lists that have not been read, and return the size of every list by its stand-in."""
    for long_list in outline.lists.values():
        if long_list.size is None:
            for piece in read_pieces(name, long_list, KINDS):
                piece.parse_samples()
    return {stand_in: long_list.size or 0 for stand_in, long_list in outline.lists.items()}


def _split(data: bytes, tag: str) -> pl.Series:
    """Cut a piece before each place where the tag is written."""
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        raise NeedsWholeTree
    try:
        text = pl.Series([data]).cast(pl.String)
    except pl.exceptions.PolarsError:
        raise NeedsWholeTree from None
    return text.str.replace_all(f"<{pl.escape_regex(tag)}[{TAG_ENDS}]", "\0$0").str.split("\0").explode()[1:]


def _is_sound(template: Element, text: str) -> bool:
    """Tell whether each mark is a whole value, and not in a comment or among other text, where it could hide markup."""
    values: list[str] = []
    for element in template.iter():
        values += element.attrib.values()
        if not len(element):
            values.append(element.text or "")
        elif (element.text or "").strip() or any((child.tail or "").strip() for child in element):
            return False
    return 2 * sum(WHOLE_MARK.fullmatch(value) is not None for value in values) == text.count(MARK)
