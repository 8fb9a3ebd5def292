"""The two occasions on which a function's vectors are cut up.

Whatever the CPU, lanes of a type that the middle level lacks become scalars, which `ext-legalize`
goes on to split. For one CPU, all vectors become its registers or scalars.
"""

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ....analysis.cfg import ops_in
from ....analysis.contents import ops_among, ops_on_vectors
from ....diagnostics.ir import error_at
from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector, lane_count, lane_type
from ....dialects.interfaces import BRANCH
from ....ir import operands_of, ops_of
from ....rewriting import Pattern, Rewriter, apply_once
from ...ssa.edit.edges import pruned_cfg
from ..emitter import PatternEmitter
from ..library import Library
from . import arranging, computing, long, memory
from .approximations import ApproximateFunction
from .arrays import LongVectors, is_long
from .carriers import ORDINARY_LANES, carrier_of, is_unusual
from .splitter import EraseSplitOp, RejoinOperands, VectorSplitter
from .unit import NO_VECTORS, PASSING_ON, VectorUnit, vector_types

_SPLITS = (*arranging.PATTERNS, *computing.PATTERNS, *memory.PATTERNS, RejoinOperands)
_LISTS_OF_LANES = (*arranging.ListLanes.roots, *arranging.AccessKnownLane.roots)
"""Even where the unit has these, a user that takes scalars is better served by their lanes."""


def _meets_unusual_lanes(op: Operation) -> bool:
    types = [each.type for each in (*operands_of(op), *op.results)]
    if BRANCH[type(op)] is not None or isinstance(op, (*PASSING_ON, ext.BarrierOp)):
        return any(map(is_unusual, types))
    return any(map(is_vector, types)) and not ORDINARY_LANES.issuperset(map(lane_type, types))


@dataclass(eq=False, repr=False)
class CarryUnusualLanes(Pattern):
    """Where such a vector must stay whole, it goes to or from its carrier at once."""

    is_required = True

    kept: set[Operation]
    """Those ops, and the bitcasts beside them."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op in self.kept:
            return
        if isinstance(op, llvm.FuncOp):
            entry = op.body.blocks[0]
            for parameter in entry.args:
                self._receive(parameter, ops_of(entry)[0], rewriter)
        elif isinstance(op, PASSING_ON) or any(map(is_long, vector_types(op))):
            emit = PatternEmitter.ahead_of(op)
            for position, value in enumerate(operands_of(op)):
                if is_unusual(value.type):
                    carrier = emit.bitcast(value, carrier_of(value.type))
                    self.kept.add(
                        whole := emit.insert(build.unary(llvm.BitcastOp, carrier, value.type))
                    )
                    rewriter.set_operand(op, position, whole.results[0])
            for result in op.results:
                assert op.next_op is not None
                self._receive(result, op.next_op, rewriter)
        else:
            return
        self.kept.add(op)

    def _receive(self, whole: SSAValue, following: Operation, rewriter: Rewriter) -> None:
        if is_unusual(whole.type):
            emit, uses = PatternEmitter.ahead_of(following), list(whole.uses)
            carrier = emit.insert(build.unary(llvm.BitcastOp, whole, carrier_of(whole.type)))
            self.kept.add(carrier)
            again = emit.bitcast(carrier.results[0], whole.type)
            for use in uses:
                rewriter.set_operand(use.operation, use.index, again)


PATTERNS = (ApproximateFunction, *long.PATTERNS, *_SPLITS, EraseSplitOp)


def _loop_over_long_vectors(function: llvm.FuncOp, library: Library) -> None:
    blocks = pruned_cfg(function.body).blocks
    vectors = LongVectors(blocks, library)
    if ops := list(vectors.pending):
        apply_once([long.KeepSlotInEntry(vectors)], ops_of(blocks[0]))
        apply_once([long.ReceiveLongArguments(vectors)], [function])
        apply_once([long.LoopOverLanes(vectors)], ops)
        apply_once([long.EraseLongOp(vectors)], reversed(ops))


def _split(
    function: llvm.FuncOp,
    unit: VectorUnit,
    library: Library,
    keeps: Callable[[Operation], bool],
    keeps_type: Callable[[Attribute], bool],
) -> None:
    splitter = VectorSplitter(pruned_cfg(function.body).blocks, unit, library, keeps, keeps_type)
    ops = list(splitter.pending)
    apply_once([pattern(splitter) for pattern in _SPLITS], ops)
    for op in splitter.pending:
        if isinstance(op, ext.TargetOp):
            raise error_at(op, f"the intrinsic 'llvm.{op.function.data}' is not in this -march")
        raise error_at(op, f"'{op.name}' is not supported on the type {vector_types(op)[0]}")
    apply_once([EraseSplitOp(splitter)], reversed(ops))


def split_unusual_lanes(function: llvm.FuncOp, library: Library) -> None:
    """Afterwards such vectors are only passed on whole, or are bitcast to and from carriers."""
    if not (ops := list(filter(_meets_unusual_lanes, ops_in(function.body)))):
        return
    if any(is_long(type_) for op in ops for type_ in vector_types(op)):
        _loop_over_long_vectors(function, library)
    kept: set[Operation] = set()
    apply_once([CarryUnusualLanes(kept)], [*filter(vector_types, ops_in(function.body)), function])

    def keeps(op: Operation) -> bool:
        return op in kept or not _meets_unusual_lanes(op)

    _split(function, NO_VECTORS, library, keeps, lambda type_: not is_unusual(type_))


def split_for_unit(function: llvm.FuncOp, unit: VectorUnit, library: Library) -> None:
    if all(map(unit.takes, ops_on_vectors(function))):
        return
    maps = ops_among(function, (ext.MapOp,))
    apply_once([ApproximateFunction(unit)], maps)
    _loop_over_long_vectors(function, library)

    def keeps(op: Operation) -> bool:
        if type(op) is llvm.LoadOp:
            if memory.most_lanes_to_load(op, unit) < lane_count(op.results[0].type):
                return False
        return not isinstance(op, _LISTS_OF_LANES) and unit.takes(op)

    _split(function, unit, library, keeps, unit.holds)
