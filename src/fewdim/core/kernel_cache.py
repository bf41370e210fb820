"""Numba's disk cache, made unable to fail or to load the wrong code.

Numba's own trusts its files, and after a failed or a concurrent write its index can name another entry's
code. Here an entry is one file that starts with a checksum. Whatever goes wrong, the kernel compiles again.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize


class KernelCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.versions = numba.__version__, self._impl.locator.get_source_stamp()

    def _path(self, signature: Any, codegen: Any) -> Path:
        """One file for each signature and each kind of processor."""
        key = sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()
        return Path(self.cache_path, f"{self._impl.filename_base}.{key[:16]}.nbc")

    def _checksum(self, path: Path, code: bytes) -> bytes:
        return sha256(repr((path.name, self.versions)).encode() + code).hexdigest().encode()

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(Exception):
            context.refresh()
            path = self._path(signature, context.codegen())
            checksum, _, code = path.read_bytes().partition(b"\n")
            if checksum == self._checksum(path, code):
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            if self._impl.check_cachable(compiled):
                self._impl.locator.ensure_cache_path()
                path, code = (
                    self._path(signature, compiled.codegen),
                    serialize.dumps(self._impl.reduce(compiled)),
                )
                path.write_bytes(self._checksum(path, code) + b"\n" + code)
