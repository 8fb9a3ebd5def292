"""Keeps the values of a function that calls `setjmp` in memory of their own.

`longjmp` restores registers but not spill slots, and the allocator hands a slot on as soon as no
edge of the CFG leads to a use of its value. The way back through `setjmp` is no such edge.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Block, Operation, Region, SSAValue, Use

from ...dialects import ext
from ...dialects.ext import abi, build
from ...dialects.interfaces import functions_in
from ...dialects.mach.calling import STACK_ALIGNMENT
from ...ir import ops_of
from ...rewriting import PatternPass, Rewriter
from ...rewriting.planned import PlannedRewrite
from ..ssa.edit.builder import Builder
from .emitter import PatternEmitter

_MADE_AT_EACH_USE = (llvm.ConstantOp, llvm.ZeroOp, llvm.UndefOp, llvm.AddressOfOp)


@dataclass(eq=False, repr=False)
class KeepInSlot(PlannedRewrite):
    """Stores a value once it is defined, and loads it ahead of each far use."""

    is_required = True

    value: SSAValue
    following: Operation
    """The op after its definition."""
    far_uses: list[Use]
    entry: Builder
    """Where slots are made."""

    @property
    def root(self) -> Operation:
        return self.following

    def carry_out(self, rewriter: Rewriter) -> None:
        type_ = self.value.type
        slot = self.entry.value(build.alloca(type_, self.entry.value(build.constant(1, i32))))
        rewriter.insert_before(build.store(self.value, slot), self.following)
        for use in self.far_uses:
            loaded = PatternEmitter.ahead_of(use.operation)(build.load(slot, type_))
            rewriter.set_operand(use.operation, use.index, loaded)


class DemotePass(PatternPass):
    """In a function marked `ext.calls_setjmp`, give a stack slot to each value that is used after
    a call or in another block."""

    name = "ext-demote"
    patterns = (KeepInSlot,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions_in(op):
            if abi.CALLS_SETJMP in function.attributes:
                for plan in _plans(function.regions[0]):
                    plan.apply()


def _plans(body: Region) -> list[KeepInSlot]:
    start_of: dict[Operation, Operation | Block] = {}
    """The block or the call with which the straight code around an op starts."""
    defined: list[tuple[SSAValue, Operation]] = []
    """Each value, and the op that follows its definition."""
    for block in body.blocks:
        ops, start = ops_of(block), block
        defined += [(argument, ops[0]) for argument in block.args]
        for op, following in zip(ops, [*ops[1:], None], strict=True):
            start_of[op] = start
            start = op if type(op) is llvm.CallOp else start
            if type(op) is ext.InvokeOp:
                following = op.normal.first_op
            if op.results and following is not None and _needs_a_register(op):
                defined += [(result, following) for result in op.results]
    entry = Builder(body, ops_of(body.blocks[0])[0])
    return [
        KeepInSlot(value, following, uses, entry)
        for value, following in defined
        if (uses := [u for u in value.uses if start_of[u.operation] is not start_of[following]])
    ]


def _needs_a_register(op: Operation) -> bool:
    """A struct only carries the registers of a result, to or from the op beside it."""
    from ...analysis.aliasing import slot_size

    is_in_frame = (
        isinstance(op, llvm.AllocaOp)
        and slot_size(op) is not None
        and op.parent is not None
        and op.parent.prev_block is None
        and (op.alignment is None or op.alignment.value.data <= STACK_ALIGNMENT)
    )
    is_struct = isinstance(op.results[0].type, llvm.LLVMStructType)
    return not (is_in_frame or is_struct or isinstance(op, _MADE_AT_EACH_USE))
