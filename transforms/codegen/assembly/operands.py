"""Where each operand of inline assembly lies.

Its registers are chosen here, as a call's are, so the allocator sees only copies and clobbers.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from xdsl.dialects import llvm
from xdsl.dialects.builtin import VectorType
from xdsl.ir import SSAValue

from ....analysis.addresses import address_of
from ....diagnostics import Error
from ....dialects import ext
from ....dialects.ext.assembly import LABEL, gives_result
from ....dialects.mach import Symbol
from ..passing import is_in_float_bank
from ..selection import width, wrap
from ..selector import Selector
from .syntax import AssemblySyntax

_LETTER = re.compile(r"\{[^}]*\}|\d+|\^..|@3...|.")
_FLAG = "{@cc"
_ANY_NUMBER, _ANY_SYMBOL = ("i", "n", "X"), ("i", "s", "X", "S", "^Ws")


class Place(Enum):
    REGISTER = auto()
    MEMORY = auto()
    """Its register holds the address."""
    CONSTANT = auto()
    LABEL = auto()


@dataclass(eq=False)
class Operand:
    place: Place
    value: SSAValue | None = None
    choices: Sequence[str] = ()
    register: str = ""
    constant: int | Symbol = 0
    offset: int = 0
    """Of memory, from the address in the register."""
    is_output: bool = False
    """Whether the code writes its register."""
    is_early: bool = False
    is_spilled: bool = False
    """It must be in memory, and came as a value."""
    tied_to: Operand | None = None
    condition: str | None = None


def read_operands(selector: Selector, syntax: AssemblySyntax, op: ext.AssemblyOp) -> list[Operand]:
    arguments, results = iter(op.args), iter(op.results)
    operands: list[Operand] = []
    for constraint in op.listed:
        if constraint == LABEL:
            operands.append(Operand(Place.LABEL))
        elif gives_result(constraint):
            operands.append(_output(syntax, constraint, next(results)))
        elif constraint[0] != "~":
            operands.append(_input(selector, syntax, constraint, next(arguments), operands))
    return operands


def _letters(constraint: str) -> list[str]:
    letters = _LETTER.findall(constraint.lstrip("=*&"))
    return [*letters, *"imr"] if "g" in letters else letters


def _refusal(constraint: str, value: SSAValue) -> Error:
    return Error(f"the constraint '{constraint}' is not supported on this {value.type}")


def _choices(syntax: AssemblySyntax, letters: Sequence[str], value: SSAValue) -> list[str]:
    """The registers that the letters allow, with those that suit the value's type first."""
    found: list[str] = []
    for letter in letters:
        if letter[0] == "{" and (named := syntax.named(letter[1:-1])) is not None:
            found.append(named)
        elif letter[0] == "{" and letter[1:-1] in syntax.stack_pointers:
            found.append(syntax.stack_pointers[0])
        elif letter == "X":
            found += [*syntax.registers["r"], *syntax.floats]
        else:
            found += syntax.registers.get(letter, ())
    suited = [each for each in found if (each in syntax.floats) == is_in_float_bank(value.type)]
    return suited or ([] if type(value.type) is VectorType else found)


def _output(syntax: AssemblySyntax, constraint: str, value: SSAValue) -> Operand:
    letters, condition = _letters(constraint), None
    if letters and letters[0].startswith(_FLAG):
        letters, condition = ["r"], letters[0][len(_FLAG) : -1]
    if not (choices := _choices(syntax, letters, value)):
        raise _refusal(constraint, value)
    is_early = "&" in constraint
    return Operand(
        Place.REGISTER, value, choices, is_output=True, is_early=is_early, condition=condition
    )


def _input(
    selector: Selector,
    syntax: AssemblySyntax,
    constraint: str,
    value: SSAValue,
    earlier: Sequence[Operand],
) -> Operand:
    letters = _letters(constraint)
    takes_memory = any(letter in (*syntax.memory_letters, "X") for letter in letters)
    if "*" in constraint or letters == ["p"]:
        if not takes_memory and letters != ["p"]:
            raise _refusal(constraint, value)
        return _in_memory(syntax, value)
    if (constant := _constant(selector, syntax, letters, value)) is not None:
        return Operand(Place.CONSTANT, value, constant=constant)
    for number in map(int, filter(str.isdecimal, letters)):
        if number >= len(earlier) or not earlier[number].is_output:
            raise Error(f"the constraint '{constraint}' names no output in a register")
        return Operand(Place.REGISTER, value, tied_to=earlier[number])
    if choices := _choices(syntax, letters, value):
        return Operand(Place.REGISTER, value, choices)
    if takes_memory:
        return Operand(Place.MEMORY, value, syntax.registers["r"], is_spilled=True)
    if any(letter in (*syntax.immediates, *_ANY_NUMBER, *_ANY_SYMBOL) for letter in letters):
        raise Error(f"the operand for the constraint '{constraint}' is not a constant that fits")
    raise _refusal(constraint, value)


def _in_memory(syntax: AssemblySyntax, pointer: SSAValue) -> Operand:
    """Neighbours share a base, since a statement may have more of them than there are registers."""
    address, choices = address_of(pointer), syntax.registers["r"]
    if isinstance(address.base, str) or address.base.type != pointer.type or address.terms:
        return Operand(Place.MEMORY, pointer, choices)
    if address.constant not in syntax.displacements:
        return Operand(Place.MEMORY, pointer, choices)
    return Operand(Place.MEMORY, address.base, choices, offset=address.constant)


def _constant(
    selector: Selector, syntax: AssemblySyntax, letters: Sequence[str], value: SSAValue
) -> int | Symbol | None:
    if (number := selector.constant(value)) is not None:
        tests = [syntax.immediates[each] for each in letters if each in syntax.immediates]
        if any(each in _ANY_NUMBER for each in letters) or any(fits(number) for fits in tests):
            return number
        unsigned = wrap(number, width(value), signed=False)
        return unsigned if any(fits(unsigned) for fits in tests) else None
    # Our code is position-independent, so a symbol is an immediate only where nothing else will do.
    if not set(letters) & set(_ANY_SYMBOL) or set(letters) & set(syntax.registers):
        return None
    if isinstance(value.owner, llvm.PtrToIntOp):
        (value,) = value.owner.operands
    if not isinstance(value.type, llvm.LLVMPointerType):
        return None
    address = address_of(value)
    if isinstance(address.base, str) and not address.terms:
        return Symbol(address.base, address.constant)
    return None


def choose_registers(operands: Sequence[Operand], clobbered: Sequence[str]) -> None:
    """Those with the fewest choices go first. An input shares with an output only if it must."""
    tied = {each.tied_to for each in operands}
    read: dict[str, Operand] = {}
    written: dict[str, Operand] = {}

    def is_two_sided(operand: Operand) -> bool:
        return operand.is_early or operand in tied

    def is_free(name: str, operand: Operand) -> bool:
        if operand.is_output:
            return name not in written and not (name in read and is_two_sided(operand))
        if name in read:
            return (read[name].value, read[name].is_spilled) == (operand.value, operand.is_spilled)
        return name not in written or not is_two_sided(written[name])

    def reluctance(name: str, operand: Operand) -> int:
        if name in read and not operand.is_output:
            return 0
        return 2 if name in read or name in written else 1

    for operand in sorted((x for x in operands if x.choices), key=lambda x: len(x.choices)):
        free = [x for x in operand.choices if x not in clobbered and is_free(x, operand)]
        if not free and len(operand.choices) == 1 and not operand.is_output:
            # LLVM lets a named input be clobbered, or be overwritten early.
            free = [name for name in operand.choices if name not in read]
        if not free:
            raise Error("this inline assembly asks for more registers than there are")
        operand.register = min(free, key=lambda name: reluctance(name, operand))
        (written if operand.is_output else read)[operand.register] = operand
    for operand in operands:
        if operand.tied_to is not None:
            operand.register = operand.tied_to.register
