"""Translates a `LoopRegion` to a function of its own, for on-stack replacement."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import SSAValue

from ....dialects import hir
from ....dialects.ext import build
from ..flow import BasicBlock
from ..loop_region import LoopRegion
from ..program import Program
from .activation import Activation, Caller, building
from .builder import Builder, Optimizations, Site
from .joins import Slots


class _LoopActivation(Activation):
    """The monitors that are held on entry, the method's own included, stay with the old frame."""

    def __init__(self, builder: Builder, region: LoopRegion, way_out: Site) -> None:
        super().__init__(builder, region.flow, Caller(way_out, ()))
        self._region = region
        self._name = str(self.method)
        # An exit may be an earlier block, but must wait for all the edges that lead to it.
        self._blocks = [*(each for each in self._blocks if each in region.blocks), *region.exits]
        self._order = {block: index for index, block in enumerate(self._blocks)}

    def _translate_block(self, block: BasicBlock) -> None:
        way_out = self._region.exits.get(block)
        if way_out is None:
            return super()._translate_block(block)
        self._place_dispatches()
        slots = self.builder.open(self._joins[block], None, self._dominator_of_joins())
        self.offset, self._handlers = block.offset, ()
        values = [value for slot in way_out.slots if (value := slots[slot]) is not None]
        self.invocation(hir.CallOp, self._region.exit_name(way_out), values)
        self.builder.end(build.ret(None))

    def enter(self, arguments: Sequence[SSAValue]) -> None:
        header = self._region.header
        slots: Slots = [None] * len(header.locals + header.stack)
        for slot, value in zip(self._region.entry.slots, arguments, strict=True):
            slots[slot] = value
        self.locals, self.stack = slots[: len(header.locals)], slots[len(header.locals) :]
        self._walk_from(header)


def translate_loop(program: Program, region: LoopRegion, options: Optimizations) -> hir.FuncOp:
    name = str(region.name(program.hierarchy))
    with building(program, name, region.entry.kinds, "", options) as (builder, way_out):
        _LoopActivation(builder, region, way_out).enter(builder.function.entry.args)
    return builder.function
