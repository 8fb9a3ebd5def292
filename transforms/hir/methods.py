"""Finding what the passes of this folder work on."""

from typing import TypeGuard, TypeVar

from xdsl.ir import Operation

from ...dialects import hir
from ...frontends.java.frontend import program_of
from ...frontends.java.program import Program
from ...ir import blocks_of, terminator_of

_Op = TypeVar("_Op", bound=hir.Op)


def is_method(op: Operation) -> TypeGuard[hir.FuncOp]:
    """One that has not been lowered: a linker's symbol has no parentheses."""
    return isinstance(op, hir.FuncOp) and "(" in op.method


def program_around(method: hir.FuncOp) -> Program:
    module = method.parent_op()
    assert module is not None
    return program_of(module)


def terminators(method: hir.FuncOp, kind: type[_Op]) -> list[_Op]:
    return [op for op in map(terminator_of, blocks_of(method.body)) if isinstance(op, kind)]
