"""Turn loops written in plain Python into machine code. Numba is imported only when that is due."""

import inspect
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from threading import Lock
from typing import Any

_LOCK = Lock()  # Numba's settings belong to the whole process


def machine_code(
    function: Callable[..., Any],
    helpers: Sequence[Callable[..., Any]],
    *,
    inline: bool = False,
    reorder_sums: bool = False,
) -> Callable[..., Any]:
    """Compile a function and the helpers that it calls. Other threads can run while it does.

    The code is kept in the user's cache folder until the file of any of them changes. They may
    not create arrays. `reorder_sums` lets the processor add several terms of a sum at once.
    """
    numba = import_module("numba")
    options = {
        "error_model": "numpy",
        "fastmath": reorder_sums and {"reassoc", "contract"},
        "_nrt": False,  # count no references to arrays, which slows compiling and every slice
        "no_cfunc_wrapper": True,  # nothing calls them from C
    }
    # Numba watches only the function's own file, but names the cached code after the function.
    files = sorted({inspect.getfile(helper) for helper in helpers})
    checksum = zlib.crc32(b"".join(Path(file).read_bytes() for file in files))
    function.__qualname__ = f"{function.__name__}_{checksum:x}"
    with _LOCK:
        for helper in helpers:
            numba.extending.register_jitable(forceinline=inline, **options)(helper)
        compiled = numba.njit(function, nogil=True, **options)
        usual = numba.config.CACHE_LOCATOR_CLASSES
        numba.config.CACHE_LOCATOR_CLASSES = "UserProvidedCacheLocator,UserWideCacheLocator"
        with suppress(RuntimeError):  # with nowhere to write, compile at each start
            compiled.enable_caching()
        numba.config.CACHE_LOCATOR_CLASSES = usual
    return compiled
