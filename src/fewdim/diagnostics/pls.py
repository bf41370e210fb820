"""What a fitted PLS model says about the rows that it was fitted on."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.arrays import Floats, Ints, indicators
from ..core.scaling import apply_scaling
from ..errors import InputError
from .sources import class_numbers, fitted, pls_member, pls_members, variable_index

# A variable that the model reproduces exactly would have an infinite selectivity ratio.
_RESIDUAL_FLOOR = 1e-12


def explained_variance(model: Any, X: Any, y: ArrayLike, *, classes: ArrayLike | None = None) -> pd.DataFrame:
    """Cumulative `r2x` and `r2y` by component, on the training rows X and y. For Q², see `pls_view`.

    `classes` names the pair whose model is meant, if the method is pairwise.
    """
    model = fitted(model)
    member = pls_member(model, classes)
    return fit_by_component(member, *_own_rows(member, model, model.prepare(X), y))


def fit_by_component(model: Any, X: Floats, y: Ints) -> pd.DataFrame:
    scaled = apply_scaling(X, model.mean_, model.scale_weights_)
    scores = scaled @ model.x_rotations_
    sizes = np.square(scores).sum(axis=0)
    targets = indicators(y, y.max() + 1)
    targets -= targets.mean(axis=0)
    shares = {
        "r2x": ratio(sizes * np.square(model.x_loadings_).sum(axis=0), np.vdot(scaled, scaled)),
        "r2y": ratio(np.square(targets.T @ scores).sum(axis=0), sizes * np.vdot(targets, targets)),
    }
    return pd.DataFrame(shares, pd.RangeIndex(1, len(sizes) + 1, name="components")).cumsum()


def selectivity_ratio(model: Any, X: Any, y: ArrayLike) -> pd.DataFrame:
    """Each variable's variance along the predictive direction over its remaining variance.

    X and y are the training rows. There is one column for each contrast, as in `coefficients`.
    """
    model = fitted(model)
    members, used = pls_members(model), np.flatnonzero(model.used_variables())
    prepared = model.prepare(X)[:, used]
    ratios = [_selectivity(member, _own_rows(member, model, prepared, y)[0], used) for member in members]
    names = model.linear_rule().names()
    values = np.zeros((model.n_features_in_, len(names)))
    values[used] = np.hstack(ratios)
    return pd.DataFrame(values, variable_index(model), names)


def _selectivity(model: Any, X: Floats, used: Ints) -> Floats:
    scaled = apply_scaling(X, model.mean_[used], model.scale_weights_[used])
    loadings = model.y_loadings_[1:] if len(model.classes_) == 2 else model.y_loadings_
    predicted = scaled @ model.x_rotations_[used] @ loadings.T
    explained = ratio(np.square(scaled.T @ predicted), np.square(predicted).sum(axis=0))
    total = np.einsum("ij,ij->j", scaled, scaled)[:, None]
    return ratio(explained, np.maximum(total - explained, _RESIDUAL_FLOOR * total))


def opls_scores(model: Any, X: Any, y: ArrayLike, *, classes: ArrayLike | None = None) -> pd.DataFrame:
    """A two-class PLS model as OPLS-DA: one predictive score, and the rest orthogonal to the classes.

    X and y are the training rows. The predictive score alone gives the model's predictions, and rises
    towards the second class. `classes` names the pair whose model is meant, if the method is pairwise.
    """
    model = fitted(model)
    member = pls_member(model, classes)
    if len(member.classes_) != 2:
        raise InputError("OPLS-DA is for two classes. Fit the model on two, or use Pairwise.")
    prepared = model.prepare(X)
    training = member.component_scores(_own_rows(member, model, prepared, y)[0])
    scores = member.component_scores(prepared) @ opls_rotation(member, training)
    names = ["predictive", *(f"orthogonal {a}" for a in range(1, scores.shape[1]))]
    return pd.DataFrame(scores, X.index if isinstance(X, pd.DataFrame) else None, names)


def opls_rotation(model: Any, training_scores: Floats) -> Floats:
    """What turns the first PLS scores, as many as are given, into OPLS scores."""
    count = training_scores.shape[1]
    sizes = np.square(training_scores).sum(axis=0)
    # X w_a in terms of the scores. OPLS has the same weights, with the first taken out last.
    rotation = model.x_loadings_[:, :count].T @ model.x_weights_[:, :count]
    rotation[:, 1:] *= -1
    for a in [*range(1, count), 0]:
        earlier = rotation[:, 1 : a or count]
        overlaps = ratio((rotation[:, a] * sizes) @ earlier, sizes @ np.square(earlier))
        rotation[:, a] -= earlier @ overlaps
    return rotation


def _own_rows(member: Any, model: Any, X: Floats, labels: ArrayLike) -> tuple[Floats, Ints]:
    """The rows of the classes that this member was fitted on."""
    y = class_numbers(model.classes_, labels)
    if len(y) != len(X):
        raise InputError(f"X has {len(X):,} rows, but y has {len(y):,} labels. Give one per row.")
    own = np.isin(y, class_numbers(model.classes_, member.classes_))
    return (X, y) if own.all() else (X[own], y[own])


def ratio(above: Any, below: Any) -> Floats:
    """0 where the divisor is 0: a constant variable, or a component past the rank."""
    return np.divide(above, below, out=np.zeros(np.broadcast(above, below).shape), where=below > 0)
