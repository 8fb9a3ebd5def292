"""The attributes by which a function or a module asks for hardened code."""

from enum import IntEnum, StrEnum

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ...diagnostics.ir import error_at
from ..interfaces import FRAME_POINTER, STACK_GUARD_SIZE, STACK_PROTECTOR, stack_protector_of

SIGNED_RETURN = "ext.signed_return"
"""On a function or a module: the `Scope` in which return addresses are signed."""

LANDING_MARKS = "ext.landing_marks"
"""On a function or a module: each place that an indirect jump or call may reach is marked."""

SHADOW_STACK = "ext.shadow_stack"
"""On a module: it tells the linker that each return matches a call."""

HOLDS_NO_ARRAY = "ext.holds_no_array"
"""On an `llvm.alloca` of bytes: they are a struct or a number, which no subscript can overrun."""

OF_FUNCTIONS = (STACK_GUARD_SIZE, FRAME_POINTER, SIGNED_RETURN, LANDING_MARKS)
"""What a machine function takes over from its source."""


class Scope(StrEnum):
    NON_LEAF = "non-leaf"
    ALL = "all"


class Protector(IntEnum):
    """Which frames get a guard word."""

    NONE = 0
    ARRAYS = 1
    STRONG = 2
    """Those with any variable in memory."""
    ALL = 3


def protector_of(function: Operation) -> Protector:
    if (level := stack_protector_of(function)) not in tuple(Protector):
        raise error_at(function, f"'{STACK_PROTECTOR}' must be from 0 to {Protector.ALL:d}")
    return Protector(level)


def scope_of(op: Operation, name: str) -> Scope | None:
    if (stated := op.attributes.get(name)) is None:
        return None
    if not isinstance(stated, StringAttr) or stated.data not in tuple(Scope):
        raise error_at(op, f"'{name}' must be one of {', '.join(Scope)}")
    return Scope(stated.data)
