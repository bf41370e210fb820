import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import log_loss

import fewdim
from fewdim import InputError, Model, Preprocessor, datasets


@pytest.fixture(scope="module")
def data():
    return datasets.wide(80, 30, n_informative=2, shift=3)


def test_columns_are_matched_by_name_and_only_the_required_are_needed(data):
    model = Model(fewdim.StepwiseLDA(max_features=1)).fit(data.X, data.y)
    [needed] = model.required_features_
    expected = model.predict_proba(data.X.to_numpy())
    for frame in (
        data.X.iloc[:, ::-1],
        data.X[[needed]].assign(note="text"),
        pl.from_pandas(data.X[[needed]]),
    ):
        assert np.array_equal(model.predict_proba(frame), expected)
    with pytest.raises(InputError, match=f"lacks 1 column.*{needed}"):
        model.predict(data.X.drop(columns=needed))


def test_a_per_sample_transform_requires_every_input(data):
    model = Model(fewdim.StepwiseLDA(max_features=1), preprocessor=Preprocessor(transformation="snv"))
    model.fit(data.X, data.y)
    assert (len(model.selected_features_), len(model.required_features_)) == (1, 30)


def test_numbers_as_column_names_are_matched_too(data):
    X = pd.DataFrame(data.X.to_numpy())
    model = Model(fewdim.LDA()).fit(X, data.y)
    assert np.array_equal(model.predict_proba(X.iloc[:, ::-1]), model.predict_proba(X))


@pytest.mark.parametrize("estimator", [fewdim.LDA(), fewdim.LinearSVM(), fewdim.PLSDA(n_components=4)])
def test_calibration_makes_probabilities_hold_on_new_rows(estimator):
    train, new = (datasets.wide(n, 60, shift=0.6, random_state=n) for n in (200, 2000))
    model = Model(estimator).fit(train.X, train.y)
    probabilities = model.predict_proba(new.X)
    assert probabilities.max(axis=1).mean() == pytest.approx(model.score(new.X, new.y), abs=0.1)
    assert log_loss(new.y, probabilities) < log_loss(
        new.y, estimator.fit(train.X, train.y).predict_proba(new.X)
    )


def test_default_elimination_finds_planted_variables():
    found, kept = [], []
    for seed in range(5):
        data = datasets.wide(100, 2000, random_state=seed)
        names = fewdim.VIPEliminator().fit(data.X, data.y).get_feature_names_out()
        found.append(np.isin(names, data.informative).sum())
        kept.append(len(names))
    assert np.mean(found) >= 7
    assert sum(found) / sum(kept) >= 2 / 3


def test_dann_on_the_top_variables_equals_dann_on_those_columns(data):
    model = fewdim.DANN(max_features=2).fit(data.X, data.y)
    assert set(data.X.columns[model.support_]) == set(data.informative)
    few = data.X.loc[:, model.support_]
    assert np.array_equal(model.predict_proba(data.X), fewdim.DANN().fit(few, data.y).predict_proba(few))


@pytest.mark.parametrize("estimator", [fewdim.KNN(n_neighbors=1), fewdim.DANN(max_features=5)])
def test_unanimous_votes_on_noise_are_not_certain(estimator):
    train, new = (datasets.wide(n, 300, n_informative=0, random_state=n) for n in (100, 200))
    assert Model(estimator).fit(train.X, train.y).predict_proba(new.X).max() < 0.75


@pytest.mark.parametrize("wrap", [lambda method: method, fewdim.Pairwise], ids=["plain", "pairwise"])
def test_fixed_priors_serve_a_fold_that_lacks_a_class(wrap):
    y = np.repeat([0, 1, 2], [10, 1, 10])
    X = np.random.default_rng(0).normal(20 * y[:, None], size=(21, 2))
    assert Model(wrap(fewdim.LDA(priors=[1, 2, 3]))).fit(X, y).score(X, y) == 1


def test_parts_of_the_wrong_kind_are_named(data):
    with pytest.raises(InputError, match="needs a classifier"):
        Model("lda").fit(data.X, data.y)
    with pytest.raises(InputError, match="Pipeline"):
        Model(fewdim.LDA(), preprocessor=fewdim.FWeighting()).fit(data.X, data.y)
