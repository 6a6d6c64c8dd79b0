"""Which of a column's cells mean that there is no value. Only the usual tokens are candidates: junk stays failed."""

from collections.abc import Mapping

from ratchet.adapters.rules.converter import PRODUCED, Converter
from ratchet.adapters.rules.rule import USUAL_NULLS, Rule
from ratchet.adapters.schema import FieldSpec
from ratchet.workspace.files import Files

# What programs write, and people do not give as a name, a code or a category.
_MACHINE = {"null", "NULL", "(null)", "<null>", "[null]", "[NULL]", "\\N", "NaN", "nan", "NaT", "<NA>", "undefined"}
_MACHINE |= {"N/A", "n/a", "N/a", "#N/A", "n.a.", "N.A.", "(blank)", "(empty)"}
_ANSWERS = {"none", "unknown", "missing", "not applicable", "not known"}


def null_tokens(counts: Mapping[str, int], rule: Rule, field: FieldSpec, files: Files) -> list[str]:
    seen = sorted(cell for cell in counts if cell.lower() in USUAL_NULLS)
    if not seen:
        return []
    others = [cell for cell in counts if cell not in seen]
    converter = Converter(rule, field, files)
    named = [*field.spec.get("enum", []), *field.items.spec.get("enum", []), *field.examples]
    closed = "enum" in field.spec or "enum" in field.items.spec or bool(rule.vocabulary)
    coded = rule.normalizer in ("text", "enum", "list")

    def is_null(token: str) -> bool:
        if token in named or token in rule.lookup:
            return False
        if converter.outcome(token).state != PRODUCED:
            # Among categories "None" is an answer that the schema lacks, which its owner should hear of.
            return not ((closed and token.lower() in _ANSWERS) or (coded and _is_code(token, others)))
        return not closed and (token in _MACHINE or not _is_plausible(token, others, counts))

    return [token for token in seen if is_null(token)]


def _is_code(token: str, others: list[str]) -> bool:
    """Whether the token looks like the column's own codes, as "NA" does beside "EU" and "APAC"."""
    if not token.isalpha() or len(token) > 3 or token in _MACHINE:
        return False
    alike = [cell for cell in others if len(cell) <= 5 and cell.isalpha() and cell.isupper() == token.isupper()]
    return len(alike) * 4 >= len(others)


def _is_plausible(token: str, others: list[str], counts: Mapping[str, int]) -> bool:
    """Whether a token that would pass as a value may well be one."""
    if token in ("NA", "na"):
        return not others or _is_code(token, others)
    if token == "None":
        # Python's null among names and ids; an answer among a few categories.
        return len(others) <= 20 or len(others) * 2 < sum(counts[cell] for cell in others)
    if not any(character.isalnum() for character in token):
        return bool(others) and all(len(cell) <= 2 for cell in others)  # "-" beside "+"
    return True
