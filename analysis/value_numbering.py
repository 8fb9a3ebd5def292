"""Value numbering over the dominator tree.

Two ops give the same value if they are repeatable and agree in kind, properties and operands. A
branch adds facts for the blocks that only its edge leads to: its condition's value, and those of
the comparisons that this decides.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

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
from ..ir import operands_of, ops_of, successors_of, terminator_of, type_of
from .cfg import Edge
from .conditions import IMPLIED, deciding_edge, values_on
from .dominators import DominatorTree
from .folding import ARITY, COMMUTATIVE, NEGATED, SWAPPED
from .kept import shared
from .program import Program

_EQ = Operator.EQ
_Outcomes = Mapping[Operator, Sequence[SSAValue] | int]
"""For comparisons of the same operands: the results of the first op, or the known outcome."""
_Visit = Callable[[Operation, Effects], Iterator[Operation]]
_IMPLIED_OUTCOMES = {
    operator: {
        each: truth
        for holding in (operator, *IMPLIED.get(operator, ()))
        for each, truth in ((holding, -1), (NEGATED[holding], 0))
    }
    for operator in NEGATED
}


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
        # A fact is in scope until the walk reaches the place in the tree's preorder that it holds.
        self._place = self._scope_end = 0
        self._leaders: dict[Hashable, tuple[int, Sequence[SSAValue]]] = {}
        """For each key, the first op's results."""
        self._comparisons: dict[tuple[int, int], list[tuple[int, _Outcomes]]] = {}
        """By the `id`s of two operands, the lower first. The innermost scope is the last."""
        self._constants: dict[SSAValue, tuple[int, int]] = {}
        """What branches have told of values."""
        self._forms = shared(_Forms)
        self._intern = self._forms.number
        self._flag = self._intern(i1)
        self._pooled = self._distinct_constants()

    def walk(self) -> Iterator[Operation]:
        """Gives an op each time that something is found of it."""
        for block in self.blocks():
            yield from self.walk_block(block)

    def walk_block(self, block: Block, visit: _Visit | None = None) -> Iterator[Operation]:
        """Of the one that `blocks` has just given. `visit` gets the ops that are not repeatable."""
        ops, told = ops_of(block), self._constants.keys()
        terminator = ops[-1]
        for op in ops:
            if not told.isdisjoint(operands_of(op)) and self._find_known_operands(op):
                yield op
            is_call = CALL[cls := type(op)] is not None
            if EFFECTS[cls] is PURE and not is_call:
                if op is not terminator and self._find_equal(op, PURE):
                    yield op
            elif (effects := self.effects(op) if is_call else effects_of(op)).repeatable:
                if self._find_equal(op, effects):
                    yield op
            elif visit is not None:
                yield from visit(op, effects)

    def blocks(self) -> Iterator[Block]:
        """In the tree's preorder. While one is current, what its dominators tell is in scope."""
        tree, blocks, succs = self.tree, self.tree.cfg.blocks, self.tree.cfg.succs
        for node in tree.preorder:
            self._place, self._scope_end = tree.span(node)
            block, above = blocks[node], tree.idom[node]
            # A deciding edge comes from the dominator, and a jump decides nothing.
            if len(succs[above]) > 1 or self._is_check(terminator_of(blocks[above])):
                if (edge := deciding_edge(block, tree)) is not None:
                    self._assume(edge)
            yield block

    def _find_known_operands(self, op: Operation) -> bool:
        known: dict[int, int] = {}
        for position, operand in enumerate(operands_of(op)):
            end, number = self._constants.get(operand, (0, 0))
            # A value that stays in its register costs less on an edge than a constant does.
            if end > self._place and (
                not successors_of(op) or position == 0 or width_of(operand.type) == 1
            ):
                known[position] = number
        if known:
            self.known_operands[op] = known
        return bool(known)

    def _find_equal(self, op: Operation, effects: Effects) -> bool:
        """For a repeatable op. A constant counts as found unless it is pooled already."""
        if not operands_of(op) and CONSTANT[type(op)] is not None:
            return id(op) not in self._pooled
        ends_block = op.next_op is None
        if ends_block and not (effects.observable and successors_of(op)):
            return False
        operator = operator_of(op)
        if operator is not None and operator in SWAPPED and not ends_block:
            if self._is_plain_comparison(op):
                return self._find_comparison(op, operator)
        end, leaders = self._leaders.get(key := self._key(op, operator), (0, ()))
        if end <= self._place:
            if not ends_block:  # A check counts only behind the edge on which it has passed.
                self._leaders[key] = self._scope_end, op.results
            return False
        (self.repeated_checks if ends_block else self.repeated_ops)[op] = leaders
        return True

    def effects(self, op: Operation) -> Effects:
        if self._program is None or CALL[type(op)] is None:
            return effects_of(op)
        return self._program.effects(op)

    def key(self, op: Operation) -> Hashable:
        return self._key(op, operator_of(op))

    def _key(self, op: Operation, operator: Operator | None) -> Hashable:
        operands = [*map(id, operands_of(op))]
        if operator is None or len(operands) != ARITY[operator]:
            if successors_of(op):
                del operands[branch_of(op).own_operand_count(op) :]
            return self._forms.of(op), *operands
        if operator in COMMUTATIVE:
            operands.sort()
        (result,) = op.results
        return operator, self._intern(type_of(result)), *operands

    def _is_plain_comparison(self, op: Operation) -> bool:
        (result,) = op.results
        return len(operands_of(op)) == 2 and self._is_flag(result)

    def _is_flag(self, value: SSAValue) -> bool:
        return (type_ := type_of(value)) is i1 or self._intern(type_) == self._flag

    def _find_comparison(self, op: Operation, operator: Operator) -> bool:
        left, right = operands_of(op)
        operator, scopes = self._scopes_of(operator, left, right)
        outcomes = scopes[-1][1] if scopes else {}
        if (known := outcomes.get(operator)) is None:
            scopes.append((self._scope_end, {**outcomes, operator: op.results}))
        elif isinstance(known, int):
            self.decided[op] = known
        else:
            self.repeated_ops[op] = known
        return known is not None

    def _scopes_of(
        self, operator: Operator, left: SSAValue, right: SSAValue
    ) -> tuple[Operator, list[tuple[int, _Outcomes]]]:
        """What is in scope of comparisons of two values, and `operator` in its terms."""
        first, second = id(left), id(right)
        if first > second:
            operator, first, second = SWAPPED[operator], second, first
        scopes = self._comparisons.setdefault((first, second), [])
        while scopes and scopes[-1][0] <= self._place:
            scopes.pop()
        return operator, scopes

    def _distinct_constants(self) -> dict[int, Operation]:
        """By `id`, the first of each value in the run of ops without operands that comes first."""
        first: dict[Hashable, Operation] = {}
        op = self.tree.cfg.entry.first_op if self.tree.cfg.blocks else None
        while op is not None and not operands_of(op):
            if (read := CONSTANT[type(op)]) is not None:
                (result,) = op.results
                first.setdefault((read(op), self._intern(type_of(result))), op)
            op = op.next_op
        return {id(op): op for op in first.values()}

    def _assume(self, edge: Edge) -> None:
        op, position = edge
        if position == 0 and self._is_check(op):
            end, _ = self._leaders.get(key := self.key(op), (0, ()))
            if end <= self._place:
                self._leaders[key] = self._scope_end, op.results
        for value, number in values_on(edge):
            self._learn(value, number)
            if type(value) is OpResult and (operator := operator_of(value.op)) is not None:
                if operator in NEGATED and width_of(type_of(value)) == 1:
                    self._assume_comparison(value.op, operator if number else NEGATED[operator])

    def _is_check(self, op: Operation) -> bool:
        if EFFECTS[type(op)] is PURE and CALL[type(op)] is None:
            return False
        return (effects := self.effects(op)).observable and effects.repeatable

    def _assume_comparison(self, op: Operation, holding: Operator) -> None:
        left, right, *_ = operands_of(op)
        self._decide(*self._scopes_of(holding, left, right))
        if holding is _EQ and (other := integer_of(right)) is not None:
            self._learn(left, other)

    def _decide(self, holding: Operator, scopes: list[tuple[int, _Outcomes]]) -> None:
        implied, outcomes = _IMPLIED_OUTCOMES[holding], scopes[-1][1] if scopes else {}
        scopes.append((self._scope_end, {**implied, **outcomes}))
        for operator, known in outcomes.items():
            if operator in implied and not isinstance(known, int):
                (result,) = known
                self._learn(result, implied[operator])

    def _learn(self, value: SSAValue, number: int) -> None:
        end, _ = self._constants.get(value, (0, 0))
        if end <= self._place and width_of(type_of(value)) and integer_of(value) is None:
            self._constants[value] = self._scope_end, number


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
        identity: list[object] = [type(op)]
        for name, value in op.properties.items():
            identity += name, id(value)
        for name, value in op.attributes.items():
            identity += name, id(value)
        for result in op.results:
            identity.append(id(type_of(result)))
        if (known := self._ops.get(key := tuple(identity))) is None:
            names = (*op.properties, *op.attributes)
            values = (*op.properties.values(), *op.attributes.values(), *map(type_of, op.results))
            promises = PROMISES[type(op)]
            ignored = (*(promises.properties if promises else ()), *(INCIDENTAL[type(op)] or ()))
            numbers = [*map(self.number, values)]
            named = zip(names, numbers, strict=False)
            entries = frozenset(entry for entry in named if entry[0] not in ignored)
            form = (type(op), entries, *numbers[len(names) :])
            known = self._ops[key] = self._numbers.setdefault(form, len(self._numbers))
        return known
