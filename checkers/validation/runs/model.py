"""Numbers for the inputs of a path, which are changed as little as it takes to meet each condition.

Most are met by trying a few likely numbers, which also works for floats. z3 gets the rest.
"""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice
from random import Random

from ....dialects.interfaces import Operator as Op
from ...smt import z3
from ..nodes import Kind, Node, cone, value_of
from ..program import Pair
from ..smt import Solver, Translation, number
from .world import HEAP, Layout, heap_pointer

_TRIES = 40
_MOST_SOLVED = 250
"""Nodes in one query."""
_RESOURCES = 60_000
_SOLVER_WORK = 4000
_SMALL = (0, 1, 1, 2, 2, 3, 4, 5, 8)
_FLOATS = (0.0, 0.5, 1.0, -1.0, 2.0, 100.0)
_COMPARISONS = (Op.EQ, Op.ULT, Op.SLT)
_LEFT_ALONE = {Kind.CALL, Op.MUL, Op.SDIV, Op.UDIV, Op.SREM, Op.UREM}

Change = Mapping[Node, int]


class Model:
    def __init__(self, pair: Pair, layout: Layout, random: Random) -> None:
        self.graph = pair.graph
        self.layout = layout
        self.random = random
        self.inputs: dict[Node, int] = {}
        self.conditions: set[Node] = set()
        self.work = 0
        """Roughly, the number of nodes evaluated."""
        self._values: dict[Node, int | None] = {**pair.usual}
        self._masks: dict[Node, int] = dict.fromkeys(pair.usual, 0)
        """For each node, a bit for each input that it depends on."""
        self._order: list[Node] = []
        self._users: dict[Node, list[Node]] = defaultdict(list)
        """The conditions that each input has a part in."""
        self._pointers = 0
        self._rare = pair.rare
        self._variety = random.choice((0.05, 0.2, 0.5))

    def new_pointer(self) -> int:
        self._pointers += 1
        return heap_pointer(self._pointers)

    def _draw(self, width: int) -> int:
        random = self.random
        if width == 64 and random.random() < 0.8:
            return self.new_pointer()
        if random.random() < self._variety or (width < 32 and random.random() < 0.5):
            return random.getrandbits(random.choice((4, 8, 8, 16, width))) % (1 << width)
        return random.choice(_SMALL) % (1 << width)

    def set_input(self, symbol: Node, value: int) -> None:
        self._masks[symbol] = 1 << len(self._order)
        self._order.append(symbol)
        self._values[symbol] = self.inputs[symbol] = value

    def value(self, root: Node) -> int | None:
        values, masks = self._values, self._masks
        if root not in values:
            nodes = cone((root,), values)
            self._draw_floats(nodes)
            for node in nodes:
                self.work += 1
                if node.operands:
                    values[node] = value_of(node, [values[each] for each in node.operands])
                    if node not in masks:
                        mask = 0
                        for each in node.operands:
                            mask |= masks[each]
                        masks[node] = mask
                elif node.kind is Kind.SYMBOL:
                    if node not in values:
                        self.set_input(node, 0 if node in self._rare else self._draw(node.width))
                else:
                    is_address = node.kind is Kind.ADDRESS
                    known = node.data if node.kind is Kind.CONSTANT else None
                    values[node] = self.layout.address(node.data) if is_address else known
                    masks[node] = 0
        return values[root]

    def _draw_floats(self, nodes: list[Node]) -> None:
        for node in nodes:
            for operand in (
                node.operands if node.kind is Kind.CALL and node.data.takes_floats else ()
            ):
                is_low_part = operand.kind is Kind.EXTRACT and operand.data == 0
                symbol = operand.operands[0] if is_low_part else operand
                if symbol.kind is Kind.SYMBOL and symbol not in self._values:
                    self.set_input(symbol, self._float(operand.width))

    def _float(self, width: int) -> int:
        scale = self.random.choice((1, 4, 4, 30))
        value = self.random.choice(
            (self.random.choice(_FLOATS), *[self.random.uniform(-scale / 2, scale)] * 3)
        )
        return int.from_bytes(struct.pack("<d" if width == 64 else "<f", value), "little") % (
            1 << width
        )

    def inputs_of(self, node: Node) -> list[Node]:
        """The latest first."""
        self.value(node)
        mask, found = self._masks[node], list[Node]()
        while mask:
            found.append(self._order[bit := mask.bit_length() - 1])
            mask ^= 1 << bit
        return found

    def require(self, condition: Node, may_solve: bool = True) -> bool:
        """Make it hold from now on, if it can beside the others."""
        if condition in self.conditions:
            return True
        if self.value(condition) != 1:
            if (change := self.change_for(condition, may_solve)) is None:
                return False
            self.apply(change)
        self.conditions.add(condition)
        for each in self.inputs_of(condition):
            self._users[each].append(condition)
        return True

    def apply(self, change: Change) -> None:
        mask, masks = self._mask_of(change), self._masks
        self.work += len(self._values) // 20
        self._values = {node: v for node, v in self._values.items() if not masks[node] & mask}
        self._values.update(change)
        self.inputs.update(change)

    def _mask_of(self, change: Change) -> int:
        return sum(self._masks[each] for each in change)

    def change_for(self, condition: Node, may_solve: bool = True) -> Change | None:
        """Other numbers for some inputs, with which it and all that is required would hold."""
        inputs = self.inputs_of(condition)
        if not inputs or self.graph.negate(condition) in self.conditions:
            return None
        for change in islice(self._likely_changes(condition, inputs), _TRIES):
            if self._meets(change, condition):
                return change
        change = self._solve(condition) if may_solve else None
        return change if change is not None and self._meets(change, condition) else None

    def _meets(self, change: Change, condition: Node) -> bool:
        changed: dict[Node, int | None] = {**change}
        mask, masks = self._mask_of(change), self._masks

        def holds(root: Node) -> bool:
            pending = [root]
            while pending:
                node = pending.pop()
                if node in changed:
                    continue
                if not masks[node] & mask:
                    changed[node] = self.value(node)
                elif missing := [each for each in node.operands if each not in changed]:
                    pending += (node, *missing)
                else:
                    changed[node] = value_of(node, [changed[each] for each in node.operands])
            return changed[root] == 1

        others = (each for symbol in change for each in reversed(self._users[symbol]))
        is_met = holds(condition) and all(map(holds, others))
        self.work += len(changed)
        return is_met

    def _likely_changes(self, condition: Node, inputs: list[Node]) -> Iterator[Change]:
        random, gaps = self.random, self._gaps(condition)
        free = [each for each in inputs if not self._users[each]]
        while True:
            symbol = random.choice(free if free and random.random() < 0.6 else inputs)
            old, choice = self.inputs[symbol], random.random()
            if gaps and choice < 0.45:
                gap = random.choice(gaps) + random.choice((0, 0, 1, -1, random.randint(-9, 9)))
                yield {symbol: (old + random.choice((gap, -gap))) % (1 << symbol.width)}
            elif choice < 0.8 or len(inputs) == 1:
                yield {symbol: self._other_value(symbol, random.randrange(6))}
            else:
                style = random.randrange(6)
                chosen = [each for each in free or inputs if each not in self._rare][:48]
                yield {each: self._other_value(each, style) for each in chosen}

    def _gaps(self, condition: Node) -> list[int]:
        """The differences between what it compares."""
        gaps: list[int] = []
        for node in (condition, *condition.operands):
            if node.kind in _COMPARISONS:
                a, b = map(self.value, node.operands)
                gaps += [] if a is None or b is None else [b - a]
        return gaps

    def _other_value(self, symbol: Node, style: int) -> int:
        random, width = self.random, symbol.width
        if style == 0 and width in (32, 64):
            return self._float(random.choice((32, width)))
        if style == 1 and width == 64:
            return self.new_pointer()
        if style == 2:
            return self.inputs[symbol] ^ 1 << random.randrange(width)
        if style == 3:
            return (
                random.choice((1, -1)) * random.getrandbits(random.randint(1, width)) % (1 << width)
            )
        return random.choice((*_SMALL, random.randrange(300))) % (1 << width)

    def _related(self, condition: Node) -> tuple[list[Node], list[Node]]:
        """The inputs to solve for, its own and those near to them, and their conditions."""
        inputs = dict.fromkeys(self.inputs_of(condition))
        neighbours = (each for symbol in [*inputs] for each in self._users[symbol][-8:])
        for other in neighbours:
            if len(inputs) < 24:
                inputs.update(dict.fromkeys(self.inputs_of(other)[:8]))
        conditions = dict.fromkeys(each for symbol in inputs for each in self._users[symbol])
        return [*inputs], [condition, *conditions]

    def _solve(self, condition: Node) -> Change | None:
        inputs, conditions = self._related(condition)
        # z3 knows no unknown function and is slow to multiply, so what those depend on stays.
        calls = [node for node in cone(conditions) if node.kind in _LEFT_ALONE]
        fixed = {each for call in calls for each in self.inputs_of(call)}
        inputs = [each for each in inputs if each not in fixed]
        mask = self._mask_of(dict.fromkeys(inputs, 0))
        varying = {node for node in cone(conditions) if self._masks[node] & mask}
        if condition not in varying or len(varying) > _MOST_SOLVED:
            return None
        self.work += _SOLVER_WORK + 60 * len(varying)
        translation = Translation(varying, is_exact=True)
        for node in {each for user in varying for each in user.operands} - varying:
            if (value := self.value(node)) is None:
                return None
            translation.expressions[node] = number(value, node.width)
        translation.add(varying)
        solver = Solver(_RESOURCES)
        solver.add(*(translation.holds(each) for each in conditions if each in varying))
        terms = {each: translation.expressions[each] for each in inputs if each in varying}
        # It is asked to keep each input, or else to keep it small, for as long as it can.
        wishes = {each: [term == self.inputs[each]] for each, term in terms.items()}
        for each, term in terms.items():
            if each.width > 8 and self.inputs[each] not in HEAP:
                wishes[each].append(z3.ULT(term, 256))
        for _ in range(5):
            answer = solver.check(*(each[0] for each in wishes.values() if each))
            if answer == z3.sat:
                model = solver.model()
                found = {s: model.eval(term, True).as_long() for s, term in terms.items()}
                return {each: value for each, value in found.items() if value != self.inputs[each]}
            core = solver.core() if answer == z3.unsat else ()
            if not core:
                return None
            for each in wishes.values():
                if each and each[0].get_id() in core:
                    del each[0]
        return None
