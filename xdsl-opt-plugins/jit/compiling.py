"""From a module to functions that Python can call."""

import ctypes
from collections.abc import Iterable, Mapping
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...diagnostics import Error
from ...diagnostics.ir import place_of
from ...dialects.ext import abi, layout
from ...dialects.ext.march import stated_march
from ...rewriting import apply_once
from ...runtime.toolchain import host_cpu, runs_on_host
from ...targets.symbols import name_of
from ...transforms.ext.library import Library
from ...transforms.ext.set_march import SetMarch
from ...transforms.guards.failures import Failure, Failures, finish_checks
from ...transforms.guards.insertion import insert_checks
from ...transforms.guards.stack import MoveToHeap
from ...transforms.guards.uses import Uses
from ...transforms.kernels.passes import FusePass, TilePass
from ...transforms.tensor import needs_bufferizing
from ...vm.loader import Loaded, find_in_process
from ..building import Build
from ..names import new_context, parse_frontend
from ..reading import parse_module, read_module
from ..running import run_passes, verify
from . import native
from .deferred import Deferred, compiling
from .functions import Code, Function, Kernels
from .results import Memory
from .signatures import Signature
from .symbols import AddEntry, BindToAddress, Internalize, Rename

_HEAP_OPS = ("memref.alloc", "memref.dealloc", "memref.realloc")
_OUTPUT_FUNCTIONS = ("print", "put", "write")
"""Parts of their names."""


def jit(
    module_or_text: ModuleOp | str | PathLike[str],
    *,
    passes: str | Iterable[ModulePass] = (),
    symbols: Mapping[str, Any] | None = None,
    check_bounds: bool = True,
    optimize: bool = True,
    march: str | None = None,
    fp_contract: str | None = None,
) -> Kernels:
    """Compile a module, its text or its file for this process. A module is left as it was.

    `passes` run first, on a copy. `symbols` gives a ctypes function, or an address, for a name that
    the module declares. Without `check_bounds`, an index that is out of range corrupts memory.
    `march` and `fp_contract` are as `-march`, by default `native`, and `-ffp-contract`.
    """
    with compiling:
        ctx = new_context()
        module = _read(ctx, module_or_text)
        stated = stated_march(module)
        chosen = runs_on_host(march or (stated.name if stated else "native"))
        run_passes(ctx, module, [SetMarch(chosen.name, fp_contract=fp_contract)])
        if passes:
            run_passes(ctx, module, passes, verify_each=True)
        return _Compilation(ctx, module, dict(symbols or {})).run(check_bounds, optimize)


def _read(ctx: Context, source: object) -> ModuleOp:
    if isinstance(source, PathLike):
        return read_module(ctx, Path(source))
    if isinstance(source, ModuleOp):
        module = source.clone()
    elif isinstance(source, str):
        data = source.encode(errors="surrogateescape")
        module = parse_module(ctx, parse_frontend("mlir"), data, "<text>")
    else:
        raise TypeError(f"jit() takes a module, text or a Path, not a '{type(source).__name__}'")
    verify(module)
    return module


def _is_definition(op: Operation) -> bool:
    return op.name in ("func.func", "llvm.func") and op.regions[0].first_block is not None


def _is_public(function: Operation) -> bool:
    if isinstance(function, llvm.FuncOp) and abi.is_local(function):
        return False
    return function.get_attr_or_prop("sym_visibility") in (None, StringAttr("public"))


class _Compilation:
    def __init__(self, ctx: Context, module: ModuleOp, symbols: dict[str, Any]) -> None:
        self.ctx, self.module, self.symbols = ctx, module, symbols
        self.runtime, self.failures = native.runtime(), Failures(module)
        self.signatures: dict[str, Signature] = {}
        """By the function's symbol, which may not be its name any more."""
        self.refusals: dict[str, str] = {}
        self.returned_globals: set[str] = set()
        self.tracks_heap = False
        self.deferred: list[Deferred] = []

    def run(self, check_bounds: bool, optimize: bool) -> Kernels:
        module = self.module
        Build().check_abi(module)
        self._prepare(check_bounds)
        if optimize:
            run_passes(self.ctx, module, [FusePass()])
            self._defer_tiles()
            run_passes(self.ctx, module, [TilePass(host_cpu())])
        entries = self._lower()
        variables = {
            name_of(op): (layout.size_of(op.global_type), op.constant is not None)
            for op in module.ops
            if isinstance(op, llvm.GlobalOp) and name_of(op) in self.returned_globals
        }
        loaded = self._load(optimize)
        code = Code(loaded, self.failures.known, self.runtime, (self.symbols, self.deferred))
        memories = [
            Memory(loaded.address(name), loaded.address(name) + size, code, is_constant)
            for name, (size, is_constant) in variables.items()
        ]
        functions = {
            each.name: Function(each, loaded.address(entries[symbol]), code, memories)
            for symbol, each in self.signatures.items()
        }
        return Kernels(functions, self.refusals)

    def _load(self, optimize: bool) -> Loaded:
        """Of a module that has been lowered."""
        module = self.module
        self._bind({name: _address(name, each) for name, each in self.symbols.items()})
        optimizer = f"lowerdeck-optimize{{target={host_cpu()}}}"
        plain = "ssa-dead-symbols,ssa-mem2reg,ext-fold-math"
        run_passes(self.ctx, module, f"ext-legalize,{optimizer if optimize else plain}")
        # Only now, as the optimiser knows `malloc` by its name.
        self._bind(self.runtime.fail | (self.runtime.allocators if self.tracks_heap else {}))
        declared = (name_of(op) for op in module.ops if not _is_definition(op))
        self._bind(native.runner_functions(declared))
        return native.load(module, optimize=optimize)

    def _defer_tiles(self) -> None:
        if structured := [op for op in self.module.walk() if op.name.startswith("linalg.")]:
            from .outlining import OutlineReduction  # It imports the scheduler and `linalg`.

            compile_ = partial(_Compilation._load_tiles, self.symbols, self.failures.known)
            apply_once([OutlineReduction(self.failures, compile_, self.deferred)], structured)

    @staticmethod
    def _load_tiles(symbols: dict[str, Any], known: list[Failure], outlined: ModuleOp) -> Loaded:
        """Its failures are numbered after those that its caller has."""
        own = _Compilation(new_context(), module := outlined.clone(), symbols)
        own.failures.known = known
        run_passes(own.ctx, module, [TilePass(host_cpu())])
        run_passes(own.ctx, module, "convert-core-to-llvm")
        finish_checks(own.failures)
        return own._load(optimize=True)

    def _prepare(self, check_bounds: bool) -> None:
        """All that is done while arrays are still `memref`s."""
        module = self.module
        if needs_bufferizing(module):
            run_passes(self.ctx, module, "core-bufferize")
        apply_once([MoveToHeap(Library(module).symbols)], list(module.walk()))
        uses, definitions = Uses(module), [op for op in module.ops if _is_definition(op)]
        taken = {
            name: f"{name}.lowerdeck"
            for name in (name_of(op) for op in definitions if op.name == "func.func")
            if name == "main" or find_in_process(name)
        }
        for op in definitions:
            self._describe(op, taken.get(name_of(op), name_of(op)), uses)
        for op in module.walk():
            self.tracks_heap |= op.name in _HEAP_OPS
            if op.name == "memref.get_global" and uses.fate(op.results[0]).results:
                self.returned_globals.add(op.properties["name"].root_reference.data)  # pyright: ignore[reportAttributeAccessIssue]
        self.tracks_heap |= any(each.returns_arrays for each in self.signatures.values())
        insert_checks(module, self.failures, of_indices=check_bounds)
        apply_once([Rename(taken)], list(module.walk()) if taken else ())

    def _describe(self, function: Operation, symbol: str, uses: Uses) -> None:
        name = name_of(function)
        if not _is_public(function):
            self.refusals[name] = f"'{name}' is private, and so cannot be called from Python"
            return
        try:
            if (signature := Signature(function, uses)).returns_arrays:
                import_module("numpy")
            self.signatures[symbol] = signature
        except Error as error:
            cause = f"'{name}' cannot be called from Python: {error.cause}"
            self.refusals[name] = str(Error(cause, place_of(function)))
        except ImportError:
            self.refusals[name] = f"'{name}' needs NumPy; install 'lowerdeck[numpy]'"

    def _lower(self) -> Mapping[str, str]:
        """Gives the entry of each function."""
        module = self.module
        run_passes(self.ctx, module, "convert-core-to-llvm")
        finish_checks(self.failures)
        declared = [name_of(op).lower() for op in module.ops if not _is_definition(op)]
        prints = any(word in name for name in declared for word in _OUTPUT_FUNCTIONS)
        add_entry = AddEntry(self.signatures, Library(module), flushes=prints)
        apply_once([add_entry], list(module.ops))
        exported = {*add_entry.entries.values(), *self.returned_globals}
        apply_once([Internalize(exported)], list(module.ops))
        if slots := {each.name: each.slot for each in self.deferred}:
            apply_once([BindToAddress(slots, are_slots=True)], list(module.walk()))
        return add_entry.entries

    def _bind(self, addresses: Mapping[str, int]) -> None:
        defined = {name_of(op) for op in self.module.ops if _is_definition(op)}
        if wanted := {name: each for name, each in addresses.items() if name not in defined}:
            apply_once([BindToAddress(wanted)], list(self.module.walk()))


def _address(name: str, symbol: Any) -> int:
    try:
        address = ctypes.cast(symbol, ctypes.c_void_p).value
    except ctypes.ArgumentError:
        address = None
    if not address or isinstance(symbol, str | bytes):
        raise TypeError(f"the symbol '{name}' must be a ctypes function or an address")
    return address
