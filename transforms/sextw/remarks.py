"""Why each extension went or stayed, for `sextw-removal{explain=true}`."""

from __future__ import annotations

from itertools import islice

from xdsl.ir import Block, Operation, SSAValue

from ...analysis.rv.demand import Demand
from ...analysis.rv.extended import Obstacles
from ...diagnostics.ir import place_of
from ...diagnostics.remarks import remark
from ...dialects import mach
from .extensions import Extension

_LONGEST_SEARCH = 200


def _value(value: SSAValue) -> str:
    return f"%{value.name_hint}" if value.name_hint else "an unnamed value"


def _op(op: Operation) -> str:
    name = getattr(op, "mir_name", None) if op.name == "mach.generic" else op.name
    if isinstance(op, mach.Instr) and type(op) is mach.COPY and op.form.registers:
        register = op.form.registers[0]
        name = f"the copy {'to' if register.flags & mach.DEF else 'from'} {register.name}"
    place = place_of(op)
    return f"{name} at line {place.line}" if place else str(name)


def _definition(value: SSAValue) -> str:
    owner = value.owner
    return f"{_value(value)} ({'an argument' if isinstance(owner, Block) else _op(owner)})"


class Remarks:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._narrowed: dict[Operation, list[str]] = {}

    def _add(self, extension: Extension, verdict: str) -> None:
        result = f" {_value(value)}" if (value := extension.result) and value.name_hint else ""
        self.lines.append(remark(extension.op, f"{extension.name}{result}", verdict))

    def narrowed(self, extension: Extension, op: Operation, name: str) -> None:
        self._narrowed.setdefault(extension.op, []).append(f"{_op(op)} is {name}")

    def removed(self, extension: Extension, reason: str) -> None:
        if narrowed := self._narrowed.pop(extension.op, None):
            reason += f", now that {' and '.join(narrowed)}"
        self._add(extension, f"goes: {reason}")

    def kept(self, extension: Extension, obstacles: Obstacles, demand: Demand) -> None:
        behind = islice(obstacles.behind([extension.source], set()), _LONGEST_SEARCH)
        culprit = next(
            (v for v in behind if obstacles[v] and obstacles.grounds(v).sources is None),
            extension.source,
        )
        reader = _wide_reader(extension.op, demand)
        read = "they leave in a register" if reader is extension.op else f"{_op(reader)} reads them"
        self._add(extension, f"stays: {_definition(culprit)} may set the upper bits, and {read}")


def _wide_reader(op: Operation, demand: Demand) -> Operation:
    """An op that reads more than the low word of `op`'s result, directly or through others."""
    reader = op
    values: list[SSAValue] = [*op.results]
    seen = set(values)
    for value in islice(values, _LONGEST_SEARCH):
        for use in value.uses:
            if demand.through(use) > 32:
                reader = use.operation
                followers = demand.reading(use).followers
                if not any(demand[follower] > 32 for follower in followers):
                    return reader
                values += (follower for follower in followers if follower not in seen)
                seen.update(followers)
    return reader
