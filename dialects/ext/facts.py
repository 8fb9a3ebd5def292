"""What generic passes may assume about the `ext` ops."""

from collections.abc import Sequence

from xdsl.ir import Operation

from ..interfaces import (
    ACCESS,
    BARRIER,
    BRANCH,
    EFFECTS,
    GUARDED,
    OFFSET,
    OPERATOR,
    PURE,
    READS,
    WRITES,
    Effects,
    Offset,
    Operator,
    Switch,
    Transfer,
    dense_sizes,
    integer_of,
    read_sizes,
)
from ..interfaces.values import number_in
from .assembly import AssemblyOp, FrameAddressOp
from .atomics import ATOMIC_OPS
from .instructions import (
    BarrierOp,
    FPToSIOp,
    FPToUIOp,
    FreezeOp,
    MemMoveOp,
    MemSetOp,
    ObjectSizeOp,
    SwitchOp,
    ThreadLocalOp,
    UIToFPOp,
    VaStartOp,
    VolatileLoadOp,
    VolatileStoreOp,
)
from .intrinsics import Intrinsic, IntrinsicOp
from .lanes import has_float_lanes, lane_bits
from .masked import MASKED_LOADS, MASKED_STORES
from .ops import GlobalFixOp, MemClearOp, MemCpyOp, MulIntegratedOp, MullOp, NumP2CharPOp
from .vector_ops import VECTOR_OPS, BlendOp, CompareOp
from .vectors import VectorOp

INTRINSICS = {
    Operator[name]: Intrinsic[name]
    for name in (
        *("SMIN", "SMAX", "UMIN", "UMAX", "ABS", "SMULH", "UMULH"),
        *("CTPOP", "CTLZ", "CTTZ", "BSWAP", "BITREVERSE", "FSHL", "FSHR", "FABS"),
    )
}
_OPERATORS = {intrinsic: operator for operator, intrinsic in INTRINSICS.items()}


class _Switch(Switch):
    def edge_sizes(self, op: Operation) -> Sequence[int]:
        return read_sizes(op.properties["argument_counts"])

    def store_edge_sizes(self, op: Operation, sizes: Sequence[int]) -> None:
        op.properties["argument_counts"] = dense_sizes(tuple(sizes))


def _intrinsic_operator(op: Operation) -> Operator | None:
    assert isinstance(op, IntrinsicOp)
    return _OPERATORS.get(op.intrinsic)


def _comparison(op: Operation) -> Operator | None:
    assert isinstance(op, CompareOp)
    prefix = "f" if has_float_lanes(op.lhs.type) else ""
    return Operator(prefix + op.predicate.data) if lane_bits(op.result.type) == 1 else None


def _choice(op: Operation) -> Operator | None:
    assert isinstance(op, BlendOp)
    return Operator.SELECT if lane_bits(op.mask.type) == 1 else None


def _assembly_effects(op: Operation) -> Effects:
    assert isinstance(op, AssemblyOp)
    return GUARDED if op.only_computes else BARRIER


def _fixed_length(op: Operation) -> int:
    return int(number_in(op.properties["size"]) or 0)


def _alignment(op: Operation) -> int:
    return int(number_in(op.properties["alignment"]) or 1)


def _variable_length(op: Operation) -> int | None:
    length = integer_of(op.operands[2])
    return None if length is None or length < 0 else length


BRANCH.register(_Switch(), SwitchOp)

OPERATOR.register(Operator.FPTOSI, FPToSIOp)
OPERATOR.register(Operator.FPTOUI, FPToUIOp)
OPERATOR.register(Operator.UITOFP, UIToFPOp)
OPERATOR.register(_intrinsic_operator, IntrinsicOp)
OPERATOR.register(_comparison, CompareOp)
OPERATOR.register(_choice, BlendOp)

EFFECTS.register(PURE, FPToSIOp, FPToUIOp, UIToFPOp, IntrinsicOp, MullOp, MulIntegratedOp)
EFFECTS.register(PURE, VectorOp, SwitchOp, GlobalFixOp, NumP2CharPOp, ThreadLocalOp)
EFFECTS.register(PURE, ObjectSizeOp, *VECTOR_OPS)
EFFECTS.register(READS, *MASKED_LOADS)
EFFECTS.register(WRITES, *MASKED_STORES)
EFFECTS.register(PURE, FreezeOp)  # It is no `Operator`, so that no analysis sees through it.
EFFECTS.register(WRITES, MemClearOp, MemSetOp)
EFFECTS.register(Effects(reads=True, writes=True), MemCpyOp, MemMoveOp)
EFFECTS.register(BARRIER, VolatileLoadOp, VolatileStoreOp, BarrierOp, VaStartOp, *ATOMIC_OPS)
EFFECTS.register(BARRIER, FrameAddressOp)
EFFECTS.register(_assembly_effects, AssemblyOp)

OFFSET.register(lambda op: Offset(op.operands[0]), GlobalFixOp, NumP2CharPOp)
ACCESS.register(Transfer(0, _fixed_length, source=1, alignment=_alignment), MemCpyOp)
ACCESS.register(Transfer(0, _fixed_length, byte=lambda op: 0), MemClearOp)
ACCESS.register(Transfer(0, _variable_length, source=1), MemMoveOp)
ACCESS.register(Transfer(0, _variable_length, byte=lambda op: integer_of(op.operands[1])), MemSetOp)
