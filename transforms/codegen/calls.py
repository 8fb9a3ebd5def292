"""Selection of calls, and of the structs that they return."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, SymbolRefAttr, f64, i64
from xdsl.ir import Attribute, Operation, SSAValue

from ...diagnostics import Error
from ...dialects import ext, mach
from ...dialects.ext import abi
from ...dialects.ext.abi import Passing
from ...dialects.ext.layout import size_of
from ...dialects.mach import Clobbers, Field, FrameSlot, Reg, Symbol
from ...dialects.mach.calling import STACK_ALIGNMENT, CallingConvention
from ...ir import operands_of, type_of
from ..ext.frame_escapes import may_leave_by
from .addresses import Address
from .casts import select_undefined
from .copies import copy_bytes
from .passing import (
    as_received,
    as_sent,
    assign,
    is_misplaced,
    long_double_result,
    paired,
    part_types,
    parts_of,
    result_registers,
    returns_long_double,
    stored,
    take,
)
from .protector import check_guard
from .selection import When, selects
from .selector import BYTES_16, Selector
from .tail_calls import tail_call_obstacle


@dataclass(slots=True)
class Call:
    """A call whose arguments are in place."""

    callee: Symbol | SSAValue | Reg
    registers: Sequence[str]
    """Those that hold arguments."""
    stack_size: int
    result_types: Sequence[Attribute]
    result_registers: Sequence[str]
    convention: CallingConvention

    def fields(self, *, returns: bool = True) -> list[Field]:
        """Those of a `mach.call` or a `mach.invoke`; without `returns`, of a `mach.tail_call`."""
        if not returns:
            return [self.callee, *map(mach.implicit, self.registers)]
        inputs, outputs = tuple(self.registers), tuple(self.result_registers)
        return [self.callee, *_implicit_fields(self.convention.clobbers, inputs, outputs)]


@lru_cache(maxsize=1024)
def _implicit_fields(
    clobbers: str, inputs: tuple[str, ...], outputs: tuple[str, ...]
) -> tuple[Field, ...]:
    return Clobbers(clobbers), *map(mach.implicit, inputs), *map(mach.implicit_def, outputs)


def prepare_call(
    selector: Selector,
    callee: str | SSAValue,
    values: Sequence[SSAValue],
    result_types: Sequence[Attribute] = (),
    passings: Sequence[Passing] | None = None,
    fixed: int | None = None,
    *,
    is_tail: bool = False,
) -> Call:
    """Put source values where the callee expects them. A variadic one has `fixed` named."""
    passings = passings or [abi.PLAIN] * len(values)
    kinds = [*map(type_of, values)]
    assignment = assign(selector, kinds, passings, len(values) if fixed is None else fixed)
    target = Symbol(callee) if isinstance(callee, str) else selector.reg(callee)
    departures, pairs = paired(values, passings, assignment.places)
    stacked = [(value, passing, at) for value, passing, at in departures if isinstance(at, int)]
    if is_tail:
        _over_parameters(selector, stacked)
    else:
        for value, passing, offset in stacked:
            _to_stack(selector, value, passing, partial(selector.frame.outgoing, offset))
    for name, pair in pairs.items():
        selector.add(mach.COPY, Reg(name), selector.load(BYTES_16, stored(selector, pair)))
    # Constants come last, so that each can be made in the register that passes it.
    registers = list(pairs)
    departures.sort(key=lambda departure: selector.is_made_at_each_use(departure[0]))
    for value, passing, place in departures:
        if isinstance(place, str):
            register = as_sent(selector, value, passing)
            if is_misplaced(selector, kind := type_of(value), place):
                register = selector.reinterpret(register, kind, to_float=False)
            selector.add(mach.COPY, Reg(place, mach.DEF), register)
            registers.append(place)
    if fixed is not None:
        registers += selector.variadic_registers(assignment)
    if is_tail and not isinstance(target, Symbol):
        selector.add(mach.COPY, Reg(selector.tail_call_register), target)
        target = Reg(selector.tail_call_register)
    selector.listing.note_call()
    results = result_registers(selector, result_types)
    return Call(
        target, registers, assignment.stack_size, result_types, results, selector.convention
    )


def _to_stack(
    selector: Selector,
    value: SSAValue,
    passing: Passing,
    place: Callable[[int], Address],
    **options: Any,
) -> None:
    """`place` gives the address for an argument of some size."""
    kind = value.type
    if type(kind) is IntegerType and (passing.extension or selector.convention.extends_integers):
        value, kind = as_sent(selector, value, passing), i64
    if passing.byval is not None:
        copy_bytes(selector, place(passing.byval), selector.address(value), passing.byval)
    else:
        value = selector.fresh(value) if selector.constant(value) else value
        selector.store(kind, value, place(size_of(kind)), **options)


def _over_parameters(selector: Selector, stacked: Sequence[tuple[SSAValue, Passing, int]]) -> None:
    """The stack arguments of a tail call take the place of the function's own parameters.

    Scalar parameters were loaded at the entry. A struct may still lie there, so goes by a copy.
    """
    frame, entry = selector.frame, selector.cfg.entry
    own = zip(
        entry.args, selector.parameters.places, abi.argument_passing(selector.function), strict=True
    )
    in_place = {(value, passing, offset) for value, offset, passing in own}
    moved = [each for each in stacked if each not in in_place]
    copies: list[tuple[Address, int, int]] = []
    for value, passing, offset in moved:
        if (size := passing.byval) is not None:
            copies.append((Address(frame.new_slot(FrameSlot(size, STACK_ALIGNMENT))), offset, size))
            copy_bytes(selector, copies[-1][0], selector.address(value), size)
    for copy, offset, size in copies:
        copy_bytes(selector, frame.incoming(offset, size), copy, size)
    for value, passing, offset in moved:
        if passing.byval is None:
            place = partial(frame.incoming, offset)
            _to_stack(selector, value, passing, place, flags=[mach.VOLATILE])


def call_results(selector: Selector, call: Call, passing: Passing = abi.PLAIN) -> list[SSAValue]:
    """Right after a call, or on its first edge: a register for each part of its result."""
    kinds = call.result_types
    copies = [
        take(selector, name, kind) for name, kind in zip(call.result_registers, kinds, strict=True)
    ]
    is_ours = isinstance(call.callee, Symbol) and call.callee.name in selector.unit.local
    return [
        as_received(selector, register, kind, passing, is_ours)
        for register, kind in zip(copies, kinds, strict=True)
    ]


Transfer = Callable[[Call], object]
"""Adds the instruction that makes a call, and goes on where it returns."""


@selects(llvm.CallOp)
def select_call(selector: Selector, op: llvm.CallOp) -> SSAValue | None:
    convention = cast(llvm.CallingConventionAttr, op.properties["CConv"]).convention.data
    if convention not in ("ccc", "fastcc"):
        raise Error(f"the calling convention {convention} is not supported")
    return select_call_of(
        selector, op, list(operands_of(op)), lambda call: selector.add(mach.CALL, *call.fields())
    )


def select_call_of(
    selector: Selector, op: llvm.CallOp | ext.InvokeOp, values: list[SSAValue], transfer: Transfer
) -> SSAValue | None:
    """`values` are the arguments, after the callee's address if it has no symbol."""
    symbol = op.properties.get("callee")
    callee = symbol.root_reference.data if type(symbol) is SymbolRefAttr else values.pop(0)
    signature = cast("llvm.LLVMFunctionType | None", op.properties.get("var_callee_type"))
    fixed = len(signature.inputs) if signature is not None and signature.is_variadic else None
    passings = abi.argument_passing(op)
    if _is_tail_call(selector, op, values, fixed):
        check_guard(selector)
        call = prepare_call(selector, callee, values, (), passings, fixed, is_tail=True)
        selector.add(mach.TAIL_CALL, *call.fields(returns=False))
        selector.has_left = True
        return None
    stated = [each.alignment for each in passings if each.byval is not None]
    if stated and max(stated) > STACK_ALIGNMENT:
        with _aligned_stack(selector, max(stated)):
            return _call(selector, op, callee, values, passings, fixed, transfer)
    return _call(selector, op, callee, values, passings, fixed, transfer)


@contextmanager
def _aligned_stack(selector: Selector, alignment: int) -> Iterator[None]:
    """The arguments of a call start at the stack pointer, so that is lowered around it."""
    selector.frame.dynamic_base()
    stack, flags = selector.stack_pointer, [mach.VOLATILE]
    saved = selector.emit(mach.COPY, selector.class_of(i64), stack, flags=flags)
    selector.add(mach.COPY, stack, selector.aligned(saved, alignment), flags=flags)
    with selector.unshared():
        yield
    selector.add(mach.COPY, stack, saved, flags=flags)


def _call(
    selector: Selector,
    op: Operation,
    callee: str | SSAValue,
    values: Sequence[SSAValue],
    passings: Sequence[Passing],
    fixed: int | None,
    transfer: Transfer,
) -> SSAValue | None:
    result = next(iter(op.results), None)
    if result is not None and returns_long_double(selector, op):
        transfer(prepare_call(selector, callee, values, [f64], passings, fixed))
        return long_double_result(selector, result)
    if result is None or result.first_use is None:
        transfer(prepare_call(selector, callee, values, (), passings, fixed))
        return None
    call = prepare_call(selector, callee, values, part_types(result.type), passings, fixed)
    transfer(call)
    registers = call_results(selector, call, abi.result_passing(op))
    if type(result.type) is llvm.LLVMStructType:
        selector.parts[result] = registers
        return None
    return registers[0] if registers else None


def _is_tail_call(
    selector: Selector, op: Operation, values: Sequence[SSAValue], fixed: int | None
) -> bool:
    if abi.is_must_tail(op):
        if (obstacle := tail_call_obstacle(selector, op, values, fixed)) is not None:
            raise Error(f"this 'musttail' call cannot be a jump: {obstacle}")
        return True
    may_jump = selector.optimize and selector.makes_tail_calls
    if not may_jump or type(op.next_op) is not llvm.ReturnOp:
        return False
    return (
        may_leave_by(op, selector.frame_escapes)
        and all(each.byval is None for each in abi.argument_passing(op))
        and tail_call_obstacle(selector, op, values, fixed) is None
    )


@selects(llvm.InsertValueOp, when=When.IN_ORDER)
def select_insertion(selector: Selector, op: Operation) -> None:
    """`parts_of` looks through it."""


@selects(llvm.ExtractValueOp)
def select_extraction(selector: Selector, op: llvm.ExtractValueOp) -> SSAValue:
    if type(op.container.type) is not llvm.LLVMStructType:
        selector.class_of(op.container.type)
    part = parts_of(selector, op.container)[op.position.get_values()[0]]
    return select_undefined(selector, op) if part is None else selector.reg(part)
