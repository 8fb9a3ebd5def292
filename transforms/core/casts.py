"""The casts that join what is lowered to what is not yet, so that ops can go in any order."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnrealizedConversionCastOp
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from ...dialects.ext import build
from ...ir import links, users_of
from ...rewriting import Pattern, Rewriter, current_rewriter
from ..ext.emitter import PatternEmitter
from ..ssa.edit.edges import pruned_cfg
from .types import lower_type


def is_low(op: Operation) -> bool:
    return op.name.startswith(("llvm.", "ext."))


def lowered(emit: build.Emitter, value: SSAValue) -> SSAValue:
    """What stands for `value` in the lowered type."""
    source = _before_casts(value)
    return _cast(emit, source, lower_type(source.type))


def stand_in(emit: build.Emitter, old: SSAValue, new: SSAValue) -> SSAValue:
    """What the users of `old` can take in its place."""
    new.name_hint = new.name_hint or old.name_hint
    return new if old.first_use is None else _cast(emit, new, old.type)


def _cast(emit: build.Emitter, value: SSAValue, type_: Attribute) -> SSAValue:
    if value.type == type_:
        return value
    return emit(UnrealizedConversionCastOp.create(operands=[value], result_types=[type_]))


def _before_casts(value: SSAValue) -> SSAValue:
    while type(value) is OpResult and type(value.op) is UnrealizedConversionCastOp:
        value = value.op.operands[value.index]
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
    """Removes a cast once both its sides are lowered."""

    roots = (UnrealizedConversionCastOp,)
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        sources = [_before_casts(each) for each in op.operands]
        users = [user for result in op.results for user in users_of(result)]
        if all(map(_is_final, sources)) and all(is_low(u) or type(u) is type(op) for u in users):
            rewriter.replace(op, (), sources)


def _is_final(value: SSAValue) -> bool:
    return (type(value) is OpResult and is_low(value.op)) or value.type == lower_type(value.type)
