"""The LLVM instructions that xDSL's `llvm` dialect lacks."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import ClassVar

from xdsl.dialects.builtin import (
    AnyFloatConstr,
    BytesAttr,
    DenseArrayBase,
    IntegerType,
    SymbolRefAttr,
    UnitAttr,
    i8,
    i32,
    i64,
)
from xdsl.dialects.llvm import LLVMPointerType
from xdsl.ir import Attribute, Block, SSAValue
from xdsl.irdl import (
    AnyAttr,
    IRDLOperation,
    VarConstraint,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_successor_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, MemoryReadEffect, MemoryWriteEffect, Pure
from xdsl.utils.exceptions import VerifyException

from ...ir import initialize
from ..canonicalization import HasCanonicalForms
from ..definition import op_definition
from ..interfaces.control import dense_sizes
from .lanes import or_vector


class _Conversion(IRDLOperation):
    traits = traits_def(Pure(), HasCanonicalForms())
    assembly_format = "$arg attr-dict `:` type($arg) `to` type($result)"

    def __init__(self, arg: SSAValue, result_type: Attribute) -> None:
        super().__init__(operands=[arg], result_types=[result_type])


@op_definition
class FPToSIOp(_Conversion):
    """A float as a signed integer, rounded toward zero. Out of range, the result is any value."""

    name = "ext.fptosi"

    arg = operand_def(or_vector(AnyFloatConstr))
    result = result_def(or_vector(IntegerType))


@op_definition
class FPToUIOp(_Conversion):
    """A float as an unsigned integer, rounded toward zero. Out of range, it is any value."""

    name = "ext.fptoui"

    arg = operand_def(or_vector(AnyFloatConstr))
    result = result_def(or_vector(IntegerType))


@op_definition
class UIToFPOp(_Conversion):
    """An unsigned integer as the nearest float."""

    name = "ext.uitofp"

    arg = operand_def(or_vector(IntegerType))
    result = result_def(or_vector(AnyFloatConstr))


@op_definition
class FreezeOp(IRDLOperation):
    """Its operand, as one value that all uses agree on: no promise, such as `nsw`, reaches past."""

    name = "ext.freeze"

    T: ClassVar = VarConstraint("T", AnyAttr())
    arg = operand_def(T)
    result = result_def(T)
    traits = traits_def(Pure(), HasCanonicalForms())
    assembly_format = "$arg attr-dict `:` type($result)"

    def __init__(self, arg: SSAValue) -> None:
        super().__init__(operands=[arg], result_types=[arg.type])


@op_definition
class ObjectSizeOp(IRDLOperation):
    """At least the bytes from a pointer to the end of its object. All ones if that is unknown.

    Only with `dynamic` may the answer be worked out as the program runs.
    """

    name = "ext.object_size"

    ptr = operand_def(LLVMPointerType())
    result = result_def(i64)
    dynamic = opt_prop_def(UnitAttr)
    traits = traits_def(Pure())
    assembly_format = "(`dynamic` $dynamic^)? $ptr attr-dict"

    def __init__(self, ptr: SSAValue, dynamic: bool = False) -> None:
        properties = {"dynamic": UnitAttr() if dynamic else None}
        super().__init__(operands=[ptr], result_types=[i64], properties=properties)


def print_edge(printer: Printer, target: Block, values: Sequence[SSAValue]) -> None:
    """As `^target(%a, %b : i32, i64)`."""
    printer.print_block_name(target)
    if values:
        with printer.in_parens():
            printer.print_list(values, printer.print_ssa_value)
            printer.print_string(" : ")
            printer.print_list([value.type for value in values], printer.print_attribute)


def parse_edge(parser: Parser) -> tuple[Block, Sequence[SSAValue]]:
    target = parser.parse_successor()
    if not parser.parse_optional_punctuation("("):
        return target, ()
    bare = parser.Delimiter.NONE
    values = parser.parse_comma_separated_list(bare, parser.parse_unresolved_operand)
    parser.parse_punctuation(":")
    types = parser.parse_comma_separated_list(bare, parser.parse_type)
    parser.parse_punctuation(")")
    return target, parser.resolve_operands(values, types, parser.pos)


def _case_values(cases: Sequence[int]) -> DenseArrayBase:
    if max(cases, default=0) >= 1 << 63:  # Wrapping each is slow.
        return DenseArrayBase.from_list(i64, cases)
    return DenseArrayBase(i64, BytesAttr(i64.pack(cases)))


@op_definition
class SwitchOp(IRDLOperation):
    """Branch on an integer: `ext.switch %x : i32, ^default [1: ^one(%y : i32), -2: ^other]`.

    The default is successor 0. Case values are distinct, and signed as constants are.
    """

    name = "ext.switch"

    value = operand_def(IntegerType)
    arguments = var_operand_def()
    targets = var_successor_def()
    case_values = prop_def(DenseArrayBase.constr(i64))
    argument_counts = prop_def(DenseArrayBase.constr(i32))
    traits = traits_def(IsTerminator())

    def __init__(
        self,
        value: SSAValue,
        cases: Sequence[int],
        targets: Sequence[Block],
        arguments: Sequence[Sequence[SSAValue]] | None = None,
    ) -> None:
        """`targets` and `arguments` have the default first, then one for each of `cases`."""
        arguments = [()] * len(targets) if arguments is None else arguments
        properties = {
            "case_values": _case_values(cases),
            "argument_counts": dense_sizes(tuple(map(len, arguments))),
        }
        operands = [value, *(each for group in arguments for each in group)]
        initialize(self, operands, properties=properties, successors=targets)

    @property
    def cases(self) -> tuple[int, ...]:
        """The value that leads to each successor after the default."""
        return tuple(memoryview(self.case_values.data.data).cast("q"))

    def successor_arguments(self) -> list[Sequence[SSAValue]]:
        operands = tuple(self.operands)
        bounds = list(accumulate(self.argument_counts.get_values(), initial=1))
        return [operands[start:end] for start, end in pairwise(bounds)]

    def verify_(self) -> None:
        cases, counts = self.cases, self.argument_counts.get_values()
        if not len(cases) + 1 == len(counts) == len(self.successors):
            raise VerifyException("a switch needs a default and one successor for each case")
        if sum(counts) != len(self.arguments) or min(counts) < 0:
            raise VerifyException("the argument counts do not match the operands")
        if len(set(cases)) != len(cases):
            raise VerifyException("a case value appears twice")
        type_ = self.value.type
        assert isinstance(type_, IntegerType)
        limit = 1 << (type_.width.data - 1)
        if any(not -limit <= case < limit for case in cases):
            raise VerifyException(f"a case value is no signed {type_}")

    def print(self, printer: Printer) -> None:
        arguments = self.successor_arguments()
        printer.print_string(" ")
        printer.print_ssa_value(self.value)
        printer.print_string(f" : {self.value.type}, ")
        print_edge(printer, self.successors[0], arguments[0])
        printer.print_string(" [")
        for index, case in enumerate(self.cases):
            printer.print_string(f", {case}: " if index else f"{case}: ")
            print_edge(printer, self.successors[index + 1], arguments[index + 1])
        printer.print_string("]")
        printer.print_op_attributes(self.attributes)

    @classmethod
    def parse(cls, parser: Parser) -> "SwitchOp":
        targets: list[Block] = []
        arguments: list[Sequence[SSAValue]] = []

        def add_edge() -> None:
            target, values = parse_edge(parser)
            targets.append(target)
            arguments.append(values)

        def parse_case() -> int:
            start = parser.pos
            if (case := parser.parse_integer()) not in range(-(1 << 63), 1 << 64):
                parser.raise_error("a case value must fit 64 bits", start, parser.pos)
            parser.parse_punctuation(":")
            add_edge()
            return case

        operand = parser.parse_unresolved_operand()
        parser.parse_punctuation(":")
        value = parser.resolve_operand(operand, parser.parse_type())
        parser.parse_punctuation(",")
        add_edge()
        cases = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, parse_case)
        op = cls(value, cases, targets, arguments)
        op.attributes |= parser.parse_optional_attr_dict()
        return op


@op_definition
class VolatileLoadOp(IRDLOperation):
    """A load that happens exactly once, in order with other volatile accesses and calls."""

    name = "ext.volatile_load"

    ptr = operand_def(LLVMPointerType)
    result = result_def()
    assembly_format = "$ptr attr-dict `:` type($ptr) `->` type($result)"

    def __init__(self, ptr: SSAValue, result_type: Attribute) -> None:
        super().__init__(operands=[ptr], result_types=[result_type])


@op_definition
class VolatileStoreOp(IRDLOperation):
    """A store that happens exactly once, in order with other volatile accesses and calls."""

    name = "ext.volatile_store"

    value = operand_def()
    ptr = operand_def(LLVMPointerType)
    assembly_format = "$value `,` $ptr attr-dict `:` type($value) `,` type($ptr)"

    def __init__(self, value: SSAValue, ptr: SSAValue) -> None:
        super().__init__(operands=[value, ptr])


@op_definition
class BarrierOp(IRDLOperation):
    """Empty inline assembly: it emits nothing, but may read and write all that a call could."""

    name = "ext.barrier"

    args = var_operand_def()
    assembly_format = "(`(` $args^ `:` type($args) `)`)? attr-dict"

    def __init__(self, *args: SSAValue) -> None:
        super().__init__(operands=[args])


_POINTER = LLVMPointerType()


@op_definition
class MemMoveOp(IRDLOperation):
    """Copy a variable number of bytes. With `disjoint`, the two ranges do not overlap."""

    name = "ext.memmove"

    destination = operand_def(_POINTER)
    source = operand_def(_POINTER)
    length = operand_def(i64)
    disjoint = opt_prop_def(UnitAttr)
    traits = traits_def(MemoryReadEffect(), MemoryWriteEffect())
    assembly_format = "(`disjoint` $disjoint^)? $destination `,` $source `,` $length attr-dict"

    def __init__(
        self, destination: SSAValue, source: SSAValue, length: SSAValue, disjoint: bool = False
    ) -> None:
        properties = {"disjoint": UnitAttr() if disjoint else None}
        super().__init__(operands=[destination, source, length], properties=properties)


@op_definition
class MemSetOp(IRDLOperation):
    """Fill a variable number of bytes with one value."""

    name = "ext.memset"

    destination = operand_def(_POINTER)
    value = operand_def(i8)
    length = operand_def(i64)
    traits = traits_def(MemoryWriteEffect())
    assembly_format = "$destination `,` $value `,` $length attr-dict"

    def __init__(self, destination: SSAValue, value: SSAValue, length: SSAValue) -> None:
        super().__init__(operands=[destination, value, length])


@op_definition
class VaStartOp(IRDLOperation):
    """Fill the CPU's `va_list` so that it names the function's variadic arguments."""

    name = "ext.va_start"

    va_list = operand_def(_POINTER)
    assembly_format = "$va_list attr-dict"

    def __init__(self, va_list: SSAValue) -> None:
        super().__init__(operands=[va_list])


@op_definition
class ThreadLocalOp(IRDLOperation):
    """The address of this thread's copy of a `thread_local` global."""

    name = "ext.thread_local"

    global_name = prop_def(SymbolRefAttr)
    result = result_def(_POINTER)
    traits = traits_def(Pure())
    assembly_format = "$global_name attr-dict"

    def __init__(self, name: str) -> None:
        super().__init__(result_types=[_POINTER], properties={"global_name": SymbolRefAttr(name)})
