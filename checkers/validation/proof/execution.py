"""Runs the statements of one block on symbolic values."""

from __future__ import annotations

from functools import partial

from ....dialects.interfaces import Operator as Op
from ..nodes import Kind, Node
from ..program import Assign, Block, Condition, Expect, Load, Role, Store
from .context import Context, guessing
from .state import AFTER, BEFORE, Attempt, Obligation, State, Touch, Visit

USES_UNDEFINED = "an undefined operand"
"""It counts as a promise, so that the second version cannot have one where the first has none."""

_MOVES = frozenset((Kind.VARIABLE, Kind.UNDEFINED, Kind.EXTRACT, Kind.CONCAT))
_EXTENSIONS = frozenset((Op.SEXT, Kind.CONCAT))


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
        value = graph.substitute(statement.value, values)
        names = [promise.name for promise in statement.promises]
        if statement.value.kind not in _MOVES:
            for each in graph.variables(statement.value):
                if each not in values or values[each].kind is Kind.UNDEFINED:
                    names.append(USES_UNDEFINED)
        if self.uses_hints and statement.value.kind is not Kind.VARIABLE:
            hinted = self._as_in_first if self.side == AFTER else self._as_in_second
            value = hinted(statement, value)
        self.effects.promises += [(name, variable, value) for name in names]
        values[variable] = value

    def _unified(self, other: Node | None, value: Node) -> Node:
        if other is not None and self.attempt.prover.equal(other, value, self.state.context, True):
            return other
        return value

    def _as_in_first(self, statement: Assign, value: Node) -> Node:
        """The first version's variable of this name, which has already been assigned."""
        other = self.state.values[BEFORE].get(statement.variable)
        is_single = self.attempt.flows[BEFORE].assignments[statement.variable] == 1
        return self._unified(other if is_single else None, value)

    def _as_in_second(self, statement: Assign, value: Node) -> Node:
        """The constant chosen for an undefined value, or the operand of a removed extension."""
        if value.kind is Kind.UNDEFINED:
            for other in self._counterpart.statements if self._counterpart else ():
                if isinstance(other, Assign) and other.variable is statement.variable:
                    return other.value if other.value.kind is Kind.CONSTANT else value
        if statement.value.kind in _EXTENSIONS:
            operands = self.graph.variables(statement.value)
            if (
                len(operands) == 1
                and statement.variable not in self.attempt.flows[AFTER].assignments
            ):
                return self._unified(self.values.get(operands[0]), value)
        return value

    def _access(self, statement: Load | Store) -> None:
        graph, memory, values = self.graph, self.attempt.memory, self.values
        address = graph.substitute(statement.address, values)
        stored = graph.substitute(statement.value, values) if type(statement) is Store else None
        if self.uses_hints and self.side == AFTER:
            others, position = self.visit.effects[BEFORE].touches, len(self.effects.touches)
            if position < len(others) and all(address is not each.address for each in others):
                address = self._unified(others[position].address, address)
            if position < len(others) and stored and address is others[position].address:
                stored = self._unified(others[position].stored, stored)
        access = statement.access
        if isinstance(statement, Load):
            width = statement.variable.width
            values[statement.variable] = memory.load(values[graph.memory], address, width, access)
        else:
            assert stored is not None
            width = stored.width
            values[graph.memory] = memory.store(values[graph.memory], address, stored, access)
        place = memory.place(address, width, access.tag)
        self.effects.touches.append(Touch(address, place, access, stored))

    def _condition(self, statement: Condition) -> None:
        graph, state = self.graph, self.state
        if (holds := graph.substitute(statement.holds, self.values)) is graph.true:
            return
        if statement.role is Role.CHECKED:
            obligation = Obligation(holds, graph.true, state.context, statement.text)
            self.visit.obligations.append(obligation)
            return
        if statement.role is Role.REQUIRED:
            self.effects.required[holds] = statement.text
        if self.side == BEFORE:
            state.context = state.context.given(holds)

    def _expect(self, statement: Expect) -> None:
        if self.side == BEFORE and (value := self.values.get(statement.variable)):
            predicates = partial(self.attempt.flows[BEFORE].program.guesses, statement.variable)
            supplies = partial(self.attempt.supplies, statement.suppliers)
            guesses = guessing(self.graph, statement, value, predicates, supplies)
            self.state.context = Context(self.state.context, guesses={value: [guesses]})
