"""Statistics for judging a model: what PLS users expect, and tables of variables, classes and samples."""

from .pls import explained_variance, opls_scores, selectivity_ratio
from .predictions import class_table, misclassified, roc_band, roc_curve
from .spectra import class_spectra
from .variables import differences, variable_table
from .view import PLSView, pls_view
from .weights import coefficients, importance

__all__ = [
    "PLSView",
    "class_spectra",
    "class_table",
    "coefficients",
    "differences",
    "explained_variance",
    "importance",
    "misclassified",
    "opls_scores",
    "pls_view",
    "roc_band",
    "roc_curve",
    "selectivity_ratio",
    "variable_table",
]
