"""Liveness: a solver for any graph and any kind of name, and its use on machine code."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from functools import cached_property
from heapq import heappop, heappush
from typing import TYPE_CHECKING, TypeVar

from xdsl.ir import Block, Operation

from ..dialects import mach
from ..dialects.interfaces import effects_of
from ..dialects.mach import DEBUG_USE, DEF, UNDEF, Flow, FuncOp, Instr, Reg, Slot
from ..dialects.mach.mir import ENVELOPE
from ..ir import is_unused, ops_of
from .cfg import CFG
from .registers import Accesses, Register, RegisterFile, register_file

if TYPE_CHECKING:
    from .mir.accesses import MIRAccessTable
    from .mir.register_file import MIRRegisterFile

T = TypeVar("T", bound=Hashable)


def solve_liveness(
    predecessors: Sequence[Sequence[int]],
    exposed: Mapping[int, AbstractSet[T]],
    written: Mapping[int, AbstractSet[T]],
) -> tuple[dict[int, frozenset[T]], dict[int, frozenset[T]]]:
    """What is live into and out of nodes, given what they read before writing, and what they write.

    Nodes in which nothing is live are neither visited nor listed, and nodes share a set where they
    can. It is quickest if they are numbered in reverse postorder.
    """
    nothing = frozenset[T]()
    live_in: dict[int, frozenset[T]] = {}
    live_out: dict[int, frozenset[T]] = {}
    waiting = set(exposed)
    pending = sorted(-node for node in waiting)
    while pending:
        waiting.remove(node := -heappop(pending))
        live = live_out.get(node, nothing)
        if lost := live & written.get(node, nothing):
            live -= lost
        if not live.issuperset(exposed.get(node, nothing)):
            live = live.union(exposed[node])
        if len(live) == len(live_in.get(node, nothing)):
            continue
        live_in[node] = live
        for predecessor in predecessors[node]:
            known = live_out.get(predecessor, nothing)
            if not live <= known:
                live_out[predecessor] = live if known <= live else known | live
                if predecessor not in waiting:
                    waiting.add(predecessor)
                    heappush(pending, -predecessor)
    return live_in, live_out


def place_key(file: RegisterFile | MIRRegisterFile, place: str | Slot) -> int:
    """The number of a slot, or of a register's first unit."""
    return file.units(place)[0] if isinstance(place, str) else ~place.index


def named_places(op: Instr, file: RegisterFile) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The units and slots that an instruction reads, and those that it defines."""
    reads: tuple[int, ...] = ()
    defines: tuple[int, ...] = ()
    stores = type(op) is mach.SPILL or type(op) is mach.PARALLEL_COPY
    for position, entry in enumerate(op.form.data):
        if type(entry) is Reg and type(entry.name) is str:
            if entry.flags & DEF:
                defines += file.units(entry.name)
            elif not entry.flags & (UNDEF | DEBUG_USE):
                reads += file.units(entry.name)
        elif type(entry) is Slot and not entry.fixed:
            if stores and position % 2 == 0:
                defines += (~entry.index,)
            else:
                reads += (~entry.index,)
    return reads, defines


class AccessTable:
    """What each instruction of a function does to physical registers and slots.

    Only a move writes a whole slot. Any other mention of a slot counts as a read.
    """

    def __init__(self, function: FuncOp) -> None:
        self.file = register_file(function)

    def __getitem__(self, op: Instr) -> Accesses:
        answers, question = op.form.answers, (Accesses, self.file, type(op))
        if (found := answers.get(question)) is None:
            found = answers[question] = self._decode(op)
        return found

    def places(self, register: Register) -> tuple[int, ...]:
        name = register.name if isinstance(register, Reg) else register
        return self.file.units(name) if isinstance(name, str) else ()

    def registers_in(self, places: Iterable[int]) -> list[Register]:
        return [self.file.unit_name(place) for place in sorted(places) if place >= 0]

    def live_at_exit(self, function: FuncOp) -> frozenset[int]:
        has_frame = mach.FRAME_SIZE in function.attributes
        return self.file.units_of(self.file.preserved(function) if has_frame else ())

    def always_live(self, function: FuncOp) -> frozenset[int]:
        machine = self.file.machine
        return self.file.units_of([machine.stack_pointer, *machine.closed_registers(function)])

    def scratch_candidates(self, function: FuncOp, class_name: str) -> Sequence[str]:
        return self.file.classes[class_name].registers

    def _decode(self, op: Instr) -> Accesses:
        reads, defines = map(frozenset, named_places(op, self.file))
        if (clobbers := op.form.clobbers) is None:
            return Accesses(reads, defines, defines)
        return Accesses(reads, defines, self.file.clobbered(clobbers.name) | defines)


def landing_pads(cfg: CFG) -> set[Block]:
    """The blocks that an exception edge enters."""
    ends = (block.last_op for block in cfg.blocks)
    return {
        op.successors[1] for op in ends if isinstance(op, Instr) and op.opcode.flow is Flow.INVOKE
    }


def instructions_of(block: Block) -> list[Instr]:
    """A copy of a machine block's instructions, without its label."""
    ops = ops_of(block)
    return ops[1:] if type(ops[0]) is mach.LabelOp else ops  # pyright: ignore[reportReturnType]


def _access_table(function: FuncOp) -> AccessTable | MIRAccessTable:
    if ENVELOPE not in function.attributes:
        return AccessTable(function)
    from .mir.accesses import MIRAccessTable

    return MIRAccessTable(function)


class Liveness:
    """What is live in the reachable blocks of a function.

    In MIR of any stage, that is SSA values, the lanes of virtual registers, and the units of
    physical ones. In our own code, and given an `AccessTable`, it is units and slots. Without
    `slots`, no slot is live at a block's border: that keeps the sets small.

    The blocks' borders are a snapshot. A question about an op reads its block as it is now.
    """

    def __init__(
        self,
        function: FuncOp,
        cfg: CFG | None = None,
        slots: bool = True,
        accesses: AccessTable | None = None,
    ) -> None:
        self.function = function
        self.cfg = cfg = cfg or CFG(function.body)
        self.accesses = table = accesses or _access_table(function)
        at_exit = table.live_at_exit(function)
        pads = landing_pads(cfg)
        exposed: dict[int, set[int]] = {}
        written: dict[int, set[int]] = {}
        for node, block in enumerate(cfg.blocks):
            first = exposed[node] = set()
            changed = written[node] = set(range(table.file.count) if block in pads else ())
            if block.args:
                changed.update(place for each in block.args for place in table.places(each))
            for op in instructions_of(block):
                reads, _, writes = table[op]
                first |= reads - changed
                changed |= writes
            if not cfg.succs[node]:
                first |= at_exit - changed
            if not slots:
                exposed[node] = {place for place in first if place >= 0}
        live_in, live_out = solve_liveness(cfg.preds, exposed, written)
        nothing = frozenset[int]()
        self.live_in = {block: live_in.get(node, nothing) for node, block in enumerate(cfg.blocks)}
        """A landing pad has no registers here: those that it reads come from the unwinder."""
        self.live_out = {
            block: live_out.get(node, nothing if cfg.succs[node] else at_exit)
            for node, block in enumerate(cfg.blocks)
        }

    @cached_property
    def always_live(self) -> frozenset[int]:
        """The units that count as live everywhere, which the sets need not list."""
        return self.accesses.always_live(self.function)

    def is_live_before(self, register: Register, op: Instr) -> bool:
        """Whether any part of a register may be read from here on, before it is written."""
        return bool(self._live_among(self.accesses.places(register), op, op.parent))

    def is_live_after(self, register: Register, op: Instr) -> bool:
        return bool(self._live_among(self.accesses.places(register), op.next_op, op.parent))

    def is_dead(self, op: Instr) -> bool:
        """Whether it has no effect, and writes only registers that nothing then reads."""
        writes = self.accesses[op].writes
        if not writes or op.results or op.is_anchored or not op.behaviour.is_removable:
            return bool(op.results) and is_unused(op) and effects_of(op).removable
        return not self._live_among(writes, op.next_op, op.parent)

    def free_registers(self, class_name: str, op: Instr) -> list[str]:
        """The physical registers of a class that new code may use, from before `op` to after it."""
        table = self.accesses
        candidates = table.scratch_candidates(self.function, class_name)
        reads, _, writes = table[op]
        untouched = table.file.units_of(candidates) - reads - writes
        free = untouched - self._live_among(untouched, op, op.parent)
        return [name for name in candidates if free.issuperset(table.file.units(name))]

    def live_into(self, block: Block) -> list[Register]:
        """Physical registers by name, values and virtual registers; not the block's arguments."""
        return self.accesses.registers_in(self.live_in[block] - self.always_live)

    def live_out_of(self, block: Block) -> list[Register]:
        """Without the values that its terminator passes, which end there."""
        return self.accesses.registers_in(self.live_out[block] - self.always_live)

    def _live_among(
        self, places: Iterable[int], op: Operation | None, block: Block | None
    ) -> set[int]:
        """Those that are live before `op`, or at the end. In an unreachable block, all may be."""
        undecided = set(places)
        live = undecided & self.always_live
        undecided -= live
        while undecided and isinstance(op, Instr):
            reads, _, writes = self.accesses[op]
            live |= undecided & reads
            undecided = undecided - reads - writes
            op = op.next_op
        at_end = self.live_out.get(block) if block else None
        return live | (undecided if at_end is None else undecided & at_end)

    def backwards(self, block: Block) -> Iterator[tuple[Instr, set[int]]]:
        """Each instruction from the last, with what is live after it. The set is reused.

        An instruction counts as it is afterwards: changed, or not at all if it was erased.
        """
        live = set(self.live_out[block])
        for op in reversed(instructions_of(block)):
            yield op, live
            if op.parent is not None:
                reads, _, writes = self.accesses[op]
                live -= writes
                live |= reads
