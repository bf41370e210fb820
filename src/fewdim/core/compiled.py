"""How kernels are compiled: serial, without the GIL, and cached on disk where that is possible.

Numba's own parallel mode is unsafe under threads and forks, so `threads.in_threads` runs kernels side
by side. Its cache watches only the kernel's file: keep a kernel with its helpers and constants.
"""

from collections.abc import Callable
from typing import Any

import numba

SUMS = {"reassoc", "contract", "nsz"}


def kernel(function: Callable[..., Any], **special: Any) -> Callable[..., Any]:
    """Compile a function of scalar loops, with IEEE arithmetic so that ties stay ties."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": False} | special
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable
        return numba.njit(**options)(function)


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, fastmath=SUMS)


def bare_kernel(function: Callable[..., Any], **special: Any) -> Callable[..., Any]:
    """A kernel that allocates nothing. It is spared reference counting, which would dominate short calls."""
    return kernel(function, _nrt=False, **special)
