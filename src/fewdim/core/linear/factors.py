"""The leading principal components, by the route that suits the shape."""

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_svd


def leading_factors(values: NDArray, count: int) -> NDArray:
    """(count, columns): the axes, each as long as its singular value."""
    if min(values.shape) > np.clip(max(values.shape) // 10, 120, 400):  # then the exact route is the slower
        _, lengths, axes = randomized_svd(values, count, n_iter=1, random_state=0, flip_sign=False)
        return axes * lengths[:, None]
    if len(values) <= values.shape[1]:
        return np.linalg.eigh(values @ values.T)[1][:, ::-1][:, :count].T.copy() @ values
    variances, axes = np.linalg.eigh(values.T @ values)
    return (axes * np.sqrt(variances.clip(0))).T[::-1][:count]
