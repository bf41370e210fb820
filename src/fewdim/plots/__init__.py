"""Figures. Each draws on `ax`, or on a new figure that pyplot does not know of, and returns the axes."""

from .comparing import error_by_size, errors, ladder, permutations, sites
from .components import explained, outliers, scores
from .differences import volcano
from .paths import eigenvalues, tuning
from .predictions import confusion, roc
from .spectra import spectra
from .teaching import decision_regions, neighbourhoods
from .variables import coefficients, importance, stability, top_variables

__all__ = [
    "coefficients",
    "confusion",
    "decision_regions",
    "eigenvalues",
    "error_by_size",
    "errors",
    "explained",
    "importance",
    "ladder",
    "neighbourhoods",
    "outliers",
    "permutations",
    "roc",
    "scores",
    "sites",
    "spectra",
    "stability",
    "top_variables",
    "tuning",
    "volcano",
]
