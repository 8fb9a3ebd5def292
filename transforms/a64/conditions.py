"""Comparisons, branches and conditional selects on AArch64."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import a64, mach
from ...dialects.a64 import FPR, GPR, XZR
from ...dialects.a64.immediates import is_arithmetic, is_bitmask
from ...dialects.a64.opcode import NEGATED
from ...dialects.mach import Field, Instr
from ...ir import operands_of
from ..codegen.conditions import Condition, comparison, widened
from ..codegen.selection import is_float, selects, width, wrap
from ..codegen.selector import Destination
from .operands import A64Operands, log2, size

_INTEGER_CODES = {
    **{"eq": "eq", "ne": "ne", "slt": "lt", "sle": "le", "sgt": "gt", "sge": "ge"},
    **{"ult": "lo", "ule": "ls", "ugt": "hi", "uge": "hs"},
}
_FLOAT_CODES = {
    **{"oeq": "eq", "ogt": "gt", "oge": "ge", "olt": "mi", "ole": "ls", "ord": "vc", "one": "ne"},
    **{"une": "ne", "ule": "le", "ult": "lt", "uge": "pl", "ugt": "hi", "uno": "vs", "ueq": "eq"},
}
_N, _Z, _C = 8, 4, 2
_FLAGS_THAT_MEET = {
    **{"eq": _Z, "ne": 0, "lt": _N, "le": _Z, "gt": 0, "ge": 0},
    **{"lo": 0, "ls": 0, "hi": _C, "hs": _C},
}
_LARGEST_CCMP_IMMEDIATE = 31
_CHANGES: dict[tuple[type, int | None], dict[int, type[Instr]]] = {
    (llvm.AddOp, 1): a64.CSINC,
    (llvm.XOrOp, -1): a64.CSINV,
}
"""The select that applies an op, with this constant, to its second operand."""


class A64Conditions(A64Operands):
    def _registers_of(self, condition: Condition) -> Condition:
        return condition if condition.bits >= 32 else widened(self, condition)

    def compare(self, condition: Condition) -> str:
        """Set the flags, and give the condition code under which `condition` holds."""
        if condition.is_float:
            return self._compare_floats(condition)
        if (mask := self._tested_bits(condition)) is not None:
            self.add(a64.TST[size(condition.lhs)], *mask)
            return condition.predicate
        condition = self._registers_of(condition)
        lhs, rhs, bits = condition.lhs, condition.rhs, size(condition.lhs)
        if not isinstance(rhs, int):
            if self.addend(rhs) is None and self.addend(lhs) is not None:
                condition, lhs, rhs = condition.mirrored(), rhs, lhs
            self.add(a64.CMP[bits], lhs, *(self.addend(rhs) or (rhs,)))
        elif is_arithmetic(abs(rhs)):
            self.add((a64.CMP if rhs >= 0 else a64.CMN)[bits], lhs, abs(rhs))
        else:
            self.add(a64.CMP[bits], lhs, self.integer(rhs, lhs.type))
        return _INTEGER_CODES[condition.predicate]

    def _tested_bits(self, condition: Condition) -> tuple[SSAValue, SSAValue | int] | None:
        """The operands of an `and` that only this comparison with zero uses."""
        op = self.foldable(condition.lhs) if condition.is_equality and condition.rhs == 0 else None
        if op is None or type(op) is not llvm.AndOp or condition.bits == 1:
            return None
        value, mask, constant = self.commuted(op)
        if constant is not None:
            constant = wrap(constant, condition.bits, signed=False)
            if is_bitmask(constant, size(value)):
                return value, constant
        return (value, mask) if condition.bits >= 32 else None

    def _compare_floats(self, condition: Condition) -> str:
        predicate, lhs, rhs = condition.predicate, condition.lhs, condition.rhs
        assert not isinstance(rhs, int)
        bits = size(lhs)
        if predicate not in _FLOAT_CODES:
            self.add(a64.CMP[64], XZR, XZR)
            return "eq" if predicate == "_true" else "ne"
        if self.float_constant(rhs) == 0:
            self.add(a64.FCMP_ZERO[bits], lhs)
        else:
            self.add(a64.FCMP[bits], lhs, rhs)
        if predicate in ("one", "ueq"):  # No one code has these: make unordered look equal.
            self.add(a64.FCCMP[bits], lhs, rhs, _Z, "vc")
        return _FLOAT_CODES[predicate]

    def test(self, flag: SSAValue) -> str:
        """`compare` for an `i1`. An `and` or `or` of comparisons chains them."""
        op = self.foldable(flag)
        if op is None or type(op) not in (llvm.AndOp, llvm.OrOp):
            return self.compare(self.condition(flag))
        second = self.condition(operands_of(op)[1])
        if second.is_float:
            return self.compare(self.condition(flag))
        second = self._registers_of(second)
        rhs, code = second.rhs, _INTEGER_CODES[second.predicate]
        if isinstance(rhs, int) and not 0 <= rhs <= _LARGEST_CCMP_IMMEDIATE:
            rhs = self.integer(rhs, second.lhs.type)
        first = self.test(operands_of(op)[0])
        if type(op) is llvm.AndOp:
            self.add(
                a64.CCMP[size(second.lhs)], second.lhs, rhs, _FLAGS_THAT_MEET[NEGATED[code]], first
            )
        else:
            self.add(
                a64.CCMP[size(second.lhs)], second.lhs, rhs, _FLAGS_THAT_MEET[code], NEGATED[first]
            )
        return code

    def _flagless_branch(
        self, condition: Condition
    ) -> tuple[type[Instr], tuple[Field, ...]] | None:
        """A branch that tests a register by itself."""
        if condition.is_float or condition.rhs != 0:
            return None
        lhs, is_zero, bits = condition.lhs, condition.predicate == "eq", size(condition.lhs)
        if condition.predicate in ("slt", "sge"):
            kind = a64.TBNZ if condition.predicate == "slt" else a64.TBZ
            return kind[bits], (lhs, condition.bits - 1)
        if not condition.is_equality:
            return None
        if (tested := self._tested_bits(condition)) is not None:
            bit = log2(tested[1]) if isinstance(tested[1], int) else None
            return (
                None
                if bit is None
                else ((a64.TBZ if is_zero else a64.TBNZ)[bits], (tested[0], bit))
            )
        return (a64.CBZ if is_zero else a64.CBNZ)[bits], (self._registers_of(condition).lhs,)

    def branch(self, condition: Condition, then: Destination, otherwise: Destination) -> None:
        condition = condition.toward_zero()
        kind, fields = self._flagless_branch(condition) or (a64.B_COND, (self.compare(condition),))
        self.terminate(kind, *fields, to=[then, otherwise])

    def jump_table(self, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]) -> None:
        self.add(a64.JUMP_TABLE, index, entries, successors=blocks)

    @selects(llvm.ICmpOp, llvm.FCmpOp)
    def select_comparison(self, op: Operation) -> SSAValue:
        return self.note(self.emit(a64.CSET, GPR, self.compare(comparison(self, op))), 1, False)

    @selects(llvm.SelectOp)
    def select_choice(self, op: Operation) -> SSAValue:
        flag, then, otherwise = operands_of(op)
        bits, kind = size(then), self.class_of(then.type)
        if is_float(then.type):
            return self.emit(a64.FCSEL[bits], FPR, then, otherwise, self.test(flag))
        for kept, changed in ((then, otherwise), (otherwise, then)):
            if (found := self._changed(changed)) is not None:
                code = self.test(flag) if kept is then else NEGATED[self.test(flag)]
                return self.emit(found[0][bits], kind, self.or_zero(kept), found[1], code)
        operands = self.or_zero(then), self.or_zero(otherwise)
        return self.emit(a64.CSEL[bits], kind, *operands, self.test(flag))

    def _changed(self, value: SSAValue) -> tuple[dict[int, type[Instr]], Field] | None:
        """A conditional select that can make `value` from a simpler operand, and that operand."""
        constant, op = self.constant(value), self.foldable(value)
        if constant in (1, -1):
            return a64.CSINC if constant == 1 else a64.CSINV, XZR
        if op is None or len(operands_of(op)) != 2 or width(value) == 1:
            return None
        lhs, rhs = operands_of(op)
        if type(op) is llvm.SubOp and self.constant(lhs) == 0:
            return a64.CSNEG, rhs
        kind = _CHANGES.get((type(op), self.constant(rhs)))
        return None if kind is None else (kind, lhs)
