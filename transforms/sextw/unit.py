"""A piece of RV64 code that is optimised as a whole, whichever dialect it is written in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.cfg import ops_in
from ...analysis.rv.calls import CallGraph
from ...analysis.rv.code import Code
from ...dialects import mach
from ...rewriting import Rewriter
from .extensions import Extension

_CONSTANT_PARTS = ("slli", "lui", "addi", "li", "copy")


class Unit(ABC):
    """A subclass reads one family of dialects, and knows how each change is written in it."""

    @abstractmethod
    def read(self) -> Code: ...

    @abstractmethod
    def candidates(self) -> Iterable[Operation]:
        """The ops that may be extensions, in order."""

    @property
    def calls(self) -> CallGraph | None:
        return None

    @abstractmethod
    def can_remove(self, extension: Extension) -> bool: ...

    @abstractmethod
    def bypass(self, extension: Extension, rewriter: Rewriter) -> None:
        """Put its source in its place."""

    @abstractmethod
    def can_narrow(self, op: Operation, name: str) -> bool: ...

    @abstractmethod
    def narrow(self, op: Operation, name: str, rewriter: Rewriter) -> None:
        """Give `op` another opcode, and drop what it promised about overflow."""


def replace_keeping_name(op: Operation, new: Operation, rewriter: Rewriter) -> None:
    """The validator pairs values by their names."""
    for old, result in zip(op.results, new.results, strict=True):
        result.name_hint = old.name_hint
    rewriter.replace(op, new)


def erase_unused_parts(values: Iterable[SSAValue], code: Code, rewriter: Rewriter) -> None:
    """Erase what only fed an extension: the first shift of a pair, or the making of a mask."""
    pending = list(values)
    while pending:
        value = pending.pop()
        if not isinstance(value, OpResult) or value.op.parent is None:
            continue
        if value.uses or code.escapes(value) or (instruction := code.definition(value)) is None:
            continue
        if instruction.name in _CONSTANT_PARTS and None not in instruction.sources:
            pending += value.op.operands
            rewriter.erase(value.op)


def is_xdsl_function(op: Operation) -> bool:
    return op.name in ("riscv_func.func", "func.func")


def own_ops(root: Operation) -> Iterator[Operation]:
    """`root` and the ops under it, in order. A function in it is listed without its body."""
    pending = [root]
    while pending:
        yield (op := pending.pop())
        if op is root or not (isinstance(op, mach.FuncOp) or is_xdsl_function(op)):
            pending += reversed([inner for region in op.regions for inner in ops_in(region)])
