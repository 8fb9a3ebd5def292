"""Ops that compute, and ops that read and write the heap.

An op that is unsafe by itself takes the token of its check. So it can move wherever its operands
are available, and still never runs ahead of the check.
"""

from typing import ClassVar

from xdsl.dialects.builtin import Float32Type, Float64Type, i1, i32, i64
from xdsl.ir import SSAValue
from xdsl.irdl import irdl_op_definition, traits_def
from xdsl.traits import NoMemoryEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ..canonicalization import HasCanonicalForms
from .form import Form, Op, T, U
from .types import ADDRESS, BASE, REF, TOKENS, Fact, TokenType

NONNULL = TOKENS[Fact.NONNULL]


class PureOp(Op):
    traits = traits_def(Pure(), HasCanonicalForms())


@irdl_op_definition
class NullOp(PureOp):
    """The null reference."""

    name = "hir.null"
    FORM: ClassVar = Form((), (REF,))


@irdl_op_definition
class StringOp(PureOp):
    """An interned string: `hir.string "text"`."""

    name = "hir.string"
    FORM: ClassVar = Form((), (REF,), subject=True)


@irdl_op_definition
class ClassOp(PureOp):
    """The `Class` object of a class or an array class: `hir.class "java/lang/String"`."""

    name = "hir.class"
    FORM: ClassVar = Form((), (REF,), subject=True)


@irdl_op_definition
class EqOp(PureOp):
    """Whether two references are the same."""

    name = "hir.eq"
    FORM: ClassVar = Form((REF, REF), (i1,))


@irdl_op_definition
class NeOp(PureOp):
    """Whether two references differ."""

    name = "hir.ne"
    FORM: ClassVar = Form((REF, REF), (i1,))


class Division(PureOp):
    FORM: ClassVar = Form((T, T, TOKENS[Fact.NONZERO]), (T,))

    def verify_(self) -> None:
        super().verify_()
        if self.results[0].type not in (i32, i64):
            raise VerifyException(f"{self.name} is defined on i32 and i64")


@irdl_op_definition
class DivOp(Division):
    """Java's integer division, in which `MIN / -1` is `MIN`: `hir.div %a, %b, %nonzero : i32`."""

    name = "hir.div"


@irdl_op_definition
class RemOp(Division):
    """Java's integer remainder, in which `MIN % -1` is 0."""

    name = "hir.rem"


@irdl_op_definition
class ToIntegerOp(PureOp):
    """A float as an integer: rounded toward zero, saturated, and 0 for a NaN."""

    name = "hir.to_integer"
    FORM: ClassVar = Form((T,), (U,))

    def verify_(self) -> None:
        super().verify_()
        source, result = self.operands[0].type, self.results[0].type
        if not isinstance(source, Float32Type | Float64Type) or result not in (i32, i64):
            raise VerifyException(f"{self.name} takes f32 or f64 to i32 or i64")


@irdl_op_definition
class ArrayLengthOp(PureOp):
    """The length of an array."""

    name = "hir.array_length"
    FORM: ClassVar = Form((REF, NONNULL), (i32,))


@irdl_op_definition
class ClassOfOp(PureOp):
    """The `Class` object of an object."""

    name = "hir.class_of"
    FORM: ClassVar = Form((REF, NONNULL), (REF,))


@irdl_op_definition
class InstanceOfOp(PureOp):
    """Whether a reference is to an instance of a class. Null is not."""

    name = "hir.instance_of"
    FORM: ClassVar = Form((REF,), (i1,), subject=True)


@irdl_op_definition
class CastOp(PureOp):
    """The same reference, now known to be null or of a class: `hir.cast "A" %object, %token`.

    What needs the class uses the result, and so cannot move above the check.
    """

    name = "hir.cast"
    FORM: ClassVar = Form((REF, TOKENS[Fact.CAST]), (REF,), subject=True)


@irdl_op_definition
class ProvenOp(Op):
    """The token of a check that cannot fail here. It has the check's subject and operands.

    It stays under the branches that prove it.
    """

    name = "hir.proven"
    FORM: ClassVar = Form(None)
    traits = traits_def(NoMemoryEffect())

    def verify_(self) -> None:
        super().verify_()
        if [type(result.type) for result in self.results] != [TokenType]:
            raise VerifyException(f"{self.name} gives one token")


@irdl_op_definition
class BaseOp(PureOp):
    """The base of an object's fields or elements."""

    name = "hir.base"
    FORM: ClassVar = Form((REF,), (BASE,))


@irdl_op_definition
class FieldAddressOp(PureOp):
    """The address of an instance field: `hir.field_address "A.count:I" %base`."""

    name = "hir.field_address"
    FORM: ClassVar = Form((BASE,), (ADDRESS,), subject=True)


@irdl_op_definition
class StaticAddressOp(PureOp):
    """The address of a static field."""

    name = "hir.static_address"
    FORM: ClassVar = Form((), (ADDRESS,), subject=True)


@irdl_op_definition
class ElementAddressOp(PureOp):
    """The address of an array's element: `hir.element_address "[I" %base, %index`.

    `[L` stands for every array of references, and `[B` for booleans as well as bytes.
    """

    name = "hir.element_address"
    FORM: ClassVar = Form((BASE, i32), (ADDRESS,), subject=True)


class Access(Op):
    """Its operands start with an address and a token. Its subject is the address's."""

    @property
    def address(self) -> SSAValue:
        return self.operands[0]

    @property
    def token(self) -> SSAValue:
        return self.operands[1]

    def verify_(self) -> None:
        super().verify_()
        operands = self.own_operands
        if (
            len(operands) < 2
            or operands[0].type != ADDRESS
            or type(operands[1].type) is not TokenType
        ):
            raise VerifyException(f"{self.name} needs an address and the token of its check")


class Load(Access):
    FORM: ClassVar = Form((ADDRESS, U), (T,), subject=True)


class Store(Access):
    FORM: ClassVar = Form((ADDRESS, U, T), subject=True)

    @property
    def value(self) -> SSAValue:
        return self.operands[2]


@irdl_op_definition
class LoadOp(Load):
    """Reads a field or an element. Accesses with different subjects never overlap.

    The token is `nonnull` for a field, `initialized` for a static, and `bounds` for an element.
    """

    name = "hir.load"


@irdl_op_definition
class StoreOp(Store):
    """Writes a field, or an element of a primitive type: `hir.store "[I" %address, %token, %v`."""

    name = "hir.store"


@irdl_op_definition
class StoreReferenceOp(Store):
    """Writes an element of an array of references. It also takes the token of `hir.check_store`."""

    name = "hir.store_reference"
    FORM: ClassVar = Form((ADDRESS, TOKENS[Fact.BOUNDS], REF, TOKENS[Fact.STORE]), subject=True)


@irdl_op_definition
class VolatileLoadOp(Load):
    """Reads a volatile field. No access moves across it."""

    name = "hir.volatile_load"


@irdl_op_definition
class VolatileStoreOp(Store):
    """Writes a volatile field. No access moves across it."""

    name = "hir.volatile_store"


@irdl_op_definition
class MathOp(PureOp):
    """A native method whose result depends on its operands alone, such as `Math.sin`."""

    name = "hir.math"
    FORM: ClassVar = Form(None, subject=True, position=True)


@irdl_op_definition
class ArrayCopyOp(Op):
    """`System.arraycopy`, by the native method named, if nothing can go wrong; or else 0."""

    name = "hir.array_copy"
    FORM: ClassVar = Form((REF, i32, REF, i32, i32), (i32,), subject=True, position=True)


@irdl_op_definition
class MonitorEnterOp(Op):
    """Locks an object. No access moves across it."""

    name = "hir.monitor_enter"
    FORM: ClassVar = Form((REF, NONNULL), position=True)


@irdl_op_definition
class MonitorExitOp(Op):
    """Unlocks an object. If the thread does not hold the lock, the exception leaves the method."""

    name = "hir.monitor_exit"
    FORM: ClassVar = Form((REF, NONNULL), position=True)
