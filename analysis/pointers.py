"""Which objects a pointer may point into, and which objects unknown pointers may reach.

An object is a global, by name, or a stack slot, by its op. A pointer is followed through address
arithmetic, selects, block arguments and direct calls. Any other use, such as a store of it or a
cast to an integer, lets its object escape; and any other source of a pointer, such as a load, may
give any object that has escaped. Types play no part, so casts and unions cannot mislead it.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ..dialects.interfaces import (
    ACCESS,
    BRANCH,
    CALL,
    FUNCTION,
    GLOBAL,
    OFFSET,
    Operator,
    Transfer,
    operator_of,
)
from ..ir import successors_of, type_of, users_of, uses_of
from .call_graph import SUMMARY, CallGraph, Node
from .folding import INTEGER_COMPARISONS
from .origins import ANY_ESCAPED, ANY_OBJECT, CallSite, Origin, Origins, call_sites, may_be_pointer
from .summary import PRIVATE_SLOT, Summary, summary_of

_MOST_VALUES = 512
"""How many parameters and objects one query follows."""


class Pointers:
    """What crosses functions is worked out at once, so that it outlasts changes to their ops."""

    def __init__(
        self, graph: CallGraph, parameters: Sequence[BlockArgument] = (), *, defer: bool = False
    ) -> None:
        """`parameters` count as objects, for `contained_parameters` to choose among.

        With `defer`, for a graph without final functions, it is scanned only for `escapes`.
        """
        self.graph = graph
        self.tracer = Origins()
        self.origins = self.tracer.of
        """Where a pointer comes from, within its own function."""
        self._targets: dict[BlockArgument, frozenset[Origin]] = {}
        self._contained_users: list[Operation] = []
        self._receivers: dict[int, list[BlockArgument]] = {}
        """By the `id` of a branch, what its arguments become. A switch may pass thousands."""
        self._parameters = parameters
        self._contained = None if defer else self._find_contained()
        self._passed: dict[BlockArgument, list[frozenset[Origin]]] = {}
        """What each call gives a parameter. The last entry stands for any unknown callers."""
        self._apart: set[tuple[BlockArgument, BlockArgument]] = set()
        if not defer:
            self._note_calls()
        for node in graph.nodes.values():
            if node.has_body and (summary := summary_of(node.op)) is not None:
                self._note_summary(node.parameters, summary)

    def targets(self, parameter: BlockArgument) -> frozenset[Origin]:
        """The objects that any caller may pass. None of them is a parameter."""
        if (known := self._targets.get(parameter)) is not None:
            return known
        found: set[Origin] = set()
        seen = {parameter}
        pending = [parameter]
        while pending and len(seen) + len(found) <= _MOST_VALUES:
            for origin in chain(*self._passed.get(pending.pop(), (ANY_ESCAPED,))):
                if type(origin) is not BlockArgument:
                    found.add(origin)
                elif origin not in seen:
                    seen.add(origin)
                    pending.append(origin)
        known = self._targets[parameter] = ANY_OBJECT if pending else frozenset(found)
        return known

    def passed_together(
        self, first: BlockArgument, second: BlockArgument
    ) -> list[tuple[frozenset[Origin], frozenset[Origin]]] | None:
        """The origins that each call gives two parameters, if they are known."""
        if (first, second) in self._apart:
            return []
        if (
            first.block is not second.block
            or first not in self._passed
            or second not in self._passed
        ):
            return None
        return list(zip(self._passed[first], self._passed[second], strict=True))

    def escapes(self, object_: str | Operation) -> bool:
        if self._contained is None and type(object_) is str:
            node = self.graph.nodes.get(object_)
            if node is None or not _has_only_known_users(node):  # A scan only finds more users.
                return True
        return object_ not in self._contained_objects()

    @property
    def contained_users(self) -> list[Operation]:
        """The ops that use a pointer into an object that does not escape. No other touches one."""
        self._contained_objects()
        return self._contained_users

    def contained_parameters(self) -> set[BlockArgument]:
        return {each for each in self._contained_objects() if type(each) is BlockArgument}

    def _contained_objects(self) -> set[Origin]:
        if self._contained is None:
            self.graph.scan_ops()
            self._contained = self._find_contained()
        return self._contained

    def _note_summary(self, parameters: Sequence[BlockArgument], summary: Summary) -> None:
        if len(parameters) != summary.parameters:
            return
        for position, named in summary.targets.items():
            objects = (each for each in named if not isinstance(each, int))
            self._targets[parameters[position]] = frozenset(objects)
        for first, second in summary.apart:
            one, other = parameters[first], parameters[second]
            self._apart.update([(one, other), (other, one)])

    def _note_calls(self) -> None:
        nodes = self.graph.nodes.values()
        sites: dict[str | None, list[CallSite]] = {n.name: [] for n in nodes if n.is_final_function}
        for node in nodes if sites else ():
            if any(callee is not None and callee.is_final_function for _, callee in node.calls):
                for site in call_sites(node.op):
                    sites.get(site.callee, []).append(site)
        for node in nodes:
            if node.is_final_function and (node.callers or not node.has_unknown_callers):
                calls = [s.passed if passes_exactly(s, node) else None for s in sites[node.name]]
                if node.has_unknown_callers:
                    calls.append(None)
                for parameter in filter(may_be_pointer, node.parameters):
                    index = parameter.index
                    self._passed[parameter] = [c[index] if c else ANY_ESCAPED for c in calls]

    def _find_contained(self) -> set[Origin]:
        """The objects that do not escape."""
        if any(map(_is_unsummarized_variable, self.graph.nodes.values())):
            self.graph.scan()  # An attribute may name it.
        parameters = self._parameters
        roots: list[tuple[Origin, SSAValue]] = [(each, each) for each in parameters]
        objects: set[Origin] = {PRIVATE_SLOT, *parameters}
        for node in self.graph.nodes.values():
            if GLOBAL[type(node.op)] and _has_only_known_users(node):
                objects.add(node.name)
                roots += [(node.name, result) for op, _ in node.addresses for result in op.results]
            objects.update(node.slots)
            roots += [(op, result) for op in node.slots for result in op.results]
        feeders: dict[SSAValue, list[SSAValue]] = {value: [] for _, value in roots}
        fed: dict[SSAValue, list[SSAValue]] = {}
        leaking: list[SSAValue] = []
        pending = list(feeders)
        while pending:
            value = pending.pop()
            if (derived := self._all_derived(value)) is None:
                leaking.append(value)
                continue
            fed[value] = derived
            for each in derived:
                if each not in feeders:
                    feeders[each] = []
                    pending.append(each)
                feeders[each].append(value)
        while leaking:
            leaking += feeders.pop(leaking.pop(), ())
        objects -= {object_ for object_, value in roots if value not in feeders}
        users: dict[int, Operation] = {}
        pending = [value for object_, value in roots if object_ in objects]
        while pending:
            if (derived := fed.pop(value := pending.pop(), None)) is not None:
                users.update((id(user), user) for user in users_of(value))
                pending += derived
        self._contained_users += users.values()
        return objects

    def _all_derived(self, pointer: SSAValue) -> list[SSAValue] | None:
        """The pointers that its users make of `pointer`, or None if one lets it escape."""
        found: list[SSAValue] = []
        for user, index in uses_of(pointer):
            if (derived := self._derived(pointer, user, index)) is None:
                return None
            found += derived
        return found

    def _derived(self, pointer: SSAValue, op: Operation, index: int) -> list[SSAValue] | None:
        """The pointers that `op` makes of its operand `index`, or None if it lets it escape."""
        if (call := CALL[type(op)]) is not None:
            return self._parameters_for(op, pointer, call.callee(op))
        return _derived_in_function(pointer, op, index, self._receivers)

    def _parameters_for(
        self, call: Operation, pointer: SSAValue, name: str | None
    ) -> list[SSAValue] | None:
        callee = self.graph.nodes.get(name or "")
        if callee is None or (facts := FUNCTION[type(callee.op)]) is None:
            return None
        if (summary := summary_of(callee.op)) is not None:
            return [] if _is_contained_by(call, pointer, summary) else None
        if not callee.is_final_function:
            return None if facts.declared_effects(callee.op) is None else []
        if (arguments := arguments_of(call, callee)) is None:
            return None
        return [p for p, a in zip(callee.parameters, arguments, strict=True) if a is pointer]


def _derived_in_function(
    pointer: SSAValue, op: Operation, index: int, known_receivers: dict[int, list[BlockArgument]]
) -> list[SSAValue] | None:
    """As `Pointers._derived`, but any call lets the pointer escape."""
    cls = type(op)
    if (access := ACCESS[cls]) is not None:
        is_source = isinstance(access, Transfer) and index == access.source
        return [] if index == access.address or is_source else None
    if (describe := OFFSET[cls]) is not None:
        offset = describe(op)
        return [*op.results] if offset and offset.base is pointer else None
    if CALL[cls] is not None:
        return None
    if (branch := BRANCH[cls]) is not None and successors_of(op):
        index -= branch.own_operand_count(op)
        if (receivers := known_receivers.get(id(op))) is None:
            receivers = [each for target in successors_of(op) for each in target.args]
            known_receivers[id(op)] = receivers
        return [receivers[index]] if index >= 0 else None
    operator = operator_of(op)
    if operator is Operator.PTRTOINT:
        users = (each.operation for each in op.results[0].uses)
        return [] if all(operator_of(user) in INTEGER_COMPARISONS for user in users) else None
    if operator is Operator.SELECT:
        return [*op.results]
    return [] if operator in INTEGER_COMPARISONS else None


def stays_in_function(pointer: SSAValue) -> bool:
    """Neither it nor one derived from it is stored, passed to a call or made an integer."""
    seen, pending, receivers = {pointer}, [pointer], dict[int, list[BlockArgument]]()
    while pending:
        value = pending.pop()
        for user, index in uses_of(value):
            if (derived := _derived_in_function(value, user, index, receivers)) is None:
                return False
            pending += (each for each in derived if each not in seen)
            seen.update(derived)
    return True


def _is_unsummarized_variable(node: Node) -> bool:
    return node.is_internal and SUMMARY not in node.op.attributes and bool(GLOBAL[type(node.op)])


def _has_only_known_users(variable: Node) -> bool:
    if (summary := summary_of(variable.op)) is not None:
        return summary.is_contained
    return variable.is_internal and not variable.is_named_otherwise


def _is_contained_by(call: Operation, pointer: SSAValue, callee: Summary) -> bool:
    described = CALL[type(call)]
    assert described is not None
    arguments = described.arguments(call)
    if (effects := callee.effects_for(len(arguments))) is None:
        return False
    return all(at in effects.contained for at, each in enumerate(arguments) if each is pointer)


def arguments_of(call: Operation, callee: Node) -> list[SSAValue] | None:
    """A direct call's arguments, if the callee's parameters are exactly these."""
    described = CALL[type(call)]
    if described is None or not callee.passes_by_value:
        return None
    arguments = [*described.arguments(call)]
    return arguments if _are_parameters([*map(type_of, arguments)], callee) else None


def passes_exactly(site: CallSite, callee: Node) -> bool:
    """As `arguments_of`, for a call that has been looked at already."""
    return callee.passes_by_value and _are_parameters(site.types, callee)


def matches_parameters(call: Operation, callee: Node) -> bool:
    """C lets a call disagree with the definition that it reaches."""
    described = CALL[type(call)]
    if described is None or not callee.is_final_function:
        return False
    return _are_parameters([*map(type_of, described.arguments(call))], callee)


def _are_parameters(types: list[Attribute], callee: Node) -> bool:
    return types == [*map(type_of, callee.parameters)]
