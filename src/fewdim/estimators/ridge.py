"""Shrinkage discriminants over several views of the data, averaged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints, submatrix
from ..core.calibration import Calibration, brier_score
from ..core.class_moments import class_moments, f_weights
from ..core.folds import Folds
from ..core.linear.ridge import RidgeFit, fit_kernel_ridge, fit_ridge
from ..core.linear.views import View, are_curves
from ..core.probability import class_priors, probabilities
from ..core.sampling import sample_rows
from ..core.scaling import column_moments
from ..core.threads import blocks
from .base import CrossValidates, Training

# Each view's kinds of member: "linear", "weighted" (linear, with weights by F) and "gaussian".
_FOR_ANY = {"plain": ["linear", "gaussian"], "unit": ["linear"]}
_FOR_CURVES = {"snv": ["linear"], "slopes": ["linear", "gaussian"]}
_FOR_OTHERS = {"ranks": ["gaussian", "weighted"]}
_MOST_ROWS, _MOST_REFERENCE_ROWS, _MOST_WEIGHTED_ROWS, _LARGEST_GROUP = 20_000, 250, 300, 200
_TRIAL_ROWS = 1000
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
    The model keeps up to 250 training rows, and is fitted to at most 20,000.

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
    _views = cast(dict[str, View] | None, None)  # in a loaded model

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
        self._views, wanted = {}, self._kinds(data)
        if len(data.y) > 2 * _TRIAL_ROWS:
            wanted = self._worthwhile(wanted, data.subset(data.design.sample(data.y, _TRIAL_ROWS)), folds)
        members, briers = zip(*self._fits(wanted, data, folds), strict=True)
        # The more rows there are, the more a better score counts.
        losses = np.add(briers, 1e-6)
        merits = (losses.min() / losses) ** (0.4 * np.sqrt(data.design.n_groups or len(data.y)))
        kept, weights = np.flatnonzero(merits >= _LEAST_WEIGHT), merits * [own.weight for own in members]
        self.members_ = [
            replace(members[place], weight=float(weights[place] / weights[kept].sum())) for place in kept
        ]
        return self

    def _view(self, name: str) -> View:
        views = self._views or {}
        self._views = views if name in views else views | {name: View(name, self.rows_)}
        return self._views[name]

    def _kinds(self, data: Training) -> dict[str, list[str]]:
        views = _FOR_ANY | (_FOR_CURVES if are_curves(self.rows_) else _FOR_OTHERS)
        spread = column_moments(data.X)[1]
        if np.allclose(spread[spread > 0], 1):  # the plain view then stands for both
            del views["unit"]
        unwanted = "weighted" if len(data.y) > _MOST_WEIGHTED_ROWS else None
        return {name: [kind for kind in kinds if kind != unwanted] for name, kinds in views.items()}

    def _worthwhile(
        self, wanted: dict[str, list[str]], sample: Training, folds: Folds
    ) -> dict[str, list[str]]:
        """With many rows a kernel is costly, and adds little unless it already leads on a sample."""
        briers = {(member.view, member.kernel): brier for member, brier in self._fits(wanted, sample, folds)}
        bar = min(brier for (_, kind), brier in briers.items() if kind == "linear")
        return {
            name: [kind for kind in kinds if kind == "linear" or briers[name, kind] < bar]
            for name, kinds in wanted.items()
        }

    def _fits(
        self, wanted: dict[str, list[str]], data: Training, folds: Folds
    ) -> Iterator[tuple[Member, float]]:
        """Every member, calibrated, with its Brier score."""
        is_small, groups = len(self.rows_) == len(data.y), _groups(data)
        for name in filter(wanted.get, wanted):
            view = self._view(name)
            values = view.reference if is_small else view.values(data.X)
            for kind in wanted[name]:
                if kind == "weighted":
                    fit = _weighted_fit(values, data, folds)
                elif kind == "linear":
                    gram = view.gram if is_small and len(values) <= values.shape[1] else None
                    fit = fit_ridge(values, data.y, data.n_classes, groups, gram)
                elif is_small:
                    fit = fit_kernel_ridge(view.likeness(), data.y, data.n_classes, groups)
                else:
                    fit = _approximate_kernel_fit(view, values, data)
                fit = fit.discriminant(data.y)
                weight = 2.0 if (name, kind) == ("plain", "linear") and "unit" not in wanted else 1.0
                member = Member(
                    name, "linear" if kind == "weighted" else kind, fit.slopes, fit.intercepts, weight
                )
                yield _calibrated(member, fit.held_out, data)
            del values
            view.forget()

    def _scores(self, X: Floats) -> Floats:
        shares = np.zeros((len(X), len(self.classes_)))
        for name in dict.fromkeys(member.view for member in self.members_):
            view = self._view(name)
            for part in blocks(len(X), max(100, (1 << 19) // max(self.rows_.shape))):
                values = view.values(X[part])
                for member in (member for member in self.members_ if member.view == name):
                    features = view.likeness(values) if member.kernel == "gaussian" else values
                    shares[part] += member.weight * probabilities(
                        features @ member.slopes + member.intercepts
                    )
            view.forget()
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


def _groups(data: Training) -> Ints:
    return np.arange(len(data.y)) if data.design.n_groups in (None, 1) else np.asarray(data.design.groups)


def _approximate_kernel_fit(view: View, values: Floats, data: Training) -> RidgeFit:
    """Nyström's, on the reference rows."""
    among_reference = view.likeness()
    whitening = np.linalg.inv(np.linalg.cholesky(among_reference + 1e-8 * np.eye(len(among_reference)))).T
    fit = fit_ridge(view.likeness(values) @ whitening, data.y, data.n_classes, _groups(data))
    return replace(fit, slopes=whitening @ fit.slopes)


def _weighted_fit(values: Floats, data: Training, folds: Folds) -> RidgeFit:
    """The weights have seen the labels, so held-out outputs must come from folds with their own."""
    moments = class_moments(values, data.y, data.n_classes, folds.and_all_rows())
    weights = np.sqrt(f_weights(moments.f_statistics().clip(max=1e4), moments.spread > 0))
    held_out, labels = np.zeros((len(data.y), data.n_classes)), replace(data, X=data.X[:, :0])

    def weighted(own: Floats, rows: Ints) -> Floats:
        part = submatrix(values, rows, np.flatnonzero(own))
        part *= own[own > 0]
        return part

    def fitted(own: Floats, train: Ints) -> RidgeFit:
        return fit_ridge(weighted(own, train), data.y[train], data.n_classes, _groups(labels.subset(train)))

    for (train, test), own in zip(folds.splits(), weights, strict=False):
        if len(np.unique(data.y[train])) > 1:
            fit = fitted(own, train)
            held_out[test] = (weighted(own, test) @ fit.slopes + fit.intercepts) / _size(fit)
    fit, slopes = fitted(weights[-1], np.arange(len(data.y))), np.zeros((values.shape[1], data.n_classes))
    slopes[weights[-1] > 0] = fit.slopes
    return RidgeFit(slopes * weights[-1][:, None], fit.intercepts, held_out * _size(fit))


def _size(fit: RidgeFit) -> float:
    """Of the outputs, which differs widely between penalties."""
    return float(np.sqrt(np.square(fit.held_out).mean())) + 1e-30


def _calibrated(member: Member, held_out: Floats, data: Training) -> tuple[Member, float]:
    temperature = Calibration(held_out[None], data.y, np.ones(data.n_classes)).temperature()
    tempered = replace(member, slopes=member.slopes / temperature, intercepts=member.intercepts / temperature)
    return tempered, float(brier_score(probabilities(held_out, temperature), data.y))
