"""The figures of the four-Gaussians lesson, on one sheet: python examples/four_gaussians_figures.py"""

from matplotlib.figure import Figure

import fewdim
from fewdim import plots

data = fewdim.datasets.four_gaussians()
X, y = data.X, data.y

sheet = Figure(figsize=(13, 8.5), layout="constrained")
top, bottom = sheet.subplots(2, 3)

plots.decision_regions(fewdim.LDA(), X, y, ("x1", "x2"), ax=top[0])
plots.decision_regions(fewdim.KNN(n_neighbors=1), X, y, ("x1", "x2"), ax=top[1])
plots.decision_regions(fewdim.KNN(n_neighbors=25), X, y, ("x1", "x2"), ax=top[2])
plots.tuning(fewdim.KNNCV().fit(X, y), ax=bottom[0])
plots.tuning(fewdim.StepwiseLDA().fit(X, y), ax=bottom[1])
# The classes overlap so much that the default settings give nearly round neighbourhoods.
plots.neighbourhoods(fewdim.DANN(neighborhood_size=150, epsilon=0.1), X, y, ("x1", "x3"), ax=bottom[2])

titles = ["LDA", "kNN, k = 1", "kNN, k = 25", "Choosing k", "Stepwise LDA", "DANN, with x3 as noise"]
for ax, title in zip([*top, *bottom], titles, strict=True):
    ax.set_title(title, loc="right")
sheet.savefig("four_gaussians.png")
print("Wrote four_gaussians.png.")
