"""The base class of every `gcn` op, and the families by which a pattern can choose its roots.

An op is in as many families as apply: `V_ADD_F32_dpp` is a `VALU` and a `DPP`. Each family is some
bits of LLVM's `TSFlags`.
"""

from __future__ import annotations

from functools import cache
from typing import Any, ClassVar, cast

from ..mach import Description, Field, Instr, opcode_table
from .registers import TARGET


def describe(name: str) -> Description | None:
    table = opcode_table(TARGET)
    return table and table.get(name)


class Instruction(Instr):
    """An instruction of an AMD GPU. Each operand is an attribute, under LLVM's name for it."""

    target_flags: ClassVar[int] = 0
    """A family has the opcodes with any of these."""

    # The commonest names, for type checkers. An op has those in `opcode.positions`.
    vdst: Any
    sdst: Any
    src0: Any
    src1: Any
    src2: Any
    src0_modifiers: Any
    src1_modifiers: Any
    src2_modifiers: Any
    clamp: Any
    omod: Any
    addr: Any
    vaddr: Any
    saddr: Any
    vdata: Any
    cpol: Any

    @property
    def architecture(self) -> str:
        return TARGET

    @property
    def description(self) -> Description | None:
        return describe(cast(str, self.opcode.mir_name))

    @property
    def named_fields(self) -> dict[str, Field]:
        """The operands, each with its flags and subregister index, so that they can build an op."""
        names = {position: name for name, position in self.opcode.positions.items()}
        return {names[n]: field for n, field in enumerate(self.flagged_fields) if n in names}

    def named(self, name: str) -> Field:
        position = self.opcode.positions.get(name)
        return super().named(name) if position is None else self.field(position)


class SALU(Instruction):
    """Scalar arithmetic and control, and the pseudo-instructions that become those."""

    target_flags = 1 << 0


class VALU(Instruction):
    """Vector arithmetic, and the pseudo-instructions that become that."""

    target_flags = 1 << 1


class VOP3(Instruction):
    """The long encoding of vector arithmetic, which has modifiers."""

    target_flags = 1 << 10


class VOP3P(Instruction):
    """The encoding of packed arithmetic."""

    target_flags = 1 << 12


class SDWA(Instruction):
    """It selects bytes or halves of its operands."""

    target_flags = 1 << 14


class DPP(Instruction):
    """It reads its first source from another lane."""

    target_flags = 1 << 15


class Transcendental(Instruction):
    """Reciprocals, roots, logarithms, exponentials, sines and cosines."""

    target_flags = 1 << 16


class Matrix(Instruction):
    """The matrix cores: MFMA, SMFMAC, WMMA and SWMMAC."""

    target_flags = 1 << 54 | 1 << 59 | 1 << 63


class SMEM(Instruction):
    """An access to memory for the whole wave."""

    target_flags = 1 << 19


class Buffer(Instruction):
    """An access through a buffer's descriptor, typed or not."""

    target_flags = 1 << 17 | 1 << 18


class Image(Instruction):
    """An access to an image."""

    target_flags = 1 << 20 | 1 << 21 | 1 << 22


class FLAT(Instruction):
    """An access through a pointer: the `FLAT_`, `GLOBAL_` and `SCRATCH_` opcodes."""

    target_flags = 1 << 24


class Global(Instruction):
    """A `FLAT` access that reaches only global memory."""

    target_flags = 1 << 51


class Scratch(Instruction):
    """A `FLAT` access that reaches only the lane's private memory."""

    target_flags = 1 << 56


class VMEM(Instruction):
    """An access to memory for each lane: `Buffer`, `Image` or `FLAT`."""

    target_flags = Buffer.target_flags | Image.target_flags | FLAT.target_flags


class DS(Instruction):
    """An access to LDS, or a shuffle through its crossbar."""

    target_flags = 1 << 25


class Atomic(Instruction):
    """It reads, modifies and writes memory."""

    target_flags = 1 << 57 | 1 << 58


FAMILIES = tuple(Instruction.__subclasses__())

_AGPR_MOVE = "V_ACCVGPR"
"""LLVM flags these as it does the matrix instructions."""


@cache
def _families_with(flags: int) -> tuple[type[Instruction], ...]:
    return tuple(each for each in FAMILIES if each.target_flags & flags)


def families_of(row: Description) -> tuple[type[Instruction], ...]:
    ignored = Matrix.target_flags if row.name.startswith(_AGPR_MOVE) else 0
    return _families_with(row.target_flags & ~ignored)
