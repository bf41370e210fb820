"""The baseline predicts from the priors alone."""

import pytest
from estimators.tables import table
from numpy.testing import assert_allclose

import fewdim


@pytest.mark.parametrize(
    ("priors", "probabilities", "winner"),
    [(None, [0.25, 0.25, 0.5], 2), ("equal", [1 / 3] * 3, 2), ([1, 6, 3], [0.1, 0.6, 0.3], 1)],
)
def test_every_row_gets_the_priors_and_a_tie_goes_to_the_larger_class(priors, probabilities, winner):
    X, y, X_new = table(40, 3, 3, signal=10)
    model = fewdim.Baseline(priors=priors).fit(X, 2 - y)
    assert_allclose(model.predict_proba(X_new), [probabilities] * len(X_new))
    assert set(model.predict(X_new)) == {winner}
