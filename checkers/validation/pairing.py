"""Which blocks and values of two versions of a function correspond, and where they may differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import DictionaryAttr
from xdsl.ir import Block, SSAValue

from ...analysis.rv.code import MachineCode, has_inexact_phis
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr
from ...dialects.mach.mir import ENVELOPE
from .execution import Event, Trace, Unmodelled
from .nodes import Graph, Node

_FRAME_KEYS = ("stack", "fixedStack", "constants", "jumpTable")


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
        self.names = {
            block: f"bb.{key if isinstance(key, int) else position}"
            for position, (key, block) in enumerate(old.items())
        }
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


@dataclass(frozen=True, slots=True)
class Obligation:
    """Two nodes that must be equal whenever the block runs, and what they are."""

    op: Instr
    what: str
    before: Node
    after: Node
    is_exact: bool


def _describe(event: Event, position: int) -> str:
    if event.access is not None:
        return "the address" if position == len(event.operands) - 1 else "the value stored"
    match event.shape:
        case "write", register:
            return f"the value put in {register}"
        case _:
            return f"an operand of {event.op.mir_name or event.op.name}"


def obligations(graph: Graph, before: Trace, after: Trace, swapped: bool) -> Iterator[Obligation]:
    """What makes two runs of a block look the same from outside, in the order that it happens."""
    if len(before.events) != len(after.events):
        raise Unmodelled("stores, calls or other effects were added or removed")
    for old, new in zip(before.events, after.events, strict=True):
        if old.access and new.access and old.access.is_store == new.access.is_store:
            if old.access.width != new.access.width and mach.VOLATILE in old.op.flags:
                was, now = graph.constant(old.access.width), graph.constant(new.access.width)
                yield Obligation(new.op, "the width in bits of a volatile access", was, now, True)
                continue
        if old.shape != new.shape or len(old.operands) != len(new.operands):
            raise Unmodelled(f"{old.op.name} and {new.op.name} are different effects")
        for position, pair in enumerate(zip(old.operands, new.operands, strict=True)):
            yield Obligation(new.op, _describe(old, position), *pair, old.is_exact)
    if (before.branch is None) != (after.branch is None):
        raise Unmodelled("a branch is of another kind")
    if before.branch is not None and after.branch is not None:
        taken = after.branch.along(graph, int(swapped))
        what = "whether the branch is taken"
        yield Obligation(after.branch.op, what, before.branch.taken, taken, True)
