"""Imputation, transformation and scaling, all learned from the training rows."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags

from ..core.arrays import Bools, Floats, Ints
from ..design.design import Design
from ..errors import InputError
from ..parameters import one_of, real_number
from ..preprocessing.axis import positions_of
from ..preprocessing.choices import SCALES, chain_of
from ..preprocessing.design_steps import CentrePairs, DesignStep, RemoveCovariates, steps_for
from ..preprocessing.kinds import kind_of, recipe_for
from ..preprocessing.oddities import STRAY_NEGATIVES, negative_share
from ..preprocessing.spectral_steps import Bands, Interpolate, Pretreatment
from ..preprocessing.steps import Fill, Log, LogShare, Scale, Stage, Step, Transform
from .base import Estimator
from .contract import Contrasts
from .inputs import encode_keys

SCALE_CHOICES = ("auto", "none", *SCALES)

Kind = TypeVar("Kind", bound=Step)


@dataclass(eq=False, repr=False, kw_only=True)
class Preprocessor(TransformerMixin, Estimator):
    """Fills missing values, then transforms and scales.

    A gap gets its column's median, or a low value if the gaps appear to lie below a detection limit.
    Labels are optional. They only show whether counts must be rarefied, because their depth differs by class.

    Parameters
    ----------
    scale : "auto", "none", "unit" or "pareto"
    transformation : "auto", "none", or steps joined by commas, as in "snv,derivative1"
        The steps are "log", "log-share", "rarefy", "clr", "snv", "msc", "derivative1", "derivative2" and
        "baseline".
    band_width : float or None
        Average spectra in bands of this width, in the unit of the columns' names. Each band's mean takes the
        place of its middle column, and the others come out as zeros.

    Attributes
    ----------
    kind_ : str
        What the data look like, such as "spectra", "counts", "intensities" or "measurements".
    scale_, transformation_ : str
        What was applied.
    observed_ : bool array of shape (variables,)
        False for a column without values, which comes out as zeros.
    steps_ : list
        The fitted steps, in order. They see only the observed columns.
    """

    _allows_missing = True

    scale: str = "auto"
    transformation: str = "auto"
    band_width: float | None = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = False
        return tags

    def check(self, X: Floats) -> None:
        """Refuse settings that are unknown, or that these values rule out."""
        self._check(X, STRAY_NEGATIVES)

    def _check(self, X: Floats, most_negative: float) -> None:
        one_of("scale", self.scale, SCALE_CHOICES)
        if self.band_width is not None:
            real_number("band_width", self.band_width, above=True)
        takes_logarithms = any(issubclass(step, Log) for step in chain_of(self.transformation))
        if takes_logarithms and negative_share(X) > most_negative:
            row, column = np.argwhere(X < 0)[0]
            raise InputError(
                f"The transform {self.transformation!r} takes logarithms, but row {row}, column {column} "
                f"(from 0) is {X[row, column]:g}, and {np.mean(X < 0):.0%} of the values are negative. "
                "Use 'none' for signed data."
            )

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Learn from X of shape (rows, variables), in which NaN marks a missing value."""
        matrix = self._learn_columns(X)
        self.check(matrix)
        self.learn(
            matrix, None if y is None else encode_keys(y, len(matrix), "y"), Design(), self.given_names()
        )
        return self

    def learn(
        self,
        X: Floats,
        y: Ints | None,
        design: Design,
        names: NDArray | None = None,
        held_out: Floats | None = None,
    ) -> Floats:
        """Fit to checked rows, and return them prepared. Bands need the columns' names.

        A fold gives the only rows that it will ever apply this to. They show whether gaps need values at all,
        and X may then be overwritten.
        """
        # A fold may hold more than its share of the stray negative values that the whole table was allowed.
        self._check(X, 5 * STRAY_NEGATIVES)
        self.n_features_in_, self.observed_ = X.shape[1], observed_columns(X)
        self.steps_: list[Step] = []

        def applied(step: Step, values: Floats) -> Floats:
            self.steps_.append(step)
            return step.apply_to_training(
                values, y, design, None if values is X and held_out is None else values
            )

        observed = self._observed(X)
        needs_filling = held_out is None or np.isnan(observed.sum() + held_out.sum())
        values = applied(Fill(observed, y, design), observed) if needs_filling else observed
        self.kind_ = kind_of(observed, values, y)
        chain, scale = self._recipe(values)
        if (
            needs_filling
            and self.kind_ == "spectra"
            and any(issubclass(kind, Pretreatment) for kind in chain)
        ):
            self.steps_.clear()
            values = applied(Interpolate(observed, y, design), observed)
        for kind in chain:
            values = applied(kind(values, y, design), values)
        if self.band_width is not None:
            values = applied(Bands(_axis(names)[self.observed_], float(self.band_width)), values)
        # The scale "none" has no step: every method centres for itself.
        for later in filter(None, (*steps_for(design), SCALES.get(scale))):
            values = applied(later(values, y, design), values)
        return self._on_all_columns(values)

    def _recipe(self, filled: Floats) -> tuple[list[type[Transform]], str]:
        transformation, scale = recipe_for(self.kind_, filled)
        if self.band_width is not None:  # a few filters cannot give what needs the whole spectrum
            transformation = "none"
        chain = chain_of(transformation if self.transformation == "auto" else self.transformation)
        return chain, scale if self.scale == "auto" else self.scale

    def apply(self, X: Floats, design: Design) -> Floats:
        """Checked rows, prepared; X itself if nothing changes."""
        values = self._observed(X)
        for step in self.steps_:
            values = step.apply(values, design, None if values is X else values)
        return self._on_all_columns(values)

    def _observed(self, X: Floats) -> Floats:
        return X if self.observed_.all() else X.compress(self.observed_, axis=1)

    def _on_all_columns(self, values: NDArray) -> NDArray:
        if self.observed_.all():
            return values
        widened = np.zeros((*values.shape[:-1], len(self.observed_)), dtype=values.dtype)
        widened[..., self.observed_] = values
        return widened

    def transform(self, X: Any) -> Floats:
        """The prepared rows, with as many columns as X."""
        matrix = self._new_rows(X)
        if self.has(CentrePairs) or self.has(RemoveCovariates):
            raise InputError("These steps need the samples' subjects or covariates. Use the Model's prepare.")
        prepared = self.apply(matrix, Design())
        return prepared.copy() if prepared is matrix else prepared

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The input's names."""
        return self._input_names(input_features)

    def _steps(self, kind: type[Kind]) -> list[Kind]:
        return [step for step in self.steps_ if isinstance(step, kind)]

    def has(self, kind: type[Step]) -> bool:
        return bool(self._steps(kind))

    @property
    def transformation_(self) -> str:
        return ",".join(step.kind for step in self._steps(Transform)) or "none"

    @property
    def scale_(self) -> str:
        return next((step.kind for step in self._steps(Scale)), "none")

    @property
    def per_sample(self) -> bool:
        """Whether a prepared value depends on the sample's other values."""
        return any(step.per_sample for step in self.steps_)

    @property
    def is_spectral(self) -> bool:
        """Whether the columns are points along an axis."""
        by_steps = self.has(Bands) or any(step.implies_spectra for step in self._steps(Pretreatment))
        return self.kind_ == "spectra" or by_steps

    def live_outputs(self) -> Bools:
        """The prepared columns that carry a value."""
        return self._on_all_columns(
            np.all([self.observed_[self.observed_], *(step.live_outputs() for step in self.steps_)], axis=0)
        )

    def bands(self) -> Ints | None:
        """Each column's band, if there are any; -1 for a column without values."""
        return next((self._on_all_columns(step.bands + 1) - 1 for step in self._steps(Bands)), None)

    def stages(self) -> list[Stage]:
        """The steps in plain arithmetic, with numbers for all the columns."""
        stages = filter(None, (step.stage() for step in self.steps_))
        return [
            replace(
                own, by_variable={name: self._on_all_columns(row) for name, row in own.by_variable.items()}
            )
            for own in stages
        ]

    def decided(self) -> "Preprocessor":
        """An unfitted copy that takes the same steps, whatever the data look like."""
        return Preprocessor(
            scale=self.scale_, transformation=self.transformation_, band_width=self.band_width
        )

    def describe(self) -> str:
        """What was applied, in words."""
        transforms, bands, adjustments, scales = (
            [step.describe() for step in self._steps(kind)] for kind in (Transform, Bands, DesignStep, Scale)
        )
        return ", ".join(
            [*(transforms + bands or ["no transform"]), *adjustments, *(scales or ["centring only"])]
        )

    def describe_gaps(self) -> str:
        """What gaps are filled with, in words that can follow "with"."""
        return self._steps(Fill)[0].describe()

    def beside_totals(self) -> Bools:
        """The columns that were kept out of the samples' totals, such as age beside shares."""
        masks = [step.beside for step in self._steps(LogShare) if step.beside is not None]
        return self._on_all_columns(masks[0]) if masks else np.zeros_like(self.observed_)

    def inputs(self, outputs: Bools) -> Bools:
        """The columns that these outputs are computed from."""
        needed = outputs[self.observed_]
        for step in reversed(self.steps_):
            needed = step.inputs(needed)
        return self._on_all_columns(needed)

    def before_scaling(self, rule: Contrasts) -> Contrasts:
        """A linear rule of the prepared values, as one of the values that were scaled."""
        for step in self._steps(Scale):
            rule = replace(rule, slopes=rule.slopes * self._on_all_columns(step.weights))
        return replace(rule, unit=next((step.unit for step in self._steps(Transform)[::-1]), rule.unit))

    def comparable(self, X: Floats, columns: Ints) -> Floats:
        """These columns as given, but for each sample's own size where a step takes that out.

        Spectra come as pretreated.
        """
        if self.has(Pretreatment) or self.has(Bands):
            values = self._observed(X)
            for step in (step for step in self.steps_ if not isinstance(step, DesignStep | Scale)):
                values = step.apply(values, Design(), None)
            return self._on_all_columns(values).take(columns, axis=1)
        values = given = X.take(columns, axis=1)
        raw = self._observed(X)
        for step in self.steps_:
            values = step.without_sizes(values, raw)
        return np.where(self.beside_totals()[columns], given, values)


def _axis(names: NDArray | None) -> Floats:
    if (positions := positions_of(names)) is None:
        raise InputError(
            "--band-width needs spectra: variables that are named by their wavelengths, in rising or falling "
            "order. Name them so, and leave out any other column."
        )
    return positions


def observed_columns(X: Floats) -> Bools:
    """The columns that have a value. There must be one."""
    observed = ~np.isnan(X[0])
    observed[~observed] = ~np.isnan(X[:, ~observed]).all(axis=0)
    if not observed.any():
        raise InputError("X has no values: every cell is missing.")
    return observed
