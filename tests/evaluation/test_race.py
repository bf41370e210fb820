import json
import pickle

import numpy as np
import pytest

import fewdim
from fewdim.design.design import Design
from fewdim.estimators.base import Training
from fewdim.evaluation.stages import stages_of


def sparse(n_rows, n_columns):
    y = np.arange(n_rows) % 2
    return np.random.default_rng(0).normal(size=(n_rows, n_columns)) + 1.5 * np.outer(
        y, np.arange(n_columns) < 3
    ), y


@pytest.fixture(scope="module")
def raced():
    return fewdim.compare(*sparse(90, 400))


def test_a_stopped_method_keeps_the_figure_that_it_had_reached(raced):
    full = fewdim.compare(*sparse(90, 400), methods="knn,panel")
    assert "after 1 of the 3 repeats: clearly behind" in raced.table.loc["knn", "reason"]
    assert full["knn"].stopped is None
    assert np.array_equal(raced["knn"].predictions, full["knn"].predictions[:1])
    assert np.array_equal(raced["panel"].predictions, full["panel"].predictions)
    assert len(raced.predictions("knn")) == 90
    assert all(choice.found.stopped is None for choice in raced.choices.rungs.values())


def test_a_stopped_method_still_has_a_model(raced):
    X, y = sparse(90, 400)
    expected = fewdim.evaluate(X, y, "knn", repeats=1).model.predict_proba(X)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(raced))["knn"].model.predict_proba(X), expected)


def test_the_number_of_jobs_changes_nothing_on_tall_data(tmp_path):
    X, y = sparse(2100, 150)
    one, two = (fewdim.compare(X, y, n_jobs=jobs, test=(X[:20], y[:20])) for jobs in (1, 2))
    assert json.dumps(one.to_dict(), allow_nan=False) == json.dumps(two.to_dict())
    assert "training on 500 samples" in one["knn"].stopped
    assert len(one.predictions("knn")) == 420
    assert one.table["test_error"].notna().all()
    fewdim.write_report(one, tmp_path / "report.html")
    assert one["knn"].stopped in (tmp_path / "report.html").read_text()


def test_neighbours_survive_where_only_they_see_the_classes():
    X = np.random.default_rng(0).normal(size=(2100, 12))
    result = fewdim.compare(X, np.sin(2 * X[:, 0]) * X[:, 1] > 0)
    assert result.recommended.startswith("relief-knn")
    assert result.balanced_error < 0.1


def test_no_stage_splits_a_group_or_trains_on_what_it_tests():
    groups = np.arange(9000) // 3
    data = Training(np.empty((9000, 1)), groups % 4, np.arange(4), Design(groups))
    stages = stages_of(data, [data.design.deal(data.y, 5, np.random.default_rng(0))])
    assert [stage.is_sample for stage in stages] == [True, True, False, False, False]
    for train, test in (split for stage in stages for split in stage.splits):
        assert not np.isin(groups[test], groups[train]).any()


def test_progress_counts_every_fold_once():
    calls = []
    fewdim.compare(*sparse(40, 10), progress=lambda *call: calls.append(call))
    assert calls == [(done, 16) for done in range(1, 17)]
