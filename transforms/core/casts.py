"""The casts that join what is lowered to what is not yet, so that ops can go in any order.

Most are between a type and its lowered form. A ranked `memref` is also *packed* from the parts of
its `Buffer`, and *unpacked* into them, so no descriptor is built unless something needs one.
"""

from typing import cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import MemRefType, UnrealizedConversionCastOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from ...dialects.core.llvm import INTRINSIC_OPS, CarriedOp
from ...dialects.ext import build
from ...dialects.interfaces import integer_of
from ...ir import create, is_unused, links, operands_of, users_of
from ...rewriting import Pattern, Rewriter, current_rewriter
from ..ext.emitter import PatternEmitter
from ..ssa.edit.edges import pruned_cfg
from .buffers import Buffer, part_types
from .types import lower_type

_BEYOND_THE_MIDDLE_LEVEL = (CarriedOp, *INTRINSIC_OPS)


def is_low(op: Operation) -> bool:
    """Whether `op` is of the middle level. MLIR's `llvm` dialect has more than that."""
    return op.name.startswith(("llvm.", "ext.")) and not isinstance(op, _BEYOND_THE_MIDDLE_LEVEL)


def lowered(emit: build.Emitter, value: SSAValue) -> SSAValue:
    """What stands for `value` in the lowered type."""
    source = _before_casts(value)
    return retyped(emit, source, lower_type(source.type))


def known_integer(value: SSAValue) -> int | None:
    """The value of a constant, whether it is lowered yet or not."""
    return integer_of(_before_casts(value))


def stand_in(emit: build.Emitter, old: SSAValue, new: SSAValue) -> SSAValue:
    """What the users of `old` can take in its place."""
    named = operands_of(packing)[1] if (packing := _pack_of(new)) else new
    named.name_hint = named.name_hint or old.name_hint
    return new if old.first_use is None else retyped(emit, new, old.type)


def retyped(emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    if value.type == type_:
        return value
    return emit(create(UnrealizedConversionCastOp, [value], [type_]))


def ranked_type(value: SSAValue) -> MemRefType[Attribute]:
    assert isinstance(value.type, MemRefType)
    return cast("MemRefType[Attribute]", value.type)


def pack(emit: build.Emitter, buffer: Buffer) -> SSAValue:
    """A value of the buffer's `memref` type."""
    return emit(create(UnrealizedConversionCastOp, buffer.parts(emit), [buffer.type]))


def unpack(emit: build.Emitter, value: SSAValue) -> Buffer:
    type_, source = ranked_type(value), _before_casts(value)
    if (packing := _pack_of(source)) and source.type == type_:
        return Buffer.of_parts(type_, operands_of(packing))
    parts = emit.insert(create(UnrealizedConversionCastOp, [value], part_types(type_))).results
    return Buffer.of_parts(type_, parts)


def _pack_of(value: SSAValue) -> Operation | None:
    if type(value) is OpResult and type(op := value.op) is UnrealizedConversionCastOp:
        return op if len(operands_of(op)) > len(op.results) else None
    return None


def keeps_value(op: Operation) -> bool:
    """Whether each operand of a cast is the same as its result, once both are lowered."""
    if len(operands := operands_of(op)) != len(op.results):
        return False
    return not keeps_only_address(op) if len(operands) == 1 else True


def keeps_only_address(op: Operation) -> bool:
    """Whether a cast is between a `memref` and a bare pointer, or between two `memref`s."""
    kinds = [type(each.type) for each in (*operands_of(op), *op.results)]
    return len(kinds) == 2 and MemRefType in kinds and llvm.LLVMStructType not in kinds


def is_lowerable(op: Operation) -> bool:
    """Whether a cast is of a kind that the patterns can remove."""
    if keeps_only_address(op):
        sides = (*op.operand_types, *op.result_types)
        return all(isinstance(each, MemRefType) or lower_type(each) == build.PTR for each in sides)
    for one, many in ((op.operands, op.results), (op.results, op.operands)):
        if len(one) == 1 < len(many) and isinstance(one[0].type, MemRefType):
            return part_types(ranked_type(one[0])) == [each.type for each in many]
    return [*map(lower_type, op.operand_types)] == [*map(lower_type, op.result_types)]


def _before_casts(value: SSAValue) -> SSAValue:
    while type(value) is OpResult and type(value.op) is UnrealizedConversionCastOp:
        if not keeps_value(value.op):
            break
        value = operands_of(value.op)[value.index]
    return value


def lower_arguments(block: Block) -> None:
    arguments, rewriter = list(block.args), current_rewriter()
    emit = PatternEmitter(block, before=block.first_op)
    for old in block.args:
        if (type_ := lower_type(old.type)) != old.type:
            arguments[old.index] = new = BlockArgument(type_, block, old.index)
            rewriter.replace_all_uses_with(old, stand_in(emit, old, new))
            rewriter.has_done_action = True
    links.set_block_arguments(block, arguments)


class LowerBlockArguments(Pattern):
    """Lowers the types of the arguments of a function's blocks."""

    roots = (llvm.FuncOp,)
    is_required = True

    def rewrite(self, op: llvm.FuncOp, rewriter: Rewriter) -> None:
        if op.body.first_block is not None:
            for block in pruned_cfg(op.body).blocks:
                lower_arguments(block)


class DropCast(Pattern):
    """Removes a cast once both its sides are lowered. Where a `memref` in parts meets one in a
    descriptor, it builds the one from the other."""

    roots = (UnrealizedConversionCastOp,)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        operands = operands_of(op)
        if is_unused(op):
            rewriter.erase(op)
            _erase_unused_casts([*operands], rewriter)
            return
        if len(operands) > len(op.results) or keeps_only_address(op):
            return  # A pack goes with its last user.
        sources = [_before_casts(each) for each in operands]
        users = (user for result in op.results for user in users_of(result))
        if not all(map(_is_final, sources)):
            return
        emit = PatternEmitter.ahead_of(op)
        if len(op.results) > len(sources):
            values = _parts(emit, ranked_type(op.operands[0]), sources[0])
        elif all(is_low(user) or type(user) is type(op) for user in users):
            if any(isinstance(each.type, MemRefType) for each in op.results):
                return  # What unpacks it needs the type, and takes this cast along.
            values = [_whole(emit, each) for each in sources]
        else:
            return
        rewriter.replace(op, (), values)
        _erase_unused_casts([*operands], rewriter)


def _erase_unused_casts(values: list[SSAValue], rewriter: Rewriter) -> None:
    while values:
        op = values.pop().owner
        if type(op) is UnrealizedConversionCastOp and op.parent is not None and is_unused(op):
            values += operands_of(op)
            rewriter.erase(op)


def _whole(emit: build.Emitter, source: SSAValue) -> SSAValue:
    return unpack(emit, source).descriptor(emit) if _pack_of(source) else source


def _parts(emit: build.Emitter, type_: MemRefType[Attribute], source: SSAValue) -> list[SSAValue]:
    if (packing := _pack_of(source)) and source.type == type_:
        return [*operands_of(packing)]
    return Buffer.of_descriptor(emit, type_, _whole(emit, source)).parts(emit)


def _is_final(value: SSAValue) -> bool:
    if (type(value) is OpResult and is_low(value.op)) or _pack_of(value):
        return True
    return value.type == lower_type(value.type)
