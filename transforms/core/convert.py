"""The pass that lowers a whole module."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from . import requests
from .low import SpellOut
from .lowering import RULES, Unit, is_low, lower_type

_RULES = {
    "arith": "arithmetic",
    "builtin": "arithmetic",
    "cf": "control",
    "scf": "control",
    "memref": "memory",
    "affine": "affine",
    "func": "functions",
    "linalg": "structured",
}
"""The module that lowers each dialect. Importing a dialect is slow, so it waits until it is met."""
_PARTS_OF_OTHERS = frozenset(
    {"func.func", "memref.global", "affine.yield", "linalg.yield", "memref.alloca_scope.return"}
    | {"scf.condition", "scf.reduce", "scf.reduce.return"}
)
"""Lowered with the module or the op around them, and so without a rule."""
_LOW_BUT_REFUSED = (
    llvm.CallIntrinsicOp,
    llvm.InlineAsmOp,
    llvm.MaskedStoreOp,
    llvm.ShuffleVectorOp,
)


@dataclass(frozen=True)
class ConvertCoreToLLVM(ModulePass):
    """Lower `func`, `arith`, `cf`, `scf`, `affine`, statically shaped `memref` and `linalg` on
    such `memref`s to `llvm` and `ext`, which may be mixed in already.

    A `memref` becomes a bare pointer to its first element and `index` becomes `i64`. Dynamic
    shapes, tensors, vectors and the ops of other dialects are refused, and so is an attribute
    that asks for something that the code would not do.
    """

    name = "convert-core-to-llvm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with _placed(op):
            requests.check(op)
        for inner in (inner for top in op.ops for inner in top.walk()):
            with _placed(inner):
                _prepare(inner)
        unit = Unit(op)
        PatternRewriteWalker(SpellOut(unit.symbols), apply_recursively=False).rewrite_module(op)
        # The old symbols stay until the end, since lowering one function looks into others.
        lowered: dict[Operation, list[Operation]] = {}
        for old in list(op.ops):
            if not all(map(is_low, old.walk())):
                with _placed(old):
                    lowered[old] = _lower_symbol(old, unit)
        for old, new in lowered.items():
            for each in new:
                each.location = old.location
            op.body.block.insert_ops_before(new, old)
            op.body.block.erase_op(old, safe_erase=False)


@contextmanager
def _placed(op: Operation) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise error if error.place else error_at(op, error.cause) from None


def is_supported(kind: type[Operation]) -> bool:
    """Whether ops of a dialect whose rules are loaded can be compiled."""
    if kind.name.startswith(("llvm.", "ext.")):
        return kind not in _LOW_BUT_REFUSED
    return kind in RULES or kind.name in _PARTS_OF_OTHERS


def _prepare(op: Operation) -> None:
    """Load the op's rule, or refuse it, its types or its attributes."""
    dialect, parent = op.dialect_name(), op.parent_op()
    if dialect in _RULES:
        import_module(f".{_RULES[dialect]}", __package__)
    is_in_linalg = parent is not None and parent.dialect_name() == "linalg"
    if not is_supported(type(op)) or (dialect == "math" and not is_in_linalg):
        raise Error(f"'{op.name}' is not supported")
    arguments = (each for region in op.regions for block in region.blocks for each in block.args)
    for value in (*op.results, *arguments):
        lower_type(value.type)
    if dialect != "ext":
        requests.check(op)


def _lower_symbol(op: Operation, unit: Unit) -> list[Operation]:
    if op.name in ("func.func", llvm.FuncOp.name):
        return import_module(".functions", __package__).lower_function(op, unit)
    if op.name == "memref.global":
        return [import_module(".memory", __package__).lower_global(op)]
    raise Error(f"'{op.name}' is not supported outside a function")
