"""Which blocks and values of two versions of a function correspond, and where they may differ."""

from __future__ import annotations

from collections.abc import Iterator

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Block, SSAValue

from ...analysis.rv.code import MachineCode, has_inexact_phis
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr
from ...dialects.mach.mir import ENVELOPE
from .execution import Trace, Unmodelled
from .nodes import Graph, Node

_FRAME_KEYS = ("stack", "fixedStack", "constants", "jumpTable")
_PROMISING_FLAGS = frozenset(("nsw", "nuw", "exact", "disjoint"))


def terminator(block: Block) -> Instr:
    if not isinstance(last := block.last_op, Instr):
        raise Unmodelled("a block does not end with a machine instruction")
    return last


def _frame(function: FuncOp) -> object:
    envelope = function.attributes.get(ENVELOPE)
    tables = envelope.data if isinstance(envelope, DictionaryAttr) else {}
    return function.slots, [tables.get(key) for key in _FRAME_KEYS]


def _by_number(function: FuncOp) -> dict[object, Block]:
    labels = {block: mach.label_of(block) for block in function.body.blocks}
    return {
        label.info.number if label else (position,): block
        for position, (block, label) in enumerate(labels.items())
    }


def block_names(function: FuncOp) -> dict[Block, str]:
    return {
        block: f"bb.{key if isinstance(key, int) else position}"
        for position, (key, block) in enumerate(_by_number(function).items())
    }


def _listing(function: FuncOp) -> list[object]:
    """The code, with numbers in place of the names of values and blocks."""
    blocks = [*function.body.blocks]
    ops = [op for block in blocks for op in block.ops]
    values = [*(phi for b in blocks for phi in b.args), *(r for op in ops for r in op.results)]
    numbers = {each: number for number, each in enumerate([*blocks, *values])}
    return [
        [value.type for value in values],
        [len(block.args) for block in blocks],
        [(op.name, op.properties, op.attributes) for op in ops],
        [[numbers.get(each) for each in (*op.operands, *op.successors)] for op in ops],
    ]


def is_unchanged(before: FuncOp, after: FuncOp) -> bool:
    """Names do not count, nor does the bookkeeping that MIR keeps beside the code."""
    if before.target != after.target or _frame(before) != _frame(after):
        return False
    return _listing(before) == _listing(after)


class Pairing:
    """Blocks go by their number or position. Values go by name, which only guides the proof."""

    def __init__(self, before: FuncOp, after: FuncOp) -> None:
        self.before = before
        if _frame(before) != _frame(after):
            raise Unmodelled("the frames or the tables differ")
        old, new = _by_number(before), _by_number(after)
        if old.keys() != new.keys() or [*old][:1] != [*new][:1]:
            raise Unmodelled("the blocks do not correspond")
        self.blocks = {old[key]: new[key] for key in old}
        self.names = block_names(before)
        for block, other in self.blocks.items():
            self.edge_order(block)
            if has_inexact_phis(block) or has_inexact_phis(other):
                raise Unmodelled(f"a phi of {self.names[block]} takes a subregister or `undef`")
            following = block.next_block and self.blocks[block.next_block]
            if type(block.last_op) is mach.LEAVE and following is not other.next_block:
                raise Unmodelled(f"{self.names[block]} may fall into another block")
        self._named = {
            value.name_hint: value
            for block in self.blocks
            for value in (*block.args, *(result for op in block.ops for result in op.results))
            if value.name_hint
        }

    def edge_order(self, block: Block) -> range:
        """For each edge out of `block`, the position of its counterpart."""
        old, new = terminator(block), terminator(self.blocks[block])
        targets = [self.blocks[successor] for successor in old.successors]
        if old.opcode.flow is new.opcode.flow:
            if targets == [*new.successors]:
                return range(len(targets))
            if old.opcode.flow is mach.Flow.BRANCH and targets[::-1] == [*new.successors]:
                return range(1, -1, -1)
        raise Unmodelled(f"the edges out of {self.names[block]} differ")

    def counterpart(self, value: SSAValue) -> SSAValue | None:
        """The value of the same name in the first version."""
        return self._named.get(value.name_hint or "")

    def invented_flags(self, op: Instr) -> frozenset[str]:
        """The flags such as `nsw` that an op of the second version has, and its counterpart not."""
        flags = _PROMISING_FLAGS.intersection(op.flags)
        named = self.counterpart(op.result) if flags and op.results else None
        other = named.owner if named else None
        return flags.difference(other.flags) if isinstance(other, type(op)) else flags

    def choices(self) -> dict[Instr, int]:
        """The undefined values that the second version replaces with constants, as it may."""
        code = MachineCode()
        return {
            old.owner: number
            for block in self.blocks.values()
            for op in block.ops
            for result in op.results
            if (old := self.counterpart(result)) is not None
            and isinstance(old.owner, mach.IMPLICIT_DEF)
            and (number := code.constant(result)) is not None
        }

    def phi_counterpart(self, block: Block, index: int) -> SSAValue | None:
        named = self.counterpart(self.blocks[block].args[index])
        if named is not None and named.owner is block:
            return named
        return block.args[index] if index < len(block.args) else None


def obligations(
    graph: Graph, before: Trace, after: Trace, swapped: bool
) -> Iterator[tuple[Node, Node]]:
    """The nodes that must be equal for two runs of a block to look the same from outside."""
    if len(before.events) != len(after.events):
        raise Unmodelled("stores, calls or other effects were added or removed")
    for old, new in zip(before.events, after.events, strict=True):
        if old.shape != new.shape or len(old.operands) != len(new.operands):
            raise Unmodelled(f"{old.op.name} and {new.op.name} are different effects")
        yield from zip(old.operands, new.operands, strict=True)
    if (before.branch is None) != (after.branch is None):
        raise Unmodelled("a branch is of another kind")
    if before.branch is not None and after.branch is not None:
        yield before.branch.taken, after.branch.along(graph, int(swapped))
