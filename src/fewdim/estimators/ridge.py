"""Shrinkage discriminants over several views of the data, averaged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solve_triangular

from ..core.arrays import Floats, Ints
from ..core.calibration import Calibration, brier_score
from ..core.class_moments import class_moments
from ..core.folds import Folds
from ..core.linear.ridge import RidgeFit, fit_ridge
from ..core.linear.views import View, are_curves
from ..core.probability import class_priors, probabilities
from ..core.sampling import sample_rows
from ..core.threads import blocks
from .base import CrossValidates, Training

# Each view's kinds of member: "linear", "weighted" (linear, with weights by F) and "gaussian".
_FOR_ANY = {"plain": ["linear", "gaussian"], "unit": ["linear"]}
_FOR_CURVES = {"snv": ["linear"], "slopes": ["linear", "gaussian"]}
_FOR_OTHERS = {"ranks": ["gaussian", "weighted"]}
_MOST_ROWS, _MOST_REFERENCE_ROWS, _LARGEST_GROUP = 20_000, 500, 200
_LEAST_WEIGHT = 0.02  # of the best member's


@dataclass(frozen=True)
class Member:
    """Its calibrated scores are `features @ slopes + intercepts`."""

    view: str
    kernel: str  # "linear" or "gaussian"
    slopes: Floats  # (variables or reference rows, classes)
    intercepts: Floats
    weight: float = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class Ridge(CrossValidates):
    """The weighted mean of several ridge discriminants' probabilities, for the lowest error.

    They see the values as given, unit-scaled, and either as ranks or, for spectra, after SNV and a first
    derivative; linearly, or through a Gaussian kernel. Left-out rows choose each penalty and weight.
    The model keeps up to 500 training rows, and is fitted to at most 20,000.

    Parameters
    ----------
    cv : int, splitter or list of (train, test) pairs
        For the one member that weights the variables by their F statistics.
    priors : None, "equal" or array of shape (classes,)

    Attributes
    ----------
    members_ : list, each with its `view`, `kernel` and `weight`

    Examples
    --------
    >>> from fewdim import Ridge, datasets
    >>> data, new = (datasets.wide(100, 200, shift=2, random_state=seed) for seed in (0, 1))
    >>> Ridge().fit(data.X, data.y).score(new.X, new.y) > 0.95
    True
    """

    keeps_rows = True

    cv: Any = 5
    priors: Any = None

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit and weigh the members. Rows of one group are left out together."""
        data = self._training(X, y, groups)
        data.design.require_two_groups()
        self.log_priors_ = np.log(class_priors(np.bincount(data.y).astype(np.float64), data.priors))
        folds = data.folds(self.cv)
        if len(rows := _manageable_rows(data)) < len(data.y):
            data, folds = data.subset(rows), folds.restricted_to(rows)
        self.rows_ = data.X[sample_rows(data.y, _MOST_REFERENCE_ROWS)]
        members, briers = zip(
            *(_calibrated(member, held_out, data) for member, held_out in self._fits(data, folds)),
            strict=True,
        )
        # The more rows there are, the more a better score counts.
        losses = np.add(briers, 1e-6)
        weights = (losses.min() / losses) ** (0.4 * np.sqrt(data.design.n_groups or len(data.y)))
        kept = np.flatnonzero(weights >= _LEAST_WEIGHT)
        self.members_ = [
            replace(members[place], weight=float(weights[place] / weights[kept].sum())) for place in kept
        ]
        return self

    def _fits(self, data: Training, folds: Folds) -> Iterator[tuple[Member, Floats]]:
        """Every member, with its held-out scores."""
        is_small = len(self.rows_) == len(data.y)
        for name, kinds in (_FOR_ANY | (_FOR_CURVES if are_curves(self.rows_) else _FOR_OTHERS)).items():
            view = View(name, self.rows_)
            values = view.reference if is_small else view.values(data.X)
            for kind in kinds:
                if kind == "weighted" and not is_small:
                    continue
                if kind == "gaussian":
                    fit = _gaussian_fit(view, values, data)
                else:
                    fit = (
                        _weighted_fit(values, data, folds)
                        if kind == "weighted"
                        else _linear_fit(values, data)
                    )
                fit = fit.discriminant(data.y)
                yield (
                    Member(name, "gaussian" if kind == "gaussian" else "linear", fit.slopes, fit.intercepts),
                    fit.held_out,
                )

    def _scores(self, X: Floats) -> Floats:
        shares = np.zeros((len(X), len(self.classes_)))
        for name in dict.fromkeys(member.view for member in self.members_):
            view = View(name, self.rows_)
            for part in blocks(len(X), max(100, (1 << 21) // max(self.rows_.shape))):
                values = view.values(X[part])
                for member in (member for member in self.members_ if member.view == name):
                    features = view.likeness(values) if member.kernel == "gaussian" else values
                    shares[part] += member.weight * probabilities(
                        features @ member.slopes + member.intercepts
                    )
        return np.log(np.maximum(shares, 1e-300)) + self.log_priors_

    def tuned(self) -> dict[str, Any]:
        return {"members": len(self.members_)}


def _manageable_rows(data: Training) -> Ints:
    """Leaving a group out takes the cube of its size, so very large ones are thinned."""
    rows, groups = sample_rows(data.y, _MOST_ROWS), data.design.groups
    if groups is None:
        return rows
    sizes = np.bincount(groups[rows])[groups[rows]]
    is_kept = np.random.default_rng(0).random(len(rows)) * sizes < _LARGEST_GROUP
    is_kept[np.unique(data.y[rows], return_index=True)[1]] = True
    return rows[is_kept]


def _linear_fit(features: Floats, data: Training) -> RidgeFit:
    groups = np.arange(len(data.y)) if data.design.n_groups in (None, 1) else data.design.groups
    return fit_ridge(features, data.y, data.n_classes, np.asarray(groups))


def _gaussian_fit(view: View, values: Floats, data: Training) -> RidgeFit:
    """Kernel ridge regression; Nyström's approximation of it, if the reference rows are not all the rows."""
    among_reference = view.likeness(view.reference)
    factor = np.linalg.cholesky(among_reference + 1e-8 * np.eye(len(among_reference)))
    fit = _linear_fit(solve_triangular(factor, view.likeness(values).T, lower=True).T, data)
    return replace(fit, slopes=solve_triangular(factor.T, fit.slopes))


def _weighted_fit(values: Floats, data: Training, folds: Folds) -> RidgeFit:
    """The weights have seen the labels, so held-out outputs must come from folds with their own."""
    statistics = class_moments(values, data.y, data.n_classes, folds.and_all_rows()).f_statistics()
    weights = np.sqrt(np.clip(statistics - 1, 0, 1e4) + 1e-3)
    held_out = np.zeros((len(data.y), data.n_classes))
    labels = replace(data, X=data.X[:, :0])
    for (train, test), own in zip(folds.splits(), weights, strict=False):
        if len(np.unique(data.y[train])) > 1:
            fit = _linear_fit(values[train] * own, labels.subset(train))
            outputs = values[test] * own @ fit.slopes + fit.intercepts
            held_out[test] = outputs / _size(fit)
    fit = _linear_fit(values * weights[-1], data)
    return RidgeFit(fit.slopes * weights[-1][:, None], fit.intercepts, held_out * _size(fit))


def _size(fit: RidgeFit) -> float:
    """Of the outputs, which differs widely between penalties."""
    return float(np.sqrt(np.square(fit.held_out).mean())) + 1e-30


def _calibrated(member: Member, held_out: Floats, data: Training) -> tuple[Member, float]:
    temperature = Calibration(held_out[None], data.y, np.ones(data.n_classes)).temperature()
    tempered = replace(member, slopes=member.slopes / temperature, intercepts=member.intercepts / temperature)
    return tempered, float(brier_score(probabilities(held_out, temperature), data.y))
