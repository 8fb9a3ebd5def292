"""The `ext` ops that no generic operator describes, as sources of selection rules."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from xdsl.ir import Operation, SSAValue

from ...analysis.terms import Term
from ...dialects import ext
from ...dialects.ext import Intrinsic, MulForm
from ...dialects.interfaces import Inexpressible
from ...ir import operands_of
from ...rewriting.rules import fadd, fmul, fneg, fsub, mul
from ...rewriting.rules.terms import OpKind
from .selection import is_float, width


def _new_mull(value: SSAValue, factor: int) -> Operation:
    if not ext.MullOp.accepts(factor, width(value)):
        raise Inexpressible("a factor that is not 1 + 2^k or 1 - 2^k")
    return ext.MullOp(value, factor)


def _mull_parts(op: ext.MullOp) -> tuple[SSAValue, int]:
    return op.value, op.factor.value.data


mull = OpKind("mull", ext.MullOp, _mull_parts, _new_mull, meaning=mul, numbers=(1,))
"""`mull(x, c)`, where `c` is 1 + 2^k or 1 - 2^k."""


def _shifted_sum(name: str, sign: int, meaning: Callable[..., Term]) -> OpKind:
    def parts(op: ext.MullOp) -> tuple[SSAValue, int] | None:
        return (op.value, op.shift) if op.subtracts == (sign < 0) else None

    def make(value: SSAValue, shift: int) -> Operation:
        return _new_mull(value, 1 + (sign << shift))

    return OpKind(name, ext.MullOp, parts, make, meaning, numbers=(1,))


mull_add = _shifted_sum("mull_add", 1, lambda x, c: x + (x << c))
"""The same op as `mull`, by its shift."""
mull_sub = _shifted_sum("mull_sub", -1, lambda x, c: x - (x << c))


def _product(form: MulForm, meaning: Callable[..., Term], *, on_floats: bool = False) -> OpKind:
    def parts(op: ext.MulIntegratedOp) -> tuple[SSAValue, ...] | None:
        is_this = op.form is form and is_float(op.result.type) == on_floats
        return (*operands_of(op),) if is_this else None

    name = f"f{form}" if on_floats else str(form)
    make = partial(ext.MulIntegratedOp, form)
    return OpKind(name, ext.MulIntegratedOp, parts, make, meaning, is_float=on_floats)


madd = _product(MulForm.MADD, lambda x, y, z: z + x * y)
msub = _product(MulForm.MSUB, lambda x, y, z: z - x * y)
mneg = _product(MulForm.MNEG, lambda x, y: -(x * y))
fmadd = _product(MulForm.MADD, lambda x, y, z: fadd(z, fmul(x, y)), on_floats=True)
"""Rounded once or twice, as is `fmsub`."""
fmsub = _product(MulForm.MSUB, lambda x, y, z: fsub(z, fmul(x, y)), on_floats=True)
fmneg = _product(MulForm.MNEG, lambda x, y: fneg(fmul(x, y)), on_floats=True)


def intrinsic(kind: Intrinsic) -> OpKind:
    """`intrinsic(Intrinsic.SQRT)(x)`. Those that are operators, such as `ctlz`, need not be."""

    def parts(op: ext.IntrinsicOp) -> tuple[SSAValue, ...] | None:
        return (*operands_of(op),) if op.intrinsic is kind else None

    make = partial(ext.IntrinsicOp, kind)
    return OpKind(kind.value, ext.IntrinsicOp, parts, make, is_float=kind.on_floats)
