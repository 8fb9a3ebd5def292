"""Where a method's arguments travel."""

from dataclasses import dataclass
from functools import cache

from ..runtime.java.abi import REGISTERS

INTEGER_ARGUMENTS = tuple(map(REGISTERS.index, ("rdi", "rsi", "rdx", "rcx", "r8", "r9")))
FLOAT_ARGUMENTS = tuple(range(8))


@dataclass(frozen=True)
class Argument:
    kind: str
    register: int | None
    """A general or a vector register, by the kind; None on the stack."""
    index: int
    """Among the registers of its class, or among the eight-byte slots on the stack."""


@cache
def arguments(kinds: str) -> tuple[Argument, ...]:
    used = {INTEGER_ARGUMENTS: 0, FLOAT_ARGUMENTS: 0}
    on_stack = 0
    result: list[Argument] = []
    for kind in kinds:
        registers = FLOAT_ARGUMENTS if kind in "FD" else INTEGER_ARGUMENTS
        if used[registers] < len(registers):
            result.append(Argument(kind, registers[used[registers]], used[registers]))
            used[registers] += 1
        else:
            result.append(Argument(kind, None, on_stack))
            on_stack += 1
    return tuple(result)


def stack_slots(kinds: str) -> int:
    return sum(argument.register is None for argument in arguments(kinds))


@cache
def reference_arguments(kinds: str) -> tuple[int, ...]:
    """As `ld_compile` takes them: a register's number, or 16 more than a stack slot's."""
    return tuple(
        len(REGISTERS) + argument.index if argument.register is None else argument.register
        for argument in arguments(kinds)
        if argument.kind == "L"
    )
