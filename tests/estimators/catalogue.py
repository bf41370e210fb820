"""Every public estimator, for the behaviour that they all share."""

import numpy as np
import pytest
from sklearn.base import clone

import fewdim

PROTOTYPES = {
    "Baseline": fewdim.Baseline(),
    "LDA": fewdim.LDA(),
    "StepwiseLDA": fewdim.StepwiseLDA(),
    "Panel": fewdim.Panel(),
    "Ridge": fewdim.Ridge(),
    "ReliefKNNCV": fewdim.ReliefKNNCV(),
    "PLSDA": fewdim.PLSDA(),
    "PLSDACV": fewdim.PLSDACV(),
    "VIPEliminator": fewdim.VIPEliminator(),
    "VIPEliminator-mcnemar": fewdim.VIPEliminator(rule="mcnemar"),
    "Pairwise-PLSDACV": fewdim.Pairwise(fewdim.PLSDACV()),
    "Pairwise-StepwiseLDA": fewdim.Pairwise(fewdim.StepwiseLDA()),
    "LinearSVM": fewdim.LinearSVM(),
    "KNN": fewdim.KNN(),
    "KNNCV": fewdim.KNNCV(),
    "WeightedKNNCV": fewdim.WeightedKNNCV(),
    "SubspaceKNNCV": fewdim.SubspaceKNNCV(),
    "DANN": fewdim.DANN(),
    "DANNCV": fewdim.DANNCV(),
    "BetweenClassProjection": fewdim.BetweenClassProjection(),
    "FWeighting": fewdim.FWeighting(),
}


def option(estimator, name):
    """What an option is called on this estimator or the one it wraps; None if there is no such option."""
    return next((key for key in estimator.get_params() if key.split("__")[-1] == name), None)


def make(name, **options):
    """A fresh estimator, with those of the options that it has."""
    estimator = clone(PROTOTYPES[name])
    return estimator.set_params(**{key: v for k, v in options.items() if (key := option(estimator, k))})


def outputs(estimator, X):
    """Probabilities, or a pure transformer's output."""
    return np.asarray(estimator.predict_proba(X) if is_classifier(estimator) else estimator.transform(X))


def is_classifier(estimator):
    return hasattr(estimator, "predict")


def having(name):
    return [key for key, estimator in PROTOTYPES.items() if option(estimator, name)]


def each(names, but=()):
    return pytest.mark.parametrize("name", [name for name in names if name not in but])


ALL = list(PROTOTYPES)
CLASSIFIERS = [name for name in ALL if is_classifier(PROTOTYPES[name])]
LEARNERS = [name for name in CLASSIFIERS if name != "Baseline"]
TRANSFORMERS = [name for name in ALL if hasattr(PROTOTYPES[name], "transform")]
TUNED = having("scoring")
