"""The lowered method's blocks and variables: the callbacks for a method, a graph and variables.

A token becomes nothing. An address becomes its object and an index, so that a pointer into an
object is formed only where it is used, and the collector never meets one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, Block, BlockArgument, Operation, Region, SSAValue

from ....analysis.frequency import block_frequencies
from ....dialects import hir
from ....frontends.java.classes import MemberRef
from ....ir import links
from ....runtime.java import abi
from ...graph import Edge, Graph, Node

_COLD = 0.002
"""Runs for each call of the method, below which short code matters more than fast code."""


@dataclass(frozen=True)
class Interior:
    """What stands for a `!hir.address`."""

    holder: SSAValue | None
    """None for a static field."""
    index: SSAValue | int = 0


def lowered_type(type_: Attribute) -> Attribute:
    return hir.MANAGED if type(type_) in (hir.RefType, hir.BaseType) else type_


def method_symbol(method: str) -> str:
    ref = MemberRef.parse(method)
    return abi.method_symbol(ref.owner, ref.name, ref.descriptor)


class Skeleton:
    def __init__(self, optimize: bool) -> None:
        self.optimize = optimize
        self.blocks: dict[Block, Block] = {}
        """Where each node's code starts, unless it runs on from its one predecessor's."""
        self.values: dict[SSAValue, SSAValue] = {}
        self.addresses: dict[SSAValue, Interior] = {}
        self.merges: set[Block] = set()
        """The nodes with several edges in."""
        self.main_line: list[Block] = []
        self.out_of_line: list[Block] = []
        self.constants: list[Operation] = []
        """What goes at the start of the entry block."""
        self._entered: set[Node] = set()

    def start_method(self, function: hir.FuncOp, graph: Graph) -> None:
        self.function = function

    def is_cold(self, block: Block) -> bool:
        if not self.optimize or ".<clinit>(" in self.function.method:
            return True
        return self._frequencies[block] < _COLD

    @cached_property
    def _frequencies(self) -> dict[Block, float]:
        return block_frequencies(self.function.body)

    def add_node(self, node: Node) -> None:
        if node.block is not None:
            self.blocks[node.block] = Block()

    def add_edge(self, edge: Edge) -> None:
        if edge.target in self._entered and edge.target.block is not None:
            self.merges.add(edge.target.block)
        self._entered.add(edge.target)

    def define_variable(self, node: Node, variable: BlockArgument) -> None:
        block = self.blocks[variable.block]
        if variable.type == hir.ADDRESS:
            holder, index = (block.insert_arg(t, len(block.args)) for t in (hir.MANAGED, i64))
            self.addresses[variable] = Interior(holder, index)
        elif type(variable.type) is not hir.TokenType:
            self.values[variable] = block.insert_arg(lowered_type(variable.type), len(block.args))

    def finish_method(self) -> hir.FuncOp:
        entry, body = self.main_line[0], Region([*self.main_line, *self.out_of_line])
        first = entry.first_op
        assert first is not None
        for op in self.constants:
            if op.results[0].first_use is not None:
                links.link_before(op, first)
        outputs = [lowered_type(type_) for type_ in self.function.function_type.outputs]
        lowered = hir.FuncOp.of(method_symbol(self.function.method), entry.arg_types, outputs, body)
        lowered.location = self.function.location
        return lowered


def without_tokens(values: Iterable[SSAValue]) -> Sequence[SSAValue]:
    return [value for value in values if type(value.type) is not hir.TokenType]
