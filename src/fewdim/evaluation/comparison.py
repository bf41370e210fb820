"""`compare` and `evaluate`: nested validation of methods on shared outer folds."""

from collections.abc import Mapping
from typing import Any

from ..errors import InputError
from .analysis import Plan, analyse
from .given import Given
from .methods import resolve_methods, with_settings
from .result import Comparison
from .study import resolve_seed
from .tasks import Progress


def compare(
    X: Any,
    y: Any = None,
    groups: Any = None,
    methods: Any = None,
    test: Any = None,
    scale: str = "auto",
    transform: str = "auto",
    cv: Any = 5,
    repeats: int | str = "auto",
    random_state: int | None = 0,
    n_jobs: int | None = -1,
    *,
    metadata: Any = None,
    site: Any = None,
    covariates: Any = None,
    paired: bool = False,
    unchecked: Any = None,
    max_variables: int | None = None,
    specificity: float | None = None,
    band_width: float | None = None,
    n_permutations: int = 0,
    positive: Any = None,
    progress: Progress | None = None,
) -> Comparison:
    """Validate methods on the same outer folds, with all learning inside them, and recommend one.

    Parameters
    ----------
    X : Table, or frame or array of shape (rows, variables)
        NaN marks a missing value. A Table brings its labels, groups and metadata.
    y : one label per row
    groups : one key per row, a table of keys, or "none"
        Rows of one group, such as replicates or a subject, are never split. Replicates that the values, ids
        or metadata show are kept together too, unless "none" declares the rows independent.
    methods : list of names, or dict from names to classifiers; None for all of fewdim's
        Named methods run in every fold. With None, one that is too far behind to be chosen stops early.
    test : (X, y) or a Table
        Held-out rows on which each method's final model is scored. They take no part in the choice.
    scale, transform : as in `Preprocessor`
    cv : int, splitter or list of (train, test) pairs
    repeats : int or "auto", which is 3, or 1 above 2,000 rows
    random_state : int or None
    n_jobs : int
        The number of workers, which changes no result. They are threads unless a joblib backend is active.
    metadata : frame with one row per row of X
        What else is known. Each column is tested as an explanation of the finding.
    site : one value per row, or the name of a column
        The site, cohort, batch or instrument. Neither the model nor its score profits from it.
    covariates : frame, or names of columns
        Numbers or words, such as age and sex, that the model takes beside the variables.
    paired : bool
        Whether to compare within the groups. The model then needs a subject's samples together.
    unchecked : names of columns, "totals" or "gaps"
        What is known not to be a confounder or bookkeeping, such as a consequence of the class.
    max_variables : int or None
        Every method that selects keeps to it, and so does the recommended model.
    specificity : float or None
        Such as 0.95. Every model gets the cut-off that keeps so many of the other classes from being taken
        for the positive one.
    band_width : float or None
        For spectra: select among bands of this width, in the unit of the columns' names.
    n_permutations : int
        Each permutation of the labels runs all the methods again, and takes the best.
    positive : the class that sensitivity refers to; by default the second of two
    progress : function called with the number of folds done, and of all

    Examples
    --------
    >>> from fewdim import compare, datasets
    >>> data = datasets.wide(60, 50, shift=2)
    >>> compare(data.X, data.y, methods=["plsda", "knn"]).verdict
    'beats-baseline'
    """
    seed = resolve_seed(random_state)
    given = Given.of(X, y, groups, metadata, site, covariates)
    plan = Plan(
        test,
        scale,
        transform,
        cv,
        repeats,
        n_jobs,
        paired,
        unchecked,
        max_variables,
        n_permutations,
        positive,
        progress,
        specificity,
        band_width,
        race=methods is None,
    )
    return analyse(given, resolve_methods(methods, seed), seed, plan, keep_method=False)


def evaluate(
    X: Any,
    y: Any = None,
    method: Any = None,
    groups: Any = None,
    *,
    settings: Mapping[str, Any] | None = None,
    random_state: int | None = 0,
    metadata: Any = None,
    site: Any = None,
    covariates: Any = None,
    **options: Any,
) -> Comparison:
    """Validate one method, given by name or as a classifier. It is the result's `model`, good or not.

    `settings` change its estimator's parameters. The other options are those of `compare`.
    """
    if method is None:
        raise InputError("evaluate needs a method, such as method='plsda'.")
    seed = resolve_seed(random_state)
    [(name, found)] = resolve_methods(
        [method] if isinstance(method, str) else {type(method).__name__: method}, seed
    ).items()
    methods = {name: with_settings(name, found, settings or {})}
    given = Given.of(X, y, groups, metadata, site, covariates)
    return analyse(given, methods, seed, Plan(**options), keep_method=True)
