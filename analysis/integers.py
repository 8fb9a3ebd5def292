"""The range and the known bits of each integer in a function, at each place.

A walk down the dominator tree gives the solver a node for each value, and one for each narrowing of
a value by a branch.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from ..dialects.interfaces import (
    BRANCH,
    OPERATOR,
    Conditional,
    Switch,
    defining_operator,
    integer_of,
    no_signed_wrap,
    operands_if,
    operator_of,
    width_of,
)
from ..dialects.interfaces import Operator as Op
from ..ir import operands_of, ops_of, parameters_of, successors_of, type_of
from .bits import KnownBits
from .cfg import Edge, passed_arguments
from .conditions import Comparison, comparison_of, deciding_edge, values_on
from .dominators import DominatorTree, dominators_of
from .facts import Facts, result_of
from .folding import ARITY, INTEGER_COMPARISONS, SWAPPED, exact_log2, unsigned
from .kept import cfg_of
from .range_solver import Join, Node, RangeSolver
from .ranges import Range

if TYPE_CHECKING:
    from ..dialects.mach import Field, Instr
    from .integer_slice import IntegerSlice
    from .mir.integers import MachineFacts

_SELECT = Op.SELECT
_CONNECTIVES = frozenset((Op.AND, Op.OR, Op.XOR))
_MASKS = frozenset((Op.AND, Op.SREM))
_MOST_CONDITIONS = 64
"""How many narrowings of one value a query looks through."""


class IntegerFacts:
    """A snapshot. `given` has what is known of parameters, and of opaque results.

    With `only`, it learns nothing of the values outside that slice. With `at_uses`, it is
    asked about a value only where some op uses it, and so need not narrow one that is only tested.
    """

    def __init__(
        self,
        graph: DominatorTree | Region,
        given: Mapping[SSAValue, Facts] | None = None,
        only: IntegerSlice | None = None,
        *,
        at_uses: bool = False,
    ) -> None:
        self._only, self._at_uses = only, at_uses
        self.tree = graph if isinstance(graph, DominatorTree) else dominators_of(cfg_of(graph))
        self._given = given or {}
        self._solver = RangeSolver()
        self._opaque: list[tuple[SSAValue, int, Node]] = []
        """The values, with their widths, of which nothing is known but what is given."""
        self._defined: dict[SSAValue, Node] = {}
        self._current: dict[SSAValue, Node] = {}
        self._narrowings: dict[SSAValue, list[tuple[int, Node]]] = {}
        self._computed: dict[Operation, Node] = {}
        self._build()
        self._solver.solve()

    def suppose(self, given: Mapping[SSAValue, Facts]) -> None:
        """Put these in place of what was given, at a fraction of the cost of a new snapshot."""
        self._given = given
        for value, width, node in self._opaque:
            node.facts = given.get(value) or Facts.unknown(width)
        self._solver.solve_again()

    def of(self, value: SSAValue, block: Block | None = None) -> Facts:
        """What holds of an integer everywhere, or with the branches that lead to `block`."""
        node = self._defined.get(value)
        if block is not None and (place := self.tree.cfg.number.get(block)) is not None:
            for scope, narrowing in self._narrowings.get(value, [])[: -_MOST_CONDITIONS - 1 : -1]:
                if self.tree.encloses(scope, place):
                    node = narrowing
                    break
        if node is not None and node.facts is not None:
            return node.facts
        if (width := width_of(value.type)) is None:
            return self._machine.of(value, block)
        number = integer_of(value)
        return Facts.unknown(width) if number is None else Facts.of(number, width)

    def range(self, value: SSAValue, block: Block | None = None) -> Range:
        return self.of(value, block).range

    def read_by(self, op: Instr, field: Field) -> Facts:
        """What holds of a machine instruction's source, in SSA form or in register form."""
        return self._machine.read_by(op, field)

    def written_by(self, op: Instr) -> Facts:
        """What holds of the first register that a machine instruction defines."""
        return self._machine.written_by(op)

    @cached_property
    def _machine(self) -> MachineFacts:
        from ..dialects.mach import FuncOp
        from .mir.integers import MachineFacts

        function = self.tree.cfg.region.parent
        assert isinstance(function, FuncOp), "only integers and registers have ranges"
        return MachineFacts(function)

    def operands(self, op: Operation) -> list[Facts] | None:
        """What holds of an integer operator's operands where it stands, if it is reached."""
        node = self._computed.get(op)
        known = [] if node is None else [each.facts for each in node.inputs if each.facts]
        return known if node is not None and len(known) == len(node.inputs) else None

    def constant_result(self, op: Operation) -> int | None:
        """The one number that an integer operator gives, if it is reached."""
        if (node := self._computed.get(op)) is None or node.facts is None:
            return None
        number = node.facts.range.constant
        return None if number is None or self.operands(op) is None else number

    def _node(self, value: SSAValue, width: int) -> Node:
        if (node := self._current.get(value)) is None:
            if (number := integer_of(value)) is None:
                node = Node(self._given.get(value) or Facts.unknown(width))
                self._opaque.append((value, width, node))
            else:
                node = Node(Facts.of(number, width))
            self._current[value] = self._defined[value] = node
        return node

    def _build(self) -> None:
        current, tree, only = self._current, self.tree, self._only
        scopes: list[list[tuple[SSAValue, Node]]] = []
        may_narrow = [False]
        """For each block on the way down. The edge that decides a block leaves the one above it."""
        incoming: list[tuple[SSAValue, Node]] = []
        for block, entering in tree.walk():
            if not entering:
                may_narrow.pop()
                if saved := scopes.pop():
                    current.update(reversed(saved))
                continue
            if only is not None and block not in only.blocks:
                scopes.append([])
                may_narrow.append(True)
                continue
            *body, last = ops_of(block)
            edge = deciding_edge(block, tree) if may_narrow[-1] else None
            arguments = parameters_of(block) if scopes else ()
            scopes.append([] if edge is None else self._assume(edge))
            for value, _ in scopes[-1]:
                scope = (tree.cfg.number_by_id[id(block)], current[value])
                self._narrowings.setdefault(value, []).append(scope)
            if only is not None:
                arguments = filter(only.values.__contains__, arguments)
                body = filter(only.ops.__contains__, body)
            for argument in arguments:
                if (width := width_of(type_of(argument))) is not None:
                    current[argument] = self._defined[argument] = self._solver.join(width)
            for op in body:
                if OPERATOR[type(op)] and operands_of(op) and (operator := operator_of(op)):
                    self._add_operator(op, operator)
            may_narrow.append(self._may_narrow(last))
            if any(map(parameters_of, successors_of(last))):
                incoming += self._passed_by(last, may_narrow[-1])
        for argument, source in incoming:
            if isinstance(node := self._defined.get(argument), Join):
                node.add_input(source)

    def _add_operator(self, op: Operation, operator: Op) -> None:
        (result,) = op.results
        operands = [*operands_of(op)][: ARITY[operator]]
        widths: list[Any] = [*map(width_of, map(type_of, operands))]
        if (width := width_of(type_of(result))) is None or None in widths:
            return
        inputs = [*map(self._node, operands, widths)]
        if operator is _SELECT:
            condition, first, second = operands
            node = self._solver.select(
                inputs[0],
                self._chosen(first, width, condition, holds=True),
                self._chosen(second, width, condition, holds=False),
            )
        else:
            function = partial(result_of, operator, width, no_signed_wrap(op))
            node = self._solver.computed(function, inputs)
        self._current[result] = self._defined[result] = self._computed[op] = node

    def _chosen(self, arm: SSAValue, width: int, condition: SSAValue, holds: bool) -> Node:
        """An arm of a select, given that it is the one chosen."""
        saved = self._assume_comparison(condition, holds)
        node = self._node(arm, width)
        self._current.update(reversed(saved))
        return node

    def _may_narrow(self, terminator: Operation) -> bool:
        """A quick test that rules out most, whichever edge they take."""
        branch = BRANCH[type(terminator)]
        if not isinstance(branch, Conditional):
            return isinstance(branch, Switch)
        condition = branch.condition(terminator)
        if type(condition) is not OpResult:
            return False
        if (operator := operator_of(condition.op)) not in INTEGER_COMPARISONS:
            return operator in _CONNECTIVES
        left, right, *_ = operands_of(condition.op)
        if type(type_of(left)) is not IntegerType:
            return False
        is_only_tested = self._at_uses and left.has_one_use() and integer_of(right) is not None
        return not is_only_tested or defining_operator(left) in _MASKS

    def _passed_by(self, op: Operation, may_narrow: bool) -> list[tuple[SSAValue, Node]]:
        passed: list[tuple[SSAValue, Node]] = []
        receivers = [*map(parameters_of, successors_of(op))]
        if self._only is not None and self._only.values.isdisjoint(chain.from_iterable(receivers)):
            return passed
        for index, arguments in enumerate(passed_arguments(op)):
            saved = None
            for parameter, value in zip(receivers[index], arguments, strict=True):
                if type(type_ := type_of(value)) is IntegerType:
                    if may_narrow and saved is None and integer_of(value) is None:
                        saved = self._assume(Edge(op, index))
                    passed.append((parameter, self._node(value, type_.width.data)))
            if saved:
                self._current.update(reversed(saved))
        return passed

    def _assume(self, edge: Edge) -> list[tuple[SSAValue, Node]]:
        """Narrow what the edge tells of. Returns the nodes to put back afterwards."""
        saved: list[tuple[SSAValue, Node]] = []
        if self._only is not None and edge.terminator not in self._only.ops:
            return saved
        for value, number in values_on(edge):
            if (width := width_of(value.type)) == 1:
                saved += self._assume_comparison(value, bool(number))
            elif width is not None:
                saved.append(self._restrict(value, Facts.of(number, width)))
        return saved

    def _assume_comparison(self, condition: SSAValue, holds: bool) -> list[tuple[SSAValue, Node]]:
        if (comparison := comparison_of(condition, holds)) is None:
            return []
        operator, left, right = comparison
        if operator not in INTEGER_COMPARISONS or (width := width_of(left.type)) is None:
            return []
        sides = (
            (left, operator, self._node(right, width)),
            (right, SWAPPED[operator], self._node(left, width)),
        )
        saved = [self._narrow(*side, width) for side in sides if integer_of(side[0]) is None]
        if (tested := _tested_bits(comparison, width)) is not None:
            saved.append(self._restrict(*tested))
        return saved

    def _restrict(self, value: SSAValue, facts: Facts) -> tuple[SSAValue, Node]:
        return self._narrow(value, Op.EQ, Node(facts), facts.range.width)

    def _narrow(
        self, value: SSAValue, comparison: Op, other: Node, width: int
    ) -> tuple[SSAValue, Node]:
        before = self._node(value, width)
        self._current[value] = self._solver.narrowed(before, comparison, other)
        return value, before


def _tested_bits(comparison: Comparison, width: int) -> tuple[SSAValue, Facts] | None:
    """What comparing `x & mask`, or `x % 2^k`, with a constant tells of `x`."""
    operator, left, right = comparison
    if operator not in (Op.EQ, Op.NE) or (number := integer_of(right)) is None:
        return None
    remainder = operands_if(left, Op.SREM)
    operands = remainder or operands_if(left, Op.AND)
    if operands is None or (mask := integer_of(operands[1])) is None:
        return None
    if remainder and exact_log2(mask) is None:
        return None
    mask, bounds = unsigned(mask - 1 if remainder else mask, width), Range.full(width)
    if operator is Op.NE:
        if number or exact_log2(mask) is None:
            return None
        number = mask
    elif remainder and number:
        bounds = bounds._replace(low=number) if number > 0 else bounds._replace(high=number)
    return operands[0], Facts(bounds, KnownBits(width, ~number & mask, number & mask))
