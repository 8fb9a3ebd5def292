"""An allocated mirror, written out again in the dialect that it came from.

Registers carry values from block to block, so blocks have no arguments, and a value from another
block is named by a `get_register` op.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import cast

from xdsl.backend.register_type import RegisterType
from xdsl.dialects.builtin import UNKNOWN_LOC, DenseArrayBase, FunctionType, LocationAttr, i32
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ...analysis.cfg import CFG
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.mach import Instr, Reg, Slot
from ...ir import create, links
from .constraints import signature_of
from .frame import Frame
from .instruction_set import Address, InstructionSet, Role
from .mirror import Mirror
from .mirror_ops import BRANCH, number_of

_SEGMENTS = "operandSegmentSizes"


class _BlockWriter:
    def __init__(self, isa: InstructionSet, block: Block) -> None:
        self._isa, self.block = isa, block
        self.location: LocationAttr = UNKNOWN_LOC
        self.latest: dict[str, SSAValue] = {}
        """What each register unit holds."""
        self._note(block.args)

    def _unit(self, register: Attribute) -> str:
        return self._isa.unit(cast(str, self._isa.assigned(register)))

    def _note(self, values: tuple[SSAValue, ...]) -> None:
        self.latest.update((self._unit(value.type), value) for value in values)

    def add(self, op: Operation) -> Operation:
        op.location = self.location
        links.link_last(op, self.block)
        self._note(tuple(op.results))
        return op

    def read(self, register: RegisterType) -> SSAValue:
        value = self.latest.get(self._unit(register))
        if value is None or value.type != register:
            return self.add(self._isa.name_op(register)).results[0]
        return value


class AllocatedFunction:
    """It makes new ops and changes none. `fresh_labels` gives names that the module lacks."""

    def __init__(self, mirror: Mirror, fresh_labels: Iterator[str]) -> None:
        self._mirror, self._isa, self._fresh_labels = mirror, mirror.isa, fresh_labels
        self._frame = Frame(mirror)
        self._original = mirror.constraints.function
        self._entry = cast(Block, mirror.function.body.first_block)
        self._writers: dict[Block, _BlockWriter] = {}
        self._needs_label: dict[Block, None] = {}
        self._flags: dict[SSAValue, SSAValue] = {}
        """The new value of each old one that no op can name: x86's flags."""

    def write(self) -> Operation:
        isa, original, constraints = self._isa, self._original, self._mirror.constraints
        parameters = constraints.cfg.entry.args
        inputs = [*map(isa.typed_like, constraints.parameters, constraints.cfg.entry.arg_types)]
        outputs = [*map(isa.typed_like, constraints.returned, signature_of(original).outputs)]
        first = _BlockWriter(isa, Block(arg_types=inputs))
        for new, old in zip(first.block.args, parameters, strict=True):
            new.name_hint = old.name_hint

        order = self._layout()
        self._writers = {block: _BlockWriter(isa, Block()) for block in order}
        self._writers[self._entry] = first
        if constraints.cfg.entry.first_use is None and not self._mirror.labels[order[1]]:
            self._writers[order[1]] = first  # Nothing else leads there, so the two can be one.
        body = Region([*dict.fromkeys(writer.block for writer in self._writers.values())])
        self._write_prologue(first)
        self._write_blocks(order)
        attributes = {
            **original.attributes,
            "function_type": FunctionType.from_lists(inputs, outputs),
        }
        return type(original).create(
            attributes=attributes,
            properties=original.properties,
            regions=[body],
            location=original.location,
        )

    # Blocks

    def _is_bridge(self, block: Block) -> bool:
        """Whether allocation has put it on an edge."""
        return block not in self._mirror.labels and block is not self._entry

    def _successors(self, block: Block) -> list[Block]:
        """Past the bridges whose moves have all gone."""
        targets: list[Block] = []
        for target in cast(Instr, block.last_op).successors:
            while self._is_bridge(target) and target.first_op is target.last_op:
                target = cast(Instr, target.last_op).successors[0]
            targets.append(target)
        return targets

    def _layout(self) -> list[Block]:
        """A branch falls into its second successor. Other bridges go to the end."""
        blocks = list(self._mirror.function.body.blocks)
        order: dict[Block, None] = {}
        for block in blocks:
            if not self._is_bridge(block):
                order[block] = None
                if type(block.last_op) is BRANCH and self._is_bridge(self._successors(block)[1]):
                    order[self._successors(block)[1]] = None
        rest = [each for each in blocks if each.first_op is not each.last_op]
        return [*(order | dict.fromkeys(rest))]

    def _write_blocks(self, order: list[Block]) -> None:
        followers = dict(zip(order, [*order[1:], None], strict=True))
        for block in filter(followers.__contains__, CFG(self._mirror.function.body).blocks):
            out, following = self._writers[block], followers[block]
            for label in self._mirror.labels.get(block, ()):
                out.location = label.location
                out.add(label.clone())
            for op in instructions_of(block):
                out.location = op.location
                if type(op) is mach.JUMP:
                    self._write_jump(out, self._successors(block)[0], following)
                elif (number := number_of(op)) is not None:
                    self._write_instruction(out, op, self._mirror.originals[number])
                else:
                    self._write_move(out, op)
        for block in self._needs_label:
            if not self._mirror.labels.get(block):
                first = cast(Operation, self._writers[block].block.first_op)
                links.link_before(self._isa.label_op(next(self._fresh_labels)), first)

    def _write_jump(self, out: _BlockWriter, target: Block, following: Block | None) -> None:
        if self._writers[target] is out and target is following:
            return
        if target is not following:
            self._needs_label[target] = None
        out.add(self._isa.jump_op(self._writers[target].block, falls_through=target is following))

    # Ops

    def _write_prologue(self, out: _BlockWriter) -> None:
        out.location = self._original.location
        if self._frame.size:
            self._isa.write_stack_move(out, -self._frame.size)
        for register, offset in self._frame.saved.items():
            self._isa.write_store(out, register, offset)

    def _write_epilogue(self, out: _BlockWriter) -> None:
        for register, offset in self._frame.saved.items():
            self._isa.write_load(out, register, offset)
        if self._frame.size:
            self._isa.write_stack_move(out, self._frame.size)

    def _write_move(self, out: _BlockWriter, op: Instr) -> None:
        def offset(slot: Slot) -> int:
            return self._frame.slot_offsets[slot.index] + self._frame.depths[op]

        match op.form.data:
            case Reg(str(written)), Reg(str(read)):
                self._isa.write_move(out, written, read)
            case Slot() as slot, Reg(str(read)):
                self._isa.write_store(out, read, offset(slot))
            case Reg(str(written)), Slot() as slot:
                self._isa.write_load(out, written, offset(slot))
            case _:
                assert type(op) is mach.IMPLICIT_DEF

    def _write_instruction(self, out: _BlockWriter, op: Instr, original: Operation) -> None:
        isa, demands = self._isa, self._mirror.constraints.demands[original]
        values = (*original.results, *demands.operands)
        types = [
            isa.typed_like(str(cast(Reg, field).name), value.type)
            for field, value in zip(op.form.data, values, strict=False)
        ]
        if demands.role is Role.RETURN:
            self._write_epilogue(out)
        count = len(original.results)
        pairs = zip(demands.operands, types[count:], strict=True)
        operands = [self._flags.get(old) or out.read(register) for old, register in pairs]
        offset = None
        if self._frame.reaches_over(original, len(operands), self._frame.depths.get(op, 0)):
            address = cast(Address, isa.address(original))
            base, offset = isa.stack_address(out, address.offset + self._frame.size)
            operands[address.operand] = base
        targets = self._successors(cast(Block, op.parent)) if op.successors else []
        successors = [self._writers[target].block for target in targets]
        new = create(
            type(original),
            operands,
            types[:count],
            original.properties,
            successors,
            original.attributes,
        )
        if offset is not None:
            isa.set_offset(new, offset)
        if targets:
            self._needs_label[targets[0]] = None
            sizes = DenseArrayBase.from_list(i32, [1] * len(operands) + [0, 0])
            (new.properties if _SEGMENTS in new.properties else new.attributes)[_SEGMENTS] = sizes
        if demands.role in (Role.CALL, Role.SYSTEM_CALL):
            out.latest.clear()
        for result, old in zip(new.results, original.results, strict=True):
            result.name_hint = old.name_hint
            if isa.is_flags(old.type):
                self._flags[old] = result
        out.add(new)
