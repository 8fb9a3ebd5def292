"""Ops that say more than LLVM's do, so that a back end need not find it out again."""

from enum import StrEnum
from typing import ClassVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    I64,
    Float32Type,
    Float64Type,
    IntegerAttr,
    IntegerType,
    f32,
    i32,
    i64,
)
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import Attribute, SpacedOpaqueSyntaxAttribute, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    VarConstraint,
    base,
    irdl_attr_definition,
    operand_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ..definition import op_definition
from .intrinsics import parse_application, print_application

_POINTER = llvm.LLVMPointerType()


class _View(IRDLOperation):
    """The same address, with the type of what lies there."""

    ptr = operand_def(_POINTER)
    result = result_def(_POINTER)
    elem_type = prop_def()
    traits = traits_def(Pure())
    assembly_format = "$ptr attr-dict `:` $elem_type"

    def __init__(self, ptr: SSAValue, elem_type: Attribute) -> None:
        super().__init__(
            operands=[ptr], result_types=[_POINTER], properties={"elem_type": elem_type}
        )


@op_definition
class GlobalFixOp(_View):
    """View a global with a flat initialiser as its declared array type. The address stays."""

    name = "ext.global_fix"

    def verify_(self) -> None:
        if not isinstance(self.ptr.owner, llvm.AddressOfOp):
            raise VerifyException("the operand must be the address of a global")
        if not isinstance(self.elem_type, llvm.LLVMArrayType):
            raise VerifyException(f"a global is viewed as an array, not as {self.elem_type}")


@op_definition
class NumP2CharPOp(_View):
    """View a pointer to `i32` or `f32` as a pointer to bytes. The address stays."""

    name = "ext.nump2charp"

    def verify_(self) -> None:
        if self.elem_type not in (i32, f32):
            raise VerifyException(f"the operand must point to i32 or f32, not {self.elem_type}")


class _FixedBytes(IRDLOperation):
    size = prop_def(IntegerAttr[I64])
    alignment = prop_def(IntegerAttr[I64])

    def __init__(self, pointers: list[SSAValue], size: int, alignment: int) -> None:
        properties = {"size": IntegerAttr(size, i64), "alignment": IntegerAttr(alignment, i64)}
        super().__init__(operands=pointers, properties=properties)

    @property
    def byte_count(self) -> int:
        return self.size.value.data

    def verify_(self) -> None:
        if self.byte_count <= 0:
            raise VerifyException("the number of bytes must be positive")
        if (alignment := self.alignment.value.data) <= 0 or alignment & (alignment - 1):
            raise VerifyException("the alignment must be a power of two")


@op_definition
class MemCpyOp(_FixedBytes):
    """Copy a constant number of bytes. The two ranges are disjoint or the same."""

    name = "ext.memcpy"

    destination = operand_def(_POINTER)
    source = operand_def(_POINTER)
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    assembly_format = "$destination `,` $source `,` $size `align` $alignment attr-dict"

    def __init__(
        self, destination: SSAValue, source: SSAValue, size: int, alignment: int = 1
    ) -> None:
        super().__init__([destination, source], size, alignment)


@op_definition
class MemClearOp(_FixedBytes):
    """Set a constant number of bytes to zero."""

    name = "ext.memclear"

    destination = operand_def(_POINTER)
    traits = traits_def(MemoryWriteEffect())
    assembly_format = "$destination `,` $size `align` $alignment attr-dict"

    def __init__(self, destination: SSAValue, size: int, alignment: int = 1) -> None:
        super().__init__([destination], size, alignment)


@op_definition
class MullOp(IRDLOperation):
    """Multiply by 1 + 2^k or 1 - 2^k, for k of 1 or more: one shifted add or subtract."""

    name = "ext.mull"

    T: ClassVar = VarConstraint("T", base(IntegerType))
    value = operand_def(T)
    result = result_def(T)
    factor = prop_def(IntegerAttr[I64])
    traits = traits_def(Pure())
    assembly_format = "$value `,` $factor attr-dict `:` type($result)"

    def __init__(self, value: SSAValue, factor: int) -> None:
        properties = {"factor": IntegerAttr(factor, i64)}
        super().__init__(operands=[value], result_types=[value.type], properties=properties)

    @staticmethod
    def accepts(factor: int, width: int) -> bool:
        power = abs(factor - 1)
        return 2 <= power < 1 << width and not power & (power - 1)

    @property
    def shift(self) -> int:
        """k: the result is `value + (value << k)`, or `value - (value << k)` if it `subtracts`."""
        return abs(self.factor.value.data - 1).bit_length() - 1

    @property
    def subtracts(self) -> bool:
        return self.factor.value.data < 0

    def verify_(self) -> None:
        type_ = self.result.type
        assert isinstance(type_, IntegerType)
        if not self.accepts(self.factor.value.data, type_.width.data):
            raise VerifyException(f"{self.factor.value.data} is not 1 + 2^k or 1 - 2^k in {type_}")


class MulForm(StrEnum):
    MADD = "madd"
    MSUB = "msub"
    MNEG = "mneg"


@irdl_attr_definition
class MulFormAttr(EnumAttribute[MulForm], SpacedOpaqueSyntaxAttribute):  # pyright: ignore[reportInvalidTypeArguments]
    name = "ext.mul_form"


@op_definition
class MulIntegratedOp(IRDLOperation):
    """A product with what follows: `madd a, b, c` is c + ab, `msub` is c - ab, `mneg a, b` is -ab.

    On floats, a back end may round once or twice.
    """

    name = "ext.mul_integrated"

    args = var_operand_def()
    result = result_def(IntegerType | Float32Type | Float64Type)
    kind = prop_def(MulFormAttr)
    traits = traits_def(Pure())

    def __init__(self, form: MulForm, *args: SSAValue) -> None:
        properties = {"kind": MulFormAttr(form)}
        super().__init__(operands=[args], result_types=[args[0].type], properties=properties)

    @property
    def form(self) -> MulForm:
        return self.kind.data

    def verify_(self) -> None:
        arity = 2 if self.form is MulForm.MNEG else 3
        if len(self.args) != arity or any(arg.type != self.result.type for arg in self.args):
            raise VerifyException(f"{self.form} takes {arity} of its result's type")

    def print(self, printer: Printer) -> None:
        print_application(printer, self, self.form)

    @classmethod
    def parse(cls, parser: Parser) -> "MulIntegratedOp":
        return parse_application(parser, cls, MulFormAttr(MulFormAttr.parse_parameter(parser)))
