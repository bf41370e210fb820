"""Repeatable samples of rows, for data too large to draw or to refit in full."""

import numpy as np

from .arrays import Ints

_FEWEST_PER_CLASS = 10


def sample_rows(y: Ints, limit: int) -> Ints:
    """About `limit` rows in their order, with the classes' shares kept and no small class lost."""
    if len(y) <= limit:
        return np.arange(len(y))
    shuffled = np.random.default_rng(0).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    sizes = np.bincount(y)
    place_in_class = np.arange(len(y)) - np.repeat(sizes.cumsum() - sizes, sizes)
    quotas = np.maximum(sizes * limit // len(y), _FEWEST_PER_CLASS)
    return np.sort(by_class[place_in_class < np.repeat(quotas, sizes)])
