"""The calls of `java.lang.invoke` that no ordinary method can serve.

A call through a `MethodHandle` or a `VarHandle` has whatever type its site gives it, and
`MethodHandles.lookup` depends on its caller. So each becomes a call site, which `handle_sites`
expands into a call of our library.
"""

from enum import IntEnum
from typing import NamedTuple

from .classes import Constant, Dynamic, MemberRef, MethodHandle, MethodType

METHOD_HANDLE = "java/lang/invoke/MethodHandle"
METHOD_TYPE = "java/lang/invoke/MethodType"
VAR_HANDLE = "java/lang/invoke/VarHandle"
LOOKUP = MemberRef.parse(
    "java/lang/invoke/MethodHandles.lookup()Ljava/lang/invoke/MethodHandles$Lookup;"
)


INVOKERS = {"invoke": "callAdapted", "invokeExact": "callExact"}
"""The methods of the library's `MethodHandle`, by the calls that they serve."""
EXPANDED_BOOTSTRAPS = frozenset(
    f"java/lang/{name}"
    for name in (
        "invoke/StringConcatFactory.makeConcat",
        "invoke/StringConcatFactory.makeConcatWithConstants",
        "invoke/LambdaMetafactory.metafactory",
        "invoke/LambdaMetafactory.altMetafactory",
        "runtime/ObjectMethods.bootstrap",
        "runtime/SwitchBootstraps.typeSwitch",
        "runtime/SwitchBootstraps.enumSwitch",
    )
)
"""Those whose work `dynamic` does at compile time. Any other runs when its site is reached."""


class Level(IntEnum):
    """What an access needs of a variable handle, as the library's `VarHandle` numbers it."""

    READS = 0
    WRITES = 1
    SWAPS = 2
    ADDS = 3
    COMBINES_BITS = 4


class Operation(NamedTuple):
    """A method of the library's `VarHandle`."""

    name: str
    value_count: int
    """How many of the site's last arguments are values. Those before them say where."""
    level: Level


_ORDERS = ("", "Acquire", "Release")
_MODES = (
    (Operation("load", 0, Level.READS), "get", ("", "Opaque", "Acquire", "Volatile")),
    (Operation("store", 1, Level.WRITES), "set", ("", "Opaque", "Release")),
    (Operation("swap", 1, Level.WRITES), "set", ("Volatile",)),
    (Operation("swap", 1, Level.SWAPS), "getAndSet", _ORDERS),
    (Operation("add", 1, Level.ADDS), "getAndAdd", _ORDERS),
    (Operation("and", 1, Level.COMBINES_BITS), "getAndBitwiseAnd", _ORDERS),
    (Operation("or", 1, Level.COMBINES_BITS), "getAndBitwiseOr", _ORDERS),
    (Operation("xor", 1, Level.COMBINES_BITS), "getAndBitwiseXor", _ORDERS),
    (Operation("exchange", 2, Level.SWAPS), "compareAndExchange", _ORDERS),
    (Operation("replace", 2, Level.SWAPS), "compareAndSet", ("",)),
    (Operation("replace", 2, Level.SWAPS), "weakCompareAndSet", (*_ORDERS, "Plain")),
)
OPERATIONS = {stem + order: operation for operation, stem, orders in _MODES for order in orders}
"""By the name of the access mode."""
_POLYMORPHIC = {VAR_HANDLE: OPERATIONS, METHOD_HANDLE: INVOKERS}


def site_descriptor(callee: MemberRef) -> str | None:
    """The type of the call site that stands for a call, if one does."""
    if callee.name in _POLYMORPHIC.get(callee.owner, ()):
        return f"(L{callee.owner};{callee.descriptor[1:]}"
    return callee.descriptor if callee == LOOKUP else None


def constant_type(constant: Constant) -> str | None:
    """The type of a constant that only the library can make."""
    match constant:
        case MethodHandle():
            return f"L{METHOD_HANDLE};"
        case MethodType():
            return f"L{METHOD_TYPE};"
        case Dynamic():
            return constant.descriptor
        case _:
            return None
