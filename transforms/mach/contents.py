"""What the registers and spill slots of allocated code are known to hold."""

from __future__ import annotations

from collections.abc import Hashable

from xdsl.ir import Block

from ...analysis.cfg import CFG, only_edge_into
from ...analysis.liveness import AccessTable, instructions_of, landing_pads, private_places
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr, Machine, Reg, Slot
from .stage import place_of

_MOVES = (mach.COPY, mach.SPILL, mach.RELOAD)
_MOST_KNOWN = 256

Contents = dict[int, Hashable]
"""What each unit and slot holds, the oldest first. Equal tokens mean equal values."""


class KnownContents:
    """Knowledge passes along an edge only into a block that has no other.

    Acting on a finding changes what no place holds, so the others stay true.
    """

    def __init__(self, function: FuncOp, machine: Machine, cfg: CFG) -> None:
        self.redundant: dict[Instr, None] = {}
        """The moves and constants whose destination holds the value already."""
        self.older_sources: dict[Instr, str] = {}
        """For a move, another register that has held its value for longer than its source."""
        self.machine = machine
        self.accesses = AccessTable(function)
        self.file = self.accesses.file
        self.tracked = private_places(function)
        self.slots = function.slots

        pads = landing_pads(cfg)
        at_end: dict[Block, Contents] = {}
        for block in cfg.blocks:
            edge = only_edge_into(block)
            contents = dict(at_end.get(edge.source, {})) if edge and block not in pads else {}
            for op in instructions_of(block):
                self._step(op, contents)
            at_end[block] = contents if len(contents) <= _MOST_KNOWN else {}

    def _step(self, op: Instr, contents: Contents) -> None:
        reads, defines, writes = self.accesses[op]
        if len(defines) == 1 and (written := next(iter(defines))) in self.tracked:
            token = self._token(op, reads, contents)
            if token is not None:
                if contents.get(written) == token:
                    self.redundant[op] = None
                    return
                if type(op) in _MOVES:
                    self._find_older_source(op, token, contents)
                contents.pop(written, None)
                contents[written] = token
                return
        if op.attributes:  # At a safepoint, a collector updates only the places that are live.
            contents.clear()
        elif contents:
            for place in writes | self.file.half_saved if op.form.clobbers else writes:
                contents.pop(place, None)
            for place in reads:
                if place < 0:  # The instruction may write the slot that it names.
                    contents.pop(place, None)

    def _token(self, op: Instr, reads: frozenset[int], contents: Contents) -> Hashable:
        """What a move or a constant writes. Tokens hold the width, as a narrow move loses bits."""
        if type(op) in _MOVES:
            if len(reads) != 1 or (read := next(iter(reads))) not in self.tracked:
                return None
            size = self._size(op)
            token = contents.get(read)
            if size is not None and (type(token) is not tuple or token[0] != size):
                token = contents[read] = (size, object())
            return None if size is None else token
        if not reads and op.form.data and self.machine.rematerialization_cost(op) is not None:
            return None if op.attributes else (self._size(op), type(op), op.form.data[1:])
        return None

    def _size(self, op: Instr) -> int | None:
        """The bytes that a move carries, if its two ends agree."""
        sizes: set[int | None] = set()
        for entry in op.form.data[: 2 if type(op) in _MOVES else 1]:
            if isinstance(entry, Slot):
                sizes.add(self.slots[entry.index].size)
            elif isinstance(entry, Reg):
                register_class = self.file.class_of(str(entry.name))
                sizes.add(register_class and register_class.spill_size)
        return sizes.pop() if len(sizes) == 1 else None

    def _find_older_source(self, op: Instr, token: Hashable, contents: Contents) -> None:
        written, read = map(place_of, op.form.data[:2])
        register_class = self.file.class_of(str(written if isinstance(read, Slot) else read))
        members = self.file.members(register_class) if register_class else {}
        for unit, held in contents.items() if len(contents) <= _MOST_KNOWN else ():
            if held == token and unit in members:
                if members[unit] != read:
                    self.older_sources[op] = members[unit]
                return
