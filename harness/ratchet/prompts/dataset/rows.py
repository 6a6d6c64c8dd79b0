"""A row of labelled data."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from ratchet.prompts.digests import short_digest, text_digest

MARKUP = re.compile(r"</?[A-Za-z][^<>]*>")
WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True)
class RowImage:
    media_type: str
    sha256: str
    data: bytes = field(repr=False, compare=False)


@dataclass(frozen=True, eq=False)
class LabelledRow:
    id: str
    key: str
    """The row's group, or its id if it has none."""
    label: str
    fields: Mapping[str, str]
    """The columns that a prompt can be filled from. The id, the group and the label are not among them."""
    digest: str
    """The digest of its input, ignoring letter case and spacing."""
    images: tuple[RowImage, ...] = ()
    prediction: str = ""
    slice: str = ""
    """The part of the report that it counts towards. It has no bearing on the split."""

    @property
    def input(self) -> str:
        return self.fields["input"]

    @cached_property
    def words_digest(self) -> str:
        """The digest of the words of its input, by which it is still known once its text has been cleaned."""
        plain = unicodedata.normalize("NFKD", html.unescape(MARKUP.sub(" ", self.input))).casefold()
        words = "".join(WORD.findall(plain))
        return text_digest(words + "".join(image.sha256 for image in self.images))[:16] if words else self.digest


def data_digest(rows: Iterable[LabelledRow]) -> str:
    ordered = sorted(rows, key=lambda row: row.id)
    return short_digest([(row.id, row.key, row.label, row.fields, row.digest) for row in ordered])
