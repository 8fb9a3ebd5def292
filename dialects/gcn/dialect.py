"""The dialect as a context loads it.

xDSL wants a class for each op before it parses the first. A real one needs its opcode's row, which
for all of them takes seconds, so a context gets stand-ins that have only a name.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Any, ClassVar, cast

from xdsl.ir import Dialect, Operation
from xdsl.parser import Parser

from .. import mach
from ..mach import Instr
from ..mach.building import TableDialect
from .described import described_class, opcode_names
from .instructions import INSTRUCTIONS, MODELLED
from .registers import TARGET


def op_class(name: str) -> type[Instr]:
    """The class of the ops that LLVM calls `name`. A name that it lacks is an `Error`."""
    found = MODELLED.get(name) or described_class(name)
    return found or mach.opcodes(TARGET).refuse(name)


@cache
def _opcodes_by_op_name() -> dict[str, str]:
    return {f"gcn.{name.lower()}": name for name in mach.opcode_table(TARGET) or ()}


_WRITTEN_OUT = {op.name: op for op in INSTRUCTIONS}


def class_of_op(name: str) -> type[Instr] | None:
    """By a name such as `gcn.v_add_u32_e32`, for a context that can do without stand-ins."""
    return _WRITTEN_OUT.get(name) or described_class(_opcodes_by_op_name().get(name, ""))


class _StandIn:
    """All that a parser asks of an op's class."""

    __slots__ = ()
    mir_name: ClassVar[str]

    @classmethod
    def dialect_name(cls) -> str:
        return "gcn"

    @classmethod
    def parse(cls, parser: Parser) -> Operation:
        return op_class(cls.mir_name).parse(parser)

    @classmethod
    def create(cls, **parts: Any) -> Operation:
        return op_class(cls.mir_name).create(**parts)


@cache
def _stand_ins() -> list[type[Operation]]:
    names = opcode_names()
    members = ({"__slots__": (), "name": f"gcn.{name.lower()}", "mir_name": name} for name in names)
    return [cast(type[Operation], type("StandIn", (_StandIn,), each)) for each in members]


class _GCNDialect(TableDialect):
    target = TARGET

    @property
    def operations(self) -> Iterator[type[Operation]]:
        return iter([*self.modelled, *_stand_ins()])


GCN: Dialect = _GCNDialect("gcn", [*INSTRUCTIONS])
