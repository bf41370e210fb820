"""Column weights, and what counts as constant."""

import numpy as np
import pytest
from naive import scaling
from numpy.testing import assert_allclose, assert_array_equal

from fewdim.core.scaling import apply_scaling, fit_scaling

every_scale = pytest.mark.parametrize("scale", ["none", "unit", "pareto"])


@every_scale
@pytest.mark.parametrize("shape", [(2, 3), (30, 6000), (40_000, 5)])
def test_scaling_equals_the_twin(scale, shape):
    rng = np.random.default_rng(0)
    X = rng.normal(3, 10.0 ** rng.integers(-2, 8, shape[1]), shape)
    X[:, 1] = 0.1
    assert_allclose(fit_scaling(X, scale)[1], scaling.weights(X, scale), rtol=1e-9)
    assert_allclose(apply_scaling(X, *fit_scaling(X, scale)), scaling.learn(X, scale)(X), 1e-7, 1e-6)


@every_scale
def test_rounding_is_constant_but_a_tiny_or_distant_variable_is_not(scale):
    real = np.arange(10.0)
    X = np.column_stack([[0.3, 0.1 + 0.2] * 5, np.zeros(10), real * 1e-9, real + 1e8])
    assert_array_equal(fit_scaling(X, scale)[1] > 0, [False, False, True, True])
