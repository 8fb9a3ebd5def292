"""Exceptions as LLVM has them: a call with a second edge, which leads to a landing pad."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, StringAttr, SymbolRefAttr, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue
from xdsl.irdl import (
    IRDLOperation,
    operand_def,
    opt_prop_def,
    opt_result_def,
    prop_def,
    result_def,
    successor_def,
    traits_def,
    var_operand_def,
)
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import IsTerminator, Pure
from xdsl.utils.exceptions import VerifyException

from ...ir import create, operands_of
from ..definition import op_definition
from ..interfaces.control import dense_sizes, read_sizes
from .instructions import parse_edge, print_edge

NO_UNWIND = "ext.no_unwind"
"""On a function or a call: no exception leaves it."""

_POINTER = llvm.LLVMPointerType()
_ANY, _CLEANUP = StringAttr("any"), StringAttr("cleanup")
_CALLEE_PROPERTIES = ("callee", "var_callee_type")

TypeInfo = str | None
"""The symbol that describes a type of exception. None stands for every type."""
Clause = TypeInfo | tuple[TypeInfo, ...]
"""A type to catch; or a filter, which catches all but the types in it."""


def encode_type(type_: TypeInfo) -> Attribute:
    return _ANY if type_ is None else SymbolRefAttr(type_)


def decode_type(attribute: Attribute) -> TypeInfo:
    if isinstance(attribute, SymbolRefAttr):
        return attribute.root_reference.data
    if attribute != _ANY:
        raise VerifyException(f'a type of exception is a symbol or "any", not {attribute}')
    return None


@dataclass(frozen=True)
class Clauses:
    """Which exceptions enter a landing pad, written as `[@type, [@allowed], "any", "cleanup"]`."""

    tests: tuple[Clause, ...] = ()
    """The first that matches gives the pad its selector."""
    is_cleanup: bool = False
    """Any other exception enters too, with the selector zero."""

    @property
    def catches_all(self) -> bool:
        return None in self.tests or () in self.tests

    @property
    def types(self) -> list[TypeInfo]:
        groups = (test if isinstance(test, tuple) else (test,) for test in self.tests)
        return [type_ for group in groups for type_ in group]

    def inside(self, outer: Clauses) -> Clauses:
        """Those of a pad that goes on to the pad of `outer` instead of resuming."""
        if self.catches_all:
            return self
        tests = tuple(dict.fromkeys((*self.tests, *outer.tests)))
        return Clauses(tests, self.is_cleanup or outer.is_cleanup)

    def encode(self) -> ArrayAttr[Attribute]:
        tests = [
            ArrayAttr(map(encode_type, test)) if isinstance(test, tuple) else encode_type(test)
            for test in self.tests
        ]
        return ArrayAttr([*tests, _CLEANUP] if self.is_cleanup else tests)

    @staticmethod
    def decode(attribute: Attribute) -> Clauses:
        tests = tuple(
            tuple(map(decode_type, items_of(each))) if _is_array(each) else decode_type(each)
            for each in items_of(attribute)
            if each != _CLEANUP
        )
        return Clauses(tests, _CLEANUP in items_of(attribute))


def _is_array(attribute: Attribute) -> bool:
    return isinstance(attribute, ArrayAttr)


def items_of(attribute: Attribute) -> Sequence[Attribute]:
    if not _is_array(attribute):
        raise VerifyException(f"expected an array, not {attribute}")
    return cast("ArrayAttr[Attribute]", attribute).data


@op_definition
class InvokeOp(IRDLOperation):
    """A call that may throw: `%r = ext.invoke @f(%x) : (i32) -> i32 to ^next unwind ^pad`.

    Its result exists only along the first edge. Without a symbol, the first operand is the
    callee's address. A variadic callee's type follows `vararg`.
    """

    name = "ext.invoke"

    inputs = var_operand_def()
    result = opt_result_def()
    normal = successor_def()
    unwind = successor_def()
    callee = opt_prop_def(SymbolRefAttr)
    var_callee_type = opt_prop_def(llvm.LLVMFunctionType)
    argument_counts = prop_def(DenseArrayBase.constr(i32))
    traits = traits_def(IsTerminator())

    @staticmethod
    def of(
        call: Operation,
        normal: Block,
        unwind: Block,
        normal_arguments: Sequence[SSAValue] = (),
        unwind_arguments: Sequence[SSAValue] = (),
    ) -> InvokeOp:
        """The same call as an `llvm.call`, with these edges."""
        properties = {
            key: each for key, each in call.properties.items() if key in _CALLEE_PROPERTIES
        }
        properties["argument_counts"] = dense_sizes((len(normal_arguments), len(unwind_arguments)))
        return create(
            InvokeOp,
            operands=[*operands_of(call), *normal_arguments, *unwind_arguments],
            result_types=call.result_types,
            properties=properties,
            attributes=call.attributes,
            successors=[normal, unwind],
            location=call.location,
        )

    @property
    def call_operands(self) -> list[SSAValue]:
        """Those that an `llvm.call` would have."""
        operands = [*operands_of(self)]
        return operands[: len(operands) - sum(read_sizes(self.argument_counts))]

    @property
    def normal_arguments(self) -> list[SSAValue]:
        start = len(self.call_operands)
        return [*operands_of(self)][start : start + read_sizes(self.argument_counts)[0]]

    @property
    def unwind_arguments(self) -> list[SSAValue]:
        operands = [*operands_of(self)]
        return operands[len(operands) - read_sizes(self.argument_counts)[1] :]

    @property
    def landing_pad(self) -> LandingPadOp:
        for op in self.unwind.ops:
            if isinstance(op, LandingPadOp):
                return op
        raise VerifyException("the block that an invoke unwinds to needs an ext.landing_pad")

    def verify_(self) -> None:
        counts = read_sizes(self.argument_counts)
        if len(counts) != 2 or min(counts) < 0 or sum(counts) > len(self.inputs):
            raise VerifyException("the argument counts do not match the operands")
        if self.callee is None and [each.type for each in self.call_operands[:1]] != [_POINTER]:
            raise VerifyException("an invoke needs a symbol or a pointer to call")
        assert self.landing_pad

    def print(self, printer: Printer) -> None:
        operands = self.call_operands
        printer.print_string(" ")
        if self.callee is not None:
            printer.print_attribute(self.callee)
        with printer.in_parens():
            printer.print_list(operands, printer.print_ssa_value)
        if self.var_callee_type is not None:
            printer.print_string(f" vararg({self.var_callee_type})")
        printer.print_string(" : ")
        printer.print_function_type([each.type for each in operands], self.result_types)
        printer.print_string(" to ")
        print_edge(printer, self.normal, self.normal_arguments)
        printer.print_string(" unwind ")
        print_edge(printer, self.unwind, self.unwind_arguments)
        printer.print_op_attributes(self.attributes)

    @classmethod
    def parse(cls, parser: Parser) -> InvokeOp:
        properties: dict[str, Attribute] = {}
        if (name := parser.parse_optional_symbol_name()) is not None:
            properties["callee"] = SymbolRefAttr(name)
        names = parser.parse_op_args_list()
        if parser.parse_optional_keyword("vararg"):
            with parser.in_parens():
                properties["var_callee_type"] = parser.parse_type()
        parser.parse_punctuation(":")
        type_ = parser.parse_function_type()
        operands = parser.resolve_operands(names, type_.inputs.data, parser.pos)
        parser.parse_keyword("to")
        normal, normal_arguments = parse_edge(parser)
        parser.parse_keyword("unwind")
        unwind, unwind_arguments = parse_edge(parser)
        properties["argument_counts"] = dense_sizes((len(normal_arguments), len(unwind_arguments)))
        return cls.create(
            operands=[*operands, *normal_arguments, *unwind_arguments],
            result_types=type_.outputs.data,
            properties=properties,
            attributes=parser.parse_optional_attr_dict(),
            successors=[normal, unwind],
        )


@op_definition
class LandingPadOp(IRDLOperation):
    """Receives an exception: `%e, %selector = ext.landing_pad @personality [@type, "cleanup"]`.

    A clause is a type to catch, `"any"`, a list of the only types not to catch, or `"cleanup"`.
    The selector is the `ext.type_id` of the first type that matches, negative for a list, and zero
    for a cleanup. Only the second edges of invokes enter its block.
    """

    name = "ext.landing_pad"

    exception = result_def(_POINTER)
    selector = result_def(i32)
    personality = prop_def(SymbolRefAttr)
    listed = prop_def()
    assembly_format = "$personality $listed attr-dict"

    def __init__(self, personality: str, clauses: Clauses) -> None:
        properties = {"personality": SymbolRefAttr(personality), "listed": clauses.encode()}
        super().__init__(result_types=[_POINTER, i32], properties=properties)

    @property
    def clauses(self) -> Clauses:
        return Clauses.decode(self.listed)

    def verify_(self) -> None:
        if self.clauses == Clauses():
            raise VerifyException("a landing pad needs a clause")
        for use in self.parent.uses if self.parent else ():
            invoke = use.operation
            if not isinstance(invoke, InvokeOp) or use.index != 1 or invoke.landing_pad is not self:
                raise VerifyException("only an exception may lead to a landing pad, and to one")


@op_definition
class ResumeOp(IRDLOperation):
    """Lets the exception of a landing pad go on to the function's callers."""

    name = "ext.resume"

    exception = operand_def(_POINTER)
    selector = operand_def(i32)
    traits = traits_def(IsTerminator())
    assembly_format = "$exception `,` $selector attr-dict"

    def __init__(self, exception: SSAValue, selector: SSAValue) -> None:
        super().__init__(operands=[exception, selector])


@op_definition
class TypeIdOp(IRDLOperation):
    """The selector that this function's landing pads give when they catch a type."""

    name = "ext.type_id"

    result = result_def(i32)
    type_info = prop_def()
    traits = traits_def(Pure())
    assembly_format = "$type_info attr-dict"

    def __init__(self, type_: TypeInfo) -> None:
        super().__init__(result_types=[i32], properties={"type_info": encode_type(type_)})

    @property
    def caught(self) -> TypeInfo:
        return decode_type(self.type_info)

    def verify_(self) -> None:
        decode_type(self.type_info)


def invokes_in(function: Operation) -> list[InvokeOp]:
    ends = (block.last_op for block in function.regions[0].blocks)
    return [op for op in ends if type(op) is InvokeOp]
