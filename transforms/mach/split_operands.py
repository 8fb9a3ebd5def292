"""Makes every constraint on registers a matter of copies, which allocation may then remove."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from xdsl.ir import Attribute, Block, OpResult, SSAValue
from xdsl.rewriter import InsertPoint

from ...analysis.cfg import CFG, Edge
from ...analysis.liveness import instructions_of
from ...analysis.registers import RegisterFile, register_file
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import DEF, FuncOp, Instr, Machine, Reg, RegClass
from ...ir import operands_of, successors_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.edges import keep_parameters, pruned_cfg, redirect, split_edge
from .stage import MachinePass, checked, first_instruction, last_instruction
from .ties import CommuteTiedOperands, CopyTiedOperand, Merits

Carriers = Mapping[Block, Sequence[Reg]]
"""The virtual registers that will carry each block's arguments."""


@dataclass(eq=False, repr=False)
class MakeConstantInPlace(Pattern):
    """A cheap constant is made directly in the physical register that it is copied to."""

    roots = (mach.COPY,)

    file: RegisterFile

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if not _is_copy_out(op):
            return
        (destination,), (source,) = op.form.registers, operands_of(op)
        register_class = self.file.classes.get(_class_name(source.type))
        if register_class is None or destination.name not in register_class.registers:
            return
        if constant := _made_in(destination, source, op.parent, self.file.machine):
            rewriter.insert_before(constant, self._behind_copies(op, destination))
            rewriter.erase(op)
            _erase_if_unused(source, rewriter)

    def _behind_copies(self, op: Instr, destination: Reg) -> Instr:
        """The other copies stay together, as one parallel copy."""
        units = set(self.file.units(str(destination.name)))
        while True:
            assert isinstance(op.next_op, Instr)
            op = op.next_op
            if not _is_copy_out(op):
                return op
            (written,) = op.form.registers
            if not units.isdisjoint(self.file.units(str(written.name))):
                return op


@dataclass(eq=False, repr=False)
class ReceiveArguments(Pattern):
    """A block's arguments become copies from their carriers. The root is any op of the block."""

    roots = (Instr,)
    is_required = True

    carriers: Carriers

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        block = op.parent
        if block is None or not block.args or block not in self.carriers:
            return
        start = first_instruction(block)
        for argument, carrier in zip(block.args, self.carriers[block], strict=True):
            copy = mach.COPY(argument.type, carrier)
            copy.result.name_hint = argument.name_hint
            rewriter.insert_before(copy, start)
            rewriter.replace_all_uses_with(argument, copy.result)
        keep_parameters(block, ())


@dataclass(eq=False, repr=False)
class PassArguments(Pattern):
    """The other half of `ReceiveArguments`: a branch's arguments become copies to the carriers."""

    roots = (Instr,)
    is_required = True

    machine: Machine
    carriers: Carriers

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if "edges" not in op.properties or self.carriers.keys().isdisjoint(successors_of(op)):
            return
        arguments = op.arguments
        op.set_edges(successors_of(op))
        rewriter.notify_op_modified(op)
        bridges: dict[tuple[Block, tuple[SSAValue, ...]], Block] = {}
        for position, values in enumerate(arguments):
            if not values:
                continue
            edge, anchor = Edge(op, position), op
            target = edge.target
            if (target, values) in bridges:
                redirect(edge, bridges[target, values])
                continue
            if len(arguments) > 1 and edge.can_split and type(op) is not mach.LEAVE:
                bridges[target, values] = split_edge(edge)
                anchor = last_instruction(bridges[target, values])
            rewriter.insert(self._copies(values, target, anchor.parent), InsertPoint.before(anchor))
        for values in arguments:
            for value in values:
                _erase_if_unused(value, rewriter)

    def _copies(
        self, values: Sequence[SSAValue], target: Block, block: Block | None
    ) -> list[Instr]:
        copies: list[Instr] = []
        constants: list[Instr] = []
        for carrier, value in zip(self.carriers[target], values, strict=True):
            if constant := _made_in(carrier.with_flags(DEF), value, block, self.machine):
                constants.append(constant)
            else:
                copies.append(mach.COPY(carrier, value))
        return [*copies, *constants]


@dataclass(frozen=True)
class SplitOperandsPass(MachinePass):
    """Replaces block arguments by copies, and copies a tied operand that is needed again.

    A block argument becomes a virtual register that each predecessor writes. An edge that needs
    such copies is split, unless an exception takes it: then they stand before the instruction that
    throws. Where a cheap constant would be copied, it is made in place. `check` proves the result.
    """

    name = "mach-split-operands"
    patterns = (
        CommuteTiedOperands,
        MakeConstantInPlace,
        ReceiveArguments,
        PassArguments,
        CopyTiedOperand,
    )

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        if cfg.entry.args:
            raise error_at(
                function, "a machine function takes its arguments in registers and slots"
            )
        ops = [op for block in cfg.blocks for op in instructions_of(block)]
        tied = [op for op in ops if machine.ties(op) or op.form.has_ties]
        merits = Merits(machine)
        apply_once([CommuteTiedOperands(machine, merits)], merits.walk(tied))
        with checked(function, self.check):
            apply_once([MakeConstantInPlace(register_file(function))], filter(_is_copy_out, ops))
            carriers = choose_carriers(cfg, ops)
            apply_once([ReceiveArguments(carriers)], map(first_instruction, carriers))
            apply_once([PassArguments(machine, carriers)], map(last_instruction, cfg.blocks))
            apply_once([CopyTiedOperand(machine)], tied)


def choose_carriers(cfg: CFG, ops: Sequence[Instr]) -> Carriers:
    """With numbers that none of `ops` uses."""
    taken = (each.name for op in ops for each in op.form.registers if type(each.name) is int)
    numbers = count(max(taken, default=-1) + 1)
    return {
        block: [Reg(next(numbers), 0, _class_name(each.type)) for each in block.args]
        for block in cfg.blocks
        if block.args
    }


def _made_in(
    destination: Reg, value: SSAValue, block: Block | None, machine: Machine
) -> Instr | None:
    """An instruction that makes `value` in `destination`, if that costs no more than a copy."""
    if type(value) is not OpResult or not isinstance(op := value.op, Instr) or operands_of(op):
        return None
    cost = 0 if type(op) is mach.IMPLICIT_DEF else machine.rematerialization_cost(op)
    if cost is None or (cost > 1 and not (value.has_one_use() and op.parent is block)):
        return None
    _, *sources = op.flagged_fields
    return op.derive(type(op), destination, *sources)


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


def _erase_if_unused(value: SSAValue, rewriter: Rewriter) -> None:
    """Only a constant can have lost its last use here."""
    if type(value) is OpResult and value.first_use is None and value.op.parent is not None:
        rewriter.erase(value.op)


def _class_name(kind: Attribute) -> str:
    return kind.data if type(kind) is RegClass else str(kind)
