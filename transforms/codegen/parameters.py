"""Selection of the callee's side of a call: parameters and returns."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ...dialects import ext, mach
from ...dialects.ext import abi
from ...dialects.ext.abi import Passing
from ...dialects.ext.build import PTR
from ...dialects.ext.layout import size_of
from ...dialects.mach import Reg
from ...ir import operands_of
from .passing import (
    as_received,
    as_sent,
    assign,
    is_misplaced,
    loaded,
    paired,
    part_types,
    parts_of,
    result_registers,
    returns_long_double,
    stored,
    take,
)
from .protector import check_guard
from .selection import selects, type_name
from .selector import BYTES_16, Selector


def receive_parameters(selector: Selector, passings: Sequence[Passing], is_local: bool) -> None:
    """At the entry, give each parameter a register."""
    parameters = selector.cfg.entry.args
    kinds = [parameter.type for parameter in parameters]
    selector.parameters = assign(selector, kinds, passings, len(kinds))
    arrivals, pairs = paired(parameters, passings, selector.parameters.places)
    wholes = {name: take(selector, name, BYTES_16) for name in pairs}
    copies = {
        parameter: take(selector, place, parameter.type)
        for parameter, passing, place in arrivals
        if isinstance(place, str) and (parameter.first_use or passing.sret is not None)
    }
    if selector.has_op(ext.VaStartOp):
        selector.save_variadic_registers()
    for name, pair in pairs.items():
        selector.store(BYTES_16, wholes[name], selector.frame.scratch())
        for parameter, register in zip(pair, loaded(selector), strict=True):
            selector.bind(parameter, register)
    for parameter, passing, place in arrivals:
        kind = parameter.type
        if isinstance(place, int):
            if parameter.first_use:
                selector.bind(parameter, _from_stack(selector, kind, passing, place))
        elif (register := copies.get(parameter)) is not None:
            if is_misplaced(selector, kind, place):
                register = selector.reinterpret(register, kind, to_float=True)
            selector.bind(parameter, as_received(selector, register, kind, passing, is_local))
            if passing.sret is not None and selector.convention.returns_result_pointer:
                selector.result_pointer = register


def _from_stack(selector: Selector, kind: Attribute, passing: Passing, offset: int) -> SSAValue:
    if passing.byval is not None:
        return selector.pointer(selector.frame.incoming(offset, passing.byval))
    register = selector.load(kind, selector.frame.incoming(offset, size_of(kind)))
    return selector.narrow(register, kind) if type_name(kind) == "i1" else register


@selects(llvm.ReturnOp)
def select_return(selector: Selector, op: Operation) -> None:
    if selector.has_left:
        selector.has_left = False
        return
    check_guard(selector)
    values = [part for value in operands_of(op) for part in parts_of(selector, value)]
    kinds = [part for value in operands_of(op) for part in part_types(value.type)]
    if returns_long_double(selector, selector.function):
        # The first part of a complex number ends on top of x87's stack.
        pairs = reversed([values[at : at + 2] for at in range(0, len(values), 2)])
        names = [x for pair in pairs for x in selector.send_long_double(stored(selector, pair))]
        selector.add(mach.RETURN, *map(mach.implicit, names))
        return
    if selector.result_pointer is not None and not values:
        values, kinds = [selector.result_pointer], [PTR]
    passing = abi.result_passing(selector.function)
    sent = {
        name: as_sent(selector, value, passing)
        for name, value in zip(result_registers(selector, kinds), values, strict=True)
        if value is not None
    }
    for name, register in sent.items():
        selector.add(mach.COPY, Reg(name), register)
    selector.add(mach.RETURN, *map(mach.implicit, sent))
