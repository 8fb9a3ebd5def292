"""RV64GC and its LP64D ABI, as selection and the `mach-*` passes see them.

`t6` is never allocated: far offsets and far jumps are built in it. A float register goes by its
double-precision name, and is moved and spilled whole, which keeps a single's NaN box.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..mach import VOLATILE, Instr, Reg, Slot, Symbol
from ..mach.calling import CallingConvention
from ..mach.frame_steps import FrameStep, RegisterSum, Store, Sum
from ..mach.machine import Convention, Machine, RegisterClass
from .floating import FLD, FLW, FMV_D_X, FMV_W_X, FMV_X_D, FSD, FSGNJ_D
from .integer import ADD, ADDI, BEQ, BGE, BGEU, BLT, BLTU, BNE, LD, LGA, LI, LLA, SD
from .opcode import IMMEDIATES
from .registers import FPR32, FPR64, GPR, SP, X0, is_zero

SCRATCH = Reg("x31")
CONSTANT = "constant"
"""The modifier of a symbol whose contents never change, so that a load of it can be repeated."""


def _integers(*numbers: int) -> tuple[str, ...]:
    return tuple(f"x{number}" for number in numbers)


def _floats(*numbers: int) -> tuple[str, ...]:
    return tuple(f"f{number}_d" for number in numbers)


_ARGUMENTS = range(10, 18)
_SAVED = (8, 9, *range(18, 28))
_COMPRESSED = (15, 14, 13, 12, 11, 10)
"""With the first two of `_SAVED`, the only registers that most two-byte instructions can name."""
_INTEGERS = _integers(*_COMPRESSED, 17, 16, 6, 7, 28, 29, 30, 5, *_SAVED, 1)
_FLOATS = _floats(*_COMPRESSED, *range(8), *range(28, 32), 17, 16, *_SAVED)

LP64D = CallingConvention(
    clobbers="c",
    integers=_integers(*_ARGUMENTS),
    floats=_floats(*_ARGUMENTS),
    integer_results=_integers(10, 11),
    float_results=_floats(10, 11),
    floats_fall_back_to_integers=True,
    splits_arguments=True,
    aligns_variadic_pairs=True,
    extends_integers=True,
)

INVERSE_BRANCHES = {BEQ: BNE, BNE: BEQ, BLT: BGE, BGE: BLT, BLTU: BGEU, BGEU: BLTU}


def fits_12(value: int) -> bool:
    return value in IMMEDIATES["simm12"]


def low_12(value: int) -> int:
    """The part of `value` that an immediate can add, leaving a multiple of 4096."""
    return (value + 2048) % 4096 - 2048


def constant_cost(value: int) -> int:
    """How many instructions `li` takes."""
    low = low_12(value)
    high = value - low
    if -(1 << 31) <= value < 1 << 31:
        return max((high != 0) + (low != 0), 1)
    zeros = (high & -high).bit_length() - 1
    return constant_cost(high >> zeros) + 1 + (low != 0)


def _is_float(register: str) -> bool:
    return register[0] == "f"


class RVMachine(Machine):
    classes = (
        RegisterClass(GPR.data, _INTEGERS),
        RegisterClass(FPR64.data, _FLOATS),
        RegisterClass(FPR32.data, _FLOATS),
    )
    conventions = {"c": Convention((*_integers(*_SAVED), *_floats(*_SAVED)))}
    stack_pointer = "x2"
    frame_pointer = "x8"
    return_address = "x1"
    near_frame = 2032
    most_unprobed = 1024
    frame_scratch = ("x31",)
    exception_registers = ("x10", "x11")

    def dwarf_number(self, register: str) -> int:
        number = int(register[1:].partition("_")[0])
        return 32 + number if _is_float(register) else number

    def frame_steps(self, op: Instr) -> Sequence[FrameStep]:
        kind, names = type(op), [str(each.name) for each in op.form.registers]
        if kind is ADD:
            return [RegisterSum(names[0], names[1], names[2])]
        if kind not in (LI, ADDI, SD, FSD) or type(amount := op.immediate) is not int:
            return ()
        if kind is SD or kind is FSD:
            return [Store(names[0], names[1], amount)]
        return [Sum(names[0], names[1] if kind is ADDI else None, amount)]

    def rematerialization_cost(self, op: Instr) -> int | None:
        kind = type(op)
        if kind is LI:
            return constant_cost(number) if isinstance(number := op.immediate, int) else None
        if kind is LLA or kind is LGA:
            return 2
        if kind is ADDI:
            return 1 if type(op.base) is Slot and not op.flags else None
        if kind is FMV_W_X or kind is FMV_D_X:
            return 1 if is_zero(op.rs1) else None
        if kind in (LD, FLW, FLD) and type(symbol := op.offset) is Symbol:
            return 2 if symbol.modifier == CONSTANT else None
        return None

    def copy(self, destination: str, source: str) -> Sequence[Instr]:
        to, origin = Reg(destination), Reg(source)
        if _is_float(destination):
            return [FSGNJ_D(to, origin, origin) if _is_float(source) else FMV_D_X(to, origin)]
        return [FMV_X_D(to, origin) if _is_float(source) else ADDI(to, origin, 0)]

    def spill(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        return [(FSD if _is_float(register) else SD)(Reg(register), slot, 0)]

    def reload(self, register: str, slot: Slot, size: int) -> Sequence[Instr]:
        return [(FLD if _is_float(register) else LD)(Reg(register), slot, 0)]

    def swap(self, first: str, second: str) -> Sequence[Instr]:
        scratch = str(SCRATCH.name)
        return [*self.copy(scratch, first), *self.copy(first, second), *self.copy(second, scratch)]

    def may_read_flags(self, op: Instr) -> bool:
        return False

    def inverted(self, branch: Instr) -> Instr:
        return branch.derive(INVERSE_BRANCHES[type(branch)], *branch.fields)

    def address_slot(self, op: Instr, position: int, base: str, offset: int) -> Sequence[Instr]:
        fields = op.flagged_fields
        displacement = fields[position + 1]
        assert isinstance(displacement, int)
        offset += displacement
        is_near = fits_12(offset)
        fields[position : position + 2] = Reg(base) if is_near else SCRATCH, low_12(offset)
        op.set_fields(fields)
        if is_near:
            return ()
        return [LI(SCRATCH, offset - low_12(offset)), ADD(SCRATCH, SCRATCH, Reg(base))]

    def adjust_stack(self, amount: int) -> Sequence[Instr]:
        if fits_12(amount):
            return [ADDI(SP, SP, amount)]
        return [LI(SCRATCH, amount), ADD(SP, SP, SCRATCH)]

    def probe(self) -> Instr:
        return SD(X0, SP, 0, flags=[VOLATILE])

    def frame_record(self, others: Sequence[str]) -> tuple[Sequence[str], int]:
        return (*others, "x8", "x1"), self.word_size * (len(others) + 2)

    def displace(self, destination: str, source: str, amount: int) -> Sequence[Instr]:
        return [ADDI(Reg(destination), Reg(source), amount)]

    def save(self, registers: Sequence[str], offset: int) -> Sequence[Instr]:
        return [
            (FSD if _is_float(register) else SD)(Reg(register), SP, offset + 8 * index)
            for index, register in enumerate(registers)
        ]

    def restore(self, registers: Sequence[str], offset: int) -> Sequence[Instr]:
        return [
            (FLD if _is_float(register) else LD)(Reg(register), SP, offset + 8 * index)
            for index, register in enumerate(registers)
        ]


MACHINE = RVMachine()
