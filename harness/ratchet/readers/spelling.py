"""Tells garbled words from real ones, which shows whether text is read in the right code page.

Nearly any bytes decode in any code page, and a few names are too little for chardet. But the wrong code page gives
words that no language spells, such as `Wa³êsa` for `Wałęsa`.
"""

import re
import unicodedata

CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257", "iso8859-2", "cp850", "mac-roman"]
MULTIBYTE_ENCODINGS = ["cp932", "gb18030"]
MAX_SAMPLE_BYTES = 1 << 16
MIN_LETTERS = 3
MAX_ACCENTED_RUN = 4
MIN_FAULTS = 2
MAX_FAULTS_LEFT = 0.25
"""Another encoding must mend nearly all the faults, so that a few odd words in a sound file are no sign."""

ALPHABETS = {
    "Catalan": "àçèéíïòóúü",
    "Croatian": "čćđšž",
    "Czech": "áčďéěíňóřšťúůýž",
    "Danish": "åæéøü",
    "Dutch": "áèéëïóöü",
    "Estonian": "äõöšüž",
    "French": "àâæçèéêëîïôœùûüÿ",
    "German": "äéößü",
    "Hungarian": "áéíóöőúüű",
    "Icelandic": "áæðéíóöúýþ",
    "Italian": "àèéìòóù",
    "Latvian": "āčēģīķļņšūž",
    "Lithuanian": "ąčęėįšūųž",
    "Polish": "ąćęłńóśźż",
    "Portuguese": "àáâãçéêíóôõúü",
    "Romanian": "ăâîşţ",
    "Slovak": "áäčďéíĺľňóôŕšťúýž",
    "Spanish": "áéíñóúü",
    "Swedish": "åäéöü",
    "Turkish": "âçğıîöşûü",
}
MISPLACED = re.compile(r"[ìù]\w|è[aiko]|^èe|iæ|^ð|[aeiou]þ[aeiou]|ñ(?![aeiouáéíóú])|ç[bdfghjnpqsvxz]")
"""These letters are in an alphabet, but not in these places."""
SEPARATORS = re.compile(r"[\0-@\[-`{-\x7f\s\xad‘’“”„«»´–—…•·°®™©§€²µ×½¼]+|(?<!\w)[¿¡](?=[A-Z])")
UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH")


def better_encodings(sample: bytes, encoding: str) -> list[str]:
    """Return the encodings that best mend the words which `encoding` garbles, or none if it garbles too few."""
    sample = sample[:MAX_SAMPLE_BYTES]
    is_single_byte = len(b"\xb0\xa1\x88\xa1".decode(encoding, "replace")) == 4
    if not is_single_byte:
        return []
    faults = _count_faults(sample.decode(encoding, "replace"))
    if faults < MIN_FAULTS:
        return []
    others = {other: _count_faults(sample.decode(other, "replace")) for other in CODE_PAGES + MULTIBYTE_ENCODINGS}
    fewest = min(others.values())
    return [other for other, left in others.items() if left == fewest <= faults * MAX_FAULTS_LEFT]


def _count_faults(text: str) -> int:
    return sum(_faults_in(word) for word in set(SEPARATORS.split(text)) if not word.isascii())


def _faults_in(word: str) -> int:
    """Return 0 for a word that some language spells, 2 for one with a symbol inside it, and 1 for any other."""
    if "\ufffd" in word:
        return 1
    letters = list(filter(str.isalpha, word))
    scripts = {unicodedata.name(letter, "?").split()[0].partition("-")[0] for letter in letters}
    if scripts and scripts.issubset(UNSPACED_SCRIPTS):
        return 0
    if len(letters) < MIN_LETTERS and not (len(scripts) > 1 and scripts.intersection(UNSPACED_SCRIPTS)):
        return 0
    if len(letters) < len(word):
        return 1 if word[1:-1].isalpha() else 2
    if len(scripts) > 1:
        return 1
    if scripts != {"LATIN"}:
        return 0
    if not re.search("[A-Za-z]", word) and len(word) > MAX_ACCENTED_RUN:
        return 1
    lowered = word.replace("İ", "i").lower()
    accented = {letter for letter in lowered if not letter.isascii()}
    is_spelt = any(accented.issubset(alphabet) for alphabet in ALPHABETS.values())
    return 0 if is_spelt and not MISPLACED.search(lowered) else 1
