"""Copies, spills, and registers that are picked by an index."""

from __future__ import annotations

from ....dialects.mach import Reg, Slot
from ..instruction import Instruction, Step, decodes
from ..operands import (
    FIRST_LANE,
    M0,
    SCC,
    Extended,
    Operand,
    Register,
    ScalarRegister,
    VectorRegister,
    registers,
)
from ..semantics.operation import op
from ..values import Fault, defined, lacking, undefined
from ..wave import Wave

_IS_NONZERO = op("bit = u64", bool, is_logic=True)


def _words(operand: Operand, bits: int) -> list[Operand]:
    return [operand.slice(at, min(bits - at, 32)) for at in range(0, bits, 32)]


def copy(target: Operand, source: Operand, is_whole_wave: bool = False) -> Step:
    """The two may overlap."""
    is_vector = isinstance(target, VectorRegister)
    if isinstance(source, VectorRegister) and not is_vector:
        raise Fault("copies a vector register to a scalar one")
    bits = min(target.bits, source.bits)
    if isinstance(source, Register) and bits > 16 and source.bits != target.bits:
        raise Fault(f"copies {source.bits} bits to a register of {target.bits}")
    targets, sources = _words(target, bits), _words(source, bits)

    def step(wave: Wave) -> None:
        lanes = FIRST_LANE
        if is_vector:
            lanes = wave.everyone if is_whole_wave else wave.active
        columns = [each.read(wave, lanes) for each in sources]
        for each, column in zip(targets, columns, strict=True):
            each.write(wave, lanes, column)

    return step


@decodes("(WWM_)?COPY")
def _copy(instruction: Instruction) -> Step:
    target, source = instruction.operand(0), instruction.operand(1)
    if source is SCC:
        mask = Extended(SCC, target.bits, is_signed=True)
        return lambda wave: target.set(wave, mask.get(wave))
    if target is SCC:
        return lambda wave: SCC.set(wave, _IS_NONZERO.evaluate([[source.get(wave)]])[0][0])
    return copy(target, source, is_whole_wave=instruction.name == "WWM_COPY")


@decodes(r"SI_SPILL_(S|V|A|AV|WWM_V|WWM_AV)\d+_(SAVE|RESTORE)")
def _spill(instruction: Instruction) -> Step:
    register, slot = instruction.register(0), instruction.entry(1)
    if not isinstance(slot, Slot):
        raise Fault("needs a stack slot")
    start = 8 * instruction.number("offset")
    if not 0 <= start <= 1024:
        raise Fault("reaches outside its slot")
    cells = tuple((slot, word) for word in range((start + register.bits + 31) // 32))
    stored = type(register)(cells, 32 * len(cells)).slice(start, register.bits)
    is_whole_wave = "WWM" in instruction.name
    if instruction.name.endswith("SAVE"):
        return copy(stored, register, is_whole_wave)
    return copy(register, stored, is_whole_wave)


@decodes("IMPLICIT_DEF")
def _undefine(instruction: Instruction) -> Step:
    register, entry = instruction.operand(0), instruction.entry(0)
    words = _words(register, register.bits)
    is_carrier = isinstance(entry, Reg) and entry.name in instruction.function.carriers

    def step(wave: Wave) -> None:
        lanes = wave.everyone if is_carrier or isinstance(register, ScalarRegister) else wave.active
        for word in words:
            word.write(wave, lanes, [undefined(word.bits)] * len(lanes))

    return step


@decodes(r"V_SWAP_B(16|32)")
def _swap(instruction: Instruction) -> Step:
    first, second = instruction.register(0), instruction.register(1)

    def step(wave: Wave) -> None:
        lanes = wave.active
        old = first.read(wave, lanes)
        first.write(wave, lanes, second.read(wave, lanes))
        second.write(wave, lanes, old)

    return step


def _indexed_copy(target: Register, source: Operand, index: Operand, moves_target: bool) -> Step:
    """The target, or else the source, lies `index` words beyond the register that is named."""
    if not moves_target and not isinstance(source, Register):
        raise Fault("needs a register")

    def step(wave: Wave) -> None:
        words = defined(index.get(wave), "has an undefined index")
        if isinstance(source, Register) and not moves_target:
            copy(target, source.displaced(words))(wave)
        else:
            copy(target.displaced(words), source)(wave)

    return step


@decodes(r"[SV]_MOVREL[SD]_B(32|64)")
def _relative_move(instruction: Instruction) -> Step:
    moves_target = "MOVRELD" in instruction.name
    return _indexed_copy(instruction.register(0), instruction.operand("src0"), M0, moves_target)


@decodes("S_SET_GPR_IDX_ON")
def _start_indexing(instruction: Instruction) -> Step:
    """LLVM has opcodes of its own for the moves that this applies to."""
    following = getattr(instruction.op.next_op, "mir_name", None) or ""
    if not following.startswith(("V_MOV_B32_indirect", "S_NOP")):
        raise lacking("an indexed instruction other than a move")
    return copy(M0.slice(0, 8), instruction.operand("src0", 8))


@decodes("V_MOV_B32_indirect_(read|write)")
def _indirect_move(instruction: Instruction) -> Step:
    moves_target = instruction.opcode.endswith("write")
    target, source = instruction.register(0), instruction.operand(1)
    return _indexed_copy(target, source, M0.slice(0, 8), moves_target)


@decodes(r"[SV]_INDIRECT_REG_(READ_GPR_IDX|WRITE_GPR_IDX|WRITE_MOVREL)_B(32|64)_V\d+")
def _indexed_element(instruction: Instruction) -> Step:
    """The last operand is LLVM's number for the subregister from which the index counts."""
    number, names = instruction.entry(-1), registers().index_names
    if not isinstance(number, int) or not 0 < number <= len(names):
        raise Fault("names no subregister")
    start = registers().index(names[number - 1]).offset
    index = M0 if "MOVREL" in instruction.name else instruction.operand(-2, 8)
    target = instruction.register(0)
    if "READ" in instruction.name:
        return _indexed_copy(target, instruction.register(1).slice(start, 32), index, False)
    element = target.slice(start, 64 if "B64" in instruction.name else 32)
    return _indexed_copy(element, instruction.operand(2), index, True)
