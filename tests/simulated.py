"""Small tables of the kinds that a laboratory has."""

import numpy as np
import pandas as pd

AXIS = 1000.35 + 2.0125 * np.arange(120)


def spectra(n_rows, seed=0, axis=AXIS, n_classes=2):
    """Three broad peaks under scatter. Class k has a small peak at 1060 + 50 k too."""
    rng, y = np.random.default_rng(seed), np.arange(n_rows) % n_classes

    def peak(centre, width):
        return np.exp(-(((axis - centre) / width) ** 2))

    X = rng.normal(1, 0.05, (n_rows, 3)) @ np.array([peak(centre, 30) for centre in (1040, 1120, 1190)])
    X += 0.1 * peak(1060 + 50 * y[:, None], 8) * rng.normal(1, 0.1, (n_rows, 1))
    X = X * rng.lognormal(0, 0.1, (n_rows, 1)) + rng.normal(0.3, 0.1, (n_rows, 1))
    X += rng.normal(0, 0.002, X.shape)
    return pd.DataFrame(X, columns=[f"{position:.4f}" for position in axis]), np.array(list("abcd"))[y]


def intensities(n_rows, seed=0, n_classes=2, shift=1.5):
    """Skewed amounts of 60 compounds, of which three are high in each class."""
    y = np.arange(n_rows) % n_classes
    logs = np.random.default_rng(seed).normal(size=(n_rows, 60)) + shift * (np.arange(60) // 3 == y[:, None])
    X = np.exp(0.6 * logs + np.random.default_rng(0).normal(5, 1.5, 60))
    return pd.DataFrame(X, columns=[f"compound {j}" for j in range(60)]), np.array(list("abcd"))[y]
