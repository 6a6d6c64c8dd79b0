"""Countries and languages by every spelling that names exactly one of them.

A code list has two tables. The first comes from one small file; the second, of other languages' names, is loaded only
for a value that the first does not know.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from gettext import GNUTranslations
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from ratchet.workspace.errors import InputError

if TYPE_CHECKING:
    from babel import Locale

IsoEntry = dict[str, str]

# The languages that partners' files most often come in.
LOCALES = ("de", "fr", "es", "it", "pt", "nl", "pl", "sv", "da", "nb", "fi", "cs", "ro", "hu", "tr", "ru", "uk", "el")
_TRANSLATIONS = (*LOCALES, "nb_NO", "pt_BR", "zh_CN", "zh_TW", "ja", "ko", "ar", "id")
# English names in wide use that are not ISO's. Bare "Korea" and "Virgin Islands" name two places, so they are not here.
_COUNTRY_NAMES = {
    "AE": "U.A.E.|UAE",
    "BA": "Bosnia",
    "BN": "Brunei",
    "BQ": "Caribbean Netherlands",
    "CC": "Cocos Islands",
    "CD": "Democratic Republic of the Congo|DR Congo|DRC|Congo DR|Congo - Kinshasa|Congo, Dem. Rep.|Zaire",
    "CG": "Congo - Brazzaville|Congo, Rep.|Congo Republic",
    "CI": "Ivory Coast",
    "CN": "Mainland China|PRC",
    "CV": "Cape Verde",
    "EG": "Egypt, Arab Rep.",
    "FK": "Falkland Islands",
    "FM": "Micronesia|Micronesia, Fed. Sts.",
    "GB": "UK|U.K.|Great Britain|Britain|England|Scotland|Wales|Northern Ireland",
    "HK": "Hong Kong SAR|Hong Kong SAR China|Hong Kong, China",
    "IE": "Republic of Ireland",
    "IR": "Iran, Islamic Rep.",
    "KP": "Korea, North|Korea, Dem. People's Rep.|DPRK",
    "KR": "Korea, South|Republic of Korea|Korea, Rep.",
    "LA": "Lao PDR",
    "MF": "Saint Martin",
    "MK": "Macedonia|Republic of Macedonia|FYROM",
    "MM": "Burma|Myanmar (Burma)",
    "MO": "Macau|Macao SAR|Macau SAR|Macao SAR China",
    "NL": "Holland",
    "PN": "Pitcairn Islands",
    "PS": "Palestine|Palestinian Territories|Palestinian Territory",
    "RU": "Russia",
    "SH": "Saint Helena",
    "SX": "Sint Maarten",
    "SZ": "Swaziland",
    "TF": "French Southern and Antarctic Lands",
    "TL": "East Timor",
    "TR": "Turkey",
    "UM": "U.S. Outlying Islands",
    "US": "U.S.|U.S.A.",
    "VA": "Vatican|Vatican City|Holy See",
    "VE": "Venezuela, RB",
    "VI": "U.S. Virgin Islands|US Virgin Islands|United States Virgin Islands",
    "YE": "Yemen, Rep.",
}
_FORMS = ("alpha_2", "alpha_3", "numeric")
_FOOTNOTE = re.compile(r"\[\w{1,2}\]$")
_WORD = re.compile(r"\w+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_SMALL_WORDS = {"the": "", "and": "", "st": "saint"}


@lru_cache(maxsize=32_768)
def fold(text: str) -> str:
    """Return text without its case, accents, punctuation and small words."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return " ".join([kept for word in _WORD.findall(text.casefold()) if (kept := _SMALL_WORDS.get(word, word))])


@cache
def locale(code: str) -> "Locale":
    from babel import Locale, UnknownLocaleError  # noqa: PLC0415  It is slow to import.

    try:
        return Locale.parse(code.replace("-", "_"))
    except (UnknownLocaleError, ValueError):
        raise InputError(f"{code!r} is not a known locale.", "use a code such as de or pt_BR") from None


@dataclass(frozen=True)
class CodeList:
    """Entries are known by their two-letter code, or their three-letter one where they have no other."""

    standard: str  # as pycountry numbers it
    cldr_table: str  # the attribute of a Babel locale that has the names
    load: Callable[[], dict[str, IsoEntry]]

    @cached_property
    def entries(self) -> dict[str, IsoEntry]:
        return self.load()

    def find(self, text: str, locales: tuple[str, ...] = ()) -> str | None:
        """Return the key of the entry that this code or name stands for, or None."""
        # "No" and "Can" are words; NO, no, CAN and can are codes.
        if (text.isupper() or text.islower()) and (key := self._codes.get(text.upper())):
            return key
        name = fold(_FOOTNOTE.sub("", text) if text.endswith("]") else text)
        if key := self._names.get(name):
            return key
        if len(name) < 4 and name.isascii():
            return None
        return self._translated.get(name) or (_cldr_names(self, locales).get(name) if locales else None)

    def language_of(self, texts: Collection[str]) -> str | None:
        """Return the language other than English that most of these names are in."""
        foreign = {text for text in texts if fold(text) not in self._names}
        votes = {code: sum(name in foreign for name, _ in pairs) for code, pairs in self._translations.items()}
        return max(votes, key=votes.__getitem__)[:2] if any(votes.values()) else None

    def by_number(self, text: str) -> str | None:
        return self._codes.get(text.zfill(3)) if text.isdigit() else None

    def write(self, key: str, form: str) -> str | None:
        if form == "name":
            return str(getattr(locale("en"), self.cldr_table).get(key) or self.entries[key]["name"])
        return self.entries[key].get(form)

    def form_of(self, text: str) -> str | None:
        """Return the form that an example is in. A formal name gives None, since `write` has no such form."""
        if key := self._codes.get(text.upper()):
            return next((form for form in _FORMS if self.entries[key].get(form, "").upper() == text.upper()), None)
        entry = self.entries.get(self._names.get(fold(text), ""))
        formal = entry and entry.get("official_name") == text != entry["name"]
        return "name" if entry and not formal else None

    @cached_property
    def _codes(self) -> dict[str, str]:
        codes = {}
        for key, entry in self.entries.items():
            for form in (*_FORMS, "bibliographic"):
                if form in entry:
                    codes[entry[form].upper()] = key
        return codes

    @cached_property
    def _names(self) -> dict[str, str]:
        return _unambiguous((name, key) for key, entry in self.entries.items() for name in _spellings(entry))

    @cached_property
    def _translations(self) -> dict[str, list[tuple[str, str]]]:
        """For each language, the entries' names in it."""
        translations = {}
        names = [(name, key) for key, entry in self.entries.items() for name in _iso_names(entry)]
        for code in _TRANSLATIONS:
            path = _iso_data() / "locales" / code / "LC_MESSAGES" / f"iso{self.standard}.mo"
            if path.exists():
                with path.open("rb") as file:
                    translate = GNUTranslations(file).gettext
                translations[code] = [(other, key) for name, key in names if (other := translate(name)) != name]
        return translations

    @cached_property
    def _translated(self) -> dict[str, str]:
        return _unambiguous(dict.fromkeys(pair for pairs in self._translations.values() for pair in pairs))


@cache
def _cldr_names(code_list: CodeList, locales: tuple[str, ...]) -> dict[str, str]:
    tables = [getattr(locale(code), code_list.cldr_table) for code in locales]
    return _unambiguous((table[key], key) for table in tables for key in code_list.entries if key in table)


def _unambiguous(spellings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Return keys by folded name, leaving out a name that several entries share."""
    keys: dict[str, str] = {}
    for spelling, key in spellings:
        name = fold(spelling)
        keys[name] = key if keys.get(name, key) == key else ""
    return {name: key for name, key in keys.items() if key and name}


def _iso_names(entry: IsoEntry) -> list[str]:
    return [entry[form] for form in ("name", "common_name", "official_name") if form in entry]


def _spellings(entry: IsoEntry) -> Iterator[str]:
    for name in _iso_names(entry):
        yield name
        yield " ".join(reversed(name.split(", ", 1)))
    if official := re.fullmatch(r"(.+ of) (.+)", entry.get("official_name", "")):
        yield f"{official[2]}, {official[1]}"
    yield from entry.get("also", "").split("|")


def _iso_data() -> Path:
    """Find pycountry's data without importing it, which takes far longer than reading the one file."""
    spec = find_spec("pycountry")
    assert spec and spec.origin
    return Path(spec.origin).parent


def iso_entries(standard: str) -> list[IsoEntry]:
    entries: list[IsoEntry] = json.loads((_iso_data() / "databases" / f"iso{standard}.json").read_bytes())[standard]
    return entries


def _countries() -> dict[str, IsoEntry]:
    # Kosovo's codes are user-assigned, but CLDR, the EU and the banks all use them.
    entries = [*iso_entries("3166-1"), {"alpha_2": "XK", "alpha_3": "XKX", "name": "Kosovo"}]
    return {entry["alpha_2"]: entry | {"also": _COUNTRY_NAMES.get(entry["alpha_2"], "")} for entry in entries}


def _languages() -> dict[str, IsoEntry]:
    # Of ISO's 7,900 languages most have codes that are everyday words, so only those that CLDR names are taken.
    english = locale("en").languages
    also = {"fa": "Farsi", "zh": "Mandarin|中文", "nl": "Flemish", "es": "Castilian"}
    languages = [entry for entry in iso_entries("639-3") if entry["scope"] != "S"]
    entries = {entry.get("alpha_2", entry["alpha_3"]): entry for entry in languages}
    return {
        key: entry | {"also": f"{english.get(key, '')}|{also.get(key, '')}"}
        for key, entry in entries.items()
        if key in english or len(key) == 2
    }


COUNTRIES = CodeList("3166-1", "territories", _countries)
LANGUAGES = CodeList("639-3", "languages", _languages)
