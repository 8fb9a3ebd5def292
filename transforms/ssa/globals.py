"""Globals that could be constants or locals, and symbols that nothing needs."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Attribute, SSAValue
from xdsl.passes import ModulePass

from ...analysis.aliasing import Address, address_of
from ...analysis.call_graph import CallGraph, Node
from ...analysis.pointers import Origin, Unknown
from ...analysis.program import Partition, Program
from ...dialects.interfaces import (
    ACCESS,
    FUNCTION,
    GLOBAL,
    Inexpressible,
    Load,
    Store,
    constant_of,
    effects_of,
)
from ...dialects.interfaces.symbols import SymbolOffset
from ...ir import ops_of, users_of
from .edit.builder import Builder
from .edit.ops import erase, replace
from .function_pass import is_plain_cfg
from .mem2reg import promote_slots


@dataclass(frozen=True)
class GlobalsPass(ModulePass):
    """Make an internal global that nothing writes a constant, and a scalar that only the entry
    point uses a local variable.

    A scalar that the entry point sets to a constant, once and before any read, is that constant.
    """

    name = "ssa-globals"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        program = Program(op)
        variables = [
            node
            for node in program.graph.nodes.values()
            if (facts := GLOBAL[type(node.op)]) is not None
            and not facts.is_constant(node.op)
            and not program.pointers.escapes(node.name)
        ]
        if not variables:
            return
        written = program.objects_touched(writes=True)
        for node in variables:
            if node.name not in written and Unknown.ANYTHING not in written:
                GLOBAL[type(node.op)].make_constant(node.op)  # pyright: ignore[reportOptionalMemberAccess]
        for function in program.graph.nodes.values():
            if _runs_once(function, program):
                if _runs_first(function, program):
                    _fold_early_stores(function, program)
                _localise([node for node in variables if node.name in written], function, program)


@dataclass(frozen=True)
class DeadSymbolsPass(ModulePass):
    """Remove the internal functions and globals that no visible symbol leads to."""

    name = "ssa-dead-symbols"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        remove_dead_symbols(CallGraph(op))


def remove_dead_symbols(graph: CallGraph) -> None:
    needed = set(graph.roots)
    pending = list(needed)
    while pending:
        found = pending.pop().mentions - needed
        needed |= found
        pending += found
    for node in graph.nodes.values():
        if node not in needed:
            erase(node.op)


def initial_value(
    program: Program, address: Address, type_: Attribute, builder: Builder
) -> SSAValue | None:
    """What a load finds in a global that nothing has written, if that is known."""
    node = program.graph.nodes.get(address.base) if isinstance(address.base, str) else None
    if node is None or address.terms or (facts := GLOBAL[type(node.op)]) is None:
        return None
    value = facts.initial_value(node.op, address.constant, type_)
    if isinstance(value, SymbolOffset):
        start = builder.at_entry(builder.vocabulary.symbol_address(value.symbol))
        return builder.offset(start, value.offset)
    return None if value is None else builder.constant(value, type_)


def _runs_once(node: Node, program: Program) -> bool:
    facts = FUNCTION[type(node.op)]
    if facts is None or not node.is_final_function or not facts.is_entry_point(node.op):
        return False
    if node.callers or node.addresses or node.is_named_otherwise or not is_plain_cfg(node.op):
        return False
    # Code that we cannot see could call it again.
    called = (callee for each in program.graph.nodes.values() for _, callee in each.calls)
    return all(callee is not None and program.is_understood(callee) for callee in called)


def _runs_first(entry_point: Node, program: Program) -> bool:
    """Any other function with unknown callers could be a constructor, or be called by one."""
    others = (node for node in program.graph.nodes.values() if node is not entry_point)
    return not any(node.has_body and node.has_unknown_callers for node in others)


def _fold_early_stores(entry_point: Node, program: Program) -> None:
    read: set[Origin | Partition] = set()
    for op in ops_of(entry_point.op.regions[0].blocks[0]):
        if op.parent is None:
            continue
        if effects_of(op).reads:
            read |= program.footprint(op).reads
        if not isinstance(access := ACCESS[type(op)], Store):
            continue
        name, value = address_of(op.operands[access.address]).base, op.operands[access.value]
        number = constant_of(value)
        if number is None or not isinstance(name, str) or program.pointers.escapes(name):
            continue
        node = program.graph.nodes[name]
        if not read.isdisjoint((name, Unknown.GLOBALS, Unknown.ANYTHING)) or not _accessed_type(
            node
        ):
            continue
        others = [
            (u, f) for each, f in node.addresses for u in users_of(each.results[0]) if u is not op
        ]
        if all(isinstance(ACCESS[type(user)], Load) for user, _ in others) and number == number:
            for load, function in others:
                replace(load, (Builder(function.op.regions[0]).constant(number, value.type),))


def _localise(variables: list[Node], function: Node, program: Program) -> None:
    region = function.op.regions[0]
    builder = Builder(region)
    for node in variables:
        if any(user is not function for _, user in node.addresses):
            continue
        if (type_ := _accessed_type(node)) is None:
            continue
        with suppress(Inexpressible):
            builder.before(builder.after_pool())
            value = initial_value(program, Address(node.name, 0, (), None), type_, builder)
            if value is None:
                continue
            slot = builder.value(builder.vocabulary.slot(type_, builder.constant(1, i32)))
            builder.insert(builder.vocabulary.store(value, slot))
            for op, _ in node.addresses:
                replace(op, (slot,))
    promote_slots(region)


def _accessed_type(node: Node) -> Attribute | None:
    """The one type at which a global is loaded and stored, if that is all that is done with it."""
    types: set[Attribute] = set()
    for op, _ in node.addresses:
        for user in users_of(op.results[0]):
            access = ACCESS[type(user)]
            if not isinstance(access, Load | Store) or effects_of(user).observable:
                return None
            value = user.operands[access.value] if isinstance(access, Store) else user.results[0]
            types.add(value.type)
    return types.pop() if len(types) == 1 else None
