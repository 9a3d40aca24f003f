"""The two decorators behind all compiled code."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from hypergraph_xmc.kernels.cache import KernelCache
from hypergraph_xmc.runtime import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates: callers pass every buffer. This lets us turn off numba's runtime
# (`_nrt`), whose atomic reference counts cause contention between threads and slow down
# compilation. The option is private to numba, so numba's version is bounded and a test checks that
# the option still works.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls. It releases the GIL and is cached on disk."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # Neither the install folder nor the user's cache is writable.
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call, and that is inlined into them."""
    options = {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Function, numba.njit(**options, **_OPTIONS)(function))


class _CompilationNotice(event.Listener):
    def on_start(self, _: event.Event) -> None:
        progress.note_once("Compiling the engine for this machine. Later runs skip this step.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
