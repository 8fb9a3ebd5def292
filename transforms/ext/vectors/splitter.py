"""What the patterns that cut up one function's vectors share, and their base.

Ops are taken in reverse postorder. One that has been cut stays, beside its pieces, until all have.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i8, i32
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....diagnostics.ir import placed_at
from ....dialects import ext
from ....dialects.ext import build
from ....dialects.ext.lanes import is_vector, vector_type
from ....ir import is_unused, operands_of, ops_of
from ....rewriting import Pattern, Rewriter
from ..library import Library
from .expansions import Lacking, RegisterEmitter
from .lane_map import Lane, LaneMap
from .unit import VectorUnit, vector_types

WIDEST_ALIGNMENT = 16
"""No access of ours needs more."""

Recipe = Callable[..., SSAValue]
"""Takes an emitter and operands, which are all scalars or all registers, and gives the result."""


class Tile(NamedTuple):
    """A run of lanes that is one register, or with a `length` of 1 one scalar."""

    start: int
    length: int


def tiles(length: int, counts: Sequence[int], may_pad: bool = True) -> Iterator[Tile]:
    """Covers a vector with runs of the given falling `counts`. The last may reach past its end,
    if over half of it is of use."""
    start = 0
    while (left := length - start) > 0:
        limit = 2 * left - 1 if may_pad else left
        count = next((each for each in counts if each <= limit), 1)
        yield Tile(start, count)
        start += count


def stack_bytes(emit: build.Emitter, size: int, alignment: int = WIDEST_ALIGNMENT) -> SSAValue:
    return emit(build.alloca(llvm.LLVMArrayType(size, i8), emit.constant(1, i32), alignment))


class VectorSplitter(LaneMap):
    """`keeps` says which ops may stay as they are, and `keeps_type` which block arguments."""

    def __init__(
        self,
        blocks: Sequence[Block],
        unit: VectorUnit,
        library: Library,
        keeps: Callable[[Operation], bool],
        keeps_type: Callable[[Attribute], bool],
    ) -> None:
        assert blocks[0].parent is not None
        super().__init__(blocks[0].parent, unit)
        self.library = library
        self.keeps = keeps
        self.keeps_type = keeps_type
        self.pending = deque(op for block in blocks for op in ops_of(block) if vector_types(op))
        self.replaced: set[Operation] = set()
        self.argument_pieces: dict[Block, list[list[tuple[int, Attribute]]]] = {}
        """For each argument that a block had, the first lane and the type of each that it has."""
        self.slots: dict[Hashable, SSAValue] = {}
        self._workable: dict[Hashable, bool] = {}

    def on_registers(self, op: Operation) -> RegisterEmitter:
        return RegisterEmitter(self.unit, self.before(op).insert)

    def workable_counts(
        self,
        key: Hashable,
        recipe: Recipe,
        operands: Sequence[SSAValue],
        elements: Sequence[Attribute],
    ) -> list[int]:
        """The lane counts at which the unit can follow `recipe`, found by trying it.

        `key` names the recipe, and `elements` are the lanes that it wants its operands to have.
        """
        alike = [self._common_lane(each) for each in operands]
        known = [each if isinstance(each, int) else each is not None for each in alike]
        question = (key, *elements, *map(repr, known))
        found: list[int] = []
        for count in self.unit.counts(elements[-1]):
            if (answer := self._workable.get((count, question))) is None:
                types = [
                    vector_type(element, count) if is_vector(operand.type) else operand.type
                    for operand, element in zip(operands, elements, strict=True)
                ]
                answer = self._workable[count, question] = self._can_follow(recipe, types, alike)
            found += [count] if answer else []
        return found

    def _common_lane(self, vector: SSAValue) -> SSAValue | int | None:
        first, *others = self.lanes(vector)
        is_common = isinstance(first, SSAValue | int) and all(each == first for each in others)
        return first if is_common and is_vector(vector.type) else None  # pyright: ignore[reportReturnType]

    def _can_follow(
        self, recipe: Recipe, types: Sequence[Attribute], alike: Sequence[SSAValue | int | None]
    ) -> bool:
        if not all(map(self.unit.holds, types)):
            return False
        trial = Block(arg_types=types)
        emit = RegisterEmitter(self.unit, trial.add_op)

        def stand_in(argument: SSAValue, lane: SSAValue | int | None) -> SSAValue:
            if isinstance(lane, int):
                return emit(ext.VectorConstantOp([lane], argument.type))
            if lane is None:
                return argument
            return emit(ext.SplatOp(emit.extract_lane(argument, 0), argument.type))

        try:
            recipe(emit, *map(stand_in, trial.args, alike))
        except Lacking:
            return False
        return True


@dataclass(eq=False, repr=False)
class SplitVectors(Pattern):
    is_required = True

    splitter: VectorSplitter

    @abstractmethod
    def split(self, op: Any, splitter: VectorSplitter, /) -> Sequence[Lane] | None:
        """Gives the lanes of the op's result, or None if it changed the op in place."""

    def applies(self, op: Operation) -> bool:
        return not self.splitter.keeps(op)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        splitter = self.splitter
        if not splitter.pending or splitter.pending[0] is not op or not self.applies(op):
            return
        splitter.pending.popleft()
        with placed_at(op):
            lanes = self.split(op, splitter)
        rewriter.has_done_action = True
        if lanes is None:
            rewriter.notify_op_modified(op)
            return
        splitter.replaced.add(op)
        for result in op.results:
            if is_vector(result.type):
                splitter.cut[result] = list(lanes)
            else:
                rewriter.replace_all_uses_with(result, splitter.scalar(lanes[0], result.type, op))


class RejoinOperands(SplitVectors):
    """An op that can stay gets each of its operands in one piece."""

    def applies(self, op: Operation) -> bool:
        return self.splitter.keeps(op)

    def split(self, op: Operation, splitter: VectorSplitter) -> None:
        op.operands = [splitter.register(each, 0, each.type) for each in operands_of(op)]


@dataclass(eq=False, repr=False)
class EraseSplitOp(Pattern):
    """Erases an op that has been cut up, once nothing uses it."""

    is_required = True

    splitter: VectorSplitter

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not self.splitter.pending and op in self.splitter.replaced and is_unused(op):
            rewriter.erase(op)
