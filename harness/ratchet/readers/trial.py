"""The options that are tried on a file at onboarding, and pinned only if its rows turn out to need them."""

from collections.abc import Mapping

from ratchet.readers.layout import Layout

ON_TRIAL = {"header_rows": 0, "odd_rows": "try"}
"""No adapter can hold these values. They mean a header of any height, and odd rows treated as under `ask`."""


def on_trial(layout: Layout, overrides: Mapping[str, str]) -> Layout:
    return layout.model_copy(update={key: value for key, value in ON_TRIAL.items() if key not in overrides})


def after_trial(layout: Layout, needed: Mapping[str, object]) -> Layout:
    """Return the layout with what was `needed` of each option that was on trial, or else with its default."""
    tried = [key for key, value in ON_TRIAL.items() if getattr(layout, key) == value]
    return layout.model_copy(update={key: needed.get(key, Layout.model_fields[key].default) for key in tried})
