"""Puts values in the other kind of vector register, with the copies that instructions then need.

A copy stands beside the instruction that it serves, so it runs with the same lanes.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import count

from xdsl.rewriter import InsertPoint

from ...dialects import mach
from ...dialects.gcn import envelope
from ...dialects.gcn.banks import in_other_bank
from ...dialects.mach import DEF, KILLED, UNDEF, FuncOp, Instr, Reg
from ...rewriting import Rewriter
from ...rewriting.planned import PlannedRewrite
from ..mach.allocator.problem import DONE, STEP
from ..mach.allocator.ranges import covers
from .bank_choice import BankChoice, add
from .operands import Access

Visit = list[Access]
"""The operands of one instruction that name the same words of a value."""


def _reads(visit: Visit) -> bool:
    return any(not each.entry.flags & (DEF | UNDEF) for each in visit)


def _stays(choice: BankChoice) -> list[list[Access]]:
    """The operands that each short-lived register serves: as many in a row as there is room for."""
    visits: list[Visit] = []
    neighbours: list[tuple[Visit, Visit]] = []
    for name in sorted(choice.moved):
        latest: dict[int, Visit] = {}
        for visit in _visits_of(choice, name):
            words = visit[0].words
            before = latest.get(words[0])
            if choice.is_direct(visit[0], choice.moved):
                visit = []
            else:
                visits.append(visit)
            if before and visit and before[0].words == words and _reads(visit):
                if all(latest[word] is before for word in words):
                    neighbours.append((before, visit))
            latest.update(dict.fromkeys(words, visit))

    def urgency(pair: tuple[Visit, Visit]) -> tuple[float, int]:
        first, second = pair[0][0].index, pair[1][0].index
        return -choice.problem.block_of[first].frequency, second - first

    follows = {b[0]: a[0] for a, b in sorted(neighbours, key=urgency) if _bridge(choice, a, b)}
    stays: dict[Access, list[Access]] = {}
    for visit in visits:
        stay = stays.pop(follows[visit[0]]) if visit[0] in follows else []
        stay += visit
        stays[visit[0]] = stay
    return list(stays.values())


def _visits_of(choice: BankChoice, name: int) -> list[Visit]:
    found: dict[tuple[int, range, bool], Visit] = defaultdict(list)
    for each in sorted(choice.accesses[name], key=lambda each: each.span):
        found[each.index, each.words, choice.is_direct(each, choice.moved)].append(each)
    # What an instruction writes is the latest, whatever else it reads.
    return sorted(found.values(), key=lambda visit: visit[-1].span)


def _bridge(choice: BankChoice, first: Visit, second: Visit) -> bool:
    """Take a register from one instruction to a later one of its block, if one is free."""
    problem, start, end = choice.problem, first[0].index, second[0].index
    if start == end or problem.block_of[start] is not problem.block_of[end]:
        return False
    if any(each.is_fence or each.clobbers for each in problem.code[start:end]):
        return False
    if not _reads(first) and not first[-1].entry.flags & DEF:
        return False
    excess, width = choice.excess[choice.origin[first[0].name]], len(first[0].words)
    gap = first[-1].span[1], end * STEP
    if max(excess[gap[0] : gap[1]]) + width > 0:
        return False
    add(excess, [(gap, width)])
    return True


@dataclass(eq=False, repr=False)
class ChangeBanks(PlannedRewrite):
    """Values move between VGPRs and AGPRs, and matrix instructions take the form for their sums."""

    roots = (FuncOp,)

    choice: BankChoice

    @property
    def root(self) -> FuncOp:
        return self.choice.numbering.function

    def carry_out(self, rewriter: Rewriter) -> None:
        choice = self.choice
        numbers = count(envelope.first_unused_register(self.root))
        stays = _stays(choice)
        late = {each for stay in stays for each in stay if choice.is_stored_late(each)}
        for stay in stays:
            self._serve(stay, next(numbers), late, rewriter)
        matrix_ops: dict[Instr, None] = {}
        for name in sorted(choice.moved):
            for each in choice.accesses[name]:
                if choice.is_direct(each, choice.moved):
                    home = replace(self._at_home(each, each.entry.flags), tied=each.entry.tied)
                    each.op.set_field(each.position, home)
                    rewriter.notify_op_modified(each.op)
                    if choice.sums_of(each):
                        matrix_ops[each.op] = None
        for op in matrix_ops:
            new = mach.opcodes(self.root.target.data)[in_other_bank(op.mir_name) or ""]
            twin = new(*op.fields, flags=op.flags, location=op.location)
            twin.set_words("notes", op.words("notes"))
            rewriter.replace(op, twin)

    def _class_name(self, access: Access, words: int, is_home: bool) -> str:
        origin = self.choice.origin[access.name]
        is_aligned = self.choice.file.subtarget.generation.aligns_tuples
        return (origin.other if is_home else origin).class_name(words, is_aligned)

    def _at_home(self, access: Access, flags: int) -> Reg:
        words = len(self.choice.numbering.word_positions(access.name, None))
        name = self._class_name(access, words, is_home=True)
        return Reg(access.entry.name, flags & ~KILLED, name, access.entry.sub)

    def _serve(
        self, stay: list[Access], number: int, late: set[Access], rewriter: Rewriter
    ) -> None:
        first = stay[0]
        visitor = Reg(number, 0, self._class_name(first, len(first.words), is_home=False))
        if _reads([each for each in stay if each.op is first.op]):
            source = self._at_home(first, 0)
            rewriter.insert_before(mach.COPY(visitor.with_flags(DEF), source), first.op)
        for each in stay:
            flags = each.entry.flags & ~(UNDEF if each.entry.flags & DEF else KILLED)
            each.op.set_field(each.position, replace(visitor, flags=flags, tied=each.entry.tied))
            rewriter.notify_op_modified(each.op)
        writes = [each for each in stay if each.entry.flags & DEF]
        if writes and self._is_live_after(stay[-1]):
            last = writes[-1]
            place, flags = last.op, last.entry.flags & (DEF | UNDEF)
            if last in late:
                # The next instruction may write other words, which `undef` would discard.
                place, flags = self.choice.numbering.ops[last.index + 1][0], DEF
            store = mach.COPY(self._at_home(last, flags), visitor)
            rewriter.insert(store, InsertPoint.after(place))

    def _is_live_after(self, access: Access) -> bool:
        words = self.choice.problem.words.get(access.name)
        names = [words[n] for n in access.words] if words else [access.name]
        ranges = self.choice.file.pressure.ranges
        return any(covers(ranges[name], access.index * STEP + DONE) for name in names)
