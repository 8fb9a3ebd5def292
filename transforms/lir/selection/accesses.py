"""Addresses, loads and stores."""

from __future__ import annotations

from typing import Any

from xdsl.ir import Attribute, SSAValue

from ....dialects.ext.layout import size_of
from ....dialects.lir import GPR, INTERIOR, OPS, REFERENCE, SCALES, TLS_BASE, Memory, fits_32
from ....dialects.mach import Symbol
from ...codegen.addresses import Address
from ...codegen.passing import is_in_float_bank
from ...codegen.selection import is_value, type_name
from ...codegen.selector import Selector
from .operands import immediate, times

_LOADS = {"i1": "movzx32_8rm", "i8": "movzx32_8rm", "i16": "movzx32_16rm", "i32": "mov32rm"}
_SIGNED_LOADS = {"i8": "movsx64_8rm", "i16": "movsx64_16rm", "i32": "movsx64_32rm"}
_SSE_MOVES = {4: "movss", 8: "movsd", 16: "movups", 32: "vmovupsy"}


def _move(kind: Attribute) -> str:
    size = size_of(kind)
    return _SSE_MOVES[size] if is_in_float_bank(kind) else f"mov{8 * size}"


def _sum(selector: Selector, address: Address) -> Memory:
    """One addressing mode, after the instructions for what does not fit it."""
    base, offset = address.base, address.offset
    if not address.indices and type(base) is not Symbol and fits_32(2 * offset):
        return Memory(base, None, 1, offset)
    terms = [(selector.extended(value, True), scale) for value, scale in address.indices]
    if not fits_32(2 * offset):
        terms, offset = [*terms, (selector.integer(offset), 1)], 0
    if type(base) is not Symbol:
        memory = Memory(base, displacement=offset)
    elif (selector.has_low_symbols or not terms) and (
        near := Memory(None, None, 1, base).moved(offset)
    ):
        memory = near
    else:
        memory = Memory(_lea(selector, Memory(displacement=base)), displacement=offset)
    for register, scale in terms:
        if memory.index_register is not None:
            partial = _lea(selector, memory._replace(displacement=0))
            memory = Memory(partial, displacement=memory.displacement)
        if scale not in SCALES:
            kept = min(scale & -scale, 8) if scale & scale - 1 else 1
            register, scale = times(selector, register, scale // kept, is_shared=True), kept
        memory = Memory(memory.base, register, scale, memory.displacement)
    return memory


def _lea(selector: Selector, memory: Memory) -> SSAValue:
    base = memory.base
    if is_value(base) and (base.type is REFERENCE or base.type is INTERIOR):
        return selector.emit(OPS["lea64"], INTERIOR, *memory)  # It must not outlive a safepoint.
    return selector.shared(OPS["lea64"], GPR, *memory)


def pointer(selector: Selector, address: Address) -> SSAValue:
    memory = _sum(selector, address)
    is_base_alone = memory.index_register is None and memory.displacement == 0
    if is_base_alone and is_value(memory.base):
        return memory.base
    return _lea(selector, memory)


def memory_operand(selector: Selector, address: Address) -> Memory:
    """A base and a displacement. The rest is a `lea`, for `lir-fold-addresses` to weigh."""
    memory = _sum(selector, address)
    base, index, scale, displacement = memory
    if index is None:
        return memory
    return Memory(_lea(selector, Memory(base, index, scale)), None, 1, displacement)


def far_symbol(selector: Selector, name: str) -> SSAValue:
    entry = Symbol(name, modifier="gotpcrel")
    return selector.shared(OPS["mov64rm"], GPR, *Memory(displacement=entry))


def static_thread_local(selector: Selector, name: str) -> SSAValue:
    base = selector.shared(TLS_BASE, GPR)
    if selector.is_near(name) and not selector.unit.is_library:
        return _lea(selector, Memory(base, displacement=Symbol(name, modifier="tpoff")))
    entry = Memory(displacement=Symbol(name, modifier="gottpoff"))
    return _lea(selector, Memory(base, selector.shared(OPS["mov64rm"], GPR, *entry)))


def load(
    selector: Selector, kind: Attribute, address: Address, signed: bool = False, **options: Any
) -> SSAValue:
    name, memory = type_name(kind), memory_operand(selector, address)
    if name in _LOADS:
        signed = signed and name != "i1"
        extending = OPS[_SIGNED_LOADS[name] if signed else _LOADS[name]]
        result = selector.emit(extending, GPR, *memory, **options)
        return selector.note(result, 8 * size_of(kind), signed)
    move = OPS[_move(kind) + "rm"]
    return selector.emit(move, selector.class_of(kind), *memory, **options)


def store(
    selector: Selector, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
) -> None:
    memory = memory_operand(selector, address)
    name = _move(kind)
    if (constant := immediate(selector, value)) is not None:
        selector.add(OPS[name + "mi"], *memory, constant, **options)
    else:
        selector.add(OPS[name + "mr"], *memory, value, **options)
