"""A function's registers as variables: SSA values, virtual registers and physical ones."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from functools import cache
from typing import NamedTuple

from xdsl.ir import SSAValue

from ....dialects.mach import UNDEF, FuncOp, Reg, RegClass, Value
from ....dialects.mach.tables.registers import RegisterTable
from ..graph import Graph
from ..nodes import Node
from ..program import Unmodelled
from .architecture import Architecture, Location, Rest

_UNIT_WIDTH = 64
"""Of a register whose bits have no meaning here, such as a scalable vector, for each unit."""


class Part(NamedTuple):
    """Bits of a variable."""

    variable: Node
    low: int
    width: int
    rest: Rest


class PhysicalRegisters:
    """Shared by both versions."""

    def __init__(self, graph: Graph, cpu: Architecture, table: RegisterTable) -> None:
        self.graph = graph
        self.cpu = cpu
        self.table = table
        self.parts = cache(self._parts)

    def _parts(self, name: str) -> list[Part]:
        """The lowest first. Only a tuple of registers has several."""
        if name in self.cpu.zeros or name == "noreg":
            return []
        if name not in self.table:
            raise Unmodelled(f"the register {name} is not in the tables")
        locations = [self.cpu.locate(name)]
        if locations == [None]:
            locations = [self.cpu.locate(each) for each in name.split("_")]
        if None not in locations:
            return [self._located(each) for each in locations if each]
        if any(map(self.cpu.locate, self.table.subregisters(name).values())):
            raise Unmodelled(f"the register {name} is not modelled")
        units = self.table.units(name)
        variables = (self.graph.variable(("unit", unit), _UNIT_WIDTH) for unit in units)
        return [Part(each, 0, _UNIT_WIDTH, Rest.KEPT) for each in variables]

    def _located(self, location: Location) -> Part:
        variable = self.graph.variable(location.root, location.root_width)
        return Part(variable, location.low, location.width, location.rest)

    def roots(self, name: str) -> list[Node]:
        return [part.variable for part in self.parts(name)]

    def class_width(self, name: str | None) -> int:
        if (found := self.table.register_class(name)) is not None:
            return found.bits
        generic = re.search(r"\((?:<(\d+) x )?([sp])(\d+)>?\)", name or "")
        if generic is None:
            return 64
        return int(generic[1] or 1) * (64 if generic[2] == "p" else max(int(generic[3]), 1))

    def span(self, index: str) -> tuple[int, int]:
        """The lowest bit and the width of a subregister index."""
        _, low, width = self.table.index(index)
        low, width = self.cpu.part(index) or (low, width)
        if low < 0 or width <= 0 or "_then_" in index or index.count("sub") > 1:
            raise Unmodelled(f"the subregister index {index} is not modelled")
        return low, width


class Registers:
    def __init__(self, physical: PhysicalRegisters, function: FuncOp) -> None:
        self._physical = physical
        self._graph = physical.graph
        self._values: dict[SSAValue, Node] = {}
        self._virtual: dict[int, Node] = {}
        names = Counter[Hashable]()
        for number, block in enumerate(function.body.blocks):
            results = [each for op in block.ops for each in op.results]
            for value in (*block.args, *results):
                name = value.name_hint or ((number, value.index) if value.owner is block else value)
                names[name] += 1
                key = ("%", name if names[name] == 1 else value)
                class_name = value.type.data if isinstance(value.type, RegClass) else None
                self._values[value] = self._graph.variable(key, physical.class_width(class_name))
        self.value_in = {variable: value for value, variable in self._values.items()}.get

    def variable(self, register: SSAValue | Reg) -> Node:
        """Of a value or a virtual register."""
        if not isinstance(register, Reg):
            if register not in self._values:
                raise Unmodelled("a value is defined outside its function")
            return self._values[register]
        assert isinstance(register.name, int)
        if register.name not in self._virtual:
            key = ("%", f"v{register.name}")
            variable = self._graph.variable(key, self._physical.class_width(register.reg_class))
            if self.value_in(variable) is not None:
                variable = self._graph.variable(("%", register.name), variable.width)
            self._virtual[register.name] = variable
        return self._virtual[register.name]

    def parts(self, register: SSAValue | Reg, entry: Reg | Value) -> list[Part]:
        physical = self._physical
        if isinstance(register, Reg) and isinstance(name := register.name, str):
            if entry.sub:
                name = physical.table.subregisters(name).get(entry.sub, name)
            return physical.parts(name)
        variable = self.variable(register)
        if entry.sub is None:
            return [Part(variable, 0, variable.width, Rest.UNDEFINED)]
        low, width = physical.span(entry.sub)
        if low + width > variable.width:
            raise Unmodelled(f"a register has no part {entry.sub}")
        is_new = entry.flags & UNDEF or isinstance(entry, Value)
        rest = physical.cpu.rest_of_virtual(variable.width, width) if is_new else Rest.KEPT
        return [Part(variable, low, width, Rest.UNDEFINED if is_new and low else rest)]

    def read(self, register: SSAValue | Reg, entry: Reg | Value, position: int = 0) -> Node:
        graph, parts = self._graph, self.parts(register, entry)
        if not parts:
            return graph.constant(0, 32 if getattr(register, "name", "") == "wzr" else 64)
        if entry.flags & UNDEF:
            # Nothing assigns it. Its position keeps `undef - undef` from being taken for zero.
            return graph.variable(("undef", position), sum(part.width for part in parts))
        return graph.concat(graph.extract(p.variable, p.low, p.width) for p in parts)

    def fitted(self, value: Node, width: int) -> Node:
        """Truncated, or with undefined bits above it."""
        if width <= value.width:
            return self._graph.extract(value, 0, width)
        return self._graph.concat((value, self._graph.undefined(width - value.width)))

    def writes(self, parts: list[Part], value: Node) -> Iterator[tuple[Node, Node]]:
        """The variables that change, with their new values."""
        graph, start = self._graph, 0
        if len(parts) > 1:
            value = self.fitted(value, sum(part.width for part in parts))
        for variable, low, width, rest in parts:
            piece = graph.extract(value, start, min(width, value.width - start))
            start += piece.width
            if rest is Rest.KEPT:
                yield variable, graph.insert(variable, low, self.fitted(piece, width))
            elif rest is Rest.UNDEFINED:
                yield variable, graph.insert(graph.undefined(variable.width), low, piece)
            else:
                filled = graph.constant(-1 if rest is Rest.ONES else 0, variable.width)
                yield variable, graph.insert(filled, low, piece)
