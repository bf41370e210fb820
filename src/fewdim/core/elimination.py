"""Backward elimination of variables by VIP, as Mehmood et al. (2011) published it."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from .arrays import TIE, Bools, Floats, Ints
from .folds import Folds
from .mcnemar import Judge
from .pls import component_limit, fit_components
from .pls_problem import Problem


@dataclass(frozen=True)
class Tuning:
    """How each subset is cross-validated."""

    y: Ints
    folds: Folds
    judge: Judge
    priors: Floats | None
    max_components: int
    alpha: float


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


def eliminate_by_mcnemar(
    problem: Problem, tuning: Tuning, fraction: float, vip_limit: float, keep_alpha: float
) -> Elimination:
    """Rank on all rows, and keep the last subset whose accuracy holds up against the best."""
    steps: list[Step] = []
    best_score, best_correct, best_step = -1.0, np.empty(0, dtype=bool), 0
    current, columns = problem, np.arange(len(problem.mean))
    while True:
        limit = component_limit(tuning.max_components, len(columns), tuning.folds)
        fits = fit_components(current, limit, tuning.priors)
        correct = fits.held_out(tuning.folds.fold_of, tuning.y).correct
        choice, scores, _ = tuning.judge.choose(correct, tuning.alpha)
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


def highest(importance: Floats, count: int) -> Bools:
    """Mark the `count` highest of each row. Of values equal to rounding, the lower column goes first."""
    rounded = importance.astype(np.float32)
    bar = np.partition(rounded, -count, axis=1)[:, -count, None]
    above, level = rounded > bar, rounded == bar
    room = count - np.count_nonzero(above, axis=1, keepdims=True)
    return above | (level & (np.cumsum(level[:, ::-1], axis=1)[:, ::-1] <= room))


def _replay_in_folds(problem: Problem, tuning: Tuning, steps: list[Step]) -> Floats:
    """Held-out scores when each fold eliminates down to the same sizes from its training rows alone."""
    alive = np.ones((len(problem.mask), len(problem.mean)), dtype=bool)
    step = steps[0]
    for following in steps[1:]:
        # Halving is fine enough for one temperature, and takes a fraction of the steps.
        if following is steps[-1] or len(following.columns) <= len(step.columns) / 2:
            vip = fit_components(problem, step.n_components, tuning.priors).vip(len(step.columns))
            alive = highest(np.where(alive, vip, -1), len(following.columns))
            problem, used = problem.keeping(alive)
            alive, step = alive[:, used], following
    fits = fit_components(problem, step.n_components, tuning.priors)
    return fits.held_out(tuning.folds.fold_of, tuning.y).class_scores(step.n_components)
