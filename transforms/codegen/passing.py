"""How values pass between functions, by a target's `CallingConvention`.

A `long double` is two words, which reach any other kind of register through memory. A struct is a
value only as the result of a function.
"""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, VectorType, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import mach
from ...dialects.ext import abi
from ...dialects.ext.abi import Extension, Passing
from ...dialects.ext.layout import size_of
from ...dialects.mach import Reg
from ...dialects.mach.calling import WORD, Argument, Assignment, LongDoubles
from .addresses import Address
from .selection import is_float, type_name
from .selector import Selector


def is_in_float_bank(kind: Attribute) -> bool:
    return is_float(kind) or type(kind) is VectorType


def _is_plain_word(kind: Attribute, passing: Passing) -> bool:
    """Most arguments are, and on every CPU such ones take the integer registers in order."""
    return passing is abi.PLAIN and type(kind) in (IntegerType, llvm.LLVMPointerType)


def assign(
    selector: Selector, kinds: Sequence[Attribute], passings: Sequence[Passing], fixed: int
) -> Assignment:
    registers = selector.convention.integers
    if len(kinds) <= len(registers) and all(map(_is_plain_word, kinds, passings)):
        for kind in kinds:
            selector.class_of(kind)
        return Assignment([*map(selector.register_for, kinds, registers)], len(kinds))
    arguments: list[Argument] = []
    index = 0
    while index < len(kinds):
        kind, passing = kinds[index], passings[index]
        selector.class_of(kind)
        parts = passing.parts
        alignment = size_of(kind) if type(kind) is VectorType else passing.alignment
        arguments.append(
            Argument(
                size_of(kind) if passing.byval is None else passing.byval,
                is_in_float_bank(kind),
                parts,
                alignment=WORD if passing.sret is not None else alignment,
                in_memory=passing.byval is not None,
                is_result_pointer=passing.sret is not None,
                is_variadic=index >= fixed,
                is_long_double=passing.is_long_double and parts == 2,
            )
        )
        index += parts
    assignment = selector.convention.assign(arguments)
    assignment.places = [
        selector.register_for(kind, place) if isinstance(place, str) else place
        for kind, place in zip(kinds, assignment.places, strict=True)
    ]
    return assignment


def result_registers(selector: Selector, kinds: Sequence[Attribute]) -> list[str]:
    if not kinds:
        return []
    for kind in kinds:
        selector.class_of(kind)
    registers = selector.convention.assign_results([is_in_float_bank(kind) for kind in kinds])
    if registers is None:
        raise Error(f"{selector.target} cannot return {len(kinds)} such values in registers")
    return list(map(selector.register_for, kinds, registers))


def is_misplaced(selector: Selector, kind: Attribute, register: str) -> bool:
    return is_float(kind) and register in selector.convention.integers


def take(selector: Selector, register: str, kind: Attribute) -> SSAValue:
    misplaced = is_misplaced(selector, kind, register)
    return selector.emit(mach.COPY, selector.class_of(i64 if misplaced else kind), Reg(register))


def as_received(
    selector: Selector, register: SSAValue, kind: Attribute, passing: Passing, is_ours: bool
) -> SSAValue:
    """Code from this back end keeps the promises about high bits, unless asked to extend."""
    if type(kind) is not IntegerType or kind.width.data == 64:
        return register
    if is_ours and passing.extension is None:
        return register
    return selector.received(register, kind, passing)


def as_sent(selector: Selector, value: SSAValue, passing: Passing) -> SSAValue:
    if passing.extension is None or type(value.type) is not IntegerType:
        return selector.fresh(value)
    signed = passing.extension is Extension.SIGN and type_name(value.type) != "i1"
    if selector.constant(value) is None:
        return selector.extended(value, signed)
    with selector.unshared():
        return selector.extended(value, signed)


def stored(selector: Selector, words: Sequence[SSAValue | None]) -> Address:
    for index, word in enumerate(words):
        if word is not None:
            selector.store(i64, word, selector.frame.scratch() + index * WORD)
    return selector.frame.scratch()


def loaded(selector: Selector) -> list[SSAValue]:
    return [selector.load(i64, selector.frame.scratch() + offset) for offset in (0, WORD)]


def long_double_result(selector: Selector, result: SSAValue) -> None:
    """It is one number, or on x86-64 a complex one."""
    words: list[SSAValue] = []
    while len(words) < len(part_types(result.type)):
        selector.receive_long_double(selector.frame.scratch())
        words += loaded(selector)
    selector.parts[result] = words


def returns_long_double(selector: Selector, op: Operation) -> bool:
    is_special = selector.convention.long_doubles is not LongDoubles.AS_INTEGERS
    return is_special and abi.result_passing(op).is_long_double


def parts_of(selector: Selector, value: SSAValue) -> Sequence[SSAValue | None]:
    """The fields of a flat struct, with None for one that is undefined."""
    kind = value.type
    if type(kind) is not llvm.LLVMStructType:
        return [value]
    inserted: dict[int, SSAValue] = {}
    while type(op := value.owner) is llvm.InsertValueOp:
        inserted.setdefault(op.position.get_values()[0], op.value)
        value = op.container
    if type(op) is llvm.UndefOp:
        rest = [None] * len(kind.types)
    elif (rest := selector.parts.get(value)) is None:
        raise Error(f"this use of a {kind} is not supported; ext-legalize removes it")
    return [inserted.get(index, part) for index, part in enumerate(rest)]


def paired(
    values: Sequence[SSAValue], passings: Sequence[Passing], places: Sequence[str | int]
) -> tuple[list[tuple[SSAValue, Passing, str | int]], dict[str, Sequence[SSAValue]]]:
    """The values that have a place each; and by register, the two that share one."""
    every = zip(values, passings, places, strict=True)
    if len(set(places)) == len(places):
        return [*every], {}
    pairs = {
        place: values[index : index + 2]
        for index, place in enumerate(places[:-1])
        if place == places[index + 1] and isinstance(place, str)
    }
    return [each for each in every if each[2] not in pairs], pairs


def part_types(kind: Attribute) -> Sequence[Attribute]:
    return kind.types.data if type(kind) is llvm.LLVMStructType else [kind]
