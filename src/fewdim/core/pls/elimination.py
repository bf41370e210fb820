"""Backward elimination of variables for PLS-DA: judged on held-out rows, or as published."""

from dataclasses import dataclass
from math import ceil, floor

import numpy as np

from ..arrays import TIE, Bools, Floats, Ints, first_best, highest
from ..folds import Folds
from ..mcnemar import Scorer
from .batch import Batch
from .components import Components, HeldOut, component_limit, fit_components

# The price, in loss, of twice the variables and of one more component.
_DOUBLING_COST = 0.002
_COMPONENT_COST = 0.002
_HALVING_ABOVE = 400
# The quick path: the size above which a quarter stays, the first components, and how many more at a time.
_QUARTERING_ABOVE, _FIRST_COMPONENTS, _LOOK_AHEAD = 800, 8, 3


@dataclass(frozen=True)
class Tuning:
    """How each subset is cross-validated."""

    y: Ints
    folds: Folds
    scorer: Scorer
    priors: Floats | None
    max_components: int
    max_features: int

    def next_size(self, size: int, dropped: int) -> int:
        """At least one variable goes, at least one stays, and the limit is not stepped over."""
        return max(self.max_features if size > self.max_features else 1, size - max(1, dropped))


@dataclass(frozen=True)
class Step:
    """One size on the path, at its chosen dimension."""

    columns: Ints  # those of the fit on all rows
    n_components: int
    correct: Bools
    fold_losses: Floats  # each fold's part of the mean loss


@dataclass(frozen=True)
class Elimination:
    steps: list[Step]
    p_values: Floats
    kept: int  # the step that is chosen
    cv_scores: Floats  # of rows that did not rank the variables, per unit of separation


class _Survivors:
    """The columns that each fit still has. All fits have equally many."""

    def __init__(self, batch: Batch, tuning: Tuning) -> None:
        self.batch, self.tuning, self.size = batch, tuning, len(batch.mean)
        self.columns, self.alive = np.arange(self.size), np.ones((1, self.size), dtype=bool)

    def keep(self, importance: Floats, size: int) -> None:
        """Keep the most important: by one ranking for each fit, or by one for all."""
        alive = highest(np.where(self.alive, importance, -np.inf), size)
        self.batch, used = self.batch.keeping(alive)
        self.columns, self.alive, self.size = self.columns[used], alive.take(used, axis=1), size

    def fit(self, n_components: int) -> Components:
        limit = component_limit(n_components, self.size, self.tuning.folds)
        return fit_components(self.batch, limit, self.tuning.priors)

    def validate(self, n_components: int) -> HeldOut:
        return self.fit(n_components).held_out(self.tuning.folds.fold_of, self.tuning.y)

    def step(self, held_out: HeldOut, n_components: int) -> Step:
        margins, weights = held_out.margins[:, n_components - 1], self.tuning.scorer.weights
        losses = np.bincount(held_out.fit_of, weights * _loss(margins)) / len(margins)
        return Step(self.columns[self.alive[-1]], n_components, margins > 0, losses)


def _loss(margins: Floats) -> Floats:
    """Smoother than counting errors, and flat once a row is safe, so easy classes need few variables."""
    return np.minimum(np.maximum(0.5 - margins, 0), 1)


def eliminate_in_folds(batch: Batch, tuning: Tuning, fraction: float, *, quick: bool) -> Elimination:
    """Let every fold eliminate on its own, and keep the size that does best on the rows it held out."""
    survivors, steps, cv_scores = _Survivors(batch, tuning), [], []
    n_varying = int(np.sum(batch.weights[-1] > 0))
    if 0 < n_varying < survivors.size:
        survivors.keep(np.sign(batch.weights[-1:]), n_varying)
    n_components = _FIRST_COMPONENTS + batch.counts.shape[1] - 2 - _LOOK_AHEAD
    while True:
        most = min(tuning.max_components, n_components + _LOOK_AHEAD) if quick else tuning.max_components
        held_out = survivors.validate(most)
        losses = tuning.scorer.scores(_loss(held_out.margins))
        n_components = first_best(-losses - _COMPONENT_COST * np.arange(len(losses))) + 1
        steps.append(survivors.step(held_out, n_components))
        cv_scores.append(held_out.class_scores(n_components))
        if (size := survivors.size) == 1:
            break
        share = max(fraction, 0.5) if size > _HALVING_ABOVE else fraction
        share = max(share, 0.75) if quick and size > _QUARTERING_ABOVE else share
        importance = held_out.fits.only(slice(None), n_components).coefficient_sizes()
        survivors.keep(importance, tuning.next_size(size, floor(share * size)))
    sizes = np.array([len(step.columns) for step in steps])
    by_fold = np.array([step.fold_losses for step in steps])
    total = by_fold.sum(axis=1)
    # For calibration, a row is scored at the size that the other folds would choose.
    unbiased = np.empty_like(cv_scores[0])
    for fold, own in enumerate(by_fold.T):
        rows = tuning.folds.fold_of == fold
        unbiased[rows] = cv_scores[_cheapest(total - own, sizes, tuning.max_features)][rows]
    p_values = tuning.scorer.choose(np.column_stack([step.correct for step in steps]), 1.0)[2]
    return Elimination(steps, p_values, _cheapest(total, sizes, tuning.max_features), unbiased)


def _cheapest(losses: Floats, sizes: Ints, most: int) -> int:
    """The step of least loss plus price. Smoothing finds the valley; its smaller side is then explored."""
    prices = np.where(sizes <= most, _DOUBLING_COST * np.log2(sizes), np.inf)
    smoothed = np.convolve(np.concatenate([losses[:1], losses, losses[-1:]]), [0.25, 0.5, 0.25], mode="valid")
    step, costs = first_best(-smoothed - prices), losses + prices
    while step + 1 < len(costs) and costs[step + 1] <= costs[step]:
        step += 1
    return step


def eliminate_by_mcnemar(
    batch: Batch, tuning: Tuning, fraction: float, alpha: float, vip_limit: float, keep_alpha: float
) -> Elimination:
    """Rank on all rows, and keep the last subset whose accuracy holds up (Mehmood et al. 2011)."""
    survivors, scorer = _Survivors(batch, tuning), tuning.scorer
    steps: list[Step] = []
    p_values, best, best_score = [], 0, -1.0
    while True:
        held_out = survivors.validate(tuning.max_components)
        choice, scores, _ = scorer.choose(held_out.correct, alpha)
        is_allowed = survivors.size <= tuning.max_features
        if scores[choice] >= best_score - TIE:
            best, best_score = len(steps), scores[choice] if is_allowed else -1.0
        steps.append(survivors.step(held_out, choice + 1))
        p_values.append(scorer.p_values(steps[best].correct, steps[-1].correct[:, None])[0])
        vip = held_out.fits.only(slice(-1, None), choice + 1).vip(survivors.size)
        n_low = np.count_nonzero(vip < vip_limit - 1e-9)
        if (n_low == 0 and is_allowed) or survivors.size == 1:
            break
        survivors.keep(vip, tuning.next_size(survivors.size, ceil(fraction * n_low - 1e-9)))
    kept = max(index for index in range(best, len(steps)) if p_values[index] >= keep_alpha)
    return Elimination(steps, np.array(p_values), kept, _replay_in_folds(batch, tuning, steps[: kept + 1]))


def _replay_in_folds(batch: Batch, tuning: Tuning, steps: list[Step]) -> Floats:
    """Held-out scores when each fold eliminates down to the same sizes from its training rows alone."""
    survivors, step = _Survivors(batch, tuning), steps[0]
    for following in steps[1:]:
        # Coarse steps are enough for one temperature, and take a fraction of the time.
        if following is steps[-1] or len(following.columns) <= survivors.size / 4:
            survivors.keep(survivors.fit(step.n_components).vip(survivors.size), len(following.columns))
            step = following
    return survivors.validate(step.n_components).class_scores(step.n_components)
