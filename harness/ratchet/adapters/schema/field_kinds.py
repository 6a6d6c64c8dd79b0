"""What a field holds, as far as its schema shows it: a date, a country, a year, plain text and so on."""

import re
from itertools import dropwhile, takewhile
from typing import Any, NamedTuple

from ratchet.adapters.schema.decimals import is_decimal
from ratchet.adapters.schema.keywords import Spec, compile_pattern, types_of
from ratchet.adapters.values.iso_codes import COUNTRIES, LANGUAGES, CodeList
from ratchet.adapters.values.words import words


class _CodedKind(NamedTuple):
    nouns: set[str]
    standard: str  # its ISO number
    code_list: CodeList


_CODED_KINDS = {
    "country": _CodedKind({"country", "countries", "nation", "nationality", "citizenship"}, "3166", COUNTRIES),
    "language": _CodedKind({"language", "languages", "lang"}, "639", LANGUAGES),
}
_KINDS_BY_FORMAT = {
    **{"date": "date", "date-time": "datetime", "datetime": "datetime", "time": "time"},
    **{"uri": "url", "url": "url", "iri": "url", "email": "email", "idn-email": "email"},
}
# Words that may follow the noun and leave it the subject: "country_iso_code" but not "country_calling_code".
_FORM_WORDS = {
    *("code", "codes", "cd", "name", "names", "iso", "alpha", "a"),
    *("en", "english", "1", "2", "3", "3166", "639"),
}
_CONNECTIVES = {"of", "where", "in", "that", "which", "the", "as", "for", "from", "to", "by", "at", "or"}
_OTHER_SENSES = {"phone", "telephone", "calling", "dial", "dialing", "dialling", "programming", "query", "fips", "ioc"}
# A country and a language in each form, to try against a field's pattern and lengths.
_SAMPLES = {"alpha_2": ("PT", "pt"), "alpha_3": ("PRT", "por"), "name": ("Portugal", "Portuguese"), "numeric": ("620",)}
_FORM_PHRASES = {
    "alpha_3": r"\b(alpha 3|iso 3|a 3|(three|3) letter|639 [23])\b",
    "alpha_2": r"\b(alpha 2|iso 2|a 2|(two|2) letter|639 1)\b",
    "numeric": r"\bnumeric\b",
}


def examples_of(spec: Spec) -> list[Any]:
    examples = spec.get("examples", spec.get("example"))
    if not isinstance(examples, list):
        examples = [examples]
    return [example for example in examples if example is not None]


def kind_of(name: str, spec: Spec) -> str:
    types = types_of(spec)
    if not types:
        return "nothing"
    if is_decimal(name, spec, examples_of(spec)):
        return "decimal"
    json_type = _implied_type(spec) if types == types_of({}) else types[0]
    if json_type == "string":
        return (_coded_kind(name, spec) or "enum") if "enum" in spec else _text_kind(name, spec)
    if json_type == "array":
        return "object" if kind_of(name, spec.get("items", {})) in ("object", "list", "nothing") else "list"
    if json_type == "integer" and "enum" not in spec and _is_year(name, spec):
        return "year"
    return json_type


def code_form(kind: str, name: str, spec: Spec) -> str | None:
    """Return how a country or language field is written: `alpha_2`, `alpha_3`, `numeric`, `name`, or else None."""
    declared = " ".join(words(spec.get("format", "")))
    if (form := _stated_form(declared)) and declared.startswith("iso"):
        return form
    if values := [str(value) for value in spec.get("enum") or examples_of(spec)]:
        return _form_of_values(_CODED_KINDS[kind].code_list, values)
    allowed = [form for form, samples in _SAMPLES.items() if any(_allows(spec, sample) for sample in samples)]
    wording = " ".join(words(" ".join(_labels(name, spec))))
    says_code = re.search(r"\b(codes?|cd|iso|bcp)\b", wording) and "name" not in words(name)
    by_preference = (_stated_form(wording), "alpha_2" if says_code else "name", *allowed)
    return next((form for form in by_preference if form in allowed), None)


def _labels(name: str, spec: Spec) -> list[str]:
    return [name, str(spec.get("title", "")), str(spec.get("description", ""))]


def _implied_type(spec: Spec) -> str:
    """Return the type that a schema without one seems to mean."""
    if "properties" in spec:
        return "object"
    if "items" in spec:
        return "array"
    if {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"} & spec.keys():
        return "number"
    examples = examples_of(spec)
    return "number" if examples and all(type(example) in (int, float) for example in examples) else "string"


def _text_kind(name: str, spec: Spec) -> str:
    if kind := _KINDS_BY_FORMAT.get(spec.get("format", "")) or _coded_kind(name, spec):
        return kind
    examples = [str(example) for example in examples_of(spec)]
    for kind, pattern in (("date", r"\d{4}-\d\d-\d\d"), ("datetime", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")):
        if examples and all(re.fullmatch(pattern, example) for example in examples):
            return kind
    allows_date = "pattern" in spec and _allows(spec, "2024-01-31")
    return (
        "date" if allows_date and not any(_allows(spec, other) for other in ("2024-01-311", "20-2401-31")) else "text"
    )


def _coded_kind(name: str, spec: Spec) -> str | None:
    return next((kind for kind in _CODED_KINDS if _holds(kind, name, spec)), None)


def _holds(kind: str, name: str, spec: Spec) -> bool:
    """Return whether the field holds countries, or languages."""
    nouns, standard, _ = _CODED_KINDS[kind]
    declared = str(spec.get("format", ""))
    if re.match(rf"iso-?{standard}(?!-2$)", declared.lower()):
        return True
    labels = _labels(name, spec)
    label_words = set(words(" ".join(labels)))
    if _OTHER_SENSES & label_words or re.search(r"3166-2\b", declared + labels[-1]):
        return False
    examples = examples_of(spec)
    if standard not in label_words and not any(_has_subject(words(label), nouns) for label in labels):
        # Names of countries speak for themselves, except as the record's own name. Short codes could be anything.
        may_show_countries = kind == "country" and len(examples) > 1 and "name" not in words(name)
        return may_show_countries and code_form(kind, name, spec) == "name"
    # "Language" alone may be a locale or a programming language, so the schema has to show that it means one of ISO's.
    if kind == "language" and not (examples or {"enum", "pattern"} & spec.keys() or {"iso", "code"} & label_words):
        return False
    return code_form(kind, name, spec) is not None


def _has_subject(phrase: list[str], subjects: set[str]) -> bool:
    """Return True for "billing country" and "name of the country", but False for "country manager"."""
    rest = dropwhile(lambda word: word in _FORM_WORDS or word in ("the", "of"), phrase)
    head = takewhile(lambda word: word not in _CONNECTIVES, rest)
    nouns = [word for word in head if word not in _FORM_WORDS]
    if len(nouns) == 2 and nouns[0] in subjects and nouns[1] in ("origin", "birth", "residence", "spoken"):
        return True
    return 0 < len(nouns) <= 3 and nouns[-1] in subjects and not {"and", "city", "per", "cross"} & set(nouns)


def _stated_form(wording: str) -> str | None:
    return next((form for form, phrase in _FORM_PHRASES.items() if re.search(phrase, wording)), None)


def _form_of_values(code_list: CodeList, values: list[str]) -> str | None:
    """Return the one form that the examples or members are in, if the code list knows two thirds of them."""
    forms = [code_list.form_of(value) for value in values]
    known = {form for form in forms if form}
    return known.pop() if len(known) == 1 and forms.count(None) * 3 <= len(forms) else None


def _allows(spec: Spec, text: str) -> bool:
    if not spec.get("minLength", 0) <= len(text) <= spec.get("maxLength", len(text)):
        return False
    return "pattern" not in spec or bool(compile_pattern(spec["pattern"]).matches(text))


def _is_year(name: str, spec: Spec) -> bool:
    numbers = [value for value in (*examples_of(spec), spec.get("maximum")) if isinstance(value, int | float)]
    phrases = map(words, _labels(name, spec))
    says_year = any({"year", "yr"} & {*phrase[:2], *phrase[-1:]} and "per" not in phrase for phrase in phrases)
    return says_year and all(1000 <= number <= 9999 for number in numbers)
