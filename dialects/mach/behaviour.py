"""What one instruction does besides reading and writing the registers that it names."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .fields import DEAD, DEF, UNDEF
from .form import Form
from .memory_operand import MemoryOperand
from .opcode import Effect, Flow, Opcode
from .tables import Description, RegisterTable

_DESCRIBED_BY_OPERANDS = ("INLINEASM", "INLINEASM_BR", "BUNDLE", "PHI", "G_PHI")
"""Their rows show no effect, since that depends on what each instruction holds."""
_PLAIN_META = ("IMPLICIT_DEF", "KILL")
_LABELS = ("pre-instr-symbol", "post-instr-symbol", "pcsections", "deactivation-symbol")


class Behaviour(NamedTuple):
    loads: bool = False
    stores: bool = False
    is_ordered: bool = False
    """Its access is volatile or atomic, or may be so as no memory operand describes it."""
    is_pinned: bool = False
    """It must stay where it is: it calls, branches, may raise, is convergent, bears a label, is in
    a bundle, or has an effect that LLVM does not describe."""

    @property
    def is_removable(self) -> bool:
        """It can go if nothing reads the registers that it writes."""
        return not (self.stores or self.is_ordered or self.is_pinned)


ANYTHING = Behaviour(loads=True, stores=True, is_ordered=True, is_pinned=True)


def behaviour_by_row(opcode: Opcode) -> Behaviour:
    """Of an instruction that has no description of LLVM's."""
    if opcode.effect is Effect.UNKNOWN or opcode.flow not in (Flow.NEXT, Flow.JUMP, Flow.BRANCH):
        return ANYTHING
    loads, stores = opcode.effect is Effect.READ, opcode.effect is Effect.WRITE
    return Behaviour(loads, stores, is_pinned=opcode.is_terminator)


def described_behaviour(
    row: Description,
    flags: Sequence[str],
    notes: Sequence[str],
    accesses: Sequence[MemoryOperand],
) -> Behaviour:
    if row.is_call or row.is_return or row.name in _DESCRIBED_BY_OPERANDS:
        return ANYTHING
    loads = row.may_load or any(each.loads for each in accesses)
    stores = row.may_store or any(each.stores for each in accesses)
    is_pinned = (
        row.has_side_effects
        or row.is_terminator
        or row.is_convergent
        or row.is_unique
        or row.is_trap
        or (row.is_meta and row.name not in _PLAIN_META)
        or (row.may_raise and "nofpexcept" not in flags)
        or any(note.startswith(_LABELS) for note in notes)
    )
    is_ordered = any(each.is_ordered for each in accesses) if accesses else loads or stores
    return Behaviour(loads, stores, is_ordered, is_pinned)


def described_effect(behaviour: Behaviour, form: Form, registers: RegisterTable) -> Effect:
    """What passes that follow only SSA values must assume.

    To them a physical register is like memory. Reading one is a `READ`, which is safe since every
    write that something may read is `UNKNOWN`, and so ends what they know.
    """
    if behaviour.is_pinned or behaviour.is_ordered or form.clobbers:
        return Effect.UNKNOWN
    reads = behaviour.loads
    for register in form.registers:
        name, flags = register.name, register.flags
        if flags & (DEF | UNDEF) == UNDEF or name == "noreg":
            continue
        if not isinstance(name, str) or name not in registers:
            return Effect.UNKNOWN
        if registers.is_steady(name):
            continue
        if not flags & DEF:
            reads = True
        elif not flags & DEAD or not registers.always_reserved.isdisjoint(registers.units(name)):
            return Effect.UNKNOWN
    if behaviour.stores:
        return Effect.UNKNOWN if reads or form.result_positions else Effect.WRITE
    if not form.result_positions:
        return Effect.UNKNOWN  # It is there for a reason that its row does not give.
    return Effect.READ if reads else Effect.NONE
