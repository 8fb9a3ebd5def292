"""The graph that Java's code selector walks and `-t dot` draws, in which exceptions are edges.

It is a view of a region through the op interfaces, so it serves any dialect. A node is a block of
the region, except for the exit node, which no code reaches.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum

from xdsl.ir import Block, Region

from ..analysis import cfg
from ..dialects import interfaces
from ..dialects.interfaces import EXIT, Exit
from .ssa.edit.edges import erase_blocks
from .ssa.simplify_cfg import bypass_empty_blocks


class NodeKind(Enum):
    BLOCK = "block"
    DISPATCH = "dispatch"
    """Where a thrown exception looks for its handler."""
    EXIT = "exit"


class EdgeKind(Enum):
    UNCONDITIONAL = "unconditional"
    TRUE = "true"
    """Also a switch's case."""
    FALSE = "false"
    """Also a switch's default."""
    DISPATCH = "dispatch"
    """Into a dispatch node."""
    CATCH = "catch"
    """From a dispatch node to a block."""


_BRANCHES = {
    interfaces.EdgeKind.UNCONDITIONAL: EdgeKind.UNCONDITIONAL,
    interfaces.EdgeKind.TRUE: EdgeKind.TRUE,
    interfaces.EdgeKind.CASE: EdgeKind.TRUE,
    interfaces.EdgeKind.FALSE: EdgeKind.FALSE,
    interfaces.EdgeKind.DEFAULT: EdgeKind.FALSE,
}


@dataclass(eq=False, repr=False)
class Node:
    kind: NodeKind
    block: Block | None
    incoming: list[Edge] = field(default_factory=lambda: [])
    outgoing: list[Edge] = field(default_factory=lambda: [])


@dataclass(frozen=True, eq=False)
class Edge:
    source: Node
    target: Node
    position: int
    """Among the edges out of its source."""

    @property
    def kind(self) -> EdgeKind:
        if self.target.kind is NodeKind.DISPATCH:
            return EdgeKind.DISPATCH
        if self.target.kind is NodeKind.EXIT or self.source.block is None:
            return EdgeKind.UNCONDITIONAL
        if self.source.kind is NodeKind.DISPATCH:
            return EdgeKind.CATCH
        return _BRANCHES[cfg.Edge(cfg.terminator_of(self.source.block), self.position).kind]


def _exit_of(block: Block) -> Exit | None:
    return EXIT[type(block.last_op)]


class Graph:
    """The nodes that the entry reaches, as they were when this was made.

    The translator makes one return node and one unwind node at most. Passes that copy code may
    make more.
    """

    def __init__(self, region: Region) -> None:
        self._cfg = blocks = cfg.CFG(region)
        thrown_to = {
            edge.target
            for block in blocks.blocks
            for edge in cfg.edges_from(block)
            if edge.kind is interfaces.EdgeKind.EXCEPTION
        }
        self.nodes = {
            block: Node(NodeKind.DISPATCH if block in thrown_to else NodeKind.BLOCK, block)
            for block in blocks.blocks
        }
        self.entry = self.nodes[blocks.entry]
        self.exit = Node(NodeKind.EXIT, None)
        self.returns = [n for block, n in self.nodes.items() if _exit_of(block) is Exit.RETURN]
        self.unwinds = [n for block, n in self.nodes.items() if _exit_of(block) is Exit.THROW]
        for block, node in self.nodes.items():
            for successor in cfg.successors(block):
                self._connect(node, self.nodes[successor])
        for node in (*self.returns, *self.unwinds):
            self._connect(node, self.exit)

    @staticmethod
    def _connect(source: Node, target: Node) -> None:
        edge = Edge(source, target, len(source.outgoing))
        source.outgoing.append(edge)
        target.incoming.append(edge)

    def reverse_postorder(self) -> list[Node]:
        """Each node after all that dominate it. The exit node is last, as in `preorder`."""
        return [*self.nodes.values(), self.exit]

    def postorder(self) -> list[Node]:
        return self.reverse_postorder()[::-1]

    def preorder(self) -> list[Node]:
        nodes = self.reverse_postorder()
        return [*(nodes[number] for number in self._cfg.preorder), self.exit]


def remove_unreachable_nodes(region: Region) -> None:
    erase_blocks(cfg.CFG(region).unreachable())


def remove_empty_nodes(region: Region) -> None:
    """Bypass the blocks that hold only a jump, but for the entry and dispatch nodes."""
    bypass_empty_blocks(list(region.blocks))
