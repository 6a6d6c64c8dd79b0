"""The `language` normalizer."""

import re

from ratchet.adapters.normalizers.country import code_parser, fit_locale, known_locales
from ratchet.adapters.rules.base import BaseRule, Locales
from ratchet.adapters.rules.normalizer import CellParser, ColumnSample, Normalizer, Suggestion
from ratchet.adapters.schema import FieldSpec
from ratchet.adapters.values.iso_codes import LANGUAGES
from ratchet.workspace.files import Files

# A language, perhaps with a script and a region: `zh-Hant-TW`.
_TAG = re.compile(r"([A-Za-z]{2,3})(?:[-_][A-Z][a-z]{3})?(?:[-_](?:[A-Za-z]{2}|[0-9]{3}))?")


class LanguageOptions(BaseRule):
    locales: Locales = []


def build(rule: LanguageOptions, field: FieldSpec, files: Files) -> CellParser:
    locales = known_locales(rule.locales)

    def find(cell: str) -> str | None:
        tag = _TAG.fullmatch(cell)
        return LANGUAGES.find(tag[1] if tag else cell, locales)

    return code_parser("language", LANGUAGES, find, field)


def fit(column: ColumnSample[LanguageOptions]) -> Suggestion:
    # Where no cell is a known name or code the cells may still be tags, so `all_fail` is not passed on.
    return Suggestion(fit_locale(column, LANGUAGES).options)


LANGUAGE = Normalizer(
    description="A name, an ISO 639 code or a tag, written in the form that the schema shows",
    options=LanguageOptions,
    build=build,
    fit=fit,
)
