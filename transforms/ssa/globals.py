"""Globals that could be constants or locals, and symbols that nothing needs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, i32
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.addresses import Address, address_of
from ...analysis.call_graph import CallGraph, Node
from ...analysis.folding import Number
from ...analysis.memory_contents import initial_value
from ...analysis.origins import Origin, Unknown
from ...analysis.program import Partition, Program
from ...dialects.interfaces import (
    ACCESS,
    FUNCTION,
    GLOBAL,
    Load,
    Store,
    constant_of,
    effects_of,
)
from ...dialects.interfaces.symbols import SymbolOffset
from ...ir import ops_of, users_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .edit.builder import Builder, builder_before
from .function_pass import is_plain_cfg
from .mem2reg import PromoteSlots, promote_slots


@dataclass(eq=False, repr=False)
class MakeConstant(Pattern):
    """Makes a constant of a global that nothing writes."""

    unwritten: set[Operation]

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op in self.unwritten and (facts := GLOBAL[type(op)]) and not facts.is_constant(op):
            facts.make_constant(op)
            rewriter.notify_op_modified(op)


@dataclass(eq=False, repr=False)
class UseEarlyStore(Pattern):
    """Replaces a load of a scalar with the one constant that the program has put there by then."""

    stored: dict[Operation, Number]
    """By load."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (number := self.stored.get(op)) is not None:
            (result,) = op.results
            rewriter.replace(op, (), [builder_before(op, rewriter).constant(number, result.type)])


@dataclass(eq=False, repr=False)
class MoveGlobalToSlot(Pattern):
    """Keeps a scalar that only one function uses, which runs once, in a slot of that function."""

    program: Program
    function: Node
    variables: set[Operation]
    """The globals that are written, and whose addresses do not escape."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op not in self.variables:
            return
        node = self.program.graph.node_of[op]
        if any(user is not self.function for _, user in node.addresses):
            return
        if (type_ := _accessed_type(node)) is None:
            return
        if (known := initial_value(self.program, Address(node.name, 0, (), None), type_)) is None:
            return
        addresses = [address for address, _ in node.addresses if address.parent is not None]
        builder = builder_before(addresses[0], rewriter)
        value = build_constant(known, type_, builder.before(builder.after_pool()))
        slot = builder.value(builder.vocabulary.slot(type_, builder.constant(1, i32)))
        builder.insert(builder.vocabulary.store(value, slot))
        for address in addresses:
            rewriter.replace(address, (), [slot])


class GlobalsPass(PatternPass):
    """Make an internal global that nothing writes a constant, and a scalar that only the entry
    point uses a local variable.

    A scalar that the entry point sets to a constant, once and before any read, is that constant.
    """

    name = "ssa-globals"
    patterns = (MakeConstant, UseEarlyStore, MoveGlobalToSlot, PromoteSlots)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if not any(map(_may_be_private_variable, op.ops)):
            return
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
        objects = program.objects_touched(writes=True)
        written = [node.op for node in variables if node.name in objects]
        if Unknown.ANYTHING not in objects:
            unwritten = [node.op for node in variables if node.name not in objects]
            apply_once([MakeConstant(set(unwritten))], unwritten)
        for function in program.graph.nodes.values():
            if not _runs_once(function, program):
                continue
            if _runs_first(function, program):
                stored: dict[Operation, Number] = {}
                apply_once([UseEarlyStore(stored)], _find_early_stores(function, program, stored))
            apply_once([MoveGlobalToSlot(program, function, set(written))], written)
            promote_slots(function.op.regions[0])


def _may_be_private_variable(op: Operation) -> bool:
    facts = GLOBAL[type(op)]
    return facts is not None and facts.is_internal(op) and not facts.is_constant(op)


class EraseDeadSymbols(Pattern):
    """Erases the symbols that no visible one leads to: all at once, as they may name each other."""

    roots = (ModuleOp,)
    edits_whole_module = False

    def rewrite(self, op: ModuleOp, rewriter: Rewriter) -> None:
        graph = CallGraph(op)
        needed = set(graph.roots)
        groups: dict[str | None, set[Node]] = defaultdict(set)
        for node in graph.nodes.values():
            if node.group is not None:
                groups[node.group].add(node)
        pending = list(needed)
        while pending:
            node = pending.pop()
            found = node.mentions.union(groups.pop(node.group, ())) - needed
            needed |= found
            pending += found
        for node in graph.nodes.values():
            if node not in needed:
                rewriter.erase(node.op)


class DeadSymbolsPass(PatternPass):
    """Remove the internal and `linkonce` functions and globals that no visible symbol leads to."""

    name = "ssa-dead-symbols"
    patterns = (EraseDeadSymbols,)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_once([EraseDeadSymbols()], [op])


def build_constant(value: Number | SymbolOffset, type_: Attribute, builder: Builder) -> SSAValue:
    if isinstance(value, SymbolOffset):
        start = builder.at_entry(builder.vocabulary.symbol_address(value.symbol))
        return builder.offset(start, value.offset)
    return builder.constant(value, type_)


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


def _find_early_stores(
    entry_point: Node, program: Program, stored: dict[Operation, Number]
) -> Iterator[Operation]:
    """Fills `stored`, and gives each load at once, since its constant may feed a later store."""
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
        if not read.isdisjoint((name, Unknown.GLOBALS, Unknown.ANYTHING)):
            continue
        if number != number or _accessed_type(node) is None:
            continue
        users = (user for address, _ in node.addresses for user in users_of(address.results[0]))
        others = [user for user in users if user is not op]
        if all(isinstance(ACCESS[type(user)], Load) for user in others):
            stored.update(dict.fromkeys(others, number))
            yield from others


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
