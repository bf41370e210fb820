"""PLS scores and Q² of rows that took no part in preprocessing, selection or fitting."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.arrays import Bools, Floats, Ints, indicators
from ..core.sampling import sample_rows
from ..errors import InputError
from ..estimators.plsda import PLSDA
from ..evaluation.result import Comparison
from ..model.fold import Fold
from ..model.model import Model
from ..parameters import whole_number
from .pls import fit_by_component, opls_rotation, ratio
from .sources import class_numbers, is_pls

MOST_ROWS = 2000
MOST_CELLS = 1_000_000
_FEWEST_COMPONENTS, _MOST_COMPONENTS = 5, 20


@dataclass(frozen=True)
class PLSView:
    """One PLS model of the classes on a method's variables. Scores are in training standard deviations.

    Attributes
    ----------
    rows, y : the row numbers that are shown, and their class numbers
    fitted, held_out : arrays of shape (rows, components)
        From the model of all rows, and from the model of the outer fold that held each row out.
    opls_fitted, opls_held_out : arrays of shape (rows, 2), or None unless there are two classes
        The predictive score, which rises towards the positive class, and the first orthogonal one.
    explained : DataFrame of cumulative r2x, r2y and q2 by component
    note : what was left out of very large data, or ""
    """

    rows: Ints
    y: Ints
    classes: NDArray
    fitted: Floats
    held_out: Floats
    opls_fitted: Floats | None
    opls_held_out: Floats | None
    explained: pd.DataFrame
    note: str


def pls_view(
    result: Comparison,
    method: str | None = None,
    *,
    classes: ArrayLike | None = None,
    n_components: int | None = None,
) -> PLSView:
    """Refit preprocessing and PLS in each outer fold of the first repeat, on that fold's own variables.

    Parameters
    ----------
    method : whose variables to use; by default the recommended method's. The baseline stands for all.
    classes : the classes to keep, such as one pair
    n_components : by default enough to cover the method's own, and at least 5

    Examples
    --------
    >>> from fewdim import compare, datasets, diagnostics
    >>> data = datasets.wide(60, 50, shift=2)
    >>> list(diagnostics.pls_view(compare(data.X, data.y, methods=["plsda"])).explained)
    ['r2x', 'r2y', 'q2']
    """
    found, folds = result[method or result.recommended], result.repeats[0]
    if not found.tested.is_everything:
        raise InputError(f"{method} was {found.stopped}. Name it in methods to run it in full.")
    refit = _Refit(result, found.model, _rows(result, classes), n_components)
    whole = refit.on(np.ones(len(refit.y), dtype=bool), np.flatnonzero(found.model.support_))
    held_out, opls = np.zeros_like(whole.scores), np.zeros_like(whole.opls)
    press = np.zeros(refit.n_components)
    for fold, columns in enumerate(found.fold_columns[: len(folds)]):
        train, test = folds.train[fold, refit.rows], folds.fold_of[refit.rows] == fold
        fit = refit.on(train, columns)
        # With two classes each component points to the second by itself. With more, it is turned to agree
        # with the whole model on the training rows, so nothing looks at where the held-out rows fall.
        signs = 1 if refit.binary else np.copysign(1, np.vecdot(fit.scores[train].T, whole.scores[train].T))
        held_out[test], opls[test] = (fit.scores * signs)[test], fit.opls[test]
        press += _squared_errors(fit.scores, refit.targets, train, test)
    q2 = 1 - press / (len(refit.y) * refit.targets.var(axis=0).sum())
    explained = whole.explained.assign(q2=q2[: len(whole.explained)])
    flip = np.array([-1 if result.positive == refit.y.min() else 1, 1])
    return PLSView(
        refit.rows,
        refit.y,
        result.classes,
        fitted=whole.scores[:, : len(explained)],
        held_out=held_out[:, : len(explained)],
        opls_fitted=whole.opls * flip if refit.binary else None,
        opls_held_out=opls * flip if refit.binary else None,
        explained=explained,
        note=refit.note(),
    )


def _rows(result: Comparison, classes: ArrayLike | None) -> Ints:
    y = result.study.data.y
    if classes is None:
        return sample_rows(y, MOST_ROWS)
    wanted = np.unique(class_numbers(result.classes, classes))
    if len(wanted) < 2:
        raise InputError("classes must name at least two different classes.")
    rows = np.flatnonzero(np.isin(y, wanted))
    return rows[sample_rows(y[rows], MOST_ROWS)]


def _squared_errors(scores: Floats, targets: Floats, train: Bools, test: Bools) -> Floats:
    """Of the test rows' class indicators, after 1, 2, … components."""
    centred = targets - (targets[train].mean(axis=0) if train.any() else 0)
    loadings = ratio(centred[train].T @ scores[train], np.square(scores[train]).sum(axis=0))
    residuals, errors = centred[test], []
    for score, loading in zip(scores[test].T, loadings.T, strict=True):
        residuals -= np.outer(score, loading)
        errors.append(np.vdot(residuals, residuals))
    return np.array(errors)


@dataclass(frozen=True)
class _Fit:
    scores: Floats  # of training and other rows alike
    opls: Floats
    explained: pd.DataFrame


class _Refit:
    """Fits preprocessing and PLS to some of the rows, on as many columns as is quick."""

    def __init__(self, result: Comparison, model: Model, rows: Ints, n_components: int | None) -> None:
        self.data, self.rows, self.y = result.study.data, rows, result.study.data.y[rows]
        self.preprocessor, n_variables = model.preprocessor_, model.n_features_in_
        self.targets = indicators(self.y, len(result.classes))
        n_classes = len(np.unique(self.y))
        self.binary = n_classes == 2
        self.scale = model.members()[0].scale if is_pls(model) else "none"
        own = max(member.n_components_ for member in model.members()) if is_pls(model) else 2
        usual = min(max(own, n_classes - 1, _FEWEST_COMPONENTS), _MOST_COMPONENTS)
        self.n_components = usual if n_components is None else whole_number("n_components", n_components)
        self.n_opls = own if n_components is None else n_components
        self.most_columns = max(50, MOST_CELLS // len(rows) // max(1, n_classes // 8))
        # A pretreatment or a band needs its neighbours, so spectra stay whole.
        self.too_wide = n_variables * len(rows) > 2 * MOST_CELLS and not self.preprocessor.is_spectral
        # One order for all folds, so that their samples of columns overlap. It owes nothing to the labels.
        self.order = np.random.default_rng(0).permutation(n_variables)
        self.thinned, self.design, self.template = False, self.data.design.subset(rows), self.preprocessor
        if self.too_wide:  # a sample of columns would mislead the automatic rule
            self.template = self.preprocessor.decided()

    def on(self, train: Bools, selected: Ints | None) -> _Fit:
        scores, opls = np.zeros((len(train), self.n_components)), np.zeros((len(train), 2))
        if len(np.unique(self.y[train])) < 2:
            return _Fit(scores, opls, pd.DataFrame())
        columns = self._thin(selected)
        inputs = self._inputs(columns)
        data = replace(self.data, X=self.data.X[np.ix_(self.rows, inputs)], y=self.y, design=self.design)
        fold = Fold(data, self.template, (np.flatnonzero(train), np.arange(len(train))), weigh=False)
        places = np.searchsorted(inputs, columns)
        model = fold.fit(PLSDA(n_components=self.n_components, scale=self.scale), places)
        X = fold.held_out.X[:, places]
        own = model.component_scores(X)
        scores[:, : own.shape[1]] = own
        if self.binary:
            kept = own[:, : self.n_opls]
            opls[:, : kept.shape[1]] = (kept @ opls_rotation(model, kept[train]))[:, :2]
        standard = [ratio(values, values[train].std(axis=0, ddof=1)) for values in (scores, opls)]
        return _Fit(standard[0], standard[1], fit_by_component(model, X[train], self.y[train]))

    def _thin(self, selected: Ints | None) -> Ints:
        if selected is None or not len(selected):
            selected = np.flatnonzero(self.preprocessor.live_outputs())
        if len(selected) <= self.most_columns:
            return selected
        self.thinned = True
        return np.sort(self.order[np.isin(self.order, selected, kind="table")][: self.most_columns])

    def _inputs(self, columns: Ints) -> Ints:
        """The columns to preprocess: of very wide data, only a sample beyond those that are used."""
        if not self.too_wide:
            return np.arange(len(self.order))
        return (
            np.union1d(columns, self.order[: self.most_columns]) if self.preprocessor.per_sample else columns
        )

    def note(self) -> str:
        limits = []
        if len(self.rows) < (available := np.isin(self.data.y, self.y, kind="table").sum()):
            limits.append(f"a random {len(self.rows):,} of the {available:,} samples")
        if self.thinned:
            limits.append(f"a random {self.most_columns:,} of the variables, which can hide a sparse signal")
        elif self.too_wide and self.preprocessor.per_sample:
            limits.append(f"a random {self.most_columns:,} further variables to normalise each sample")
        return f"The data are large, so this view uses {' and '.join(limits)}." if limits else ""
