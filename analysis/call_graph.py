"""A module's symbols: who calls each function, and who else names a function or a global."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from xdsl.ir import Operation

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
from .cfg import ops_in, ops_under
from .symbol_names import names_in, names_on


@dataclass(eq=False)
class Node:
    """A function or a global."""

    name: str
    op: Operation
    is_internal: bool
    group: str | None = None
    ops: list[Operation] = field(default_factory=list)
    """All that are inside it."""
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
        return FUNCTION[type(self.op)] is not None and bool(self.ops)

    @cached_property
    def is_final_function(self) -> bool:
        """A function whose body here is the one that runs."""
        facts = FUNCTION[type(self.op)]
        return facts is not None and facts.is_final(self.op)


class CallGraph:
    """A snapshot of the symbols that stand directly in `module`."""

    def __init__(self, module: Operation) -> None:
        self.nodes: dict[str, Node] = {}
        self.node_of: dict[Operation, Node] = {}
        self.roots: set[Node] = set()
        """The symbols that are needed whatever the others do."""
        others = [module]
        for op in (op for region in module.regions for op in ops_in(region)):
            if (facts := FUNCTION[type(op)] or GLOBAL[type(op)]) is None:
                others += op.walk()
            else:
                node = Node(facts.name(op), op, facts.is_internal(op), facts.group(op))
                self.nodes[node.name] = self.node_of[op] = node
                if not facts.is_discardable(op):
                    self.roots.add(node)
        for op in others:
            self._note_names(names_on(op), self.roots)
        for node in self.nodes.values():
            self._scan(node)

    def _scan(self, node: Node) -> None:
        self._note_names(names_on(node.op), node.mentions)
        if (facts := GLOBAL[type(node.op)]) is not None:
            self._note_names(facts.referenced_symbols(node.op), node.mentions)
        node.ops = ops_under(node.op)
        for op in node.ops:
            cls = type(op)
            if OPERATOR[cls] or CONSTANT[cls] or ACCESS[cls] or OFFSET[cls] or SLOT[cls]:
                if op.attributes:
                    self._note_names(names_in(op.attributes.values()), node.mentions)
                continue
            names, named = names_on(op), None
            if (call := CALL[cls]) is not None:
                named = self.nodes.get(call.callee(op) or "")
                node.calls.append((op, named))
                if named is not None:
                    named.callers.append((op, node))
            elif (address := SYMBOL_ADDRESS[cls]) is not None:
                if (named := self.nodes.get(address(op))) is not None:
                    named.addresses.append((op, node))
            if named is not None:
                node.mentions.add(named)
                if named.name in names:
                    names.remove(named.name)
            if names:
                self._note_names(names, node.mentions)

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
