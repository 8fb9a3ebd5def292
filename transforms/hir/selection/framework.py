"""The code selector: it walks a method, and a code generator's callbacks build the result.

The walk has four levels, each with an interface of its own: the method, its graph, its variables
and each block's instructions. It leaves the HIR as it was.
"""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from xdsl.ir import BlockArgument, Operation

from ....dialects import hir
from ....ir import ops_of
from ...graph import Edge, Graph, Node

Code = TypeVar("Code", covariant=True)


class MethodCallbacks(Protocol[Code]):
    def start_method(self, function: hir.FuncOp, graph: Graph) -> None: ...

    def finish_method(self) -> Code: ...


class GraphCallbacks(Protocol):
    """They hear of every node, the exit included, and then of every edge."""

    def add_node(self, node: Node) -> None: ...

    def add_edge(self, edge: Edge) -> None: ...


class VariableCallbacks(Protocol):
    def define_variable(self, node: Node, variable: BlockArgument) -> None:
        """A parameter of the method, or a value that the edges into `node` merge."""
        ...


class InstructionCallbacks(Protocol):
    """Nodes come in reverse postorder, so a value is defined before it is used."""

    def start_node(self, node: Node) -> None: ...

    def select(self, op: Operation) -> None: ...


@dataclass(frozen=True)
class CodeGenerator(Generic[Code]):
    method: MethodCallbacks[Code]
    graph: GraphCallbacks
    variables: VariableCallbacks
    instructions: InstructionCallbacks


def select_code(function: hir.FuncOp, generator: CodeGenerator[Code]) -> Code:
    graph = Graph(function.body)
    generator.method.start_method(function, graph)
    nodes = graph.reverse_postorder()
    for node in nodes:
        generator.graph.add_node(node)
    for node in nodes:
        for edge in node.outgoing:
            generator.graph.add_edge(edge)
    for block, node in graph.nodes.items():
        for variable in block.args:
            generator.variables.define_variable(node, variable)
    for block, node in graph.nodes.items():
        generator.instructions.start_node(node)
        for op in ops_of(block):
            generator.instructions.select(op)
    return generator.method.finish_method()
