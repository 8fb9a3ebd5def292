"""Which objects a pointer may point into, and which objects unknown pointers may reach.

An object is a global, by name, or a stack slot, by its op. A pointer is followed through address
arithmetic, selects, block arguments and direct calls. Any other use, such as a store of it or a
cast to an integer, lets its object escape; and any other source of a pointer, such as a load, may
give any object that has escaped. Types play no part, so casts and unions cannot mislead it.
"""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from functools import cache
from itertools import chain

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    BRANCH,
    CALL,
    FUNCTION,
    GLOBAL,
    OFFSET,
    SLOT,
    SYMBOL_ADDRESS,
    Operator,
    Transfer,
    operator_of,
)
from ..ir import operands_of, successors_of, uses_of
from .call_graph import CallGraph, Node
from .cfg import edges_into
from .folding import INTEGER_COMPARISONS

_MOST_VALUES = 512
"""How many objects a pointer lists, and how many parameters one query follows."""


class Unknown(Enum):
    ESCAPED = "any object that has escaped"
    GLOBALS = "any global"
    ANYTHING = "any object"
    WORLD = "no object, but the state that input and output change"


Origin = str | Operation | BlockArgument | Unknown
"""A global, a slot, a parameter of the function at hand, or a set of objects."""

_ESCAPED = frozenset[Origin]((Unknown.ESCAPED,))
_ANYTHING = frozenset[Origin]((Unknown.ANYTHING,))


class Pointers:
    """What crosses functions is worked out at once, so that it outlasts changes to their ops."""

    def __init__(self, graph: CallGraph) -> None:
        self.graph = graph
        self._origins: dict[SSAValue, frozenset[Origin]] = {}
        self._targets: dict[BlockArgument, frozenset[Origin]] = {}
        self._contained = self._find_contained()
        self._passed: dict[BlockArgument, list[frozenset[Origin]]] = {}
        """What each call gives a parameter. The last entry stands for any unknown callers."""
        for node in graph.nodes.values():
            if node.is_final_function and (node.callers or not node.has_unknown_callers):
                self._note_calls(node)

    def origins(self, pointer: SSAValue) -> frozenset[Origin]:
        """Where a pointer comes from, within its own function."""
        if (known := self._origins.get(pointer)) is not None:
            return known
        self._trace(pointer)
        return self._origins[pointer]

    def _trace(self, pointer: SSAValue) -> None:
        """Settle all that it derives from too, each cycle at once, by Tarjan's algorithm."""
        known = self._origins
        inputs: dict[SSAValue, list[SSAValue]] = {}
        low: dict[SSAValue, int] = {}
        unsettled: list[SSAValue] = []
        stack: list[tuple[SSAValue, int, Iterator[SSAValue]]] = []

        def enter(value: SSAValue) -> None:
            if not isinstance(sources := _sources(value), list):
                known[value] = frozenset((sources,))
                return
            if len(sources) == 1 and (same := known.get(sources[0])) is not None:
                known[value] = same
                return
            inputs[value], low[value] = sources, len(unsettled)
            stack.append((value, len(unsettled), iter(sources)))
            unsettled.append(value)

        enter(pointer)
        while stack:
            value, position, rest = stack[-1]
            if (source := next(rest, None)) is not None:
                if source not in known and source in low:
                    low[value] = min(low[value], low[source])
                elif source not in known:
                    enter(source)
                continue
            stack.pop()
            if low[value] < position:
                low[stack[-1][0]] = min(low[stack[-1][0]], low[value])
                continue
            cycle = unsettled[position:]
            del unsettled[position:]
            sets = {known[each] for member in cycle for each in inputs[member] if each in known}
            found = sets.pop() if len(sets) == 1 else frozenset[Origin]().union(*sets)
            known.update(dict.fromkeys(cycle, _ANYTHING if len(found) > _MOST_VALUES else found))

    def targets(self, parameter: BlockArgument) -> frozenset[Origin]:
        """The objects that any caller may pass. None of them is a parameter."""
        if (known := self._targets.get(parameter)) is not None:
            return known
        found: set[Origin] = set()
        seen = {parameter}
        pending = [parameter]
        while pending and len(seen) + len(found) <= _MOST_VALUES:
            for origin in chain(*self._passed.get(pending.pop(), (_ESCAPED,))):
                if type(origin) is not BlockArgument:
                    found.add(origin)
                elif origin not in seen:
                    seen.add(origin)
                    pending.append(origin)
        known = self._targets[parameter] = _ANYTHING if pending else frozenset(found)
        return known

    def passed_together(
        self, first: BlockArgument, second: BlockArgument
    ) -> list[tuple[frozenset[Origin], frozenset[Origin]]] | None:
        """The origins that each call gives two parameters, if they are known."""
        if (
            first.block is not second.block
            or first not in self._passed
            or second not in self._passed
        ):
            return None
        return list(zip(self._passed[first], self._passed[second], strict=True))

    def escapes(self, object_: str | Operation) -> bool:
        return object_ not in self._contained

    def _note_calls(self, node: Node) -> None:
        calls = [arguments_of(call, node) for call, _ in node.callers]
        if node.has_unknown_callers:
            calls.append(None)
        for parameter in filter(may_be_pointer, node.op.regions[0].blocks[0].args):
            passed = (
                _ESCAPED if each is None else self.origins(each[parameter.index]) for each in calls
            )
            self._passed[parameter] = list(passed)

    def _find_contained(self) -> set[str | Operation]:
        """The objects that do not escape."""
        roots: list[tuple[str | Operation, SSAValue]] = []
        objects: set[str | Operation] = set()
        for node in self.graph.nodes.values():
            if GLOBAL[type(node.op)] and node.is_internal and not node.is_named_otherwise:
                objects.add(node.name)
                roots += [(node.name, result) for op, _ in node.addresses for result in op.results]
            slots = [op for op in node.ops if SLOT[type(op)] and op.parent is not None]
            objects.update(slots)
            roots += [(op, result) for op in slots for result in op.results]
        feeders: dict[SSAValue, list[SSAValue]] = {value: [] for _, value in roots}
        leaking: list[SSAValue] = []
        pending = list(feeders)
        while pending:
            value = pending.pop()
            for user, index in uses_of(value):
                if (derived := self._derived(value, user, index)) is None:
                    leaking.append(value)
                for each in derived or ():
                    if each not in feeders:
                        feeders[each] = []
                        pending.append(each)
                    feeders[each].append(value)
        while leaking:
            leaking += feeders.pop(leaking.pop(), ())
        return objects - {object_ for object_, value in roots if value not in feeders}

    def _derived(self, pointer: SSAValue, op: Operation, index: int) -> list[SSAValue] | None:
        """The pointers that `op` makes of its operand `index`, or None if it lets it escape."""
        cls = type(op)
        if (access := ACCESS[cls]) is not None:
            is_source = isinstance(access, Transfer) and index == access.source
            return [] if index == access.address or is_source else None
        if (describe := OFFSET[cls]) is not None:
            offset = describe(op)
            return [*op.results] if offset and offset.base is pointer else None
        if (call := CALL[cls]) is not None:
            return self._parameters_for(op, pointer, call.callee(op))
        if (branch := BRANCH[cls]) is not None and successors_of(op):
            index -= branch.own_operand_count(op)
            return (
                [[a for target in successors_of(op) for a in target.args][index]]
                if index >= 0
                else None
            )
        operator = operator_of(op)
        if operator is Operator.PTRTOINT:
            users = (each.operation for each in op.results[0].uses)
            return [] if all(operator_of(user) in INTEGER_COMPARISONS for user in users) else None
        if operator is Operator.SELECT:
            return [*op.results]
        return [] if operator in INTEGER_COMPARISONS else None

    def _parameters_for(
        self, call: Operation, pointer: SSAValue, name: str | None
    ) -> list[SSAValue] | None:
        callee = self.graph.nodes.get(name or "")
        if callee is None or (facts := FUNCTION[type(callee.op)]) is None:
            return None
        if not callee.is_final_function:
            return None if facts.declared_effects(callee.op) is None else []
        if (arguments := arguments_of(call, callee)) is None:
            return None
        parameters = callee.op.regions[0].blocks[0].args
        return [p for p, a in zip(parameters, arguments, strict=True) if a is pointer]


def may_be_pointer(value: SSAValue) -> bool:
    return not _is_number(type(value.type))


@cache
def _is_number(kind: type[Attribute]) -> bool:
    return issubclass(kind, IntegerType | AnyFloat)


def arguments_of(call: Operation, callee: Node) -> list[SSAValue] | None:
    """A direct call's arguments, if the callee's parameters are exactly these."""
    facts, described = FUNCTION[type(callee.op)], CALL[type(call)]
    if facts is None or described is None or not matches_parameters(call, callee):
        return None
    return list(described.arguments(call)) if facts.passes_by_value(callee.op) else None


def matches_parameters(call: Operation, callee: Node) -> bool:
    """C lets a call disagree with the definition that it reaches."""
    described = CALL[type(call)]
    if described is None or not callee.is_final_function:
        return False
    parameters = callee.op.regions[0].blocks[0].args
    return [a.type for a in described.arguments(call)] == [p.type for p in parameters]


def _sources(value: SSAValue) -> list[SSAValue] | Origin:
    """The pointers from which `value` derives, or else its origin."""
    if type(value) is BlockArgument:
        block = value.block
        if block.first_use is None:
            is_parameter = block.prev_block is None and FUNCTION[type(block.parent_op())]
            return value if is_parameter else Unknown.ESCAPED
        edges = edges_into(block)
        if any(BRANCH[type(edge.terminator)] is None for edge in edges):
            return Unknown.ANYTHING
        return [edge.arguments[value.index] for edge in edges]
    if type(value) is not OpResult:
        return Unknown.ANYTHING
    op = value.op
    if (describe := OFFSET[type(op)]) is not None and (offset := describe(op)) is not None:
        return [offset.base]
    if (name := SYMBOL_ADDRESS[type(op)]) is not None:
        return name(op)
    if SLOT[type(op)] is not None:
        return op
    return [*operands_of(op)][1:3] if operator_of(op) is Operator.SELECT else Unknown.ESCAPED
