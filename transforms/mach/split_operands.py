"""Makes every constraint on registers a matter of copies, which allocation may then remove."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

from xdsl.ir import Attribute, Block, BlockArgument, OpResult, SSAValue

from ...analysis.cfg import CFG, Edge
from ...analysis.liveness import instructions_of
from ...analysis.registers import register_file
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import DEF, FuncOp, Instr, Machine, Reg, RegClass
from ...ir import links, operands_of, successors_of
from ..ssa.edit.edges import pruned_cfg, split_edge
from ..ssa.edit.ops import erase, replace_uses
from .numbering import is_tie_met, ties_of
from .stage import MachinePass, checked, first_instruction, insert_all, last_instruction

_FEW_USES = 8


@dataclass(frozen=True)
class SplitOperandsPass(MachinePass):
    """Replaces block arguments by copies, and copies a tied operand that is needed again.

    A block argument becomes a virtual register that each predecessor writes. An edge that needs
    such copies is split, unless an exception takes it: then they stand before the instruction that
    throws. Where a cheap constant would be copied, it is made in place. `check` proves the result.
    """

    name = "mach-split-operands"

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        if cfg.entry.args:
            raise error_at(
                function, "a machine function takes its arguments in registers and slots"
            )
        ops = [op for block in cfg.blocks for op in instructions_of(block)]
        tied = [op for op in ops if machine.ties(op) or op.form.has_ties]
        _commute(tied, machine)
        with checked(function, self.check):
            splitter = _Splitter(function, machine, ops)
            splitter.place_constants(ops)
            splitter.replace_arguments(cfg)
            for op in tied:
                splitter.meet_ties(op)


def _commute(tied: Sequence[Instr], machine: Machine) -> None:
    """Tie the operand that ends here; of two such, the one that a loop carries."""
    carried: set[SSAValue] = set()

    def merit(field: object, op: Instr) -> int:
        if not isinstance(field, SSAValue):
            return -1
        is_carried = type(field) is BlockArgument or field in carried
        home = field.owner if type(field) is BlockArgument else field.owner.parent
        ends = (home is op.parent or is_carried) and _is_last_use(field, op)
        return 2 * ends + is_carried

    for op in tied:
        ties, pair = ties_of(op, machine), machine.commutable(op)
        fields = op.fields
        if pair is not None and (pair[0] in ties) != (pair[1] in ties):
            bound, free = pair if pair[0] in ties else pair[::-1]
            if merit(fields[free], op) > merit(fields[bound], op) >= 0:
                fields = op.flagged_fields
                fields[bound], fields[free] = fields[free], fields[bound]
                op.set_fields(fields)
                fields = op.fields
        for use, definition in ties.items():
            result = fields[definition]
            if isinstance(result, SSAValue) and merit(fields[use], op) == 3:
                carried.add(result)


def _is_last_use(value: SSAValue, op: Instr) -> bool:
    """A guess from the uses close by."""
    if value.has_one_use():
        return True
    users = [use.operation for use, _ in zip(value.uses, range(_FEW_USES + 1), strict=False)]
    others = {user for user in users if user is not op}
    earlier = op.prev_op
    for _ in range(4 * _FEW_USES):
        if earlier is None or not others:
            break
        others.discard(earlier)
        earlier = earlier.prev_op
    return not others and len(users) <= _FEW_USES


class _Splitter:
    def __init__(self, function: FuncOp, machine: Machine, ops: Sequence[Instr]) -> None:
        self.machine = machine
        self.file = register_file(function)
        taken = (r.name for op in ops for r in op.form.registers if type(r.name) is int)
        self.numbers = count(max(taken, default=-1) + 1)

    def place_constants(self, ops: Sequence[Instr]) -> None:
        """Make a constant directly in the physical register that it is copied to."""
        for op in ops:
            if not _is_copy_out(op):
                continue
            destination, source = op.fields
            assert isinstance(destination, Reg) and isinstance(source, SSAValue)
            kind = source.type
            register_class = self.file.classes.get(kind.data) if type(kind) is RegClass else None
            if register_class is None or destination.name not in register_class.registers:
                continue
            if (constant := self._constant(source, destination, op.parent)) is not None:
                # Behind the other copies, which stay together as one parallel copy.
                anchor = op.next_op
                while isinstance(anchor, Instr) and _is_copy_out(anchor):
                    if self._overlap(anchor.form.registers[0], destination):
                        break
                    anchor = anchor.next_op
                assert anchor is not None
                insert_all([constant], anchor)
                erase(op)
                _erase_if_unused(source)

    def _overlap(self, first: Reg, second: Reg) -> bool:
        units = self.file.units
        return not set(units(str(first.name))).isdisjoint(units(str(second.name)))

    def _constant(self, value: SSAValue, destination: Reg, block: Block | None) -> Instr | None:
        """An instruction that makes `value` in `destination`, if that costs no more than a copy."""
        if type(value) is not OpResult or not isinstance(op := value.op, Instr) or operands_of(op):
            return None
        cost = 0 if type(op) is mach.IMPLICIT_DEF else self.machine.rematerialization_cost(op)
        if cost is None or (cost > 1 and not (value.has_one_use() and op.parent is block)):
            return None
        return op.derive(type(op), destination, *op.flagged_fields[1:])

    def replace_arguments(self, cfg: CFG) -> None:
        registers = {
            block: [Reg(next(self.numbers), 0, _class_name(each.type)) for each in block.args]
            for block in cfg.blocks
            if block.args
        }
        for block, sources in registers.items():
            copies = [
                mach.COPY(each.type, reg) for each, reg in zip(block.args, sources, strict=True)
            ]
            insert_all(copies, first_instruction(block))
            for argument, copy in zip(block.args, copies, strict=True):
                copy.result.name_hint = argument.name_hint
                replace_uses(argument, copy.result)
            links.set_block_arguments(block, ())
        for block in cfg.blocks:
            if "edges" in (terminator := last_instruction(block)).properties:
                self._copy_arguments(terminator, registers)

    def _copy_arguments(self, terminator: Instr, registers: dict[Block, list[Reg]]) -> None:
        arguments = terminator.arguments
        terminator.set_edges(successors_of(terminator))
        bridges: dict[tuple[Block, tuple[SSAValue, ...]], Block] = {}
        for position, values in enumerate(arguments):
            if not values:
                continue
            edge, anchor = Edge(terminator, position), terminator
            target = edge.target
            if (target, values) in bridges:
                terminator.successors[position] = bridges[target, values]
                continue
            if len(arguments) > 1 and edge.can_split and type(terminator) is not mach.LEAVE:
                bridges[target, values] = split_edge(edge)
                anchor = last_instruction(bridges[target, values])
            copies: list[Instr] = []
            constants: list[Instr] = []
            for destination, value in zip(registers[target], values, strict=True):
                if constant := self._constant(value, destination.with_flags(DEF), anchor.parent):
                    constants.append(constant)
                else:
                    copies.append(mach.COPY(destination, value))
            insert_all([*copies, *constants], anchor)
        for values in arguments:
            for value in values:
                _erase_if_unused(value)

    def meet_ties(self, op: Instr) -> None:
        for use, definition in ties_of(op, self.machine).items():
            if is_tie_met(op, use, definition):
                continue
            fields = op.fields
            read, written = fields[use], fields[definition]
            if isinstance(written, Reg):
                insert_all([mach.COPY(Reg(written.name, DEF, written.reg_class), read)], op)
                entry = op.form.data[use]
                tied = entry.tied if isinstance(entry, Reg | mach.Value) else None
                op.set_field(use, Reg(written.name, 0, written.reg_class, None, tied))
            else:
                assert isinstance(written, SSAValue)
                copy = mach.COPY(read.type if isinstance(read, SSAValue) else written.type, read)
                insert_all([copy], op)
                entry = op.form.data[use]
                assert isinstance(entry, Reg | mach.Value)
                op.set_field(
                    use, mach.Flagged(copy.result, mach.Value(entry.flags, None, entry.tied))
                )


def _is_copy_out(op: Instr) -> bool:
    """Whether an op copies an SSA value to a physical register."""
    entries = op.form.data
    return (
        type(op) is mach.COPY
        and len(entries) == 2
        and type(entries[0]) is Reg
        and not entries[0].is_virtual
        and type(entries[1]) is mach.Value
    )


def _erase_if_unused(value: SSAValue) -> None:
    """Only a constant can have lost its last use here."""
    if type(value) is OpResult and value.first_use is None and value.op.parent is not None:
        erase(value.op)


def _class_name(kind: Attribute) -> str:
    return kind.data if type(kind) is RegClass else str(kind)
