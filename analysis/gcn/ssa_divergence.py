"""Divergence in SSA form, where the graph is that of one lane and `EXEC` is implied by it.

Every value is taken to agree until one of three things says otherwise: it is computed from one that
does not (data), it is a phi at which parted lanes meet (control), or it is computed from a value
of a loop that the lanes left in different turns (time).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from xdsl.ir import Block, Operation, SSAValue

from ...dialects.mach import Flagged, FuncOp, Instr, Reg
from ..cfg import edges_into
from ..liveness import instructions_of
from ..loops import Loop, LoopForest
from .lane_rules import branches_by_mask, is_condition, is_scalar, sources_of
from .reconvergence import Reconvergence

_CONDITIONAL = ("G_BRCOND", "G_BRJT", "G_BRINDIRECT")


def _block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


class SSADivergence:
    def __init__(self, function: FuncOp) -> None:
        self.branches: set[Block] = set()
        self._control = Reconvergence(LoopForest(function.body))
        self._agreeing: set[SSAValue] = set()
        self._dependents: dict[SSAValue, list[SSAValue | Block]] = defaultdict(list)
        """A block stands for its branch."""
        self._readers: dict[SSAValue, list[tuple[Block, Sequence[SSAValue | Block]]]]
        self._readers = defaultdict(list)
        """Where each value is read, in any way, and what is made of it there."""
        self._pending: list[SSAValue | Block] = []
        for block in self._control.loops.cfg.blocks:
            self._link_arguments(block)
            self._link_instructions(block)
        self._propagate()

    def agrees(self, field: SSAValue | Reg | Flagged, reader: Operation | None) -> bool:
        value = field.value if isinstance(field, Flagged) else field
        if not isinstance(value, SSAValue) or value not in self._agreeing:
            return False
        return reader is None or not any(self._control.loops_left(_block_of(value), reader.parent))

    def results_agree(self, op: Instr) -> bool:
        return bool(op.results) and self._agreeing.issuperset(op.results)

    def has_all_lanes(self, op: Instr) -> bool:
        return op.parent in self._control.loops.cfg and op.parent not in self._partial

    @cached_property
    def _partial(self) -> set[Block]:
        return self._control.partial_blocks()

    def _inputs(self, block: Block) -> list[list[SSAValue]]:
        """For each argument, what the reachable predecessors pass."""
        cfg = self._control.loops.cfg
        passed = [edge.arguments for edge in edges_into(block) if edge.source in cfg]
        return [list(values) for values in zip(*passed, strict=True)]

    def _link_arguments(self, block: Block) -> None:
        self._agreeing.update(block.args)
        for argument, inputs in zip(block.args, self._inputs(block), strict=False):
            takes_masks = is_scalar(argument) or is_condition(argument)
            for value in inputs:
                self._readers[value].append((block, [argument]))
                if takes_masks or not is_scalar(value):
                    self._dependents[value].append(argument)

    def _link_instructions(self, block: Block) -> None:
        if branches_by_mask(block):
            self._pending.append(block)
        for op in instructions_of(block):
            made = [block] if op.mir_name in _CONDITIONAL else op.results
            if not made:
                continue
            self._agreeing.update(op.results)
            for value in op.operands:
                self._readers[value].append((block, made))
            sources = sources_of(op)
            if sources is None or any(isinstance(each.register, Reg) for each in sources):
                self._pending += made
            for source in sources or ():
                if isinstance(source.register, SSAValue):
                    self._dependents[source.register] += made

    def _propagate(self) -> None:
        while self._pending:
            found = self._pending.pop()
            if isinstance(found, Block):
                self._add_branch(found)
            elif found in self._agreeing:
                self._agreeing.remove(found)
                self._pending += self._dependents[found]

    def _add_branch(self, block: Block) -> None:
        if block in self.branches:
            return
        self.branches.add(block)
        for found in self._control.add_branch(block):
            self._pending += self._escapes(found) if isinstance(found, Loop) else self._mixes(found)

    def _mixes(self, join: Block) -> Iterable[SSAValue]:
        """An undefined input counts: the first active lane may be one that holds it."""
        for argument, inputs in zip(join.args, self._inputs(join), strict=False):
            if len(set(inputs) - {argument}) > 1:
                yield argument

    def _escapes(self, loop: Loop) -> Iterable[SSAValue | Block]:
        for block in loop.blocks:
            for value in (*block.args, *(result for op in block.ops for result in op.results)):
                for place, made in self._readers[value]:
                    if place not in loop:
                        yield from made
