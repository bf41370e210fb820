"""Neighbouring points of spectra as regions. They stand in for each other, so only a region means much."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.arrays import Bools, Floats, Ints, ceil_div
from ..preprocessing.axis import positions_of
from .assessment import Assessment

_SHARE_OF_AXIS, _LEAST_REACH = 200, 2
_PEAKS = 0.9  # of a model that uses most points, those above this quantile of importance


@dataclass(frozen=True)
class Regions:
    """Stretches of columns, in their order along the axis."""

    starts: Ints
    ends: Ints  # included
    members: list[Ints]  # the model's variables in each
    reach: int  # points this close are neighbours

    @classmethod
    def of(cls, found: Assessment, importance: Floats) -> "Regions":
        preprocessor, marked = found.model.preprocessor_, found.model.support_
        if marked.mean() > 0.5:
            marked = marked & (importance >= np.quantile(importance[marked], _PEAKS))
        columns = np.flatnonzero(marked)
        if (bands := preprocessor.bands()) is not None:
            bands_of = [np.flatnonzero(bands == bands[column]) for column in columns]
            ends = np.array([(band[0], band[-1]) for band in bands_of], dtype=np.intp).reshape(-1, 2)
            return cls(
                ends[:, 0], ends[:, 1], list(columns[:, None]), int(np.bincount(bands[bands >= 0]).max())
            )
        reach = max(_LEAST_REACH, ceil_div(len(marked), _SHARE_OF_AXIS))
        members = np.split(columns, np.flatnonzero(np.diff(columns) > reach) + 1)
        return cls(
            np.array([own[0] for own in members]), np.array([own[-1] for own in members]), members, reach
        )

    def stability(self, fold_uses: Bools) -> Floats:
        """The share of the folds that used a point in each region, or next to it."""
        spans = zip((self.starts - self.reach).clip(0), self.ends + self.reach + 1, strict=True)
        return np.array([fold_uses[:, start:end].any(axis=1).mean() for start, end in spans])

    def table(self, names: np.ndarray, importance: Floats, fold_uses: Bools) -> pd.DataFrame:
        """The most important first."""
        positions = positions_of(names)
        places = np.arange(len(names)) if positions is None else positions
        peaks = [own[importance[own].argmax()] for own in self.members]
        ends = zip(names[self.starts], names[self.ends], strict=True)
        columns = {
            "start": places[self.starts],
            "end": places[self.ends],
            "n_variables": [len(own) for own in self.members],
            "peak": names[peaks],
            "importance": importance[peaks],
            "stability": self.stability(fold_uses),
        }
        index = pd.Index(
            [first if first == last else f"{first} to {last}" for first, last in ends], name="region"
        )
        return pd.DataFrame(columns, index).sort_values("importance", ascending=False, kind="stable")
