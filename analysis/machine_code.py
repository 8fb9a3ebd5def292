"""A machine function's instructions as lists, and what allocated code reads and writes as masks.

This is for the passes that every function goes through. `Liveness` answers more kinds of question,
and takes MIR too, at several times the cost.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush
from itertools import compress, count
from typing import Any

from xdsl.ir import Block, Operation

from ..diagnostics.ir import error_at
from ..dialects import mach
from ..dialects.mach import Flow, FuncOp, Instr
from ..dialects.mach.mir import ENVELOPE
from ..ir import ops_by_block
from .cfg import CFG
from .kept import cfg_of, hand_on, kept
from .lazy import lazy
from .liveness import AccessTable, named_places
from .registers import RegisterFile, register_file

_MOST_SLOTS = 1 << 11
"""Later slots are in no mask, so that the masks stay short."""


def solve_masks(
    predecessors: Sequence[Sequence[int]], exposed: Sequence[int], written: Sequence[int]
) -> tuple[list[int], list[int]]:
    """As `solve_liveness`, for sets that are the bits of numbers."""
    live_in, live_out = [0] * len(exposed), [0] * len(exposed)
    is_waiting = [*map(bool, exposed)]
    # A heap of negated numbers, so that the last node comes first.
    pending = [*compress(count(0, -1), exposed)][::-1]
    while pending:
        node = -heappop(pending)
        is_waiting[node] = False
        live = live_in[node] = live_out[node] & ~written[node] | exposed[node]
        for predecessor in predecessors[node]:
            if (grown := live_out[predecessor] | live) != live_out[predecessor]:
                live_out[predecessor] = grown
                if not is_waiting[predecessor]:
                    is_waiting[predecessor] = True
                    heappush(pending, -predecessor)
    return live_in, live_out


class PlaceBits(dict[int, int]):
    """The bit of each unit, and of slot `i` as `~i`. That of a unit of a class is `1 << unit`."""

    def __init__(self, file: RegisterFile) -> None:
        super().__init__((unit, 1 << unit) for unit in range(file.count))
        self.file = file

    def __missing__(self, place: int) -> int:
        if ~place >= _MOST_SLOTS:
            return 0
        return self.setdefault(place, 1 << len(self))

    def of(self, places: Iterable[int]) -> int:
        mask = 0
        for place in places:
            mask |= self[place]
        return mask

    def of_registers(self, registers: Iterable[str]) -> int:
        return self.of(self.file.units_of(registers))


_bits_of = cache(PlaceBits)


class Footprint:
    """What the allocated instructions of one class and form do to units and slots.

    `sources` and `definitions` list the places that its fields name. `reads`, `writes`, `named` and
    `keeps` are masks: if `live` is live after it, `live & keeps | reads` is live before it.
    """

    __slots__ = ("definitions", "is_plain", "keeps", "named", "reads", "slots", "sources", "writes")

    def __init__(self, op: Instr, bits: PlaceBits) -> None:
        self.sources, self.definitions = named_places(op, bits.file)
        self.reads = bits.of(self.sources)
        self.writes = bits.of(self.definitions)
        self.named = self.reads | self.writes
        if (clobbers := op.form.clobbers) is not None:
            self.writes |= bits.of(bits.file.clobbered(clobbers.name))
        self.keeps = ~self.writes
        self.slots = [~place for place in self.sources + self.definitions if place < 0]
        opcode = op.opcode
        is_special = opcode.is_call or opcode.flow is Flow.EXIT or type(op) is mach.ASM
        self.is_plain = not (is_special or self.slots or clobbers)
        """It names no slot and no mask, stays in its function, and is no inline assembly."""


@dataclass
class MachineCode:
    """The reachable code of a function, as it was. Its lists go by the numbers of the CFG."""

    function: FuncOp
    cfg: CFG
    ops: list[list[Instr]]
    _decoded: dict[int, list[Footprint]] = field(default_factory=lambda: {}, compare=False)
    """The footprints of the blocks that have been asked for, which `renew` hands on."""

    @staticmethod
    def read(function: FuncOp, cfg: CFG) -> MachineCode:
        ops: Any = ops_by_block(cfg.blocks, mach.LabelOp)
        return MachineCode(function, cfg, ops)

    @lazy
    def bits(self) -> PlaceBits:
        return _bits_of(register_file(self.function))

    def renew(self, blocks: Iterable[Block]) -> None:
        """Hand on the code as it is now, where only these blocks have changed, and no edge."""
        ops, decoded = self.ops.copy(), self._decoded.copy()
        number = self.cfg.number_by_id
        nodes = {number[id(block)] for block in blocks}
        fresh: Any = ops_by_block([self.cfg.blocks[node] for node in nodes], mach.LabelOp)
        for node, own in zip(nodes, fresh, strict=True):
            ops[node] = own
            decoded.pop(node, None)
        hand_on(_read_code, self.function, MachineCode(self.function, self.cfg, ops, decoded))

    @lazy
    def _footprints(self) -> list[list[Footprint]] | Instr:
        """Or else the first instruction that names a virtual register."""
        bits, decoded = self.bits, self._decoded
        file = bits.file
        for node, ops in enumerate(self.ops):
            if node in decoded:
                continue
            footprints: list[Footprint] = []
            for op in ops:
                form: Any = op.properties["form"]
                if (found := form.answers.get((file, type(op)))) is None:
                    if form.is_virtual:
                        return op
                    found = form.answers[file, type(op)] = Footprint(op, bits)
                footprints.append(found)
            decoded[node] = footprints
        return [*map(decoded.__getitem__, range(len(self.ops)))]

    @property
    def is_allocated(self) -> bool:
        return isinstance(self._footprints, list)

    @property
    def footprints(self) -> list[list[Footprint]]:
        """One for each of `ops`."""
        if not isinstance(found := self._footprints, list):
            raise error_at(found, "a virtual register is left: run mach-allocate-registers first")
        return found

    @property
    def has_values(self) -> bool:
        """Whether any of it is in SSA form."""
        if ENVELOPE not in self.function.attributes and self.is_allocated:
            return False
        return any(op.results for ops in self.ops for op in ops)

    @lazy
    def private_places(self) -> frozenset[int]:
        """The allocatable units and the spill slots: nothing reads those without naming them."""
        slots = enumerate(self.function.slots)
        spills = [~index for index, slot in slots if slot.kind is mach.SlotKind.SPILL]
        return self.bits.file.open_units(self.function).union(spills)

    @lazy
    def landing_pads(self) -> set[int]:
        """The blocks that an exception edge enters."""
        succs = self.cfg.succs
        forks = [node for node, targets in enumerate(succs) if len(targets) == 2]
        return {succs[node][1] for node in forks if self.ops[node][-1].opcode.is_call}

    def calling_blocks(self) -> set[int]:
        return {node for node, ops in enumerate(self.ops) for op in ops if op.opcode.is_call}

    @lazy
    def live_out(self) -> list[int]:
        """The places that are live at the end of each block."""
        exposed: list[int] = []
        written: list[int] = []
        for footprints in self.footprints:
            first = changed = 0
            for each in reversed(footprints):
                first = first & each.keeps | each.reads
                changed |= each.writes
            exposed.append(first)
            written.append(changed)
        every_unit = (1 << self.bits.file.count) - 1
        at_exit = self.bits.of(AccessTable(self.function).live_at_exit(self.function))
        exits = [node for node, targets in enumerate(self.cfg.succs) if not targets]
        for node in exits:
            exposed[node] |= at_exit & ~written[node]
        for node in self.landing_pads:  # Their registers come from the unwinder.
            exposed[node] &= ~every_unit
            written[node] |= every_unit
        _, live_out = solve_masks(self.cfg.preds, exposed, written)
        for node in exits:
            live_out[node] = at_exit
        return live_out


def code_of(function: FuncOp) -> MachineCode:
    """Passes share it until the function is edited."""
    return kept(_read_code, function)


def _read_code(function: Operation) -> MachineCode:
    assert isinstance(function, FuncOp)
    return MachineCode.read(function, cfg_of(function.regions[0]))
