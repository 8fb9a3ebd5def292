"""Branches, barriers, and the instructions that only matter to a real GPU's timing."""

from __future__ import annotations

from xdsl.ir import Operation

from ....dialects import mach
from ....dialects.mach import BlockRef, Flow, Instr
from ..instruction import Instruction, Step, decodes, do_nothing
from ..operands import EXEC, SCC, VCC
from ..values import FLAGS, Fault, UndefinedUse, lacking, ones
from ..wave import State, Wave

_CONDITIONS = {
    "S_CBRANCH_SCC0": ("SCC", False),
    "S_CBRANCH_SCC1": ("SCC", True),
    "S_CBRANCH_VCCZ": ("VCC", False),
    "S_CBRANCH_VCCNZ": ("VCC", True),
    "S_CBRANCH_EXECZ": ("EXEC", False),
    "S_CBRANCH_EXECNZ": ("EXEC", True),
    "SI_WATERFALL_LOOP": ("EXEC", True),
}
"""The register that a branch tests, and whether it is taken if that is not zero."""
_WORK_GROUP_BARRIER = 0xFFFF


@decodes(
    r"KILL|BUNDLE|DBG_\w+|CFI_INSTRUCTION|FAKE_USE|LIFETIME_\w+|ADJCALLSTACK(UP|DOWN)"
    r"|SI_MASKED_UNREACHABLE|WAVE_BARRIER|SCHED_(GROUP_)?BARRIER|IGLP_OPT|ATOMIC_FENCE"
    r"|[SV]_NOP|S_WAIT\w+|S_DELAY_ALU|S_CLAUSE|S_SETPRIO|S_SET_GPR_IDX_OFF|S_SET_VGPR_MSB"
    r"|S_SENDMSG|S_INST_PREFETCH|S_(BUFFER_)?PREFETCH_\w+|S_[DI]CACHE_(INV|WB)\w*"
    r"|BUFFER_(GL[01]_INV|INV\w*|WBINVL1\w*|WBL2)|GLOBAL_(INV|WB|WBINV)"
)
def _no_effect(instruction: Instruction) -> Step:
    """Every access completes at once, and there are no caches."""
    return do_nothing


def _going_to(target: Operation | None) -> Step:
    def step(wave: Wave) -> None:
        wave.next = target

    return step


def _entering(state: State) -> Step:
    def step(wave: Wave) -> None:
        wave.state = state

    return step


def edge_step(op: Instr) -> Step | None:
    """For the ops that end a block and are no instruction, or may be none."""
    if type(op) is mach.JUMP:
        return _going_to(op.successors[0].first_op)
    following = op.parent.next_block if op.parent else None
    if type(op) is mach.LEAVE and following is not None and following in op.successors:
        return _going_to(following.first_op)
    if type(op) in (mach.LEAVE, mach.UNREACHABLE):
        raise Fault("is reached, though control should never get here")
    return None


def _named_block(instruction: Instruction) -> Operation:
    for entry in instruction.explicit:
        if isinstance(entry, BlockRef) and entry.number in instruction.function.labels:
            return instruction.function.labels[entry.number]
    raise Fault("names no block")


@decodes("S_BRANCH")
def _jump(instruction: Instruction) -> Step:
    return _going_to(_named_block(instruction))


@decodes(_CONDITIONS)
def _branch(instruction: Instruction) -> Step:
    name, if_set = _CONDITIONS[instruction.name]
    masks = {"VCC": VCC, "EXEC": EXEC}
    register = masks[name].slice(0, instruction.program.wave_size) if name in masks else SCC
    op = instruction.op
    if op.opcode.flow is Flow.BRANCH:
        taken, otherwise = (block.first_op for block in op.successors)
    else:
        taken, otherwise = _named_block(instruction), op.next_op

    def step(wave: Wave) -> None:
        value = register.get(wave)
        unknown = value >> FLAGS
        is_set = bool(value & ones(FLAGS) & ~unknown)
        if unknown and not is_set:
            raise UndefinedUse(f"branches on an undefined {name}")
        wave.next = taken if is_set == if_set else otherwise

    return step


@decodes("S_ENDPGM")
def _end(instruction: Instruction) -> Step:
    return _entering(State.ENDED)


@decodes("S_TRAP")
def _trap(instruction: Instruction) -> Step:
    raise Fault("traps")


@decodes("S_SLEEP")
def _sleep(instruction: Instruction) -> Step:
    return _entering(State.YIELDING)


@decodes("S_BARRIER")
def _barrier(instruction: Instruction) -> Step:
    return _entering(State.AT_BARRIER)


@decodes("S_BARRIER_(SIGNAL_IMM|WAIT)")
def _split_barrier(instruction: Instruction) -> Step:
    """A wave counts as having arrived when it waits."""
    barrier = instruction.entry(0)
    if not isinstance(barrier, int) or barrier & 0xFFFF != _WORK_GROUP_BARRIER:
        raise lacking("a named barrier")
    return _entering(State.AT_BARRIER) if instruction.name.endswith("WAIT") else do_nothing
