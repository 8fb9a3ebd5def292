"""Integer arithmetic. A narrow integer is computed in 32 bits."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ....dialects import ext
from ....dialects.ext import Intrinsic, MulForm
from ....dialects.lir import GPR, OPS, Memory
from ....ir import operands_of
from ...codegen.conditions import Condition
from ...codegen.selection import selects, width, wrap
from .conditions import ConditionRules
from .operands import word

_BITWISE = {llvm.AndOp: "and", llvm.OrOp: "or", llvm.XOrOp: "xor"}
_SHIFTS = {llvm.ShlOp: "shl", llvm.LShrOp: "shr", llvm.AShrOp: "sar"}
_DIVISIONS = {
    llvm.SDivOp: (True, 0),
    llvm.SRemOp: (True, 1),
    llvm.UDivOp: (False, 0),
    llvm.URemOp: (False, 1),
}
"""Whether each is signed, and which of the instruction's results it is."""
_SCALES: dict[type, dict[int | None, int]] = {
    llvm.ShlOp: {1: 2, 2: 4, 3: 8},
    llvm.MulOp: {2: 2, 4: 4, 8: 8},
}
_MASKS = {0xFF: "movzx32_8rr", 0xFFFF: "movzx32_16rr", 0xFFFFFFFF: "mov32rr"}
_EXTREMES = {
    Intrinsic.SMIN: "slt",
    Intrinsic.SMAX: "sgt",
    Intrinsic.UMIN: "ult",
    Intrinsic.UMAX: "ugt",
}


class IntegerRules(ConditionRules):
    def binary(self, family: str, bits: int, left: SSAValue, right: SSAValue) -> SSAValue:
        if (constant := self.immediate(right)) is not None:
            return self.compute(f"{family}{bits}ri", left, constant)
        return self.compute(f"{family}{bits}rr", left, right)

    def _scaled(self, value: SSAValue) -> tuple[SSAValue, int] | None:
        """What `value` is twice, four or eight times."""
        op = self.foldable(value)
        if op is None or type(op) not in _SCALES:
            return None
        scale = _SCALES[type(op)].get(self.constant(operands_of(op)[1]))
        return None if scale is None else (operands_of(op)[0], scale)

    @selects(llvm.AddOp)
    def select_add(self, op: Operation) -> SSAValue:
        left, right, _ = self.commuted(op)
        bits, constant = word(left), self.immediate(right)
        for base, other in ((left, right), (right, left)):
            if scaled := self._scaled(other):
                memory = (
                    Memory(base, *scaled) if constant is None else Memory(None, *scaled, constant)
                )
                return self.compute(f"lea{bits}", *memory)
        return self.narrow(self.binary("add", bits, left, right), left.type)

    @selects(llvm.SubOp)
    def select_subtract(self, op: Operation) -> SSAValue:
        left, right = operands_of(op)
        bits, constant = word(left), self.constant(right)
        if self.constant(left) == 0:
            result = self.compute(f"neg{bits}r", right)
        elif constant is not None and (negated := self.immediate(-constant)) is not None:
            result = self.compute(f"add{bits}ri", left, negated)
        else:
            result = self.binary("sub", bits, left, right)
        return self.narrow(result, left.type)

    @selects(*_BITWISE)
    def select_bitwise(self, op: Operation) -> SSAValue:
        left, right, constant = self.commuted(op)
        family, bits = _BITWISE[type(op)], word(left)
        if family == "xor" and constant == -1:
            return self.compute(f"not{bits}r", left)
        if family == "and" and constant is not None and 0 <= constant < 1 << 32:
            name, mask = (_MASKS[constant], ()) if constant in _MASKS else ("and32ri", (constant,))
            result = self.emit(OPS[name], GPR, left, *(wrap(each, 32) for each in mask))
            return self.note(result, max(constant.bit_length(), 1), False)
        return self.binary(family, bits, left, right)

    def product(self, left: SSAValue, right: SSAValue) -> SSAValue:
        if (constant := self.constant(right)) is not None:
            return self.multiplied(left, constant, word(left), self.emit)
        return self.compute(f"imul{word(left)}rr", left, right)

    @selects(llvm.MulOp)
    def select_multiply(self, op: Operation) -> SSAValue:
        return self.product(*self.commuted(op)[:2])

    @selects(ext.MullOp)
    def select_shifted_sum(self, op: ext.MullOp) -> SSAValue:
        bits = word(op.value)
        return self.multiplied(op.value, wrap(op.factor.value.data, bits), bits, self.emit)

    def integrated_product(self, op: ext.MulIntegratedOp) -> SSAValue:
        bits, product = word(op.result), self.product(op.args[0], op.args[1])
        if op.form is MulForm.MNEG:
            result = self.compute(f"neg{bits}r", product)
        elif op.form is MulForm.MADD:
            result = self.binary("add", bits, product, op.args[2])
        else:
            result = self.binary("sub", bits, op.args[2], product)
        return self.narrow(result, op.result.type)

    def _unmasked(self, count: SSAValue, bits: int) -> SSAValue:
        """A shift's count, without the arithmetic that the instruction makes needless."""
        while (op := self.nearby(count)) is not None:
            is_mask = type(op) is llvm.AndOp and self.constant(operands_of(op)[1]) == bits - 1
            if not (is_mask or (type(op) is llvm.ZExtOp and width(operands_of(op)[0]) >= 8)):
                break
            count = operands_of(op)[0]
        return count

    def shifted(self, family: str, count: SSAValue, bits: int, *sources: SSAValue) -> SSAValue:
        if (constant := self.constant(count)) is not None:
            return self.compute(f"{family}{bits}ri", *sources, constant % bits)
        return self.compute(f"{family}{bits}rr", *sources, self._unmasked(count, bits))

    @selects(*_SHIFTS)
    def select_shift(self, op: Operation) -> SSAValue:
        value, count = operands_of(op)
        self.class_of(value.type)
        family, bits = _SHIFTS[type(op)], word(value)
        if width(value) == 1:
            return self.reg(value)
        if width(value) < bits and family != "shl":
            value = self.extended(value, family == "sar")
        constant = self.constant(count)
        if family == "shr" and constant is not None and 0 < constant < width(count):
            result = self.emit(OPS[f"shr{bits}ri"], GPR, value, constant)
            return self.note(result, width(count) - constant, False)
        return self.shifted(family, count, bits, value)

    @selects(*_DIVISIONS)
    def select_division(self, op: Operation) -> SSAValue:
        dividend, divisor = operands_of(op)
        signed, part = _DIVISIONS[type(op)]
        bits = word(dividend)
        if width(dividend) < bits:
            dividend, divisor = self.extended(dividend, signed), self.extended(divisor, signed)
        division = self.add(OPS[f"{'i' * signed}div{bits}rr"], GPR, GPR, dividend, divisor)
        return self.narrow(division.results[part], op.results[0].type)

    def integer_intrinsic(self, op: ext.IntrinsicOp) -> SSAValue | None:
        first, *others = op.args
        bits, intrinsic = width(first), op.intrinsic
        if bits < 32:
            return None
        match intrinsic:
            case _ if intrinsic in _EXTREMES:
                first, second, constant = self.commuted(op)
                test = Condition(
                    _EXTREMES[intrinsic], first, second if constant is None else constant
                )
                return self.chosen(test.inverted(), second, first)
            case Intrinsic.ABS:
                negated = self.compute(f"neg{bits}r", first)
                return self.chosen(Condition("sge", first, 0), first, negated)
            case Intrinsic.SMULH | Intrinsic.UMULH:
                return self._high_product(*self.commuted(op)[:2], intrinsic is Intrinsic.SMULH)
            case Intrinsic.CTPOP:
                return self.compute(f"popcnt{bits}r", first)
            case Intrinsic.BSWAP:
                return self.compute(f"bswap{bits}r", first)
            case Intrinsic.CTTZ:
                return self._bit_scan("bsf", first, if_zero=bits)
            case Intrinsic.CTLZ:
                return self.compute("xor32ri", self._bit_scan("bsr", first, 2 * bits - 1), bits - 1)
            case Intrinsic.FSHL | Intrinsic.FSHR:
                second, count = others
                side = "l" if intrinsic is Intrinsic.FSHL else "r"
                if first is second:
                    return self.shifted(f"ro{side}", count, bits, first)
                pair = (first, second) if side == "l" else (second, first)
                return self.shifted(f"sh{side}d", count, bits, *pair)
            case _:
                return None

    def _bit_scan(self, family: str, value: SSAValue, if_zero: int) -> SSAValue:
        otherwise = self.integer(if_zero)
        position = self.emit(OPS[f"{family}{width(value)}r"], GPR, value)
        return self.compute("cmov32rr", position, otherwise, "e")

    def _high_product(self, left: SSAValue, right: SSAValue, signed: bool) -> SSAValue:
        if width(left) == 64:
            return self.add(OPS[f"{'i' * signed}mulwide64rr"], GPR, GPR, right, left).results[1]
        wide, constant = self.extended(left, signed), self.constant(right)
        if constant is None:
            product = self.compute("imul64rr", wide, self.extended(right, signed))
        else:
            product = self.multiplied(wide, wrap(constant, 32, signed), 64, self.emit)
        return self.note(self.compute("sar64ri" if signed else "shr64ri", product, 32), 32, signed)
