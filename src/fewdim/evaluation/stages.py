"""The outer splits in portions, after each of which the methods that are behind may stop."""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Ints
from ..core.folds import Folds
from ..errors import counted
from ..estimators.base import Training
from ..model.fold import Split

_FIRST_SAMPLE, _SAMPLE_PER_CLASS, _SAMPLE_GROWTH, _MOST_TESTED = 500, 40, 4, 1500
_FEWEST_TESTED, _FEWEST_PER_CLASS = 150, 5
_AMPLE_ROWS = 2000
_DECISIVE_ROWS = 8000  # a method that only draws level on so many has no gain left that repays its time


@dataclass(frozen=True)
class Stage:
    """The splits that have been run by its end."""

    splits: list[Split]
    n_earlier: int  # those that the stage before has run
    n_repeats: int  # each of which tests the same rows
    words: str  # how far that is
    slack: float = 0.0  # the standard errors by which a method may be behind, and go on
    learning: float = 0.0  # the share of the leader's error that more training rows may yet make up for
    is_ample: bool = False  # whether its training rows are so many that more hardly help a few variables

    @property
    def is_sample(self) -> bool:
        return self.learning > 0

    @classmethod
    def whole(cls, repeats: list[Folds], n_earlier: int = 0) -> "Stage":
        return cls([split for folds in repeats for split in folds.splits()], n_earlier, len(repeats), "")


def stages_of(data: Training, repeats: list[Folds]) -> list[Stage]:
    """Samples of large data; the first folds, if they test enough rows; and each repeat."""
    splits, n_folds, n_rows = Stage.whole(repeats).splits, len(repeats[0]), len(data.y)
    stages, n_done = _on_samples(data, splits[:n_folds]), 0
    for count in range(1, min(3, n_folds - 1)):
        tested = np.concatenate([test for _, test in splits[:count]])
        if _can_judge(data, tested):
            words = f"{count} of the {len(splits)} folds, on {len(tested):,} samples"
            slack = _caution(len(splits[0][0])) * np.sqrt(1 - len(tested) / n_rows)
            stages.append(Stage(splits[:count], n_done, 1, words, slack))
            n_done = count
    for count in range(1, len(repeats)):
        # Only the luck of the splits is left to average out.
        slack = 0.55 * np.sqrt(1 / count - 1 / len(repeats))
        words = f"{count} of the {counted(len(repeats), 'repeat')}"
        stages.append(Stage(splits[: count * n_folds], n_done, count, words, slack))
        n_done = count * n_folds
    return [*stages, Stage.whole(repeats, n_done)]


def _on_samples(data: Training, splits: list[Split]) -> list[Stage]:
    stages, size = list[Stage](), max(_FIRST_SAMPLE, _SAMPLE_PER_CLASS * data.n_classes)
    for train, test in reversed(splits):  # other test rows each time, so that no luck lasts
        if 3 * size > len(train):
            break
        train, test = _sample(data, train, size), _sample(data, test, _MOST_TESTED)
        if _can_judge(data, test) and _can_judge(data, train):
            words = f"training on {len(train):,} samples and testing on {len(test):,}"
            learning = 0.25 / _SAMPLE_GROWTH ** len(stages)
            slack = _caution(size) if size < _DECISIVE_ROWS else 0.0
            stages.append(Stage([(train, test)], 0, 1, words, slack, learning, size >= _AMPLE_ROWS))
        size *= _SAMPLE_GROWTH
    return stages


def _sample(data: Training, rows: Ints, size: int) -> Ints:
    return rows[data.design.subset(rows).sample(data.y[rows], size)]


def _can_judge(data: Training, rows: Ints) -> bool:
    y, design = data.y[rows], data.design.subset(rows)
    has_every_class = np.bincount(y, minlength=data.n_classes).min() >= _FEWEST_PER_CLASS
    has_enough = len(rows) >= _FEWEST_TESTED and (design.n_groups or len(rows)) >= _FEWEST_TESTED / 3
    return bool(has_every_class and has_enough and (not design.paired or design.mixes_classes(y).all()))


def _caution(n_training_rows: int) -> float:
    """With ample rows a standard error is so small that little is lost within it."""
    return 1.0 if n_training_rows >= _AMPLE_ROWS else 1.5
