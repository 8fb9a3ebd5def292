"""Liveness: a solver for any graph and any kind of name, and its use after register allocation."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from heapq import heappop, heappush
from typing import NamedTuple, TypeVar

from xdsl.ir import Block

from ..dialects import mach
from ..dialects.mach import DEBUG_USE, DEF, UNDEF, Clobbers, Flow, Form, FuncOp, Instr, Reg, Slot
from .cfg import CFG, ops_of
from .registers import RegisterFile, register_file

T = TypeVar("T", bound=Hashable)


def solve_liveness(
    successors: Sequence[Sequence[int]], summaries: Sequence[tuple[AbstractSet[T], AbstractSet[T]]]
) -> tuple[list[frozenset[T]], list[frozenset[T]]]:
    """What is live into and out of each node, given what each reads first and what it writes.

    It is quickest if the nodes are in reverse postorder. Nodes share a set where they can.
    """
    predecessors: list[list[int]] = [[] for _ in successors]
    for node, targets in enumerate(successors):
        for target in targets:
            predecessors[target].append(node)
    nothing = frozenset[T]()
    live_in, live_out = [nothing] * len(successors), [nothing] * len(successors)
    pending = list(range(1 - len(successors), 1))
    is_pending = [True] * len(successors)
    while pending:
        node = -heappop(pending)
        is_pending[node] = False
        live = nothing
        for target in successors[node]:
            if not live_in[target] <= live:
                live = live_in[target] if live <= live_in[target] else live | live_in[target]
        live_out[node] = live
        exposed, written = summaries[node]
        if not (live.isdisjoint(written) and exposed <= live):
            live = live.difference(written).union(exposed)
        if len(live) != len(live_in[node]):
            live_in[node] = live
            for predecessor in predecessors[node]:
                if not is_pending[predecessor]:
                    is_pending[predecessor] = True
                    heappush(pending, -predecessor)
    return live_in, live_out


class Accesses(NamedTuple):
    """The places that an instruction touches: register units, and slot `i` as `~i`."""

    reads: frozenset[int]
    defines: frozenset[int]
    writes: frozenset[int]
    """What it defines or clobbers."""


def place_key(file: RegisterFile, place: str | Slot) -> int:
    """The number of a slot, or of a register's first unit."""
    return file.units(place)[0] if isinstance(place, str) else ~place.index


class AccessTable:
    """What each instruction of a function does to physical registers and slots.

    Only a move writes a whole slot. Any other mention of a slot counts as a read.
    """

    def __init__(self, function: FuncOp) -> None:
        self.file = register_file(function)
        self._known: dict[tuple[type, int], tuple[Form, Accesses]] = {}

    def __getitem__(self, op: Instr) -> Accesses:
        form = op.form
        found = self._known.get(key := (type(op), id(form)))
        if found is None:
            found = self._known[key] = form, self._decode(op)
        return found[1]

    def _decode(self, op: Instr) -> Accesses:
        reads: set[int] = set()
        defines: set[int] = set()
        clobbered = frozenset[int]()
        stores = type(op) is mach.SPILL or type(op) is mach.PARALLEL_COPY
        for position, entry in enumerate(op.form.data):
            if type(entry) is Reg and type(entry.name) is str:
                if entry.flags & DEF:
                    defines.update(self.file.units(entry.name))
                elif not entry.flags & (UNDEF | DEBUG_USE):
                    reads.update(self.file.units(entry.name))
            elif type(entry) is Slot and not entry.fixed:
                (defines if stores and position % 2 == 0 else reads).add(~entry.index)
            elif type(entry) is Clobbers:
                clobbered = self.file.clobbered(entry.name)
        return Accesses(frozenset(reads), frozenset(defines), clobbered.union(defines))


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


class Liveness:
    """Which register units and slots are live, in the reachable blocks of an allocated function."""

    def __init__(self, function: FuncOp, cfg: CFG | None = None) -> None:
        self.cfg = cfg = cfg or CFG(function.body)
        self.accesses = AccessTable(function)
        file = self.accesses.file
        has_frame = mach.FRAME_SIZE in function.attributes
        self._at_exit = file.units_of(file.preserved(function) if has_frame else ())
        pads = landing_pads(cfg)
        summaries = [self._summary(block, block in pads) for block in cfg.blocks]
        live_in, live_out = solve_liveness(cfg.succs, summaries)
        self.live_in = dict(zip(cfg.blocks, live_in, strict=True))
        """A landing pad has no registers here: those that it reads come from the unwinder."""
        self.live_out = {
            block: live if successors else self._at_exit
            for block, live, successors in zip(cfg.blocks, live_out, cfg.succs, strict=True)
        }

    def _summary(self, block: Block, is_landing_pad: bool) -> tuple[set[int], set[int]]:
        exposed: set[int] = set()
        written = set(range(self.accesses.file.count) if is_landing_pad else ())
        for op in instructions_of(block):
            reads, _, writes = self.accesses[op]
            exposed |= reads - written
            written |= writes
        if not block._last_op or not block._last_op._successors:
            exposed |= self._at_exit - written
        return exposed, written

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
