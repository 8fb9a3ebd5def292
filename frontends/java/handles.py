"""The calls of `java.lang.invoke` that no ordinary method can serve.

An access through a `VarHandle` has whatever type its call site gives it, and
`MethodHandles.lookup` depends on its caller. So each becomes a call site, which `dynamic` expands
into a call of our library's `VarHandle` or `Lookup`.
"""

from typing import NamedTuple

from .classes import MemberRef

VAR_HANDLE = "java/lang/invoke/VarHandle"
LOOKUP = MemberRef.parse(
    "java/lang/invoke/MethodHandles.lookup()Ljava/lang/invoke/MethodHandles$Lookup;"
)


class Operation(NamedTuple):
    """A method of the library's `VarHandle`."""

    name: str
    value_count: int
    """How many of the site's last arguments are values. Those before them say where."""


_ORDERS = ("", "Acquire", "Release")
_MODES = (
    (Operation("load", 0), "get", ("", "Opaque", "Acquire", "Volatile")),
    (Operation("store", 1), "set", ("", "Opaque", "Release")),
    (Operation("swap", 1), "set", ("Volatile",)),
    (Operation("swap", 1), "getAndSet", _ORDERS),
    (Operation("add", 1), "getAndAdd", _ORDERS),
    (Operation("and", 1), "getAndBitwiseAnd", _ORDERS),
    (Operation("or", 1), "getAndBitwiseOr", _ORDERS),
    (Operation("xor", 1), "getAndBitwiseXor", _ORDERS),
    (Operation("exchange", 2), "compareAndExchange", _ORDERS),
    (Operation("replace", 2), "compareAndSet", ("",)),
    (Operation("replace", 2), "weakCompareAndSet", (*_ORDERS, "Plain")),
)
OPERATIONS = {stem + order: operation for operation, stem, orders in _MODES for order in orders}
"""By the name of the access mode."""


def site_descriptor(callee: MemberRef) -> str | None:
    """The type of the call site that stands for a call, if one does."""
    if callee.owner == VAR_HANDLE and callee.name in OPERATIONS:
        return f"(L{VAR_HANDLE};{callee.descriptor[1:]}"
    return callee.descriptor if callee == LOOKUP else None
