"""The pass that lowers a whole module."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, UnrealizedConversionCastOp
from xdsl.ir import Operation

from ...analysis.cfg import ops_in
from ...diagnostics import Error
from ...diagnostics.ir import error_at, placed_at
from ...rewriting import Pattern, PatternPass, apply_once, current_rewriter
from ..ext.library import Library
from ..tensor import needs_bufferizing
from . import requests
from .casts import DropCast, LowerBlockArguments, is_low, is_lowerable
from .initial_values import EvaluateInitialValue, ListConstructors
from .low import (
    ExitWithZero,
    FollowModuleFlags,
    GatherPassing,
    GatherProperties,
    PassAsDeclared,
    RetypeConstant,
)
from .lowering import Unit, UnitPattern
from .types import lower_type

_MODULES = {
    "affine": "affine",
    "arith": "arithmetic",
    "builtin": "memory",
    "cf": "control",
    "complex": "complex_numbers",
    "func": "functions",
    "index": "indices",
    "linalg": "structured",
    "llvm": "instructions",
    "math": "mathematics",
    "memref": "memref",
    "ptr_xdsl": "pointers",
    "printf": "formatted",
    "scf": "control",
    "ub": "undefined",
    "vector": "vector",
}
"""The module or package whose `PATTERNS` lower each dialect. Importing a dialect is slow, so it
waits until it is met."""
_PARTS_OF_OTHERS = frozenset(
    {"affine.yield", "linalg.yield", "memref.alloca_scope.return", "memref.atomic_yield"}
    | {"scf.forall.in_parallel"}
    | {"scf.yield", "scf.condition", "scf.reduce", "scf.reduce.return", "vector.yield"}
)
"""Lowered with the op around them, and so without a pattern."""


def _lowerings(dialects: Iterable[str]) -> list[type[UnitPattern]]:
    modules = sorted({_MODULES[each] for each in dialects if each in _MODULES})
    return [each for name in modules for each in import_module(f".{name}", __package__).PATTERNS]


def lowering_patterns(module: ModuleOp, only: Iterable[str] | None = None) -> list[Pattern]:
    """For the dialects in `module`, or for those named. `DropCast` removes the casts that they
    leave."""
    unit = Unit(module)
    if only is not None:
        if unknown := (only := set(only)) - _MODULES.keys():
            raise Error(f"there is no lowering for the dialect '{min(unknown)}'")
        chosen = (each for each in _lowerings(only) if each.roots[0].dialect_name() in only)
        return [pattern(unit) for pattern in chosen]
    names = {kind.name for kind in set(map(type, unit.ops))}
    dialects = {name.partition(".")[0] for name in names}
    if not names.isdisjoint(("affine.vector_load", "affine.vector_store")):
        dialects.add("vector")
    if "linalg" in dialects:
        dialects |= {"arith", "math"}  # A named op may get a body that it did not have.
    return [LowerBlockArguments(), *(pattern(unit) for pattern in _lowerings(dialects))]


class _AllPatterns:
    """A list that imports each dialect only when it is read."""

    def __get__(self, instance: object, owner: type) -> list[type[Pattern]]:
        spellings = (GatherProperties, GatherPassing, PassAsDeclared, RetypeConstant)
        spellings += (EvaluateInitialValue, ListConstructors, FollowModuleFlags, ExitWithZero)
        return [*spellings, LowerBlockArguments, *_lowerings(_MODULES), DropCast]


class ConvertCoreToLLVM(PatternPass):
    """Lower the core dialects to `llvm` and `ext`, which may be mixed in already.

    `index` becomes `i64`. A `memref` is passed as a bare pointer if its shape and strides are
    static, and otherwise as MLIR's descriptor. The ops of other dialects are refused, and so is
    an attribute that asks for something that the code would not do.
    """

    name = "convert-core-to-llvm"
    patterns = _AllPatterns()  # pyright: ignore[reportAssignmentType]

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with placed_at(op):
            requests.check(op)
        if needs_bufferizing(op):
            import_module("..tensor.bufferize", __package__).BufferizePass().apply(ctx, op)
        ops = [inner for top in op.ops for inner in top.walk()]
        for inner in ops:
            with placed_at(inner):
                _check(inner)
        apply_once([GatherProperties()], [each for each in (op, *ops) if each.attributes])
        apply_once([EvaluateInitialValue(), ListConstructors(), FollowModuleFlags()], list(op.ops))
        symbols = Library(op).symbols
        respellings = [GatherPassing(), PassAsDeclared(symbols), RetypeConstant()]
        apply_once(respellings, list(op.walk()))
        if isinstance(symbols.get("main"), llvm.FuncOp):
            apply_once([ExitWithZero()], list(op.walk()))
        finished = {top for top in op.ops if all(map(is_low, top.walk()))}
        if unfinished := [top for top in op.ops if top not in finished]:
            apply_once(lowering_patterns(op), _from_the_outside_in(unfinished))
            for top in op.ops:
                if top not in finished:
                    _finish(top)


def _from_the_outside_in(ops: list[Operation]) -> Iterator[Operation]:
    """After each op come those that its pattern made or moved, and after a function its own."""
    inserted: list[Operation] = []
    current_rewriter().operation_insertion_handler.append(inserted.append)
    pending = ops[::-1]
    while pending:
        yield (op := pending.pop())
        pending += reversed(list(ops_in(op.body)) if type(op) is llvm.FuncOp else inserted)
        inserted.clear()


def _finish(top: Operation) -> None:
    """Drop the casts, and refuse what stands where no pattern takes it."""
    if not isinstance(top, llvm.FuncOp):
        if not all(map(is_low, top.walk())):
            raise error_at(top, f"'{top.name}' is not supported outside a function")
        return
    casts: list[Operation] = []
    for op in ops_in(top.body):
        if type(op) is UnrealizedConversionCastOp:
            casts.append(op)
        elif not is_low(op) or op.regions:
            raise error_at(op, f"'{op.name}' is not supported")
    apply_once([DropCast()], casts)


@cache
def is_supported(kind: type[Operation]) -> bool:
    if kind.name.startswith(("llvm.", "ext.")):
        return kind is not llvm.InlineAsmOp
    if kind is UnrealizedConversionCastOp or kind.name in _PARTS_OF_OTHERS:
        return True
    return any(kind in each.roots for each in _lowerings([kind.name.partition(".")[0]]))


def _check(op: Operation) -> None:
    """Refuse an op, its types or its attributes."""
    if not is_supported(type(op)):
        raise Error(f"'{op.name}' is not supported")
    arguments = (each for region in op.regions for block in region.blocks for each in block.args)
    for value in (*op.results, *arguments):
        lower_type(value.type)
    if type(op) is UnrealizedConversionCastOp:
        if not is_lowerable(op):
            raise Error(f"'{op.name}' is supported only between types that lower to the same type")
    if op.dialect_name() != "ext":
        requests.check(op)
