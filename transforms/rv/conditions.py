"""Comparisons, branches and selects on RV64."""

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
from ..codegen.selection import is_float, selects, type_name
from ..codegen.selector import Destination
from .operands import RVOperands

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

_EQUAL, _LESS, _AT_MOST = (rv.FEQ_S, rv.FEQ_D), (rv.FLT_S, rv.FLT_D), (rv.FLE_S, rv.FLE_D)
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


class RVConditions(RVOperands):
    def redoes_float_compare(self, op: Operation) -> bool:
        return op.results[0].has_one_use()

    def _float_test(self, condition: Condition) -> tuple[SSAValue, bool]:
        """A register that is 1 or 0, and whether 1 means that `condition` holds."""
        holds = condition.predicate in _FLOAT_TESTS
        join, tests = _FLOAT_TESTS[(condition if holds else condition.inverted()).predicate]
        is_double = type_name(condition.lhs.type) == "f64"
        sides = (condition.lhs, condition.rhs)
        flags = [self.emit(test[is_double], GPR, sides[a], sides[b]) for test, a, b in tests]
        return flags[0] if len(flags) == 1 else self.emit(join, GPR, *flags), holds

    def _branch_fields(self, condition: Condition) -> tuple[type[Instr], Field, Field]:
        if condition.is_float:
            flag, holds = self._float_test(condition)
            return rv.BNE if holds else rv.BEQ, flag, X0
        condition = widened(self, condition).toward_zero()
        kind, is_mirrored = _BRANCHES[condition.predicate]
        lhs, rhs = condition.lhs, self.operand(condition.rhs)
        return (kind, rhs, lhs) if is_mirrored else (kind, lhs, rhs)

    def branch(self, condition: Condition, then: Destination, otherwise: Destination) -> None:
        self.terminate(*self._branch_fields(condition), to=[then, otherwise])

    def jump_table(self, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]) -> None:
        self.add(rv.JUMP_TABLE, self.emit(rv.SLLI, GPR, index, 3), entries, successors=blocks)

    @selects(llvm.ICmpOp, llvm.FCmpOp)
    def select_comparison(self, op: Operation) -> SSAValue:
        condition = comparison(self, op)
        if condition.is_float:
            flag, holds = self._float_test(condition)
        else:
            flag, holds = self._integer_test(widened(self, condition))
        return self.note(flag if holds else self.emit(rv.XORI, GPR, flag, 1), 1, False)

    def _integer_test(self, condition: Condition) -> tuple[SSAValue, bool]:
        """As `_float_test`."""
        predicate, lhs, rhs = condition.predicate, condition.lhs, condition.rhs
        if condition.is_equality:
            if not isinstance(rhs, int) or not fits_12(rhs):
                lhs = self.emit(rv.XOR, GPR, lhs, self.operand(rhs))
            elif rhs:
                lhs = self.emit(rv.XORI, GPR, lhs, rhs)
            if predicate == "eq":
                return self.emit(rv.SLTIU, GPR, lhs, 1), True
            return self.emit(rv.SLTU, GPR, X0, lhs), True
        less, less_immediate = (rv.SLT, rv.SLTI) if condition.is_signed else (rv.SLTU, rv.SLTIU)
        relation = predicate[1:]
        if isinstance(rhs, int):
            if relation in ("lt", "ge") and fits_12(rhs):
                return self.emit(less_immediate, GPR, lhs, rhs), relation == "lt"
            if relation == "le" and fits_12(rhs + 1) and (rhs != -1 or condition.is_signed):
                return self.emit(less_immediate, GPR, lhs, rhs + 1), True
        if relation in ("lt", "ge"):
            return self.emit(less, GPR, lhs, self.operand(rhs)), relation == "lt"
        return self.emit(less, GPR, self.operand(rhs), lhs), relation == "gt"

    @selects(llvm.SelectOp)
    def select_choice(self, op: Operation) -> SSAValue:
        """RV64GC has no conditional move, so this is a branch over one instruction."""
        flag, moved, kept = operands_of(op)
        if is_float(kept.type) or any(type(self.foldable(v)) in _CHEAP_ARMS for v in (moved, kept)):
            return choose_by_branch(self, op)
        condition = self.condition(flag)
        if self._is_better_kept(moved) > self._is_better_kept(kept):
            condition, moved, kept = condition.inverted(), kept, moved
        branch, lhs, rhs = self._branch_fields(condition)
        code = rv.CONDITIONS.index(branch)
        return self.emit(
            rv.CCMOV, self.class_of(kept.type), lhs, rhs, code, self.fresh(kept), moved
        )

    def _is_better_kept(self, value: SSAValue) -> int:
        """How likely it is that the result can take over this value's register."""
        if self.is_made_at_each_use(value):
            return 1
        if isinstance(value.owner, Block):
            return 3 if value.owner is self.listing.here.block else 2
        return 0 if self.nearby(value) is None else 3 if value.has_one_use() else 2
