"""Control-flow graphs in Graphviz's language."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from io import StringIO
from textwrap import wrap
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, Operation, Region
from xdsl.printer import Printer
from xdsl.utils.target import Target

from ..analysis.cfg import Edge, edges_from, successors
from ..analysis.frequency import Frequencies
from ..analysis.loops import Loop
from ..diagnostics.ir import PassError
from ..dialects.interfaces import BRANCH, EdgeKind, Switch
from ..ir.text import name_block
from ..transforms import graph

_EDGE_STYLES = {
    EdgeKind.UNCONDITIONAL: "",
    EdgeKind.TRUE: 'label="true" color="#1a7f37" fontcolor="#1a7f37"',
    EdgeKind.FALSE: 'label="false" color="#c0392b" fontcolor="#c0392b"',
    EdgeKind.CASE: 'color="#6f42c1" fontcolor="#6f42c1"',
    EdgeKind.DEFAULT: 'label="default" color="#6f42c1" fontcolor="#6f42c1"',
    EdgeKind.EXCEPTION: 'label="exception" style=dashed color="#b35900" fontcolor="#b35900"',
}
_CATCH_STYLE = 'label="catch" color="#b35900" fontcolor="#b35900"'
_LOOP_COLOURS = ("#eaf2fb", "#d7e7f7", "#c4dbf3")
_WIDTH = 76
_MOST_ROWS = 4
"""How many rows one line of IR may wrap into."""


@dataclass(frozen=True)
class DotTarget(Target):
    """Draws each function's control-flow graph, in any dialect, for Graphviz's `dot`.

    Blocks show their ops and estimated frequency, edges their kind, and loops are nested boxes.
    A block that exceptions enter is marked as a dispatch node.
    `function` picks one function by name; `max-ops` is how many lines a block shows at most.
    """

    name = "dot"

    function: str | None = None
    max_ops: int = 40

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        graphs = [(name, body) for name, body in _bodies(module) if self.function in (None, name)]
        if not graphs and self.function is not None:
            raise PassError(f"there is no function with a body named '{self.function}'")
        print("digraph {", file=output)
        print('  graph [fontname="Helvetica" labeljust=l ranksep=0.35]', file=output)
        print('  node [shape=plain fontname="Courier" fontsize=10]', file=output)
        print('  edge [fontname="Helvetica" fontsize=10]', file=output)
        for number, (name, body) in enumerate(graphs):
            for line in _Drawing(f"f{number}", body, max(self.max_ops, 0)).lines(name):
                print(f"  {line}", file=output)
        print("}", file=output)


def _bodies(module: ModuleOp) -> Iterator[tuple[str, Region]]:
    """The regions of the outermost ops that are not modules, or else the module's own."""
    pending: list[Operation] = [module]
    found = False
    while pending:
        op = pending.pop()
        if isinstance(op, ModuleOp):
            pending += reversed([inner for inner in op.ops if inner.regions])
            continue
        symbol = op.get_attr_or_prop("sym_name")
        for region in op.regions:
            if region.first_block is not None:
                found = True
                yield symbol.data if isinstance(symbol, StringAttr) else op.name, region
    if not found and module.ops:
        yield module.name, module.body


def _text(words: str) -> str:
    """`words` as data in an HTML label, where `\\` starts an escape and a lone `]` is lost."""
    shown = "".join(c if c.isprintable() else "?" for c in words)
    return escape(shown).replace("\\", "\\\\").replace("]", "&#93;")


class _Drawing:
    """One function."""

    def __init__(self, prefix: str, body: Region, max_ops: int) -> None:
        self.prefix = prefix
        self.body = body
        self.max_ops = max_ops
        self.frequencies = Frequencies(body)
        self.forest = self.frequencies.forest
        self.ids = {block: f"{prefix}b{number}" for number, block in enumerate(body.blocks)}
        self.listings = self._listings()
        self.graph = graph.Graph(body) if self._has_exceptions() else None

    def _has_exceptions(self) -> bool:
        """Whether to draw it as a Java method, with dispatch nodes and one exit."""
        edges = (edge for block in self.body.blocks for edge in edges_from(block))
        is_java = self.body.parent is not None and self.body.parent.name == "hir.func"
        return is_java or any(edge.kind is EdgeKind.EXCEPTION for edge in edges)

    def _listings(self) -> dict[Block, list[str]]:
        """Each block's label and ops, with the names that printing the function would give."""
        stream = StringIO()
        printer = Printer(stream=stream)
        listings: dict[Block, list[str]] = {}
        for number, block in enumerate(self.body.blocks):
            name_block(printer, block, number)
        for block in self.body.blocks:
            stream.seek(0)
            stream.truncate()
            printer.print_block(block)
            label, *ops = stream.getvalue().strip().splitlines()
            listings[block] = [label.removesuffix(":"), *(re.sub("^  ", "", op) for op in ops)]
        return listings

    def lines(self, name: str) -> Iterator[str]:
        yield f"subgraph cluster_{self.prefix} {{"
        yield f'label=<<b>@{_text(name)}</b>> color="#999999"'
        yield from (self._node(b) for b in self.body.blocks if self.forest.loop_of(b) is None)
        depth = 0
        for loop in self.forest:
            yield from "}" * (depth - loop.depth + 1)
            yield from self._open_loop(loop)
            depth = loop.depth
        yield from "}" * (depth + 1)
        for block in self.body.blocks:
            yield from (self._edge(edge) for edge in edges_from(block))
        if self.graph is not None and self.graph.exit.incoming:
            yield f'{self.prefix}exit [label="exit" shape=oval]'
            ends = (edge.source.block for edge in self.graph.exit.incoming)
            yield from (f"{self.ids[block]} -> {self.prefix}exit" for block in ends if block)

    def _open_loop(self, loop: Loop) -> Iterator[str]:
        kind = "irreducible loop" if loop.irreducible else "loop"
        colour = _LOOP_COLOURS[(loop.depth - 1) % len(_LOOP_COLOURS)]
        yield f"subgraph cluster_{self.ids[loop.header]} {{"
        yield f'label="{kind}, depth {loop.depth}" fontsize=11 style=filled fillcolor="{colour}"'
        yield from map(self._node, loop.own_blocks)

    def _node(self, block: Block) -> str:
        label, *ops = self.listings[block]
        if (hidden := len(ops) - self.max_ops) > 0:
            head = self.max_ops // 2
            ops[head : head + hidden] = [f"... {hidden} more"]
        frequency = self.frequencies.blocks[block]
        note = f"runs {frequency:.3g}x" if frequency else "unreachable"
        colour = "#e3e3e3" if successors(block) else "#f6e7c1"
        node = self.graph and self.graph.nodes.get(block)
        if self.graph and node and node.kind is graph.NodeKind.DISPATCH:
            role = "unwind" if node in self.graph.unwinds else "dispatch"
            note, colour = f"{role} node, {note}", "#f8d3ae"
        return (
            f'{self.ids[block]} [label=<<table border="0" cellborder="1" cellspacing="0" '
            f'cellpadding="4" bgcolor="white"><tr><td align="left" bgcolor="{colour}">'
            f'{_rows([f"{label}  // {note}"])}</td></tr><tr><td align="left">{_rows(ops)}</td>'
            "</tr></table>>]"
        )

    def _edge(self, edge: Edge) -> str:
        styles = [_EDGE_STYLES[edge.kind]]
        branch = BRANCH[type(edge.terminator)]
        if edge.kind is EdgeKind.CASE and isinstance(branch, Switch):
            styles.append(f'label="{branch.cases(edge.terminator)[edge.position - 1]}"')
        node = self.graph and self.graph.nodes.get(edge.source)
        if node and node.outgoing[edge.position].kind is graph.EdgeKind.CATCH:
            styles = [_CATCH_STYLE]
        ends = [self.ids[edge.source], self.ids[edge.target]]
        loop = self.forest.loop_of(edge.target)
        if loop is not None and loop.header is edge.target and edge.source in loop:
            # Ranked as if it ran forwards, so that a header stays above its body.
            styles.append("dir=back penwidth=2")
            ends.reverse()
        return f"{ends[0]} -> {ends[1]} [{' '.join(filter(None, styles))}]"


def _rows(lines: list[str]) -> str:
    rows = (
        row
        for line in lines
        for row in wrap(line, _WIDTH, subsequent_indent="    ", max_lines=_MOST_ROWS)
    )
    return "".join(f'{_text(row)}<br align="left"/>' for row in rows)
