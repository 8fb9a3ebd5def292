"""Where a pointer comes from within its own function, and what that function's calls pass on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple, TypeGuard

from xdsl.dialects.builtin import AnyFloat, IntegerType
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue

from ..dialects.interfaces import (
    BRANCH,
    CALL,
    FUNCTION,
    OFFSET,
    OPERATOR,
    SLOT,
    SYMBOL_ADDRESS,
    Effects,
    Operator,
    effects_of,
    operator_of,
)
from ..ir import operands_of, type_of, uses_of
from .call_graph import contents_of
from .kept import kept

_MOST_ORIGINS = 512
_LONGEST_CHAIN = 8


class Unknown(Enum):
    ESCAPED = "any object that has escaped"
    GLOBALS = "any global"
    ANYTHING = "any object"
    WORLD = "no object, but the state that input and output change"

    __hash__ = object.__hash__  # Enum's own runs Python code.


Origin = str | Operation | BlockArgument | Unknown
"""A global, a slot, a parameter of the function at hand, or a set of objects."""

_NO_ORIGINS = frozenset[Origin]()
ANY_ESCAPED = frozenset[Origin]((Unknown.ESCAPED,))
ANY_OBJECT = frozenset[Origin]((Unknown.ANYTHING,))
_NOT_SLOTS = frozenset((str, BlockArgument, Unknown))
_ESCAPED, _SELECT = Unknown.ESCAPED, Operator.SELECT


def is_slot(origin: Origin) -> TypeGuard[Operation]:
    """Asking `isinstance` about `Operation` runs Python code."""
    return type(origin) not in _NOT_SLOTS


class Origins:
    """Traces pointers on demand, and remembers the answers."""

    def __init__(self, parameters: Iterable[BlockArgument] = ()) -> None:
        """`parameters` count as such, though they are not the function's own."""
        self._known: dict[SSAValue, frozenset[Origin]] = {p: frozenset((p,)) for p in parameters}

    def of(self, pointer: SSAValue) -> frozenset[Origin]:
        known = self._known
        if (found := known.get(pointer)) is not None:
            return found
        # Most pointers are a few offsets away from their one origin.
        chain = [pointer]
        while isinstance(sources := _sources(chain[-1]), list):
            if len(sources) != 1 or len(chain) > _LONGEST_CHAIN:
                self._trace(chain[-1])
                found = known[chain[-1]]
                break
            if (found := known.get(sources[0])) is not None:
                break
            chain += sources
        else:
            found = _only(sources)
        for value in chain:
            known[value] = found
        return found

    def _trace(self, pointer: SSAValue) -> None:
        """Settle all that it derives from too, each cycle at once, by Tarjan's algorithm."""
        known = self._known
        inputs: dict[SSAValue, list[SSAValue]] = {}
        low: dict[SSAValue, int] = {}
        unsettled: list[SSAValue] = []
        stack: list[tuple[SSAValue, int, Iterator[SSAValue]]] = []

        def enter(value: SSAValue) -> None:
            if not isinstance(sources := _sources(value), list):
                known[value] = _only(sources)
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
            found = sets.pop() if len(sets) == 1 else _NO_ORIGINS.union(*sets)
            known.update(dict.fromkeys(cycle, ANY_OBJECT if len(found) > _MOST_ORIGINS else found))


class CallSite(NamedTuple):
    """All that the callee, and those who sum up its effects, need to know of a call."""

    callee: str | None
    types: list[Attribute]
    passed: tuple[frozenset[Origin], ...]
    """The origins of each argument."""
    reached: frozenset[Origin]
    """Those of all the pointers among its operands."""
    effects: Effects

    @staticmethod
    def of(op: Operation, origins: Origins) -> CallSite:
        call = CALL[type(op)]
        assert call is not None
        traced = {id(each): origins.of(each) for each in operands_of(op) if may_be_pointer(each)}
        reached = _NO_ORIGINS.union(*traced.values(), ANY_OBJECT if op.regions else ())
        arguments = call.arguments(op)
        passed = tuple([traced.get(id(each), ANY_ESCAPED) for each in arguments])
        types = [*map(type_of, arguments)]
        return CallSite(call.callee(op), types, passed, reached, effects_of(op))


def call_sites(function: Operation) -> list[CallSite]:
    """Calls that are alike are listed once."""
    return kept(_call_sites, function)


def _call_sites(function: Operation) -> list[CallSite]:
    origins = Origins()
    sites: dict[object, CallSite] = {}
    for op, _ in contents_of(function).calls:
        site = CallSite.of(op, origins)
        sites[site.callee, site.passed, site.reached, site.effects, *map(id, site.types)] = site
    return [*sites.values()]


def may_be_pointer(value: SSAValue) -> bool:
    return not _is_number(type(type_of(value)))


@cache
def _is_number(kind: type[Attribute]) -> bool:
    return issubclass(kind, IntegerType | AnyFloat)


def _only(origin: Origin) -> frozenset[Origin]:
    return ANY_ESCAPED if origin is _ESCAPED else frozenset((origin,))


def _sources(value: SSAValue) -> list[SSAValue] | Origin:
    """The pointers from which `value` derives, or else its origin."""
    if type(value) is BlockArgument:
        block = value.block
        if block.first_use is None:
            is_parameter = block.prev_block is None and FUNCTION[type(block.parent_op())]
            return value if is_parameter else Unknown.ESCAPED
        passed: dict[int, SSAValue] = {}
        for op, position in uses_of(block):
            if (branch := BRANCH[type(op)]) is None:
                return Unknown.ANYTHING
            source = branch.arguments(op, position)[value.index]
            passed[id(source)] = source
        return [*passed.values()]
    if type(value) is not OpResult:
        return Unknown.ANYTHING
    op = value.op
    if (describe := OFFSET[type(op)]) is not None and (offset := describe(op)) is not None:
        return [offset.base]
    if (name := SYMBOL_ADDRESS[type(op)]) is not None:
        return name(op)
    if SLOT[type(op)] is not None:
        return op
    is_select = OPERATOR[type(op)] is not None and operator_of(op) is _SELECT
    return [*operands_of(op)][1:3] if is_select else _ESCAPED
