"""The estimators behave as scikit-learn's tools expect."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from estimators.catalogue import (
    ALL,
    CLASSIFIERS,
    PROTOTYPES,
    TRANSFORMERS,
    TUNED,
    each,
    make,
    option,
    outputs,
)
from estimators.tables import grouped_splits, table
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

import fewdim


@estimator_checks.parametrize_with_checks([make(name, max_components=3, cv=3) for name in PROTOTYPES])
def test_estimator_checks(estimator, check):
    check(estimator)


@each(ALL)
def test_column_name_check(name):
    estimator_checks.check_dataframe_column_names_consistency(name, make(name, max_components=3, cv=3))


@each(TRANSFORMERS)
@pytest.mark.parametrize(
    "check",
    [
        "check_get_feature_names_out_error",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
# The checks fit on frames and transform arrays, and the other way round, on purpose.
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_output_checks(name, check):
    getattr(estimator_checks, check)(name, make(name, max_components=3, cv=3))


@each(TRANSFORMERS)
def test_a_transformer_feeds_named_columns_to_a_pipeline(name):
    X, y, _ = table(60, 5, 3, signal=3)
    frame = pd.DataFrame(X, columns=list("abcde"))
    pipeline = make_pipeline(make(name), fewdim.KNN(scale="none")).set_output(transform="pandas")
    assert pipeline.fit(frame, y).score(frame, y) > 0.85
    assert pipeline[-1].feature_names_in_.tolist() == pipeline[0].get_feature_names_out().tolist()


@each(CLASSIFIERS)
def test_a_grid_search_scores_what_a_direct_fit_scores(name):
    X, y, _ = table(60, 3, signal=0.5)
    candidates, (train, test) = [[1, 1000], [1000, 1]], np.arange(60).reshape(2, -1)
    grid = {option(make(name), "priors"): candidates}
    search = GridSearchCV(make(name), grid, cv=[(train, test)], error_score="raise").fit(X, y)
    direct = [make(name, priors=priors).fit(X[train], y[train]) for priors in candidates]
    assert_allclose(search.cv_results_["mean_test_score"], [fit.score(X[test], y[test]) for fit in direct])
    assert not np.allclose(*(fit.predict_proba(X[test]) for fit in direct))


@each(TUNED)
@pytest.mark.parametrize("in_pipeline", [False, True], ids=["alone", "in a pipeline"])
def test_metadata_routing_hands_groups_to_the_inner_folds_unasked(name, in_pipeline):
    X, y, _ = table(20, 4)
    # Near-copies make a fit that lacks the groups far surer of itself.
    X, y, groups = np.repeat(X, 3, axis=0), np.repeat(y, 3), np.repeat(np.arange(20), 3)
    X += np.random.default_rng(0).normal(0, 0.01, X.shape)
    train, test = grouped_splits(len(y))[1][0]
    model = make_pipeline(FunctionTransformer(), make(name)) if in_pipeline else make(name)
    with sklearn.config_context(enable_metadata_routing=True):
        result = cross_validate(
            model,
            X,
            y,
            cv=[(train, test)],
            params={"groups": groups},
            return_estimator=True,
            error_score="raise",
        )
    with_groups, without = (outputs(make(name).fit(X[train], y[train], g), X) for g in (groups[train], None))
    assert_allclose(outputs(result["estimator"][0], X), with_groups)
    assert not np.allclose(with_groups, without)
