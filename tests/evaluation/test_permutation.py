import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

import fewdim
from fewdim import datasets, permutation_test
from fewdim.design.design import Design


class Refitted(fewdim.PLSDACV):
    """Only the class itself takes the shared route."""


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "settings", [{}, {"scale": "unit", "priors": "equal", "scoring": "balanced_accuracy"}]
)
def test_the_shared_route_equals_refitting(n_classes, grouped, settings):
    data = datasets.wide(38, 60, n_classes=n_classes)
    arguments = data.X, data.y, np.arange(38) // 2 if grouped else None, 5
    fast, slow = (
        permutation_test(kind(max_components=6, **settings), *arguments)
        for kind in (fewdim.PLSDACV, Refitted)
    )
    assert [fast.score, *fast.null_scores] == [slow.score, *slow.null_scores]


@pytest.mark.parametrize("estimator", [fewdim.PLSDACV(), RidgeClassifier(), fewdim.Model(fewdim.KNN())])
def test_a_strong_signal_gets_the_least_p_value(estimator):
    data = datasets.wide(20, 500, n_informative=100, shift=2)
    test = permutation_test(estimator, data.X, data.y, n_permutations=19)
    assert (test.score, test.p_value, len(test.null_scores)) == (1, 1 / 20, 19)


def test_selection_is_repeated_so_noise_scores_chance():
    data = datasets.wide(30, 300, n_informative=0)
    test = permutation_test(fewdim.StepwiseLDA(calibrate=False), data.X, data.y, n_permutations=19)
    assert test.null_scores.mean() == pytest.approx(0.5, abs=0.08)
    assert test.p_value > 0.05


def test_compare_tests_the_best_of_its_methods_for_any_number_of_workers():
    data = datasets.wide(30, 5, n_informative=0)

    def null_scores(methods, n_jobs):
        result = fewdim.compare(data.X, data.y, methods=methods, n_permutations=9, n_jobs=n_jobs)
        return result.permutation.null_scores

    assert (
        null_scores(["lda", "knn"], 2) == np.maximum(null_scores(["lda"], 1), null_scores(["knn"], 1))
    ).all()


def test_pure_groups_are_permuted_whole_and_mixed_ones_within():
    rng, groups = np.random.default_rng(0), np.arange(60) % 20
    whole = (groups % 2)[Design(groups).shuffles(groups % 2, rng, 1)].reshape(3, 20)
    assert (whole == whole[0]).all()
    assert (whole[0] != np.arange(20) % 2).any()
    mixed = (np.arange(60) < 20) * 1
    within = mixed[Design(groups).shuffles(mixed, rng, 1)[0]]
    assert (np.bincount(groups, within) == 1).all()
    assert (within != mixed).any()


def test_a_missing_cell_is_named_by_its_place_in_the_whole_table():
    data = datasets.wide(30, 10)
    X = data.X.copy()
    X.iloc[29, 1] = np.nan
    with pytest.raises(fewdim.InputError, match="row 29, column 'x2'"):
        permutation_test(fewdim.LDA(), X, data.y, n_permutations=1)
