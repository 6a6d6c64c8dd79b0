"""An old receipt that today's checks contradict is given the cause."""

from ratchet.adapters.audit.stricter import stricter_checks
from ratchet.adapters.schema import FieldSpec


def test_only_a_field_whose_checks_have_changed_is_named():
    assert list(stricter_checks(FieldSpec("day", {"format": "date"}))) == []
    assert list(stricter_checks(FieldSpec("at", {"items": {"format": "time"}}))) == [
        'Version 0.1.0 did not hold at to all that its format "time" demands.'
    ]
