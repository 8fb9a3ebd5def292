"""How `f16` and `bf16` are held within a function, and passed between functions."""

from collections.abc import Iterator

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, FloatAttr, f32, i16, i32, i64
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ....dialects.ext import abi, build, layout
from ....dialects.ext.expressions import Expression
from ....dialects.ext.lanes import Half, bits_of, is_vector, with_lanes
from ....ir import links
from ....rewriting import Pattern, Rewriter
from ..emitter import PatternEmitter

HALF_OFFSETS = "ext.half_offsets"
"""Beside `ext.c_result`: where the `i16` fields lie that C knows as floats."""
BOX = 0xFFFF0000
"""RISC-V wants ones above a narrow float in a register. The other CPUs ignore those bits."""


def holds_half(type_: Attribute) -> bool:
    if isinstance(type_, llvm.LLVMFunctionType):
        return any(map(holds_half, (*type_.inputs, type_.output)))
    if isinstance(type_, llvm.LLVMStructType):
        return any(map(holds_half, type_.types))
    if isinstance(type_, llvm.LLVMArrayType):
        return holds_half(type_.type)
    return isinstance(type_.element_type if is_vector(type_) else type_, Half)


def _mapped(type_: Attribute, scalar: Attribute) -> Attribute:
    """With `scalar` for each half. The lanes of a vector are boxed by no ABI."""
    if not holds_half(type_):
        return type_
    if isinstance(type_, llvm.LLVMFunctionType):
        inputs = [_mapped(each, scalar) for each in type_.inputs]
        return llvm.LLVMFunctionType(inputs, _mapped(type_.output, scalar), type_.is_variadic)
    if isinstance(type_, llvm.LLVMStructType):
        fields = ArrayAttr(_mapped(each, scalar) for each in type_.types)
        return llvm.LLVMStructType(type_.struct_name, fields)
    if isinstance(type_, llvm.LLVMArrayType):
        return llvm.LLVMArrayType(type_.size, _mapped(type_.type, scalar))
    return with_lanes(type_, i16) if is_vector(type_) else scalar


def _converted(emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    """Puts each half into its box, or takes it out, as `type_` requires."""
    if value.type == type_:
        return value
    if count := layout.member_count(type_):
        whole = emit(build.undef(type_))
        for at in range(count):
            member = emit(build.extract(value, [at]))
            member = _converted(emit, member, layout.member_type(type_, at))
            whole = emit(build.insert(whole, member, [at]))
        return whole
    if is_vector(type_):
        return emit.bitcast(value, type_)
    bits = Expression(emit, value).bits
    return (bits.resize(i32) | BOX if type_ == f32 else bits.resize(i16)).reinterpret(type_).value


def _offsets(type_: Attribute, start: int = 0) -> Iterator[int]:
    if isinstance(type_, Half):
        yield start
    for at in range(layout.member_count(type_) if holds_half(type_) else 0):
        offset, _ = layout.offset_at(type_, [0, at])
        yield from _offsets(layout.member_type(type_, at), start + offset)


def _output(op: Operation, type_: Attribute) -> Attribute:
    """C's struct keeps its layout, and `ext-return-structs` is told where its halves are."""
    if abi.C_RESULT not in op.attributes or not holds_half(type_):
        return _mapped(type_, f32)
    op.attributes[HALF_OFFSETS] = DenseArrayBase.from_list(i64, list(_offsets(type_)))
    return _mapped(type_, i16)


class BoxParameters(Pattern):
    """A function takes and returns each half in an `f32`."""

    roots = (llvm.FuncOp,)
    is_required = True

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        if not holds_half(old := op.function_type):
            return
        inputs, output = [_mapped(each, f32) for each in old.inputs], _output(op, old.output)
        op.function_type = llvm.LLVMFunctionType(inputs, output, old.is_variadic)
        rewriter.notify_op_modified(op)
        if (entry := op.body.first_block) is None:
            return
        emit, arguments = PatternEmitter(entry, before=entry.first_op), list(entry.args)
        for at, (before, type_) in enumerate(zip(entry.args, inputs, strict=True)):
            if before.type != type_:
                arguments[at] = BlockArgument(type_, entry, at)
                rewriter.replace_all_uses_with(before, _converted(emit, arguments[at], before.type))
        links.set_block_arguments(entry, arguments)
        for exit_ in (block.last_op for block in op.body.blocks):
            if isinstance(exit_, llvm.ReturnOp) and exit_.arg and exit_.arg.type != output:
                value = _converted(PatternEmitter.ahead_of(exit_), exit_.arg, output)
                rewriter.replace(exit_, build.ret(value))


class BoxArguments(Pattern):
    """A call passes and receives each half in an `f32`."""

    roots = (llvm.CallOp,)
    is_required = True

    def rewrite(self, op: llvm.CallOp, rewriter: Rewriter) -> None:
        if not any(map(holds_half, (*op.operand_types, *op.result_types))):
            return
        emit, properties = PatternEmitter.ahead_of(op), dict(op.properties)
        if op.var_callee_type is not None:
            properties["var_callee_type"] = _mapped(op.var_callee_type, f32)
        call = llvm.CallOp.create(
            operands=[_converted(emit, each, _mapped(each.type, f32)) for each in op.operands],
            result_types=[_output(op, each) for each in op.result_types],
            properties=properties,
            attributes=op.attributes,
        )
        results = zip(emit.insert(call).results, op.result_types, strict=True)
        rewriter.replace(op, (), [_converted(emit, *each) for each in results])


class CarryAsBits(Pattern):
    """Each half that is left, which nothing computes with, becomes an `i16`."""

    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if isinstance(op, llvm.ConstantOp) and holds_half(type_ := op.result.type):
            if isinstance(op.value, FloatAttr):
                rewriter.replace(op, build.constant(bits_of(op.value.value.data, type_), i16))
                return
        arguments = [
            each for region in op.regions for block in region.blocks for each in block.args
        ]
        for value in (*op.results, *arguments):
            if holds_half(value.type):
                rewriter.replace_value_with_new_type(value, _mapped(value.type, i16))


class DropIdleBitcast(Pattern):
    """Removes a bitcast of a value to its own type."""

    roots = (llvm.BitcastOp,)
    is_required = True

    def rewrite(self, op: llvm.BitcastOp, rewriter: Rewriter) -> None:
        if op.arg.type == op.result.type:
            rewriter.replace(op, (), [op.arg])


BOXING = (BoxParameters, BoxArguments)
