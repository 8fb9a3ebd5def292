"""Copying a symbol into another module."""

from xdsl.ir import Block, Operation, Region, SSAValue

from .creation import create
from .links import link_last, set_operand
from .walking import blocks_of, operands_of, ops_of, successors_of


def copy_of(symbol: Operation, *, with_body: bool) -> Operation:
    """As `clone`, in a third of the time, for an op whose body has no inner regions."""
    return type(symbol).create(
        properties=dict(symbol.properties),
        attributes=dict(symbol.attributes),
        regions=[_copied(region) if with_body else Region() for region in symbol.regions],
        location=symbol.location,
    )


def _copied(region: Region) -> Region:
    blocks = {block: Block(arg_types=block.arg_types) for block in blocks_of(region)}
    values: dict[SSAValue, SSAValue] = {}
    for block, twin in blocks.items():
        values.update(zip(block.args, twin.args, strict=True))
    ahead_of_operands: list[Operation] = []
    for block, twin in blocks.items():
        for original in ops_of(block):
            operands = [values.get(each) for each in operands_of(original)]
            op = create(
                type(original),
                [new or old for new, old in zip(operands, operands_of(original), strict=True)],
                [result.type for result in original.results],
                original.properties,
                [blocks[each] for each in successors_of(original)],
                original.attributes,
                original.location,
            )
            link_last(op, twin)
            values.update(zip(original.results, op.results, strict=True))
            if None in operands:
                ahead_of_operands.append(op)
    for op in ahead_of_operands:
        for index, operand in enumerate(operands_of(op)):
            if operand in values:
                set_operand(op, index, values[operand])
    return Region(blocks.values())
