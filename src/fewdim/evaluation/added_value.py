"""What the variables add to the covariates."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..checks.findings import Finding
from ..core.arrays import Floats
from ..core.calibration import squared_errors
from ..core.folds import Folds
from ..errors import InputError, listing
from ..estimators.base import Training
from ..estimators.preprocessor import Preprocessor
from .assessment import Assessment
from .intervals import DEPENDENCE
from .judging import Choice
from .nested import Failure, Validation
from .performance import Performance

_DRAWS = 9999


@dataclass(frozen=True)
class AddedValue:
    """The covariates alone, the variables alone and both, by one method on the same folds."""

    covariates: Performance
    variables: Performance
    both: Choice
    p_value: float

    def rows(self) -> dict[str, dict[str, Any]]:
        parts: dict[str, Performance | Choice] = {
            "covariates": self.covariates,
            "variables": self.variables,
            "both": self.both,
        }
        return {name: own.figures() for name, own in parts.items()}

    def only_through_covariates(self, names: list[str]) -> Finding | None:
        """For variables that add nothing: whether they would have passed for a finding on their own."""
        alone = self.variables
        if alone.interval[1] >= alone.design.chance(alone.y):
            return None
        sentence = (
            f"The variables alone have a balanced error of {alone.balanced_error:.3f}, but they tell nothing "
            f"that {listing(names)} cannot."
        )
        return Finding("confounder", sentence, names, "overturns")


def variables_alone(
    data: Training, found: Assessment, preprocessor: Preprocessor, repeats: list[Folds], n_jobs: int | None
) -> Assessment:
    plain = replace(data, design=replace(data.design, covariates=None, codings=[]))
    [alone] = Validation(plain, {"": found.model.estimator}, preprocessor, n_jobs).run(repeats).values()
    if isinstance(alone, Failure):
        raise InputError(f"The method could not run without the covariates: {alone.reason}")
    return alone


def gain_p_value(covariates: Performance, models: list[Assessment], seed: int) -> float:
    """The one-sided paired test that any of the models has a lower Brier score than the covariates alone.

    The largest t is held against the largest that chance gives, with the models' correlations.
    """
    before = _brier_scores(covariates)
    gains = covariates.scorer.by_group(np.column_stack([before - _brier_scores(own) for own in models]))
    deviations = gains - gains.mean(axis=0)
    lengths = np.maximum(np.linalg.norm(deviations, axis=0), 1e-12)
    t = np.max(gains.sum(axis=0) / lengths) / np.sqrt(DEPENDENCE)
    root = np.linalg.qr(deviations / lengths, mode="r")
    rng, freedom = np.random.default_rng(seed), len(gains) - 1
    largest = (rng.normal(size=(_DRAWS, len(root))) @ root).max(axis=1)
    largest /= np.sqrt(rng.chisquare(freedom, _DRAWS) / len(gains))
    return (int(np.count_nonzero(largest >= t)) + 1) / (_DRAWS + 1)


def _brier_scores(found: Performance) -> Floats:
    return squared_errors(found.probabilities, found.y).mean(axis=0)
