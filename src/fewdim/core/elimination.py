"""Backward elimination of variables for PLS-DA: judged on held-out rows, or as published."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from .arrays import TIE, Floats, Ints, first_best, highest
from .folds import Folds
from .mcnemar import Judge
from .pls import component_limit, fit_components
from .pls_problem import Problem

# The price, in loss, of twice the variables and of one more component.
_DOUBLING_COST = 0.002
_COMPONENT_COST = 0.002
_HALVING_ABOVE = 400


@dataclass(frozen=True)
class Tuning:
    """How each subset is cross-validated."""

    y: Ints
    folds: Folds
    judge: Judge
    priors: Floats | None
    max_components: int


@dataclass(frozen=True)
class Step:
    """One subset on the path. `columns` are those of the fit on all rows."""

    columns: Ints
    n_components: int
    score: float
    p_value: float


@dataclass(frozen=True)
class Elimination:
    steps: list[Step]
    kept: int  # the step that is chosen
    cv_scores: Floats  # of rows that did not rank the variables, per unit of separation


def eliminate_in_folds(problem: Problem, tuning: Tuning, fraction: float) -> Elimination:
    """Let every fold eliminate on its own, and keep the size that does best on the rows it held out."""
    varies = problem.weights[-1:] > 0
    problem, columns = (
        problem.keeping(varies) if varies.any() and not varies.all() else (problem, np.arange(varies.size))
    )
    judge, size = tuning.judge, len(columns)
    alive = np.ones((len(problem.mask), size), dtype=bool)
    subsets, dimensions, losses, correct, cv_scores = [], [], [], [], []
    while True:
        fits = fit_components(
            problem, component_limit(tuning.max_components, size, tuning.folds), tuning.priors
        )
        held_out = fits.held_out(tuning.folds.fold_of, tuning.y)
        # Smoother than counting errors, and flat once a row is safe, so easy classes need few variables.
        row_losses = np.clip(0.5 - held_out.margins, 0, 1)
        loss = judge.scores(row_losses)
        choice = first_best(-loss - _COMPONENT_COST * np.arange(len(loss)))
        subsets.append(columns[alive[-1]])
        dimensions.append(choice + 1)
        losses.append(np.bincount(tuning.folds.fold_of, judge.weights * row_losses[:, choice]))
        correct.append(held_out.correct[:, choice].copy())
        cv_scores.append(held_out.class_scores(choice + 1))
        if size == 1:
            break
        importance = np.where(alive, fits.only(slice(None), choice + 1).coefficient_sizes(), -np.inf)
        share = max(fraction, 0.5) if size > _HALVING_ABOVE else fraction
        size = max(1, size - max(1, floor(share * size)))
        alive = highest(importance, size)
        problem, used = problem.keeping(alive)
        alive, columns = alive[:, used], columns[used]
    _, scores, p_values = judge.choose(np.column_stack(correct), 1.0)
    steps = [Step(*step) for step in zip(subsets, dimensions, scores, p_values, strict=True)]
    sizes, by_fold = np.array([len(subset) for subset in subsets]), np.array(losses) / len(tuning.y)
    total = by_fold.sum(axis=1)
    # For calibration, a row is scored at the size that the other folds would choose.
    without = np.array([_cheapest(total - own, sizes) for own in by_fold.T])[tuning.folds.fold_of]
    unbiased = np.empty_like(cv_scores[0])
    for step in np.unique(without):
        unbiased[without == step] = cv_scores[step][without == step]
    return Elimination(steps, _cheapest(total, sizes), unbiased)


def _cheapest(losses: Floats, sizes: Ints) -> int:
    """The step of least loss plus price. Smoothing finds the valley; its smaller side is then explored."""
    prices = _DOUBLING_COST * np.log2(sizes)
    smoothed = np.convolve(np.concatenate([losses[:1], losses, losses[-1:]]), [0.25, 0.5, 0.25], mode="valid")
    step, costs = first_best(-smoothed - prices), losses + prices
    while step + 1 < len(costs) and costs[step + 1] <= costs[step]:
        step += 1
    return step


def eliminate_by_mcnemar(
    problem: Problem, tuning: Tuning, fraction: float, alpha: float, vip_limit: float, keep_alpha: float
) -> Elimination:
    """Rank on all rows, and keep the last subset whose accuracy holds up (Mehmood et al. 2011)."""
    steps: list[Step] = []
    best_score, best_correct, best_step = -1.0, np.empty(0, dtype=bool), 0
    current, columns = problem, np.arange(len(problem.mean))
    while True:
        limit = component_limit(tuning.max_components, len(columns), tuning.folds)
        fits = fit_components(current, limit, tuning.priors)
        correct = fits.held_out(tuning.folds.fold_of, tuning.y).correct
        choice, scores, _ = tuning.judge.choose(correct, alpha)
        if scores[choice] >= best_score - TIE:
            best_score, best_correct, best_step = scores[choice], correct[:, choice], len(steps)
        p_value = tuning.judge.p_values(best_correct, correct[:, choice, None])[0]
        steps.append(Step(columns, choice + 1, float(scores[choice]), float(p_value)))
        vip = fits.only(slice(-1, None), choice + 1).vip(len(columns))
        n_low = np.count_nonzero(vip < vip_limit - 1e-9)
        if n_low == 0 or len(columns) == 1:
            break
        current, used = current.keeping(
            highest(vip, max(1, len(columns) - max(1, ceil(fraction * n_low - 1e-9))))
        )
        columns = columns[used]
    kept = max(index for index in range(best_step, len(steps)) if steps[index].p_value >= keep_alpha)
    return Elimination(steps, kept, _replay_in_folds(problem, tuning, steps[: kept + 1]))


def _replay_in_folds(problem: Problem, tuning: Tuning, steps: list[Step]) -> Floats:
    """Held-out scores when each fold eliminates down to the same sizes from its training rows alone."""
    alive = np.ones((len(problem.mask), len(problem.mean)), dtype=bool)
    step = steps[0]
    for following in steps[1:]:
        # Halving is fine enough for one temperature, and takes a fraction of the steps.
        if following is steps[-1] or len(following.columns) <= len(step.columns) / 2:
            vip = fit_components(problem, step.n_components, tuning.priors).vip(len(step.columns))
            alive = highest(np.where(alive, vip, -np.inf), len(following.columns))
            problem, used = problem.keeping(alive)
            alive, step = alive[:, used], following
    fits = fit_components(problem, step.n_components, tuning.priors)
    return fits.held_out(tuning.folds.fold_of, tuning.y).class_scores(step.n_components)
