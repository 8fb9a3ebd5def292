"""Copying ops and blocks."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Block, Operation, SSAValue

from ....ir import create, operands_of, ops_of, parameters_of, successors_of, type_of
from ....rewriting import current_rewriter
from .edges import new_block


@dataclass
class Copy:
    """What stands for each original. Anything else stands for itself."""

    values: dict[SSAValue, SSAValue] = field(default_factory=dict)
    blocks: dict[Block, Block] = field(default_factory=dict)

    def __getitem__(self, value: SSAValue) -> SSAValue:
        return self.values.get(value, value)

    def op(self, original: Operation) -> Operation:
        """A detached copy, whose results stand for the original's from now on."""
        values, blocks = self.values, self.blocks
        if original.regions:
            return original.clone(values, blocks)
        operands, successors = operands_of(original), successors_of(original)
        results = original.results
        op = create(
            type(original),
            operands=[*map(values.get, operands, operands)],
            result_types=[*map(type_of, results)],
            properties=original.properties,
            attributes=original.attributes,
            location=original.location,
            successors=[*map(blocks.get, successors, successors)] if successors else (),
        )
        if results:
            values.update(zip(results, op.results, strict=True))
        return op


def clone_blocks(
    blocks: Sequence[Block],
    after: Block,
    copy: Copy | None = None,
    without: Collection[Operation] = (),
) -> Copy:
    """Copy `blocks`, which are in reverse postorder, to the place behind `after`.

    The ops `without` are left out, and `copy` has what stands for their results.

    Edges among them join the copies; edges that leave them keep their targets. Nothing enters the
    copies yet, and uses outside are as they were: `repair_ssa` mends those, once the edges are set.
    """
    copy = Copy() if copy is None else copy
    for block in blocks:
        after = copy.blocks[block] = new_block(after, map(type_of, parameters_of(block)))
        copy.values.update(zip(parameters_of(block), parameters_of(after), strict=True))
    rewriter, omitted = current_rewriter(), set(map(id, without))
    for block in blocks:
        ops = [copy.op(op) for op in ops_of(block) if id(op) not in omitted]
        rewriter.extend(ops, copy.blocks[block])
    return copy
