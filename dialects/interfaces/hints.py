"""What a function's author says of speed and size. Each is a unit attribute on a function of any
dialect, and none changes what the function does."""

from xdsl.ir import Operation

OPTIMIZE_FOR_SIZE = "ext.optimize_for_size"
"""Its code should be short, even if it is then slower."""

HOT = "ext.hot"
"""Its code should be fast, even if it is then much longer."""

INLINE_HINT = "ext.inline_hint"
"""It is worth inlining at a larger size than others."""

ONLY_DEMANDED_INLINING = "ext.only_demanded_inlining"
"""It takes in only those callees that must be inlined."""


def wants_small_code(function: Operation) -> bool:
    return OPTIMIZE_FOR_SIZE in function.attributes


def wants_fast_code(function: Operation) -> bool:
    return HOT in function.attributes and not wants_small_code(function)
