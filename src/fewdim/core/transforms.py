"""Transformations of raw measurements, and the rule that picks one without looking at the labels."""

import numpy as np

from .arrays import Floats

TRANSFORMS = ("none", "log", "log-share", "clr", "snv")
PER_SAMPLE = ("log-share", "clr", "snv")


def choose(X: Floats) -> tuple[str, str]:
    """The kind of data, and the transformation that suits it."""
    return "measurements", "none"


def default_scale(kind: str) -> str:
    return "unit"


def fit_offsets(X: Floats, transformation: str) -> Floats:
    return np.zeros(X.shape[1])


def apply_transform(X: Floats, transformation: str, offsets: Floats) -> Floats:
    return X
