"""The options that a warning advises, written so that they work as printed."""

import shlex

from ratchet.adapters.rules.rule import Rule


def set_option(field: str, setting: str) -> str:
    """Return the `--set` for a setting such as `unit=ft`. A shell would take the brackets of a path for a pattern."""
    name = f'"{field}"' if "=" in field or ".lookup" in field else field
    return f"--set {shlex.quote(f'{name}.{setting}')}"


def can_set(rule: Rule, option: str) -> bool:
    """Tell whether `--set` would reach every row: the normalizer takes the option, and no case overrides it."""
    is_taken = any(option in normalizer.options.model_fields for normalizer in rule.normalizers_in_use)
    return is_taken and not any(option in case for case in rule.cases)


def how_to_set(field: str, rule: Rule, setting: str) -> str:
    """Return words that follow "with", for a setting such as `nulls=VALUE`."""
    option = setting.partition("=")[0].partition(".")[0]
    if can_set(rule, option):
        return set_option(field, setting)
    return f"`{option}` in the cases of its rule" if rule.cases else "an edit of its rule"


def reads_plainly(rule: Rule) -> bool:
    """Tell whether a rule reads each row in the same way, so that any other column could be tried with it."""
    return not (rule.cases or getattr(rule, "row_function", None))


def remap_advice(field: str, rule: Rule) -> str:
    if not reads_plainly(rule):
        return "Check the columns that its rule names."
    return f"To read another column, use --map {shlex.quote(f'COLUMN={field}')}."
