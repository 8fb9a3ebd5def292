"""What the generic passes must know about HIR, stated through the op interfaces."""

from collections.abc import Hashable, Sequence
from functools import cache
from itertools import count

from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...ir import operands_of
from .. import interfaces
from ..interfaces import (
    ACCESS,
    BARRIER,
    BRANCH,
    CALL,
    CHECKS,
    CONSTANT,
    EFFECTS,
    EXIT,
    FUNCTION,
    GUARDED,
    INCIDENTAL,
    OFFSET,
    OPERATOR,
    PURE,
    READS,
    VOCABULARY,
    WRITES,
    Effects,
    Exit,
    Inexpressible,
    Offset,
    Operator,
    integer_of,
)
from ..interfaces.stock.llvm import LLVMVocabulary
from . import control, values
from .form import EDGES, Op, Terminator
from .function import FuncOp
from .types import REF, PositionAttr

_ELEMENT_STRIDE = 8
"""Offsets only tell locations apart, so they need not be the layout's."""
_field_numbers = count(1)
_SAFE_READ = Effects(reads=True, speculatable=True)
_COMPARISONS = {Operator.EQ: values.EqOp, Operator.NE: values.NeOp}


class _Vocabulary(LLVMVocabulary):
    def freeze(self, value: SSAValue) -> None:
        """Java has no poison."""

    def constant(self, number: int | float, type_: Attribute) -> Operation:
        if type_ == REF and number == 0:
            return values.NullOp.of()
        return super().constant(number, type_)

    def undefined(self, type_: Attribute) -> Operation:
        # The collector must never meet a reference that is not one.
        if type_ == REF:
            return values.NullOp.of()
        if isinstance(type_, values.TokenType):
            return values.ProvenOp.of(result=type_)
        return super().undefined(type_)

    def compute(
        self, operator: Operator, operands: Sequence[SSAValue], type_: Attribute
    ) -> Operation:
        if operator in _COMPARISONS and operands[0].type == REF:
            return _COMPARISONS[operator].of(*operands)
        if operator in (Operator.SDIV, Operator.SREM) and integer_of(operands[1]) in (None, 0, -1):
            raise Inexpressible("a division without its check")
        return super().compute(operator, operands, type_)

    def can_select(self, type_: Attribute) -> bool:
        return type_ == REF or super().can_select(type_)

    def slot(self, type_: Attribute, one: SSAValue) -> Operation:
        raise Inexpressible("a stack slot")

    def load(self, address: SSAValue, type_: Attribute, alignment: int | None = None) -> Operation:
        raise Inexpressible("a load without its check")

    def store(self, value: SSAValue, address: SSAValue, alignment: int | None = None) -> Operation:
        raise Inexpressible("a store without its check")


class _Method(interfaces.Function):
    def result_types(self, op: Operation) -> Sequence[Attribute]:
        assert isinstance(op, FuncOp)
        return op.function_type.outputs.data

    def can_inline(self, op: Operation) -> bool:
        return True

    def allows_invented_stores(self, op: Operation) -> bool:
        return False

    def allows_tail_recursion(self, op: Operation) -> bool:
        return False


class _DirectCall(interfaces.Call):
    def callee(self, op: Operation) -> str | None:
        return _subject(op)

    def arguments(self, op: Operation) -> Sequence[SSAValue]:
        assert isinstance(op, control.CallOp)
        return op.arguments

    def can_inline(self, op: Operation) -> bool:
        return True

    def inlined(self, op: Operation, callee: Operation, blocks: Sequence[Block]) -> None:
        assert isinstance(op, control.CallOp)
        for block in blocks:
            for each in block.ops:
                if isinstance(each, Op) and each.at is not None:
                    each.at = PositionAttr(each.position.inlined(op.subject, op.position))
            if isinstance(unwind := block.last_op, control.UnwindOp):
                block.erase_op(unwind)
                exception = control.ExceptionOp.of()
                dispatch = control.DispatchOp.among(exception.results[0], (), ())
                dispatch.attach_edges([(op.successors[1], EDGES.arguments(op, 1))])
                block.add_ops((exception, dispatch))


def _subject(op: Operation) -> str:
    assert isinstance(op, Op)
    return op.subject


class _Load(interfaces.Load):
    def partition(self, op: Operation) -> Hashable | None:
        return _subject(op)


class _Store(interfaces.Store):
    def partition(self, op: Operation) -> Hashable | None:
        return _subject(op)


@cache
def _field_offset(field: str) -> int:
    return _ELEMENT_STRIDE * next(_field_numbers)


def _element_offset(op: Operation) -> Offset:
    base, index = operands_of(op)
    if (known := integer_of(index)) is not None:
        return Offset(base, known * _ELEMENT_STRIDE)
    return Offset(base, 0, ((index, _ELEMENT_STRIDE),))


def _load_effects(op: Operation) -> Effects:
    """A branch may have turned an index into a constant, which is then right only under it."""
    address, token = (operand.owner for operand in operands_of(op))
    if type(address) is not values.ElementAddressOp:
        return READS if isinstance(address, Block) else _SAFE_READ
    checked = operands_of(token)[:1] if isinstance(token, Operation) else ()
    _, index = operands_of(address)
    return _SAFE_READ if index in checked else READS


HIR_VOCABULARY = _Vocabulary()
VOCABULARY.register(HIR_VOCABULARY, FuncOp)
FUNCTION.register(_Method(), FuncOp)
CALL.register(_DirectCall(), control.CallOp)
BRANCH.register(EDGES, Terminator)
EXIT.register(Exit.THROW, control.UnwindOp)

CONSTANT.register(lambda op: 0, values.NullOp)
OPERATOR.register(Operator.EQ, values.EqOp)
OPERATOR.register(Operator.NE, values.NeOp)
OPERATOR.register(Operator.SDIV, values.DivOp)
OPERATOR.register(Operator.SREM, values.RemOp)

EFFECTS.register(BARRIER, Op)
EFFECTS.register(PURE, values.PureOp)
EFFECTS.register(GUARDED, values.ProvenOp)
EFFECTS.register(_load_effects, values.LoadOp)
EFFECTS.register(Effects(reads=True, writes=True), values.ArrayCopyOp)
EFFECTS.register(GUARDED, values.MathOp)
EFFECTS.register(WRITES, values.StoreOp, values.StoreReferenceOp)
EFFECTS.register(CHECKS, control.Check)
INCIDENTAL.register(("at", "argument_counts"), control.Check)
EFFECTS.register(BARRIER, control.InitializeOp)
EFFECTS.register(Effects(observable=True, allocates=True), control.Allocation)

ACCESS.register(_Load(address=0), values.LoadOp)
ACCESS.register(_Store(address=0, value=2), values.StoreOp, values.StoreReferenceOp)
OFFSET.register(lambda op: Offset(op.operands[0]), values.BaseOp, values.CastOp)
OFFSET.register(
    lambda op: Offset(op.operands[0], _field_offset(_subject(op))), values.FieldAddressOp
)
OFFSET.register(_element_offset, values.ElementAddressOp)
