"""Runs the statements of one block on symbolic values."""

from __future__ import annotations

from functools import partial

from ....dialects.interfaces import Operator as Op
from ..graph import Graph
from ..nodes import Kind, Node
from ..poison import as_loaded, as_stored, conjuncts, is_poison_bit
from ..program import Assign, Block, Condition, Expect, Load, Role, Store
from .context import Context, guessing
from .refinement import refines
from .state import AFTER, BEFORE, Attempt, Obligation, State, Touch, Values, Visit

USES_UNDEFINED = "an undefined operand"
"""It counts as a promise, so that the second version cannot have one where the first has none."""
_BELOW_STACK = "an access below the stack pointer"

_WORD = 32
_MOVES = frozenset((Kind.VARIABLE, Kind.UNDEFINED, Kind.EXTRACT, Kind.CONCAT))
_EXTENSIONS = frozenset((Op.SEXT, Kind.CONCAT))


def uses_undefined(graph: Graph, expression: Node, values: Values) -> bool:
    """Undefined values are all one node, so two of them may cancel as real ones would not."""
    variables = graph.variables(expression)
    return any(each not in values or values[each].kind is Kind.UNDEFINED for each in variables)


class Execution:
    """With hints, a value that is provably one of the other version's is replaced by that.

    Differences then stay local, and z3 never has to look through a long computation.
    """

    def __init__(self, attempt: Attempt, visit: Visit, state: State, side: int) -> None:
        self.attempt = attempt
        self.graph = attempt.graph
        self.visit = visit
        self.state = state
        self.side = side
        self.values = state.values[side]
        self.effects = visit.effects[side]
        self.uses_hints = attempt.strategy.uses_hints
        self._operands: dict[Node | None, Node | None] = {}
        """Of the values that removed instructions have made from one other."""

    def run(self, block: Block, counterpart: Block | None) -> None:
        self._counterpart = counterpart
        self.effects.has_moved = True
        for statement in block.statements:
            match statement:
                case Assign():
                    self._assign(statement)
                case Load() | Store():
                    self._access(statement)
                case Condition():
                    self._condition(statement)
                case Expect():
                    self._expect(statement)

    def _assign(self, statement: Assign) -> None:
        graph, values, variable = self.graph, self.values, statement.variable
        if statement.is_arbitrary:
            values[variable] = graph.symbol((self.visit.site, variable), variable.width)
            return
        value = graph.substitute(statement.value, values)
        names = [promise.name for promise in statement.promises]
        if statement.value.kind not in _MOVES and uses_undefined(graph, statement.value, values):
            names.append(USES_UNDEFINED)
        is_copy = statement.value.kind is Kind.VARIABLE
        if self.uses_hints and not is_copy and not is_poison_bit(variable):
            hinted = self._as_in_first if self.side == AFTER else self._as_in_second
            value = hinted(statement, value)
        self.effects.promises += [(name, variable, value) for name in names]
        values[variable] = value

    def _unified(self, other: Node | None, value: Node) -> Node:
        if other is not None and self.attempt.prover.equal(other, value, self.state.context, True):
            return other
        return value

    def _refined(self, other: Node | None, stored: Node) -> Node:
        """Of what is stored, which may be poison."""
        if other is None or other is stored or other.width != stored.width:
            return stored
        old, new = as_loaded(self.graph, other), as_loaded(self.graph, stored)
        return other if refines(self.attempt.prover, old, new, self.state.context) else stored

    def _as_in_first(self, statement: Assign, value: Node) -> Node:
        """The first version's variable of this name, which has been assigned, or its low word."""
        other = self.state.values[BEFORE].get(statement.variable)
        if (
            other is None
            or other is value
            or self.attempt.flows[BEFORE].assignments[statement.variable] > 1
        ):
            return value
        if (value := self._unified(other, value)) is other or value.width <= _WORD:
            return value
        old, new = (self.graph.extract(each, 0, _WORD) for each in (other, value))
        if old is new or self._unified(old, new) is not old:
            return value
        is_equal = self.attempt.prover.equal(other, value, self.state.context)
        return other if is_equal else self.graph.insert(value, 0, old)

    def _as_in_second(self, statement: Assign, value: Node) -> Node:
        """The constant chosen for an undefined value, or the operand of a removed extension."""
        if value.kind is Kind.UNDEFINED:
            for other in self._counterpart.statements if self._counterpart else ():
                if isinstance(other, Assign) and other.variable is statement.variable:
                    return other.value if other.value.kind is Kind.CONSTANT else value
        is_removed = statement.variable not in self.attempt.flows[AFTER].assignments
        if is_removed and len(operands := self.graph.variables(statement.value)) == 1:
            self._operands[value] = self.values.get(operands[0])
        if is_removed and value.kind in _EXTENSIONS:
            for source in self._sources(statement, value):
                if self._unified(source, value) is source:
                    return source
        return value

    def _sources(self, statement: Assign, extended: Node) -> list[Node]:
        """What it may be an extension of: an operand, or through a shift an operand of that."""
        operands = [self.values.get(each) for each in self.graph.variables(statement.value)]
        found = [
            *operands,
            *(self._operands.get(each) for each in operands if each is not extended),
        ]
        return [
            each
            for each in dict.fromkeys(reversed(found))
            if each and each.width == extended.width and each.kind is not Kind.CONSTANT
        ]

    def _access(self, statement: Load | Store) -> None:
        graph, memory, values = self.graph, self.attempt.memory, self.values
        address = graph.substitute(statement.address, values)
        stored = graph.substitute(statement.value, values) if type(statement) is Store else None
        if stored is not None and statement.poison is not None:
            stored = as_stored(graph, stored, graph.substitute(statement.poison, values))
        if self.uses_hints and self.side == AFTER:
            others, position = self.visit.effects[BEFORE].touches, len(self.effects.touches)
            if position < len(others) and all(address is not each.address for each in others):
                address = self._unified(others[position].address, address)
            if position < len(others) and stored and address is others[position].address:
                unified = self._unified if statement.poison is None else self._refined
                stored = unified(others[position].stored, stored)
        access = statement.access
        if isinstance(statement, Load):
            width = statement.variable.width
            values[statement.variable] = memory.load(values[graph.memory], address, width, access)
            if statement.poison is not None:
                loaded = as_loaded(graph, values[statement.variable])
                values[statement.variable], values[statement.poison] = loaded
        else:
            assert stored is not None
            width = stored.width
            values[graph.memory] = memory.store(values[graph.memory], address, stored, access)
        place = memory.place(address, width, access.tag)
        self.effects.touches.append(Touch(address, place, access, stored))
        if place.owner is not None and self._is_below_stack(place.base, place.offset):
            self.effects.promises.append((_BELOW_STACK, address, address))

    def _is_below_stack(self, base: Node | None, offset: int) -> bool:
        if (limit := self.attempt.flows[self.side].program.stack_limit) is None:
            return False
        stack, lowest = self.graph.split(self.graph.substitute(limit, self.values))
        return base is stack and offset < lowest

    def _condition(self, statement: Condition) -> None:
        graph, state = self.graph, self.state
        if (holds := graph.substitute(statement.holds, self.values)) is graph.true:
            return
        if statement.role is Role.CHECKED:
            obligation = Obligation(holds, graph.true, state.context, statement.text)
            self.visit.obligations.append(obligation)
            return
        for claim in conjuncts(graph, holds):
            if self.side == BEFORE and claim not in self.effects.required:
                state.context = state.context.given(claim)
            if statement.role is Role.REQUIRED:
                self.effects.required[claim] = statement.text

    def _expect(self, statement: Expect) -> None:
        if self.side == BEFORE and (value := self.values.get(statement.variable)):
            predicates = partial(self.attempt.flows[BEFORE].program.guesses, statement.variable)
            supplies = partial(self.attempt.supplies, statement.suppliers)
            guesses = guessing(self.graph, statement, value, predicates, supplies)
            self.state.context = Context(self.state.context, guesses={value: [guesses]})
