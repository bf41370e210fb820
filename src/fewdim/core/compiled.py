"""How kernels are compiled: serial, without the GIL, and cached on disk where that is possible.

Numba's own parallel mode is unsafe under threads and forks, so `threads.in_threads` runs kernels side
by side. Its cache watches only the kernel's file: keep a kernel with its helpers and constants.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(function: Callable[..., Any], **special: Any) -> Callable[..., Any]:
    """Compile a function of scalar loops, with IEEE arithmetic so that ties stay ties."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": False} | special
    compiled: Any = numba.njit(**options)(function)
    with suppress(Exception):  # no folder is writable, or Numba's internals have changed
        from .kernel_cache import KernelCache

        compiled._cache = KernelCache(function)
    return compiled


def summing_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel whose sums may be reordered, which lets them use vector instructions."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})
