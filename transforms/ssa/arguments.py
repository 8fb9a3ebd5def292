"""What crosses the calls of a function whose callers are all known."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from ...analysis.call_graph import CallGraph, Node
from ...analysis.pointers import arguments_of
from ...analysis.program import Program
from ...dialects.interfaces import (
    CALL,
    EXIT,
    FUNCTION,
    SYMBOL_ADDRESS,
    Exit,
    Inexpressible,
    constant_of,
)
from ...ir import is_unused, operands_of, terminator_of
from .edit.builder import Builder
from .edit.edges import keep_parameters
from .edit.ops import erase, erase_if_dead, insert_before, replace, replace_uses
from .function_pass import is_plain_cfg


@dataclass(frozen=True)
class ArgumentsPass(ModulePass):
    """Pass constants through calls, and drop what crosses a call for nothing.

    A parameter that always gets one constant or symbol becomes that, and so does a result. Unused
    parameters and results of internal functions go, as do unused calls of functions without
    effects. A call through a function's address becomes a direct call.
    """

    name = "ssa-arguments"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _simplify_calls(Program(op))
        components = CallGraph(op).components
        functions = [node for each in components for node in each if _are_calls_known(node)]
        for node in reversed(functions):
            with suppress(Inexpressible):
                _pass_constants(node)
        for node in functions:
            with suppress(Inexpressible):
                _return_constants(node)
            _shrink_signature(node)


def _simplify_calls(program: Program) -> None:
    for node in program.graph.nodes.values():
        for op, _ in reversed(node.calls):
            call = CALL[type(op)]
            if call is None or op.parent is None or op.next_op is None:
                continue
            if is_unused(op) and program.effects(op).removable:
                operands = operands_of(op)
                erase(op)
                erase_if_dead(operands)
            elif (name := _symbol(call.pointer(op))) in program.graph.nodes and name is not None:
                callee = program.graph.nodes[name]
                fits = arguments_of(op, callee) is not None and _returns_match(op, callee)
                if fits and call.can_rebuild(op):
                    _rebuild(op, name, list(range(len(call.arguments(op)))), True)


def _symbol(value: SSAValue | None) -> str | None:
    if type(value) is OpResult and (name := SYMBOL_ADDRESS[type(value.op)]) is not None:
        return name(value.op)
    return None


def _returns_match(call: Operation, callee: Node) -> bool:
    facts = FUNCTION[type(callee.op)]
    types = None if facts is None else facts.result_types(callee.op)
    return types is not None and list(types) == list(call.result_types)


def _are_calls_known(node: Node) -> bool:
    return (
        not node.has_unknown_callers
        and bool(node.callers)
        and is_plain_cfg(node.op)
        and all(
            arguments_of(call, node) is not None and _returns_match(call, node)
            for call, _ in node.callers
        )
    )


def _fixed(values: list[SSAValue], builder: Builder) -> SSAValue | None:
    """The constant or symbol that all of `values` are, made anew in the builder's function."""
    if not values:
        return None
    if (name := _symbol(values[0])) is not None:
        same = all(_symbol(value) == name for value in values)
        return builder.at_entry(builder.vocabulary.symbol_address(name)) if same else None
    number = constant_of(values[0])
    if (
        number is None
        or number != number
        or any(repr(constant_of(v)) != repr(number) for v in values)
    ):
        return None
    return builder.constant(number, values[0].type)


def _pass_constants(node: Node) -> None:
    builder = Builder(node.op.regions[0])
    columns = zip(*(arguments_of(call, node) or () for call, _ in node.callers), strict=True)
    for parameter, column in zip(node.op.regions[0].blocks[0].args, columns, strict=True):
        values = [value for value in column if value is not parameter]
        if parameter.first_use is not None and (fixed := _fixed(values, builder)) is not None:
            replace_uses(parameter, fixed)


def _returns(node: Node) -> list[Operation]:
    ends = map(terminator_of, node.op.regions[0].blocks)
    return [op for op in ends if EXIT[type(op)] is Exit.RETURN]


def _return_constants(node: Node) -> None:
    columns = [
        list(column) for column in zip(*(operands_of(op) for op in _returns(node)), strict=True)
    ]
    for index, column in enumerate(columns):
        if constant_of(column[0]) is None:
            continue
        builders: dict[Operation, Builder] = {}
        for call, caller in node.callers:
            if caller.op not in builders:
                builders[caller.op] = Builder(caller.op.regions[0])
            if (fixed := _fixed(column, builders[caller.op])) is None:
                break
            replace_uses(call.results[index], fixed)


def _shrink_signature(node: Node) -> None:
    facts = FUNCTION[type(node.op)]
    assert facts is not None
    entry, calls = node.op.regions[0].blocks[0], [call for call, _ in node.callers]
    kept = [parameter.index for parameter in entry.args if parameter.first_use is not None]
    keep_results = not calls[0].results or not all(map(is_unused, calls))
    if len(kept) == len(entry.args) and keep_results:
        return
    if not all((call := CALL[type(op)]) and call.can_rebuild(op) for op in calls):
        return
    for call in calls:
        _rebuild(call, node.name, kept, keep_results)
    facts.update_signature(node.op, kept, keep_results)
    keep_parameters(entry, kept)
    for op in () if keep_results else _returns(node):
        op.operands = ()


def _rebuild(op: Operation, callee: str, kept: list[int], keep_results: bool) -> None:
    call = CALL[type(op)]
    assert call is not None
    new = call.rebuilt(op, callee, kept, keep_results)
    insert_before(new, op)
    if keep_results:
        replace(op, new.results)
    else:
        erase(op)
