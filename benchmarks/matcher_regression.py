"""Fits the weights under which the right assignments of columns to fields are likeliest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ratchet.adapters.matcher.pairs import ScoredPair
from ratchet.adapters.matcher.rivals import share_out, signals_with_leads
from ratchet.adapters.matcher.weights import WEIGHTS

START = np.array(list(WEIGHTS.values()))
START_SCALE = 0.6
"""The weights that were set by hand are too sure of themselves."""
SPREAD = 0.4
"""How far a weight is expected to be from its start, as a share of it. A few domains cannot settle it alone."""
MIN_SPREAD = 0.25
TRIALS_AS_ONE = 6
"""Each source gives this many trials. They are much alike, so together they count as one."""
STEPS = 25


@dataclass(frozen=True)
class Trial:
    """The pairs that competed in one onboarding, and whether each is right."""

    pairs: list[ScoredPair]
    right: list[bool]


def fit_weights(domains: Sequence[Sequence[Trial]]) -> dict[str, float]:
    """Fit by Newton's method, with a normal prior around the weights that were set by hand."""
    rows, right, fields, columns = [], [], [], []
    for number, trial in enumerate(trial for trials in domains for trial in trials):
        for signals in signals_with_leads(trial.pairs):
            strengths = dict.fromkeys(WEIGHTS, 0.0)
            for signal in signals:
                strengths[signal.kind] += signal.strength
            rows.append(list(strengths.values()))
        right += trial.right
        fields += [f"{number} {pair.field}" for pair in trial.pairs]
        columns += [f"{number} {pair.column}" for pair in trial.pairs]
    features = np.array(rows)
    field_numbers, column_numbers = (np.unique(names, return_inverse=True)[1] for names in (fields, columns))
    prior = TRIALS_AS_ONE / np.maximum(MIN_SPREAD, SPREAD * np.abs(START)) ** 2
    weights = START_SCALE * START
    for _ in range(STEPS):
        log_odds = features @ weights
        chances = share_out(field_numbers, column_numbers, log_odds)
        # Where several columns are right for a field, any one of them will do.
        wanted = share_out(field_numbers, column_numbers, np.where(right, log_odds + 12, -np.inf))
        gradient = features.T @ (wanted - chances) - prior * (weights - START_SCALE * START)
        curvature = _covariance(features, chances, field_numbers) + _covariance(features, chances, column_numbers)
        weights = weights + np.linalg.solve(curvature + np.diag(prior), gradient)
        weights = np.where(weights * START < 0, 0.0, weights)  # No signal may come to mean its opposite.
    return {kind: round(float(weight), 2) for kind, weight in zip(WEIGHTS, weights, strict=True)}


def _covariance(features: np.ndarray, chances: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the covariance of the features if at most one pair of each group is right."""
    weighted = features * chances[:, None]
    means = np.zeros((groups.max() + 1, features.shape[1]))
    np.add.at(means, groups, weighted)
    return weighted.T @ features - means.T @ means
