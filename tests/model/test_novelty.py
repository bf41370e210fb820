import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from simulated import intensities, spectra

import fewdim as fd
from fewdim.core.linear.class_shapes import ClassShapes


def logged(n_rows, seed=0, **options):
    X, y = intensities(n_rows, seed, **options)
    return np.log10(X), y


@pytest.mark.parametrize("draw", [spectra, intensities, logged])
def test_every_method_rejects_nonsense_and_accepts_its_own_classes(draw):
    result, new = fd.compare(*draw(90), repeats=1, cv=3), draw(400, 1)[0]
    few = new.head(10)
    nonsense = {
        "unlike any class": [
            few * 0 + few.to_numpy().mean(),
            few * 0 + np.random.default_rng(7).normal(few.mean(axis=None), few.to_numpy().std(), few.shape),
        ],
        "another scale": [few * 100, 10 ** (3 * few) if draw is not intensities else np.log(few)],
        "mostly missing": [few.where(np.broadcast_to(np.arange(few.shape[1]) == 0, few.shape))],
    }
    for name in result.table.query("status == 'ok'").index:
        model = result[name].model
        assert model.outlier_scores(new)["outside"].mean() <= 0.06
        for reason, tables in nonsense.items():
            assert all(model.outlier_scores(table)["outside"].all() for table in tables), (name, reason)
            assert set(model.outlier_scores(tables[0])["reason"]) == {reason}


def test_a_new_class_is_seen_in_variables_that_the_panel_does_not_use():
    X, y = intensities(600, n_classes=3, shift=6)
    model = fd.Model(fd.Panel(max_features=1)).fit(X[y != "c"], y[y != "c"])
    assert model.outlier_scores(X[y == "c"])["outside"].mean() > 0.95
    assert model.outlier_scores(X[y == "c"].iloc[:, :30])["outside"].mean() > 0.95


@pytest.mark.parametrize("n_columns", [0, 10, 55])
def test_a_table_with_some_of_the_variables_is_judged_on_those(n_columns):
    model = fd.Model(fd.Panel(max_features=4)).fit(*intensities(60))
    new = intensities(500, 1)[0]
    part = new[new.columns[60 - n_columns :].union(model.required_features_)]
    assert model.outlier_scores(part)["outside"].mean() <= 0.06
    assert (model.outlier_scores(part * 100)["reason"] == "another scale").mean() > 0.99


def test_a_row_is_judged_the_same_alone_and_whatever_unneeded_columns_hold():
    model = fd.Model(fd.Panel(max_features=2)).fit(*intensities(60))
    new = intensities(6, 1)[0].astype({"compound 40": object})
    new.loc[2, "compound 40"], new.iloc[3, 45:] = "n.d.", np.nan
    alone = pd.concat([model.outlier_scores(new[row : row + 1]) for row in range(6)])
    pd.testing.assert_frame_equal(alone, model.outlier_scores(new))


@pytest.mark.parametrize("columns", [slice(None), np.array([7, 2, 11])])
def test_distances_are_those_of_the_full_covariance(columns):
    rng, y = np.random.default_rng(0), np.arange(30) % 3
    X = rng.normal(size=(30, 40)) + rng.normal(size=(30, 2)) @ rng.normal(size=(2, 40)) + y[:, None]
    shapes, new = ClassShapes.fit(X, y), rng.normal(size=(5, 40))
    assert len(shapes.factors) < len(X) / 2
    covariance = (np.eye(40) + shapes.factors.T @ shapes.factors) / np.outer(shapes.weights, shapes.weights)
    inverse, means = np.linalg.inv(covariance[columns][:, columns]), shapes.means[:, columns]
    gaps, span = new[:, None, columns] - means, (means[1:] - means[0]).T
    onto_span = inverse @ span @ np.linalg.inv(span.T @ inverse @ span) @ span.T @ inverse
    whole, in_span = shapes.distances(new, columns)
    assert_allclose(whole, np.einsum("ikp,pq,ikq->ik", gaps, inverse, gaps) / len(inverse))
    assert_allclose(in_span, np.einsum("ikp,pq,ikq->ik", gaps, onto_span, gaps))


@pytest.mark.parametrize("columns", [slice(59), slice(12), slice(0)])
def test_small_values_and_zeros_are_outside_whatever_columns_are_absent(columns):
    model, new = fd.Model(fd.Panel(max_features=4)).fit(*intensities(60)), intensities(50, 1)[0]
    part = new[new.columns[columns].union(model.required_features_)]
    assert set(model.outlier_scores(part / 100)["reason"]) == {"another scale"}
    assert set(model.outlier_scores(part * 0)["reason"]) == {"unlike any class"}


def test_a_covariate_in_another_unit_is_named():
    X, y = intensities(60)
    X["age"] = np.random.default_rng(0).uniform(40, 80, 60)
    model = fd.evaluate(X, y, "plsda", covariates="age", repeats=1, cv=2).model
    assert set(model.outlier_scores(X.assign(age=12 * X["age"]))["reason"]) == {"another scale of age"}


def test_a_test_set_on_another_scale_is_named():
    X, y = intensities(60)
    result = fd.evaluate(X, y, "plsda", test=(100 * X, y), repeats=1)
    assert "60 of the 60 test samples are outside the training data (another scale)" in result.conclusion()


def test_logarithms_are_no_sparse_counts():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(-2, 2, 80) * rng.lognormal(0, 1, (60, 80))).astype(float)
    model = fd.Model(fd.PLSDA()).fit(counts, np.arange(60) % 2)
    assert model.outlier_scores(np.log10(counts + 1e-6))["outside"].all()
