"""Which words of SGPR spills must really move, and which lane each gets.

A tuple is spilled whole, but word by word much of that is idle. A word is not saved if it is
undefined, if its slot holds it already, or if no restore wants it. It is not restored unless an
instruction, or a save that stays, reads it. Two words share a lane if neither is saved while the
other is live. Sets of words are bit masks, which number SGPRs and the words of slots alike.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import or_

from xdsl.ir import Block

from ...analysis.cfg import CFG
from ...analysis.liveness import instructions_of
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.gcn import words_of
from ...dialects.gcn.lanes import Spilled, spill_of
from ...dialects.mach import DEAD, DEF, KILLED, UNDEF, FuncOp, Instr, Reg, Slot, mir_yaml
from .stage import is_debug

_READ_UNNAMED = ("sgpr32", "sgpr33", "m0", "exec", "flat_scr")
"""Code that LLVM adds later may read these, so a restore of one always stays."""


@dataclass
class Transfer:
    """One word of a save or a restore."""

    register: str
    register_bit: int
    slot_bit: int
    is_needed: bool = False
    is_defined: bool = True
    """For a restore: whether any save reaches it."""


@dataclass
class Step:
    """A save, a restore, or any run of other instructions."""

    op: Instr | None = None
    saves: bool = False
    transfers: list[Transfer] = field(default_factory=list[Transfer])
    reads: int = 0
    writes: int = 0


class _Equals:
    """The slot words that each register is known to equal."""

    def __init__(self) -> None:
        self.slots: dict[int, int] = {}
        self.registers = 0

    def __contains__(self, transfer: Transfer) -> bool:
        return bool(self.slots.get(transfer.register_bit, 0) & transfer.slot_bit)

    def forget(self, registers: int) -> None:
        if registers & self.registers:
            self.slots = {bit: words for bit, words in self.slots.items() if not bit & registers}
            self.registers &= ~registers

    def note(self, transfers: list[Transfer], are_saves: bool) -> None:
        if are_saves:
            stale = sum(each.slot_bit for each in transfers)
            self.slots = {
                bit: kept for bit, words in self.slots.items() if (kept := words & ~stale)
            }
        for each in transfers:
            earlier = self.slots.get(each.register_bit, 0) if are_saves else 0
            self.slots[each.register_bit] = earlier | each.slot_bit
            self.registers |= each.register_bit


class SpilledWords:
    def __init__(self, function: FuncOp) -> None:
        self.cfg = CFG(function.body)
        self.slots: set[int] = set()
        """The stack objects that hold spilled SGPRs, but for the fixed ones."""
        self._bits: dict[object, int] = {}
        self._mask = cache(lambda name: sum(self._bit(word) for word in words_of(name)))
        self._implied = sum(map(self._mask, _READ_UNNAMED))
        tracks_liveness = mir_yaml.read(function, "tracksRegLiveness") == "true"
        self.steps = [self._read_block(block, tracks_liveness) for block in self.cfg.blocks]
        self._mark_undefined()
        self.lanes: dict[int, int] = {}
        """By a slot word's bit."""
        self._share_lanes(self._mark_needed())

    def spills(self) -> Iterator[Step]:
        return (step for steps in self.steps for step in steps if step.op is not None)

    @property
    def lane_count(self) -> int:
        return max(self.lanes.values(), default=-1) + 1

    def _bit(self, key: object) -> int:
        return self._bits.setdefault(key, 1 << len(self._bits))

    def _live_in(self, block: Block) -> int:
        label = mach.label_of(block)
        live = 0
        for each in label.info.live_ins if label else ():
            for lane, word in enumerate(words_of(each.register)):
                if each.lanes is None or each.lanes >> 2 * lane & 3:
                    live |= self._bit(word)
        return live

    def _read_block(self, block: Block, tracks_liveness: bool) -> list[Step]:
        steps = [Step()]
        defined = self._live_in(block)
        equals = _Equals()
        for op in instructions_of(block):
            if is_debug(op):
                continue
            reads, writes, ends = self._accesses(op)
            spill = spill_of(op)
            if spill is None or spill.kind is not Spilled.SCALAR:
                steps[-1].reads |= reads & ~steps[-1].writes
                steps[-1].writes |= writes
                equals.forget(-1 if op.form.clobbers else writes)
            else:
                transfers = self._transfers(op, spill.width)
                if spill.saves:
                    # A reserved register is in no list of live-ins, and yet is defined.
                    known = (reads & defined if tracks_liveness else 0) or reads
                    transfers = [t for t in transfers if t.register_bit & known and t not in equals]
                equals.note(transfers, spill.saves)
                steps += [Step(op, spill.saves, transfers), Step(reads=writes & self._implied)]
            defined = (defined | writes) & ~ends
        return steps

    def _accesses(self, op: Instr) -> tuple[int, int, int]:
        """The physical words that an instruction reads, writes, and leaves dead."""
        reads = writes = killed = alive = 0
        for each in op.form.registers:
            if type(each.name) is str:
                mask = self._mask(each.name)
                if each.flags & DEF:
                    writes |= mask
                    alive |= 0 if each.flags & DEAD else mask
                elif not each.flags & UNDEF:
                    reads |= mask
                    killed |= mask if each.flags & KILLED else 0
        return reads, writes, (killed | writes) & ~alive

    def _transfers(self, op: Instr, width: int) -> list[Transfer]:
        match op.form.data:
            case [Reg(str(name)), Slot() as slot, *_] if len(words_of(name)) == width:
                if not slot.fixed:
                    self.slots.add(slot.index)
                return [
                    Transfer(word, self._bit(word), self._bit((slot.index, slot.fixed, index)))
                    for index, word in enumerate(words_of(name))
                ]
            case _:
                cause = f"{op.mir_name} needs {width} allocated SGPRs and a stack slot"
                raise error_at(op, cause)

    def _mark_undefined(self) -> None:
        """Forwards: which slot words some save may have written."""
        saved = [
            reduce(
                or_, (each.slot_bit for step in steps if step.saves for each in step.transfers), 0
            )
            for steps in self.steps
        ]
        entering = [0] * len(saved)
        is_changing = True
        while is_changing:
            is_changing = False
            for node, predecessors in enumerate(self.cfg.preds):
                written = reduce(or_, (entering[each] | saved[each] for each in predecessors), 0)
                is_changing |= written != entering[node]
                entering[node] = written
        for written, steps in zip(entering, self.steps, strict=True):
            for step in steps:
                for each in step.transfers:
                    written |= each.slot_bit if step.saves else 0
                    each.is_defined = bool(written & each.slot_bit)

    def _mark_needed(self) -> dict[int, int]:
        """Backwards: what is live. Gives, for each slot word, what is live where it is saved."""
        live_in = [0] * len(self.steps)
        conflicts: dict[int, int] = {}
        is_changing = True
        while is_changing:
            is_changing = False
            for node in reversed(range(len(self.steps))):
                live = reduce(or_, (live_in[each] for each in self.cfg.succs[node]), 0)
                for step in reversed(self.steps[node]):
                    live = live & ~step.writes | step.reads
                    for each in reversed(step.transfers):
                        written, read = each.register_bit, each.slot_bit
                        if step.saves:
                            written, read = read, written
                        if live & written:
                            each.is_needed = True
                            live &= ~written
                            if step.saves:
                                conflicts[written] = conflicts.get(written, 0) | live
                            live |= read if each.is_defined else 0
                is_changing |= live != live_in[node]
                live_in[node] = live
        return conflicts

    def _share_lanes(self, conflicts: dict[int, int]) -> None:
        """First fit, in the order in which words are first met."""
        holders: list[int] = []
        excluded: list[int] = []
        for word, others in sorted(conflicts.items()):
            free = (
                n for n, held in enumerate(holders) if not (held & others or excluded[n] & word)
            )
            lane = self.lanes[word] = next(free, len(holders))
            if lane == len(holders):
                holders.append(0)
                excluded.append(0)
            holders[lane] |= word
            excluded[lane] |= others
