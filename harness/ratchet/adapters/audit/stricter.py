"""Says which values an earlier version let through that today's checks of the schema do not."""

from collections.abc import Iterator

from ratchet.adapters.schema import FieldSpec

_FORMATS_CHECKED_FURTHER = (
    *("time", "time-local", "partial-time", "duration", "uri", "uri-reference", "uri-template", "iri"),
    *("iri-reference", "hostname", "idn-hostname", "ipv6", "regex", "json-pointer", "relative-json-pointer"),
)


def stricter_checks(field: FieldSpec) -> Iterator[str]:
    """Yield a sentence for each check of the field that version 0.1.0 did not make in full."""
    for spec in (field.spec, field.items.spec):
        if spec.get("format") in _FORMATS_CHECKED_FURTHER:
            yield f'Version 0.1.0 did not hold {field.name} to all that its format "{spec["format"]}" demands.'
        if "\\d" in spec.get("pattern", ""):
            yield f"Version 0.1.0 let the digits of any script match the pattern of {field.name}."
