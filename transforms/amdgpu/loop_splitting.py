"""Gives a value another name within a loop, so that it can stay in a register there alone.

A value that leaves its register does so for all its life, since no edge can have a move: lanes that
skip a block would miss it. But every lane that enters a loop passes the end of its preheader, and
is active again in its exit block once `EXEC` is restored. Copies can stand in those two places.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, pairwise, takewhile

from xdsl.ir import Block

from ...analysis.cfg import CFG, Edge, only_edge_into
from ...analysis.liveness import instructions_of
from ...analysis.loops import Loop, loops_of
from ...dialects import mach
from ...dialects.gcn import envelope
from ...dialects.gcn.banks import description_of
from ...dialects.gcn.lanes import writes_exec
from ...dialects.mach import DEF, FuncOp, Instr, Reg
from ...rewriting import Pattern, Rewriter
from ...rewriting.planned import PlannedRewrite
from ..mach.allocator.packing import is_spilled
from ..mach.allocator.problem import STEP, Range
from ..mach.allocator.ranges import covers, within
from .occupancy_search import Search, VectorFile
from .operands import Access, accesses_of
from .stage import map_registers

_UNIFORM_BRANCHES = ("S_CBRANCH_SCC", "S_CBRANCH_VCC")
_RESTORE_EXEC = ("S_OR_B32", "S_OR_B64")
_RELOADS_AT_ONCE = 2


@dataclass(frozen=True)
class _Border:
    """A place for copies, and a point of the problem at which the same values are live."""

    before: Instr
    point: int


@dataclass(frozen=True)
class Split:
    accesses: list[Access]
    """Those in the loop."""
    entry: Instr | None
    exits: list[Instr]
    """Each copy goes before one of these."""


def _is_terminator(op: Instr) -> bool:
    row = description_of(op.mir_name)
    return op.opcode.is_terminator or (row is not None and row.is_terminator)


def _terminators(block: Block) -> list[Instr]:
    return list(takewhile(_is_terminator, reversed(instructions_of(block))))


def _after_lanes_return(edge: Edge) -> Instr | None:
    """The first instruction after a loop that runs with the lanes that entered it."""
    ops, branches = instructions_of(edge.target), _terminators(edge.source)
    if not only_edge_into(edge.target):
        return None
    is_uniform = any((op.mir_name or "").startswith(_UNIFORM_BRANCHES) for op in branches)
    if is_uniform and not any(map(writes_exec, branches)):
        return ops[0]
    for op, following in pairwise(ops):
        if any(each.is_virtual for each in op.form.registers):
            break
        if writes_exec(op):
            return following if op.mir_name in _RESTORE_EXEC else None
    return None


class LoopSplits:
    """It splits what a loop uses, and what is also live where registers are short outside it."""

    def __init__(self, file: VectorFile, cfg: CFG) -> None:
        self.file, self.numbering, self.ranges = file, file.numbering, file.pressure.ranges
        self.splits: list[Split] = []
        """Those of a loop come before those of the loops in it."""
        self.crowded = file.crowded_points()
        # In whole-quad mode, `EXEC` changes without regard to loops.
        ops = self.numbering.function.instructions()
        if any(self.crowded) and not any("WQM" in (op.mir_name or "") for op in ops):
            self.accesses = accesses_of(self.numbering)
            for loop in loops_of(cfg):
                self.splits += self._splits_of(loop)

    def _span(self, loop: Loop | None) -> Range:
        if loop is None:
            return 0, len(self.crowded)
        region = self.numbering.blocks[loop.header].parent
        assert region is not None
        return region.start, region.end

    def _borders(self, loop: Loop) -> list[_Border] | None:
        """The entry, and then the exits."""
        blocks, preheader = self.numbering.blocks, loop.preheader
        if preheader is None or len(branches := _terminators(preheader)) != 1:
            return None
        borders = [_Border(branches[0], blocks[loop.header].start)]
        for edge in loop.exit_edges:
            place = _after_lanes_return(edge)
            if place is None or loop.forest.loop_of(edge.target) is not loop.parent:
                return None
            borders.append(_Border(place, blocks[edge.target].start))
        return borders

    def _will_spill(self, loop: Loop, used: set[int]) -> set[int]:
        """What the loop itself has no room for. Split, it would be copied from slot to slot."""
        pressure, (start, end) = self.file.pressure, self._span(loop)
        blocks, choices = self.numbering.problem.block_of, self.numbering.problem.choices
        widths = {name: each.width for name in used if (each := choices[name])}
        short = max(pressure.excess(used & pressure.spans.keys(), self.file.open)[start:end])
        if short <= 0:
            return set()

        def traffic(name: int) -> float:
            inside = (each for each in self.accesses[name] if start <= each.index * STEP < end)
            return sum(blocks[e.index].frequency * len(e.words) for e in inside) / widths[name]

        carried = [name for name in sorted(used) if covers(self.ranges[name], start)]
        short += _RELOADS_AT_ONCE * max((widths[name] for name in carried), default=0)
        found: set[int] = set()
        for name in sorted(carried, key=traffic):
            if short > 0:
                found.add(name)
                short -= widths[name]
        return found

    def _splits_of(self, loop: Loop) -> Iterator[Split]:
        if (borders := self._borders(loop)) is None:
            return
        problem, (start, end) = self.numbering.problem, self._span(loop)
        first, last = self._span(loop.parent)
        operands = self.numbering.operands[start // STEP : end // STEP]
        used = {name for each in operands for _, name in each}
        spilled = self._will_spill(loop, used)
        crowded = self.file.crowded_points(without=spilled) if spilled else self.crowded
        for name in sorted(used - spilled):
            if name in problem.pinned or name in problem.constants:
                continue
            outside = within(self.ranges[name], [(first, start), (end, last)])
            if not any(crowded.count(1, *span) for span in outside):
                continue
            words = problem.words.get(name, [name])
            live = [{covers(self.ranges[word], each.point) for word in words} for each in borders]
            # A copy of the whole would bring dead words to life.
            if all(len(each) == 1 for each in live):
                pairs = zip(borders, live, strict=True)
                entry, *exits = (border.before if any(words) else None for border, words in pairs)
                inside = [each for each in self.accesses[name] if start <= each.index * STEP < end]
                yield Split(inside, entry, [each for each in exits if each])


@dataclass(eq=False, repr=False)
class SplitAtLoops(PlannedRewrite):
    """A value is copied to a new register before a loop, and back after it."""

    roots = (FuncOp,)

    plan: LoopSplits
    copies: list[Instr]
    """It gains those that are made."""

    @property
    def root(self) -> FuncOp:
        return self.plan.numbering.function

    def carry_out(self, rewriter: Rewriter) -> None:
        numbers = count(envelope.first_unused_register(self.root))
        for split in self.plan.splits:
            first = split.accesses[0]
            named = first.op.form.data[first.position]  # An outer loop may have renamed it.
            assert isinstance(named, Reg)
            outer, inner = (Reg(n, 0, named.class_name) for n in (named.name, next(numbers)))
            for each in split.accesses:
                renamed = replace(each.entry, name=inner.name, reg_class=inner.reg_class)
                each.op.set_field(each.position, renamed)
                rewriter.notify_op_modified(each.op)
            entries = [(split.entry, inner, outer)] if split.entry else []
            for place, written, read in [*entries, *((each, outer, inner) for each in split.exits)]:
                self.copies.append(mach.COPY(written.with_flags(DEF), read))
                rewriter.insert_before(self.copies[-1], place)


def useless_splits(copies: list[Instr], search: Search) -> dict[int, int]:
    """For each inner register that is spilled after all, as its outer one is: its outermost.

    If that is most of them, the loop has no room to keep anything, and all are given.
    """
    numbering, variables = search.file.numbering, search.assignment.variables

    def spills(number: int) -> bool:
        variable = variables[numbering.name_of(number) or 0]
        return variable is not None and is_spilled(variable)

    ends = (copy.form.registers for copy in copies)
    pairs = [sorted((int(a.name), int(b.name))) for a, b in ends if a.class_name == b.class_name]
    useless = [pair for pair in pairs if all(map(spills, pair))]
    outer_of: dict[int, int] = {}
    for outer, inner in pairs if 2 * len(useless) > len(copies) else useless:
        outer_of[inner] = outer_of.get(outer, outer)
    return outer_of


@dataclass(eq=False, repr=False)
class UndoSplit(Pattern):
    """A value that is spilled both in a loop and around it gets one name again, and one slot."""

    roots = (Instr,)

    outer_of: dict[int, int]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        def renamed(register: Reg) -> Reg:
            name = self.outer_of.get(register.name) if type(register.name) is int else None
            return register if name is None else replace(register, name=name)

        match [renamed(each) for each in op.form.registers]:
            case [Reg(int(a), sub=None), Reg(b, sub=None)] if type(op) is mach.COPY and a == b:
                rewriter.erase(op)
            case _:
                map_registers(op, renamed, rewriter)
