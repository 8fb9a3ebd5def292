"""Assembly for RV64.

Both assemblers lengthen a conditional branch that cannot reach. A jump that may be too far for
`j` goes through `t6`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Block

from ..diagnostics import Error
from ..dialects import mach, rv
from ..dialects.ext.march import march_of
from ..dialects.mach import Effect, Entry, Field, Flow, Instr, Reg, Symbol
from ..dialects.rv.atomic import COMPARE_EXCHANGE
from ..dialects.rv.machine import INVERSE_BRANCHES
from ..dialects.rv.registers import FLOAT_ABI_NAMES
from .assembly import AssemblyPrinter, AssemblyTarget

_REGISTERS: dict[object, str] = {
    **{f"x{n}": name for n, name in enumerate(rv.ABI_NAMES)},
    **{f"f{n}_{size}": name for n, name in enumerate(FLOAT_ABI_NAMES) for size in "fd"},
}
_ROUNDING = ("rne", "rtz", "rdn", "rup", "rmm")
_ALIASES = {
    rv.ADDI: ("mv", 0),
    rv.ADDIW: ("sext.w", 0),
    rv.XORI: ("not", -1),
    rv.SLTIU: ("seqz", 1),
}
"""The name that an instruction has with this immediate."""
_SIGN_ALIASES = {"fsgnj": "fmv", "fsgnjn": "fneg", "fsgnjx": "fabs"}
"""The name that an instruction has with one register for both operands."""
_ZICOND = {rv.CZERO_EQZ: 5, rv.CZERO_NEZ: 7}
"""Their `funct3`. Before 2.41, binutils knows neither their mnemonics nor the extension's name."""
_JUMP_REACH = 1 << 20
_REGISTER_LIKE = re.compile(r"[xf]\d+|f?[ast]\d+|zero|ra|[fgst]p", re.IGNORECASE)


def _fenced(kinds: Entry) -> str:
    assert isinstance(kinds, int)
    return "".join(letter for bit, letter in enumerate("iorw") if kinds & 8 >> bit) or "0"


class RVPrinter(AssemblyPrinter):
    target = rv.TARGET
    mnemonics = {
        mach.RETURN: ("ret",),
        mach.UNREACHABLE: ("unimp",),
        mach.CALL: ("call", "jalr"),
        mach.TAIL_CALL: ("tail", "jr"),
        mach.JUMP_THROUGH: ("jr",),
    }
    tls_lookup = ("la.tls.gd a0, {0}", "call __tls_get_addr")
    function_alignment = least_alignment = 2
    small_data = 8
    longest_line = 16

    @property
    def preamble(self) -> Sequence[str]:  # pyright: ignore[reportIncompatibleVariableOverride]
        name = march_of(self.module, self.target).without("zicond").name
        return f'.attribute arch, "{name.replace("rv64g", "rv64imafd")}"', ".option pic"

    def is_reserved(self, name: str) -> object:
        return _REGISTER_LIKE.fullmatch(name)

    def _operand(self, entry: Entry | Field) -> str:
        if type(entry) is Reg and entry.name in _REGISTERS:
            return _REGISTERS[entry.name]
        if type(entry) is int:
            return str(entry)
        if type(entry) is Symbol:
            return self.symbol(entry)
        raise Error(f"{entry} cannot be written as an operand in RV64 assembly")

    def jump(self, target: Block) -> None:
        is_near = self.distance(target) < _JUMP_REACH
        self.write(f"j {self.label(target)}" if is_near else f"jump {self.label(target)}, t6")

    def instruction(self, op: Instr) -> None:
        kind, opcode = type(op), op.opcode
        entries = op.form.data[: op.form.explicit_count]
        if not isinstance(opcode, rv.RVOpcode):
            self.common(op, self._operand)
        elif kind is rv.JUMP_TABLE:
            self._jump_table(op)
        elif opcode.flow is Flow.BRANCH:
            self._branch(op, ", ".join(map(self._operand, entries)))
        elif kind is rv.CCMOV:
            self._conditional_move(*entries)
        elif kind in _ZICOND:
            operands = ", ".join(map(self._operand, entries))
            self.write(f".insn r 0x33, {_ZICOND[kind]}, 7, {operands}  # {opcode.mnemonic}")
        elif kind is rv.FENCE:
            self.write(f"fence {', '.join(map(_fenced, entries))}")
        elif kind in COMPARE_EXCHANGE.values():
            self._compare_exchange(opcode.mnemonic[-1], *map(self._operand, entries))
        elif opcode.mnemonic in rv.ATOMICS:
            *values, address = map(self._operand, entries)
            self.write(f"{opcode.mnemonic} {', '.join(values)}, ({address})")
        elif opcode.effect in (Effect.READ, Effect.WRITE):
            self._access(opcode, *entries)
        else:  # Older assemblers lack `lga`; with `.option pic`, `la` is the same.
            self._plain(op, "la" if kind is rv.LGA else opcode.mnemonic, entries)

    def _plain(self, op: Instr, mnemonic: str, entries: tuple[Entry, ...]) -> None:
        operands = [self._operand(entry) for entry in entries]
        alias, immediate = _ALIASES.get(type(op), ("", None))
        family, dot, precision = mnemonic.partition(".")
        if alias and entries[2] == immediate:
            mnemonic, operands = alias, operands[:2]
        elif family in _SIGN_ALIASES and operands[1] == operands[2]:
            mnemonic, operands = _SIGN_ALIASES[family] + dot + precision, operands[:2]
        elif operands and op.opcode.kinds[-1] == "rounding":
            mode = int(operands.pop())
            operands += _ROUNDING[mode : mode + 1]
        self.write(f"{mnemonic} {', '.join(operands)}".rstrip())

    def _access(self, opcode: rv.RVOpcode, value: Entry, base: Entry, offset: Entry) -> None:
        start = f"{opcode.mnemonic} {self._operand(value)}, {self._operand(offset)}"
        if type(offset) is not Symbol:
            self.write(f"{start}({self._operand(base)})")
        else:  # The assembler makes the address in a register, unless the linker can use `gp`.
            self.write(start if opcode.signature.startswith("gpr =") else f"{start}, t6")

    def _branch(self, op: Instr, operands: str) -> None:
        target = op.successors[0]
        if self.distance(target) < _JUMP_REACH:
            self.write(f"{op.name[3:]} {operands}, {self.label(target)}")
            return
        self.write(f"{INVERSE_BRANCHES[type(op)].name[3:]} {operands}, 1f")
        self.jump(target)
        self.lines.append("1:")

    def _conditional_move(
        self, result: Entry, lhs: Entry, rhs: Entry, code: Entry, kept: Entry, moved: Entry
    ) -> None:
        assert isinstance(code, int)
        skip = INVERSE_BRANCHES[rv.CONDITIONS[code]].name[3:]
        self.write(f"{skip} {self._operand(lhs)}, {self._operand(rhs)}, 1f")
        self.write(f"mv {self._operand(result)}, {self._operand(moved)}")
        self.lines.append("1:")

    def _compare_exchange(
        self, size: str, result: str, address: str, expected: str, desired: str
    ) -> None:
        """The result is written last, so it may share any operand's register."""
        self.lines.append("1:")
        self.write(f"lr.{size}.aqrl t6, ({address})")
        self.write(f"bne t6, {expected}, 2f")
        self.write(f"sc.{size}.rl t6, {desired}, ({address})")
        self.write("bnez t6, 1b")
        self.write(f"mv t6, {expected}")
        self.lines.append("2:")
        self.write(f"mv {result}, t6")

    def _jump_table(self, op: Instr) -> None:
        # Relaxation would take the pair for an access to the table's first entry.
        self.lines += ("\t.option push", "\t.option norelax", "1:")
        self.write(f"auipc t6, %pcrel_hi({self.table(op)})")
        self.write(f"add t6, t6, {self._operand(op.rs1)}")
        self.lines += ("\tld t6, %pcrel_lo(1b)(t6)", "\t.option pop", "\tjr t6")


@dataclass(frozen=True)
class RVAsmTarget(AssemblyTarget):
    """Write RV64 assembly for GNU as or clang. It is position-independent."""

    name = "rv-asm"
    printer = RVPrinter
