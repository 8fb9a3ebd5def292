"""Ending a call with an error, from any depth.

A check starts as a call of `lowerdeck.fail_if`, which can stand in any region. Once the module is
lowered, it becomes a branch to a call of the runtime's `lowerdeck.fail`, which does not return.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, ModuleOp, i64
from xdsl.ir import Block, Operation, SSAValue

from ...diagnostics.ir import place_of
from ...dialects import ext
from ...dialects.ext import build, lanes
from ...rewriting import Pattern, Rewriter, apply_once
from ...runtime.python.frames import FAIL
from ..ext.emitter import PatternEmitter
from ..ext.library import Library
from ..ssa.edit.edges import split_block

_FAIL_IF = "lowerdeck.fail_if"


@dataclass(frozen=True)
class Name:
    """What a message calls an array, or a text that it quotes."""

    text: str
    function: str | None = None
    """The one that it is an argument of."""

    def seen_from(self, function: str) -> str:
        return (
            self.text if self.function in (None, function) else f"{self.text} of @{self.function}"
        )


@dataclass(frozen=True)
class Failure:
    """It holds no IR, so that compiled code does not keep a module alive."""

    exception: type[Exception]
    template: str
    names: Sequence[Name]
    source: str

    def message(self, function: str, value: int, limit: int) -> str:
        names = (name.seen_from(function) for name in self.names)
        return f"{self.template.format(*names, value=value, limit=limit)} ({self.source})"


class Failures:
    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.known: list[Failure] = []
        """The runtime numbers them from 1."""
        self._library = Library(module)

    def fail_if(
        self,
        emit: build.Emitter,
        condition: SSAValue,
        failure: Failure,
        values: Sequence[SSAValue] = (),
    ) -> None:
        self.known.append(failure)
        number = emit.constant(len(self.known), i64)
        arguments = [condition, number, *(values or (number, number))]
        emit.insert(self._library.call(_FAIL_IF, arguments, None))


def is_check(op: Operation) -> bool:
    callee = op.callee if isinstance(op, llvm.CallOp) else None
    return callee is not None and callee.root_reference.data == _FAIL_IF


def source_of(op: Operation) -> str:
    place = place_of(op)
    return f"'{op.name}'" if place is None else f"'{op.name}' at {place}"


@dataclass(eq=False, repr=False)
class CheckDivision(Pattern):
    """Either a zero divisor or an overflow would kill the process on x86-64."""

    roots = (llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp)
    is_required = True

    failures: Failures

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        dividend, divisor = op.operands
        if build.integer_value(divisor) not in (None, 0, -1):
            return
        emit, place = PatternEmitter.ahead_of(op), place_of(op)
        source = "in a division" if place is None else f"at {place}"
        by_zero = Failure(ZeroDivisionError, "integer division by zero", (), source)
        self.failures.fail_if(emit, any_lane(emit, emit.compare("eq", divisor, 0)), by_zero)
        if isinstance(op, llvm.UDivOp | llvm.URemOp):
            return
        is_minus_one = emit.compare("eq", divisor, -1)
        if isinstance(op, llvm.SRemOp):
            one = emit.constant(1, divisor.type)
            rewriter.set_operand(op, 1, emit.select(is_minus_one, one, divisor))
            return
        is_least = emit.compare("eq", dividend, -(1 << lanes.lane_bits(dividend.type) - 1))
        overflows = any_lane(emit, emit.binary(llvm.AndOp, is_least, is_minus_one))
        too_large = Failure(OverflowError, "the least integer is divided by -1", (), source)
        self.failures.fail_if(emit, overflows, too_large)


def any_lane(emit: build.Emitter, truths: SSAValue) -> SSAValue:
    if isinstance(truths.type, IntegerType):
        return truths
    return emit(ext.ReduceOp(ext.Reduction.OR, truths))


@dataclass(eq=False, repr=False)
class BranchToFailure(Pattern):
    """Makes a check's call conditional, and the end of its path."""

    roots = (llvm.CallOp,)
    is_required = True

    library: Library

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        if not is_check(op):
            return
        (condition, *arguments), before = op.operands, op.parent
        assert before is not None and before.parent is not None
        after, failed = split_block(op), Block()
        before.parent.add_block(failed)
        rewriter.handle_block_creation(failed)
        PatternEmitter(before, location=op.location).insert(build.cond_br(condition, failed, after))
        emit = PatternEmitter(failed, location=op.location)
        emit.insert(self.library.call(FAIL, arguments, None))
        emit.insert(llvm.UnreachableOp.create())
        rewriter.erase(op)


def finish_checks(failures: Failures) -> None:
    """For a module that has been lowered, and not yet legalised."""
    module = failures.module
    apply_once([CheckDivision(failures)], list(module.walk()))
    # From the end, so that splitting a block moves each op once.
    apply_once([BranchToFailure(Library(module))], list(module.walk())[::-1])
