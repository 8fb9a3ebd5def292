"""Which registers and slots hold live references at each safepoint.

The maps are read off the allocated code, so they need no help from the allocator. References flow
forwards from the marked instructions, through moves. A place that is live holds the same variable
on every path to it, so it is a root if a reference reaches it on any: the others bring null, or an
object that never moves. If a value is in a register and a slot at once, each is a root while live.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from heapq import heappop, heappush

from xdsl.ir import Block

from ....analysis.liveness import Liveness, instructions_of, place_key
from ....diagnostics.ir import error_at
from ....dialects import mach
from ....dialects.lir import GENERAL, TARGET
from ....dialects.lir.sites import (
    DEFINES_REFERENCE,
    GC_MAP,
    REFERENCE_PARAMETERS,
    is_managed,
    is_safepoint,
)
from ....dialects.mach import Entry, Form, FuncOp, Instr, Machine, Reg, Slot, form_of
from ....ir import operands_of
from ....rewriting import Pattern, Rewriter, apply_once
from ...mach.stage import MachinePass

_PAIR = ((0, 1),)
_MOVES = {mach.COPY: _PAIR, mach.SPILL: _PAIR, mach.RELOAD: _PAIR, mach.SWAP: ((0, 1), (1, 0))}
"""The positions of each destination and its source."""


class _References:
    def __init__(self, function: FuncOp) -> None:
        self.liveness = Liveness(function)
        self.cfg, self.accesses = self.liveness.cfg, self.liveness.accesses
        self.registers = {self.key(Reg(name)): Reg(name) for name in GENERAL if name != "rsp"}
        self.at_start: list[set[int]] = [set() for _ in self.cfg.blocks]
        if isinstance(parameters := function.attributes.get(REFERENCE_PARAMETERS), Form):
            self.at_start[0] = set(map(self.key, parameters.data))

    def key(self, place: Entry) -> int:
        assert isinstance(place, Reg | Slot)
        return place_key(self.accesses.file, place if type(place) is Slot else str(place.name))  # pyright: ignore[reportAttributeAccessIssue]

    def step(self, op: Instr, held: set[int]) -> None:
        if op.results or operands_of(op) or type(op) is mach.PARALLEL_COPY:
            raise error_at(op, "GC maps need allocated registers and expanded copies")
        _, defines, writes = self.accesses[op]
        if (moves := _MOVES.get(type(op))) is not None:
            places = op.form.data
            gained = [self.key(places[to]) for to, of in moves if self.key(places[of]) in held]
        else:
            gained = defines if DEFINES_REFERENCE in op.flags else ()
        held -= writes
        held.update(gained)

    def solve(self) -> None:
        pending = list(range(len(self.cfg.blocks)))
        waiting = set(pending)
        while pending:
            waiting.remove(node := heappop(pending))
            held = set(self.at_start[node])
            for op in instructions_of(self.cfg.blocks[node]):
                self.step(op, held)
            for successor in self.cfg.succs[node]:
                arriving = held & self.liveness.live_in[self.cfg.blocks[successor]]
                if not arriving <= self.at_start[successor]:
                    self.at_start[successor] |= arriving
                    if successor not in waiting:
                        waiting.add(successor)
                        heappush(pending, successor)

    def maps_in(self, block: Block, held: set[int]) -> Iterator[tuple[Instr, Form]]:
        ops = instructions_of(block)
        if not any(map(is_safepoint, ops)):
            return
        surviving = {
            op: live - self.accesses[op].writes
            for op, live in self.liveness.backwards(block)
            if is_safepoint(op)
        }
        for op in ops:
            if op in surviving:
                roots = sorted(held & surviving[op], key=lambda key: (key < 0, abs(key)))
                places = (Slot(~key) if key < 0 else self.registers[key] for key in roots)
                yield op, form_of(tuple(places))
            self.step(op, held)


def find_gc_maps(function: FuncOp) -> dict[Instr, Form]:
    references = _References(function)
    references.solve()
    maps: dict[Instr, Form] = {}
    for block, held in zip(references.cfg.blocks, references.at_start, strict=True):
        maps.update(references.maps_in(block, held))
    return maps


@dataclass(eq=False, repr=False)
class AttachGCMap(Pattern):
    """Records a safepoint's map in the instruction."""

    is_required = True

    maps: Mapping[Instr, Form]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (places := self.maps.get(op)) is not None and op.attributes.get(GC_MAP) != places:
            op.attributes[GC_MAP] = places
            rewriter.notify_op_modified(op)


class GCMaps(MachinePass):
    """Give each safepoint of a Java method the registers and slots that hold live references.

    It runs after allocation, and before `mach-lower-moves`.
    """

    name = "lir-gc-maps"
    target = TARGET
    patterns = (AttachGCMap,)

    def applies_to(self, function: FuncOp) -> bool:
        return is_managed(function)

    def run(self, function: FuncOp, machine: Machine) -> None:
        maps = find_gc_maps(function)
        apply_once([AttachGCMap(maps)], maps)
