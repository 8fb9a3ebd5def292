"""A function's lines and its graph, with names that stay the same from pass to pass."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import count
from typing import Any

from xdsl.ir import Block, Operation, SSAValue
from xdsl.printer import Printer

from ...analysis.cfg import edges_from, successors
from ...diagnostics import Error
from ...dialects import mach
from ...dialects.mach.mir import ENVELOPE
from ..mir.body import BodyWriter
from ..mir.values import VirtualRegisters

Named = SSAValue | Block


@dataclass(frozen=True)
class Node:
    name: str
    size: int
    edges: list[tuple[int, str]]
    """Each with the position of its target and its kind."""


@dataclass(frozen=True)
class Listing:
    lines: list[str]
    graph: list[Node]


class Names:
    """For the values, or the blocks, of one function. One that replaces another takes its name."""

    def __init__(self, prefix: str, origins: Mapping[Any, Any]) -> None:
        self._prefix = prefix
        self._origins = origins
        self._given: dict[Named, str] = {}
        self._ever_taken: set[str] = set()
        self._numbers = count()

    def of(self, things: list[Any], hints: Mapping[Any, str] = {}) -> dict[Any, str]:
        taken = {self._given[each] for each in things if each in self._given}
        new = [each for each in things if each not in self._given]
        for each in new:
            if (name := self._inherited(each)) is not None and name not in taken:
                taken.add(name)
                self._given[each] = name
        for each in (each for each in new if each not in self._given):
            name = hint = hints.get(each) or each.name_hint
            if not name or name in taken:
                stem = f"{hint}_" if hint else self._prefix
                numbered = (f"{stem}{number}" for number in self._numbers)
                name = next(n for n in numbered if n not in self._ever_taken and n not in taken)
            taken.add(name)
            self._given[each] = name
        self._ever_taken |= taken
        return {each: self._given[each] for each in things}

    def _inherited(self, thing: Named | None) -> str | None:
        seen: set[Named] = set()
        while thing is not None and thing not in self._given and thing not in seen:
            seen.add(thing)
            thing = self._origins.get(thing)
        return None if thing is None else self._given.get(thing)


class _Printer(Printer):
    names: Mapping[Named, str]

    def print_ssa_value(self, value: SSAValue) -> str:
        name = self.names.get(value, "<outside>")
        self.print_string(f"%{name}")
        return name

    def print_block_name(self, block: Block) -> str:
        name = self.names.get(block, "<outside>")
        self.print_string(f"^{name}")
        return name


class Lister:
    """Prints one function again and again. `origins` has what a value or a block came from."""

    def __init__(self, function: Operation, origins: Mapping[Any, Any]) -> None:
        self._is_mir = isinstance(function, mach.FuncOp) and ENVELOPE in function.attributes
        self._values = Names("new" if self._is_mir else "", origins)
        self._blocks = Names("bb", origins)

    def listing(self, function: Operation) -> Listing:
        values: list[SSAValue] = []
        blocks: list[Block] = []
        for op in function.walk():
            values += op.results
            for block in (block for region in op.regions for block in region.blocks):
                blocks.append(block)
                values += block.args
        if self._is_mir and isinstance(function, mach.FuncOp):
            with suppress(Error):  # Between two passes it need not have a form in MIR.
                return self._as_mir(function, values)
        block_names = self._blocks.of(blocks)
        stream = StringIO()
        printer = _Printer(stream=stream)
        printer.names = {**self._values.of(values), **block_names}
        printer.print_op(function)
        labels = {block: f"^{name}" for block, name in block_names.items()}
        return Listing(stream.getvalue().split("\n"), _graph(function.regions[0].blocks, labels))

    def _as_mir(self, function: mach.FuncOp, values: list[SSAValue]) -> Listing:
        registers = VirtualRegisters(function, ())
        numbered = ((each, re.fullmatch(r"v(\d+)", each.name_hint or "")) for each in values)
        names = self._values.of(values, {each: match[1] for each, match in numbered if match})
        registers.names = {value: f"%{name}" for value, name in names.items()}
        writer = BodyWriter(function, registers)
        labels = {block: f"bb.{info.number}" for block, info in writer.infos.items()}
        return Listing([line for line in writer.lines() if line], _graph(labels, labels))


def _graph(blocks: Iterable[Block], labels: Mapping[Block, str]) -> list[Node]:
    positions = {block: position for position, block in enumerate(blocks)}
    nodes: list[Node] = []
    for block in positions:
        edges = edges_from(block) if successors(block) else []
        known = [(positions[e.target], e.kind.value) for e in edges if e.target in positions]
        size = sum(not isinstance(op, mach.LabelOp) for op in block.ops)
        nodes.append(Node(labels[block], size, [*dict.fromkeys(known)]))
    return nodes
