"""Ops that can throw, and the nodes where exceptions go.

Each such op ends its block. Its results exist on its `to` edge; its `else` edge enters a dispatch
node, which is a block that ends in `hir.dispatch` or `hir.unwind`.
"""

from collections.abc import Sequence
from typing import ClassVar, Self

from xdsl.dialects.builtin import ArrayAttr, StringAttr, i32
from xdsl.ir import Block, SSAValue
from xdsl.irdl import irdl_op_definition, prop_def, traits_def
from xdsl.parser import Parser
from xdsl.traits import IsTerminator
from xdsl.utils.exceptions import VerifyException

from ...ir import operands_of
from ..interfaces import EdgeKind
from .form import Form, Op, T, Terminator, parse_edge
from .types import REF, TOKENS, Fact
from .values import NONNULL

ANY_EXCEPTION = "java/lang/Throwable"


class Check(Terminator):
    """Throws, or else gives a token."""

    FACT: ClassVar[Fact]

    @property
    def checked(self) -> SSAValue:
        """The first operand: the reference, the divisor, the index or the array."""
        value, *_ = operands_of(self)
        return value

    @property
    def token(self) -> SSAValue:
        (token,) = self.results
        return token


@irdl_op_definition
class CheckNullOp(Check):
    """Throws `NullPointerException` if a reference is null."""

    name = "hir.check_null"
    FACT: ClassVar = Fact.NONNULL
    FORM: ClassVar = Form((REF,), (TOKENS[FACT],), position=True)


@irdl_op_definition
class CheckBoundsOp(Check):
    """Throws `ArrayIndexOutOfBoundsException` unless 0 <= index < length."""

    name = "hir.check_bounds"
    FACT: ClassVar = Fact.BOUNDS
    FORM: ClassVar = Form((i32, i32), (TOKENS[FACT],), position=True)

    @property
    def length(self) -> SSAValue:
        _, length, *_ = operands_of(self)
        return length


@irdl_op_definition
class CheckZeroOp(Check):
    """Throws `ArithmeticException` if a divisor is zero."""

    name = "hir.check_zero"
    FACT: ClassVar = Fact.NONZERO
    FORM: ClassVar = Form((T,), (TOKENS[FACT],), position=True)


@irdl_op_definition
class CheckCastOp(Check):
    """Throws `ClassCastException` unless a reference is null or an instance of a class."""

    name = "hir.check_cast"
    FACT: ClassVar = Fact.CAST
    FORM: ClassVar = Form((REF,), (TOKENS[FACT],), subject=True, position=True)


@irdl_op_definition
class CheckStoreOp(Check):
    """Throws `ArrayStoreException` unless an array, which is not null, can hold a reference."""

    name = "hir.check_store"
    FACT: ClassVar = Fact.STORE
    FORM: ClassVar = Form((REF, REF), (TOKENS[FACT],), position=True)


@irdl_op_definition
class InitializeOp(Check):
    """Initialises a class unless that has been done. It may run any code."""

    name = "hir.initialize"
    FACT: ClassVar = Fact.INITIALIZED
    FORM: ClassVar = Form((), (TOKENS[FACT],), subject=True, position=True)


class Allocation(Terminator):
    """Its result is a new object, whose class is the subject and whose memory is zero."""


@irdl_op_definition
class NewOp(Allocation):
    """Allocates an instance of a class that has been initialised."""

    name = "hir.new"
    FORM: ClassVar = Form((), (REF,), subject=True, position=True)


@irdl_op_definition
class NewArrayOp(Allocation):
    """Allocates an array, or throws `NegativeArraySizeException`: `hir.new_array "[I" %length`."""

    name = "hir.new_array"
    FORM: ClassVar = Form((i32,), (REF,), subject=True, position=True)

    @property
    def length(self) -> SSAValue:
        length, *_ = operands_of(self)
        return length


@irdl_op_definition
class NewMultiArrayOp(Terminator):
    """Allocates an array of arrays. Its operand is an `int[]` of the lengths."""

    name = "hir.new_multi_array"
    FORM: ClassVar = Form((REF,), (REF,), subject=True, position=True)


class Invocation(Terminator):
    """Its subject is a method."""

    FORM: ClassVar = Form(None, subject=True, position=True)

    @property
    def arguments(self) -> list[SSAValue]:
        """With the receiver first."""
        return self.own_operands


@irdl_op_definition
class CallOp(Invocation):
    """Calls exactly the method named. Its class is initialised, and its receiver is not null."""

    name = "hir.call"


@irdl_op_definition
class CallVirtualOp(Invocation):
    """Calls the receiver's method, by class or by interface. The last operand is its null check."""

    name = "hir.call_virtual"

    @property
    def receiver(self) -> SSAValue:
        receiver, *_ = operands_of(self)
        return receiver

    @property
    def arguments(self) -> list[SSAValue]:
        return self.own_operands[:-1]

    def verify_(self) -> None:
        super().verify_()
        types = [operand.type for operand in self.own_operands]
        if len(types) < 2 or (types[0], types[-1]) != (REF, NONNULL):
            raise VerifyException(f"{self.name} needs a receiver and the token of its null check")


@irdl_op_definition
class ThrowOp(Terminator):
    """Throws an object that is not null: `hir.throw %e, %nonnull to ^dispatch`."""

    name = "hir.throw"
    FORM: ClassVar = Form((REF, NONNULL), position=True)
    EDGE_WORDS: ClassVar = ("to",)


@irdl_op_definition
class LinkageErrorOp(Terminator):
    """Stands for an instruction that cannot be linked. The subject is the error and its message."""

    name = "hir.linkage_error"
    FORM: ClassVar = Form(subject=True, position=True)
    EDGE_WORDS: ClassVar = ("to",)


@irdl_op_definition
class ExceptionOp(Op):
    """In a dispatch node, the exception that was thrown."""

    name = "hir.exception"
    FORM: ClassVar = Form((), (REF,))


@irdl_op_definition
class DispatchOp(Terminator):
    """Finds the handler: `hir.dispatch %e catch "A" ^a catch "B" ^b else ^outer`.

    It takes the first catch edge whose class the exception has. If the last class is not
    `java/lang/Throwable`, an `else` edge passes the exception on to another dispatch node.
    """

    name = "hir.dispatch"
    FORM: ClassVar = Form((REF,))

    classes = prop_def(ArrayAttr[StringAttr])

    @classmethod
    def among(cls, exception: SSAValue, catches: Sequence[str], targets: Sequence[Block]) -> Self:
        op = cls.of(exception, successors=targets)
        op.properties["classes"] = ArrayAttr(map(StringAttr, catches))
        return op

    @property
    def catches(self) -> list[str]:
        return [name.data for name in self.classes.data]

    def edge_kind(self, index: int) -> EdgeKind:
        return EdgeKind.CASE if index < len(self.classes.data) else EdgeKind.EXCEPTION

    def edge_words(self) -> Sequence[str]:
        words = [f"catch {name}" for name in self.classes.data]
        return words if self.catches[-1:] == [ANY_EXCEPTION] else [*words, "else"]

    def parse_edges(self, parser: Parser) -> None:
        classes: list[StringAttr] = []
        edges: list[tuple[Block, Sequence[SSAValue]]] = []
        while parser.parse_optional_keyword("catch"):
            classes.append(StringAttr(parser.parse_str_literal()))
            edges.append(parse_edge(parser))
        if parser.parse_optional_keyword("else"):
            edges.append(parse_edge(parser))
        self.properties["classes"] = ArrayAttr(classes)
        self.attach_edges(edges)


@irdl_op_definition
class UnwindOp(Op):
    """Ends the unwind node: the exception leaves the method."""

    name = "hir.unwind"
    FORM: ClassVar = Form()
    traits = traits_def(IsTerminator())
