"""Constants, extensions, addresses and accesses: what every other rule builds on."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any, ClassVar

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Operation, SSAValue

from ....dialects import ext
from ....dialects.ext.layout import size_of
from ....dialects.ext.vectors import VECTOR_OF
from ....dialects.lir import (
    BARRIER,
    GPR,
    INTERIOR,
    MOVABS,
    OPS,
    REFERENCE,
    SCALES,
    TARGET,
    TLS_BASE,
    VECTOR,
    XMM,
    ZERO_XMM,
    Memory,
    fits_32,
)
from ....dialects.lir.abi import SYSTEM_V
from ....dialects.mach import Field, Instr, Reg, RegClass, Symbol, reg_class
from ...codegen.addresses import Address
from ...codegen.function import SHARED_SELECTIONS
from ...codegen.selection import selects, type_name, width, wrap
from ...codegen.selector import BYTES_16, Selector

_LOADS = {
    "i1": ("movzx32_8rm", "movzx32_8rm"),
    "i8": ("movzx32_8rm", "movsx64_8rm"),
    "i16": ("movzx32_16rm", "movsx64_16rm"),
    "i32": ("mov32rm", "movsx64_32rm"),
}
"""The loads that extend with zeros, and with the sign."""
_VECTORS = [type_name(kind) for kind in (BYTES_16, *VECTOR_OF.values())]
_WHOLE_MOVES = {"f32": "movss", "f64": "movsd", **dict.fromkeys(_VECTORS, "movups")}
_FACTORS = (3, 5, 9)
"""What one `lea` multiplies by."""

Make = Callable[..., SSAValue]
"""`emit` or `shared`."""


def word(value: SSAValue) -> int:
    """The width of the instructions that compute an integer."""
    return 64 if width(value) == 64 else 32


class OperandRules(Selector):
    selections = SHARED_SELECTIONS
    target = TARGET
    classes = {
        **dict.fromkeys(("i1", "i8", "i16", "i32", "i64", "ptr"), GPR),
        **dict.fromkeys(("f32", "f64"), XMM),
        **dict.fromkeys(_VECTORS, VECTOR),
    }
    convention = SYSTEM_V
    stack_pointer = Reg("rsp")
    widest_move = 16
    makes_tail_calls = True
    has_low_symbols: ClassVar[bool] = False
    """Whether every symbol lies below 2 GiB, so that it can be a displacement."""

    def result_class(self, kind: type[Instr]) -> RegClass:
        return reg_class(kind.opcode.kinds[0])

    def compute(self, name: str, *fields: Field, make: Make | None = None) -> SSAValue:
        """An instruction that defines a general register. At 32 bits, it clears those above."""
        kind = OPS[name]
        result = (make or self.emit)(kind, GPR, *fields)
        return self.note(result, 32, False) if kind.opcode.operands[0].bits == 32 else result

    def immediate(self, value: SSAValue | int) -> int | Symbol | None:
        """What can stand for `value` in an instruction's 32-bit immediate."""
        constant = self.constant(value)
        return constant if constant is not None and fits_32(constant) else None

    def integer(self, value: int, kind: Attribute = i64) -> SSAValue:
        if kind is BYTES_16:
            return self.shared(ZERO_XMM, VECTOR)
        if 0 <= value < 1 << 32 or size_of(kind) < 8:
            return self.shared(OPS["mov32ri"], self.class_of(kind), wrap(value, 32))
        return self.shared(OPS["mov64ri"] if fits_32(value) else MOVABS, GPR, wrap(value, 64))

    def floating(self, value: float, kind: Attribute) -> SSAValue:
        data = struct.pack("<f" if size_of(kind) == 4 else "<d", value)
        return self.float_bits(int.from_bytes(data, "little"), kind)

    def float_bits(self, bits: int, kind: Attribute) -> SSAValue:
        if bits == 0:
            return self.shared(ZERO_XMM, XMM)
        return self.shared(OPS[_WHOLE_MOVES[type_name(kind)] + "rk"], XMM, bits)

    def extend(self, value: SSAValue, bits: int, signed: bool) -> SSAValue:
        if bits == 1:
            bit = self.shared(OPS["and32ri"], GPR, value, 1)
            return self.shared(OPS["neg64r"], GPR, bit) if signed else bit
        name = f"movsx64_{bits}" if signed else "mov32" if bits == 32 else f"movzx32_{bits}"
        return self.shared(OPS[name + "rr"], GPR, value)

    def multiplied(self, value: SSAValue, factor: int, bits: int, make: Make) -> SSAValue:
        """By shifts and `lea` where two will do, since a multiplication takes three cycles."""
        shift = (factor & -factor).bit_length() - 1
        odd = factor >> max(shift, 0)
        if odd == 1 or odd in _FACTORS:
            register = self.reg(value)
            if odd > 1:
                register = self.compute(
                    f"lea{bits}", *Memory(register, register, odd - 1), make=make
                )
            return self.compute(f"shl{bits}ri", register, shift, make=make) if shift else register
        if fits_32(factor):
            return self.compute(f"imul{bits}ri", value, factor, make=make)
        return self.compute("imul64rr", value, self.integer(factor), make=make)

    # Addresses.

    def _sum(self, address: Address) -> Memory:
        """One addressing mode, after the instructions for what does not fit it."""
        base, offset = address.base, address.offset
        terms = [(self.extended(value, True), scale) for value, scale in address.indices]
        if not fits_32(2 * offset):
            terms, offset = [*terms, (self.integer(offset), 1)], 0
        if type(base) is not Symbol:
            memory = Memory(base, displacement=offset)
        elif (self.has_low_symbols or not terms) and (
            near := Memory(None, None, 1, base).moved(offset)
        ):
            memory = near
        else:
            memory = Memory(self._lea(Memory(displacement=base)), displacement=offset)
        for register, scale in terms:
            if memory.index_register is not None:
                partial = self._lea(memory._replace(displacement=0))
                memory = Memory(partial, displacement=memory.displacement)
            if scale not in SCALES:
                kept = min(scale & -scale, 8) if scale & scale - 1 else 1
                register, scale = self.multiplied(register, scale // kept, 64, self.shared), kept
            memory = memory._replace(index_register=register, scale=scale)
        return memory

    def _lea(self, memory: Memory) -> SSAValue:
        base = memory.base
        if isinstance(base, SSAValue) and (base.type is REFERENCE or base.type is INTERIOR):
            return self.emit(OPS["lea64"], INTERIOR, *memory)  # It must not outlive a safepoint.
        return self.shared(OPS["lea64"], GPR, *memory)

    def pointer(self, address: Address) -> SSAValue:
        memory = self._sum(address)
        if isinstance(memory.base, SSAValue) and memory == Memory(memory.base):
            return memory.base
        return self._lea(memory)

    def memory(self, address: Address) -> Memory:
        """A base and a displacement. The rest is a `lea`, for `lir-fold-addresses` to weigh."""
        memory = self._sum(address)
        if memory.index_register is None:
            return memory
        return Memory(self._lea(memory._replace(displacement=0)), displacement=memory.displacement)

    def far_symbol(self, name: str) -> SSAValue:
        entry = Symbol(name, modifier="gotpcrel")
        return self.shared(OPS["mov64rm"], GPR, *Memory(displacement=entry))

    def static_thread_local(self, name: str) -> SSAValue:
        base = self.shared(TLS_BASE, GPR)
        if self.is_near(name) and not self.unit.is_library:
            return self._lea(Memory(base, displacement=Symbol(name, modifier="tpoff")))
        entry = Memory(displacement=Symbol(name, modifier="gottpoff"))
        return self._lea(Memory(base, self.shared(OPS["mov64rm"], GPR, *entry)))

    # Accesses.

    @selects(ext.BarrierOp)
    def select_barrier(self, op: Operation) -> None:
        self.add(BARRIER)

    def load(
        self, kind: Attribute, address: Address, signed: bool = False, **options: Any
    ) -> SSAValue:
        name, memory = type_name(kind), self.memory(address)
        if name in _LOADS:
            result = self.emit(OPS[_LOADS[name][signed]], GPR, *memory, **options)
            return self.note(result, 8 * size_of(kind), signed and name != "i1")
        load = OPS[_WHOLE_MOVES.get(name, "mov64") + "rm"]
        return self.emit(load, self.class_of(kind), *memory, **options)

    def store(
        self, kind: Attribute, value: SSAValue | int, address: Address, **options: Any
    ) -> None:
        memory = self.memory(address)
        name = _WHOLE_MOVES.get(type_name(kind)) or f"mov{8 * size_of(kind)}"
        if (constant := self.immediate(value)) is not None:
            self.add(OPS[name + "mi"], *memory, constant, **options)
        else:
            self.add(OPS[name + "mr"], *memory, value, **options)
