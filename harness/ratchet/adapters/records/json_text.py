"""Records as JSON: decimals and times are text, and a key that may not be null is left out where it has no value."""

import json
from typing import IO, Any

import polars as pl

from ratchet.adapters.records.columns import items_of, parts_of, struct_of, where, with_items
from ratchet.adapters.schema import Node
from ratchet.adapters.values.cells import fill_rows
from ratchet.adapters.values.decimals import decimal_text

_NEED_ESCAPING = ['"', "\\", *map(chr, range(0x20))]


def as_json(records: pl.DataFrame, tree: Node | None) -> list[dict[str, Any]]:
    """Return records as JSON Lines would have them."""
    return [json.loads(line) for line in json_texts(records.to_struct(), tree)] if records.height else []


def write_json_lines(records: pl.DataFrame, tree: Node | None, file: IO[bytes]) -> None:
    structs = as_text(records.to_struct())
    if _leaves_keys_out(structs, tree):
        _encoded(structs, tree).to_frame().write_csv(file, include_header=False, quote_style="never")
    else:
        structs.struct.unnest().write_ndjson(file)


def json_texts(values: pl.Series, node: Node | None) -> pl.Series:
    """Return the JSON of each value that is not null."""
    return _encoded(as_text(values), node)


def as_text(values: pl.Series) -> pl.Series:
    """Return the values with each decimal and each time as text, at any depth."""
    values = values.alias("")
    dtype = values.dtype
    if not _needs_text(dtype):
        return values
    if dtype == pl.Datetime:
        return values.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    if dtype.is_decimal():
        return decimal_text(values, dtype)
    if isinstance(dtype, pl.Map):
        return as_text(values.map.entries()).list.to_map()
    if isinstance(dtype, pl.List):
        items, positions = items_of(values)
        return with_items(values, as_text(items), positions)
    return where(values.is_not_null(), struct_of({key: as_text(part) for key, part in parts_of(values).items()}))


def _needs_text(dtype: Any) -> bool:
    if isinstance(dtype, pl.Struct):
        return any(_needs_text(part.dtype) for part in dtype.fields)
    if isinstance(dtype, pl.List | pl.Map):
        return _needs_text(dtype.inner if isinstance(dtype, pl.List) else dtype.value)
    return bool(dtype == pl.Datetime or dtype.is_decimal())


def _is_left_out_if_null(node: Node | None, key: str) -> bool:
    if node is None:
        return False
    if key not in node.children:
        return bool(node.keys)  # It is another source's. At the top, those and the record's origin stay as columns.
    return node.children[key].is_map_key or not node.children[key].nullable


def _leaves_keys_out(values: pl.Series, node: Node | None) -> bool:
    if node is None or node.shape not in ("object", "list"):
        return False
    if isinstance(values.dtype, pl.Map):
        return _leaves_keys_out(items_of(values.map.values())[0], _value_node(node))
    if isinstance(values.dtype, pl.List):
        return _leaves_keys_out(items_of(values)[0], node.item)
    return any(
        (part.null_count() > values.null_count() and _is_left_out_if_null(node, key))
        or _leaves_keys_out(part, node.children.get(key))
        for key, part in parts_of(values).items()
    )


def _value_node(node: Node) -> Node | None:
    """Return the node for the values of a Map, which are all alike."""
    return next(iter(node.children.values()), None)


def _encoded(values: pl.Series, node: Node | None) -> pl.Series:
    if node is None or not _leaves_keys_out(values, node):
        wrapped = struct_of({"v": values}).struct.json_encode()
        return where(values.is_not_null(), wrapped.str.strip_prefix('{"v":').str.strip_suffix("}"))
    if isinstance(values.dtype, pl.Struct):
        return where(values.is_not_null(), _encoded_objects(values, node))
    if isinstance(values.dtype, pl.List):
        items, positions = items_of(values)
        return "[" + with_items(values, _encoded(items, node.item), positions).list.join(",") + "]"
    lists = values.map.entries()
    entries, positions = items_of(lists)
    parts = parts_of(entries)
    members = _encoded(parts["key"], None) + ":" + _encoded(parts["value"], _value_node(node))
    return "{" + with_items(lists, members, positions).list.join(",") + "}"


def _encoded_objects(values: pl.Series, node: Node) -> pl.Series:
    """polars cannot leave a key out. The text is joined from all its pieces at once, as each copy takes time."""
    pieces: list[pl.Expr] = []
    has_steady_start = False  # whether every object starts with the same key, which then needs no comma
    for key, part in parts_of(values).items():
        is_left_out = part.has_nulls() and _is_left_out_if_null(node, key)
        has_steady_start |= not pieces and not is_left_out
        label = ("{" if has_steady_start and not pieces else ",") + json.dumps(key, ensure_ascii=False) + ":"
        text, quote = _unquoted(part, node.children.get(key))
        has_value = pl.when(part.is_not_null() if part.has_nulls() else True)
        pieces += [has_value.then(pl.lit(label + quote)).otherwise(pl.lit(None if is_left_out else f"{label}null"))]
        pieces += [pl.lit(text), has_value.then(pl.lit(quote))] if quote else [pl.lit(text)]
    joined = pl.select(pl.concat_str(*pieces, pl.lit("}"), ignore_nulls=True)).to_series()
    return joined if has_steady_start else "{" + joined.str.strip_prefix(",")


def _unquoted(values: pl.Series, node: Node | None) -> tuple[pl.Series, str]:
    """Return the JSON of each value without the quotes around it, and the quote, if it takes one."""
    if values.dtype.is_nested():
        return _encoded(values, node), ""
    if values.dtype != pl.String:
        return values.cast(pl.String), '"' if values.dtype.is_temporal() else ""
    rows = values.str.contains_any(_NEED_ESCAPING).arg_true()
    if len(rows):
        escaped = _encoded(values.gather(rows), None).str.strip_prefix('"').str.strip_suffix('"')
        values = fill_rows(values, rows, escaped)
    return values, '"'
