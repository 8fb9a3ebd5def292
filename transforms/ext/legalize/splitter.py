"""The parts of a function's values, and the base of the patterns that put them in their place.

Each value of an illegal type is replaced by its parts. An op is split once those of its operands
are known. It stays, beside its parts, until its users have been split too.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....diagnostics import Error
from ....diagnostics.ir import placed_at
from ....dialects.interfaces import width_of
from ....ir import is_unused, operands_of, ops_of
from ....rewriting import Pattern, Rewriter
from ...ssa.edit.builder import Builder
from ...ssa.edit.term_builder import TermBuilder
from ..library import Library
from .limbs import Limbs
from .parts import is_legal

Values = Sequence[SSAValue]


def integer_width(type_: Attribute) -> int:
    if (width := width_of(type_)) is None:
        raise Error(f"arithmetic on {type_} is not supported")
    return width


def _is_affected(op: Operation) -> bool:
    return not all(is_legal(value.type) for value in (*operands_of(op), *op.results))


class Splitter:
    """What the patterns for one function share. `blocks` are its own, in reverse postorder."""

    def __init__(
        self, function: llvm.FuncOp, blocks: Sequence[Block], library: Library, triple: str
    ) -> None:
        self.function = function
        self.library = library
        self.triple = triple
        ops = [op for block in blocks for op in ops_of(block) if _is_affected(op)]
        self.pending = dict.fromkeys([function, *ops])
        """What is still to be split, each op after those that it needs."""
        self.known: dict[SSAValue, Values] = {}
        self.result_address: SSAValue | None = None

    @cached_property
    def builder(self) -> Builder:
        return Builder(self.function.body)

    def is_ready(self, op: Operation) -> bool:
        if op not in self.pending or self.function in self.pending:
            return False
        return not any(each.owner in self.pending for each in operands_of(op))

    def start_before(self, op: Operation) -> None:
        self.terms = TermBuilder(self.builder.before(op))

    def parts(self, *values: SSAValue) -> list[SSAValue]:
        return [part for value in values for part in self.known.get(value, [value])]

    def limbs(self, value: SSAValue) -> Limbs:
        return self.as_limbs(self.parts(value))

    def as_limbs(self, parts: Values) -> Limbs:
        return [self.terms.term(part) for part in parts]

    def built(self, limbs: Limbs) -> list[SSAValue]:
        return self.terms.build_all(limbs)


@dataclass(eq=False, repr=False)
class SplitOp(Pattern):
    is_required = True

    splitter: Splitter

    @abstractmethod
    def split(self, op: Any, splitter: Splitter, /) -> Values | None:
        """Gives the parts of the op's result, or None if it changed the op in place."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        splitter = self.splitter
        if not splitter.is_ready(op):
            return
        del splitter.pending[op]
        splitter.start_before(op)
        with placed_at(op):
            parts = self.split(op, splitter)
        if parts is None:
            rewriter.notify_op_modified(op)
        elif op.results and not is_legal(op.results[0].type):
            splitter.known[op.results[0]] = parts
            rewriter.has_done_action = True
        else:
            rewriter.replace(op, (), parts)


@dataclass(eq=False, repr=False)
class EraseWhole(Pattern):
    """Erases an op whose result is in parts, once nothing uses the whole."""

    is_required = True

    splitter: Splitter

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op.results and op.results[0] in self.splitter.known and is_unused(op):
            rewriter.erase(op)
