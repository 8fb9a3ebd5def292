"""The compiled form of a rule's terms: trees that match IR, compute constants and make ops."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import Any

from xdsl.dialects.builtin import AnyFloat
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from ...analysis.folding import Number, fold, signed
from ...dialects.interfaces import (
    Inexpressible,
    Operator,
    constant_of,
    integer_type,
    no_signed_wrap,
    operator_of,
    promise_no_signed_wrap,
    width_of,
)
from ...dialects.interfaces.values import is_exact, promise_exact
from ...ir import operands_of, successors_of
from ..constants import ConstantPool
from ..rewriter import Rewriter


class Kind(Enum):
    ANY = auto()
    INTEGER = auto()
    FLOAT = auto()
    POINTER = auto()


_INTEGER, _FLOAT = Kind.INTEGER, Kind.FLOAT  # Looking up a member is slow.


@dataclass(eq=False)
class TypeVariable:
    """A type that some terms of a rule share."""

    kind: Kind = Kind.ANY
    width: int | None = None
    """Where the rule fixes it, as for the result of a comparison."""

    def admits(self, type_: Attribute) -> bool:
        if self.kind is not _INTEGER:
            return self.kind is not _FLOAT or isinstance(type_, AnyFloat)
        width = width_of(type_)
        return width is not None and self.width in (None, width)


@dataclass(slots=True)
class Bindings:
    """What the parts of a source have matched."""

    values: dict[object, Any] = field(default_factory=dict)
    """By a node's key: a value, a constant's number, or a field of an instruction."""
    types: dict[TypeVariable, Attribute] = field(default_factory=dict)

    # A subclass that looks at IR in another way can match the lanes of vectors.
    operator_of = staticmethod(operator_of)
    constant_of = staticmethod(constant_of)

    def type_of(self, variable: TypeVariable) -> Attribute:
        """A type that nothing matched, such as an immediate's, is `i64`."""
        return self.types.get(variable) or integer_type(variable.width or 64)

    def bind_type(self, variable: TypeVariable, type_: Attribute) -> bool:
        if (known := self.types.get(variable)) is None:
            self.types[variable] = type_
            return variable.admits(type_)
        if variable.kind is _INTEGER:
            return known is type_ or width_of(known) == width_of(type_)
        return known == type_

    def bind(self, key: object, value: object) -> bool:
        known = self.values.setdefault(key, value)
        return known is value or _same(known, value)


def _same(first: object, second: object) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        return first == second and math.copysign(1, first) == math.copysign(1, second)
    return first == second


@dataclass
class Output:
    """Where the ops of a target go."""

    rewriter: Rewriter
    anchor: Operation
    constants: ConstantPool


@dataclass(eq=False)
class Node:
    type: TypeVariable
    key: object = None
    """Equal for the nodes of one variable, or of one term that is used twice."""
    operands: Sequence[Node] = ()

    @property
    def is_constant(self) -> bool:
        return True

    def match(self, value: SSAValue, found: Bindings) -> bool:
        """A constant expression matches its own value."""
        number = found.constant_of(value)
        if number is None or not found.bind_type(self.type, value.type):
            return False
        return self.match_number(number, found)

    def match_op(self, op: Operation, found: Bindings) -> bool:
        """As the root of a source."""
        (result,) = op.results
        return self.match(result, found)

    def learn_target(self, target: Node) -> None:
        """As the root of a source, hear what will replace it."""

    def match_number(self, number: Number, found: Bindings) -> bool:
        return _same(self.remembered_number(found), number)

    def number(self, found: Bindings) -> Number | None:
        """The value of a constant node, or None where it has none, as after a division by zero."""
        raise NotImplementedError

    def remembered_number(self, found: Bindings) -> Number | None:
        """`number`, for a term that is worked out whenever its rule is tried."""
        return self.number(found)

    def build(self, found: Bindings, output: Output) -> SSAValue:
        if (number := self.number(found)) is None:
            raise Inexpressible("a constant without a value")
        return output.constants.constant(number, found.type_of(self.type))

    def replace(self, op: Operation, found: Bindings, output: Output) -> None:
        """As the root of a target."""
        (result,) = op.results
        value = self.build(found, output)
        # A field of an instruction may be a physical register, or be of another class.
        if not isinstance(value, SSAValue) or value.type != result.type:
            raise Inexpressible("a result of another type")
        output.rewriter.replace(op, (), (value,))

    def walk(self) -> list[Node]:
        """Itself and the nodes below it, each after its operands."""
        return [*(node for operand in self.operands for node in operand.walk()), self]


@dataclass(eq=False, repr=False, kw_only=True)
class AnyValue(Node):
    name: str

    @property
    def is_constant(self) -> bool:
        return False

    def match(self, value: SSAValue, found: Bindings) -> bool:
        return found.values.setdefault(self.key, value) is value and found.bind_type(
            self.type, value.type
        )

    def build(self, found: Bindings, output: Output) -> SSAValue:
        return found.values[self.key]


@dataclass(eq=False, repr=False, kw_only=True)
class AnyConstant(Node):
    name: str

    def match_number(self, number: Number, found: Bindings) -> bool:
        return found.bind(self.key, number)

    def number(self, found: Bindings) -> Number | None:
        return found.values[self.key]


@dataclass(eq=False, repr=False, kw_only=True)
class Literal(Node):
    value: Number

    def number(self, found: Bindings) -> Number | None:
        type_ = found.type_of(self.type)
        if (width := width_of(type_)) is not None:
            return signed(int(self.value), width)
        return float(self.value) if isinstance(type_, AnyFloat) else None


@dataclass(eq=False, repr=False, kw_only=True)
class WidthOf(Node):
    measured: TypeVariable

    def number(self, found: Bindings) -> Number | None:
        bits, own = (width_of(found.type_of(each)) for each in (self.measured, self.type))
        return signed(bits, own) if bits and own else None


@dataclass(eq=False, repr=False, kw_only=True)
class Call(Node):
    function: Callable[..., Number | None]

    def number(self, found: Bindings) -> Number | None:
        numbers = [operand.number(found) for operand in self.operands]
        if None in numbers or (result := self.function(*numbers)) is None:
            return None
        width = width_of(found.type_of(self.type))
        return result if width is None else signed(int(result), width)


@dataclass(eq=False, repr=False, kw_only=True)
class Apply(Node):
    """An operator. With `folds` it stands for no op, but for a constant."""

    operator: Operator
    no_signed_wrap: bool = False
    is_exact: bool = False
    single_use: bool = False
    folds: bool = False

    @property
    def is_constant(self) -> bool:
        return self.folds

    def match(self, value: SSAValue, found: Bindings) -> bool:
        if self.folds:
            return super().match(value, found)
        if type(value) is not OpResult or found.operator_of(op := value.op) is not self.operator:
            return False
        if (self.single_use and not value.has_one_use()) or successors_of(op):
            return False
        if (self.no_signed_wrap and not no_signed_wrap(op)) or (self.is_exact and not is_exact(op)):
            return False
        # Operands beyond the operator's own only keep the op in place.
        for node, operand in zip(self.operands, operands_of(op), strict=False):
            if not node.match(operand, found):
                return False
        return found.bind_type(self.type, value.type) and found.bind(self.key, value)

    def number(self, found: Bindings) -> Number | None:
        numbers: list[Number] = []
        for operand in self.operands:
            if (number := operand.number(found)) is None:
                return None
            numbers.append(number)
        operand_type = found.type_of(self.operands[0].type)
        return fold(self.operator, numbers, operand_type, found.type_of(self.type))

    def remembered_number(self, found: Bindings) -> Number | None:
        if self.inputs is None:
            return self.number(found)
        keys, variables = self.inputs
        numbers: tuple[Any, ...] = (*map(found.values.get, keys),)
        widths: tuple[Any, ...] = (*map(width_of, map(found.type_of, variables)),)
        if {*map(type, numbers + widths)} != {int}:  # As keys, 0.0 and -0.0 would be one.
            return self.number(found)
        return _number_for(self, numbers, widths)

    @cached_property
    def inputs(self) -> tuple[list[object], list[TypeVariable]] | None:
        """The keys of the constants and the types that decide `number`. None if others may."""
        nodes = self.walk()
        if not {*map(type, nodes)} <= {Apply, AnyConstant, Literal, WidthOf}:
            return None
        keys = {node.key for node in nodes if type(node) is AnyConstant}
        measured = {node.measured for node in nodes if type(node) is WidthOf}
        return [*keys], [*measured.union(node.type for node in nodes)]

    def build(self, found: Bindings, output: Output) -> SSAValue:
        if self.folds:
            return super().build(found, output)
        if (known := found.values.get(self.key)) is not None:
            return known
        operands = [operand.build(found, output) for operand in self.operands]
        op = output.constants.vocabulary.compute(self.operator, operands, found.type_of(self.type))
        if self.no_signed_wrap:
            promise_no_signed_wrap(op)
        if self.is_exact:
            promise_exact(op)
        output.rewriter.insert_before(op, output.anchor)
        (result,) = op.results
        found.values[self.key] = result
        return result


@lru_cache(maxsize=4096)
def _number_for(node: Apply, numbers: tuple[int, ...], widths: tuple[int, ...]) -> Number | None:
    assert node.inputs is not None
    keys, variables = node.inputs
    types = dict[TypeVariable, Attribute](zip(variables, map(integer_type, widths), strict=True))
    return node.number(Bindings(dict(zip(keys, numbers, strict=True)), types))
