"""Finishes two programs: slots whose addresses go nowhere become variables, piece by piece.

A slot is cut wherever either version starts or ends an access, so that a field and the scalar that
a pass has made of it are both one variable.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ....dialects.interfaces import Operator as Op
from ..nodes import Kind, Node, Object, Storage
from ..poison import any_of, poison_of
from ..program import Assign, Condition, Load, Role, Statement, Store, expressions_of
from .code import Allocation, Code, Copy, Step
from .values import Lane

_MOST_PIECES = 128
_WORD = 8


class _Span(NamedTuple):
    address: Node
    size: int


def _spans(step: Step) -> Sequence[_Span]:
    match step:
        case Load():
            return (_Span(step.address, step.variable.width // 8),)
        case Store():
            return (_Span(step.address, step.value.width // 8),)
        case Copy():
            ends = (step.destination, step.source)
            return [_Span(each, step.size) for each in ends if isinstance(each, Node)]
        case _:
            return ()


class Slots:
    def __init__(self, versions: Sequence[Code]) -> None:
        self._versions = versions
        self.graph = versions[0].graph
        self._cuts: dict[Object, set[int]] = defaultdict(set)
        self._staying: list[set[Object]] = [{*self._escaping(code)} for code in versions]
        steps = [step for code in versions for own in code.steps.values() for step in own]
        for span in (span for step in steps for span in _spans(step)):
            if (place := self._place(span)) is not None:
                self._cuts[place[0]].update((place[1], place[1] + span.size))
        for step in [each for each in steps if isinstance(each, Copy)] * 2:
            self._share_cuts(step)
        staying = set[Object]().union(*self._staying)
        self._pieces = {
            target: sorted(cuts)
            for target, cuts in self._cuts.items()
            if target not in staying and len(cuts) <= _MOST_PIECES
        }
        self._least_alignment: dict[int, int] = {}
        """By size, of the first version's accesses."""

    def _place(self, span: _Span) -> tuple[Object, int] | None:
        """The slot and the offset, if they are constant."""
        base, offset = self.graph.split(span.address)
        if base.kind is not Kind.ADDRESS or base.data.storage is not Storage.LOCAL:
            return None
        is_inside = base.data.contents is None and 0 <= offset <= base.data.size - span.size
        return (base.data, offset) if is_inside else None

    def _escaping(self, code: Code) -> Iterator[Object]:
        for block, steps in code.steps.items():
            used = [*expressions_of(block.exit), *(v for e in block.edges() for _, v in e.moves)]
            for step in steps:
                used += [span.address for span in _spans(step) if self._place(span) is None]
                if isinstance(step, Store):
                    used.append(step.value)
                elif isinstance(step, Assign | Condition):
                    used += expressions_of(step)
            nodes = (node for each in used for node in self.graph.steps(each))
            yield from (node.data for node in nodes if node.kind is Kind.ADDRESS)

    def _cuts_of(self, copy: Copy) -> list[int]:
        cuts = {0, copy.size}
        for target, start in filter(None, map(self._place, _spans(copy))):
            cuts.update(cut - start for cut in self._cuts[target] if 0 < cut - start < copy.size)
        gaps = pairwise(sorted(cuts))
        return [*(cut for low, high in gaps for cut in range(low, high, _WORD)), copy.size]

    def _share_cuts(self, copy: Copy) -> None:
        cuts = self._cuts_of(copy)
        for target, start in filter(None, map(self._place, _spans(copy))):
            self._cuts[target].update(start + cut for cut in cuts)

    def finish(self) -> list[set[Object]]:
        """Gives the blocks their statements. Returns each version's slots that stay in memory."""
        kept: list[set[Object]] = []
        for code in self._versions:
            blocks = {
                block: [each for step in steps for each in self._expanded(code, step)]
                for block, steps in code.steps.items()
            }
            in_memory = [each for own in blocks.values() for each in own if _spans(each)]
            for access in in_memory if code.is_first else ():
                assert isinstance(access, Load | Store)
                [(_, size)], alignment = _spans(access), access.access.alignment
                least = self._least_alignment
                least[size] = min(least.get(size, alignment), alignment)
            for block, statements in blocks.items():
                block.statements = [s for each in statements for s in self._in_memory(code, each)]
            steps = (step for own in code.steps.values() for step in own)
            made = {step.target for step in steps if isinstance(step, Allocation)}
            kept.append((made & {*self._cuts, *self._staying[len(kept)]}) - self._pieces.keys())
        return kept

    def _expanded(self, code: Code, step: Step) -> Iterator[Statement]:
        graph = self.graph
        match step:
            case Allocation(op, target):
                for variable in self._variables(target, 0, target.size or 0):
                    bits, poison = code.undefined(variable.width)
                    yield Assign(op, variable, bits)
                    yield Assign(op, poison_of(graph, variable), poison)
            case Copy():
                for each in self._accesses_of(step):
                    yield from self._expanded(code, each)
            case Load() | Store() if (pieces := self._pieces_of(step)) is not None:
                yield from self._on_variables(step, pieces)
            case _:
                yield step

    def _accesses_of(self, copy: Copy) -> Iterator[Load | Store]:
        """All the loads come first, as the two ends may overlap."""
        graph, stores = self.graph, list[Store]()
        for low, high in pairwise(self._cuts_of(copy)):
            if isinstance(copy.source, Lane):
                lane = Lane(graph.concat([copy.source.bits] * (high - low)), copy.source.poison)
            else:
                variable = graph.variable((copy.op, low), 8 * (high - low))
                lane = Lane(variable, poison_of(graph, variable))
                yield Load(copy.op, variable, graph.offset(copy.source, low), poison=lane.poison)
            address = graph.offset(copy.destination, low)
            stores.append(Store(copy.op, address, lane.bits, poison=lane.poison))
        yield from stores

    def _variables(self, target: Object, start: int, end: int) -> list[Node]:
        cuts = [cut for cut in self._pieces.get(target, ()) if start <= cut <= end]
        return [self.graph.variable((target, a), 8 * (b - a)) for a, b in pairwise(cuts)]

    def _pieces_of(self, access: Load | Store) -> list[Node] | None:
        [span] = _spans(access)
        if (place := self._place(span)) is None or place[0] not in self._pieces:
            return None
        target, start = place
        return self._variables(target, start, start + span.size)

    def _on_variables(self, access: Load | Store, pieces: Sequence[Node]) -> Iterator[Assign]:
        graph, op = self.graph, access.op
        assert access.poison is not None
        if isinstance(access, Load):
            yield Assign(op, access.variable, graph.concat(pieces))
            yield Assign(op, access.poison, any_of(graph, *(poison_of(graph, p) for p in pieces)))
            return
        low = 0
        for piece in pieces:
            yield Assign(op, piece, graph.extract(access.value, low, piece.width))
            yield Assign(op, poison_of(graph, piece), access.poison)
            low += piece.width

    def _in_memory(self, code: Code, statement: Statement) -> Iterator[Statement]:
        """In runs memory holds no poison: the first version stores none, and the second junk."""
        graph, op = self.graph, statement.op
        if not isinstance(statement, Load | Store):
            yield statement
            return
        yield from self._alignment_claimed(statement)
        poison = statement.poison or graph.false
        if not code.is_for_runs:
            yield statement
        elif isinstance(statement, Load):
            yield replace(statement, poison=None)
            yield Assign(op, poison, graph.false)
        elif code.is_first:
            if poison is not graph.false:
                yield Condition(op, Role.ASSUMED, graph.negate(poison), "it stores poison")
            yield replace(statement, poison=None)
        else:
            junk = graph.apply(Op.XOR, statement.value, graph.constant(-1, statement.value.width))
            yield replace(statement, value=graph.select(poison, junk, statement.value), poison=None)

    def _alignment_claimed(self, access: Load | Store) -> Iterator[Condition]:
        """Only a claim beyond the least that the first version makes needs checking."""
        graph, [(address, size)], alignment = self.graph, _spans(access), access.access.alignment
        if alignment > self._least_alignment.get(size, 1) and not access.access.is_safe:
            low = graph.extract(address, 0, alignment.bit_length() - 1)
            is_aligned = graph.equal(low, graph.constant(0, low.width))
            yield Condition(access.op, Role.REQUIRED, is_aligned, "a misaligned access")
