"""Calls and returns, and the work of a prologue and an epilogue that llc has yet to insert.

Such an epilogue gives back the active lanes of callee-saved registers, and the inactive lanes of
those that the callee has reserved. Any other lane stays as the callee left it. After any return,
what the call may clobber is undefined.
"""

from __future__ import annotations

from functools import lru_cache

from ....dialects.gcn.lanes import physical_words
from ....dialects.mach import DEF, Instr
from ..functions import Function, aligned
from ..instruction import Instruction, Step, decodes
from ..operands import physical, registers
from ..program import CODE, Program
from ..values import UNDEFINED, Fault, defined, ones
from ..wave import Cell, Frame, Lanes, State, Wave, lanes_of
from .moves import copy

_DEEPEST = 1000
_STACK_POINTER = physical("sgpr32")
_RETURN_ADDRESS = physical("sgpr30_sgpr31")
_SET_BY_PROLOGUE = ("sgpr32", "sgpr33")
_SCRATCH_DESCRIPTOR = ("sgpr0", "sgpr1", "sgpr2", "sgpr3")
_NEVER_CLOBBERED = ("exec", "ttmp", "flat_scr")


def enter(wave: Wave, function: Function, program: Program) -> None:
    """Start a function in the innermost frame."""
    frame = wave.frames[-1]
    frame.function, wave.next = function, function.start
    if function.has_prologue:
        return
    scale = wave.size if program.has_scratch_descriptor else 1
    if frame.call is not None:
        pointer = defined(_STACK_POINTER.get(wave), "has an undefined stack pointer")
        frame.arguments_address = pointer // scale
    end = frame.arguments_address + function.arguments_size
    frame.locals_address = aligned(end, function.frame_alignment)
    _STACK_POINTER.set(wave, aligned(frame.locals_address + function.locals_size, 16) * scale)
    for lane in wave.active:
        wave.scratch[lane].forget_from(end)


@lru_cache(maxsize=1 << 12)
def _is_callee_saved(cell: Cell, mask: str) -> bool:
    if not isinstance(cell, str) or cell not in registers():
        return False
    return registers().clobbered(mask).isdisjoint(registers().units(cell))


def _mask_of(call: Instr) -> str:
    return call.form.clobbers.name if call.form.clobbers else "csr_amdgpu"


def _results_of(call: Instr) -> set[Cell]:
    results = (each for each in call.form.registers[1:] if each.flags & DEF)
    return {word for each in results for word in physical_words(each)}


def _forget_virtual_registers(wave: Wave) -> None:
    wave.scalars = {cell: value for cell, value in wave.scalars.items() if isinstance(cell, str)}
    wave.vectors = {cell: value for cell, value in wave.vectors.items() if isinstance(cell, str)}


def _leave(wave: Wave, frame: Frame, call: Instr) -> None:
    """What an epilogue does."""
    _forget_virtual_registers(wave)
    if frame.function.has_prologue:
        return
    mask, results = _mask_of(call), _results_of(call)
    for cell in sorted({*wave.scalars, *frame.callers_scalars} - results, key=str):
        callers = frame.callers_scalars.get(cell, UNDEFINED)
        if cell in _SET_BY_PROLOGUE:
            wave.scalars[cell] = callers
        elif _is_callee_saved(cell, mask) or cell in ("exec_lo", "exec_hi"):
            if frame.function.saves_sgprs and wave.scalars.get(cell, UNDEFINED) != callers:
                raise Fault(f"does not leave the callee-saved ${cell} as it was")
            wave.scalars[cell] = callers

    def restore(cell: Cell, lanes: Lanes) -> None:
        callers = frame.callers_vectors.get(cell, wave.unwritten)
        wave.set_word(cell, lanes, [callers[lane] for lane in lanes])

    for cell in list(wave.vectors):
        if cell in frame.function.reserved_words:
            restore(cell, lanes_of(ones(wave.size) & ~wave.exec))
        if cell not in results and _is_callee_saved(cell, mask):
            restore(cell, wave.active)


def _passed_through(wave: Wave) -> set[Cell]:
    """The words that calls further out define, and that nothing has changed since.

    So a caller says that it knows its callee, and all that this calls, to leave them alone.
    """
    return {
        cell
        for frame in wave.frames
        if frame.call is not None
        for cell in _results_of(frame.call)
        if cell in wave.vectors and wave.vectors[cell] == frame.callers_vectors.get(cell)
    }


def _resume_caller(wave: Wave, frame: Frame, call: Instr, program: Program) -> None:
    mask, kept = _mask_of(call), {*_results_of(call), *_passed_through(wave), *_SET_BY_PROLOGUE}
    if program.has_scratch_descriptor:
        kept.update(_SCRATCH_DESCRIPTOR)

    def is_clobbered(cell: Cell) -> bool:
        is_kept = cell in kept or str(cell).startswith(_NEVER_CLOBBERED)
        return not (is_kept or _is_callee_saved(cell, mask))

    for cell in list(filter(is_clobbered, wave.scalars)):
        del wave.scalars[cell]
    lanes = wave.active
    for cell in list(filter(is_clobbered, wave.vectors)):
        wave.set_word(cell, lanes, wave.unwritten[: len(lanes)])
    wave.scalars.update(item for item in frame.callers_scalars.items() if type(item[0]) is tuple)
    wave.vectors.update(item for item in frame.callers_vectors.items() if type(item[0]) is tuple)
    wave.next = call.next_op


@decodes("SI_CALL")
def _call(instruction: Instruction) -> Step:
    link, address = instruction.operand(0, 64), instruction.operand(1, 64)

    def step(wave: Wave) -> None:
        callee = instruction.program.function_at(address.get(wave))
        if len(wave.frames) == _DEEPEST:
            raise Fault(f"nests calls {_DEEPEST} deep")
        link.set(wave, CODE - len(wave.frames))
        wave.frames.append(Frame(callee, instruction.op, dict(wave.scalars), dict(wave.vectors)))
        _forget_virtual_registers(wave)
        enter(wave, callee, instruction.program)

    return step


@decodes("SI_TCRETURN(_GFX)?")
def _tail_call(instruction: Instruction) -> Step:
    address = instruction.operand(0, 64)

    def step(wave: Wave) -> None:
        callee, frame = instruction.program.function_at(address.get(wave)), wave.frames[-1]
        if frame.call is None:
            raise Fault("leaves a kernel")
        _leave(wave, frame, frame.call)
        enter(wave, callee, instruction.program)

    return step


@decodes("SI_RETURN|S_SETPC_B64_return")
def _return(instruction: Instruction) -> Step:
    def step(wave: Wave) -> None:
        frame = wave.frames[-1]
        if frame.call is None:
            wave.state = State.ENDED
            return
        _leave(wave, frame, frame.call)
        if _RETURN_ADDRESS.get(wave) != CODE - len(wave.frames) + 1:
            raise Fault("has lost its return address")
        wave.frames.pop()
        _resume_caller(wave, frame, frame.call, instruction.program)

    return step


@decodes("SI_PC_ADD_REL_OFFSET(64)?")
def _address_of_symbol(instruction: Instruction) -> Step:
    return copy(instruction.operand(0, 64), instruction.operand(1, 64))


@decodes("S_GETPC_B64")
def _program_counter(instruction: Instruction) -> Step:
    """Relative addresses are worked out as if this were the origin."""
    target = instruction.operand(0, 64)
    return lambda wave: target.set(wave, 0)
