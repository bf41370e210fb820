"""Backward elimination: the published rule by VIP, and the rule that every fold repeats on its own."""

from math import ceil, floor, log2
from typing import NamedTuple

import numpy as np

from . import mcnemar, pls, scaling
from .mcnemar import TIE, first_best
from .priors import resolve


def path(
    X,
    y,
    splits,
    max_components,
    groups=None,
    alpha=0.5,
    fraction=0.25,
    vip_limit=1,
    scale="none",
    priors=None,
    scoring="accuracy",
):
    """The steps, as (columns, score, p-value)."""
    columns, steps = list(range(X.shape[1])), []
    best_score, best_correct = -1, None
    while True:
        correct = pls.cv_correct(X[:, columns], y, splits, max_components, scale, priors)
        choice = mcnemar.parsimonious(correct, y, alpha, scoring, groups)
        score = mcnemar.scores(correct, y, scoring)[choice]
        if score >= best_score - TIE:
            best_score, best_correct = score, correct[:, choice]
        steps.append((columns, score, mcnemar.p_value(best_correct, correct[:, choice], y, scoring, groups)))
        vip = pls.vip(X[:, columns], y, choice + 1, scale)
        n_low = np.sum(vip < vip_limit - 1e-9)
        if n_low == 0 or len(columns) == 1:
            return steps
        dropped = np.argsort(vip.round(10), kind="stable")[: ceil(fraction * n_low)]
        columns = np.delete(columns, dropped).tolist()


def kept(steps, keep_alpha=1):
    top = max(score for _, score, _ in steps)
    last_top = max(index for index, (_, score, _) in enumerate(steps) if score >= top - TIE)
    return [columns for columns, _, p_value in steps[last_top:] if p_value >= keep_alpha][-1]


class Step(NamedTuple):
    columns: list  # of the fit on all rows
    n_components: int
    losses: np.ndarray  # each held-out row's part of the mean loss
    scores: np.ndarray  # (rows, classes), held out, per unit of the fold's separation


def discriminant(X, y, X_new, n_components, scale, priors):
    """LDA on PLS scores: the new rows' class scores, the means' squared distances, and the separation."""
    T, T_new, _, _ = pls.nipals(X, y, X_new, n_components, scale)
    means = np.array([T[y == k].mean(axis=0) for k in np.unique(y)])
    within, between = (T - means[y]).T @ (T - means[y]), means[y].T @ means[y]
    precision = np.linalg.inv(within / (len(y) - len(means)))

    def squared_distances(points):
        return np.array([[(point - mean) @ precision @ (point - mean) for mean in means] for point in points])

    scores = np.log(resolve(priors, y, len(means))) - squared_distances(T_new) / 2
    return scores, squared_distances(means), 1 + np.trace(np.linalg.solve(within, between))


def loss(scores, own, distances):
    rivals = [k for k in range(len(scores)) if k != own]
    margin = min((scores[own] - scores[k]) / (distances[own, k] / 2) for k in rivals)
    return np.clip(0.5 - margin, 0, 1)


def coefficient_sizes(X, y, n_components, scale):
    """Of the scaled variables, in the regression of the class indicators, each of length 1."""
    W = pls.nipals(X, y, X, n_components, scale)[2]
    Y = np.column_stack([(y == k) / np.sqrt(np.sum(y == k)) for k in np.unique(y)])
    coefficients = W @ np.linalg.lstsq(scaling.learn(X, scale)(X) @ W, Y)[0]
    return np.linalg.norm(coefficients, axis=1)


def cv_path(X, y, splits, max_components, fraction=0.25, scale="none", priors=None, scoring="accuracy"):
    """The steps down to one variable. Every fold must train on every class."""
    trainings = [train for train, _ in splits] + [np.arange(len(y))]
    subsets = [np.flatnonzero(np.ptp(X, axis=0) > 0)] * len(trainings)
    weights, steps = mcnemar.row_weights(y, scoring) / len(y), []

    def validate(n_components):
        losses, scores = np.empty(len(y)), np.empty((len(y), y.max() + 1))
        for (train, test), columns in zip(splits, subsets[:-1], strict=True):
            kept = X[:, columns]
            found, distances, separation = discriminant(
                kept[train], y[train], kept[test], n_components, scale, priors
            )
            losses[test] = [loss(row, own, distances) for row, own in zip(found, y[test], strict=True)]
            scores[test] = found / separation
        return Step(subsets[-1].tolist(), n_components, weights * losses, scores)

    while True:
        size = len(subsets[-1])
        limit = min(max_components, size, min(map(len, trainings)) - 2)
        tried = [validate(n_components) for n_components in range(1, limit + 1)]
        steps.append(tried[first_best([-step.losses.sum() - 0.002 * step.n_components for step in tried])])
        if size == 1:
            return steps
        share = max(fraction, 0.5) if size > 400 else fraction
        n_dropped = np.clip(floor(share * size), 1, size - 1)
        for fit, (rows, columns) in enumerate(zip(trainings, subsets, strict=True)):
            sizes = coefficient_sizes(X[rows][:, columns], y[rows], steps[-1].n_components, scale)
            subsets[fit] = np.delete(columns, np.argsort(sizes)[:n_dropped])


def cv_kept(steps, rows):
    """The step that the losses of these rows choose."""
    losses = [step.losses[rows].sum() for step in steps]
    prices = [0.002 * log2(len(step.columns)) for step in steps]
    padded = [losses[0], *losses, losses[-1]]
    smoothed = [padded[i] / 4 + padded[i + 1] / 2 + padded[i + 2] / 4 for i in range(len(steps))]
    best = first_best(-np.add(smoothed, prices))
    while best + 1 < len(steps) and losses[best + 1] + prices[best + 1] <= losses[best] + prices[best]:
        best += 1
    return steps[best]


def calibration_scores(X, y, splits, steps, scale="none", priors=None):
    """Each row's scores at the size that the other folds choose, on the scale of the final model."""
    scores = np.empty_like(steps[0].scores)
    for train, test in splits:
        scores[test] = cv_kept(steps, train).scores[test]
    final = cv_kept(steps, np.arange(len(y)))
    return (
        scores
        * discriminant(X[:, final.columns], y, X[:, final.columns], final.n_components, scale, priors)[2]
    )
