"""Tells whether a header or a cell names a field of the schema."""

from ratchet.adapters.schema import Schema
from ratchet.adapters.schema.headers import SchemaWords

MIN_SIMILARITY = 0.55


class HeaderNames:
    def __init__(self, schema: Schema) -> None:
        self._fields = list(schema.fields.values())
        self._words = SchemaWords(schema)
        self._known: dict[str, str | None] = {name: name for name in schema.fields}

    def field_of(self, text: str) -> str | None:
        """Return the field whose name the text is most like, if it is like any."""
        if text not in self._known:
            scores = {spec.name: self._words.name_similarity(text, spec) for spec in self._fields}
            best = max(scores, key=scores.__getitem__, default="")
            self._known[text] = best if scores.get(best, 0) >= MIN_SIMILARITY else None
        return self._known[text]

    def name_more_fields_than(self, texts: list[str], count: int) -> bool:
        """Tell whether the texts name more different fields than this. It looks at no more of them than it must."""
        named = set()
        for field in filter(None, map(self.field_of, texts)):
            named.add(field)
            if len(named) > count:
                return True
        return False

    def count_fields(self, texts: list[str]) -> int:
        """Return how many different fields the texts name."""
        return len({self.field_of(text) for text in texts} - {None})
