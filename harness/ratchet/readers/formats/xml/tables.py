"""Finds the elements of an XML document that may be its records, and the pairs of a name and a value in them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element

from ratchet.readers.choices import MAX_CHOICES, Choice
from ratchet.readers.nested import EACH

MAX_SEARCHED_ELEMENTS = 200
NAMED = "[@name="
NAME_KEYS = ("name", "key", "column", "field", "fieldname", "label")
VALUE_KEYS = ("value", "val")


def has_parts(element: Element) -> bool:
    return bool(len(element) or element.keys())


def children_by_tag(*elements: Element) -> dict[str, list[Element]]:
    groups = defaultdict(list)
    for element in elements:
        for child in element:
            groups[child.tag].append(child)
    return groups


def as_pair(element: Element) -> tuple[str, str | None] | None:
    """Return the name and the value of an element such as `<field name="sku">K1</field>`, or None if it is no such."""
    if any(map(len, element)):
        return None
    children = {child.tag.lower(): child.text for child in element}
    parts = {key.lower(): value for key, value in element.items()} | children
    name = next((parts[key] for key in NAME_KEYS if key in parts), None)
    if not name or children.keys() - {*NAME_KEYS, *VALUE_KEYS, "type"} or len(children) < len(element):
        return None
    return name, next((parts[key] for key in VALUE_KEYS if key in parts), None if children else element.text)


def list_choices(root: Element, sizes: Mapping[Element, int]) -> list[Choice]:
    """Return each table that the document could be read as: the elements that repeat, and any lone records.

    `sizes` has the elements that stand in for several.
    """
    choices = list(_choices_at(root.tag, [root], sizes, None, is_repeated=False))
    if any(choice.size >= MAX_SEARCHED_ELEMENTS for choice in choices):
        return [choice for choice in choices if not choice.is_unusual]
    return choices


def _choices_at(
    path: str, elements: list[Element], sizes: Mapping[Element, int], outer: Choice | None, *, is_repeated: bool
) -> Iterator[Choice]:
    searched = elements[:MAX_SEARCHED_ELEMENTS]
    groups = children_by_tag(*searched)
    names = _pair_names(searched, is_repeated=is_repeated)
    values = [*elements[0].attrib, *(tag for tag, group in groups.items() if not len(group[0])), *names]
    own = None
    if (is_repeated and any(map(has_parts, searched))) or (outer is None and len(set(values)) > 1):
        own = Choice(
            f"the elements {path.replace(EACH, '')!r}",
            {"records": path, **({"orient": "names"} if names else {})},
            [values],
            sum(sizes.get(element, 1) for element in elements),
            is_unusual=not is_repeated,
            outer=outer,
            outer_prefixes=tuple(f"{split_step(step)[0]}." for step in path.split("/") if step.endswith(EACH)),
        )
        yield own
    if is_repeated and own:
        path, outer = path + EACH, own
    for tag, group in groups.items():
        if any(map(has_parts, group[:MAX_SEARCHED_ELEMENTS])) and not (outer and _are_named_by(outer, group)):
            parents = sum(any(child.tag == tag for child in element) for element in searched)
            for step, table in _by_table(tag, group).items():
                yield from _choices_at(f"{path}/{step}", table, sizes, outer, is_repeated=len(table) > parents)


def _by_table(tag: str, group: list[Element]) -> dict[str, list[Element]]:
    """Return the elements by the step that leads to them. A database's dump tells its tables apart only by `name`."""
    if group[0].get("name") is None or not len(group[0]):
        return {tag: group}
    tables = defaultdict(list)
    for element in group:
        tables[element.get("name", "")].append(element)
    if not 1 < len(tables) <= MAX_CHOICES or not all(name.isidentifier() for name in tables):
        return {tag: group}
    columns = [
        _pair_names(table[:1], is_repeated=False) or _pair_names(table[0][:1], is_repeated=False)
        for table in tables.values()
    ]
    filled = [set(names) for names in columns if names]
    if not filled or len(set.intersection(*filled)) > max(map(len, filled)) / 2:
        return {tag: group}
    return {f"{tag}{NAMED}{name}]": table for name, table in tables.items()}


def split_step(step: str) -> tuple[str, str | None]:
    """Return the tag in a step of a path, and the name that one such as `table[@name=orders]` asks for."""
    tag, is_named, name = step.removesuffix(EACH).partition(NAMED)
    return tag, name.removesuffix("]") if is_named else None


def _are_named_by(record: Choice, group: list[Element]) -> bool:
    return "orient" in record.options and (pair := as_pair(group[0])) is not None and pair[0] in record.top_rows[0]


def _pair_names(records: list[Element], *, is_repeated: bool) -> list[str]:
    """Return the names of the pairs in the records, if they are those of columns: once in each, and often the same."""
    counts: Counter[str] = Counter()
    has_values = False
    for record in records:
        # Pairs may have a wrapper, such as `<fields>`. Around a lone record, it is taken for the record itself.
        wrappers = [group[0] for group in children_by_tag(record).values() if len(group) == 1 and is_repeated]
        for parent in (record, *wrappers):
            for group in children_by_tag(parent).values():
                pairs = [pair for child in group[:MAX_SEARCHED_ELEMENTS] if (pair := as_pair(child))]
                if len(pairs) == len(group) > 1 and len(dict(pairs)) == len(pairs):
                    counts.update(name for name, _ in pairs)
                    has_values |= any(value for _, value in pairs)
    return list(counts) if has_values and (len(records) == 1 or counts.total() > 1.2 * len(counts)) else []
