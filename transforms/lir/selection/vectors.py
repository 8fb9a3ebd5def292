"""The vectors of x86-64: which there are, and how each of their ops is selected."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.lir import GPR, OPS, VECTOR, XMM, ZERO_XMM, Memory
from ....dialects.mach import Field
from ...codegen.selection import wrap
from ...codegen.selector import Selector
from ...codegen.vectors import F32X4, I32X4, constant_bytes, instruction, lane_number, shift
from ...ext.vectors.unit import VectorUnit, picks_of

_ODD_LANES = 0b1010


def _is_permutation(type_: Attribute, picks: Sequence[int]) -> bool:
    return max(picks) < 4


SSE = VectorUnit([I32X4, F32X4], shuffles=_is_permutation)

_ON_INTEGERS = {
    **{"add": "paddd", "sub": "psubd", "mul": "pmulld", "smin": "pminsd", "smax": "pmaxsd"},
    **{"and": "andps", "or": "orps", "xor": "xorps", "eq": "pcmpeqd", "sgt": "pcmpgtd"},
}
for _name, _mnemonic in _ON_INTEGERS.items():
    SSE.add(_name, instruction(OPS[f"{_mnemonic}rr"]), I32X4)
for _name, _mnemonic in {"shl": "pslld", "lshr": "psrld", "ashr": "psrad"}.items():
    SSE.add(f"{_name}.constant", shift(OPS[f"{_mnemonic}ri"]), I32X4)
for _name in ("add", "sub", "mul", "div"):
    SSE.add(f"f{_name}", instruction(OPS[f"{_name}psrr"]), F32X4)
# `cmpps` has the mirror images of these, in this order.
for _number, _name in enumerate(("foeq", "fogt", "foge", "funo", "fune", "fule", "fult", "ford")):
    SSE.add(_name, instruction(OPS["cmppsrri"], _number, swapped=True), F32X4)
SSE.add("sitofp", instruction(OPS["cvtdq2psrr"]), I32X4, other=F32X4)
SSE.add("mask_bits", instruction(OPS["movmskpsrr"]), I32X4)


def unit_for(function: Operation) -> VectorUnit:
    return SSE


def _lanes(*numbers: int) -> int:
    """The immediate of a shuffle that takes these lanes."""
    return wrap(sum(number << 2 * place for place, number in enumerate(numbers)), 8)


def _packed(selector: Selector, name: str, *fields: Field) -> SSAValue:
    return selector.emit(OPS[name], VECTOR, *fields)


@SSE.selects("constant", *SSE.registers)
def _constant(selector: Selector, op: ext.VectorConstantOp) -> SSAValue:
    if not any(data := constant_bytes(op)):
        return selector.shared(ZERO_XMM, VECTOR)
    memory = Memory(displacement=selector.unit.constant(data))
    return selector.shared(OPS["movupsrm"], VECTOR, *memory)


@SSE.selects("splat", *SSE.registers)
def _splat(selector: Selector, op: ext.SplatOp) -> SSAValue:
    scalar = op.scalar
    register = scalar if op.result.type == F32X4 else selector.shared(OPS["movdxr"], XMM, scalar)
    return selector.shared(OPS["pshufdri"], VECTOR, register, _lanes(0, 0, 0, 0))


@SSE.selects("extractelement", *SSE.registers)
def _extraction(selector: Selector, op: ext.ExtractElementOp) -> SSAValue:
    name, bank = ("pshufdri", XMM) if op.vector.type == F32X4 else ("pextrdri", GPR)
    return selector.emit(OPS[name], bank, op.vector, lane_number(op))


@SSE.selects("insertelement", *SSE.registers)
def _insertion(selector: Selector, op: llvm.InsertElementOp) -> SSAValue:
    if op.vector.type == F32X4:
        return _packed(selector, "insertpsrri", op.vector, op.value, lane_number(op) << 4)
    return _packed(selector, "pinsrdrri", op.vector, op.value, lane_number(op))


@SSE.selects("shufflevector", *SSE.registers)
def _permutation(selector: Selector, op: llvm.ShuffleVectorOp) -> SSAValue:
    return _packed(selector, "pshufdri", op.v1, _lanes(*(max(each, 0) for each in picks_of(op))))


@SSE.selects("blend", *SSE.registers)
def _blend(selector: Selector, op: ext.BlendOp) -> SSAValue:
    if_set = _packed(selector, "andpsrr", op.if_set, op.mask)
    if_clear = _packed(selector, "andnpsrr", op.mask, op.if_clear)
    return _packed(selector, "orpsrr", if_set, if_clear)


@SSE.selects("smulh", I32X4)
def _high_products(selector: Selector, op: ext.IntrinsicOp) -> SSAValue:
    """`pmuldq` makes the whole products of lanes 0 and 2."""
    down = _lanes(1, 1, 3, 3)
    lowered = [selector.shared(OPS["pshufdri"], VECTOR, each, down) for each in op.args]
    odd = _packed(selector, "pmuldqrr", *lowered)
    even = _packed(selector, "pshufdri", _packed(selector, "pmuldqrr", *op.args), down)
    return _packed(selector, "blendpsrri", even, odd, _ODD_LANES)
