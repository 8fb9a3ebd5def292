"""RV64 code in SSA form as the analyses see it, whichever dialect it is written in."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from xdsl.ir import Block, Operation, OpResult, SSAValue, Use

from ...dialects import mach, rv
from ...dialects.interfaces import BRANCH
from ...ir import successors_of
from ..cfg import Edge, edges_into
from ..folding import signed

Source: TypeAlias = SSAValue | int | None
"""A value, a constant (`x0` is 0), or something unknown such as a relocation."""


class Instruction(NamedTuple):
    op: Operation
    name: str
    """The key into the properties and the semantics."""
    sources: Sequence[Source]
    """In LLVM's order."""
    positions: Sequence[int | None]
    """Which source each of the op's first operands is."""

    def position_of(self, use: Use) -> int | None:
        """Which source a use by this op is."""
        return self.positions[use.index] if use.index < len(self.positions) else None


class Input(NamedTuple):
    """One of the values that a phi takes."""

    value: Source
    block: Block | None = None
    edge: Edge | None = None


class Code:
    """A subclass knows one family of dialects. `forget` must hear of each op that changes."""

    def __init__(self) -> None:
        self._decoded: dict[Operation, Instruction | None] = {}

    def _decode(self, op: Operation) -> Instruction | None:
        raise NotImplementedError

    def decode(self, op: Operation) -> Instruction | None:
        try:
            return self._decoded[op]
        except KeyError:
            instruction = self._decoded[op] = self._decode(op)
            return instruction

    def forget(self, op: Operation) -> None:
        self._decoded.pop(op, None)

    def definition(self, value: Source) -> Instruction | None:
        return self.decode(value.op) if type(value) is OpResult and value.index == 0 else None

    def promise(self, value: SSAValue) -> rv.Extension | None:
        """What the calling convention says of an argument or a call's result."""
        return None

    def escapes(self, value: SSAValue) -> bool:
        """Whether something may read the value without being one of its uses."""
        return False

    def inputs(self, value: SSAValue) -> Sequence[Input] | None:
        """What a phi chooses from, or None for any other value."""
        block = value.owner
        if not isinstance(block, Block) or block.prev_block is None:
            return None
        inputs: list[Input] = []
        for edge in edges_into(block):
            if BRANCH[type(edge.terminator)] is None:
                return None
            inputs.append(Input(edge.arguments[value.index], edge.source, edge))  # pyright: ignore
        return inputs

    def receivers(self, op: Operation, index: int) -> Sequence[SSAValue] | None:
        """The phis that an operand goes to, or None if it is used in another way."""
        if not successors_of(op) or BRANCH[type(op)] is None:
            return None
        end = len(op.operands)
        for successor in reversed(op.successors):
            end -= len(successor.args)
            if index >= end:
                return (successor.args[index - end],)
        return None

    def is_debug(self, use: Use) -> bool:
        return self.receivers(use.operation, use.index) == ()

    def constant(self, source: Source) -> int | None:
        """The number that a source is, if at most three instructions make it."""
        offset = 0
        for _ in range(3):
            if (instruction := self.definition(source)) is None:
                break
            match instruction.name, *instruction.sources:
                case "copy" | "li", source:
                    pass
                case "lui", int(upper):
                    source = signed(upper << 12, 32)
                case "addi", source, int(addend):
                    offset += addend
                case _:
                    return None
        return signed(source + offset, 64) if isinstance(source, int) else None

    def known(self, instruction: Instruction) -> list[int | None]:
        return [self.constant(source) for source in instruction.sources]


class MachineCode(Code):
    """`mach` and `rv`."""

    def _decode(self, op: Operation) -> Instruction | None:
        if not isinstance(op, mach.Instr):
            return None
        if type(op) is mach.COPY:
            if not op.results or not is_integer(op.result):
                return None
        elif not isinstance(op.opcode, rv.RVOpcode):
            return None
        form, first = op.form, op.opcode.def_count
        if form.result_positions not in ((), (0,)):
            return None
        sources: list[Source] = []
        for entry, field in zip(
            form.data[first : form.explicit_count], op.fields[first:], strict=False
        ):
            if type(entry) is mach.Value:
                whole = entry.sub is None and not entry.flags & mach.UNDEF
                sources.append(field if whole and is_integer(field) else None)  # pyright: ignore
            else:
                sources.append(entry if type(entry) is int else 0 if rv.is_zero(entry) else None)
        positions = [
            n - first if n < form.explicit_count and sources[n - first] is not None else None
            for n in form.operand_positions
        ]
        return Instruction(op, op.name.partition(".")[2], sources, positions)

    def promise(self, value: SSAValue) -> rv.Extension | None:
        op = value.owner
        return rv.extension_in(op.flags) if isinstance(op, mach.COPY) else None

    def inputs(self, value: SSAValue) -> Sequence[Input] | None:
        owner = value.owner
        whole = isinstance(owner, Block) and is_integer(value) and not has_inexact_phis(owner)
        return super().inputs(value) if whole else None

    def receivers(self, op: Operation, index: int) -> Sequence[SSAValue] | None:
        if type(op) is mach.GENERIC and (op.mir_name or "").startswith("DBG_"):
            return ()
        receivers = super().receivers(op, index)
        if receivers and (not is_integer(receivers[0]) or has_inexact_phis(receivers[0].owner)):
            return None
        return receivers


def is_integer(value: SSAValue) -> bool:
    """Whether a value fills one integer register."""
    type_ = value.type
    return type_ is rv.GPR or (
        type(type_) is mach.RegClass and rv.class_members(type_.data) is not None
    )


def has_inexact_phis(block: Block | Operation) -> bool:
    label = mach.label_of(block) if isinstance(block, Block) else None
    return label is not None and label.block.has_inexact_inputs
