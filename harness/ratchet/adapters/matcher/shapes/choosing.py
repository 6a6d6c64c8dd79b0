"""Chooses a shape with no examples to go by: the one that fills the schema best, if its steps are plainly needed."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

from ratchet.adapters.agreement.expectations import is_amount
from ratchet.adapters.brief import Brief
from ratchet.adapters.matcher.shapes.candidates import other_shapes
from ratchet.adapters.matcher.shapes.shape import Move, Shape
from ratchet.adapters.matcher.shapes.trial import Trial, try_shape
from ratchet.adapters.steps.base import BaseStep
from ratchet.adapters.steps.join import JoinStep
from ratchet.readers.columns import fold

MIN_PLAUSIBILITY = 0.4
PLAIN = 0.9
SETTLED = 0.6
MIN_GAIN = 0.3
MOVE_COST = 0.2
DOUBT_COST = 1.5
"""A move must fill this many more fields for each whole unit by which its plausibility falls short of 1."""
TIDYING = ("fill-down", "totals")
"""These moves fill no further field, and are made wherever they are needed."""
TIDYING_GAIN = 1.5


def choose_shape(brief: Brief, plain: Shape) -> Trial | None:
    """Return the best shape with its likely pairs, or None if the plain table is best."""
    # Most tables need no step, and a trial takes as long as matching does. So each is made only when it is needed.
    plain_trial = cache(partial(try_shape, brief, plain))
    shapes = other_shapes(brief, plain, partial(_is_worth_trying, brief, plain_trial))
    trials = [try_shape(brief, shape) for shape in shapes if _has_named_columns(brief, plain, shape)]
    if trials and _has_named_columns(brief, plain, plain):
        trials.insert(0, plain_trial())
    needed = [trial for trial in trials if all(_is_needed(brief, trial, move) for move in trial.shape.moves)]
    chosen_table = [trial for trial in needed if "read" not in trial.shape.kinds]
    needed = [trial for trial in needed if trial in chosen_table or _adds_substance(brief, trial, chosen_table)]
    best = max(needed, key=partial(_worth, brief), default=None)
    return _without_idle_joins(best) if best and best.shape.moves else None


def _adds_substance(brief: Brief, trial: Trial, rivals: list[Trial]) -> bool:
    """Another table's rows are the records only if it gives a list its items, or a field that every record needs."""
    for field, pair in trial.pairs.items():
        spec = brief.schema.fields.get(field)
        if spec and (spec.required or spec.list_path) and pair.column not in trial.shape.filled:
            before = max((rival.pairs[field].probability for rival in rivals if field in rival.pairs), default=0)
            if pair.probability > before + MIN_GAIN:
                return True
    return False


def _worth(brief: Brief, trial: Trial) -> float:
    worth = trial.score
    for move in trial.shape.moves:
        is_tidying = move.kind in TIDYING or _unpacks_items(brief, trial, move)
        worth += TIDYING_GAIN if is_tidying else -MOVE_COST - DOUBT_COST * (1 - move.plausibility)
    return worth


def _unpacks_items(brief: Brief, trial: Trial, move: Move) -> bool:
    """Tell whether the move splits the only column that fills a list's items, at a mark that no example has."""
    if move.kind != "split" or not (separator := move.steps[0].get("separator")):
        return False
    specs = [spec for field in trial.pairs if (spec := brief.schema.fields.get(field)) and spec.list_path]
    is_in_examples = any(separator in str(example) for spec in specs for example in spec.examples)
    return bool(specs) and not is_in_examples and all(trial.pairs[spec.name].column in move.made for spec in specs)


def _is_worth_trying(brief: Brief, plain_trial: Callable[[], Trial], move: Move) -> bool:
    """A doubtful unpivot or split is tried only if the plain table leaves open a field that records or items need.

    A split is also tried where its column would fill a field of an item.
    """
    specs = brief.schema.fields.values()
    has_items = any(spec.list_path for spec in specs)
    if move.plausibility < MIN_PLAUSIBILITY or (move.kind == "split" and move.plausibility < PLAIN and not has_items):
        return False
    if move.kind == "fill-down":
        return not (has_items and move.steps[0]["within"])  # A record's key gathers the values of its first row.
    if move.kind not in ("split", "unpivot") or move.plausibility >= PLAIN:
        return True
    needed = [spec.name for spec in specs if spec.required or (spec.list_path and spec.required_in_parent)]
    if not needed or any(pinned not in plain_trial().shape.preview.keys for pinned in brief.overrides.pins):
        return True
    pairs = plain_trial().pairs
    if move.kind == "split" and any(
        spec.list_path for spec in specs if spec.name in plain_trial().fields_of(*move.about)
    ):
        return True
    return any(field not in pairs or pairs[field].probability < SETTLED for field in needed)


def _has_named_columns(brief: Brief, plain: Shape, shape: Shape) -> bool:
    """Tell whether the shape has every column that the person names. To name one that a step takes away forbids it."""
    keys = {fold(key) for key in shape.preview.keys}
    gone = [key for key in plain.preview.keys if fold(key) not in keys]
    settings = [text for options in brief.overrides.settings.values() for text in options.values()]
    pinned = {fold(name) for name in brief.overrides.pins}
    if any(fold(key) in pinned or key in settings or any(f'"{key}"' in text for text in settings) for key in gone):
        return False
    return all(name in keys or any(key.startswith(f"{name}#") for key in keys) for name in pinned)


def _is_needed(brief: Brief, trial: Trial, move: Move) -> bool:
    match move.kind:
        case "totals":
            return not _schema_lists_total(brief, trial, move)
        case "fill-down":
            return _needs_filling(brief, trial, move)
        case "unpivot":
            return _uses_unpivot(brief, trial, move)
        case "pivot":
            return bool(trial.fields_of(*move.made))
        case "split" if "pivot" not in trial.shape.kinds:
            fields = trial.fields_of(*move.made)
            specs = [spec for field in fields if (spec := brief.schema.fields.get(field))]
            has_objects = len(move.made) > 1
            return any(spec.list_path or (has_objects and spec.kind != "list") for spec in specs)
    return True


def _schema_lists_total(brief: Brief, trial: Trial, move: Move) -> bool:
    """Where `all` is one of a field's values, such rows are records."""
    known = set()
    for field in trial.fields_of(*move.about):
        if spec := brief.schema.fields.get(field):
            known |= {fold(str(value)) for value in (*spec.examples, *spec.spec.get("enum", ()))}
    return any(fold(label) in known for step in trial.shape.adapter.steps for label in step.quoted)


def _needs_filling(brief: Brief, trial: Trial, move: Move) -> bool:
    """Rows must lack something that each record has, and have something of their own that makes them records."""
    specs = brief.schema.fields
    filled = [specs[field] for field in trial.fields_of(*move.about) if field in specs]
    own = [specs[field] for field in trial.pairs if field in specs and specs[field] not in filled]
    if any(spec.list_path for spec in filled):
        return False
    has_own_substance = any(spec.required or spec.list_path or is_amount(spec) for spec in own)
    return has_own_substance and (any(spec.required for spec in filled) or (bool(filled) and _is_outline(trial, move)))


def _is_outline(trial: Trial, move: Move) -> bool:
    """Tell whether the first column has a few labels in words, each of which heads one run of rows, as in a report."""
    table = trial.shape.preview
    labels = table.rows[table.keys[0]]
    if labels.name not in move.about or labels.str.contains(r"\d").any():
        return False
    runs = labels.rle_id().n_unique()
    return 1 < runs == labels.n_unique() <= len(labels) / 2


def _uses_unpivot(brief: Brief, trial: Trial, move: Move) -> bool:
    """The headers must fill a field, unless they only number the items of a list, and so must the cells."""
    label, *values = move.made
    if label not in trial.shape.preview.keys:
        return False
    fields = trial.fields_of(*trial.shape.filled)
    are_items = all(brief.schema.fields[field].list_path for field in fields if field in brief.schema.fields)
    has_label = bool(trial.fields_of(label)) or (are_items and label.startswith("position"))
    return has_label and ("pivot" in trial.shape.kinds or bool(trial.fields_of(*values)))


def _without_idle_joins(trial: Trial) -> Trial | None:
    """Return the trial without the joins whose columns no field and no later step reads."""
    adapter = trial.shape.adapter
    read = [pair.column for pair in trial.pairs.values()]
    steps: list[BaseStep] = []
    for step in reversed(adapter.steps):
        if not isinstance(step, JoinStep) or any(map(step.makes, read)):
            steps.insert(0, step)
            read += [name for names in step.inputs for name in names]
    tables = {name: adapter.tables[name] for step in steps for name in step.tables}
    shape = replace(trial.shape, adapter=adapter.model_copy(update={"steps": steps, "tables": tables}))
    return replace(trial, shape=shape) if steps or "read" in shape.kinds else None
