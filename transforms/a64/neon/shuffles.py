"""Shuffles and truncations, each taken together with those that only feed it."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ....dialects import a64, ext
from ....dialects.a64 import VECTOR
from ....dialects.ext.lanes import is_vector, lane_bits, lane_count, total_bits
from ...codegen.selector import Selector
from ...ext.vectors.unit import picks_of
from .lanes import Place, constant, place_of, shared
from .permutations import SIZE, Byte, Goal, Plan, cost_of, plan_for, sources_of

_DEEPEST = 10
_NARROWING = (llvm.LShrOp, llvm.AShrOp, ext.IntrinsicOp, llvm.SubOp)
"""One instruction may do such an op and the truncation of its result."""
_NO_BYTE = 0xFF


class _Origins:
    """Where the bytes of an op's result come from, behind up to `depth` others."""

    def __init__(self, selector: Selector, op: Operation, depth: int) -> None:
        self._selector = selector
        self.sources: list[SSAValue] = []
        self.ops = {op}
        size = total_bits(op.results[0].type) // 8
        self.goal: Goal = tuple(
            self._traced(op, at, depth) if at < size else None for at in range(SIZE)
        )

    def _traced(self, op: Operation, position: int, depth: int) -> Byte | None:
        if (origin := _origin(op, position)) is None:
            return None
        inner = origin.vector.owner
        if depth and self._absorbs(origin.vector) and isinstance(inner, Operation):
            if type(inner) is not llvm.BitcastOp:
                self.ops.add(inner)
            return self._traced(inner, origin.offset, depth - 1)
        vector, start = place_of(origin.vector)
        if type(vector.owner) is llvm.UndefOp:
            return None
        if vector not in self.sources:
            self.sources.append(vector)
        return Byte(self.sources.index(vector), start + origin.offset)

    def _absorbs(self, value: SSAValue) -> bool:
        op = self._selector.nearby(value)
        if op is None or not self._selector.is_waiting(op):
            return False
        if len({use.operation for use in value.uses}) > 1:
            return False
        if type(op) is llvm.TruncOp:
            is_halving = lane_bits(op.arg.type) == 2 * lane_bits(value.type)
            return not (is_halving and type(self._selector.foldable(op.arg)) in _NARROWING)
        is_view = type(op) is llvm.BitcastOp and is_vector(op.arg.type)
        return is_view or type(op) is llvm.ShuffleVectorOp


def _origin(op: Operation, position: int) -> Place | None:
    source = op.operands[0]
    if type(op) is llvm.BitcastOp:
        return Place(source, position)
    lane, within = divmod(position, lane_bits(op.results[0].type) // 8)
    if type(op) is llvm.ShuffleVectorOp:
        if (pick := picks_of(op)[lane]) < 0:
            return None
        side, lane = divmod(pick, lane_count(source.type))
        source = op.operands[side]
    return Place(source, lane * lane_bits(source.type) // 8 + within)


def select_shuffle(selector: Selector, op: Operation) -> SSAValue:
    together = _Origins(selector, op, _DEEPEST)
    if not any(together.goal):
        return selector.integer(0, op.results[0].type)
    if (plan := plan_for(together.goal)) is not None and cost_of(plan) <= len(together.ops):
        return _carried_out(selector, plan, together.sources)
    alone = _Origins(selector, op, 0)
    if (plan := plan_for(alone.goal)) is not None:
        return _carried_out(selector, plan, alone.sources)
    return _looked_up(selector, together)


def _carried_out(selector: Selector, plan: Plan, sources: list[SSAValue]) -> SSAValue:
    if isinstance(plan, int):
        return selector.reg(sources[plan])
    registers = {
        each: _carried_out(selector, each, sources) for each in dict.fromkeys(plan.operands)
    }
    move, operands = plan.move, [registers[each] for each in plan.operands]
    if move.kind is a64.INS_LANE:
        (kept, other), (lane, taken) = operands, move.numbers
        return shared(selector, move.kind, move.arrangement, kept, lane, other, taken)
    return shared(selector, move.kind, move.arrangement, *operands, *move.numbers)


def _looked_up(selector: Selector, origins: _Origins) -> SSAValue:
    """One register at a time, as a longer table would need neighbouring ones."""
    result = None
    for source in sources_of(origins.goal):
        numbers = [b.position if b and b.source == source else _NO_BYTE for b in origins.goal]
        fields = origins.sources[source], constant(selector, bytes(numbers))
        if result is None:
            result = selector.emit(a64.TBL_V, VECTOR, *fields)
        else:
            result = selector.emit(a64.TBX_V, VECTOR, result, *fields)
    assert result is not None
    return result
