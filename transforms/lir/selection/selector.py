"""The x86-64 selector: its rules, its constants and extensions, and what the ABI asks of frames.

An instruction that gives 32 bits clears those above, so its result needs no zero extension.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from functools import cached_property

from xdsl.dialects import llvm
from xdsl.dialects.builtin import VectorType, i32, i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from ....analysis.cfg import edges_into
from ....analysis.demanded_bits import PossibleBits
from ....dialects import ext, mach
from ....dialects.ext.layout import size_of
from ....dialects.lir import (
    GPR,
    MOVABS,
    OPS,
    TARGET,
    TLS_BASE,
    VECTOR,
    WIDE,
    XMM,
    ZERO_XMM,
    X86Instr,
    fits_32,
)
from ....dialects.lir.abi import SYSTEM_V
from ....dialects.mach import Field, FrameSlot, Instr, Reg, RegClass, Slot
from ....dialects.mach.calling import STACK_ALIGNMENT, Assignment
from ....ir import users_of
from ...codegen.addresses import Address
from ...codegen.function import SHARED_SELECTIONS
from ...codegen.selection import Extension, selects, type_name, width, wrap
from ...codegen.selector import BYTES_16, Destination, Selector
from ...ext.vectors.unit import VectorUnit
from . import accesses, arithmetic, atomics, bit_rules, conditions, float_rules, integer_rules, x87
from .assembly import X86Syntax
from .operands import compute, float_bits

_SAVED_INTEGERS = 8 * len(SYSTEM_V.integers)
_SAVE_AREA = _SAVED_INTEGERS + 16 * len(SYSTEM_V.floats)
"""The bytes in which `va_arg` finds the argument registers."""
_STACK_SECRET = 40
"""Its offset from the thread pointer."""
_LOW_WORD = Extension(32, False)


class X86Selector(Selector):
    rules = (*bit_rules.RULES, *integer_rules.RULES, *float_rules.RULES)
    selections = (arithmetic, conditions, atomics, x87, *SHARED_SELECTIONS)
    target = TARGET
    classes = {
        **dict.fromkeys(("i1", "i8", "i16", "i32", "i64", "ptr"), GPR),
        **dict.fromkeys(("f32", "f64"), XMM),
    }
    convention = SYSTEM_V
    stack_pointer = Reg("rsp")
    assembly_syntax = X86Syntax
    reach = 1 << 30
    subtracts_indices = False
    registers = 14
    widest_move = 16
    makes_tail_calls = True
    tail_call_register = "r11"

    compare = conditions.compare
    branch = conditions.branch
    jump_table = conditions.jump_table
    jump_through = conditions.jump_through
    table_address = conditions.table_address
    pointer = accesses.pointer
    far_symbol = accesses.far_symbol
    static_thread_local = accesses.static_thread_local
    load = accesses.load
    store = accesses.store
    send_long_double = x87.send_long_double
    receive_long_double = x87.receive_long_double

    _zero_extended: set[SSAValue]
    """Block arguments whose edges clear the upper half, which nearly every instruction does."""
    _save_area: Slot

    # Vectors.

    @staticmethod
    def vector_unit(function: Operation) -> VectorUnit:
        from .vectors import unit_for  # Many programs have none.

        return unit_for(function)

    def class_of(self, kind: Attribute) -> RegClass:
        if type(kind) is VectorType and (kind == BYTES_16 or self._unit.holds(kind)):
            return WIDE if size_of(kind) > 16 else VECTOR
        return self.classes.get(type_name(kind)) or super().class_of(kind)

    @cached_property
    def _unit(self) -> VectorUnit:
        return self.vector_unit(self.function)

    def register_for(self, kind: Attribute, place: str) -> str:
        return f"y{place[1:]}" if type(kind) is VectorType and size_of(kind) > 16 else place

    # Results and constants.

    def result_class(self, kind: type[Instr]) -> RegClass:
        return XMM if kind.opcode.kinds[0] == "xmm" else GPR

    def result_of(self, kind: type[Instr], fields: Sequence[Field], *, is_shared: bool) -> SSAValue:
        assert issubclass(kind, X86Instr)
        result = super().result_of(kind, fields, is_shared=is_shared)
        return self.note(result, 32, False) if kind.opcode.bits == 32 else result

    def integer(self, value: int, kind: Attribute = i64) -> SSAValue:
        if type(kind) is VectorType:
            return self.shared(ZERO_XMM, self.class_of(kind))
        if 0 <= value < 1 << 32 or size_of(kind) < 8:
            return self.shared(OPS["mov32ri"], self.class_of(kind), wrap(value, 32))
        return self.shared(OPS["mov64ri"] if fits_32(value) else MOVABS, GPR, wrap(value, 64))

    def floating(self, value: float, kind: Attribute) -> SSAValue:
        data = struct.pack("<f" if size_of(kind) == 4 else "<d", value)
        return float_bits(self, int.from_bytes(data, "little"), kind)

    def reinterpret(self, register: SSAValue, kind: Attribute, to_float: bool) -> SSAValue:
        name = ("movd" if size_of(kind) == 4 else "movq") + ("xr" if to_float else "rx")
        return self.emit(OPS[name], XMM if to_float else GPR, register)

    # Extensions.

    def extend(self, value: SSAValue, bits: int, signed: bool) -> SSAValue:
        if bits == 1:
            bit = self.shared(OPS["and32ri"], GPR, value, 1)
            return self.shared(OPS["neg64r"], GPR, bit) if signed else bit
        name = f"movsx64_{bits}" if signed else "mov32" if bits == 32 else f"movzx32_{bits}"
        return self.shared(OPS[name + "rr"], GPR, value)

    def extended(self, value: SSAValue | int, signed: bool) -> SSAValue:
        if signed and not isinstance(value, int) and self._needs_no_sign(value):
            return self.reg(value)
        return super().extended(value, signed)

    def _needs_no_sign(self, value: SSAValue) -> bool:
        """A word that is not negative, such as most counters, has both extensions at once."""
        if not self.optimize or width(value) != 32 or self.constant(value) is not None:
            return False
        return self.is_extended(value, False) and self._possible.is_nonnegative(value)

    @cached_property
    def _possible(self) -> PossibleBits:
        return PossibleBits(self.cfg)

    def _wants_zeros(self, argument: BlockArgument) -> bool:
        users = set(map(type, users_of(argument)))
        is_widened = not users.isdisjoint((llvm.SExtOp, llvm.GEPOp))
        return llvm.ZExtOp in users or (is_widened and self._possible.is_nonnegative(argument))

    def note(self, register: SSAValue, bits: int, signed: bool) -> SSAValue:
        """A rule may know that more is clear than the upper half."""
        if bits < 32 and not signed and self.extensions.get(register) == _LOW_WORD:
            del self.extensions[register]
        return super().note(register, bits, signed)

    def declare_blocks(self) -> None:
        super().declare_blocks()
        self._zero_extended = _zero_extended_arguments(
            self.cfg.blocks if self.optimize else (), self._wants_zeros
        )
        for argument in self._zero_extended:
            self.note(self.reg(argument), 32, False)

    def destination(self, block: Block, arguments: Sequence[SSAValue] = ()) -> Destination:
        if not arguments or not self._zero_extended:
            return super().destination(block, arguments)
        passed = [
            self.extended(value, False)
            if argument in self._zero_extended and not self.is_made_at_each_use(value)
            else value
            for argument, value in zip(block.args, arguments, strict=True)
        ]
        return super().destination(block, passed)

    # Variable-length arrays and variadic functions.

    def aligned(self, register: SSAValue, alignment: int) -> SSAValue:
        return compute(self, "and64ri", register, -alignment)

    def lower_stack(self, size: SSAValue) -> None:
        top = self.emit(mach.COPY, GPR, self.stack_pointer)
        lowered = self.aligned(compute(self, "sub64rr", top, size), STACK_ALIGNMENT)
        self.add(mach.COPY, self.stack_pointer, lowered, flags=[mach.VOLATILE])

    def stack_secret(self) -> SSAValue:
        thread = self.emit(TLS_BASE, GPR)
        return self.load(i64, Address(thread, _STACK_SECRET), flags=[mach.VOLATILE])

    def variadic_registers(self, assignment: Assignment) -> list[str]:
        with self.unshared():
            self.add(mach.COPY, Reg("rax"), self.integer(assignment.floats_used))
        return ["rax"]

    def save_variadic_registers(self) -> None:
        self._save_area = self.frame.new_slot(FrameSlot(_SAVE_AREA, 16))
        integers = list(enumerate(SYSTEM_V.integers))[self.parameters.integers_used :]
        floats = list(enumerate(SYSTEM_V.floats))[self.parameters.floats_used :]
        saved = [(i64, self.emit(mach.COPY, GPR, Reg(name)), 8 * n) for n, name in integers]
        saved += [
            (BYTES_16, self.emit(mach.COPY, VECTOR, Reg(name)), _SAVED_INTEGERS + 16 * n)
            for n, name in floats
        ]
        for kind, register, offset in saved:
            self.store(kind, register, Address(self._save_area, offset))

    @selects(ext.VaStartOp)
    def select_va_start(self, op: ext.VaStartOp) -> None:
        va_list, used = self.address(op.va_list), self.parameters
        self.store(i32, 8 * used.integers_used, va_list)
        self.store(i32, _SAVED_INTEGERS + 16 * used.floats_used, va_list + 4)
        self.store(i64, self.pointer(self.frame.incoming(used.stack_size, 0)), va_list + 8)
        self.store(i64, self.pointer(Address(self._save_area)), va_list + 16)


def _zero_extended_arguments(
    blocks: Sequence[Block], is_wanted: Callable[[BlockArgument], bool]
) -> set[SSAValue]:
    """The `i32` block arguments that are zero-extended somewhere, and those that feed them."""
    arguments = {each for block in blocks[1:] for each in block.args if width(each) == 32}
    pending = [*filter(is_wanted, arguments)]
    found: set[SSAValue] = set(pending)
    while pending:
        argument = pending.pop()
        for edge in edges_into(argument.block):
            source = edge.arguments[argument.index]
            if isinstance(source, BlockArgument) and source in arguments and source not in found:
                found.add(source)
                pending.append(source)
    return found
