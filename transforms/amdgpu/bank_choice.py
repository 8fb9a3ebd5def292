"""Which values go to the other kind of vector register, because their own kind is crowded.

Those go first that cost the fewest copies for the crowded points that they relieve. A matrix
instruction's sum costs none where the instruction has a form for either bank, and neither does what
only loads, stores and matrix instructions touch. Any other instruction is served by a short-lived
register of the old kind.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from heapq import heapify, heappop, heappush

from ...dialects import mach
from ...dialects.gcn.banks import SUM_OPERANDS, Bank, bank_of, description_of, in_other_bank, takes
from ...dialects.mach import DEF, IMPLICIT, Instr, Reg
from ...dialects.mach.instruction import BUNDLED
from ..mach.allocator.problem import STEP, Range
from .occupancy_search import VectorFile
from .operands import Access, accesses_of
from .stage import is_debug

_TAKE_ANY = ("COPY", "KILL", "IMPLICIT_DEF", "FAKE_USE")
_COPY_VANISHES = 0.5
"""The odds that a copy within a bank ends in one register."""
_SMALLEST_COST = 1e-3
_IDLE_FOR_EACH_COPY = 4
"""In instructions."""
_UNUSABLE = 6
"""The two banks are not fullest at the same points, so about this many registers stay free."""

Group = frozenset[int]
Spans = list[tuple[Range, int]]
"""How many registers are held in each range."""


class BankChoice:
    """It leaves `margin` registers of each kind free, where it can, for gaps between tuples."""

    def __init__(self, file: VectorFile, margin: int) -> None:
        self.file, self.numbering, self.spans = file, file.numbering, file.pressure.spans
        self.problem = file.numbering.problem
        self.is_unified = file.subtarget.generation.shares_file_with_agprs
        in_agprs = set(file.pressure.confined_to(file.banks[Bank.AGPR]))
        self.origin = {name: Bank.AGPR if name in in_agprs else Bank.VGPR for name in self.spans}
        in_vgprs = file.pressure.confined_to(file.banks[Bank.VGPR])
        self.takes_either = self.spans.keys() - in_agprs - set(in_vgprs)
        self.moved: set[int] = set()
        self.excess: dict[Bank, list[int]] = {}
        """By point, how many registers a bank is short of."""
        for bank, units in file.banks.items():
            names = (name for name, origin in self.origin.items() if origin is bank)
            self.excess[bank] = [n + margin for n in file.pressure.excess(names, units & file.open)]
        self.accesses: dict[int, list[Access]] = {}
        if crowded := [bank for bank in Bank if max(self.excess[bank]) > 0]:
            self.accesses = accesses_of(self.numbering)
            in_memory = self._leave_to_memory()
            groups = [group for group in self._groups() if in_memory.isdisjoint(group)]
            for bank in crowded:
                self._relieve(bank, [g for g in groups if all(self.origin[n] is bank for n in g)])

    # What an instruction takes

    def sums_of(self, access: Access) -> list[int]:
        """If this is a sum of a matrix instruction with two forms, what must change with it."""
        row = description_of(access.op.mir_name)
        if row is None or not self.is_unified or not in_other_bank(row.name):
            return []
        positions = [row.positions[each] for each in SUM_OPERANDS]
        registers = [n for n in positions if isinstance(access.op.form.data[n], Reg)]
        names = dict(self.numbering.operands[access.index])
        is_free = access.position in positions and all(n in names for n in registers)
        return [names[n] for n in registers] if is_free else []

    def is_direct(self, access: Access, moved: set[int] | Group) -> bool:
        """Whether the operand can be the moved register itself."""
        op = access.op
        if op.mir_name in _TAKE_ANY or is_debug(op):
            return True
        if sums := self.sums_of(access):
            return all(name in moved or name in self.moved for name in sums)
        row = description_of(op.mir_name)
        if row is None or access.position >= len(row.operands):
            return False
        return takes(row.operands[access.position], self.origin[access.name].other, self.is_unified)

    def _can_move(self, name: int) -> bool:
        if name in self.problem.pinned or name in self.problem.constants:
            return False
        for each in self.accesses[name]:
            row, following = description_of(each.op.mir_name), each.op.next_op
            if each.entry.flags & IMPLICIT or row is None or row.is_terminator:
                return False
            if BUNDLED in each.op.flags or BUNDLED in getattr(following, "flags", ()):
                return False
        return True

    def _other_end(self, copy: Access) -> int | None:
        return dict(self.numbering.operands[copy.index]).get(1 - copy.position)

    def _bank_of_other_end(self, copy: Access) -> Bank | None:
        if (name := self._other_end(copy)) not in self.origin:
            return bank_of(str(getattr(copy.op.field(1 - copy.position), "name", "")))
        return self.origin[name].other if name in self.moved else self.origin[name]

    # What may move as one

    def _groups(self) -> list[Group]:
        """Each value; the sums that matrix instructions join; those with their loops' copies."""
        alone = {name: frozenset([name]) for name in self.spans if self._can_move(name)}
        accesses = [each for name in alone for each in self.accesses[name]]
        sums = [names for each in accesses if (names := self.sums_of(each))]
        chains = _joined(alone, sums)
        summed = {name for names in sums for name in names}
        copies = [
            [each.name, other]
            for each in accesses
            if type(each.op) is mach.COPY and each.name in summed and self._is_in_loop(each)
            if (other := self._other_end(each)) is not None
        ]
        return [
            *dict.fromkeys([*_joined(chains, copies).values(), *chains.values(), *alone.values()])
        ]

    def _is_in_loop(self, access: Access) -> bool:
        region = self.problem.block_of[access.index].parent
        return region is not None and region.parent is not None

    # The choice

    def _cost(self, group: Group) -> float:
        """The copies that would run."""
        cost = 0.0
        for name in group:
            for each in self.accesses[name]:
                size = len(each.words) * self.problem.block_of[each.index].frequency
                if not self.is_direct(each, group):
                    cost += size
                elif type(each.op) is mach.COPY and self._other_end(each) not in group:
                    if bank := self._bank_of_other_end(each):
                        cost += _COPY_VANISHES * (size if bank is self.origin[name] else -size)
        return cost

    def _spans_of(self, group: Group) -> Spans:
        return [each for name in group for each in self.spans[name].items()]

    def _left_behind(self, group: Group) -> Spans:
        """Where short-lived registers of the old kind stand in for it."""
        served = (each for name in group for each in self.accesses[name])
        found = {(self._held(e), e.name, e.words) for e in served if not self.is_direct(e, group)}
        return [(span, len(words)) for span, _, words in found]

    def _uses_of(self, group: Group) -> Spans:
        return [(each.span, len(each.words)) for name in group for each in self.accesses[name]]

    def _held(self, access: Access) -> Range:
        start, end = access.span
        return start, end + STEP if self.is_stored_late(access) else end

    def is_stored_late(self, access: Access) -> bool:
        """gfx908 must wait before it copies a new result to an AGPR, so one instruction passes."""
        if self.is_unified or not access.entry.flags & DEF:
            return False
        index, op = access.index + 1, access.op.next_op
        this, following = self.problem.code[access.index], self.problem.code[index]
        row = description_of(op.mir_name) if isinstance(op, Instr) else None
        if row is None or row.is_terminator or row.has_side_effects:
            return False
        if this.is_fence or following.is_fence or following.clobbers:
            return False
        words = self.problem.words.get(access.name)
        own = {words[n] for n in access.words} if words else {access.name}
        is_bundle = BUNDLED in getattr(op and op.next_op, "flags", ())
        return not is_bundle and own.isdisjoint([*following.reads, *following.writes])

    def _cheapest_first(
        self,
        groups: list[Group],
        excess: list[int],
        cost: Callable[[Group], float],
        left_behind: Callable[[Group], Spans],
    ) -> Iterator[Group]:
        """By their cost for each crowded point, until the caller has brought `excess` down."""

        def price_of(group: Group) -> float | None:
            relief = sum(n * crowded.count(1, *span) for span, n in self._spans_of(group))
            if relief:
                relief -= sum(n * crowded.count(1, *span) for span, n in left_behind(group))
            if relief <= 0:
                return None
            width = max(len(self.numbering.word_positions(name, None)) for name in group)
            least = _SMALLEST_COST * (_SMALLEST_COST if group <= self.takes_either else 1)
            # Words beyond those that are short do not help.
            return max(cost(group), least) / relief * max(width / most, 1)

        crowded, most = bytearray(n > 0 for n in excess), max(excess)
        prices = enumerate(map(price_of, groups if most > 0 else ()))
        queue = [(price, number) for number, price in prices if price is not None]
        heapify(queue)
        while queue and most > 0:
            _, number = heappop(queue)
            group = groups[number] - self.moved
            if not group or (price := price_of(group)) is None:
                continue
            if queue and price > queue[0][0]:
                heappush(queue, (price, number))
            else:
                yield group
                for start, end in {span for span, _ in self._spans_of(group)}:
                    crowded[start:end] = (n > 0 for n in excess[start:end])
                most = max(excess)

    def _leave_to_memory(self) -> set[int]:
        """What both kinds together have no room for. It is the idlest, so it would get the room."""

        def traffic(group: Group) -> float:
            blocks = self.problem.block_of
            return sum(
                n * blocks[start // STEP].frequency for (start, _), n in self._uses_of(group)
            )

        found: set[int] = set()
        total = [sum(each) for each in zip(*self.excess.values(), strict=True)]
        if max(total) > 0:
            total = [n + _UNUSABLE for n in total]
        values = [frozenset([name]) for name in self.spans if name not in self.problem.pinned]
        for group in self._cheapest_first(values, total, traffic, self._uses_of):
            [name] = group
            found.add(name)
            for excess in (total, self.excess[self.origin[name]]):
                add(excess, self._spans_of(group), -1)
                add(excess, self._uses_of(group))
        return found

    def _relieve(self, bank: Bank, groups: list[Group]) -> None:
        idle = [group for group in groups if self._is_mostly_idle(group)]
        offers = self._cheapest_first(idle, self.excess[bank], self._cost, self._left_behind)
        chosen = [group for group in offers if self._move(group, bank)]
        for group in reversed(chosen):
            if self._cost(group) >= 0 and self._is_needless(group, bank):
                self._shift(group, bank, -1)
                self.moved -= group
        for group in groups if chosen else ():
            if self.moved.isdisjoint(group) and self._cost(group) < 0:
                self._move(group, bank)

    def _is_mostly_idle(self, group: Group) -> bool:
        """Otherwise it could only fill chinks in the other bank, for more than a spill costs."""
        life = sum((end - start) * n for (start, end), n in self._spans_of(group))
        return life >= _IDLE_FOR_EACH_COPY * STEP * sum(n for _, n in self._left_behind(group))

    def _is_needless(self, group: Group, bank: Bank) -> bool:
        """Whether later choices have made room for it."""
        self._shift(group, bank, -1)
        has_room = _has_room(self.excess[bank], self._spans_of(group))
        self._shift(group, bank, 1)
        return has_room

    def _move(self, group: Group, bank: Bank) -> bool:
        spans, excess = self._spans_of(group), self.excess[bank.other]
        if any(max(excess[start:end]) + count > 0 for (start, end), count in spans):
            return False
        self._shift(group, bank, 1)
        if not _has_room(excess, spans):
            self._shift(group, bank, -1)
            return False
        self.moved |= group
        return True

    def _shift(self, group: Group, bank: Bank, sign: int) -> None:
        spans = self._spans_of(group)
        add(self.excess[bank.other], spans, sign)
        add(self.excess[bank], spans, -sign)
        add(self.excess[bank], self._left_behind(group), sign)


def add(excess: list[int], spans: Iterable[tuple[Range, int]], sign: int = 1) -> None:
    for (start, end), count in spans:
        excess[start:end] = [n + sign * count for n in excess[start:end]]


def _has_room(excess: list[int], spans: Iterable[tuple[Range, int]]) -> bool:
    return all(max(excess[start:end]) <= 0 for (start, end), _ in spans)


def _joined(groups: dict[int, Group], links: Iterable[list[int]]) -> dict[int, Group]:
    """Each name's group, once the names of each link are in one."""
    members = {group: set(group) for group in groups.values()}
    found = {name: members[group] for name, group in groups.items()}
    for link in links:
        *others, largest = sorted((found[name] for name in link if name in found), key=len)
        for other in others:
            largest |= other
            found.update(dict.fromkeys(other, largest))
    frozen = {id(each): each for each in found.values()}
    groups_by_id = {key: frozenset(each) for key, each in frozen.items()}
    return {name: groups_by_id[id(each)] for name, each in found.items()}
