"""The machine code of one function while it is being selected.

Each source op has a *position*, and code can be added at any earlier position at any time. That
lets a value be computed where the source computes it, but only once something turns out to need
it. Positions are numbered in reverse postorder, so a value that is in scope and whose position
comes before that of a dominating block is also in scope there.

An instruction that selection itself invents (a constant, an extension, part of an address) is
*shared*: it reuses an equal one that dominates it, and goes in front of the loops in which it does
not change. No machine pass has to repeat that work of the optimiser's.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import cast

from xdsl.dialects.builtin import UNKNOWN_LOC, LocationAttr
from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue

from ...analysis.cfg import CFG
from ...analysis.dominators import dominators_of
from ...analysis.loops import Loop, loops_of
from ...dialects.mach import Field, Instr
from ...ir import links

_VALUES = (OpResult, BlockArgument)
_CANDIDATES = 4
"""How many earlier equal instructions are tried for reuse."""
_LONGEST_KEPT = 400
"""In ranks, how far from where it was made a constant is reused."""


class Position:
    """Where the code for one source op goes: first `prelude`, which is shared, then `code`."""

    __slots__ = ("block", "code", "has_branched", "location", "prelude", "rank", "stretch")

    def __init__(self, block: Block, rank: int, stretch: int, location: LocationAttr) -> None:
        self.block = block
        self.location = location
        """That of the source op, which all the code here gets."""
        self.rank = rank
        """Of the prelude; that of the code is one more."""
        self.stretch = stretch
        """It is the same for positions with no call and no loop header between them."""
        self.prelude: list[Instr] = []
        self.code: list[Instr | Block] = []
        """A block among the instructions takes all that follow it."""
        self.has_branched = False


class Listing:
    def __init__(self, cfg: CFG, *, optimize: bool) -> None:
        self.loops = loops_of(cfg) if optimize and cfg.has_cycle else None
        """None if there are none to mind."""
        self._dominators = dominators_of(cfg) if optimize else None
        self._positions: dict[Block, list[Position]] = {}
        self._block = cfg.entry
        self._own_positions: list[Position] = []
        self._preheaders: dict[Block, Position] = {}
        self._before_preheaders: dict[Block, Position] = {}
        self._ranks: dict[Field, int] = {}
        self._shared: dict[tuple[object, ...], list[tuple[SSAValue, Position]]] = {}
        self._next_rank = 0
        self._cfg = cfg
        self._stretch = 0
        self._final_stretches = [0] * len(cfg.blocks)
        """By the number of a block."""
        self.here = Position(cfg.entry, 0, 0, UNKNOWN_LOC)

    def start_block(self, block: Block) -> None:
        """Blocks come in the order of `cfg.blocks`."""
        if self._dominators is not None:  # Otherwise nothing is shared between blocks.
            number, finals = len(self._positions), self._final_stretches
            arriving = set(map(finals.__getitem__, self._cfg.preds[number]))
            self._stretch = (len(arriving) == 1 and arriving.pop()) or self._next_rank + 2
            finals[number] = self._stretch
        self._block = block
        self._own_positions = self._positions[block] = []
        self.advance(UNKNOWN_LOC)

    def advance(self, location: LocationAttr) -> Position:
        """Start the block's next position."""
        self._next_rank += 2
        self.here = here = Position(self._block, self._next_rank, self._stretch, location)
        self._own_positions.append(here)
        return here

    def _last_position(self, block: Block) -> Position:
        """A preheader on one of its edges does not count."""
        return self._before_preheaders.get(block) or self._positions[block][-1]

    def note_call(self) -> None:
        self._stretch = self.here.rank + 1
        if self._dominators is not None:
            self._final_stretches[self._cfg.number[self.here.block]] = self._stretch

    def is_only_entry(self, source: Block, header: Block) -> bool:
        """Whether `header` starts a loop that only one edge, from `source`, enters."""
        if self.loops is None or not self.loops.is_header(header):
            return False
        cfg = self._cfg
        number = cfg.number[header]
        entries = [each for each in cfg.preds[number] if each < number]
        return entries == [cfg.number[source]]

    def start_preheader(self, source: Block, header: Block) -> None:
        """Start a position on the only entry of a loop, for what is hoisted out of it."""
        self._next_rank += 2
        self.here = Position(header, self._next_rank, self._stretch, self.here.location)
        self._preheaders[header] = self.here
        self._before_preheaders.setdefault(source, self._positions[source][-1])
        self._positions[source].append(self.here)

    def define(self, values: Iterable[SSAValue]) -> None:
        for value in values:
            self._ranks[value] = self.here.rank + 1

    def add(self, instruction: Instr) -> None:
        here = self.here
        here.code.append(instruction)
        for result in instruction.results:
            self._ranks[result] = here.rank + 1

    @property
    def last_added(self) -> Instr:
        last = self.here.code[-1]
        assert isinstance(last, Instr)
        return last

    def enter(self, block: Block) -> None:
        self.here.code.append(block)
        self.here.has_branched = True
        self.define(block.args)

    def share(self, kind: type[Instr], fields: tuple[Field, ...]) -> SSAValue:
        """The result of a pure instruction, which is added only if no equal one is in reach."""
        ranks, ready = self._ranks, 0
        for field in fields:
            if type(field) in _VALUES and (rank := ranks[field]) > ready:
                ready = rank
        position = self._hoisted(ready)
        earlier = self._shared.setdefault((kind, *fields), [])
        for value, origin in earlier[-_CANDIDATES:]:
            if self._reaches(origin, position, is_constant=not ready):
                return value
        if position is self.here and (ready > position.rank or position.has_branched):
            self.add(instruction := kind(*fields))
            return instruction.result
        instruction = (ready and self._taken_from_later(earlier, position)) or kind(*fields)
        position.prelude.append(instruction)
        result = instruction.result
        ranks[result] = position.rank
        earlier.append((result, position))
        return result

    def _taken_from_later(
        self, equals: list[tuple[SSAValue, Position]], position: Position
    ) -> Instr | None:
        """An equal instruction further down the block, which was only asked for first."""
        if not equals:
            return None
        value, origin = equals[-1]
        is_in_reach = origin.block is position.block and origin.stretch == position.stretch
        if not is_in_reach or position is self._preheaders.get(position.block):
            return None
        instruction = cast(Instr, value.owner)
        origin.prelude.remove(instruction)
        equals.pop()
        return instruction

    def has_at_hand(self, kind: type[Instr], *fields: Field) -> bool:
        """Whether, outside loops, `share` would reuse a constant with these fields."""
        earlier = self._shared.get((kind, *fields), ())[-_CANDIDATES:]
        is_near = any(self._reaches(origin, self.here, is_constant=True) for _, origin in earlier)
        return is_near and self.loop_of(self.here.block) is None

    def _reaches(self, origin: Position, position: Position, is_constant: bool) -> bool:
        if origin.rank > position.rank:
            return False
        if is_constant and (
            origin.stretch != position.stretch or position.rank - origin.rank > _LONGEST_KEPT
        ):
            return False  # Making it again is cheaper than keeping it in a register.
        if origin.block is position.block:
            return True
        dominators = self._dominators
        return dominators is not None and dominators.dominates(origin.block, position.block)

    def _hoisted(self, ready: int) -> Position:
        """The earliest place before the loops around `here` that comes after the rank `ready`."""
        position = self.here
        if self.loops is None or self._dominators is None:
            return position
        loop = self.loops.loop_of(position.block)
        while loop is not None:
            before = self._dominators.parent(loop.header)
            while loop.irreducible and before is not None and not self._is_before(before, loop):
                before = self._dominators.parent(before)
            if before is None or (last := self._last_position(before)).rank < ready:
                break
            if loop.header in self._preheaders and not loop.irreducible:
                position = self._preheaders[loop.header]
            elif self.loops.loop_of(before) is loop.parent:
                position = last
            loop = loop.parent
        return position

    def _is_before(self, block: Block, loop: Loop) -> bool:
        """Whether each way to `here` passes `block`, which is outside `loop`."""
        assert self._dominators is not None
        return block not in loop and self._dominators.dominates(block, self.here.block)

    def is_invariant(self, register: SSAValue) -> bool:
        """Whether an instruction that is shared here, on this register, would leave a loop."""
        return self._hoisted(self._ranks[register]) is not self.here

    def oldest_first(self, registers: Iterable[SSAValue]) -> list[SSAValue]:
        """In this order, a sum's partial results can leave the most loops."""
        return sorted(registers, key=self._ranks.__getitem__)

    def loop_of(self, block: Block | None) -> Loop | None:
        return None if self.loops is None else self.loops.loop_of(block)

    def finish(self, sources: Iterable[Block], starts: Mapping[Block, Block]) -> Region:
        """The function's body. `starts` has the block where each source block's code starts."""
        blocks: list[Block] = []
        for source in sources:
            if (block := starts.get(source)) is None:
                continue
            code: list[Operation] = []
            for position in self._positions[source]:
                for item in position.prelude + position.code:
                    if isinstance(item, Instr):
                        item.location = position.location
                        code.append(item)
                    else:
                        links.fill(block, code)
                        blocks.append(block)
                        block, code = item, []
            links.fill(block, code)
            blocks.append(block)
        return Region(blocks)
