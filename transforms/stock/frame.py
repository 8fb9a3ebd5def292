"""The frame of an allocated mirror: where its slots and saved registers lie.

It is made on entry, so what the function itself puts on the stack lies below it, and its stack
arguments above. The *depth* is how far the function's own ops have moved the stack pointer.
"""

from __future__ import annotations

from xdsl.ir import Block, Operation

from ...analysis.cfg import CFG
from ...analysis.liveness import instructions_of
from ...diagnostics.ir import PassError, error_at
from ...dialects import mach
from ...dialects.mach import DEF, Instr
from .mirror import Mirror
from .mirror_ops import number_of


class Frame:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._isa = mirror, mirror.isa
        self.size = 0
        slots = mirror.function.slots
        largest_first = sorted(range(len(slots)), key=lambda index: -slots[index].size)
        self.slot_offsets = {index: self._reserve(slots[index].size) for index in largest_first}
        sizes = {name: each.spill_size for each in self._isa.classes for name in each.registers}
        integer_size = self._isa.classes[0].spill_size
        self.saved = {
            name: self._reserve(sizes.get(name, integer_size)) for name in self._to_be_saved()
        }
        """The offset of each."""
        self.size += -self.size % self._isa.stack_alignment
        self.depths: dict[Instr, int] = {}
        """Before each op, if there is a frame."""
        if self.size:
            self._follow_stack_pointer()

    def _reserve(self, size: int) -> int:
        offset = self.size + -self.size % min(size, self._isa.stack_alignment)
        self.size = offset + size
        return offset

    def _to_be_saved(self) -> list[str]:
        """A register that carries a result is not restored, whatever the convention says."""
        isa = self._isa
        written: set[str | int | None] = set()
        returned: set[str | int] = set()
        for op in self._mirror.function.instructions():
            written.update(each.name for each in op.form.registers if each.flags & DEF)
            if op.opcode.is_call:
                written.add(isa.return_address)
            elif type(op) is mach.RETURN:
                returned.update(each.name for each in op.form.registers)
        kept = filter(None, (isa.return_address, *isa.conventions["c"].callee_saved))
        return [name for name in kept if name in written and name not in returned]

    def _follow_stack_pointer(self) -> None:
        cfg = CFG(self._mirror.function.body)
        on_entry: dict[Block, int] = {cfg.entry: 0}
        for block in cfg.blocks:
            depth, ops = on_entry[block], instructions_of(block)
            for op in ops:
                self.depths[op] = depth
                if (number := number_of(op)) is not None:
                    depth = self._depth_after(self._mirror.originals[number], depth)
            if type(ops[-1]) is mach.RETURN and depth:
                raise _refusal(ops[-1], "the stack pointer is not back where it was")
            if any(on_entry.setdefault(target, depth) != depth for target in ops[-1].successors):
                raise _refusal(ops[-1], "paths meet with the stack pointer in different places")

    def _is_stack_pointer(self, op: Operation, position: int) -> bool:
        return self._isa.assigned(op.operands[position].type) == self._isa.stack_pointer

    def _writes(self, op: Operation, register: str) -> bool:
        return any(self._isa.assigned(result.type) == register for result in op.results)

    def _depth_after(self, op: Operation, depth: int) -> int:
        if not self._writes(op, self._isa.stack_pointer):
            return depth
        pushed = self._isa.pushed_bytes(op)
        if pushed is None or depth + pushed < 0:
            raise _refusal(op, f"{op.name} moves the stack pointer in a way that we cannot follow")
        return depth + pushed

    def reaches_over(self, op: Operation, operand_count: int, depth: int) -> bool:
        """Whether an op's address lies in the caller's frame, and so must now pass over ours."""
        isa = self._isa
        positions = [n for n in range(operand_count) if self._is_stack_pointer(op, n)]
        if self._writes(op, isa.stack_pointer):
            positions = positions[1:]
        if not (positions and self.size):
            return False
        address = isa.address(op)
        if address is None or positions != [address.operand]:
            raise _refusal(op, f"{op.name} uses the stack pointer as a number")
        # Such a pointer serves to reach both the function's own data and its arguments.
        is_frame_pointer = address.offset == depth or self._writes(op, isa.frame_pointer)
        if is_frame_pointer and not address.is_accessed:
            raise _refusal(op, f"{op.name} makes a frame pointer")
        return address.offset >= depth


def _refusal(op: Operation, obstacle: str) -> PassError:
    return error_at(op, f"this function needs a frame for spills or saves, but {obstacle}")
