"""What the interpreter needs to know of a function, besides its instructions."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from xdsl.ir import Operation

from ...diagnostics.ir import error_at
from ...dialects import gcn, mach
from ...dialects.gcn import WWMState, envelope, words_of
from ...dialects.mach import FuncOp, Reg, Slot, Stage, mir_yaml
from ...dialects.mach.llc_stage import stage_of
from .values import Fault

_DENORMAL_KEYS = (
    "fp32-input-denormals",
    "fp32-output-denormals",
    "fp64-fp16-input-denormals",
    "fp64-fp16-output-denormals",
)
"""For bits 4 to 7 of `MODE`."""


def aligned(offset: int, alignment: int) -> int:
    return offset + -offset % max(alignment, 1)


class Function:
    def __init__(self, op: FuncOp) -> None:
        self.op = op
        self.name = op.sym_name.data

    def info(self, *path: str) -> Any:
        return mir_yaml.read(self.op, envelope.INFO, *path)

    def number(self, text: Any) -> int:
        """Of a value in the YAML, which is 0 if it is left out."""
        try:
            return int(text or 0)
        except (TypeError, ValueError):
            raise error_at(self.op, f"{self.name} has `{text}` in place of a number") from None

    @cached_property
    def start(self) -> Operation | None:
        if any(op.results for op in self.op.instructions()):
            cause = f"{self.name} is in SSA form: stop llc later, as before machine-scheduler"
            raise error_at(self.op, cause)
        block = self.op.body.first_block
        return None if block is None else block.first_op

    @cached_property
    def labels(self) -> dict[int, Operation]:
        labels = filter(None, map(mach.label_of, self.op.body.blocks))
        return {label.info.number: label for label in labels}

    @cached_property
    def mode(self) -> int:
        kept = (self.info("mode", key) != "false" for key in _DENORMAL_KEYS)
        return sum(1 << bit for bit, is_kept in enumerate(kept, 4) if is_kept)

    @cached_property
    def has_prologue(self) -> bool:
        return stage_of(self.op) is Stage.FRAMED

    @cached_property
    def saves_sgprs(self) -> bool:
        """Until its SGPR spills are lowered, a function has no code that saves its caller's."""
        return mir_yaml.read(self.op, "noVRegs") == "true"

    @cached_property
    def reserved_words(self) -> set[str]:
        return {word for each in WWMState.of(self.op).reserved for word in words_of(each)}

    @cached_property
    def carriers(self) -> set[str | int]:
        """The VGPRs in whose lanes SGPRs are parked."""
        writes = (op for op in self.op.instructions() if type(op) is gcn.SPILL_LANE)
        return {op.rd.name for op in writes if isinstance(op.rd, Reg)}

    @cached_property
    def _arguments(self) -> dict[int, range]:
        """The bytes of each fixed slot, counted from the stack pointer at the call."""
        extents: dict[int, range] = {}
        for each in mir_yaml.records(self.op, "fixedStack"):
            offset = self.number(each.get("offset"))
            extent = range(offset, offset + self.number(each.get("size")))
            extents[self.number(each.get("id"))] = extent
        return extents

    @cached_property
    def _locals(self) -> dict[int, range]:
        """Code may already rely on where `local-offset` puts one object from another."""
        extents: dict[int, range] = {}
        end = 0
        objects = envelope.stack_objects(self.op).items()
        for index, each in sorted(objects, key=lambda item: "local-offset" not in item[1]):
            if each.get("type") != "spill-slot":
                free = aligned(end, self.number(each.get("alignment")))
                offset = self.number(each.get("local-offset", free))
                extents[index] = range(offset, offset + self.number(each.get("size")))
                end = max(end, extents[index].stop)
        return extents

    @cached_property
    def arguments_size(self) -> int:
        return max((each.stop for each in self._arguments.values()), default=0)

    @cached_property
    def locals_size(self) -> int:
        return max((each.stop for each in self._locals.values()), default=0)

    @cached_property
    def frame_alignment(self) -> int:
        return max(16, self.number(mir_yaml.read(self.op, "frameInfo", "maxAlignment")))

    def offset_of(self, slot: Slot) -> int:
        """Among the arguments if it is fixed, or else among the locals."""
        extents = self._arguments if slot.fixed else self._locals
        if slot.index not in extents:
            raise Fault("takes the address of a slot that is no object of the frame")
        return extents[slot.index].start + slot.offset
