"""Code in a form that is equal for two functions that differ only in names."""

from xdsl.ir import Operation


def listing(function: Operation) -> list[object]:
    """With numbers in place of the names of values and blocks."""
    ops = [*function.walk()]
    blocks = [block for op in ops for region in op.regions for block in region.blocks]
    values = [*(phi for b in blocks for phi in b.args), *(r for op in ops for r in op.results)]
    numbers = {each: number for number, each in enumerate([*blocks, *values])}
    return [
        [value.type for value in values],
        [len(block.args) for block in blocks],
        [(op.name, op.properties, op.attributes) for op in ops[1:]],
        [[numbers.get(each) for each in (op.parent, *op.operands, *op.successors)] for op in ops],
    ]
