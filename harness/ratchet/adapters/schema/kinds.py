"""What a field holds, as far as its schema shows it."""

import re
from typing import Any

from ratchet.adapters.schema.keywords import Spec, matcher, types_of
from ratchet.adapters.values.registers import COUNTRIES, LANGUAGES, Register

_FORMATS = {
    **{"date": "date", "date-time": "datetime", "datetime": "datetime", "time": "time"},
    **{"uri": "url", "url": "url", "iri": "url", "email": "email", "idn-email": "email"},
}
_SUBJECTS = {
    "country": ({"country", "countries", "nation", "nationality", "citizenship"}, "3166", COUNTRIES),
    "language": ({"language", "languages", "lang"}, "639", LANGUAGES),
}
# Words that may follow the subject and leave it the subject: "country_iso_code" but not "country_calling_code".
_FORM_WORDS = {
    "code",
    "codes",
    "cd",
    "name",
    "names",
    "iso",
    "alpha",
    "a",
    "en",
    "english",
    "1",
    "2",
    "3",
    "3166",
    "639",
}
_LINKS = {"of", "where", "in", "that", "which", "the", "as", "for", "from", "to", "by", "at", "or"}
_OTHER_SENSES = {"phone", "telephone", "calling", "dial", "dialing", "dialling", "programming", "query", "fips", "ioc"}
_SAMPLES = {"alpha_2": ("PT", "pt"), "alpha_3": ("PRT", "por"), "name": ("Portugal", "Portuguese"), "numeric": ("620",)}


def words(text: str) -> list[str]:
    """The words of a name or a sentence in lower case: `countryISO2` is country, iso, 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def examples_of(spec: Spec) -> list[Any]:
    examples = spec.get("examples", spec.get("example"))
    return [one for one in (examples if isinstance(examples, list) else [examples]) if one is not None]


def kind_of(name: str, spec: Spec) -> str:
    types = types_of(spec)
    if len(types) == 6:
        types = _implied(spec)
    if not types:
        return "nothing"
    if "enum" in spec and types[0] == "string":
        return next((kind for kind in _SUBJECTS if _is_about(kind, name, spec)), "enum")
    if "enum" in spec and types[0] in ("integer", "number"):
        return types[0]
    if types[0] == "string":
        return _text_kind(name, spec)
    if types[0] == "array":
        return "object" if kind_of(name, spec.get("items", {})) in ("object", "list", "nothing") else "list"
    return "year" if types[0] == "integer" and _is_year(name, spec) else types[0]


def form_of(kind: str, name: str, spec: Spec) -> str | None:
    """How a country or language field is written: `alpha_2`, `alpha_3`, `numeric` or `name`. None if in no such way."""
    register = _SUBJECTS[kind][2]
    declared = " ".join(words(spec.get("format", "")))
    if (form := _stated_form(declared)) and declared.startswith("iso"):
        return form
    if shown := [str(value) for value in spec.get("enum") or examples_of(spec)]:
        return _form_shown(register, shown)
    fitting = [form for form, samples in _SAMPLES.items() if any(_admits(spec, sample) for sample in samples)]
    said = " ".join(words(f"{name} {spec.get('title', '')} {spec.get('description', '')}"))
    coded = "alpha_2" if re.search(r"\b(codes?|cd|iso|bcp)\b", said) and "name" not in words(name) else "name"
    return next((form for form in (_stated_form(said), coded, *fitting) if form in fitting), None)


def _implied(spec: Spec) -> list[str]:
    """The type that a schema without one seems to mean."""
    examples = examples_of(spec)
    if "properties" in spec:
        return ["object"]
    if "items" in spec:
        return ["array"]
    if {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"} & spec.keys():
        return ["number"]
    return ["number"] if examples and all(type(one) in (int, float) for one in examples) else ["string"]


def _text_kind(name: str, spec: Spec) -> str:
    if kind := _FORMATS.get(spec.get("format", "")):
        return kind
    for kind in _SUBJECTS:
        if _is_about(kind, name, spec):
            return kind
    examples = [str(one) for one in examples_of(spec)]
    for kind, shape in (("date", r"\d{4}-\d\d-\d\d"), ("datetime", r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")):
        if examples and all(re.fullmatch(shape, one) for one in examples):
            return kind
    shaped = "pattern" in spec and _admits(spec, "2024-01-31")
    return "date" if shaped and not any(_admits(spec, other) for other in ("2024-01-311", "20-2401-31")) else "text"


def _is_about(kind: str, name: str, spec: Spec) -> bool:
    subjects, standard, _ = _SUBJECTS[kind]
    declared, title, description = (str(spec.get(key, "")) for key in ("format", "title", "description"))
    if re.match(rf"iso-?{standard}(?!-2$)", declared.lower()):
        return True
    said = words(f"{name} {title} {description}")
    if _OTHER_SENSES.intersection(said) or re.search(r"3166-2\b", declared + description):
        return False
    named = any(_is_subject(subjects, words(text)) for text in (name, title, description)) or standard in said
    examples = examples_of(spec)
    # Names speak for themselves, except as the record's own name. Short codes could be anything.
    evident = kind == "country" and len(examples) > 1 and "name" not in words(name)
    if not named and not evident:
        return False
    # "Language" alone may be a locale or a programming language, so the schema has to show that it means one of ISO's.
    if kind == "language" and not (examples or {"enum", "pattern"} & spec.keys() or {"iso", "code"} & set(said)):
        return False
    form = form_of(kind, name, spec)
    return form is not None if named else form == "name"


def _is_subject(subjects: set[str], phrase: list[str]) -> bool:
    """Whether the phrase is about the subject: "billing country", "name of the country", but not "country manager"."""
    while phrase and (phrase[0] in _FORM_WORDS or phrase[0] in ("the", "of")):
        phrase = phrase[1:]
    head = phrase[: next((at for at, word in enumerate(phrase) if word in _LINKS), len(phrase))]
    nouns = [word for word in head if word not in _FORM_WORDS]
    if len(nouns) == 2 and nouns[0] in subjects and nouns[1] in ("origin", "birth", "residence", "spoken"):
        return True
    return 0 < len(nouns) <= 3 and nouns[-1] in subjects and not {"and", "city", "per", "cross"} & set(nouns)


def _stated_form(said: str) -> str | None:
    forms = {
        "alpha_3": r"\b(alpha 3|iso 3|a 3|(three|3) letter|639 [23])\b",
        "alpha_2": r"\b(alpha 2|iso 2|a 2|(two|2) letter|639 1)\b",
        "numeric": r"\bnumeric\b",
    }
    return next((form for form, shape in forms.items() if re.search(shape, said)), None)


def _form_shown(register: Register, shown: list[str]) -> str | None:
    """The one form of the examples or members, most of which the register must know."""
    forms = [register.form_of(value) for value in shown]
    known = {form for form in forms if form}
    return known.pop() if len(known) == 1 and forms.count(None) * 3 <= len(forms) else None


def _admits(spec: Spec, text: str) -> bool:
    fits = spec.get("minLength", 0) <= len(text) <= spec.get("maxLength", len(text))
    return bool(fits and ("pattern" not in spec or matcher(spec["pattern"])[0](text)))


def _is_year(name: str, spec: Spec) -> bool:
    shown = [one for one in (*examples_of(spec), spec.get("maximum")) if isinstance(one, int | float)]
    phrases = [words(str(text)) for text in (name, spec.get("title", ""), spec.get("description", ""))]
    named = any({"year", "yr"} & {*phrase[:2], *phrase[-1:]} and "per" not in phrase for phrase in phrases)
    return named and all(1000 <= one <= 9999 for one in shown)
