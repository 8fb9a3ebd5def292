"""Where a `memref`'s address comes from and goes to."""

from collections.abc import Mapping

from xdsl.dialects import memref
from xdsl.dialects.builtin import MemRefType, SymbolRefAttr
from xdsl.ir import Block, Operation, SSAValue, Use

from .attributes import C_INTERFACE

_ACCESSES = frozenset(
    {"affine.load", "affine.store", "memref.load", "memref.store"}
    | {"memref.copy", "memref.dim", "memref.rank"}
)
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


def is_from_descriptor(array: SSAValue, symbols: Mapping[str, Operation]) -> bool:
    """Whether C handed it over with an allocated pointer of its own, which we do not carry."""
    while isinstance(array.owner, _VIEWS):
        array = array.owner.operands[0]
    if isinstance(owner := array.owner, Block):
        function = owner.parent_op()
        return function is not None and C_INTERFACE in function.attributes and _is_entry(owner)
    callee = _callee(owner, symbols)
    return callee is not None and C_INTERFACE in callee.attributes and not callee.regions[0].blocks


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
