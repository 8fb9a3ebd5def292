"""A module's symbols: who calls each function, and who else names a function or a global."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Attribute, BlockArgument, Operation

from ..dialects.interfaces import (
    ACCESS,
    CALL,
    CONSTANT,
    FUNCTION,
    GLOBAL,
    OFFSET,
    OPERATOR,
    SLOT,
    SYMBOL_ADDRESS,
)
from ..ir import ops_under, type_of
from .cfg import ops_in
from .kept import kept
from .symbol_names import names_in, names_on

SUMMARY = "ssa.summary"
"""On a symbol: all that may be known of its dealings with the others, as `summary` reads it."""
SHARED = "ssa.shared"
"""On a symbol: the module is one part of a larger one, in which anything may name it."""


class Contents(NamedTuple):
    """What one function or global holds, with other symbols by their names."""

    ops: list[Operation]
    calls: list[tuple[Operation, str | None]]
    addresses: list[tuple[Operation, str]]
    slots: list[Operation]


def contents_of(symbol: Operation) -> Contents:
    return kept(_contents, symbol)


def _contents(symbol: Operation) -> Contents:
    found = Contents(ops_under(symbol), [], [], [])
    passed_over: set[type] = set()
    for op in found.ops:
        if type(op) in passed_over:
            continue
        if (call := CALL[cls := type(op)]) is not None:
            found.calls.append((op, call.callee(op)))
        elif (address := SYMBOL_ADDRESS[cls]) is not None:
            found.addresses.append((op, address(op)))
        elif SLOT[cls]:
            found.slots.append(op)
        else:
            passed_over.add(cls)
    return found


def _other_names(symbol: Operation) -> list[str]:
    """Those that it holds other than as a callee or an address."""
    contents, names = contents_of(symbol), names_on(symbol)
    if (facts := GLOBAL[type(symbol)]) is not None:
        names += facts.referenced_symbols(symbol)
    for op, name in (*contents.calls, *contents.addresses):
        names += _names_beside(name, op)
    plain: set[type] = set()
    """The classes met so far whose properties and types name nothing."""
    attributes: list[Attribute] = []
    for op in contents.ops:
        if (cls := type(op)) not in plain:
            if CALL[cls] or SYMBOL_ADDRESS[cls]:
                continue
            if OPERATOR[cls] or CONSTANT[cls] or ACCESS[cls] or OFFSET[cls] or SLOT[cls]:
                plain.add(cls)
            else:
                attributes += op.properties.values()
                if op.results:
                    attributes += map(type_of, op.results)
        if op.attributes:
            attributes += op.attributes.values()
    return names + names_in(attributes)


def _names_beside(name: str | None, op: Operation) -> list[str]:
    names = names_on(op)
    if name in names:
        names.remove(name)
    return names


class _Linkage(NamedTuple):
    name: str
    is_internal: bool
    group: str | None
    is_discardable: bool
    is_final_function: bool
    is_opaque: bool


def _linkage(symbol: Operation) -> _Linkage:
    function = FUNCTION[type(symbol)]
    facts = function or GLOBAL[type(symbol)]
    assert facts is not None
    is_opaque = SUMMARY in symbol.attributes or SHARED in symbol.attributes
    return _Linkage(
        facts.name(symbol),
        facts.is_internal(symbol),
        facts.group(symbol),
        facts.is_discardable(symbol),
        function is not None and function.is_final(symbol) and not is_opaque,
        is_opaque,
    )


@dataclass(eq=False)
class Node:
    """A function or a global."""

    name: str
    op: Operation
    is_internal: bool
    group: str | None = None
    is_final_function: bool = False
    """A function whose body here is the one that runs, and that has no summary in its place."""
    ops: Sequence[Operation] = ()
    """All that are inside it."""
    slots: Sequence[Operation] = ()
    calls: list[tuple[Operation, Node | None]] = field(default_factory=list)
    """Its calls, each with the callee if that is known."""
    callers: list[tuple[Operation, Node]] = field(default_factory=list)
    """The direct calls of it, each with the function around it."""
    addresses: list[tuple[Operation, Node]] = field(default_factory=list)
    """The ops that give its address, each with the symbol around it."""
    mentions: set[Node] = field(default_factory=set)
    """The symbols that it names in any way."""
    is_named_otherwise: bool = False
    """Something other than a call or an address op names it: an initialiser, say."""
    is_recursive: bool = False
    """It is on a cycle of direct calls. Set by `CallGraph.components`."""

    @property
    def has_unknown_callers(self) -> bool:
        return not self.is_internal or self.is_named_otherwise or bool(self.addresses)

    @property
    def has_body(self) -> bool:
        """A function with a body here, though a linker may put another in its place."""
        regions = self.op.regions if FUNCTION[type(self.op)] is not None else ()
        return bool(regions) and regions[0].first_block is not None

    @property
    def parameters(self) -> tuple[BlockArgument, ...]:
        """Of a function with a body."""
        entry = self.op.regions[0].first_block
        assert entry is not None
        return entry.args

    @cached_property
    def passes_by_value(self) -> bool:
        """It is a final function, and each parameter is exactly the argument at its position."""
        facts = FUNCTION[type(self.op)]
        return self.is_final_function and facts is not None and facts.passes_by_value(self.op)


class CallGraph:
    """A snapshot of the symbols that stand directly in `module`.

    Given a function, it holds that alone: anything may call it, and what it names is unknown.
    Without `scan`, its nodes say nothing of each other, or of their ops, until that is called.
    """

    def __init__(self, module: Operation, *, scan: bool = True) -> None:
        self.nodes: dict[str, Node] = {}
        self.node_of: dict[Operation, Node] = {}
        self.roots: set[Node] = set()
        """The symbols that are needed whatever the others do."""
        if (facts := FUNCTION[type(module)]) is not None:
            self._add(Node(facts.name(module), module, is_internal=False), is_root=True)
        else:
            self._add_symbols(module)
        self._has_ops = self._has_names = False
        if scan:
            self.scan()

    def scan(self) -> None:
        if self._has_names:
            return
        for node in self.nodes.values():  # Both at once, while its ops are in the CPU's cache.
            if not self._has_ops:
                self._scan(node)
            self._note_names(kept(_other_names, node.op), node.mentions)
        self._has_ops = self._has_names = True

    def scan_ops(self) -> None:
        """The cheaper half of `scan`: calls, addresses and slots, but no names given otherwise."""
        for node in () if self._has_ops else self.nodes.values():
            self._scan(node)
        self._has_ops = True

    def _add(self, node: Node, *, is_root: bool) -> None:
        self.nodes[node.name] = self.node_of[node.op] = node
        if is_root:
            self.roots.add(node)

    def _add_symbols(self, module: Operation) -> None:
        others = [module]
        for op in (op for region in module.regions for op in ops_in(region)):
            if FUNCTION[type(op)] is None and GLOBAL[type(op)] is None:
                others += op.walk()
            else:
                name, is_internal, group, is_discardable, is_final, is_opaque = kept(_linkage, op)
                node = Node(name, op, is_internal, group, is_final, is_named_otherwise=is_opaque)
                self._add(node, is_root=not is_discardable)
        for op in others:
            self._note_names(names_on(op), self.roots)

    def _scan(self, node: Node) -> None:
        contents = contents_of(node.op)
        node.ops, node.slots = contents.ops, contents.slots
        for op, name in contents.calls:
            node.calls.append((op, callee := self.nodes.get(name or "")))
            if callee is not None:
                callee.callers.append((op, node))
                node.mentions.add(callee)
        for op, name in contents.addresses:
            if (named := self.nodes.get(name)) is not None:
                named.addresses.append((op, node))
                node.mentions.add(named)

    def _note_names(self, names: Iterable[str], mentions: set[Node]) -> None:
        for name in names:
            if (node := self.nodes.get(name)) is not None:
                node.is_named_otherwise = True
                mentions.add(node)

    @cached_property
    def components(self) -> list[list[Node]]:
        """The functions that call each other, by Tarjan's algorithm: callees before callers.

        One that a linker may replace stands alone, since no call is known to reach its body.
        """
        components: list[list[Node]] = []
        low: dict[Node, int] = {}
        open_nodes: list[Node] = []
        for root in self.nodes.values():
            if root in low or not root.has_body:
                continue
            low[root] = 0
            open_nodes.append(root)
            stack = [(root, 0, iter(root.calls))]
            while stack:
                node, position, calls = stack[-1]
                for _, callee in calls:
                    if callee is None or not callee.is_final_function:
                        continue
                    if callee not in low:
                        low[callee] = len(open_nodes)
                        stack.append((callee, len(open_nodes), iter(callee.calls)))
                        open_nodes.append(callee)
                        break
                    low[node] = min(low[node], low[callee])
                    node.is_recursive |= callee is node
                else:
                    stack.pop()
                    if low[node] < position:
                        low[stack[-1][0]] = min(low[stack[-1][0]], low[node])
                        continue
                    components.append(open_nodes[position:])
                    del open_nodes[position:]
                    for member in components[-1]:
                        low[member] = len(self.nodes)
                        member.is_recursive |= len(components[-1]) > 1
        return components
