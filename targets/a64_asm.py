"""Assembly for AArch64. A branch that may not reach its target goes round a jump instead."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass
from typing import cast

from xdsl.ir import Block

from ..diagnostics import Error
from ..dialects import a64, mach
from ..dialects.a64.arrangements import VECTOR_VIEWS, Arranged
from ..dialects.a64.immediates import is_small_float, lane_move, move_steps
from ..dialects.a64.machine import MACHINE
from ..dialects.a64.opcode import EXTENSIONS, VIEWS
from ..dialects.ext.hardening import LANDING_MARKS, SHADOW_STACK, SIGNED_RETURN
from ..dialects.mach import Entry, Field, Flow, Instr, Reg, Symbol
from .assembly import AssemblyPrinter, AssemblyTarget
from .branch_protection import BranchProtection

_BIT_TEST_REACH = 1 << 15
_BRANCH_REACH = 1 << 20
_BIT_TESTS = {*a64.TBZ.values(), *a64.TBNZ.values()}
_REGISTER_LIKE = re.compile(r"[wxbhsdqvzp]\d+|w?sp|[wx]zr|lr|fp|ip[01]", re.IGNORECASE)
_PHYSICAL = re.compile(r"[xv]\d+|xzr|sp")


class A64Printer(AssemblyPrinter):
    target = a64.TARGET
    mnemonics = {
        mach.RETURN: ("ret",),
        mach.UNREACHABLE: ("brk #1",),
        mach.CALL: ("bl", "blr"),
        mach.TAIL_CALL: ("b", "br"),
        mach.JUMP_THROUGH: ("br",),
    }
    # As hints, which any assembler knows: bti c, bti j, paciasp and autiasp.
    branch_protection = BranchProtection(
        call_mark="hint #34",
        jump_mark="hint #36",
        property_type=0xC0000000,
        bits={LANDING_MARKS: 1, SIGNED_RETURN: 2, SHADOW_STACK: 4},
        sign="hint #25",
        authenticate="hint #29",
    )
    tls_lookup = (
        "adrp x0, :tlsdesc:{0}",
        "ldr x1, [x0, :tlsdesc_lo12:{0}]",
        "add x0, x0, :tlsdesc_lo12:{0}",
        ".tlsdesccall {0}",
        "blr x1",
        "mrs x1, tpidr_el0",
        "add x0, x1, x0",
    )

    def is_reserved(self, name: str) -> object:
        return _REGISTER_LIKE.fullmatch(name)

    def _operand(self, entry: Entry | Field, view: str = "x") -> str:
        if type(entry) is Reg and _PHYSICAL.fullmatch(name := str(entry.name)):
            if view[0] == "v":
                return f"{name}.{view[1:]}"
            return name if name == "sp" else view + name[1:]
        if type(entry) is int:
            return f"#{entry}"
        if type(entry) is Symbol:
            return self.symbol(entry)
        if type(entry) is str:
            return entry
        raise Error(f"{entry} cannot be written as an operand in AArch64 assembly")

    def _operands(self, op: Instr, opcode: a64.A64Opcode) -> list[str]:
        """One for each field of the signature, and one for a modifier that does anything."""
        kinds, entries = opcode.kinds, op.form.data[: op.form.explicit_count]
        own = "w" if opcode.bits == 32 else "x"
        views = [kind if kind in VIEWS else own for kind in kinds]
        modifier = entries[len(kinds) :]
        if modifier and modifier[0] in EXTENSIONS:
            views[-1] = "w"
        operands = [self._operand(entry, view) for entry, view in zip(entries, views, strict=False)]
        if modifier and modifier[1]:
            operands.append(f"{modifier[0]} #{modifier[1]}")
        elif modifier and modifier[0] in EXTENSIONS:
            operands.append(str(modifier[0]))
        return operands

    def jump(self, target: Block) -> None:
        self.write(f"b {self.label(target)}")

    def instruction(self, op: Instr) -> None:
        kind, opcode = type(op), op.opcode
        if not isinstance(opcode, a64.A64Opcode):
            self.common(op, self._operand)
        elif kind in a64.ACCESSES:
            self._access(op, opcode)
        elif isinstance(op, Arranged):
            self._arranged(op, opcode)
        elif kind is a64.SELECT_V:
            self._select(*self._operands(op, opcode))
        elif kind is a64.JUMP_TABLE:
            self._jump_table(op)
        elif opcode.flow is Flow.BRANCH:
            self._branch(op)
        elif opcode.kinds[-1:] == ("imm",):
            self._pseudo(op, opcode)
        elif kind is not a64.BARRIER:
            for line in self._spelled(op).split("; "):
                self.write(line)

    def _pseudo(self, op: Instr, opcode: a64.A64Opcode) -> None:
        """One whose instructions depend on its constant."""
        (result, *rest), value = self._operands(op, opcode), cast(int, op.immediate)
        if type(op) is a64.FRAME_ADDRESS:
            self.write(f"{'sub' if value < 0 else 'add'} {result}, {rest[0]}, #{abs(value)}")
        elif type(op) in (a64.CONSTANT_V, a64.CONSTANT_2D):
            self._lanes(result.partition(".")[0], value, opcode.bits)
        elif type(op) is a64.FCONSTANT[opcode.bits]:
            self._float(result, value, opcode.bits)
        else:
            self._integer(result, value, opcode.bits)

    def _jump_table(self, op: Instr) -> None:
        table, index = self.table(op), self._operand(op.rs1)
        self.write(f"adrp x16, {table}")
        self.write(f"add x16, x16, :lo12:{table}")
        self.write(f"ldr x16, [x16, {index}, lsl #3]")
        self.write("br x16")

    def _spelled(self, op: Instr) -> str:
        opcode = op.opcode
        assert isinstance(opcode, a64.A64Opcode)
        operands = self._operands(op, opcode)
        if opcode.template is not None:
            return opcode.template.format(*operands)
        return f"{opcode.mnemonic} {', '.join(operands)}"

    def _branch(self, op: Instr) -> None:
        target = op.successors[0]
        separator = " " if type(op) is a64.B_COND else ", "
        if self.distance(target) < (_BIT_TEST_REACH if type(op) in _BIT_TESTS else _BRANCH_REACH):
            self.write(f"{self._spelled(op)}{separator}{self.label(target)}")
        else:
            self.write(f"{self._spelled(MACHINE.inverted(op))}{separator}.+8")
            self.jump(target)

    def _access(self, op: Instr, opcode: a64.A64Opcode) -> None:
        forms, operands = a64.ACCESSES[type(op)], self._operands(op, opcode)
        split = len(opcode.kinds) - 2
        values, (base, *rest) = operands[:split], operands[split:]
        if type(op) is not forms.plain:
            values = values[:-1] if forms.is_load else values[1:]
            address = f"[{base}, {rest[0]}]!" if type(op) is forms.pre else f"[{base}], {rest[0]}"
        elif type(op.form.data[split + 1]) is Symbol:
            address = f"[{base}, :lo12:{rest[0]}]"
        else:
            address = f"[{base}]" if rest == ["#0"] else f"[{base}, {', '.join(rest)}]"
        self.write(f"{opcode.mnemonic} {', '.join(values)}, {address}")

    def _integer(self, register: str, value: int, bits: int) -> None:
        first, patches = move_steps(value, bits)
        self.write(f"mov {register}, #{first - (first >> bits - 1 << bits)}")
        for half, shift in patches:
            self.write(f"movk {register}, #{half}, lsl #{shift}")

    def _lanes(self, register: str, value: int, bits: int) -> None:
        if (move := lane_move(value, bits)) is not None:
            self.write(move.format(register))
            return
        scratch, view = ("w16", "4s") if bits == 32 else ("x16", "2d")
        self._integer(scratch, value, bits)
        self.write(f"dup {register}.{view}, {scratch}")

    def _arranged(self, op: Arranged, opcode: a64.A64Opcode) -> None:
        operands: list[str] = []
        for position, (kind, entry) in enumerate(zip(opcode.kinds, op.form.data, strict=False)):
            if kind.endswith("lane"):
                operands[-1] += f"[{entry}]"
            elif kind not in VECTOR_VIEWS:
                operands.append(self._operand(entry))
            elif position not in opcode.ties:
                operands.append(self._operand(entry, VECTOR_VIEWS[kind](op.arrangement)))
        plain = f"{opcode.mnemonic} {', '.join(operands)}"
        self.write(plain if opcode.template is None else opcode.template.format(*operands))

    def _select(self, result: str, mask: str, if_set: str, if_clear: str) -> None:
        if result == if_clear:
            self.write(f"bit {result}, {if_set}, {mask}")
        elif result == if_set:
            self.write(f"bif {result}, {if_clear}, {mask}")
        else:
            if result != mask:
                self.write(f"mov {result}, {mask}")
            self.write(f"bsl {result}, {if_set}, {if_clear}")

    def _float(self, register: str, pattern: int, bits: int) -> None:
        data = (pattern % (1 << bits)).to_bytes(bits // 8, "little")
        (value,) = struct.unpack("<f" if bits == 32 else "<d", data)
        if pattern == 0:
            self.write(f"movi d{register[1:]}, #0")
        elif is_small_float(value):
            self.write(f"fmov {register}, #{value!r}")
        else:
            scratch = "w16" if bits == 32 else "x16"
            self._integer(scratch, pattern, bits)
            self.write(f"fmov {register}, {scratch}")


@dataclass(frozen=True)
class A64AsmTarget(AssemblyTarget):
    """Write AArch64 assembly for GNU as or clang. It is position-independent."""

    name = "a64-asm"
    printer = A64Printer
