"""The transforms and scales that can be asked for, by name."""

from typing import Any

from ..errors import InputError, listing
from .spectral_steps import (
    FirstDerivative,
    RemoveBaseline,
    ScatterCorrection,
    SecondDerivative,
    StandardNormalVariate,
)
from .steps import CentredLogRatio, Log, LogShare, ParetoScale, Rarefy, Scale, Transform

_LOGARITHMS = Log, LogShare, Rarefy, CentredLogRatio
_PRETREATMENTS = StandardNormalVariate, ScatterCorrection, FirstDerivative, SecondDerivative, RemoveBaseline

TRANSFORMS: dict[str, type[Transform]] = {step.kind: step for step in (*_LOGARITHMS, *_PRETREATMENTS)}
SCALES = {step.kind: step for step in (Scale, ParetoScale)}


def chain_of(transformation: Any) -> list[type[Transform]]:
    """The steps of a chain such as "snv,derivative1". "none" and "auto" name no step."""
    names = (
        [name.strip().lower() for name in transformation.split(",")]
        if isinstance(transformation, str)
        else []
    )
    if names in (["auto"], ["none"]):
        return []
    problem = f"transform={transformation!r} is not possible."
    if not names or not set(names) <= TRANSFORMS.keys():
        choices = listing(["auto", "none", *TRANSFORMS], 12)
        raise InputError(f"{problem} Choose from {choices}, or chain steps as in 'snv,derivative1'.")
    chain = [TRANSFORMS[name] for name in names]
    if len(set(names)) < len(names) or any(issubclass(step, Log) for step in chain[1:]):
        raise InputError(f"{problem} Name each step once, and at most one logarithm, which comes first.")
    return chain
