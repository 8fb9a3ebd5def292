"""The pass that lowers a whole module."""

from dataclasses import dataclass
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ..ext.library import Library
from .lowering import is_low, lower_type

_RULES = {
    "arith": "arithmetic",
    "builtin": "arithmetic",
    "cf": "control",
    "scf": "control",
    "memref": "memory",
    "affine": "affine",
    "func": "functions",
}
"""The module that lowers each dialect. Importing a dialect is slow, so it waits until it is met."""


@dataclass(frozen=True)
class ConvertCoreToLLVM(ModulePass):
    """Lower `func`, `arith`, `cf`, `scf`, `affine`, statically shaped `memref` and `linalg` on
    such `memref`s to `llvm` and `ext`, which may be mixed in already.

    A `memref` becomes a bare pointer to its first element and `index` becomes `i64`. Dynamic
    shapes, tensors, vectors and the ops of other dialects are refused.
    """

    name = "convert-core-to-llvm"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if any(each.name.startswith("linalg.") for each in op.walk()):
            from . import structured

            structured.prepare(op)
            _checked_dialects(op)
            structured.to_loops(ctx, op)
        for dialect in _checked_dialects(op) & _RULES.keys():
            import_module(f".{_RULES[dialect]}", __package__)
        library, block = Library(op), op.body.block
        for old in list(block.ops):
            if all(map(is_low, old.walk())):
                continue
            try:
                new = _lower_symbol(old, library)
            except Error as error:
                raise error if error.place else error_at(old, error.cause) from None
            new.location = old.location
            block.insert_op_before(new, old)
            block.erase_op(old, safe_erase=False)


def _checked_dialects(module: ModuleOp) -> set[str]:
    """The dialects in use. Refusing now keeps the places that lowering `linalg` would lose."""
    dialects: set[str] = set()
    for op in (inner for top in module.ops for inner in top.walk()):
        dialects.add(dialect := op.name.partition(".")[0])
        if dialect not in _RULES and dialect != "linalg" and not is_low(op):
            raise error_at(op, f"'{op.name}' is not supported")
        arguments = (each for region in op.regions for b in region.blocks for each in b.args)
        try:
            for value in (*op.results, *arguments):
                lower_type(value.type)
        except Error as error:
            raise error_at(op, error.cause) from None
    return dialects


def _lower_symbol(op: Operation, library: Library) -> Operation:
    if op.name in ("func.func", llvm.FuncOp.name):
        return import_module(".functions", __package__).lower_function(op, library)
    if op.name == "memref.global":
        return import_module(".memory", __package__).lower_global(op)
    raise Error(f"'{op.name}' is not supported outside a function")
