"""A value that a new case stays below with a given probability."""

import numpy as np
from scipy.special import stdtrit

from .arrays import Floats


def upper_limit(values: Floats, n_units: int, level: float) -> float:
    """From the held-out values of so many independent units.

    A new unit is equally likely to fall into each of the n + 1 intervals between them. If even the largest is
    too low for that, Student's prediction limit may lie beyond it.
    """
    share = level * (n_units + 1) / n_units
    if share <= 1:
        return float(np.quantile(values, share, method="interpolated_inverted_cdf"))
    normal = values.mean() + stdtrit(max(n_units - 1, 1), level) * values.std(ddof=1) * np.sqrt(
        1 + 1 / n_units
    )
    return float(max(values.max(), normal))
