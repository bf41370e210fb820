"""The directions in which class means differ, over all rows or within neighbourhoods."""

import numpy as np

from ..arrays import Floats, Ints, indicators
from ..threads import blocks, in_threads
from .search import NeighbourIndex, Queries


def between_class_axes(means: Floats, counts: Floats, n_axes: int) -> tuple[Floats, Floats]:
    """Eigenvalues and eigenvectors (as rows) of B, from the centred class means, (K, p)."""
    spread = means * np.sqrt(counts / counts.sum())[:, None]
    _, lengths, axes = np.linalg.svd(spread, full_matrices=False)
    return _leading(lengths**2, axes, n_axes, 1e-24)


def local_between_class_axes(rows: Floats, y: Ints, size: int, n_axes: int) -> tuple[Floats, Floats]:
    """The same for the mean B of the rows' neighbourhoods."""
    index = NeighbourIndex(rows)
    basis = np.linalg.qr(rows.T)[0] if rows.shape[1] > len(rows) else None  # wide: work in the rows' span
    reduced = rows if basis is None else rows @ basis
    members, width = indicators(y, int(y.max()) + 1), reduced.shape[1]

    def scatter(part: slice) -> Floats:
        neighbourhoods = index.nearest(Queries(index.rows[part]), size)[0]
        total = np.zeros((width, width))
        for few in blocks(len(neighbourhoods), (1 << 18) // (size * (width + members.shape[1]))):
            classes, local = members[neighbourhoods[few]], reduced[neighbourhoods[few]]
            sums = classes.swapaxes(1, 2) @ (local - local.mean(axis=1, keepdims=True))
            counts = np.maximum(classes.sum(axis=1), 1)
            spread = (sums / np.sqrt(size * counts)[..., None]).reshape(-1, width)
            total += spread.T @ spread
        return total

    mean_scatter = np.sum(in_threads(scatter, index.query_blocks(len(y))), axis=0) / len(y)
    eigenvalues, axes = np.linalg.eigh(mean_scatter)
    axes = axes[:, ::-1][:, :n_axes]
    return _leading(eigenvalues[::-1], (axes if basis is None else basis @ axes).T, n_axes, 1e-13)


def _leading(eigenvalues: Floats, axes: Floats, n_axes: int, resolution: float) -> tuple[Floats, Floats]:
    """The first axes, each with its largest entry positive. Those past the rank would be arbitrary: zero."""
    rank = min(n_axes, int(np.sum(eigenvalues > resolution * eigenvalues[0])))
    values, vectors = np.zeros(n_axes), np.zeros((n_axes, axes.shape[1]))
    values[:rank] = eigenvalues[:rank]
    vectors[:rank] = axes[:rank] * np.sign(axes[np.arange(rank), np.abs(axes[:rank]).argmax(axis=1), None])
    return values, vectors
