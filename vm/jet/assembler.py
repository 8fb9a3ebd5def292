"""The few forms of x86-64 instruction that JET emits.

Opcodes are those of Intel's manual, with a mandatory prefix or `0F` in the higher bytes. Each form
is a table look-up after its first use, which is several times faster than a general encoder.
"""

import struct
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ..pieces import CALL, HERE, RELATIVE, Address, Hole

RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15 = range(16)
XMM0, XMM1 = 0, 1


class Memory(NamedTuple):
    """`[base + scaled * scale + displacement]`."""

    base: int | None
    displacement: int
    scaled: int | None = None
    scale: int = 1


Operand = int | Memory
"""A register's number, or memory."""


class Condition(IntEnum):
    O, NO, B, AE, E, NE, BE, A, S, NS, P, NP, L, GE, LE, G = range(16)  # noqa: E741


class Alu(IntEnum):
    """The operations that share their encodings, by the digit that tells them apart."""

    ADD, OR, ADC, SBB, AND, SUB, XOR, CMP = range(8)


class Op:
    """Opcodes of the form `op register, operand`, or `op operand, register` for a store."""

    LOAD, STORE, STORE_BYTE, STORE_WORD, LEA, TEST = 0x8B, 0x89, 0x88, 0x660089, 0x8D, 0x85
    MOVZX_BYTE, MOVZX_WORD, MOVSX_BYTE, MOVSX_WORD, MOVSXD = 0x0FB6, 0x0FB7, 0x0FBE, 0x0FBF, 0x63
    IMUL, SET, CMOV = 0x0FAF, 0x0F90, 0x0F40
    MOVAPS, ANDPS, XORPS, MOVQ_TO_VECTOR = 0x0F28, 0x0F54, 0x0F57, 0x660F6E
    # These take the prefix of `SCALAR`.
    LOAD_FLOAT, STORE_FLOAT, FROM_INTEGER, TO_INTEGER, RESIZE = 0xF10, 0xF11, 0xF2A, 0xF2C, 0xF5A
    SQUARE_ROOT = 0xF51


class Shift(IntEnum):
    LEFT, RIGHT, SIGNED_RIGHT = 4, 5, 7


class Unary:
    """Opcodes whose register field is a digit of the opcode."""

    NOT, NEG, IMUL, IDIV = (0xF7, 2), (0xF7, 3), (0xF7, 5), (0xF7, 7)
    INC, CALL, JUMP = (0xFF, 0), (0xFF, 2), (0xFF, 4)


SCALAR = {"F": 0xF30000, "D": 0xF20000}
UNORDERED_COMPARE = {"F": 0x0F2E, "D": 0x660F2E}

_NO_INDEX = _NEEDS_SIB = 4
_NO_BASE = 5
_NOPS = (b"", b"\x90", b"\x66\x90", b"\x0f\x1f\0", b"\x0f\x1f\x40\0")
_WORD = 8
_int32 = struct.Struct("<i").pack


@lru_cache(maxsize=1 << 14)
def _encode(opcode: int, register: int, operand: Operand, wide: bool) -> bytes:
    # A REX prefix is always there, so the low byte of every register can be named.
    rex = 0x40 | wide << 3 | register >> 3 << 2
    field = (register & 7) << 3
    if isinstance(operand, int):
        rex |= operand >> 3
        address = bytes((0xC0 | field | operand & 7,))
    else:
        base, displacement, index, scale = operand
        rex |= (index or 0) >> 3 << 1 | (base or 0) >> 3
        sib = scale.bit_length() - 1 << 6 | (_NO_INDEX if index is None else index & 7) << 3
        if base is None:
            address = bytes((field | _NEEDS_SIB, sib | _NO_BASE)) + _int32(displacement)
        else:
            short = -128 <= displacement < 128
            field |= 0x40 if short else 0x80
            needs_sib = index is not None or base & 7 == RSP
            head = (field | _NEEDS_SIB, sib | base & 7) if needs_sib else (field | base & 7,)
            address = bytes(head) + _int32(displacement)[: 1 if short else 4]
    prefix, escape, last = opcode.to_bytes(3, "big")
    return bytes((*filter(None, (prefix, rex, escape)), last)) + address


def fits_immediate(value: int) -> bool:
    return -(2**31) <= value < 2**31


class Assembler:
    """Appends to code that may lie at any multiple of 16. An `Address` leaves a hole."""

    def __init__(self) -> None:
        self.holes: list[Hole] = []
        self.code = bytearray()
        self.labels: dict[Hashable, int] = {}
        """Their offsets."""
        self._uses: list[tuple[int, Hashable, bool]] = []

    @property
    def here(self) -> int:
        return len(self.code)

    def op(self, opcode: int, register: int, operand: Operand, wide: bool = False) -> None:
        self.code += _encode(opcode, register, operand, wide)
        if type(operand) is Memory and type(operand.displacement) is Address:
            self.holes.append(operand.displacement.hole(len(self.code) - 4))

    def _word(self, value: int) -> None:
        if type(value) is Address:
            self.holes.append(value.hole(len(self.code)))
        self.code += _int32(value)

    def _relative(self, address: Address, filling: int = RELATIVE) -> None:
        self.holes.append(address.hole(len(self.code), filling))
        self.code += b"\0\0\0\0"

    def unary(self, opcode: tuple[int, int], operand: Operand, wide: bool = False) -> None:
        self.op(*opcode, operand, wide)

    def alu(self, operation: Alu, register: int, operand: Operand, wide: bool = False) -> None:
        self.op(operation << 3 | 3, register, operand, wide)

    def alu_immediate(
        self, operation: Alu, operand: Operand, value: int, wide: bool = False
    ) -> None:
        if -128 <= value < 128:
            self.op(0x83, operation, operand, wide)
            self.code.append(value & 0xFF)
        else:
            self.op(0x81, operation, operand, wide)
            self._word(value)

    def byte_immediate(self, operation: Alu | None, operand: Memory, value: int) -> None:
        """Combine a byte of memory with a value; with no operation, store it."""
        opcode, digit = (0xC6, 0) if operation is None else (0x80, operation)
        self.op(opcode, digit, operand)
        self.code.append(value & 0xFF)

    def shift(self, digit: int, register: int, count: int | None, wide: bool) -> None:
        """By a constant, or by `cl`."""
        self.code += _encode(0xD3 if count is None else 0xC1, digit, register, wide)
        if count is not None:
            self.code.append(count)

    def immediate(self, operand: Operand, value: int, wide: bool = False) -> None:
        """Set a register to any value, or memory to one that `fits_immediate`. Keeps the flags."""
        if fits_immediate(value):
            self.op(0xC7, 0, operand, wide)
            self._word(value)
        else:
            assert isinstance(operand, int)
            self.code += bytes((0x48 | operand >> 3, 0xB8 | operand & 7))
            self.code += (value % 2**64).to_bytes(8, "little")

    def extend_for_division(self, wide: bool) -> None:
        self.code += b"\x48\x99" if wide else b"\x99"

    def fence(self) -> None:
        self.code += b"\xf0\x83\x44\x24\xc0\0"  # lock add dword [rsp-64], 0

    def ret(self) -> None:
        self.code.append(0xC3)

    def bind(self, label: Hashable) -> None:
        self.labels[label] = len(self.code)

    def _branch(self, condition: Condition | None) -> None:
        self.code += b"\xe9" if condition is None else bytes((0x0F, 0x80 | condition))

    def jump(self, label: Hashable, condition: Condition | None = None) -> None:
        self._branch(condition)
        self._uses.append((len(self.code), label, True))
        self.code += b"\0\0\0\0"

    def jump_to(self, address: Address, condition: Condition | None = None) -> None:
        self._branch(condition)
        self._relative(address)

    def address_of(self, label: Hashable) -> None:
        self._uses.append((len(self.code), label, False))
        self.code += b"\0\0\0\0"

    def call(self, address: Address, filling: int = RELATIVE) -> None:
        self.code.append(0xE8)
        self._relative(address, filling)

    def align(self, size: int) -> None:
        whole, rest = divmod(-self.here % size, len(_NOPS[-1]))
        self.code += _NOPS[-1] * whole + _NOPS[rest]

    def multiply_immediate(self, register: int, operand: Operand, value: int, wide: bool) -> None:
        self.code += _encode(0x69, register, operand, wide) + _int32(value)

    def keep_in_one_word(self, size: int, after: int = 0) -> None:
        """Pad, so that one store can patch the bytes from so far into the next instruction."""
        within = (len(self.code) + after) % _WORD
        self.code += _NOPS[_WORD - within if within + size > _WORD else 0]

    def patchable_call(self, method: Address) -> None:
        """Its operand does not cross an aligned word."""
        self.keep_in_one_word(4, after=1)
        self.call(method, CALL)

    @contextmanager
    def unless(self, condition: Condition) -> Iterator[None]:
        """Skips the few instructions of the body if the condition holds."""
        self.code += bytes((0x70 | condition, 0))
        start = len(self.code)
        yield
        self.code[start - 1 : start] = struct.pack("b", len(self.code) - start)

    def finish(self) -> bytearray:
        for offset, label, relative in self._uses:
            if relative:
                self.code[offset : offset + 4] = _int32(self.labels[label] - offset - 4)
            else:
                self.holes.append(Address.of(HERE, self.labels[label]).hole(offset))
        return self.code
