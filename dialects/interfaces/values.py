"""Constants, and the arithmetic that an op stands for.

An integer is a signed Python `int` everywhere, as in xDSL's attributes: the `i1` true is -1.
"""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType, UnitAttr, VectorType
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ...ir import operands_of, type_of
from .registry import Interface


class Operator(StrEnum):
    """What an op with one result computes, with the meaning of LLVM's instruction of that name.

    Integers wrap. A shift by the width or more gives an unspecified value. Nothing is assumed of
    a division by zero, and `MIN / -1` is `MIN`. Comparisons apply to pointers too. Operands beyond
    an operator's own are guards: they only keep the op in place.
    """

    ADD = auto()
    SUB = auto()
    MUL = auto()
    SDIV = auto()
    UDIV = auto()
    SREM = auto()
    UREM = auto()
    AND = auto()
    OR = auto()
    XOR = auto()
    SHL = auto()
    LSHR = auto()
    ASHR = auto()
    SMIN = auto()
    SMAX = auto()
    UMIN = auto()
    UMAX = auto()
    SMULH = auto()
    """The high half of the signed product."""
    UMULH = auto()

    EQ = auto()
    NE = auto()
    SLT = auto()
    SLE = auto()
    SGT = auto()
    SGE = auto()
    ULT = auto()
    ULE = auto()
    UGT = auto()
    UGE = auto()

    ABS = auto()
    CTPOP = auto()
    CTLZ = auto()
    CTTZ = auto()
    BSWAP = auto()
    BITREVERSE = auto()
    FSHL = auto()
    FSHR = auto()

    TRUNC = auto()
    ZEXT = auto()
    SEXT = auto()
    SITOFP = auto()
    UITOFP = auto()
    FPTOSI = auto()
    FPTOUI = auto()
    FPEXT = auto()
    FPTRUNC = auto()
    BITCAST = auto()
    PTRTOINT = auto()
    INTTOPTR = auto()

    FADD = auto()
    FSUB = auto()
    FMUL = auto()
    FDIV = auto()
    FNEG = auto()
    FABS = auto()

    FOEQ = auto()
    FOGT = auto()
    FOGE = auto()
    FOLT = auto()
    FOLE = auto()
    FONE = auto()
    FORD = auto()
    FUEQ = auto()
    FUGT = auto()
    FUGE = auto()
    FULT = auto()
    FULE = auto()
    FUNE = auto()
    FUNO = auto()

    SELECT = auto()
    UNDEF = auto()
    """Any one value of its type."""


_BITCAST = Operator.BITCAST  # Looking up a member runs Python code.

INTEGER_PREDICATES = tuple(
    map(Operator, ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"))
)
"""By the number that `llvm.icmp` and `arith.cmpi` give them."""

FLOAT_PREDICATES = (
    None,
    *map(Operator, ("foeq", "fogt", "foge", "folt", "fole", "fone", "ford")),
    *map(Operator, ("fueq", "fugt", "fuge", "fult", "fule", "fune", "funo")),
    None,
)
"""By the number that `llvm.fcmp` and `arith.cmpf` give them."""


@dataclass(frozen=True)
class Promises:
    """The properties by which an op promises something of its operands, such as no overflow."""

    properties: tuple[str, ...]
    """Dropping these leaves a valid op that promises nothing."""
    no_signed_wrap: Callable[[Operation], bool] = lambda op: False
    promise_no_signed_wrap: Callable[[Operation], None] = lambda op: None
    exact: str | None = None
    """The unit property by which a division or a right shift promises to lose no set bit."""


CONSTANT = Interface[Callable[[Operation], int | float | None]]()
"""The number that an op without operands gives. A null pointer or reference is 0."""
OPERATOR = Interface[Operator | Callable[[Operation], Operator | None]]()
PROMISES = Interface[Promises]()
INSERTED = Interface[Callable[[Operation], SSAValue | None]]()
"""For an op that takes a member out of an aggregate: the value that was put there, if known."""
PERMISSIONS = Interface[str]()
"""The property whose set of flags lets an op be less exact than it is defined to be."""
INCIDENTAL = Interface[tuple[str, ...]]()
"""The properties and attributes in which two ops may differ and still do the same."""


def value_property(op: Operation) -> int | float | None:
    """For `CONSTANT`: the number in an op's `value` property."""
    return number_in(op.properties["value"])


def number_in(attribute: Attribute | None) -> int | float | None:
    kind = type(attribute)
    if kind is IntegerAttr or kind is FloatAttr:
        return attribute.value.data  # pyright: ignore
    return None


def by_predicate(table: tuple[Operator | None, ...]) -> Callable[[Operation], Operator | None]:
    """For `OPERATOR`: the entry of `table` that an op's `predicate` property numbers."""
    return lambda op: table[op.properties["predicate"].value.data]  # pyright: ignore


def constant_of(value: SSAValue) -> int | float | None:
    if type(value) is OpResult and (read := CONSTANT[type(value.op)]) is not None:
        return read(value.op)
    return None


def integer_of(value: SSAValue) -> int | None:
    if type(value) is OpResult and (read := CONSTANT[type(value.op)]) is not None:
        number = read(value.op)
        if type(number) is int:
            return number
    return None


def operator_of(op: Operation) -> Operator | None:
    """What `op` computes on scalars. So what reasons about numbers never meets a vector."""
    if (operator := OPERATOR[type(op)]) is None:
        return None
    for value in (*op.results, *operands_of(op)) if operator is _BITCAST else op.results:
        if type(type_of(value)) is VectorType:
            return None
    return operator(op) if callable(operator) else operator


def may_compute(op_class: type[Operation], operators: Container[Operator]) -> bool:
    """Whether `operator_of` may give one of these for an op of this class."""
    operator = OPERATOR[op_class]
    return operator in operators if isinstance(operator, Operator) else operator is not None


def lane_operator_of(op: Operation) -> Operator | None:
    """What `op` computes, on scalars or in each lane. A bitcast may also regroup the lanes."""
    operator = OPERATOR[type(op)]
    if operator is None or isinstance(operator, Operator):
        return operator
    return operator(op)


def defining_operator(value: SSAValue) -> Operator | None:
    return operator_of(value.op) if type(value) is OpResult else None


def operands_if(value: SSAValue, operator: Operator) -> tuple[SSAValue, ...] | None:
    """The operands of the op that defines `value`, if it computes `operator`."""
    if type(value) is OpResult and operator_of(value.op) is operator:
        return (*operands_of(value.op),)
    return None


def width_of(type_: Attribute) -> int | None:
    """The width of an integer type. References, pointers and `index` have none."""
    return type_.width.data if type(type_) is IntegerType else None


def no_signed_wrap(op: Operation) -> bool:
    promises = PROMISES[type(op)]
    return promises is not None and promises.no_signed_wrap(op)


def promise_no_signed_wrap(op: Operation) -> None:
    """Record it, if `op` has a way to."""
    if (promises := PROMISES[type(op)]) is not None:
        promises.promise_no_signed_wrap(op)


def is_exact(op: Operation) -> bool:
    promises = PROMISES[type(op)]
    return promises is not None and promises.exact in op.properties


def promise_exact(op: Operation) -> None:
    if (promises := PROMISES[type(op)]) is not None and promises.exact is not None:
        op.properties[promises.exact] = UnitAttr()


def keep_common_permissions(op: Operation, other: Operation) -> None:
    """Make `op` fit to stand for `other` as well."""
    flags: Any = op.properties.get(name := PERMISSIONS[type(op)] or "")
    if flags is not None and flags.data:
        others: Any = other.properties.get(name)
        op.properties[name] = type(flags)(flags.data & others.data if others else None)


def drop_promises(op: Operation) -> None:
    """Make `op` fit to run on operands that its author did not foresee."""
    if (promises := PROMISES[type(op)]) is not None:
        for name in promises.properties:
            op.properties.pop(name, None)
