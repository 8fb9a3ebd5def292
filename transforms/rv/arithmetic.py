"""Integer and float arithmetic on RV64. Each pair in a table is the word or single form, then the
doubleword or double form."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext, rv
from ...dialects.ext import Intrinsic, MulForm
from ...dialects.mach import Instr
from ...dialects.rv import DYNAMIC_ROUNDING, GPR, TOWARD_ZERO, X0
from ...dialects.rv.machine import fits_12
from ...ir import operands_of
from ..codegen.selection import is_float, selects, type_name, width, wrap
from .conditions import RVConditions

Pair = tuple[type[Instr], type[Instr]]

_ADD, _ADDI, _SUB, _MUL = (
    (rv.ADDW, rv.ADD),
    (rv.ADDIW, rv.ADDI),
    (rv.SUBW, rv.SUB),
    (rv.MULW, rv.MUL),
)
_SLLI = (rv.SLLIW, rv.SLLI)
_LOGIC: dict[type, Pair] = {
    llvm.AndOp: (rv.AND, rv.ANDI),
    llvm.OrOp: (rv.OR, rv.ORI),
    llvm.XOrOp: (rv.XOR, rv.XORI),
}
"""With a register, and with an immediate."""
_SHIFTS: dict[type, tuple[Pair, Pair, bool | None]] = {
    llvm.ShlOp: ((rv.SLLW, rv.SLL), _SLLI, None),
    llvm.LShrOp: ((rv.SRLW, rv.SRL), (rv.SRLIW, rv.SRLI), False),
    llvm.AShrOp: ((rv.SRAW, rv.SRA), (rv.SRAIW, rv.SRAI), True),
}
"""By a register, by an immediate, and whether the bits shifted in are the sign's."""
_DIVISIONS: dict[type, tuple[Pair, bool]] = {
    llvm.SDivOp: ((rv.DIVW, rv.DIV), True),
    llvm.SRemOp: ((rv.REMW, rv.REM), True),
    llvm.UDivOp: ((rv.DIVUW, rv.DIVU), False),
    llvm.URemOp: ((rv.REMUW, rv.REMU), False),
}
_FLOAT_ARITHMETIC: dict[type, Pair] = {
    llvm.FAddOp: (rv.FADD_S, rv.FADD_D),
    llvm.FSubOp: (rv.FSUB_S, rv.FSUB_D),
    llvm.FMulOp: (rv.FMUL_S, rv.FMUL_D),
    llvm.FDivOp: (rv.FDIV_S, rv.FDIV_D),
}
_FUSED = {MulForm.MADD: (rv.FMADD_S, rv.FMADD_D), MulForm.MSUB: (rv.FNMSUB_S, rv.FNMSUB_D)}
_NEGATE = (rv.FSGNJN_S, rv.FSGNJN_D)
_CONVERSIONS: dict[type, tuple[Pair, Pair]] = {
    ext.FPToSIOp: ((rv.FCVT_W_S, rv.FCVT_W_D), (rv.FCVT_L_S, rv.FCVT_L_D)),
    ext.FPToUIOp: ((rv.FCVT_WU_S, rv.FCVT_WU_D), (rv.FCVT_LU_S, rv.FCVT_LU_D)),
    llvm.SIToFPOp: ((rv.FCVT_S_W, rv.FCVT_D_W), (rv.FCVT_S_L, rv.FCVT_D_L)),
    ext.UIToFPOp: ((rv.FCVT_S_WU, rv.FCVT_D_WU), (rv.FCVT_S_LU, rv.FCVT_D_LU)),
}
"""With a word, and with a doubleword."""
_FLOAT_INTRINSICS: dict[Intrinsic, tuple[Pair, tuple[int, ...]]] = {
    Intrinsic.FABS: ((rv.FSGNJX_S, rv.FSGNJX_D), (0, 0)),
    Intrinsic.COPYSIGN: ((rv.FSGNJ_S, rv.FSGNJ_D), (0, 1)),
    Intrinsic.SQRT: ((rv.FSQRT_S, rv.FSQRT_D), (0,)),
    Intrinsic.MINNUM: ((rv.FMIN_S, rv.FMIN_D), (0, 1)),
    Intrinsic.MAXNUM: ((rv.FMAX_S, rv.FMAX_D), (0, 1)),
    Intrinsic.FMA: (_FUSED[MulForm.MADD], (0, 1, 2)),
}
"""With the operands that each takes."""
NATIVE_INTRINSICS = (Intrinsic.SMULH, Intrinsic.UMULH, *_FLOAT_INTRINSICS)


def _sized(pair: Pair, value: SSAValue) -> type[Instr]:
    return pair[type_name(value.type) not in ("i32", "f32")]


class RVArithmetic(RVConditions):
    @selects(llvm.AddOp)
    def select_sum(self, op: Operation) -> SSAValue:
        lhs, rhs, constant = self.commuted(op)
        if constant is not None and fits_12(constant):
            return self.wrapped(op, self.emit(_sized(_ADDI, lhs), GPR, lhs, constant))
        return self.wrapped(op, self.emit(_sized(_ADD, lhs), GPR, lhs, rhs))

    @selects(llvm.SubOp)
    def select_difference(self, op: Operation) -> SSAValue:
        lhs, rhs = operands_of(op)
        constant = self.constant(rhs)
        if constant is not None and fits_12(-constant):
            return self.wrapped(op, self.emit(_sized(_ADDI, lhs), GPR, lhs, -constant))
        return self.wrapped(op, self.emit(_sized(_SUB, lhs), GPR, lhs, rhs))

    @selects(llvm.MulOp)
    def select_product(self, op: Operation) -> SSAValue:
        lhs, rhs, constant = self.commuted(op)
        if constant is not None and constant > 0 and constant.bit_count() == 1:
            return self.emit(_sized(_SLLI, lhs), GPR, lhs, constant.bit_length() - 1)
        return self.emit(_sized(_MUL, lhs), GPR, lhs, rhs)

    @selects(ext.MullOp)
    def select_shifted_sum(self, op: ext.MullOp) -> SSAValue:
        value = op.value
        if self.is_in_loop:
            factor = self.integer(wrap(op.factor.value.data, width(value)))
            return self.emit(_sized(_MUL, value), GPR, value, factor)
        shifted = self.emit(rv.SLLI, GPR, value, op.shift)
        return self.emit(_sized(_SUB if op.subtracts else _ADD, value), GPR, value, shifted)

    @selects(ext.MulIntegratedOp)
    def select_integrated_product(self, op: ext.MulIntegratedOp) -> SSAValue:
        lhs, rhs, *addend = operands_of(op)
        if not is_float(lhs.type):
            product = self.emit(rv.MUL, GPR, lhs, rhs)
            kind = _sized(_ADD if op.form is MulForm.MADD else _SUB, lhs)
            return self.wrapped(op, self.emit(kind, GPR, addend[0] if addend else X0, product))
        if addend:
            return self._float(_FUSED[op.form], lhs, rhs, *addend)
        product = self._float(_FLOAT_ARITHMETIC[llvm.FMulOp], lhs, rhs)
        return self.emit(_sized(_NEGATE, lhs), product.type, product, product)

    @selects(*_LOGIC)
    def select_logic(self, op: Operation) -> SSAValue:
        lhs, rhs, constant = self.commuted(op)
        with_register, with_immediate = _LOGIC[type(op)]
        is_mask = type(op) is llvm.AndOp and constant is not None and constant >= 0
        if constant is not None and fits_12(constant):
            result = self.emit(with_immediate, GPR, lhs, constant)
        elif is_mask and constant and not constant & (constant + 1):
            result = self.extend(lhs, constant.bit_length(), signed=False)
        else:
            result = self.emit(with_register, GPR, lhs, rhs)
        return (
            self.note(result, max(constant.bit_length(), 1), False)
            if is_mask and constant
            else result
        )

    @selects(*_SHIFTS)
    def select_shift(self, op: Operation) -> SSAValue:
        value, amount = operands_of(op)
        by_register, by_immediate, signed = _SHIFTS[type(op)]
        bits, constant = width(value), self.constant(amount)
        if bits == 1:
            return self.reg(value)
        source = value if signed is None or bits >= 32 else self.extended(value, signed)
        if constant is None:
            return self.emit(_sized(by_register, value), GPR, source, amount)
        constant %= bits
        result = self.emit(_sized(by_immediate, value), GPR, source, constant)
        return (
            result if signed is None or not constant else self.note(result, bits - constant, signed)
        )

    @selects(*_DIVISIONS)
    def select_division(self, op: Operation) -> SSAValue:
        pair, signed = _DIVISIONS[type(op)]
        lhs, rhs = operands_of(op)
        operands = (
            (lhs, rhs) if width(lhs) >= 32 else [self.extended(v, signed) for v in (lhs, rhs)]
        )
        return self.wrapped(op, self.emit(_sized(pair, lhs), GPR, *operands))

    def _high_product(self, lhs: SSAValue, rhs: SSAValue, signed: bool) -> SSAValue:
        if width(lhs) == 64:
            return self.emit(rv.MULH if signed else rv.MULHU, GPR, lhs, rhs)
        operands = [self.extended(each, signed) for each in (lhs, rhs)]
        return self.emit(rv.SRAI, GPR, self.emit(rv.MUL, GPR, *operands), 32)

    def _float(self, pair: Pair, *operands: SSAValue) -> SSAValue:
        kind = _sized(pair, operands[0])
        rounding = [DYNAMIC_ROUNDING] if kind.opcode.kinds[-1] == "rounding" else []
        return self.emit(kind, self.class_of(operands[0].type), *operands, *rounding)

    @selects(*_FLOAT_ARITHMETIC)
    def select_float_arithmetic(self, op: Operation) -> SSAValue:
        return self._float(_FLOAT_ARITHMETIC[type(op)], *operands_of(op))

    @selects(llvm.FNegOp)
    def select_float_negation(self, op: Operation) -> SSAValue:
        return self._float(_NEGATE, operands_of(op)[0], operands_of(op)[0])

    @selects(ext.IntrinsicOp)
    def select_intrinsic(self, op: ext.IntrinsicOp) -> SSAValue:
        intrinsic, operands = op.intrinsic, operands_of(op)
        if intrinsic not in NATIVE_INTRINSICS or width(op.result) < 32:
            raise Error(f"RV64GC has no instruction for {intrinsic}; run ext-expand first")
        if not intrinsic.on_floats:
            return self._high_product(operands[0], operands[1], intrinsic is Intrinsic.SMULH)
        pair, order = _FLOAT_INTRINSICS[intrinsic]
        return self._float(pair, *(operands[index] for index in order))

    @selects(ext.FPToSIOp, ext.FPToUIOp)
    def select_float_to_integer(self, op: Operation) -> SSAValue:
        value, result = operands_of(op)[0], op.results[0]
        kind = _sized(_CONVERSIONS[type(op)][width(result) == 64], value)
        return self.wrapped(op, self.emit(kind, self.class_of(result.type), value, TOWARD_ZERO))

    @selects(llvm.SIToFPOp, ext.UIToFPOp)
    def select_integer_to_float(self, op: Operation) -> SSAValue:
        value, result = operands_of(op)[0], op.results[0]
        kind = _sized(_CONVERSIONS[type(op)][width(value) == 64], result)
        if width(value) < 32:
            value = self.extended(value, signed=type(op) is llvm.SIToFPOp)
        return self.emit(kind, self.class_of(result.type), value, DYNAMIC_ROUNDING)

    @selects(llvm.FPExtOp, llvm.FPTruncOp)
    def select_precision(self, op: Operation) -> SSAValue:
        kind = rv.FCVT_D_S if type(op) is llvm.FPExtOp else rv.FCVT_S_D
        return self.emit(
            kind, self.class_of(op.results[0].type), operands_of(op)[0], DYNAMIC_ROUNDING
        )

    def reinterpret(self, register: SSAValue, kind: Attribute, to_float: bool) -> SSAValue:
        is_double = type_name(kind) == "f64"
        if to_float:
            return self.emit((rv.FMV_W_X, rv.FMV_D_X)[is_double], self.class_of(kind), register)
        return self.emit((rv.FMV_X_W, rv.FMV_X_D)[is_double], GPR, register)
