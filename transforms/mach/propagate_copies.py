"""Copy propagation, in both forms of machine code."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import CFG, edges_into, only_edge_into
from ...analysis.liveness import AccessTable, instructions_of, landing_pads, private_places
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr, Machine, Reg, Slot
from ...dialects.mach.llc_stage import Stage
from ...dialects.mach.mir import ENVELOPE
from ..ssa.edit.edges import keep_arguments, pruned_cfg
from ..ssa.edit.ops import erase, replace, replace_uses
from .stage import MachinePass, checked, expand, move

_MOVES = (mach.COPY, mach.SPILL, mach.RELOAD)
_VALUE_TO_VALUE = (mach.Value(mach.DEF), mach.Value())
_MOST_KNOWN = 256


@dataclass(frozen=True)
class PropagateCopiesPass(MachinePass):
    """Removes copies that change nothing.

    In SSA form, these are copies within a class, and block arguments that always get one value.
    After allocation, they are moves and constants whose destination holds the value already; and
    a move reads the register that has held its value longest. `check` proves the result.
    """

    name = "mach-propagate-copies"
    # Later, llc relies on live-in lists and kill flags, which a longer life would make false.
    mir_stages = (Stage.SSA,)

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        with checked(function, self.check):
            if any(op.results for op in function.instructions()):
                _propagate_values(cfg)
            elif not machine.has_lanes and ENVELOPE not in function.attributes:
                _propagate_places(function, machine, cfg)


def _propagate_values(cfg: CFG) -> None:
    kept: dict[Block, list[int]] = {}
    for block in cfg.blocks:
        if block.args and mach.label_of(block) is None:
            incoming = [edge.arguments for edge in edges_into(block)]
            replaced: dict[SSAValue, SSAValue] = {}
            for argument in block.args:
                passed = (values[argument.index] for values in incoming)
                distinct = {replaced.get(value, value) for value in passed} - {argument}
                if len(distinct) == 1 and (value := distinct.pop()).type == argument.type:
                    replace_uses(argument, value)
                    replaced[argument] = value
            if replaced:
                kept[block] = [each.index for each in block.args if each not in replaced]
        for op in instructions_of(block):
            is_plain = type(op) is mach.COPY and op.form.data == _VALUE_TO_VALUE
            if is_plain and op.result.type == op.operands[0].type and not op.attributes:
                replace(op, op.operands)
    keep_arguments(kept)


Contents = dict[int, Hashable]
"""What each unit and slot holds, the oldest first. Equal tokens mean equal values."""


def _propagate_places(function: FuncOp, machine: Machine, cfg: CFG) -> None:
    """Knowledge passes along an edge only into a block that has no other."""
    tracker = _Tracker(function, machine)
    pads = landing_pads(cfg)
    at_end: dict[Block, Contents] = {}
    for block in cfg.blocks:
        edge = only_edge_into(block)
        contents = dict(at_end.get(edge.source, {})) if edge and block not in pads else {}
        for op in instructions_of(block):
            tracker.step(op, contents)
        at_end[block] = contents if len(contents) <= _MOST_KNOWN else {}


class _Tracker:
    def __init__(self, function: FuncOp, machine: Machine) -> None:
        self.machine = machine
        self.accesses = AccessTable(function)
        self.file = self.accesses.file
        self.tracked = private_places(function)
        self.slots = function.slots

    def step(self, op: Instr, contents: Contents) -> None:
        reads, defines, writes = self.accesses[op]
        if len(defines) == 1 and (written := next(iter(defines))) in self.tracked:
            token = self._token(op, reads, contents)
            if token is not None:
                if contents.get(written) == token:
                    return erase(op)
                if type(op) in _MOVES:
                    self._read_from_origin(op, token, contents)
                contents.pop(written, None)
                contents[written] = token
                return
        if op.attributes:  # At a safepoint, a collector updates only the places that are live.
            contents.clear()
        elif contents:
            for place in writes:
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

    def _read_from_origin(self, op: Instr, token: Hashable, contents: Contents) -> None:
        """Read the register that has held the value longest, so that later copies may die."""
        written, read = (e if isinstance(e, Slot) else str(e.name) for e in op.form.data[:2])  # pyright: ignore
        register_class = self.file.class_of(str(written if isinstance(read, Slot) else read))
        members = self.file.members(register_class) if register_class else {}
        for unit, held in contents.items() if len(contents) <= _MOST_KNOWN else ():
            if held == token and unit in members:
                return None if members[unit] == read else expand(op, [move(written, members[unit])])
