"""Frees buffers: those that hold tensors, and those that `bufferization.dealloc` names."""

from dataclasses import dataclass
from functools import reduce
from math import prod

from xdsl.dialects import arith, bufferization, func, memref
from xdsl.dialects.builtin import IntegerAttr, MemRefType, VectorType, i1
from xdsl.ir import Operation, SSAValue

from ...analysis.tensors.ownership import OwnershipPlan
from ...diagnostics.ir import placed_at
from ...dialects.core import bufferization as more
from ...dialects.core import memref as more_memref
from ...rewriting import Pattern, Rewriter
from .buffers import Buffers, ranked
from .building import INDEX, Builder, Values
from .expansions import Expansion

_MOST_ELEMENTS_ON_STACK = 64
_MOST_BUFFERS_ON_STACK = 16
"""Together they add at most 16 KiB to a frame."""


@dataclass(eq=False, repr=False)
class CopyAndFree(Pattern):
    """Ahead of an op, copies what it is handed but cannot have, and frees what is used no more."""

    plan: OwnershipPlan
    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        buffers = Buffers(Builder.ahead_of(op), owned=[])
        with placed_at(op):
            for position in self.plan.copies.get(op, ()):
                rewriter.set_operand(op, position, buffers.clone(op.operands[position]))
        for buffer in self.plan.frees.get(op, ()):
            buffers.free(buffer)


@dataclass(eq=False, repr=False)
class AllocateOnStack(Pattern):
    """A small buffer that never changes owners has a slot in the frame, and is not freed."""

    function: func.FuncOp
    plan: OwnershipPlan
    room: int = _MOST_BUFFERS_ON_STACK

    roots = (memref.AllocOp,)

    def rewrite(self, op: memref.AllocOp, rewriter: Rewriter) -> None:
        type_ = ranked(op.memref)
        if not self.room or op.memref in self.plan.moved or not _is_small(type_):
            return
        outer = op.parent_op()
        while outer is not None and outer is not self.function:
            if outer.name in ("scf.parallel", "scf.forall", "affine.parallel"):
                return  # Its iterations must not share a slot.
            outer = outer.parent_op()
        self.room -= 1
        for use in [*op.memref.uses]:
            if isinstance(use.operation, memref.DeallocOp):
                rewriter.erase(use.operation)
        slot = memref.AllocaOp.get(type_.element_type, shape=type_.shape)
        slot.location = op.location
        rewriter.insert_before(slot, next(iter(self.function.body.blocks[0].ops)))
        rewriter.replace(op, (), slot.results)


def _is_small(type_: MemRefType) -> bool:
    if isinstance(type_.element_type, VectorType) or not type_.has_static_shape():
        return False
    return prod(type_.get_shape()) <= _MOST_ELEMENTS_ON_STACK


class ExpandClone(Expansion):
    """Allocates and copies. It is for the program to free the clone."""

    roots = (bufferization.CloneOp, more.CloneOp)

    def expand(self, op: Operation, build: Builder) -> Values:
        buffers = Buffers(build, owned=[])
        return [buffers.as_type(buffers.clone(op.operands[0]), op.result_types[0])]


class ExpandDealloc(Expansion):
    """Frees each memref whose condition holds, once, unless its allocation is a retained one's.
    Each of those is then owned if it was by any of the memrefs."""

    roots = (more.DeallocOp,)

    def expand(self, op: more.DeallocOp, build: Builder) -> Values:
        def address(buffer: SSAValue) -> SSAValue:
            owner = memref if isinstance(buffer.type, MemRefType) else more_memref
            return build.make(owner.ExtractAlignedPointerAsIndexOp, INDEX, buffer)

        def any_of(flags: Values) -> SSAValue:
            return reduce(lambda a, b: build(arith.OrIOp(a, b)), flags, false)

        def is_owned(wanted: SSAValue, among: int) -> SSAValue:
            matches = [build(arith.CmpiOp(wanted, each, "eq")) for each in addresses[:among]]
            pairs = zip(matches, op.conditions, strict=False)
            return any_of([build(arith.AndIOp(*pair)) for pair in pairs])

        false = build(arith.ConstantOp(IntegerAttr(0, i1)))
        addresses, retained = [*map(address, op.memrefs)], [*map(address, op.retained)]
        for at, (buffer, condition) in enumerate(zip(op.memrefs, op.conditions, strict=True)):
            matches = [build(arith.CmpiOp(addresses[at], each, "eq")) for each in retained]
            is_spared = any_of([*matches, is_owned(addresses[at], among=at)])
            build.choose(
                build(arith.SelectOp(is_spared, false, condition)),
                lambda then, buffer=buffer: then.insert(memref.DeallocOp.get(buffer)),
            )
        return [is_owned(each, among=len(addresses)) for each in retained]
