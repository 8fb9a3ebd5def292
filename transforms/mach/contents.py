"""What the registers and spill slots of allocated code are known to hold."""

from __future__ import annotations

from collections.abc import Hashable

from ...analysis.machine_code import Footprint, MachineCode
from ...dialects import mach
from ...dialects.mach import Entry, Instr, Machine, Reg, Slot
from .stage import place_of

_MOVES = {mach.COPY, mach.SPILL, mach.RELOAD}
_MOST_KNOWN = 256

Contents = dict[int, Hashable]
"""What each unit and slot holds, the oldest first. Equal tokens mean equal values."""


class KnownContents:
    """Knowledge passes along an edge only into a block that has no other.

    Acting on a finding changes what no place holds, so the others stay true.
    """

    def __init__(self, code: MachineCode, machine: Machine) -> None:
        self.redundant: dict[Instr, None] = {}
        """The moves and constants whose destination holds the value already."""
        self.older_sources: dict[Instr, str] = {}
        """For a move, another register that has held its value for longer than its source."""
        self.machine = machine
        self.file = code.bits.file
        self.tracked = code.private_places
        self.slots = code.function.slots

        pads, preds = code.landing_pads, code.cfg.preds
        at_end: list[Contents] = []
        for node, footprints in enumerate(code.footprints):
            inherits = node and len(preds[node]) == 1 and node not in pads
            contents = at_end[preds[node][0]].copy() if inherits else {}
            for op, each in zip(code.ops[node], footprints):  # noqa: B905
                is_single = len(each.definitions) == 1
                may_be_known = is_single and (not each.sources or type(op) in _MOVES)
                if not (may_be_known and self._learn(op, each, contents)) and contents:
                    self._forget(op, each, contents)
            at_end.append(contents if len(contents) <= _MOST_KNOWN else {})

    def _learn(self, op: Instr, footprint: Footprint, contents: Contents) -> bool:
        """Says whether `op` is a move or a constant whose value can be followed."""
        (written,) = footprint.definitions
        if written not in self.tracked:
            return False
        is_move = type(op) in _MOVES
        token = self._moved(op, footprint, contents) if is_move else self._constant(op)
        if token is None:
            return False
        if contents.get(written) == token:
            self.redundant[op] = None
            return True
        if is_move:
            self._find_older_source(op, token, contents)
        contents.pop(written, None)
        contents[written] = token
        return True

    def _forget(self, op: Instr, footprint: Footprint, contents: Contents) -> None:
        if op.attributes:  # At a safepoint, a collector updates only the places that are live.
            contents.clear()
            return
        for place in footprint.definitions:
            contents.pop(place, None)
        if footprint.is_plain:
            return
        for slot in footprint.slots:  # The instruction may write the slot that it names.
            contents.pop(~slot, None)
        if clobbers := op.form.clobbers:
            for unit in contents.keys() & self.file.clobbered(clobbers.name):
                del contents[unit]
            for unit in self.file.half_saved:
                contents.pop(unit, None)

    # Tokens hold the width, as a narrow move loses bits.

    def _moved(self, op: Instr, footprint: Footprint, contents: Contents) -> Hashable:
        if len(footprint.sources) != 1 or (read := footprint.sources[0]) not in self.tracked:
            return None
        written_entry, read_entry, *_ = op.form.data
        if (size := self._size(written_entry)) is None or size != self._size(read_entry):
            return None
        token = contents.get(read)
        if type(token) is not tuple or token[0] != size:
            token = contents[read] = (size, object())
        return token

    def _constant(self, op: Instr) -> Hashable:
        entries = op.form.data
        if op.attributes or self.machine.rematerialization_cost(op) is None:
            return None
        return self._size(entries[0]), type(op), entries[1:]

    def _size(self, entry: Entry) -> int | None:
        if type(entry) is Slot:
            return self.slots[entry.index].size
        register_class = self.file.class_of(str(entry.name)) if type(entry) is Reg else None
        return register_class and register_class.spill_size

    def _find_older_source(self, op: Instr, token: Hashable, contents: Contents) -> None:
        if len(contents) > _MOST_KNOWN:
            return
        written, read = map(place_of, op.form.data[:2])
        register_class = self.file.class_of(str(written if type(read) is Slot else read))
        members = self.file.members(register_class) if register_class else {}
        for unit, held in contents.items():
            if unit in members and held == token:
                if members[unit] != read:
                    self.older_sources[op] = members[unit]
                return
