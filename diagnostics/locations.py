"""Reading and making the locations of ops, which are MLIR's.

"a.c":4:8                                       a place
"f"("a.c":3:0)                                  of a function: its name in the source
callsite("f"("a.c":4:8) at "a.c":9:3)           code of `f`, inlined at line 9
fused["a.c":4:8, "a.c":2:3]                     written on line 4, and hoisted to line 2
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

from xdsl.dialects.builtin import (
    UNKNOWN_LOC,
    ArrayAttr,
    CallSiteLoc,
    FileLineColLoc,
    FusedLoc,
    LocationAttr,
    NameLoc,
    NoneAttr,
    StringAttr,
)
from xdsl.ir import Attribute

DEEPEST_INLINING = 64
"""Code that lies deeper counts as part of its call. xDSL prints locations by recursion."""

_Location = TypeVar("_Location", bound=Attribute)


class Frame(NamedTuple):
    """One line of a backtrace. Line 0 is an unknown one."""

    function: str | None
    file: str
    line: int
    column: int


def unchecked(kind: type[_Location], **parameters: Attribute) -> _Location:
    """The constructors check their parameters' types, which costs more than building the op."""
    made = object.__new__(kind)
    vars(made).update(parameters)
    return made


def named(function: StringAttr, location: Attribute) -> NameLoc:
    return unchecked(NameLoc, desc=function, location=location)


def inlined(function: StringAttr, location: Attribute, call: Attribute) -> CallSiteLoc:
    return unchecked(CallSiteLoc, callee=named(function, location), caller=call)


def hoisted(location: LocationAttr, to: LocationAttr) -> LocationAttr:
    """Diagnostics keep the first place. A debugger, which must not stop early, gets the second."""
    origin = written_at(location)
    if origin is None:
        return to
    parts = ArrayAttr([origin, *(_parts(to)[-1:] if type(to) is FusedLoc else [to])])
    return unchecked(FusedLoc, locations=parts, metadata=NoneAttr())


def _parts(location: FusedLoc) -> tuple[Attribute, ...]:
    return cast(ArrayAttr[Any], location.locations).data


def written_at(location: Attribute) -> FileLineColLoc | None:
    """Where the text of this code is, whatever has become of it."""
    while type(location) is not FileLineColLoc:
        if type(location) is CallSiteLoc:
            location = location.callee
        elif type(location) is NameLoc:
            location = location.location
        elif type(location) is FusedLoc and _parts(location):
            location = _parts(location)[0]
        else:
            return None
    return location


def frames_of(location: Attribute) -> list[Frame]:
    """From the function that holds the code now, through each call that was inlined."""
    frames: list[Frame] = []
    pending: list[tuple[Attribute, str | None]] = [(location, None)]
    while pending:
        location, function = pending.pop()
        if type(location) is FileLineColLoc:
            file = location.filename.data
            frames.append(Frame(function, file, location.line.data, location.column.data))
        elif type(location) is CallSiteLoc:
            pending += [(location.callee, None), (location.caller, function)]
        elif type(location) is NameLoc:
            pending.append((location.location, function or location.desc.data))
        elif type(location) is FusedLoc and _parts(location):
            pending.append((_parts(location)[-1], function))
        else:
            frames.append(Frame(function, "", 0, 0))
    return frames


def _depth(location: Attribute) -> int:
    """How many frames it has."""
    depth, pending = 1, [location]
    for each in pending:
        if type(each) is CallSiteLoc:
            depth += 1
            pending += (each.callee, each.caller)
        elif type(each) is NameLoc:
            pending.append(each.location)
        elif type(each) is FusedLoc:
            pending += _parts(each)[-1:]
    return depth


def inliner(
    symbol: StringAttr, callee: LocationAttr, call: LocationAttr
) -> Callable[[LocationAttr], LocationAttr]:
    """What becomes of each location in a function that is inlined at `call`."""
    name = callee.desc if type(callee) is NameLoc else symbol
    room = DEEPEST_INLINING - _depth(call)
    # A function that is hidden from debuggers, as `_mm_add_ps` is, becomes part of its call.
    unplaced = UNKNOWN_LOC if written_at(callee) else call
    own_line = callee.line.data if type(callee) is FileLineColLoc else None

    def moved(location: LocationAttr) -> LocationAttr:
        if type(location) is FileLineColLoc and room > 0 and location.line.data != own_line:
            return inlined(name, location, call)  # The usual case, without the slow comparison.
        if written_at(location) is None or (type(location) is type(callee) and location == callee):
            return unplaced
        is_too_deep = _depth(location) > room
        return hoisted(location, call) if is_too_deep else inlined(name, location, call)

    return moved
