"""The graph that HIR and LIR share, and the code selector's walk over it."""

from lowerdeck.checkers.ssa import verify
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.transforms.graph import (
    EdgeKind,
    Graph,
    NodeKind,
    remove_empty_nodes,
    remove_unreachable_nodes,
)
from lowerdeck.transforms.hir.selection import CodeGenerator, select_code
from support.java import default_jdk

METHOD = """
hir.func @"A.f(ZI)I"(%flag: i1, %x: i32) -> i32 {
  llvm.cond_br %flag, ^call, ^empty(%x : i32)
^call:
  hir.call "A.g()V" : () -> () to ^after else ^dispatch at 0
^after:
  llvm.br ^return(%x : i32)
^empty(%y: i32):
  llvm.br ^return(%y : i32)
^dispatch:
  %e = hir.exception
  hir.dispatch %e catch "java/lang/Error" ^return(%x : i32) else ^unwind
^unreachable:
  llvm.br ^call
^return(%result: i32):
  llvm.return %result : i32
^unwind:
  hir.unwind
}
"""


def parsed():
    module = parse_mlir(new_context(), METHOD.encode(), "graph.mlir")
    return module, module.body.block.first_op


def name(node):
    return "exit" if node.block is None else node.block.name_hint or "entry"


def test_an_edge_has_the_kind_that_its_ends_give_it():
    graph = Graph(parsed()[1].body)
    edges = (edge for node in graph.preorder() for edge in node.outgoing)
    assert {f"{name(e.source)} {name(e.target)}": e.kind.value for e in edges} == {
        "entry call": "true",
        "entry empty": "false",
        "call after": "unconditional",
        "call dispatch": "dispatch",
        "after return": "unconditional",
        "empty return": "unconditional",
        "dispatch return": "catch",
        "dispatch unwind": "dispatch",
        "return exit": "unconditional",
        "unwind exit": "unconditional",
    }
    assert [*map(name, graph.returns + graph.unwinds)] == ["return", "unwind"]


def test_the_orders():
    graph = Graph(parsed()[1].body)
    order = graph.reverse_postorder()
    assert all(order.index(n) < order.index(e.target) for n in order for e in n.outgoing)
    assert graph.postorder() == order[::-1]
    assert graph.preorder()[0] is graph.entry and set(graph.preorder()) == set(order)


def test_unreachable_and_empty_nodes_go():
    module, function = parsed()
    remove_unreachable_nodes(function.body)
    remove_empty_nodes(function.body)
    verify(module)
    names = [block.name_hint for block in function.body.blocks][1:]
    assert names == ["call", "dispatch", "return", "unwind"]


def test_lir_keeps_a_dispatch_node():
    default_jdk()
    module, _ = parsed()
    run_passes(new_context(), module, "hir-codegen")
    nodes = Graph(module.body.block.first_op.regions[0]).preorder()
    (dispatch,) = (node for node in nodes if node.kind is NodeKind.DISPATCH)
    assert {edge.kind for edge in dispatch.incoming} == {EdgeKind.DISPATCH}
    assert {edge.kind for edge in dispatch.outgoing} == {EdgeKind.CATCH}


class Diary:
    """A code generator that writes down what it is told."""

    def start_method(self, function, graph):
        self.lines = [function.method]

    def add_node(self, node):
        self.lines.append(f"node {name(node)}")

    def add_edge(self, edge):
        self.lines.append(f"edge {edge.kind.value}")

    def define_variable(self, node, variable):
        self.lines.append(f"variable {variable.name_hint}")

    def start_node(self, node):
        self.lines.append(f"start {name(node)}")

    def select(self, op):
        self.lines.append(f"op {op.name}")

    def finish_method(self):
        return self.lines


def test_another_code_generator_plugs_in():
    module, function = parsed()
    before, diary = str(module), Diary()
    first, *lines = select_code(function, CodeGenerator(diary, diary, diary, diary))
    assert first == "A.f(ZI)I"
    words = [line.split()[0] for line in lines]
    assert words[:24] == ["node"] * 8 + ["edge"] * 10 + ["variable"] * 4 + ["start", "op"]
    assert lines[lines.index("start dispatch") + 1 :][:2] == ["op hir.exception", "op hir.dispatch"]
    assert str(module) == before
