"""Selection of addresses, variables, loads and stores."""

from __future__ import annotations

import struct
from typing import Any, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr, StringAttr
from xdsl.ir import Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext, mach
from ...dialects.ext.build import PTR, integer_type, predicate_of
from ...dialects.ext.hardening import Scope
from ...dialects.ext.layout import alignment_of, size_of
from ...dialects.interfaces import FRAME_POINTER
from ...dialects.mach import FrameSlot, SlotKind
from ...dialects.mach.calling import STACK_ALIGNMENT
from ...ir import operands_of, type_of, users_of
from .addresses import LOADS, STORES, Address, Index
from .probes import grow_frame, is_probed_in_loop
from .protector import is_buffer
from .selection import When, is_float, selects, width, wrap
from .selector import Selector


@selects(llvm.GEPOp)
def select_element_address(selector: Selector, op: Operation) -> SSAValue:
    (result,) = op.results
    return selector.pointer(selector.address(result, op))


@selects(llvm.AddressOfOp, when=When.AT_EACH_USE)
def select_symbol_address(selector: Selector, op: Operation) -> SSAValue:
    (result,) = op.results
    return selector.pointer(Address(selector.base_of(result)))


@selects(llvm.AllocaOp)
def select_variable(selector: Selector, op: llvm.AllocaOp) -> SSAValue | None:
    size = size_of(op.elem_type)
    stated = 1 if op.alignment is None else op.alignment.value.data
    alignment = max(stated, alignment_of(op.elem_type))
    slack = max(alignment - STACK_ALIGNMENT, 0)
    count = selector.constant(op.size)
    whole = None if count is None else size * wrap(count, width(op.size), signed=False)
    is_fixed = op.parent is selector.cfg.entry
    if whole is not None and is_fixed and not is_probed_in_loop(selector, whole):
        size = whole
        slot_alignment = min(max(alignment, _natural_alignment(size)), STACK_ALIGNMENT)
        kind = SlotKind.BUFFER if selector.frame.guard and is_buffer(op) else SlotKind.LOCAL
        slot = selector.frame.new_slot(FrameSlot(size + slack, slot_alignment, kind))
        if not slack:
            selector.frame.variables[op] = slot
            selector.make_at_each_use(op.res, lambda: selector.pointer(Address(slot)))
            return None
    else:
        count = Index(selector.extended(op.size, signed=False), size)
        grow_frame(selector, selector.pointer(Address(selector.integer(slack), 0, (count,))))
        slot = selector.frame.dynamic_base()
    with selector.unshared():
        start = selector.pointer(Address(slot))
    # Made again after the stack pointer has moved, it would be another address.
    cast(mach.Instr, start.owner).set_words("flags", [mach.VOLATILE])
    return selector.aligned(selector.displaced(start, slack), alignment) if slack else start


@selects(llvm.StackSaveOp)
def select_stack_save(selector: Selector, op: Operation) -> SSAValue:
    selector.frame.dynamic_base()
    return selector.emit(mach.COPY, selector.class_of(PTR), selector.stack_pointer)


@selects(ext.FrameAddressOp)
def select_frame_address(selector: Selector, op: Operation) -> SSAValue:
    selector.attributes[FRAME_POINTER] = StringAttr(str(Scope.ALL))
    pointer = mach.Reg(mach.machine_named(selector.target).frame_pointer)
    return selector.emit(mach.COPY, selector.class_of(PTR), pointer)


@selects(llvm.StackRestoreOp)
def select_stack_restore(selector: Selector, op: Operation) -> None:
    selector.frame.dynamic_base()
    (saved,) = operands_of(op)
    selector.add(mach.COPY, selector.stack_pointer, saved, flags=[mach.VOLATILE])


@selects(*LOADS)
def select_load(selector: Selector, op: Operation) -> SSAValue | None:
    (result,) = op.results
    selector.class_of(kind := type_of(result))
    if type(op) is llvm.LoadOp and result.first_use is None:
        return None
    signed = width(result) < 64 and _wants_sign(result)
    (pointer,) = operands_of(op)
    return selector.load(kind, selector.address(pointer), signed, **access_options(op))


@selects(*STORES)
def select_store(selector: Selector, op: Operation) -> None:
    value, pointer = operands_of(op)
    kind, stored = type_of(value), value
    selector.class_of(kind)
    if (bits := _cheap_bits(selector, value)) is not None:
        kind, stored = integer_type(8 * size_of(kind)), bits
    selector.store(kind, stored, selector.address(pointer), **access_options(op))


def _cheap_bits(selector: Selector, value: SSAValue) -> int | None:
    """Those of a float constant that is better stored as an integer."""
    number = selector.float_constant(value)
    if number is None or number != number or not is_float(value.type):  # A NaN's bits may change.
        return None
    is_single = size_of(value.type) == 4
    bits = int.from_bytes(struct.pack("<f" if is_single else "<d", number), "little", signed=True)
    return bits if is_single or not bits else None


@selects(ext.BarrierOp)
def select_barrier(selector: Selector, op: Operation) -> None:
    """Nothing, unless the target has passes that move memory accesses."""


def _natural_alignment(size: int) -> int:
    """Enough for the widest moves that would fill `size` bytes."""
    return 1 << max(size.bit_length() - 1, 0)


def _wants_sign(value: SSAValue) -> bool:
    """Whether a narrow integer is more often sign-extended than zero-extended."""
    balance = 0
    for op in users_of(value):
        kind = type(op)
        if kind is llvm.AddOp and (next_use := op.results[0].get_unique_use()) is not None:
            # The constant of `a[i + 1]` goes to the displacement, and `i` is extended.
            is_subscript = type(next_use.operation) in (llvm.SExtOp, llvm.GEPOp)
            balance += is_subscript and width(value) == 32
        elif kind is llvm.ICmpOp:
            balance += width(value) < 32 and predicate_of(op)[0] == "s"
        else:
            balance += (kind is llvm.SExtOp or kind is llvm.GEPOp) - (kind is llvm.ZExtOp)
    return balance > 0


def access_options(op: Operation) -> dict[str, Any]:
    ordering = op.properties.get("ordering")
    if type(ordering) is IntegerAttr and ordering.value.data:
        raise Error(f"an atomic {op.name} is not supported")
    is_plain = type(op) in (llvm.LoadOp, llvm.StoreOp) and "volatile_" not in op.properties
    return {} if is_plain else {"flags": [mach.VOLATILE]}
