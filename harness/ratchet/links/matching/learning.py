"""Learns the weights of the signs with no labels, from clear winners and their runners-up."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ratchet.links.matching.table import Positions
from ratchet.links.matching.tokens import Floats


def best_of_each(pairs: Positions, values: Floats, count: int) -> Floats:
    best = np.full(count, -np.inf)
    for side in pairs.T:
        np.maximum.at(best, side, values)
    return best


def learn(pairs: Positions, signs: Floats, count: int) -> Floats:
    prior = np.zeros(signs.shape[1])
    prior[:2] = -6, 12
    weights = prior
    for _ in range(3):
        odds = signs @ weights
        best = best_of_each(pairs, odds, count)[pairs]
        wins = (odds >= best.max(axis=1)) & (odds > 0)
        loses = odds < best.min(axis=1) - 2
        rows, labels = signs[wins | loses], wins[wins | loses]

        def loss(trial: Floats, rows: Floats = rows, labels: Floats = labels) -> tuple[float, Floats]:
            odds = rows @ trial
            value = np.logaddexp(0, odds).sum() - odds @ labels + ((trial - prior) ** 2).sum() / 2
            return value, (expit(odds) - labels) @ rows + trial - prior

        weights = minimize(loss, weights, jac=True, bounds=[(None, None)] + [(0, None)] * (len(prior) - 1)).x
    return weights
