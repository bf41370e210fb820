"""The between-class projection against an eigendecomposition."""

import numpy as np
import pytest
from estimators.tables import every_scale, over, table
from naive import projection, scaling
from numpy.testing import assert_allclose

import fewdim

TABLES = {"wide": table(30, 80, 4), "tall": table(400, 6, 4), "rank-deficient": table(60, 12, 4, rank=4)}


@over("data", TABLES)
@every_scale
@pytest.mark.parametrize(("neighborhood_size", "n_components"), [(None, 2), (None, 3), (12, 4)])
def test_components_equal_the_twin(data, scale, neighborhood_size, n_components):
    X, y, X_new = data
    model = fewdim.BetweenClassProjection(
        n_components=n_components, neighborhood_size=neighborhood_size, scale=scale
    ).fit(X, y)
    scaled = scaling.learn(X, scale)
    values, vectors = (part[:n_components] for part in projection.components(scaled(X), y, neighborhood_size))
    assert_allclose(model.eigenvalues_[:n_components], values)
    assert_allclose(model.components_, vectors, atol=1e-8)
    assert_allclose(model.transform(X_new), scaled(X_new) @ vectors.T, atol=1e-7)


def test_the_local_projection_finds_classes_whose_means_coincide():
    X = np.random.default_rng(0).normal(size=(600, 5))
    y = X[:, 1] * X[:, 3] > 0
    model = fewdim.BetweenClassProjection(n_components=2, neighborhood_size=40).fit(X, y)
    assert np.sum(model.components_[:, [1, 3]] ** 2) > 1.9
