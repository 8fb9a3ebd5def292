"""Branches, selects and comparisons of floats on RV64."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import mach, rv
from ...dialects.mach import Field, Instr
from ...dialects.rv import GPR, X0
from ...dialects.rv.machine import fits_12
from ...ir import operands_of
from ..codegen.conditions import Condition, comparison, widened
from ..codegen.control import choose_by_branch
from ..codegen.selection import is_float, selects, type_name, wrap
from ..codegen.selector import Destination, Selector
from .accesses import operand

_BRANCHES: dict[str, tuple[type[Instr], bool]] = {
    "eq": (rv.BEQ, False),
    "ne": (rv.BNE, False),
    "slt": (rv.BLT, False),
    "sge": (rv.BGE, False),
    "sgt": (rv.BLT, True),
    "sle": (rv.BGE, True),
    "ult": (rv.BLTU, False),
    "uge": (rv.BGEU, False),
    "ugt": (rv.BLTU, True),
    "ule": (rv.BGEU, True),
}
"""The branch for each predicate, and whether its operands change places."""

_EQUAL = {"f32": rv.FEQ_S, "f64": rv.FEQ_D}
_LESS = {"f32": rv.FLT_S, "f64": rv.FLT_D}
_AT_MOST = {"f32": rv.FLE_S, "f64": rv.FLE_D}
_FLOAT_TESTS = {
    "oeq": (rv.OR, [(_EQUAL, 0, 1)]),
    "olt": (rv.OR, [(_LESS, 0, 1)]),
    "ogt": (rv.OR, [(_LESS, 1, 0)]),
    "ole": (rv.OR, [(_AT_MOST, 0, 1)]),
    "oge": (rv.OR, [(_AT_MOST, 1, 0)]),
    "one": (rv.OR, [(_LESS, 0, 1), (_LESS, 1, 0)]),
    "ord": (rv.AND, [(_EQUAL, 0, 0), (_EQUAL, 1, 1)]),
    "_false": (rv.OR, [(_LESS, 0, 0)]),
}
"""Each ordered predicate: what joins its tests, and each test with the operands that it takes.
The other predicates are their inverses."""

_CHEAP_ARMS = (llvm.AddOp, llvm.SubOp, llvm.XOrOp, llvm.OrOp, llvm.AndOp, llvm.ShlOp, llvm.MulOp)


def _float_test(selector: Selector, condition: Condition) -> tuple[SSAValue, bool]:
    """A register that is 1 or 0, and whether 1 means that `condition` holds."""
    holds = condition.predicate in _FLOAT_TESTS
    join, tests = _FLOAT_TESTS[(condition if holds else condition.inverted()).predicate]
    kind = type_name(condition.lhs.type)
    sides = (condition.lhs, condition.rhs)
    flags = [selector.emit(test[kind], GPR, sides[a], sides[b]) for test, a, b in tests]
    return flags[0] if len(flags) == 1 else selector.emit(join, GPR, *flags), holds


def _test_of_far_bits(
    selector: Selector, condition: Condition
) -> tuple[type[Instr], Field, Field] | None:
    """A shift tests one bit, or the low or the high ones, where no immediate holds their mask."""
    op = selector.foldable(condition.lhs) if condition.is_equality and condition.rhs == 0 else None
    if type(op) is not llvm.AndOp or (mask := selector.constant(op.rhs)) is None or fits_12(mask):
        return None
    is_zero, bits = condition.predicate == "eq", wrap(mask, condition.bits, signed=False)
    if bits.bit_count() == 1:
        raised = selector.emit(rv.SLLI, GPR, op.lhs, 64 - bits.bit_length())
        return rv.BGE if is_zero else rv.BLT, raised, X0
    if not bits & bits + 1:
        rest = selector.emit(rv.SLLI, GPR, op.lhs, 64 - bits.bit_length())
    elif mask < 0 and (-mask).bit_count() == 1 and condition.bits >= 32:
        rest = selector.emit(rv.SRLI, GPR, op.lhs, (~mask).bit_length())
    else:
        return None
    return rv.BEQ if is_zero else rv.BNE, rest, X0


def _branch_fields(selector: Selector, condition: Condition) -> tuple[type[Instr], Field, Field]:
    if condition.is_float:
        flag, holds = _float_test(selector, condition)
        return rv.BNE if holds else rv.BEQ, flag, X0
    if (tested := _test_of_far_bits(selector, condition)) is not None:
        return tested
    condition = widened(selector, condition).toward_zero()
    kind, is_mirrored = _BRANCHES[condition.predicate]
    lhs, rhs = condition.lhs, operand(selector, condition.rhs)
    return (kind, rhs, lhs) if is_mirrored else (kind, lhs, rhs)


def branch(
    selector: Selector, condition: Condition, then: Destination, otherwise: Destination
) -> None:
    selector.terminate(*_branch_fields(selector, condition), to=[then, otherwise])


def jump_table(
    selector: Selector, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]
) -> None:
    selector.add(rv.JUMP_TABLE, selector.emit(rv.SLLI, GPR, index, 3), entries, successors=blocks)


@selects(llvm.FCmpOp)
def select_float_comparison(selector: Selector, op: Operation) -> SSAValue:
    flag, holds = _float_test(selector, comparison(selector, op))
    return selector.note(flag if holds else selector.emit(rv.XORI, GPR, flag, 1), 1, False)


@selects(llvm.SelectOp)
def select_choice(selector: Selector, op: Operation) -> SSAValue:
    """RV64GC has no conditional move, so this is a branch over one instruction."""
    flag, moved, kept = operands_of(op)
    if is_float(kept.type) or any(type(selector.foldable(v)) in _CHEAP_ARMS for v in (moved, kept)):
        return choose_by_branch(selector, op)
    condition = selector.condition(flag)
    if _is_better_kept(selector, moved) > _is_better_kept(selector, kept):
        condition, moved, kept = condition.inverted(), kept, moved
    branch, lhs, rhs = _branch_fields(selector, condition)
    code = rv.CONDITIONS.index(branch)
    return selector.emit(
        rv.CCMOV, selector.class_of(kept.type), lhs, rhs, code, selector.fresh(kept), moved
    )


def _is_better_kept(selector: Selector, value: SSAValue) -> int:
    """How likely it is that the result can take over this value's register."""
    if selector.is_made_at_each_use(value):
        return 1
    if isinstance(value.owner, Block):
        return 3 if value.owner is selector.listing.here.block else 2
    return 0 if selector.nearby(value) is None else 3 if value.has_one_use() else 2
