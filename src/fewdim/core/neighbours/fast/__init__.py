"""Routes that propose neighbours quickly. They lean on Numba's internals, so the search can do without."""

from functools import partial

from ...compiled import kernel

# A kernel that allocates nothing. It is spared reference counting, which would dominate short calls.
bare_kernel = partial(kernel, _nrt=False)
