"""Finds the record in a schema that describes a whole delivery."""

from ratchet.adapters.schema.keywords import Spec, without_null_marks

# The properties of a wrapper that describe the delivery, not a record.
_METADATA_PREFIXES = (
    *("$", "meta", "version", "schema", "apiversion", "api_version"),
    *("generated", "exported", "pag", "per_page"),
)
_METADATA_NAMES = {
    *("count", "total", "totalcount", "totalresults", "recordcount", "next", "previous", "nextpage", "links"),
    *("cursor", "nextcursor", "hasmore", "offset", "limit", "status", "success", "source", "timestamp"),
}


def record_schema(spec: Spec) -> Spec:
    """Return the schema of one record, from inside the arrays and wrappers around it."""
    if "properties" not in spec:
        inner = [spec[key] for key in ("items", "additionalProperties") if key in spec]
        records = [record_schema(part) for part in (*inner, *spec.get("anyOf", []), *spec.get("oneOf", []))]
        # A schema may allow one record or a list of them. Records of different kinds have no one set of fields.
        shapes = [without_null_marks(record) for record in records]
        return records[0] if records and all(shape == shapes[0] for shape in shapes) else spec
    properties = spec["properties"]
    holders = [name for name, part in properties.items() if _holds_records(part)]
    if len(holders) != 1:
        return spec
    # A record may have a list of objects among its fields; a wrapper has little else but facts about the delivery.
    holder = holders[0]
    has_usual_name = holder.lower() in ("records", "rows", "data", "results", str(spec.get("title", "")).lower())
    is_wrapper = has_usual_name or all(name == holder or _is_metadata(name) for name in properties)
    return record_schema(properties[holder]) if is_wrapper else spec


def _holds_records(spec: Spec) -> bool:
    return any("properties" in part.get("items", {}) for part in (spec, *spec.get("properties", {}).values()))


def _is_metadata(name: str) -> bool:
    return name.lower().startswith(_METADATA_PREFIXES) or name.lower().replace("_", "") in _METADATA_NAMES
