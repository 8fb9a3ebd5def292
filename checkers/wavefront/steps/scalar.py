"""Scalar arithmetic, and the instructions that change `EXEC` and `MODE`."""

from __future__ import annotations

from ..instruction import Instruction, Step, decodes, description_of, do_nothing
from ..operands import EXEC, SCC, Narrowed, Operand, VectorRegister
from ..semantics.formats import BIT
from ..semantics.scalars import LOGIC, SCALAR
from ..values import Fault, defined, lacking, ones
from ..wave import Wave
from .computation import Computation
from .moves import copy

_MODE_REGISTER = 1
_FLAT_SCRATCH_REGISTERS = (20, 21)
_ROUNDING_AND_DENORMALS = 0xFF
_CLUSTER_ID = (28, 6, 4)
"""On gfx1250, this field is 0 in a launch without clusters."""


@decodes(SCALAR)
def _arithmetic(instruction: Instruction) -> Step:
    operation, described = SCALAR[instruction.name], description_of(instruction.opcode)
    assert described is not None
    named = list(range(described.def_count, len(described.operands)))
    sources = [
        SCC if each is BIT else instruction.operand(named.pop(0) if named else 0, each.bits)
        for each in operation.operands
    ]

    def target(bits: int) -> Operand:
        if bits < 32:
            return Narrowed(instruction.operand(0, 32), bits)
        return instruction.operand(0, bits)

    targets = [SCC if each is BIT else target(each.bits) for each in operation.results]
    if any(isinstance(each, VectorRegister) for each in (*sources, *targets)):
        raise Fault("needs scalar operands")
    return Computation(operation, sources, targets).run_once


@decodes(rf"S_({'|'.join(LOGIC)})_SAVEEXEC_B(32|64)|ENTER_STRICT_WWM")
def _save_exec(instruction: Instruction) -> Step:
    bits, logic = instruction.program.wave_size, "OR"
    if instruction.name.startswith("S_"):
        bits, logic = int(instruction.name[-2:]), instruction.name.split("_")[1]
    saved, source = instruction.operand(0, bits), instruction.operand(1, bits)
    mask = EXEC.slice(0, bits)
    change = Computation(SCALAR[f"S_{logic}_B{bits}"], [source, mask], [mask, SCC])

    def step(wave: Wave) -> None:
        old = mask.get(wave)
        change.run_once(wave)
        saved.set(wave, old)

    return step


@decodes("EXIT_STRICT_WWM")
def _leave_strict_mode(instruction: Instruction) -> Step:
    bits = instruction.program.wave_size
    return copy(EXEC.slice(0, bits), instruction.operand(1, bits))


def _mode_setter(source: Operand, offset: int, bits: int) -> Step:
    def step(wave: Wave) -> None:
        field = ones(bits) << offset & _ROUNDING_AND_DENORMALS
        value = defined(source.get(wave), "sets an undefined mode") << offset
        wave.mode = wave.mode & ~field | value & field
        if wave.mode & 15:
            raise lacking("a rounding mode other than to nearest")

    return step


def _hardware_field(instruction: Instruction) -> tuple[int, int, int]:
    """The register's number, the field's offset and its width."""
    packed = instruction.number("simm16")
    return packed & 63, packed >> 6 & 31, (packed >> 11 & 31) + 1


@decodes("S_(ROUND|DENORM)_MODE")
def _set_mode(instruction: Instruction) -> Step:
    return _mode_setter(instruction.operand(0, 4), 4 if "DENORM" in instruction.name else 0, 4)


@decodes("S_SETREG(_IMM32)?_B32")
def _set_hardware_register(instruction: Instruction) -> Step:
    number, offset, bits = _hardware_field(instruction)
    if number in _FLAT_SCRATCH_REGISTERS:
        return do_nothing
    if number != _MODE_REGISTER:
        raise lacking(f"the hardware register {number}")
    return _mode_setter(instruction.operand(0, bits), offset, bits)


@decodes("S_GETREG_B32")
def _get_hardware_register(instruction: Instruction) -> Step:
    number, offset, bits = _hardware_field(instruction)
    target = instruction.operand(0, 32)
    if (number, offset, bits) == _CLUSTER_ID and instruction.program.major == 12:
        return lambda wave: target.set(wave, 0)
    if number != _MODE_REGISTER or ones(bits) << offset > _ROUNDING_AND_DENORMALS:
        raise Fault(f"reads bits of the hardware register {number} that the interpreter lacks")
    return lambda wave: target.set(wave, wave.mode >> offset & ones(bits))
