"""Which of the fused instructions to take. Each overwrites one of its three sources."""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.ir import Block, BlockArgument, SSAValue

from ....dialects import ext
from ...codegen.selector import Selector


def _without_sign(selector: Selector, value: SSAValue) -> tuple[SSAValue, bool]:
    """What is negated, and whether anything is."""
    op = selector.nearby(value)
    return (op.operands[0], True) if op and type(op) is llvm.FNegOp else (value, False)


def _ends_here(selector: Selector, value: SSAValue) -> bool:
    """A guess: it has one use, and is made in the same loop."""
    owner, listing = value.owner, selector.listing
    if isinstance(owner, llvm.ConstantOp | ext.VectorConstantOp) or not value.has_one_use():
        return False
    block = owner if isinstance(owner, Block) else owner.parent
    return listing.loop_of(block) is listing.loop_of(listing.here.block)


def _is_foldable_load(selector: Selector, value: SSAValue) -> bool:
    return type(value.owner) is llvm.LoadOp and _ends_here(selector, value)


def fused(selector: Selector, a: SSAValue, b: SSAValue, c: SSAValue) -> tuple[str, list[SSAValue]]:
    """For `a * b + c`: a mnemonic without its type, and the sources. The last may become memory."""
    (a, negates_a), (b, negates_b), (c, subtracts) = (_without_sign(selector, x) for x in (a, b, c))
    stem = f"f{'n' if negates_a != negates_b else ''}m{'sub' if subtracts else 'add'}"
    if _is_foldable_load(selector, a) or (
        _ends_here(selector, b) and not _is_foldable_load(selector, b)
    ):
        a, b = b, a
    keeps_addend = not _ends_here(selector, c) and not isinstance(c, BlockArgument)
    if keeps_addend and _ends_here(selector, a):
        return f"{stem}213", [a, b, c]
    return f"{stem}231", [c, a, b]
