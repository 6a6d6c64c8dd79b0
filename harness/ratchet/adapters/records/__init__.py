"""From converted rows to finished records: objects, lists and maps, the schema's defaults, and what breaks it."""

from ratchet.adapters.records.building import Built, RecordBuilder
from ratchet.adapters.records.json_text import as_json
from ratchet.adapters.records.stacking import conformed, stacked

__all__ = ["Built", "RecordBuilder", "as_json", "conformed", "stacked"]
