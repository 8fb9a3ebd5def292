"""The order in which a block's ops are selected."""

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ...analysis.cfg import edges_from
from ...ir import operands_of, ops_of, successors_of, terminator_of, users_of
from .pressure_order import with_least_pressure

MOST_STEPS = 40
"""Of a pointer that are looked through. Each `*p++` of an unrolled loop is one."""

_STEPS = (llvm.AddOp, llvm.SubOp, llvm.GEPOp)
_UPDATES = (llvm.AddOp, llvm.SubOp, llvm.XOrOp, llvm.OrOp, llvm.AndOp, llvm.FAddOp, llvm.FSubOp)


def _is_step(op: Operation) -> bool:
    """Whether one of `_STEPS` moves a block argument by constants, and an edge carries it on."""
    moved, *_ = op.results
    if not any(map(successors_of, users_of(moved))):
        return False
    for _ in range(MOST_STEPS):
        if type(moved) is not OpResult or type(moved.op) not in _STEPS:
            break
        moved, *amounts = operands_of(moved.op)
        if any(type(each.owner) is not llvm.ConstantOp for each in amounts):
            return False
    return type(moved) is BlockArgument


def _early_updates(block: Block, ops: Sequence[Operation]) -> set[Operation]:
    """In a loop of one block, the ops that give an argument its next value while the old one is
    still needed."""
    if len(block.args) < 2 or block not in successors_of(terminator_of(block)):
        return set()
    positions = {op: position for position, op in enumerate(ops)}
    early: set[Operation] = set()
    edge = next(each for each in edges_from(block) if each.target is block)
    for old, new in zip(block.args, edge.arguments, strict=True):
        if isinstance(update := new.owner, _UPDATES) and update in positions:
            if any(positions.get(user, 0) > positions[update] for user in users_of(old)):
                early.add(update)
    return early


def _own_test(terminator: Operation) -> Operation | None:
    """The comparison of its block that only this branch uses."""
    if type(terminator) is not llvm.CondBrOp:
        return None
    flag, *_ = operands_of(terminator)
    test = flag.owner if flag.has_one_use() else None
    return test if type(test) is llvm.ICmpOp and test.parent is terminator.parent else None


def scheduled(block: Block, registers: int) -> list[Operation]:
    """The ops of a block, with each step of a counter or a pointer put off until it is needed.

    In `*p++ = x` the old pointer then dies where the new one is made, and they share a register.
    A block with more values live than there are `registers` may be put in another order first.
    """
    *ops, terminator = with_least_pressure(ops_of(block), registers)
    if not ops:
        return [terminator]
    # Unlike a step, such an update holds one more register while it waits.
    early = _early_updates(block, ops) if 4 * len(block.args) <= registers else ()
    order: list[Operation] = []
    delayed: dict[SSAValue, Operation] = {}
    test = _own_test(terminator)
    for op in ops:
        if op is test:
            continue
        if delayed:
            order += [delayed.pop(each) for each in operands_of(op) if each in delayed]
        if (early and op in early) or (type(op) in _STEPS and _is_step(op)):
            (result,) = op.results
            delayed[result] = op
        else:
            order.append(op)
    if test is None:
        return [*order, *delayed.values(), terminator]
    if not delayed:
        return [*order, test, terminator]
    # The step that is tested comes last, so that the flags may still be its own.
    tested = [delayed.pop(each) for each in operands_of(test) if each in delayed]
    return [*order, *delayed.values(), *tested, test, terminator]
