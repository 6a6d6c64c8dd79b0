"""Finds the record in a schema that describes a whole delivery."""

from collections.abc import Collection

from ratchet.adapters.schema.keywords import Spec, without_null_marks
from ratchet.adapters.values.words import words

RECORD_MARK = "x-record"
"""Set to true on the schema of the record, it settles which object that is."""

# The properties of a wrapper that describe the delivery, not a record.
_METADATA_PREFIXES = ("$", "metadata", "version", "schema", "apiversion", "api_version", "generated", "exported", "pag")
_METADATA_NAMES = {
    *("count", "total", "totalcount", "totalresults", "recordcount", "next", "previous", "nextpage", "links"),
    *("cursor", "nextcursor", "hasmore", "offset", "limit", "status", "success", "source", "timestamp", "perpage"),
}
_USUAL_NAMES = ("records", "rows", "data", "results")
# A record may have any of these too, so they describe the delivery only beside a list with a usual name.
_WORDS_OF_DELIVERIES = {
    *("publisher", "provider", "license", "licence", "copyright", "attribution", "disclaimer", "dataset", "feed"),
    *("export", "request", "response", "query", "page", "pages", "cursor", "next", "prev", "previous", "columns"),
    *("records", "rows", "results", "retrieved", "fetched", "extracted", "published"),
}
_NAMES_IN_DELIVERIES = {
    *("ok", "error", "errors", "warnings", "message", "object", "kind", "etag", "took", "size", "skip", "included"),
    *("info", "header", "fields", "totalitems", "totalelements", "itemcount", "resultcount", "rowcount"),
    *("statuscode", "lastupdated", "asof", "jsonapi", "sourceurl"),
}


def record_schema(spec: Spec) -> Spec:
    """Return the schema of one record, from inside the arrays and wrappers around it."""
    return _marked_record(spec) or _likeliest_record(spec)


def record_with_fields(record: Spec, names: Collection[str]) -> Spec | None:
    """Return the record inside a list with a usual name, if only that one has all of an adapter's fields.

    Version 0.1.0 took whatever stood beside such a list for a wrapper, and its adapters must mean the same.
    """
    properties = record.get("properties", {})
    holder = _only_holder(record)
    if RECORD_MARK in record or properties.keys() >= set(names) or not holder or not _has_usual_name(holder, record):
        return None
    inner = _likeliest_record(properties[holder])
    return inner if inner.get("properties", {}).keys() >= set(names) else record_with_fields(inner, names)


def _marked_record(spec: Spec) -> Spec | None:
    if spec.get(RECORD_MARK) is True:
        return spec
    return next(filter(None, map(_marked_record, (*_inner(spec), *spec.get("properties", {}).values()))), None)


def _inner(spec: Spec) -> list[Spec]:
    held = [spec[key] for key in ("items", "additionalProperties") if key in spec]
    return [*held, *spec.get("anyOf", []), *spec.get("oneOf", [])]


def _likeliest_record(spec: Spec) -> Spec:
    if "properties" not in spec:
        records = [_likeliest_record(part) for part in _inner(spec)]
        # A schema may allow one record or a list of them. Records of different kinds have no one set of fields.
        shapes = [without_null_marks(record) for record in records]
        return records[0] if records and all(shape == shapes[0] for shape in shapes) else spec
    holder = _only_holder(spec)
    if holder is None:
        return spec
    # A record may have a list of objects among its fields; a wrapper has nothing else but facts about the delivery.
    others = [name for name in spec["properties"] if name != holder and not _is_metadata(name)]
    is_wrapper = not others or (_has_usual_name(holder, spec) and all(map(_may_describe_delivery, others)))
    return _likeliest_record(spec["properties"][holder]) if is_wrapper else spec


def _only_holder(spec: Spec) -> str | None:
    holders = [name for name, part in spec.get("properties", {}).items() if _holds_records(part)]
    return holders[0] if len(holders) == 1 else None


def _has_usual_name(holder: str, spec: Spec) -> bool:
    return holder.lower() in (*_USUAL_NAMES, str(spec.get("title", "")).lower())


def _holds_records(spec: Spec) -> bool:
    return any("properties" in part.get("items", {}) for part in (spec, *spec.get("properties", {}).values()))


def _is_metadata(name: str) -> bool:
    parts = words(name)
    return name.lower().startswith(_METADATA_PREFIXES) or parts[:1] == ["meta"] or "".join(parts) in _METADATA_NAMES


def _may_describe_delivery(name: str) -> bool:
    parts = words(name)
    if parts[-1:] == ["id"] and parts[:-1] not in (["request"], ["export"], ["dataset"], ["feed"]):
        return False
    return "".join(parts) in _NAMES_IN_DELIVERIES or not _WORDS_OF_DELIVERIES.isdisjoint(parts)
