"""Each class's spectra, summarised."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Floats
from ..core.sampling import sample_rows
from ..evaluation.result import Comparison
from ..preprocessing.axis import positions_of

_MOST_ROWS = 2000


@dataclass(frozen=True)
class ClassSpectra:
    positions: Floats  # from the names, or else the columns' numbers
    is_named: bool
    means: Floats  # (classes, points)
    spreads: Floats  # standard deviations


def class_spectra(result: Comparison, *, pretreated: bool = False) -> ClassSpectra:
    """As measured; or as the model sees them, before any scaling."""
    data, preprocessor = result.study.data, result.model.preprocessor_
    rows, positions = sample_rows(data.y, _MOST_ROWS), positions_of(result.study.names)
    columns = np.flatnonzero(preprocessor.live_outputs() if pretreated else preprocessor.observed_)
    values = preprocessor.comparable(data.X[rows], columns) if pretreated else data.X[np.ix_(rows, columns)]
    by_class = [pd.DataFrame(values[data.y[rows] == k]) for k in range(data.n_classes)]
    means, spreads = np.array([own.mean() for own in by_class]), np.array([own.std() for own in by_class])
    return ClassSpectra(
        columns.astype(np.float64) if positions is None else positions[columns],
        positions is not None,
        means,
        spreads,
    )
