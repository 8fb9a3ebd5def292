"""Which methods of a whole program are worth optimising.

All of the program's own are. Most of a small program is the library, though, and much of that runs
only around an exception, or only a few times: no loop or recursion leads to it, and it has none.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache

from .classes import Method
from .errors import LinkageError
from .reachability import WholeProgram
from .shape import shape_of
from .uses import Use, uses_of

_Calls = dict[Method, dict[Method, bool]]
"""For each caller, its callees and whether a loop calls them."""


def _warm_calls(program: WholeProgram, roots: list[Method]) -> _Calls:
    targets = cache(program.closure.targets)

    def calls_in(method: Method) -> Iterator[tuple[Method, bool]]:
        shape = shape_of(flow := program.flow(method))
        for block in (block for block in flow.blocks if block not in shape.cold):
            for instruction in block.instructions:
                with suppress(LinkageError):
                    for use in uses_of(program.hierarchy, method, instruction):
                        if use[0] in (Use.CALL, Use.VIRTUAL_CALL):
                            yield from ((each, block in shape.looping) for each in targets(*use))

    calls: _Calls = {}
    pending = [*roots]
    while pending:
        if (method := pending.pop()) not in calls:
            callees = calls[method] = {}
            for callee, is_looping in calls_in(method) if method.read_code else ():
                callees[callee] = callees.get(callee, False) or is_looping
            pending += callees
    return calls


def _seldom_called(calls: _Calls) -> set[Method]:
    """The methods to which no loop and no cycle of calls leads."""
    waiting = Counter(callee for callees in calls.values() for callee in callees)
    found = [method for method in calls if not waiting[method]]
    for method in found:
        for callee, is_looping in calls[method].items():
            waiting[callee] -= not is_looping
            if not waiting[callee]:
                found.append(callee)
    return set(found)


def worth_optimizing(program: WholeProgram) -> set[Method]:
    reachable = (method for method in program.closure.reasons if method.read_code)
    own = [method for method in reachable if not method.owner.is_library]
    calls = _warm_calls(program, own)
    seldom = _seldom_called(calls).difference(each for each in own if each.name != "<clinit>")
    return {
        method
        for method in calls
        if method.read_code and (method not in seldom or shape_of(program.flow(method)).looping)
    }
