"""Ids and metadata suggest subjects, and the values decide."""

import numpy as np
import pandas as pd
import pytest

from fewdim.checks.subjects import find_subjects, joined

N = 60
CLASSES = np.repeat([0, 1], N // 2)
TRIPLETS = np.arange(N) // 3
PAIRS = np.arange(N) % 30  # each once in both classes
SEEDS = range(40)


def values(seed, blocks=None, share=0.5):
    """Noise in 30 variables, of whose variance each block of rows has `share` in common."""
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(N, 30))
    if blocks is None:
        return noise
    return np.sqrt(1 - share) * noise + np.sqrt(share) * rng.normal(size=(N, 30))[blocks]


def groups_of(X, ids=None, y=CLASSES, **columns):
    ids = None if ids is None else np.array(ids, dtype=object)
    groups, finding = find_subjects(X, y, ids, pd.DataFrame(columns, index=range(N)))
    assert (groups is None) == (finding is None)
    return None if groups is None else groups.tolist()


def test_noise_is_seldom_grouped():
    ids = [f"P{n // 3}_{n % 3}" for n in range(N)]
    columns = {"box": np.arange(N) // 4, "shelf": PAIRS, "age": np.random.default_rng(0).integers(20, 50, N)}
    assert sum(groups_of(values(seed), ids, **columns) is not None for seed in range(200)) <= 6


def test_many_columns_give_chance_no_more_tries():
    columns = {f"q{n}": keys for n, keys in enumerate(np.random.default_rng(0).integers(20, size=(100, N)))}
    assert sum(groups_of(values(seed), **columns) is not None for seed in range(20)) <= 1
    assert groups_of(values(0, TRIPLETS), **columns, tree=TRIPLETS) == TRIPLETS.tolist()


def test_a_tall_table_is_judged_from_some_of_its_rows():
    rng, pairs = np.random.default_rng(0), np.arange(6000) // 2
    noise, metadata = rng.normal(size=(6000, 10)), pd.DataFrame({"tree": pairs})
    assert find_subjects(noise, pairs % 2, None, metadata)[0] is None
    assert find_subjects(noise + noise[::-2][pairs], pairs % 2, None, metadata)[0].max() == 2999


@pytest.mark.parametrize(
    "form", ["P{0}_V{1}", "24-{0:03}-{1}", "{0}.{1}", "rep{1}_P{0}", "P{0}_d{1}_S{2}.raw"]
)
def test_repeat_visits_are_found_by_their_ids(form):
    ids = [form.format(n // 3, n % 3 + 1, n) for n in range(N)]
    assert all(groups_of(values(seed, TRIPLETS, 0.3), ids) == TRIPLETS.tolist() for seed in SEEDS)


@pytest.mark.parametrize("subjects", [TRIPLETS, PAIRS], ids=["within classes", "across classes"])
def test_repeat_visits_are_found_by_a_column_of_any_name(subjects):
    assert all(groups_of(values(seed, subjects, 0.25), 列=subjects) == subjects.tolist() for seed in SEEDS)


@pytest.mark.parametrize("name", ["patient", "Subject ID", "host_subject_id", "ProbandNr"])
@pytest.mark.parametrize("subjects", [TRIPLETS, PAIRS, np.arange(N) // 15])
def test_a_named_subject_needs_no_proof(name, subjects):
    assert groups_of(values(0), **{name: subjects}) == subjects.tolist()


def test_a_named_column_that_repeats_the_class_is_no_subject():
    y = np.arange(N) // 20
    assert groups_of(values(0), y=y, animal=np.array(["cow", "pig", "hen"])[y]) is None


@pytest.mark.parametrize("name", ["patient", "tree"])
def test_numbers_may_start_again_in_each_class(name):
    found = [groups_of(values(seed, TRIPLETS), **{name: TRIPLETS % 10}) for seed in SEEDS]
    assert found.count(TRIPLETS.tolist()) >= 38
    assert None not in found


def test_replicates_are_found_among_a_dozen_samples():
    rng, pairs = np.random.default_rng(0), np.arange(12) // 2
    X = rng.normal(size=(12, 500)) + 0.6 * rng.normal(size=(6, 500))[pairs]
    assert find_subjects(X, pairs % 2, None, pd.DataFrame({"tree": pairs}))[0].tolist() == pairs.tolist()


def test_a_family_may_span_classes():
    y = CLASSES.copy()
    y[[0, 3, 6, 57]] = 1 - y[[0, 3, 6, 57]]
    assert groups_of(values(0, TRIPLETS), y=y, family=TRIPLETS) == TRIPLETS.tolist()


def test_a_rare_class_does_not_hide_the_replicates():
    y = np.where(TRIPLETS < 2, 2, CLASSES)
    assert groups_of(values(0, TRIPLETS), y=y, tree=TRIPLETS) == TRIPLETS.tolist()


@pytest.mark.parametrize("sites", [np.arange(N) % 5, np.arange(N) // 10, np.arange(N) // 15])
def test_sites_are_not_taken_for_subjects(sites):
    ids = [f"H{site}-{n:03}" for n, site in enumerate(sites)]
    assert groups_of(values(0, sites), ids, hospital=sites) is None


def test_a_drift_is_not_taken_for_subjects():
    X = values(0) + np.outer(np.linspace(-20, 20, N), np.random.default_rng(1).normal(size=30))
    assert groups_of(X, box=TRIPLETS) is None


def test_a_gap_stands_alone():
    groups = groups_of(values(0), patient=np.where(TRIPLETS < 2, np.nan, TRIPLETS))
    assert groups == [*range(6), *(TRIPLETS[6:] + 4)]


def test_the_finding_names_its_column():
    finding = find_subjects(values(0, TRIPLETS), CLASSES, None, pd.DataFrame({"tree": TRIPLETS}))[1]
    assert (finding.kind, finding.columns) == ("replicates", ["tree"])
    assert "in 20 groups" in finding.sentence


def test_groups_that_share_a_row_are_joined():
    assert joined(np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 2, 2, 3])).tolist() == [0, 0, 0, 0, 0, 1]
