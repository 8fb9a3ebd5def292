"""Loading code, and the part of each call that is native: `runtime/python/call.ll`."""

import ctypes
import os
from collections.abc import Iterable
from ctypes import c_char_p, c_int, c_void_p, py_object
from functools import cache
from importlib.resources import files

from xdsl.dialects.builtin import ModuleOp

from ...diagnostics import Error
from ...runtime import mlir, python
from ...runtime.python import frames
from ...runtime.toolchain import toolchain
from ...transforms.codegen.pipeline import Codegen
from ...transforms.ext.bind_symbols import BindSymbols
from ...transforms.ext.library import Library
from ...vm.loader import InMemory, Loaded, SharedLibrary, needs_system_linker
from ..languages import LANGUAGES
from ..names import new_context, parse_frontend
from ..reading import parse_module
from ..running import emit, run_passes

_METH_FASTCALL = 0x80


class _MethodDef(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("function", c_void_p), ("flags", c_int), ("doc", c_char_p)]


def load(module: ModuleOp, *, optimize: bool) -> Loaded:
    """Generate code for a module of `llvm` and `ext` ops, and load it."""
    ctx, codegen = new_context(), Codegen(optimize=optimize)
    if not needs_system_linker(module):
        symbols = Library(module).symbols
        run_passes(ctx, module, [codegen])
        return InMemory(module, symbols)
    run_passes(ctx, module, [BindSymbols(library=True, interposition=False), codegen])
    return SharedLibrary(emit(ctx, module, f"{codegen.dialect}-asm"))


def runner_functions(names: Iterable[str]) -> dict[str, int]:
    """The addresses of those that are MLIR's print functions. They are C, compiled at first use."""
    wanted = [name for name in names if name in mlir.names_in(name.encode(errors="replace"))]
    return {name: ctypes.addressof(ctypes.c_char.in_dll(_runner(), name)) for name in wanted}


@cache
def _runner() -> ctypes.CDLL:
    return ctypes.CDLL(str(mlir.shared_library(toolchain())))


class Runtime:
    def __init__(self) -> None:
        ctx, source = new_context(), files(python).joinpath("call.ll").read_bytes()
        module = parse_module(ctx, parse_frontend("ll"), source, "call.ll")
        run_passes(ctx, module, LANGUAGES[".ll"].lowering)
        # Its time goes into the calls that it makes, so optimising it would gain next to nothing.
        self._loaded = load(module, optimize=False)
        address = self._loaded.address
        if error := ctypes.CFUNCTYPE(c_int)(address("lowerdeck.start"))():
            raise Error(f"cannot make a thread-specific key: {os.strerror(error)}")
        self.fail = {frames.FAIL: address(frames.FAIL)}
        self.allocators = {name: address(f"lowerdeck.{name}") for name in frames.ALLOCATORS}
        # As a built-in function it costs a fraction of a call through ctypes.
        self._definition = _MethodDef(b"call", address("lowerdeck.call"), _METH_FASTCALL)
        make = ctypes.PYFUNCTYPE(py_object, c_void_p, py_object, c_void_p)
        new_function = make(("PyCFunction_NewEx", ctypes.pythonapi))
        self.call = new_function(ctypes.addressof(self._definition), self._definition, None)
        """Takes a frame and the arguments, and gives the failure's number or 0."""


runtime = cache(Runtime)
