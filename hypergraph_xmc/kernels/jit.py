"""The two decorators behind all compiled code."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from hypergraph_xmc.runtime import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates: callers pass every buffer. That turns off numba's atomic
# reference counts, which threads would fight over, and shortens compilation. The option is
# private to numba, so its version is bounded and a test checks that the option still holds.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a serial function that Python calls. It releases the GIL and is cached on disk."""
    try:
        return cast(Function, numba.njit(nogil=True, cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Neither the install folder nor the user's cache is writable.
        return cast(Function, numba.njit(nogil=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call, and that is inlined into them."""
    compiler = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)
    return cast(Function, compiler(function))


class _CompilationNotice(event.Listener):
    def on_start(self, _: event.Event) -> None:
        progress.note_once("Compiling the engine for this machine. Later runs skip this step.")

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
