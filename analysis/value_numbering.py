"""Value numbering over the dominator tree.

Two ops give the same value if they are repeatable and agree in kind, properties and operands. A
branch adds facts for the blocks that only its edge leads to: its condition's value, and those of
the comparisons that this decides.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ..dialects.interfaces import (
    CALL,
    CONSTANT,
    EFFECTS,
    INCIDENTAL,
    PROMISES,
    PURE,
    Effects,
    Operator,
    branch_of,
    effects_of,
    integer_of,
    operator_of,
    width_of,
)
from ..ir import operands_of, ops_of, successors_of, type_of
from .cfg import Edge
from .conditions import IMPLIED, comparison_of, deciding_edge, values_on
from .dominators import DominatorTree
from .folding import ARITY, COMMUTATIVE, NEGATED, SWAPPED
from .kept import shared
from .program import Program


class ValueNumbering:
    """Ops are compared by the identity of their operands. So the findings are made one at a time,
    as `walk` goes, and the more of them are acted on meanwhile, the more follow."""

    def __init__(self, tree: DominatorTree, program: Program | None = None) -> None:
        self.tree = tree
        self.known_operands: dict[Operation, dict[int, int]] = {}
        """The numbers that some of an op's operands are, by position."""
        self.decided: dict[Operation, int] = {}
        """The outcomes of comparisons."""
        self.repeated_ops: dict[Operation, Sequence[SSAValue]] = {}
        """Each with the results of the equal op that dominates it."""
        self.repeated_checks: dict[Operation, Sequence[SSAValue]] = {}
        """The same, for ops that end a block."""
        self._program = program
        self._leaders: dict[Hashable, Sequence[SSAValue] | int] = {}
        """For each key in scope, the first op's results, or a comparison's outcome."""
        self._scopes: list[list[Hashable]] = []
        self._constants: dict[int, int] = {}
        """What branches have told of values, by their `id`."""
        self._learnt: list[list[SSAValue]] = []
        self._forms = shared(_Forms)
        self._intern = self._forms.number
        self._flag = self._intern(i1)
        self._pooled = self._distinct_constants()

    def walk(self) -> Iterator[Operation]:
        """Gives an op each time that something is found of it."""
        for block in self.blocks():
            for op in ops_of(block):
                if self.find_known_operands(op):
                    yield op
                effects = self.effects(op)
                if effects.repeatable and self.find_equal(op, effects):
                    yield op

    def blocks(self) -> Iterator[Block]:
        """In the tree's preorder. While one is current, what its dominators tell is in scope."""
        for block, entering in self.tree.walk():
            if entering:
                self._scopes.append([])
                self._learnt.append([])
                if (edge := deciding_edge(block, self.tree)) is not None:
                    self._assume(edge)
                yield block
                continue
            for key in self._scopes.pop():
                del self._leaders[key]
            for value in self._learnt.pop():
                del self._constants[id(value)]

    def find_known_operands(self, op: Operation) -> bool:
        if not self._constants or self._constants.keys().isdisjoint(map(id, operands_of(op))):
            return False
        known: dict[int, int] = {}
        for position, operand in enumerate(operands_of(op)):
            if (number := self._constants.get(id(operand))) is None:
                continue
            # A value that stays in its register costs less on an edge than a constant does.
            if not successors_of(op) or position == 0 or width_of(operand.type) == 1:
                known[position] = number
        if known:
            self.known_operands[op] = known
        return bool(known)

    def find_equal(self, op: Operation, effects: Effects) -> bool:
        """For a repeatable op. A constant counts as found unless it is pooled already."""
        if not operands_of(op) and CONSTANT[type(op)] is not None:
            return id(op) not in self._pooled
        ends_block = op.next_op is None
        if ends_block and not (successors_of(op) and effects.observable):
            return False
        if (leaders := self._leaders.get(key := self.key(op))) is None:
            if not ends_block:  # A check counts only behind the edge on which it has passed.
                self._remember(key, op.results)
            return False
        if isinstance(leaders, int):
            self.decided[op] = leaders
        elif ends_block:
            self.repeated_checks[op] = leaders
        else:
            self.repeated_ops[op] = leaders
        return True

    def effects(self, op: Operation) -> Effects:
        if EFFECTS[type(op)] is PURE and CALL[type(op)] is None:
            return PURE
        if self._program is None or CALL[type(op)] is None:
            return effects_of(op)
        return self._program.effects(op)

    def key(self, op: Operation) -> Hashable:
        if (operator := operator_of(op)) is not None and len(operands_of(op)) == ARITY[operator]:
            (result,) = op.results
            type_ = self._intern(type_of(result))
            return _operator_key(operator, [*map(id, operands_of(op))], type_)
        operands = [*map(id, operands_of(op))]
        if successors_of(op):
            del operands[branch_of(op).own_operand_count(op) :]
        return self._forms.of(op), *operands

    def _distinct_constants(self) -> dict[int, Operation]:
        """By `id`, the first of each value in the run of ops without operands that comes first."""
        first: dict[Hashable, Operation] = {}
        op = self.tree.cfg.entry.first_op if self.tree.cfg.blocks else None
        while op is not None and not operands_of(op):
            if (read := CONSTANT[type(op)]) is not None:
                (result,) = op.results
                first.setdefault((read(op), self._intern(result.type)), op)
            op = op.next_op
        return {id(op): op for op in first.values()}

    def _remember(self, key: Hashable, leaders: Sequence[SSAValue] | int) -> None:
        if key not in self._leaders:
            self._leaders[key] = leaders
            self._scopes[-1].append(key)

    def _assume(self, edge: Edge) -> None:
        op = edge.terminator
        if edge.position == 0 and (effects := self.effects(op)).observable and effects.repeatable:
            self._remember(self.key(op), op.results)
        for value, number in values_on(edge):
            self._learn(value, number)
            if width_of(value.type) == 1 and (comparison := comparison_of(value, bool(number))):
                operator, left, right = comparison
                for holding in (operator, *IMPLIED.get(operator, ())):
                    self._decide(holding, left, right, -1)
                    self._decide(NEGATED[holding], left, right, 0)
                if operator is Operator.EQ and (other := integer_of(right)) is not None:
                    self._learn(left, other)

    def _decide(self, operator: Operator, left: SSAValue, right: SSAValue, truth: int) -> None:
        key = _operator_key(operator, [id(left), id(right)], self._flag)
        if (leaders := self._leaders.get(key)) is None:
            self._remember(key, truth)
        elif not isinstance(leaders, int):
            self._learn(leaders[0], truth)

    def _learn(self, value: SSAValue, number: int) -> None:
        if id(value) not in self._constants and width_of(value.type) and integer_of(value) is None:
            self._constants[id(value)] = number
            self._learnt[-1].append(value)


class _Forms:
    """Numbers for what ops are apart from their operands. Hashing an attribute is slow, so each
    one is hashed once, and is then known by its `id`."""

    def __init__(self) -> None:
        self._numbers: dict[Hashable, int] = {}
        self._attributes: dict[int, tuple[int, Attribute]] = {}
        self._ops: dict[Hashable, int] = {}

    def number(self, attribute: Attribute) -> int:
        if (known := self._attributes.get(id(attribute))) is None:
            number = self._numbers.setdefault(attribute, len(self._numbers))
            known = self._attributes[id(attribute)] = number, attribute  # It must keep its `id`.
        return known[0]

    def of(self, op: Operation) -> int:
        names, values = [*op.properties, *op.attributes], [*op.properties.values()]
        values += op.attributes.values()
        types = [*map(type_of, op.results)]
        identity = (type(op), *names, *map(id, values), *map(id, types))
        if (known := self._ops.get(identity)) is None:
            promises = PROMISES[type(op)]
            ignored = (*(promises.properties if promises else ()), *(INCIDENTAL[type(op)] or ()))
            numbered = zip(names, map(self.number, values), strict=True)
            entries = frozenset(entry for entry in numbered if entry[0] not in ignored)
            form = (type(op), entries, *map(self.number, types))
            known = self._ops[identity] = self._numbers.setdefault(form, len(self._numbers))
        return known


def _operator_key(operator: Operator, operands: list[int], type_: int) -> Hashable:
    if len(operands) == 2 and operands[0] > operands[1]:
        if operator in SWAPPED:
            return SWAPPED[operator], type_, operands[1], operands[0]
        if operator in COMMUTATIVE:
            operands.reverse()
    return operator, type_, *operands
