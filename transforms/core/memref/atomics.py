"""Atomic updates of an element. As in MLIR, each both acquires and releases."""

from collections.abc import Callable

from xdsl.dialects import llvm, memref
from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Attribute, Block, SSAValue

from ....diagnostics import Error
from ....dialects.core.memref import Combining, GenericAtomicRMWOp
from ....dialects.ext import atomics, build
from ....dialects.ext.atomics import ATOMIC_TYPES, Ordering, Update
from ..combining import combine, combining_of
from ..lowering import Lowering, LowerOp, Values
from ..memory import element_address
from ..types import lower_type

_UPDATES = {
    Combining.ADDF: Update.FADD,
    Combining.ADDI: Update.ADD,
    Combining.ANDI: Update.AND,
    Combining.ASSIGN: Update.XCHG,
    Combining.MAXIMUMF: Update.FMAXIMUM,
    Combining.MAXNUMF: Update.FMAX,
    Combining.MAXS: Update.MAX,
    Combining.MAXU: Update.UMAX,
    Combining.MINIMUMF: Update.FMINIMUM,
    Combining.MINNUMF: Update.FMIN,
    Combining.MINS: Update.MIN,
    Combining.MINU: Update.UMIN,
    Combining.ORI: Update.OR,
    Combining.XORI: Update.XOR,
}


def _exchange_loop(
    lowering: Lowering, address: SSAValue, type_: Attribute, update: Callable[[SSAValue], SSAValue]
) -> SSAValue:
    """Try until no other thread came between the load and the store. Gives the old value."""
    emit = lowering.emit
    word = build.integer_type(type_.bitwidth) if isinstance(type_, AnyFloat) else type_
    if word not in ATOMIC_TYPES:
        raise Error(f"an atomic update of {type_} is not supported")

    def as_type(value: SSAValue, wanted: Attribute) -> SSAValue:
        return value if value.type == wanted else emit(build.unary(llvm.BitcastOp, value, wanted))

    attempt, done = Block(arg_types=[word]), Block()
    lowering.jump(attempt, [emit(atomics.AtomicLoadOp(address, word, Ordering.MONOTONIC))])
    (expected,) = lowering.enter(attempt)
    old = as_type(expected, type_)
    desired = as_type(update(old), word)
    found = emit(atomics.CompareExchangeOp(address, expected, desired, Ordering.ACQ_REL))
    emit.insert(build.cond_br(emit.compare("eq", found, expected), done, attempt, (), [found]))
    lowering.enter(done)
    return old


class LowerAtomicUpdate(LowerOp):
    """One `ext.atomic_update` if there is such a one, and otherwise a loop."""

    roots = (memref.AtomicRMWOp,)

    def lower(self, op: memref.AtomicRMWOp, lowering: Lowering) -> Values:
        emit, value = lowering.emit, lowering[op.value]
        kind = combining_of(op.kind, value.type)
        address = element_address(lowering, op.memref, lowering.all(op.indices))
        if kind in _UPDATES and value.type in ATOMIC_TYPES:
            return [emit(atomics.AtomicUpdateOp(_UPDATES[kind], address, value, Ordering.ACQ_REL))]
        return [
            _exchange_loop(lowering, address, value.type, lambda x: combine(emit, kind, x, value))
        ]


class LowerGenericAtomicUpdate(LowerOp):
    """A loop that runs the body, and compares and exchanges."""

    roots = (GenericAtomicRMWOp,)

    def lower(self, op: GenericAtomicRMWOp, lowering: Lowering) -> Values:
        def update(old: SSAValue) -> SSAValue:
            return lowering.inline(op.body.block, [old])[0]

        address = element_address(lowering, op.memref, lowering.all(op.indices))
        return [_exchange_loop(lowering, address, lower_type(op.result.type), update)]


PATTERNS = (LowerAtomicUpdate, LowerGenericAtomicUpdate)
