"""Routes that propose neighbours quickly. They lean on Numba's internals."""
