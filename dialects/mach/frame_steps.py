"""What an instruction does to the stack frame, in words that suit every CPU."""

from typing import NamedTuple


class Sum(NamedTuple):
    """`result = base + amount`, where a missing base is zero."""

    result: str
    base: str | None
    amount: int


class RegisterSum(NamedTuple):
    """`result = base + sign * addend`"""

    result: str
    base: str
    addend: str
    sign: int = 1


class Store(NamedTuple):
    """A register is written to `base + offset`."""

    register: str
    base: str
    offset: int


FrameStep = Sum | RegisterSum | Store
