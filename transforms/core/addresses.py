"""Where a `memref`'s address comes from and goes to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from xdsl.dialects import func, memref
from xdsl.dialects.builtin import MemRefType, SymbolRefAttr
from xdsl.ir import Block, Operation, SSAValue, Use
from xdsl.traits import IsTerminator

from .attributes import C_INTERFACE

_LOADS, _STORES = ("affine.load", "memref.load"), ("affine.store", "memref.store")
_ACCESSES = frozenset({*_LOADS, *_STORES, "memref.copy", "memref.dim", "memref.rank"})
_VIEWS = (
    *(memref.SubviewOp, memref.ViewOp, memref.CastOp, memref.ReinterpretCastOp),
    *(memref.CollapseShapeOp, memref.ExpandShapeOp, memref.AssumeAlignmentOp),
    memref.ExtractStridedMetaDataOp,
)
_RUN_A_REGION_ONCE = ("scf.if", "scf.index_switch", "affine.if", "memref.alloca_scope")


def can_share_slot(op: memref.AllocaOp, symbols: Mapping[str, Operation]) -> bool:
    """Each run of an `alloca` gives memory of its own until the function returns. Runs can share
    a slot only if no address outlives its iteration, so every use has to be one that we know."""
    return _runs_at_most_once(op) or not _escapes(op.memref, symbols)


def from_descriptors(ops: Sequence[Operation], symbols: Mapping[str, Operation]) -> set[SSAValue]:
    """Each `memref` that may have come from C with an allocated pointer, which we do not carry."""
    calls: dict[Operation | None, list[Operation]] = defaultdict(list)
    for op in ops:
        calls[_callee(op, symbols)].append(op)
    pending: list[SSAValue] = []
    for function in symbols.values():
        if C_INTERFACE in function.attributes and isinstance(function, func.FuncOp):
            if (entry := function.body.first_block) is not None:
                pending += entry.args
            else:
                pending += (result for call in calls[function] for result in call.results)
    loaded = [op.results[0] for op in ops if op.name in _LOADS]
    found: set[SSAValue] = set()
    while pending:
        array = pending.pop()
        if array in found or not isinstance(array.type, MemRefType):
            continue
        found.add(array)
        for use in array.uses:
            if use.operation.name in _STORES and use.index == 0:
                pending += loaded
                loaded = []
            else:
                pending += _receivers(use, symbols, calls)
    return found


def _receivers(
    use: Use, symbols: Mapping[str, Operation], calls: Mapping[Operation | None, list[Operation]]
) -> Sequence[SSAValue]:
    """The values that may be the operand of this use, or a view of it."""
    user = use.operation
    if user.name in _ACCESSES:
        return ()
    if len(user.successors) > 1:
        type_ = user.operands[use.index].type
        return [each for block in user.successors for each in block.args if each.type == type_]
    if user.successors:
        groups = [user.successors[0].args]
    elif (callee := _callee(user, symbols)) is not None:
        groups = _arguments_of(callee)
    elif isinstance(user, func.ReturnOp):
        groups = [call.results for call in calls.get(user.parent_op(), ())]
    elif user.has_trait(IsTerminator) and (parent := user.parent_op()) is not None:
        groups = [parent.results, *_arguments_of(parent)]
    elif user.regions:
        groups = [user.results, *_arguments_of(user)]
    else:
        return user.results
    # Bounds, conditions and counters come first, so what is handed on lines up from the end.
    from_end = len(user.operands) - use.index
    return [group[-from_end] for group in groups if len(group) >= from_end]


def _arguments_of(op: Operation) -> list[Sequence[SSAValue]]:
    return [region.blocks[0].args for region in op.regions if region.first_block is not None]


def _callee(op: Operation, symbols: Mapping[str, Operation]) -> Operation | None:
    name = op.properties.get("callee")
    if op.name == "func.call" and isinstance(name, SymbolRefAttr):
        return symbols.get(name.root_reference.data)
    return None


def _runs_at_most_once(op: Operation) -> bool:
    while (parent := op.parent_op()) is not None and parent.name in _RUN_A_REGION_ONCE:
        op = parent
    return parent is not None and parent.name.endswith(".func") and _is_entry(op.parent)


def _is_entry(block: Block | None) -> bool:
    return block is not None and block.prev_block is None


def _escapes(array: SSAValue, symbols: Mapping[str, Operation]) -> bool:
    pending, seen = [array], {array}
    while pending:
        for use in pending.pop().uses:
            if (aliases := _aliases(use, symbols)) is None:
                return True
            pending += (fresh := set(aliases) - seen)
            seen |= fresh
    return False


def _aliases(use: Use, symbols: Mapping[str, Operation]) -> list[SSAValue] | None:
    """The `memref`s that a use makes of its operand, or None if it may keep the address."""
    user = use.operation
    if user.name in _ACCESSES or (user.name.startswith("linalg.") and user.regions):
        return []
    if isinstance(user, _VIEWS):
        return [each for each in user.results if isinstance(each.type, MemRefType)]
    callee = _callee(user, symbols)
    if callee is None or not callee.regions[0].blocks or "llvm.linkage" in callee.attributes:
        return None
    return [callee.regions[0].blocks[0].args[use.index]]
