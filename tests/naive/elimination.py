"""The published backward elimination by VIP."""

from math import ceil

import numpy as np

from . import mcnemar, pls
from .mcnemar import TIE


def path(
    X,
    y,
    splits,
    max_components,
    groups=None,
    alpha=0.5,
    fraction=0.25,
    vip_limit=1,
    scale="none",
    priors=None,
    scoring="accuracy",
):
    """The steps, as (columns, score, p-value)."""
    columns, steps = list(range(X.shape[1])), []
    best_score, best_correct = -1, None
    while True:
        correct = pls.cv_correct(X[:, columns], y, splits, max_components, scale, priors)
        choice = mcnemar.parsimonious(correct, y, alpha, scoring, groups)
        score = mcnemar.scores(correct, y, scoring)[choice]
        if score >= best_score - TIE:
            best_score, best_correct = score, correct[:, choice]
        steps.append((columns, score, mcnemar.p_value(best_correct, correct[:, choice], y, scoring, groups)))
        vip = pls.vip(X[:, columns], y, choice + 1, scale)
        n_low = np.sum(vip < vip_limit - 1e-9)
        if n_low == 0 or len(columns) == 1:
            return steps
        dropped = np.argsort(vip.round(10), kind="stable")[: ceil(fraction * n_low)]
        columns = np.delete(columns, dropped).tolist()


def kept(steps, keep_alpha=1):
    top = max(score for _, score, _ in steps)
    last_top = max(index for index, (_, score, _) in enumerate(steps) if score >= top - TIE)
    return [columns for columns, _, p_value in steps[last_top:] if p_value >= keep_alpha][-1]
