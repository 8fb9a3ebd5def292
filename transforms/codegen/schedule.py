"""The order in which a block's ops are selected."""

from xdsl.dialects import llvm
from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...ir import operands_of, ops_of, successors_of
from .pressure_order import with_least_pressure

_STEPS = (llvm.AddOp, llvm.SubOp, llvm.GEPOp)


def _is_step(op: Operation) -> bool:
    """Whether `op` moves a block argument by a constant, and an edge carries the result on."""
    if type(op) not in _STEPS:
        return False
    moved, *amounts = operands_of(op)
    if type(moved) is not BlockArgument:
        return False
    return all(type(each.owner) is llvm.ConstantOp for each in amounts) and any(
        successors_of(use.operation) for use in op.results[0].uses
    )


def scheduled(block: Block, registers: int) -> list[Operation]:
    """The ops of a block, with each step of a counter or a pointer put off until it is needed.

    In `*p++ = x` the old pointer then dies where the new one is made, and they share a register.
    A block with more values live than there are `registers` may be put in another order first.
    """
    order: list[Operation] = []
    delayed: dict[SSAValue, Operation] = {}
    *ops, terminator = with_least_pressure(ops_of(block), registers)
    for op in ops:
        if _is_step(op):
            delayed[op.results[0]] = op
            continue
        if delayed:
            order += [delayed.pop(each) for each in operands_of(op) if each in delayed]
        order.append(op)
    return [*order, *delayed.values(), terminator]
