"""What the machine passes share: the walk over functions, and the making of moves."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from typing import ClassVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block

from ...analysis.kept import notes_on_ops
from ...analysis.machine_code import MachineCode, code_of
from ...diagnostics.ir import error_at, placed_at
from ...dialects import mach
from ...dialects.mach import Entry, Field, FuncOp, Instr, Machine, Reg, Slot
from ...dialects.mach.llc_stage import Stage, require_stage
from ...dialects.mach.moves import Place
from ...ir import blocks_of, create, first_op_of, last_op_of, last_op_of_each_class
from ...rewriting import Pattern, PatternPass, apply_once
from ..ssa.edit.edges import pruned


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
            if function.regions[0].first_block is not None and self.applies_to(function):
                with placed_at(function):
                    self.require_safe(function)
                    self.run(function, mach.machine_of(function))


def require_machine_code(function: FuncOp) -> None:
    """Once is enough for a run of our own passes, which put nothing else into such a function."""
    checked, (body,) = notes_on_ops(require_machine_code), function.regions
    if checked is not None and checked.get(id(body)) is body:
        return
    for op in last_op_of_each_class(body):
        if not isinstance(op, Instr) and type(op) is not mach.LabelOp:
            raise error_at(op, f"{op.name} is no machine instruction")
    if checked is not None:
        checked[id(body)] = body


def pruned_code(function: FuncOp) -> MachineCode:
    """A function's code, once the blocks that its entry does not reach are erased."""
    code = code_of(function)
    if len(code.ops) == len(blocks_of(code.cfg.region)):
        return code
    pruned(code.cfg)
    return code_of(function)


def rewrite_within_blocks(
    code: MachineCode, patterns: Sequence[Pattern], ops: Collection[Instr]
) -> None:
    """`apply_once`, for patterns that change no edge and no block but their op's.

    The next pass then need not read the other blocks again.
    """
    blocks = [block for op in ops if (block := op.parent) is not None]
    if blocks and apply_once(patterns, ops):
        code.renew(blocks)


def checked(function: FuncOp, is_on: bool) -> AbstractContextManager[None]:
    """Prove that what happens to `function` meanwhile keeps the flow of every value."""
    return _proved(function) if is_on else nullcontext()


@contextmanager
def _proved(function: FuncOp) -> Iterator[None]:
    from ...checkers.allocation import Snapshot, check_allocation

    before = Snapshot(function)
    yield
    check_allocation(before, Snapshot(function))


register = cache(Reg)


def place_of(field: Field | Entry) -> Place:
    """The physical register or the slot that a field of a move names."""
    if type(field) is Slot:
        return field
    assert type(field) is Reg
    return str(field.name)


def move(destination: Place, source: Place) -> Instr:
    """A copy, a spill or a reload."""
    written = register(destination, mach.DEF) if isinstance(destination, str) else destination
    if isinstance(source, str):
        kind, read = mach.COPY if isinstance(destination, str) else mach.SPILL, register(source)
    else:
        assert isinstance(destination, str), "no instruction moves from slot to slot"
        kind, read = mach.RELOAD, source
    return create(kind, properties={"form": mach.form_of((written, read))})


def made_again(constant: Instr, destination: Reg) -> Instr:
    """The same constant, in another register. It has no location yet."""
    form = mach.form_of((destination, *constant.form.data[1:]))
    properties = {**constant.properties, "form": form}
    return create(type(constant), properties=properties, attributes=constant.attributes)


def first_instruction(block: Block) -> Instr:
    first = first_op_of(block)
    first = first.next_op if type(first) is mach.LabelOp else first
    assert isinstance(first, Instr)
    return first


def last_instruction(block: Block) -> Instr:
    last = last_op_of(block)
    assert isinstance(last, Instr)
    return last
