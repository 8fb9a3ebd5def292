"""Integer and float arithmetic on AArch64."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ...diagnostics import Error
from ...dialects import a64, ext
from ...dialects.a64 import FPR, GPR, XZR
from ...dialects.a64.immediates import is_arithmetic, is_bitmask
from ...dialects.a64.opcode import NEGATED
from ...dialects.ext import Intrinsic, MulForm
from ...dialects.mach import Field, Instr
from ...ir import operands_of
from ..codegen.selection import is_float, selects, width, wrap
from .conditions import A64Conditions
from .operands import log2, size

Sized = dict[int, type[Instr]]

_LOGIC: dict[type, tuple[Sized, Sized]] = {
    llvm.AndOp: (a64.AND, a64.BIC),
    llvm.OrOp: (a64.ORR, a64.ORN),
    llvm.XOrOp: (a64.EOR, a64.EON),
}
"""The plain form, and the one that inverts its second operand."""
_SHIFTS: dict[type, tuple[Sized, bool | None]] = {
    llvm.ShlOp: (a64.LSL, None),
    llvm.LShrOp: (a64.LSR, False),
    llvm.AShrOp: (a64.ASR, True),
}
"""With whether the bits shifted in are the sign's."""
_DIVISIONS: dict[type, tuple[bool, bool]] = {
    llvm.SDivOp: (True, False),
    llvm.SRemOp: (True, True),
    llvm.UDivOp: (False, False),
    llvm.URemOp: (False, True),
}
"""Whether each is signed, and whether it wants the remainder."""
_LONG_PRODUCTS = {
    (True, False): a64.SMADDL,
    (False, False): a64.UMADDL,
    (True, True): a64.SMSUBL,
    (False, True): a64.UMSUBL,
}
"""By whether the factors are signed, and whether the product is subtracted."""
_FLOAT_ARITHMETIC: dict[type, Sized] = {
    llvm.FAddOp: a64.FADD,
    llvm.FSubOp: a64.FSUB,
    llvm.FMulOp: a64.FMUL,
    llvm.FDivOp: a64.FDIV,
    llvm.FNegOp: a64.FNEG,
}
_FLOAT_PRODUCTS = {MulForm.MADD: a64.FMADD, MulForm.MSUB: a64.FMSUB, MulForm.MNEG: a64.FNMUL}
_TO_INTEGER: dict[type, dict[int, Sized]] = {ext.FPToSIOp: a64.FCVTZS, ext.FPToUIOp: a64.FCVTZU}
_TO_FLOAT: dict[type, dict[int, Sized]] = {llvm.SIToFPOp: a64.SCVTF, ext.UIToFPOp: a64.UCVTF}
_INTRINSICS: dict[Intrinsic, tuple[Sized, ...]] = {
    Intrinsic.CTLZ: (a64.CLZ,),
    Intrinsic.CTTZ: (a64.RBIT, a64.CLZ),
    Intrinsic.BSWAP: (a64.REV,),
    Intrinsic.BITREVERSE: (a64.RBIT,),
    Intrinsic.FABS: (a64.FABS,),
    Intrinsic.SQRT: (a64.FSQRT,),
    Intrinsic.FLOOR: (a64.FRINTM,),
    Intrinsic.CEIL: (a64.FRINTP,),
    Intrinsic.TRUNC: (a64.FRINTZ,),
    Intrinsic.ROUND: (a64.FRINTA,),
    Intrinsic.RINT: (a64.FRINTX,),
    Intrinsic.MINNUM: (a64.FMINNM,),
    Intrinsic.MAXNUM: (a64.FMAXNM,),
    Intrinsic.FMA: (a64.FMADD,),
}
"""The instructions for each; one takes the result of the one before."""
_HIGH_PRODUCTS = (Intrinsic.SMULH, Intrinsic.UMULH)
_FUNNEL_SHIFTS = (Intrinsic.FSHL, Intrinsic.FSHR)
NATIVE_INTRINSICS = (Intrinsic.ABS, Intrinsic.CTPOP, *_INTRINSICS, *_HIGH_PRODUCTS, *_FUNNEL_SHIFTS)


class A64Arithmetic(A64Conditions):
    @selects(llvm.AddOp, llvm.SubOp)
    def select_sum(self, op: Operation) -> SSAValue:
        subtracts = type(op) is llvm.SubOp
        if subtracts:
            (lhs, rhs), constant = operands_of(op), self.constant(operands_of(op)[1])
        else:
            lhs, rhs, constant = self.commuted(op)
        bits = size(lhs)
        if constant is not None and is_arithmetic(abs(constant)):
            kind = a64.SUB if subtracts == (constant >= 0) else a64.ADD
            return self.wrapped(op, self.emit(kind[bits], GPR, lhs, abs(constant)))
        if not subtracts and self._gain(lhs) > self._gain(rhs):
            lhs, rhs = rhs, lhs
        if not subtracts and (flag := self._flag(rhs)) is not None:
            return self.emit(a64.CSINC[bits], GPR, lhs, lhs, NEGATED[self.test(flag)])
        if (product := self._product(rhs)) is not None:
            first, second = operands_of(product)
            return self.wrapped(op, self._multiply_add(first, second, lhs, subtracts))
        if self.constant(lhs) == 0:  # Beside an extension, the zero register would be `sp`.
            fields = XZR, *(self.shifted(rhs) or (rhs,))
        else:
            fields = lhs, *(self.addend(rhs) or (rhs,))
        return self.wrapped(op, self.emit((a64.SUB if subtracts else a64.ADD)[bits], GPR, *fields))

    def _gain(self, value: SSAValue) -> int:
        """What is saved if `value` is the second operand of a sum."""
        if not (self._flag(value) or self._product(value) or self.addend(value)):
            return 0
        return 1 + value.has_one_use()

    def _flag(self, value: SSAValue) -> SSAValue | None:
        """The `i1` of which `value` is the only use, if that is its zero extension."""
        op = self.foldable(value)
        if op is None or type(op) is not llvm.ZExtOp or width(operands_of(op)[0]) != 1:
            return None
        return operands_of(op)[0] if self.foldable(operands_of(op)[0]) else None

    def _product(self, value: SSAValue) -> Operation | None:
        op = self.foldable(value)
        return op if type(op) is llvm.MulOp and self.shifted(value) is None else None

    def _multiply_add(
        self, lhs: SSAValue, rhs: SSAValue, addend: SSAValue | None, subtracts: bool = False
    ) -> SSAValue:
        bits, third = size(lhs), XZR if addend is None else self.or_zero(addend)
        if bits == 64 and (found := self._words(lhs, rhs) or self._words(rhs, lhs)):
            first, second, signed = found
            return self.emit(_LONG_PRODUCTS[signed, subtracts], GPR, first, second, third)
        if addend is None:
            return self.emit((a64.MNEG if subtracts else a64.MUL)[bits], GPR, lhs, rhs)
        return self.emit((a64.MSUB if subtracts else a64.MADD)[bits], GPR, lhs, rhs, third)

    def _words(self, lhs: SSAValue, rhs: SSAValue) -> tuple[SSAValue, SSAValue, bool] | None:
        """Two 64-bit factors as words, and whether they are signed."""
        if (first := self.word_factor(lhs)) is None:
            return None
        word, signed = first
        constant = self.constant(rhs)
        if constant is not None and constant == wrap(constant, 32, signed):
            return word, self.integer(wrap(constant, 32), word.type), signed
        second = self.word_factor(rhs)
        return (word, second[0], signed) if second is not None and second[1] == signed else None

    @selects(llvm.MulOp)
    def select_product(self, op: Operation) -> SSAValue:
        lhs, rhs, constant = self.commuted(op)
        if constant is not None and (shift := log2(constant)) is not None:
            return self.emit(a64.LSL[size(lhs)], GPR, lhs, shift)
        return self._multiply_add(lhs, rhs, None)

    @selects(ext.MullOp)
    def select_shifted_sum(self, op: ext.MullOp) -> SSAValue:
        kind = a64.SUB if op.subtracts else a64.ADD
        return self.emit(kind[size(op.value)], GPR, op.value, op.value, "lsl", op.shift)

    @selects(ext.MulIntegratedOp)
    def select_integrated_product(self, op: ext.MulIntegratedOp) -> SSAValue:
        lhs, rhs, *addend = operands_of(op)
        if is_float(lhs.type):
            return self.emit(_FLOAT_PRODUCTS[op.form][size(lhs)], FPR, lhs, rhs, *addend)
        subtracts = op.form is not MulForm.MADD
        return self.wrapped(
            op, self._multiply_add(lhs, rhs, addend[0] if addend else None, subtracts)
        )

    @selects(*_LOGIC)
    def select_logic(self, op: Operation) -> SSAValue:
        lhs, rhs, constant = self.commuted(op)
        (kind, inverting), bits = _LOGIC[type(op)], size(lhs)
        if constant is not None:
            if type(op) is llvm.XOrOp and constant == -1:
                return self.emit(a64.ORN[bits], GPR, XZR, *(self.shifted(lhs) or (lhs,)))
            if type(op) is llvm.AndOp and constant > 0:
                return self.note(self._masked(lhs, rhs, constant), constant.bit_length(), False)
            if is_bitmask(constant, bits):
                return self.emit(kind[bits], GPR, lhs, constant)
        for first, second in ((lhs, rhs), (rhs, lhs)):
            if (source := self._inverted(second)) is not None:
                return self.emit(inverting[bits], GPR, first, *(self.shifted(source) or (source,)))
        if self.shifted(lhs) and (self.shifted(rhs) is None or not rhs.has_one_use()):
            lhs, rhs = rhs, lhs
        return self.emit(kind[bits], GPR, lhs, *(self.shifted(rhs) or (rhs,)))

    def _masked(self, value: SSAValue, mask: SSAValue, constant: int) -> SSAValue:
        bits, count = size(value), log2(constant + 1)
        match self.shifted(value):
            case (source, "lsr" | "asr", int(shift)) if count and shift + count <= bits:
                return self.emit(a64.UBFX[bits], GPR, source, shift, count)
            case _:
                return self.emit(
                    a64.AND[bits], GPR, value, constant if is_bitmask(constant, bits) else mask
                )

    def _inverted(self, value: SSAValue) -> SSAValue | None:
        op = self.nearby(value)
        is_not = (
            op is not None and type(op) is llvm.XOrOp and self.constant(operands_of(op)[1]) == -1
        )
        return operands_of(op)[0] if op is not None and is_not else None

    @selects(*_SHIFTS)
    def select_shift(self, op: Operation) -> SSAValue:
        value, amount = operands_of(op)
        (kind, signed), bits, constant = _SHIFTS[type(op)], width(value), self.constant(amount)
        if bits == 1:
            return self.reg(value)
        if constant is None:
            source = value if signed is None or bits >= 32 else self.extended(value, signed)
            return self.emit(kind[size(value)], GPR, source, self._shift_amount(amount))
        constant %= bits
        if signed is None:
            return self.emit(kind[size(value)], GPR, value, constant)
        if bits == 64 or (bits == 32 and not signed):
            result = self.emit(kind[bits], GPR, value, constant)
        else:
            result = self.emit(
                (a64.SBFX if signed else a64.UBFX)[64], GPR, value, constant, bits - constant
            )
        return self.note(result, bits - constant, signed)

    def _shift_amount(self, amount: SSAValue) -> SSAValue:
        """Without a mask that the instruction applies anyway."""
        op, needed = self.nearby(amount), size(amount) - 1
        mask = (
            self.constant(operands_of(op)[1]) if op is not None and type(op) is llvm.AndOp else None
        )
        return (
            operands_of(op)[0]
            if op is not None and mask is not None and mask & needed == needed
            else amount
        )

    @selects(*_DIVISIONS)
    def select_division(self, op: Operation) -> SSAValue:
        signed, is_remainder = _DIVISIONS[type(op)]
        lhs, rhs = operands_of(op)
        bits = size(lhs)
        if width(lhs) < 32:
            lhs, rhs = self.extended(lhs, signed), self.extended(rhs, signed)
        # It cannot trap, and a quotient and a remainder of the same operands need it only once.
        result = self.shared((a64.SDIV if signed else a64.UDIV)[bits], GPR, lhs, rhs)
        if is_remainder:
            result = self.emit(a64.MSUB[bits], GPR, result, rhs, lhs)
        return self.wrapped(op, result)

    @selects(ext.IntrinsicOp)
    def select_intrinsic(self, op: ext.IntrinsicOp) -> SSAValue:
        intrinsic, operands, bits = op.intrinsic, list(operands_of(op)), size(op.result)
        if intrinsic not in NATIVE_INTRINSICS or width(op.result) < 32:
            raise Error(f"AArch64 has no instruction for {intrinsic}; run ext-expand first")
        if intrinsic is Intrinsic.ABS:
            self.add(a64.CMP[bits], operands[0], 0)
            return self.emit(a64.CSNEG[bits], GPR, operands[0], operands[0], "ge")
        if intrinsic is Intrinsic.CTPOP:
            counts = self.emit(a64.CNT_V, FPR, self.emit(a64.FMOV_TO[bits], FPR, operands[0]))
            return self.emit(a64.FMOV_FROM[32], GPR, self.emit(a64.ADDV_V, FPR, counts))
        if intrinsic in _FUNNEL_SHIFTS:
            return self._funnel_shift(*operands, is_left=intrinsic is Intrinsic.FSHL)
        if intrinsic in _HIGH_PRODUCTS:
            signed = intrinsic is Intrinsic.SMULH
            if bits == 64:
                return self.emit(a64.SMULH if signed else a64.UMULH, GPR, *operands)
            product = self.emit(_LONG_PRODUCTS[signed, False], GPR, *operands, XZR)
            return self.emit(a64.LSR[64], GPR, product, 32)
        for kind in _INTRINSICS[intrinsic]:
            operands = [self.emit(kind[bits], self.class_of(op.result.type), *operands)]
        return operands[0]

    def _funnel_shift(
        self, high: SSAValue, low: SSAValue, amount: SSAValue, *, is_left: bool
    ) -> SSAValue:
        bits, constant = size(high), self.constant(amount)
        if constant is not None:
            if constant % bits == 0:
                return self.reg(high if is_left else low)
            return self.emit(
                a64.EXTR[bits], GPR, high, low, (-constant if is_left else constant) % bits
            )
        if high is low:
            count: Field = self.emit(a64.SUB[bits], GPR, XZR, amount) if is_left else amount
            return self.emit(a64.ROR[bits], GPR, high, count)
        main, other = (high, low) if is_left else (low, high)
        toward, away = (a64.LSL, a64.LSR) if is_left else (a64.LSR, a64.LSL)
        rest = self.emit(a64.ORN[bits], GPR, XZR, amount)
        filler = self.emit(away[bits], GPR, self.emit(away[bits], GPR, other, 1), rest)
        return self.emit(a64.ORR[bits], GPR, self.emit(toward[bits], GPR, main, amount), filler)

    @selects(*_FLOAT_ARITHMETIC)
    def select_float_arithmetic(self, op: Operation) -> SSAValue:
        return self.emit(_FLOAT_ARITHMETIC[type(op)][size(op.results[0])], FPR, *operands_of(op))

    @selects(*_TO_INTEGER)
    def select_float_to_integer(self, op: Operation) -> SSAValue:
        value, result = operands_of(op)[0], op.results[0]
        kind = _TO_INTEGER[type(op)][size(result)][size(value)]
        return self.wrapped(op, self.emit(kind, self.class_of(result.type), value))

    @selects(*_TO_FLOAT)
    def select_integer_to_float(self, op: Operation) -> SSAValue:
        value, result = operands_of(op)[0], op.results[0]
        kind = _TO_FLOAT[type(op)][size(value)][size(result)]
        if width(value) < 32:
            value = self.extended(value, signed=type(op) is llvm.SIToFPOp)
        return self.emit(kind, self.class_of(result.type), value)

    @selects(llvm.FPExtOp, llvm.FPTruncOp)
    def select_precision(self, op: Operation) -> SSAValue:
        result = op.results[0]
        return self.emit(a64.FCVT[size(result)], self.class_of(result.type), operands_of(op)[0])
