"""What crosses the calls of a function whose callers are all known."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, OpResult, SSAValue

from ...analysis.call_graph import CallGraph, Node
from ...analysis.folding import Number
from ...analysis.pointers import arguments_of
from ...analysis.program import Program
from ...dialects.interfaces import (
    CALL,
    EXIT,
    FUNCTION,
    SYMBOL_ADDRESS,
    Exit,
    constant_of,
)
from ...ir import is_unused, operands_of, terminator_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .edit.builder import Builder, builder_before
from .edit.edges import keep_parameters
from .function_pass import is_plain_cfg


class _OnCall(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return CALL[op_class] is not None


@dataclass(eq=False, repr=False)
class EraseUnusedCall(_OnCall):
    """Erases a call of a function without effects, if nothing uses its results."""

    program: Program

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op.next_op is not None and is_unused(op) and self.program.effects(op).removable:
            operands = operands_of(op)
            rewriter.erase(op)
            rewriter.erase_if_dead(operands)


@dataclass(eq=False, repr=False)
class CallDirectly(_OnCall):
    """Replaces a call through a function's address with a call by its name."""

    graph: CallGraph

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        call = CALL[type(op)]
        assert call is not None
        callee = self.graph.nodes.get(_symbol(call.pointer(op)) or "")
        if callee is None or op.next_op is None:
            return
        if _matches(op, callee) and call.can_rebuild(op):
            _rebuild(op, callee, range(len(call.arguments(op))), rewriter, keep_results=True)


@dataclass(eq=False, repr=False)
class UseConstantParameters(Pattern):
    """Replaces a parameter with the constant or the symbol that every call passes for it."""

    functions: Mapping[Operation, Node]
    """Those whose calls are all known."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (node := self.functions.get(op)) is None or _is_outdated(node):
            return
        body = op.regions[0]
        builder = Builder(body)
        columns = zip(*(arguments_of(call, node) or () for call, _ in node.callers), strict=True)
        constants = {
            parameter: _remade([value for value in column if value is not parameter], builder)
            for parameter, column in zip(body.blocks[0].args, columns, strict=True)
            if parameter.first_use is not None
        }
        for parameter, constant in constants.items():
            if constant is not None:
                rewriter.replace_all_uses_with(parameter, constant)


@dataclass(eq=False, repr=False)
class UseReturnedConstant(_OnCall):
    """Replaces a call's result with the constant that its callee always returns."""

    returns: Mapping[Operation, Sequence[Operation]]
    """For each call, the ops that return from its callee."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        columns = zip(*map(operands_of, self.returns.get(op, ())), strict=True)
        constants = {
            result: builder_before(op, rewriter).constant(number, result.type)
            for result, column in zip(op.results, columns, strict=False)  # It may never return.
            if result.first_use is not None and (number := _common_number(column)) is not None
        }
        for result, constant in constants.items():
            rewriter.replace_all_uses_with(result, constant)


@dataclass(eq=False, repr=False)
class ShrinkSignature(Pattern):
    """Drops the parameters that a function does not use, and results that no caller does."""

    functions: Mapping[Operation, Node]
    """Those whose calls are all known."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        node, facts = self.functions.get(op), FUNCTION[type(op)]
        if node is None or facts is None or _is_outdated(node):
            return
        entry, calls = op.regions[0].blocks[0], [call for call, _ in node.callers]
        kept = [parameter.index for parameter in entry.args if parameter.first_use is not None]
        keep_results = not calls[0].results or not all(map(is_unused, calls))
        if len(kept) == len(entry.args) and keep_results:
            return
        if not all((call := CALL[type(each)]) and call.can_rebuild(each) for each in calls):
            return
        for each in calls:
            _rebuild(each, node, kept, rewriter, keep_results)
        facts.update_signature(op, kept, keep_results)
        keep_parameters(entry, kept)
        rewriter.notify_op_modified(op)
        if not keep_results:
            for each in _returns(node):
                each.operands = ()
                rewriter.notify_op_modified(each)


class ArgumentsPass(PatternPass):
    """Pass constants through calls, and drop what crosses a call for nothing.

    A parameter that always gets one constant or symbol becomes that, and so does a result. Unused
    parameters and results of internal functions go, as do unused calls of functions without
    effects. A call through a function's address becomes a direct call.
    """

    name = "ssa-arguments"
    patterns = (
        EraseUnusedCall,
        CallDirectly,
        UseConstantParameters,
        UseReturnedConstant,
        ShrinkSignature,
    )

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        calls = [call for node in program.graph.nodes.values() for call, _ in reversed(node.calls)]
        apply_once([EraseUnusedCall(program), CallDirectly(program.graph)], calls)

        callees_first = [node for component in CallGraph(op).components for node in component]
        functions = {node.op: node for node in callees_first if _are_calls_known(node)}
        apply_once([UseConstantParameters(functions)], reversed(functions))
        returns: dict[Operation, list[Operation]] = {}
        for node in functions.values():
            returns.update(dict.fromkeys((call for call, _ in node.callers), _returns(node)))
        apply_once([UseReturnedConstant(returns)], returns)
        apply_once([ShrinkSignature(functions)], functions)


def _symbol(value: SSAValue | None) -> str | None:
    if type(value) is OpResult and (name := SYMBOL_ADDRESS[type(value.op)]) is not None:
        return name(value.op)
    return None


def _matches(call: Operation, callee: Node) -> bool:
    """The two agree on the types that go in and come out."""
    facts = FUNCTION[type(callee.op)]
    if facts is None or arguments_of(call, callee) is None:
        return False
    types = facts.result_types(callee.op)
    return types is not None and list(types) == list(call.result_types)


def _are_calls_known(node: Node) -> bool:
    return (
        not node.has_unknown_callers
        and bool(node.callers)
        and is_plain_cfg(node.op)
        and all(_matches(call, node) for call, _ in node.callers)
    )


def _is_outdated(node: Node) -> bool:
    """One of its calls has been replaced, perhaps by a call that the graph does not list."""
    return any(call.parent is None for call, _ in node.callers)


def _returns(node: Node) -> list[Operation]:
    ends = map(terminator_of, node.op.regions[0].blocks)
    return [op for op in ends if EXIT[type(op)] is Exit.RETURN]


def _common_number(values: Sequence[SSAValue]) -> Number | None:
    number = constant_of(values[0])
    if number is None or number != number:
        return None
    return number if all(repr(constant_of(each)) == repr(number) for each in values) else None


def _remade(values: Sequence[SSAValue], builder: Builder) -> SSAValue | None:
    """The constant or symbol that all of `values` are, made anew in the builder's function."""
    if not values:
        return None
    if (name := _symbol(values[0])) is not None:
        same = all(_symbol(value) == name for value in values)
        return builder.at_entry(builder.vocabulary.symbol_address(name)) if same else None
    number = _common_number(values)
    return None if number is None else builder.constant(number, values[0].type)


def _rebuild(
    op: Operation, callee: Node, kept: Sequence[int], rewriter: Rewriter, keep_results: bool
) -> None:
    call = CALL[type(op)]
    assert call is not None
    new = call.rebuilt(op, callee.name, kept, keep_results)
    rewriter.replace(op, new, new.results if keep_results else [None] * len(op.results))
