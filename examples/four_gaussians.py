"""Eight classifiers on four overlapping Gaussian classes, beside the best possible one.

Only x1 and x2 have different means in the classes, so methods that find this out do best.
Run it from a checkout: python examples/four_gaussians.py
"""

from pathlib import Path

import pandas as pd
from sklearn.pipeline import make_pipeline

import fewdim

# One fixed sample: 100 training rows and 250 test rows per class.
DATA = Path(__file__).parents[1] / "tests" / "data"
X, X_test = (pd.read_csv(DATA / f"four_gaussians_{part}.csv") for part in ("train", "test"))
y, y_test = X.pop("class"), X_test.pop("class")


def projection(n_components):
    return fewdim.BetweenClassProjection(n_components=n_components)


def leave_one_out_k(rows, scale):
    """The best k, with tied votes going to the first class as in the leave-one-out of R's kknn."""
    return fewdim.KNNCV(max_neighbors=150, scale=scale, ties="first").fit(rows, y).n_neighbors_


k = leave_one_out_k(X, "unit")
k_projected = leave_one_out_k(projection(1).fit_transform(X, y), "none")

# Projected and weighted values must keep their sizes, so the step after them does not rescale.
methods = {
    "LDA": fewdim.LDA(),
    "stepwise LDA": fewdim.StepwiseLDA(),
    "linear SVM": fewdim.LinearSVM(),
    "kNN": fewdim.KNN(n_neighbors=k),
    "1 dimension, kNN": make_pipeline(projection(1), fewdim.KNN(n_neighbors=k_projected, scale="none")),
    "2 dimensions, kNN": make_pipeline(projection(2), fewdim.KNN(n_neighbors=k_projected, scale="none")),
    "DANN": fewdim.DANN(n_neighbors=15, scale="none", shrinkage=0, ties="first"),
    "F weighting, kNN": make_pipeline(fewdim.FWeighting(), fewdim.KNN(n_neighbors=k, scale="none")),
}
predictions = {name: method.fit(X, y).predict(X_test) for name, method in methods.items()}
predictions["Bayes rule"] = fewdim.datasets.four_gaussians().bayes_rule(X_test)

print(f"{'method':<20}test error")
for name, predicted in predictions.items():
    print(f"{name:<20}{(predicted != y_test).mean():.3f}")
print(f"\nStepwise LDA keeps {', '.join(methods['stepwise LDA'].get_feature_names_out())}.")
print(f"Leave-one-out picks k = {k}, and k = {k_projected} after projection.")
