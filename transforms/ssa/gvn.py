"""Value numbering over the dominator tree.

Two ops give the same value if they are repeatable and agree in kind, properties and operands. A
branch adds facts for the blocks that only its edge leads to: its condition's value, and those of
the comparisons that this decides.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i1
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.passes import ModulePass

from ...analysis.cfg import Edge
from ...analysis.conditions import IMPLIED, comparison_of, deciding_edge, values_on
from ...analysis.dominators import DominatorTree
from ...analysis.folding import ARITY, COMMUTATIVE, NEGATED, SWAPPED
from ...analysis.program import Program
from ...dialects.interfaces import (
    CALL,
    CONSTANT,
    INCIDENTAL,
    PROMISES,
    Effects,
    Inexpressible,
    Operator,
    branch_of,
    drop_promises,
    effects_of,
    integer_of,
    operator_of,
    width_of,
)
from ...ir import operands_of, ops_of, successors_of
from .edit.builder import Builder
from .edit.edges import pruned_cfg, replace_with_jump
from .edit.ops import replace, replace_uses, set_operand
from .function_pass import plain_functions


@dataclass(frozen=True)
class ValueNumberingPass(ModulePass):
    """Reuse the result of an equal op that dominates, and what a dominating branch has decided.

    This covers calls of functions that touch no memory, and checks, even those that end a block.
    """

    name = "ssa-gvn"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        for function in plain_functions(op):
            ValueNumbering(function.regions[0], program).run()


class ValueNumbering:
    def __init__(self, region: Region, program: Program | None = None) -> None:
        self.program = program
        self.tree = DominatorTree(pruned_cfg(region))
        self.builder = Builder(region)
        self._leaders: dict[Hashable, Sequence[SSAValue]] = {}
        self._scopes: list[list[Hashable]] = []
        self._constants: dict[int, int] = {}
        """What branches have told of values, by their `id`."""
        self._learnt: list[list[SSAValue]] = []
        self._attributes: dict[int, tuple[int, Attribute]] = {}
        self._numbers: dict[Attribute, int] = {}
        self._needless: list[Operation] = []

    def run(self) -> None:
        for block, entering in self.tree.walk():
            if entering:
                self._scopes.append([])
                self._learnt.append([])
                if (edge := deciding_edge(block, self.tree)) is not None:
                    self._assume(edge)
                self.visit_block(block)
                continue
            for key in self._scopes.pop():
                del self._leaders[key]
            for value in self._learnt.pop():
                del self._constants[id(value)]
        # Checks that end a block go last, since that changes the CFG.
        for op in self._needless:
            replace_with_jump(Edge(op, 0))
        if self._needless:
            pruned_cfg(self.builder.region)

    def visit_block(self, block: Block) -> None:
        for op in ops_of(block):
            if self._constants:
                self._use_constants(op)
            effects = self.effects(op)
            if effects.repeatable:
                self._number(op, effects)
            else:
                self.visit_memory(op, effects)

    def visit_memory(self, op: Operation, effects: Effects) -> None:
        """For a subclass that also follows memory."""

    def effects(self, op: Operation) -> Effects:
        if self.program is None or CALL[type(op)] is None:
            return effects_of(op)
        return self.program.effects(op)

    def key(self, op: Operation) -> Hashable:
        if (operator := operator_of(op)) is not None and len(operands_of(op)) == ARITY[operator]:
            (result,) = op.results
            return _operator_key(operator, [*map(id, operands_of(op))], self._intern(result.type))
        operands = [*operands_of(op)]
        properties = op.properties
        promises = PROMISES[type(op)]
        ignored = (*(promises.properties if promises else ()), *(INCIDENTAL[type(op)] or ()))
        if successors_of(op):
            del operands[branch_of(op).own_operand_count(op) :]
        described = (*properties.items(), *op.attributes.items())
        return (
            type(op),
            *map(id, operands),
            frozenset((name, self._intern(a)) for name, a in described if name not in ignored),
            *[self._intern(result.type) for result in op.results],
        )

    def _intern(self, attribute: Attribute) -> int:
        """A number for each distinct attribute. Hashing one is slow, so each is hashed once."""
        if (known := self._attributes.get(id(attribute))) is None:
            number = self._numbers.setdefault(attribute, len(self._numbers))
            known = self._attributes[id(attribute)] = number, attribute
        return known[0]

    def _number(self, op: Operation, effects: Effects) -> None:
        if op.next_op is None:
            if successors_of(op) and effects.observable:
                self._number_check(op)
            return
        if not operands_of(op) and (read := CONSTANT[type(op)]) is not None:
            if (number := read(op)) is not None:
                self.builder.pool(op, number)
            return
        if (leaders := self._leaders.get(key := self.key(op))) is None:
            self._remember(key, op.results)
            return
        for leader in leaders:
            if type(leader) is OpResult and leader.op.properties != op.properties:
                drop_promises(leader.op)
        replace(op, leaders)

    def _number_check(self, op: Operation) -> None:
        if (leaders := self._leaders.get(self.key(op))) is not None:
            for result, leader in zip(op.results, leaders, strict=True):
                replace_uses(result, leader)
            self._needless.append(op)

    def _remember(self, key: Hashable, values: Sequence[SSAValue]) -> None:
        if key not in self._leaders:
            self._leaders[key] = values
            self._scopes[-1].append(key)

    def _assume(self, edge: Edge) -> None:
        op = edge.terminator
        if edge.position == 0 and (effects := self.effects(op)).observable and effects.repeatable:
            self._remember(self.key(op), op.results)
        for value, number in values_on(edge):
            self._learn(value, number)
            if width_of(value.type) == 1 and (comparison := comparison_of(value, bool(number))):
                operator, left, right = comparison
                with suppress(Inexpressible):
                    for holding in (operator, *IMPLIED.get(operator, ())):
                        self._decide(holding, left, right, -1)
                        self._decide(NEGATED[holding], left, right, 0)
                if operator is Operator.EQ and (other := integer_of(right)) is not None:
                    self._learn(left, other)

    def _decide(self, operator: Operator, left: SSAValue, right: SSAValue, truth: int) -> None:
        key = _operator_key(operator, [id(left), id(right)], self._intern(i1))
        if (leaders := self._leaders.get(key)) is None:
            self._remember(key, (self.builder.constant(truth, i1),))
        else:
            self._learn(leaders[0], truth)

    def _learn(self, value: SSAValue, number: int) -> None:
        if id(value) not in self._constants and width_of(value.type) and integer_of(value) is None:
            self._constants[id(value)] = number
            self._learnt[-1].append(value)

    def _use_constants(self, op: Operation) -> None:
        for index, operand in enumerate(operands_of(op)):
            if (number := self._constants.get(id(operand))) is None:
                continue
            # A value that stays in its register costs less on an edge than a constant does.
            if successors_of(op) and index and width_of(operand.type) != 1:
                continue
            with suppress(Inexpressible):
                set_operand(op, index, self.builder.constant(number, operand.type))


def _operator_key(operator: Operator, operands: list[int], type_: int) -> Hashable:
    if len(operands) == 2 and operands[0] > operands[1]:
        if operator in SWAPPED:
            return SWAPPED[operator], type_, operands[1], operands[0]
        if operator in COMMUTATIVE:
            operands.reverse()
    return operator, type_, *operands
