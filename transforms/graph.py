"""The graph of HIR's passes, LIR's and the code selector, in which exceptions are edges.

It is the region's kept `analysis.cfg.CFG`, and holds no edges of its own: a node is a block, but
for the exit, and its kind and its edges are read through the op interfaces when first asked for.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from xdsl.ir import Block, Region

from ..analysis import cfg
from ..analysis.kept import cfg_of
from ..dialects import interfaces
from ..dialects.interfaces import EXIT, Exit
from .ssa.edit.edges import pruned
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


def node_kind(block: Block) -> NodeKind:
    is_thrown_to = any(not edge.can_split for edge in cfg.edges_into(block))
    return NodeKind.DISPATCH if is_thrown_to else NodeKind.BLOCK


def edge_kind(edge: cfg.Edge) -> EdgeKind:
    """For a pass that is changing the graph, and so has no `Graph` that is up to date."""
    return _kind_between(node_kind(edge.source), node_kind(edge.target), edge)


def _kind_between(source: NodeKind, target: NodeKind, edge: cfg.Edge) -> EdgeKind:
    if target is NodeKind.DISPATCH:
        return EdgeKind.DISPATCH
    return EdgeKind.CATCH if source is NodeKind.DISPATCH else _BRANCHES[edge.kind]


@dataclass(eq=False, repr=False)
class Node:
    graph: Graph
    block: Block | None

    @cached_property
    def kind(self) -> NodeKind:
        return NodeKind.EXIT if self.block is None else node_kind(self.block)

    @cached_property
    def outgoing(self) -> list[Edge]:
        if self.block is None:
            return []
        if _exit_of(self.block) in (Exit.RETURN, Exit.THROW):
            return [Edge(self, self.graph.exit, 0)]
        nodes, targets = self.graph.nodes, cfg.successors(self.block)
        return [Edge(self, nodes[target], position) for position, target in enumerate(targets)]

    @property
    def incoming(self) -> list[Edge]:
        return self.graph.edges_by_target[self]


@dataclass(frozen=True, eq=False)
class Edge:
    source: Node
    target: Node
    position: int
    """Among the edges out of its source."""

    @property
    def kind(self) -> EdgeKind:
        if self.source.block is None or self.target.block is None:
            return EdgeKind.UNCONDITIONAL
        branch = cfg.Edge(cfg.terminator_of(self.source.block), self.position)
        return _kind_between(self.source.kind, self.target.kind, branch)


def _exit_of(block: Block) -> Exit | None:
    return EXIT[type(block.last_op)]


class Graph:
    """The nodes that the entry reaches. It serves until an edge changes.

    The translator makes one return node and one unwind node at most. Passes that copy code may
    make more.
    """

    def __init__(self, region: Region) -> None:
        self.cfg = cfg_of(region)
        """Dominators and loops hang on this, and last from pass to pass as it does."""

    @property
    def blocks(self) -> list[Block]:
        """Those of the nodes, in reverse postorder."""
        return self.cfg.blocks

    @cached_property
    def nodes(self) -> dict[Block, Node]:
        return {block: Node(self, block) for block in self.blocks}

    @property
    def entry(self) -> Node:
        return self.nodes[self.cfg.entry]

    @cached_property
    def exit(self) -> Node:
        return Node(self, None)

    @cached_property
    def returns(self) -> list[Node]:
        return [self.nodes[block] for block in self.blocks_that(Exit.RETURN)]

    @cached_property
    def unwinds(self) -> list[Node]:
        return [self.nodes[block] for block in self.blocks_that(Exit.THROW)]

    def blocks_that(self, leave: Exit) -> list[Block]:
        return [block for block in self.blocks if _exit_of(block) is leave]

    @cached_property
    def edges_by_target(self) -> dict[Node, list[Edge]]:
        edges: dict[Node, list[Edge]] = {node: [] for node in self.reverse_postorder()}
        for node in self.nodes.values():
            for edge in node.outgoing:
                edges[edge.target].append(edge)
        return edges

    def reverse_postorder(self) -> list[Node]:
        """Each node after all that dominate it. The exit node is last, as in `preorder`."""
        return [*self.nodes.values(), self.exit]

    def postorder(self) -> list[Node]:
        return self.reverse_postorder()[::-1]

    def preorder(self) -> list[Node]:
        nodes = self.reverse_postorder()
        return [*(nodes[number] for number in self.cfg.preorder), self.exit]


def remove_unreachable_nodes(region: Region) -> Graph:
    """Gives the graph of what is left."""
    graph = Graph(region)
    pruned(graph.cfg)
    return graph


def remove_empty_nodes(region: Region) -> None:
    """Bypass the blocks that hold only a jump, but for the entry and dispatch nodes."""
    bypass_empty_blocks(list(region.blocks))
