"""The functions, calls and globals of xDSL's `llvm` dialect."""

from collections.abc import Callable, Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import (
    AnyFloat,
    ArrayAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    UnitAttr,
    i8,
)
from xdsl.ir import Attribute, Operation, SSAValue

from ..control import EXIT, Exit, dense_sizes
from ..effects import BARRIER, PURE, READS, Effects
from ..layout import size_of
from ..registry import Interface
from ..symbols import CALL, FUNCTION, GLOBAL, Call, Function, Global
from ..values import constant_of, number_in

_INTERNAL = ("internal", "private")
_FINAL = (*_INTERNAL, "external", "linkonce_odr", "weak_odr", "available_externally")
_COPIED_PARAMETER = ("llvm.byval", "llvm.inalloca", "llvm.preallocated")

DECLARED_EFFECTS = {
    "none": PURE,
    "reads_arguments": READS,
    "reads_arguments_and_io": Effects(reads=True, observable=True),
    "io": Effects(observable=True),
    "arguments_and_io": BARRIER,
}
"""The values of a declaration's `lowerdeck.effects` attribute."""

INITIALISER = Interface[Callable[..., int | float | None]]()
"""Keyed by the class of a global's value: `(attribute, offset, type)` gives the number there."""


def _linkage(op: Operation) -> str:
    linkage = op.properties["linkage"]
    assert isinstance(linkage, llvm.LinkageAttr)
    return linkage.linkage.data


def _kept_entries(op: Operation, kept: Sequence[int], keep_results: bool) -> None:
    for table in (op.properties, op.attributes):
        if isinstance(entries := table.get("arg_attrs"), ArrayAttr):
            table["arg_attrs"] = ArrayAttr(entries.data[index] for index in kept)
        if not keep_results:
            table.pop("res_attrs", None)


class LLVMFunction(Function):
    def is_internal(self, op: Operation) -> bool:
        return _linkage(op) in _INTERNAL

    def is_final(self, op: Operation) -> bool:
        return super().is_final(op) and _linkage(op) in _FINAL

    def can_inline(self, op: Operation) -> bool:
        return "no_inline" not in op.properties and "optimize_none" not in op.properties

    def passes_by_value(self, op: Operation) -> bool:
        assert isinstance(op, llvm.FuncOp)
        return not op.function_type.is_variadic and not any(
            name in entry.data for entry in op.arg_attrs or () for name in _COPIED_PARAMETER
        )

    def update_signature(self, op: Operation, kept: Sequence[int], keep_results: bool) -> None:
        assert isinstance(op, llvm.FuncOp)
        old = op.function_type
        inputs = [old.inputs.data[index] for index in kept]
        op.function_type = llvm.LLVMFunctionType(inputs, old.output if keep_results else None)
        _kept_entries(op, kept, keep_results)

    def declared_effects(self, op: Operation) -> Effects | None:
        name = op.attributes.get("lowerdeck.effects")
        return DECLARED_EFFECTS.get(name.data) if isinstance(name, StringAttr) else None


class LLVMCall(Call):
    def arguments(self, op: Operation) -> Sequence[SSAValue]:
        return [*op._operands][0 if "callee" in op.properties else 1 :]

    def pointer(self, op: Operation) -> SSAValue | None:
        return None if "callee" in op.properties else op.operands[0]

    def rebuilt(
        self, op: Operation, callee: str, kept: Sequence[int], keep_results: bool
    ) -> Operation:
        arguments = self.arguments(op)
        properties = op.properties | {
            "callee": SymbolRefAttr(callee),
            "operandSegmentSizes": dense_sizes((len(kept), 0)),
        }
        signature = properties.get("var_callee_type")
        if isinstance(signature, llvm.LLVMFunctionType) and not signature.is_variadic:
            del properties["var_callee_type"]
        call = type(op).create(
            operands=[arguments[index] for index in kept],
            result_types=op.result_types if keep_results else (),
            properties=properties,
            attributes=op.attributes,
            location=op.location,
        )
        _kept_entries(call, kept, keep_results)
        return call


class _Global(Global):
    def is_internal(self, op: Operation) -> bool:
        return _linkage(op) in _INTERNAL and "section" not in op.properties

    def is_final(self, op: Operation) -> bool:
        defined = "value" in op.properties or super().is_final(op)
        return defined and _linkage(op) in _FINAL

    def value_type(self, op: Operation) -> Attribute:
        return op.properties["global_type"]

    def is_constant(self, op: Operation) -> bool:
        return "constant" in op.properties

    def make_constant(self, op: Operation) -> None:
        if "thread_local_" not in op.properties:
            op.properties["constant"] = UnitAttr()

    def initial_value(self, op: Operation, offset: int, type_: Attribute) -> int | float | None:
        size, whole = size_of(type_), size_of(self.value_type(op))
        if not self.is_final(op) or not size or not whole or not 0 <= offset <= whole - size:
            return None
        if (value := op.properties.get("value")) is not None:
            read = INITIALISER[type(value)]
            return None if read is None else read(value, offset, type_)
        last = op.regions[0].blocks[0].last_op
        if last is None or EXIT[type(last)] is not Exit.RETURN or len(last.operands) != 1:
            return None
        (returned,) = last.operands
        if isinstance(returned.owner, llvm.ZeroOp):
            return 0.0 if isinstance(type_, AnyFloat) else 0
        return constant_of(returned) if returned.type == type_ else None


def _scalar_at(value: IntegerAttr | FloatAttr, offset: int, type_: Attribute) -> int | float | None:
    return number_in(value) if offset == 0 and value.type == type_ else None


def _element_at(
    value: DenseIntOrFPElementsAttr, offset: int, type_: Attribute
) -> int | float | None:
    element = value.get_element_type()
    size = size_of(element)
    if element != type_ or not size or offset % size or offset + size > len(value.data.data):
        return None
    return element.unpack(value.data.data[offset : offset + size], 1)[0]  # pyright: ignore


def _character_at(value: StringAttr, offset: int, type_: Attribute) -> int | None:
    if type_ != i8 or not value.data.isascii() or offset >= len(value.data):
        return None
    return ord(value.data[offset])


FUNCTION.register(LLVMFunction(), llvm.FuncOp)
CALL.register(LLVMCall(), llvm.CallOp)
GLOBAL.register(_Global(), llvm.GlobalOp)
INITIALISER.register(_scalar_at, IntegerAttr, FloatAttr)
INITIALISER.register(_element_at, DenseIntOrFPElementsAttr)
INITIALISER.register(_character_at, StringAttr)
