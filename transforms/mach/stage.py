"""What the machine passes share: the walk over functions, and the making of moves."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block

from ...analysis.kept import notes_on_ops
from ...diagnostics.ir import error_at, placed_at
from ...dialects import mach
from ...dialects.mach import Entry, Field, FuncOp, Instr, Machine, Reg, Slot
from ...dialects.mach.llc_stage import Stage, require_stage
from ...dialects.mach.moves import Place
from ...ir import last_op_of_each_class
from ...rewriting import PatternPass


class MachinePass(PatternPass):
    """A pass that treats each machine function alone, through the description of its target."""

    target: ClassVar[str | None] = None
    """The one target whose functions it takes, if it is not for all."""
    mir_stages: ClassVar[tuple[Stage, ...]] = ()
    """The stages of llc whose MIR it is safe on."""

    @abstractmethod
    def run(self, function: FuncOp, machine: Machine) -> None: ...

    def applies_to(self, function: FuncOp) -> bool:
        """Override this to leave some functions alone. It is not asked about declarations."""
        return True

    def require_safe(self, function: FuncOp) -> None:
        """Refuse a function that `run` is not safe on. Extend this to ask for more."""
        require_machine_code(function)
        require_stage(function, self.name, self.mir_stages)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in mach.functions(op, self.target):
            if function.body.first_block is not None and self.applies_to(function):
                with placed_at(function):
                    self.require_safe(function)
                    self.run(function, mach.machine_of(function))


def require_machine_code(function: FuncOp) -> None:
    """Once is enough for a run of our own passes, which put nothing else into such a function."""
    checked = notes_on_ops(require_machine_code)
    if checked is not None and checked.get(id(function.body)) is function.body:
        return
    for op in last_op_of_each_class(function.body):
        if not isinstance(op, Instr | mach.LabelOp):
            raise error_at(op, f"{op.name} is no machine instruction")
    if checked is not None:
        checked[id(function.body)] = function.body


@contextmanager
def checked(function: FuncOp, is_on: bool) -> Iterator[None]:
    """Prove that what happens to `function` meanwhile keeps the flow of every value."""
    if not is_on:
        yield
        return
    from ...checkers.allocation import Snapshot, check_allocation

    before = Snapshot(function)
    yield
    check_allocation(before, Snapshot(function))


register = cache(Reg)


def place_of(field: Field | Entry) -> Place:
    """The physical register or the slot that a field of a move names."""
    assert isinstance(field, Reg | Slot)
    return field if isinstance(field, Slot) else str(field.name)


def move(destination: Place, source: Place) -> Instr:
    """A copy, a spill or a reload."""
    if not isinstance(destination, str):
        assert isinstance(source, str), "no instruction moves from slot to slot"
        return mach.SPILL(destination, register(source))
    if isinstance(source, str):
        return mach.COPY(register(destination, mach.DEF), register(source))
    return mach.RELOAD(register(destination, mach.DEF), source)


def first_instruction(block: Block) -> Instr:
    first = block.first_op
    first = first.next_op if type(first) is mach.LabelOp else first
    assert isinstance(first, Instr)
    return first


def last_instruction(block: Block) -> Instr:
    last = block.last_op
    assert isinstance(last, Instr)
    return last
