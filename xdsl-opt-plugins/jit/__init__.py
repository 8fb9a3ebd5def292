"""Compiled functions to call from Python.

`compiling` takes a module to loaded code, with an entry for each function. `signatures` lays out
the frame that an entry takes, and a `Function` fills one in for each call, which `native` makes.
"""

from typing import TYPE_CHECKING, Any

from ...transforms.guards.requirements import OutOfBounds
from .compiling import jit
from .functions import Function, Kernels

if TYPE_CHECKING:
    from .backend import Backend

__all__ = ["Backend", "Function", "Kernels", "OutOfBounds", "jit"]


def __getattr__(name: str) -> Any:
    """`xdsl.jit` imports a whole front end, which `jit` does not need."""
    if name != "Backend":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .backend import Backend

    return Backend
