"""The stack protector: a secret word above a frame's arrays, which each return checks.

It goes by the variables that are left after optimisation and inlining.
"""

from __future__ import annotations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i64
from xdsl.ir import Block, Operation

from ...dialects import mach
from ...dialects.ext import build
from ...dialects.ext.hardening import HOLDS_NO_ARRAY, Protector, protector_of
from ...dialects.mach import Clobbers, FrameSlot, SlotKind, Symbol
from ...dialects.mach.calling import WORD
from ...ir import ops_of
from .addresses import Address
from .conditions import Condition
from .selector import Destination, Selector


def is_buffer(variable: llvm.AllocaOp) -> bool:
    if build.integer_value(variable.size) != 1:
        return True
    is_aggregate = isinstance(variable.elem_type, llvm.LLVMArrayType | llvm.LLVMStructType)
    return is_aggregate and HOLDS_NO_ARRAY not in variable.attributes


def _needs_guard(function: Operation) -> bool:
    level = protector_of(function)
    if level in (Protector.NONE, Protector.ALL):
        return level is Protector.ALL
    return any(
        type(op) is llvm.AllocaOp and (level is Protector.STRONG or is_buffer(op))
        for block in function.regions[0].blocks
        for op in ops_of(block)
    )


def set_guard(selector: Selector) -> None:
    """At the entry of a function."""
    if _needs_guard(selector.function):
        guard = selector.frame.new_slot(FrameSlot(WORD, WORD, SlotKind.GUARD))
        selector.frame.guard = guard
        with selector.unshared():
            selector.store(i64, selector.stack_secret(), Address(guard), flags=[mach.VOLATILE])


def check_guard(selector: Selector) -> None:
    """Before a return. The secret is read anew, since a copy in the frame could be overwritten."""
    if (guard := selector.frame.guard) is None:
        return
    smashed, intact = Block(), Block()
    with selector.unshared():
        found = selector.load(i64, Address(guard), flags=[mach.VOLATILE])
        differs = Condition("ne", found, selector.stack_secret())
    selector.branch(differs, Destination(smashed), Destination(intact))
    selector.enter(smashed)
    selector.add(mach.CALL, Symbol("__stack_chk_fail"), Clobbers(selector.convention.clobbers))
    selector.add(mach.UNREACHABLE)
    selector.enter(intact)
