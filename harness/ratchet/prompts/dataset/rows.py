"""A row of labelled data, and a prompt filled in from one."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ratchet.prompts.digests import short_digest

PLACEHOLDER = re.compile(r"\{([^{}\n]+)\}")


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

    @property
    def input(self) -> str:
        return self.fields["input"]


def render(prompt: str, row: LabelledRow) -> str:
    """Fill in the placeholders in one pass. Braces in an input, or round anything but a column, stay as they are."""
    return PLACEHOLDER.sub(lambda match: row.fields.get(match[1], match[0]), prompt)


def placeholders(prompt: str, row: LabelledRow) -> set[str]:
    """Return the columns that the prompt uses."""
    return set(PLACEHOLDER.findall(prompt)) & row.fields.keys()


def data_digest(rows: Iterable[LabelledRow]) -> str:
    ordered = sorted(rows, key=lambda row: row.id)
    return short_digest([(row.id, row.key, row.label, row.fields, row.digest) for row in ordered])
