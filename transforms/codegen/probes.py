"""Growing a frame without leaping over the guard region at the end of the stack."""

from xdsl.dialects.builtin import i64
from xdsl.ir import Block, SSAValue

from ...dialects import mach
from ...dialects.ext import abi
from ...dialects.mach.machine import probe_interval
from .addresses import Address
from .conditions import Condition
from .selector import Destination, Selector

_MOST_UNROLLED = 4
_MOST_UNROLLED_BY_GUARD = 256
"""Only a variable that the prologue makes can lie next to a stack protector's word."""


def is_probed_in_loop(selector: Selector, size: int) -> bool:
    """Whether a variable of a fixed size would take too many of the prologue's probes."""
    interval = probe_interval(selector.function)
    if interval is None or abi.CALLS_SETJMP in selector.function.attributes:
        return False  # `ext-demote` counts on such a variable's fixed place.
    return size > interval * (_MOST_UNROLLED_BY_GUARD if selector.frame.guard else _MOST_UNROLLED)


def grow_frame(selector: Selector, size: SSAValue) -> None:
    """Lower the stack pointer, and if the function asks for it, touch each page on the way."""
    interval = probe_interval(selector.function)
    if interval is None:
        selector.lower_stack(size)
        return
    test, step, rest = Block(arg_types=[selector.class_of(i64)]), Block(), Block()
    (left,) = test.args
    selector.jump(Destination(test, [size]))
    selector.enter(test)
    _touch(selector)
    selector.branch(Condition("ugt", left, interval), Destination(step), Destination(rest))
    selector.enter(step)
    selector.lower_stack(selector.integer(interval))
    selector.jump(Destination(test, [selector.displaced(left, -interval)]))
    selector.enter(rest)
    selector.lower_stack(left)
    _touch(selector)


def _touch(selector: Selector) -> None:
    flags = [mach.VOLATILE]
    top = selector.emit(mach.COPY, selector.class_of(i64), selector.stack_pointer, flags=flags)
    selector.load(i64, Address(top), flags=flags)
