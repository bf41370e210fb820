"""The automatic rule, on tables that resemble another kind or have a few odd cells, rows or columns."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stored import DATA, read_xy

import fewdim
from fewdim import InputError, Preprocessor

SEEDS = range(5)
N = 60


def shares(rng, p=120, faintest=2e-3):
    amounts = rng.lognormal(rng.normal(0, 1.5, p), 2, (N, p))
    amounts[amounts < faintest * amounts.sum(axis=1, keepdims=True)] = 0
    return amounts / amounts.sum(axis=1, keepdims=True)


def counts(rng, depths=None):
    depths = rng.integers(2000, 9000, N) if depths is None else depths
    return rng.multinomial(depths, shares(rng, faintest=0)).astype(float)


def intensities(rng):
    return rng.lognormal(rng.normal(6, 2, 80), 1, (N, 80))


def spectra(rng):
    bands = np.exp(-(((np.arange(200) - np.linspace(0, 200, 12)[:, None]) / 15) ** 2))
    return rng.lognormal(0, 0.3, (N, 12)) @ bands


def measurements(rng):
    return rng.normal(10, 1, (N, 40)) * rng.lognormal(0, 2, 40)


def ranks(species, rng):
    """Percentages of each clade, followed by those of its members. Most clades have only one."""

    def clade(members, depth):
        yield members.sum(axis=1)
        if depth:
            n_parts = min(members.shape[1], rng.choice([1, 1, 2, 4]))
            for part in np.array_split(members, members.shape[1] if depth == 1 else n_parts, axis=1):
                yield from clade(part, depth - 1)

    phyla = np.array_split(100 * species, 15, axis=1)
    return np.column_stack([column for phylum in phyla for column in clade(phylum, 6)]).round(5)


def changed(X, cells, values):
    X = X.copy()
    X[cells] = values
    return X


def with_age_and_weight(X, rng):
    return np.column_stack([rng.integers(40, 70, N), X, rng.normal(75, 9, N).round(1)])


ODDITIES = {
    "nothing": lambda X, rng: X,
    "negative cells": lambda X, rng: changed(X, ([3, 8], [5, 20]), [-1, -999]),
    "a huge cell": lambda X, rng: changed(X, (3, 5), 1000 * X.max()),
    "rows at 97%": lambda X, rng: changed(X, slice(3), 0.97 * X[:3]),
    "a row in other units": lambda X, rng: changed(X, 1, 100 * X[1]),
    "an empty sample": lambda X, rng: changed(X, 1, 0),
    "gaps": lambda X, rng: changed(X, rng.random(X.shape) < 0.03, np.nan),
    "age and weight": with_age_and_weight,
    "a signed column": lambda X, rng: np.column_stack([X, rng.normal(size=N)]),
}


@pytest.mark.parametrize("oddity", ODDITIES)
@pytest.mark.parametrize("make", [shares, counts, intensities, spectra, measurements])
def test_a_few_oddities_change_the_kind_in_no_fold(make, oddity):
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = ODDITIES[oddity](make(rng), rng)
        for fold in range(3):
            fitted = Preprocessor().fit(X[np.arange(N) % 3 != fold])
            assert fitted.kind_ == make.__name__
            assert np.isfinite(fitted.transform(X)).all()


@pytest.mark.parametrize(
    ("name", "kind", "most_error"),
    [
        ("clinical_whole_numbers", "measurements", 0.1),
        ("one_negative", "intensities", 0.07),
        ("below_detection", "intensities", 0.09),
    ],
)
def test_stored_cases(name, kind, most_error):
    X, y = read_xy(DATA / "kinds" / f"{name}.csv")
    result = fewdim.compare(X, y, methods="plsda-eliminated")
    assert result.preprocessing.endswith(f"(the data look like {kind})")
    assert result["plsda-eliminated"].balanced_error < most_error


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("faintest", [0, 1e-4, 2e-3])
def test_nested_ranks_are_shares_with_or_without_a_remainder(seed, faintest):
    rng = np.random.default_rng(seed)
    species, named = shares(rng, faintest=faintest), rng.uniform(0.4, 0.95, (N, 1))
    assert Preprocessor().fit(ranks(species, rng)).kind_ == "shares"
    with_remainder = np.column_stack([100 - 100 * named, ranks(named * species, rng)])
    assert Preprocessor().fit(with_remainder).kind_ == "shares"


@pytest.mark.parametrize("whole", [1, 100])
def test_shares_may_lack_their_unclassified_remainder(whole):
    rng = np.random.default_rng(0)
    assert Preprocessor().fit(whole * shares(rng) * rng.uniform(0.4, 0.95, (N, 1))).kind_ == "shares"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("p", [12, 40])
def test_whole_numbers_are_counts_only_if_they_share_a_depth(seed, p):
    rng = np.random.default_rng(seed)
    mixed_units = rng.lognormal(np.linspace(3, 12, p), rng.permutation(np.geomspace(0.08, 0.6, p)), (N, p))
    reads = rng.poisson(rng.lognormal(np.linspace(3, 9, p), 0.3, (N, p)) * rng.lognormal(0, 0.3, (N, 1)))
    assert Preprocessor().fit(mixed_units.round()).kind_.endswith("measurements")
    assert Preprocessor().fit(reads).kind_ == "counts"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("make", "transformation"),
    [(shares, "auto"), (lambda rng: 100 * shares(rng), "clr"), (counts, "auto"), (counts, "rarefy")],
)
def test_columns_beside_the_parts_leave_them_as_they_are(make, transformation, seed):
    rng = np.random.default_rng(seed)
    parts = make(rng)
    X = with_age_and_weight(parts, rng)
    fitted, alone = (Preprocessor(transformation=transformation).fit(table) for table in (X, parts))
    assert np.flatnonzero(fitted.beside_totals()).tolist() == [0, X.shape[1] - 1]
    assert not alone.beside_totals().any()
    assert_allclose(fitted.transform(X)[:, 1:-1], alone.transform(parts), atol=1e-12)
    assert_allclose(fitted.transform(X)[:, 0], np.log(X[:, 0] + np.quantile(X[:, 0], 0.1) / 2))
    assert_array_equal(fitted.comparable(X, np.array([0]))[:, 0], X[:, 0])


@pytest.mark.parametrize("seed", SEEDS)
def test_flags_beside_shares_stay_out_of_the_totals(seed):
    rng = np.random.default_rng(seed)
    flags = np.column_stack([rng.permutation(N) < count for count in (30, 13, 4)])
    fitted = Preprocessor().fit(np.column_stack([flags, with_age_and_weight(shares(rng), rng)]))
    assert fitted.kind_ == "shares"
    assert np.flatnonzero(fitted.beside_totals()).tolist() == [0, 1, 2, 3, 124]


@pytest.mark.parametrize("seed", SEEDS)
def test_labels_can_only_have_more_of_the_depth_removed(seed):
    rng, y = np.random.default_rng(seed), np.arange(N) % 2
    X = counts(rng, rng.integers(2000, 3000, N) * (1 + y))
    X[1] = 0  # a failed sample must not hide the difference
    fitted = Preprocessor().fit(X, y)
    assert fitted.transformation_ == "rarefy"
    assert not fitted.beside_totals().any()
    for make in (shares, intensities, spectra, measurements):
        X = make(rng) * (1 + y[:, None] / 100)
        assert_array_equal(Preprocessor().fit_transform(X, y), Preprocessor().fit_transform(X))


def test_a_logarithm_takes_stray_negative_values_as_zeros():
    X, cells = intensities(np.random.default_rng(0)), ([0, 7, 9], [0, 0, 4])
    for transformation in ("log", "log-share"):
        preprocessor = Preprocessor(transformation=transformation, scale="none")
        expected = preprocessor.fit_transform(changed(X, cells, 0))
        assert_allclose(preprocessor.fit_transform(changed(X, cells, -500)), expected)


@pytest.mark.parametrize("mean", [0, 1, 1.5])
def test_a_logarithm_is_refused_for_signed_data(mean):
    X = np.random.default_rng(0).normal(mean, 1, (N, 30))
    with pytest.raises(InputError, match="% of the values are negative"):
        Preprocessor(transformation="log").fit(X)


def test_no_fold_refuses_the_negative_values_that_the_table_was_allowed():
    rng = np.random.default_rng(1)
    X = changed(rng.lognormal(size=(20, 10)), ([0, 1], [0, 1]), -1)
    result = fewdim.compare(X, np.arange(20) % 2, methods="lda", transform="log")
    assert set(result["lda"].fold_preprocessing) == {"logarithm, unit scaling"}


def test_a_signed_column_among_intensities_keeps_its_order():
    rng = np.random.default_rng(0)
    X = np.column_stack([intensities(rng), np.linspace(-3, 3, N)])
    fitted = Preprocessor().fit(X)
    assert fitted.transformation_ == "log"
    assert (np.diff(fitted.transform(X)[:, -1]) > 0).all()


def test_a_saved_preprocessor_remembers_its_odd_columns(tmp_path):
    rng = np.random.default_rng(0)
    X = np.column_stack([with_age_and_weight(shares(rng), rng), rng.normal(size=N)])
    fitted = Preprocessor().fit(X)
    fewdim.save(fitted, tmp_path / "saved.fewdim")
    loaded = fewdim.load(tmp_path / "saved.fewdim")
    assert loaded.beside_totals().sum() == 3
    assert_array_equal(loaded.transform(X), fitted.transform(X))
