"""Atomic accesses and fences, as in LLVM. Each is aligned to its size, and seen by every thread."""

from enum import StrEnum
from typing import ClassVar

from xdsl.dialects.builtin import AnyFloat, IntegerAttr, UnitAttr, f32, f64, i8, i16, i32, i64
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, Operation, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    VarConstraint,
    irdl_attr_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
)
from xdsl.utils.exceptions import VerifyException

from ..definition import op_definition

ATOMIC_TYPES = (i8, i16, i32, i64, f32, f64, LLVMPointerType())


class Ordering(StrEnum):
    MONOTONIC = "monotonic"
    ACQUIRE = "acquire"
    RELEASE = "release"
    ACQ_REL = "acq_rel"
    SEQ_CST = "seq_cst"

    @property
    def acquires(self) -> bool:
        """No later access may happen before it."""
        return self not in (Ordering.MONOTONIC, Ordering.RELEASE)

    @property
    def releases(self) -> bool:
        """No earlier access may happen after it."""
        return self not in (Ordering.MONOTONIC, Ordering.ACQUIRE)


def covering(on_success: Ordering, on_failure: Ordering) -> Ordering:
    """One ordering for both outcomes of a compare-and-exchange."""
    if on_failure is Ordering.SEQ_CST:
        return on_failure
    if on_failure.acquires and not on_success.acquires:
        return Ordering.ACQ_REL if on_success.releases else Ordering.ACQUIRE
    return on_success


class Update(StrEnum):
    """LLVM's operations of `atomicrmw`."""

    XCHG = "xchg"
    ADD = "add"
    SUB = "sub"
    AND = "and"
    NAND = "nand"
    OR = "or"
    XOR = "xor"
    MAX = "max"
    MIN = "min"
    UMAX = "umax"
    UMIN = "umin"
    UINC_WRAP = "uinc_wrap"
    UDEC_WRAP = "udec_wrap"
    USUB_COND = "usub_cond"
    USUB_SAT = "usub_sat"
    FADD = "fadd"
    FSUB = "fsub"
    FMAX = "fmax"
    FMIN = "fmin"
    FMAXIMUM = "fmaximum"
    FMINIMUM = "fminimum"

    def accepts(self, type_: Attribute) -> bool:
        if self is Update.XCHG:
            return True
        is_float = isinstance(type_, AnyFloat)
        return not isinstance(type_, LLVMPointerType) and is_float == self.startswith("f")


@irdl_attr_definition
class OrderingAttr(EnumAttribute[Ordering], SpacedOpaqueSyntaxAttribute):  # pyright: ignore[reportInvalidTypeArguments]
    name = "ext.ordering"


@irdl_attr_definition
class UpdateAttr(EnumAttribute[Update], SpacedOpaqueSyntaxAttribute):  # pyright: ignore[reportInvalidTypeArguments]
    name = "ext.update"


_BY_NUMBER = {
    1: Ordering.MONOTONIC,  # `unordered`, which asks for less.
    2: Ordering.MONOTONIC,
    4: Ordering.ACQUIRE,
    5: Ordering.RELEASE,
    6: Ordering.ACQ_REL,
    7: Ordering.SEQ_CST,
}


def ordering_numbered(number: int) -> Ordering:
    """By its number in the `llvm` dialect."""
    return _BY_NUMBER.get(number, Ordering.SEQ_CST)


def ordering_of_access(op: Operation) -> Ordering | None:
    """That of an `llvm.load` or an `llvm.store`, if it is atomic."""
    number = op.properties.get("ordering")
    if not isinstance(number, IntegerAttr) or not number.value.data:
        return None
    return ordering_numbered(number.value.data)


class AtomicAccess(IRDLOperation):
    """Its first operand is the address. No pass of ours removes or merges one, so `volatile` only
    matters to `-t ll`."""

    ordering = prop_def(OrderingAttr)
    volatile = opt_prop_def(UnitAttr)

    def __init__(
        self,
        operands: list[SSAValue],
        results: list[Attribute],
        ordering: Ordering,
        **properties: Attribute,
    ) -> None:
        properties["ordering"] = OrderingAttr(ordering)
        super().__init__(operands=operands, result_types=results, properties=properties)

    @property
    def accessed_type(self) -> Attribute:
        return (self.results[0] if self.results else self.operands[-1]).type

    def verify_(self) -> None:
        if self.accessed_type not in ATOMIC_TYPES:
            raise VerifyException(f"an atomic access to {self.accessed_type} is not supported")


_START = "(`volatile` $volatile^)? $ordering $ptr"


@op_definition
class AtomicLoadOp(AtomicAccess):
    """Load a value in one step."""

    name = "ext.atomic_load"

    ptr = operand_def(LLVMPointerType())
    result = result_def()
    assembly_format = _START + " attr-dict `:` type($result)"

    def __init__(self, ptr: SSAValue, type_: Attribute, ordering: Ordering) -> None:
        super().__init__([ptr], [type_], ordering)


@op_definition
class AtomicStoreOp(AtomicAccess):
    """Store a value in one step."""

    name = "ext.atomic_store"

    ptr = operand_def(LLVMPointerType())
    value = operand_def()
    assembly_format = _START + " `,` $value attr-dict `:` type($value)"

    def __init__(self, ptr: SSAValue, value: SSAValue, ordering: Ordering) -> None:
        super().__init__([ptr, value], [], ordering)


@op_definition
class AtomicUpdateOp(AtomicAccess):
    """Combine what memory holds with a value, in one step, and give what it held."""

    name = "ext.atomic_update"

    T: ClassVar = VarConstraint("T", AnyAttr())
    ptr = operand_def(LLVMPointerType())
    value = operand_def(T)
    result = result_def(T)
    update = prop_def(UpdateAttr)
    assembly_format = "$update " + _START + " `,` $value attr-dict `:` type($result)"

    def __init__(self, update: Update, ptr: SSAValue, value: SSAValue, ordering: Ordering) -> None:
        super().__init__([ptr, value], [value.type], ordering, update=UpdateAttr(update))

    def verify_(self) -> None:
        super().verify_()
        if not self.update.data.accepts(self.result.type):
            raise VerifyException(f"there is no atomic '{self.update.data}' of {self.result.type}")


@op_definition
class CompareExchangeOp(AtomicAccess):
    """Store `desired` if memory holds `expected`, in one step, and give what it held."""

    name = "ext.compare_exchange"

    T: ClassVar = VarConstraint("T", AnyAttr())
    ptr = operand_def(LLVMPointerType())
    expected = operand_def(T)
    desired = operand_def(T)
    result = result_def(T)
    assembly_format = _START + " `,` $expected `,` $desired attr-dict `:` type($result)"

    def __init__(
        self, ptr: SSAValue, expected: SSAValue, desired: SSAValue, ordering: Ordering
    ) -> None:
        super().__init__([ptr, expected, desired], [expected.type], ordering)

    def verify_(self) -> None:
        super().verify_()
        if isinstance(self.result.type, AnyFloat):
            raise VerifyException("only integers and pointers are compared and exchanged")


@op_definition
class FenceOp(IRDLOperation):
    """Order the accesses before it and after it, as other threads see them."""

    name = "ext.fence"

    ordering = prop_def(OrderingAttr)
    assembly_format = "$ordering attr-dict"

    def __init__(self, ordering: Ordering) -> None:
        super().__init__(properties={"ordering": OrderingAttr(ordering)})


ATOMIC_OPS = (AtomicLoadOp, AtomicStoreOp, AtomicUpdateOp, CompareExchangeOp, FenceOp)
