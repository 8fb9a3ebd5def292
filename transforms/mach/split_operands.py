"""Makes every constraint on registers a matter of copies, which allocation may then remove."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from typing import Any, NamedTuple

from xdsl.ir import Block, OpResult, SSAValue

from ...analysis.cfg import CFG, Edge
from ...analysis.machine_code import MachineCode
from ...analysis.registers import RegisterFile
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import DEF, Form, FuncOp, Instr, Machine, Reg, Value, form_of
from ...ir import create, operands_of, parameters_of, successors_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.edges import keep_parameters, redirect, split_edge
from .numbering import class_name_of
from .stage import (
    MachinePass,
    checked,
    first_instruction,
    last_instruction,
    made_again,
    pruned_code,
)
from .ties import CommuteTiedOperands, CopyTiedOperand, Merits


class Carrier(NamedTuple):
    """A virtual register that carries a block argument."""

    written: Reg
    writing: Form
    """Of a copy from a value to it."""
    reading: Form
    """Of a copy from it to a value."""


Carriers = Mapping[Block, Sequence[Carrier]]


@lru_cache(maxsize=1 << 12)
def _carrier(number: int, class_name: str) -> Carrier:
    written, read = Reg(number, DEF, class_name), Reg(number, 0, class_name)
    return Carrier(written, form_of((written, Value())), form_of((Value(DEF), read)))


@dataclass(eq=False, repr=False)
class MakeConstantInPlace(Pattern):
    """A cheap constant is made directly in the physical register that it is copied to."""

    roots = (mach.COPY,)

    file: RegisterFile

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if not _is_copy_out(op):
            return
        (destination,), (source,) = op.form.registers, operands_of(op)
        register_class = self.file.classes.get(class_name_of(source.type))
        if register_class is None or destination.name not in register_class.registers:
            return
        if constant := _made_in(destination, source, op.parent, self.file.machine):
            rewriter.insert_before(constant, self._behind_copies(op, destination))
            rewriter.erase(op)
            if source.first_use is None:
                _erase_constant(source, rewriter)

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
        if block is None or not block.args or not (carriers := self.carriers.get(block)):
            return
        start = first_instruction(block)
        for argument, carrier in zip(block.args, carriers, strict=True):
            copy = create(mach.COPY, (), (argument.type,), {"form": carrier.reading})
            (received,) = copy.results
            if (name := argument.name_hint) is not None:
                received.name_hint = name
            rewriter.insert_before(copy, start)
            rewriter.replace_all_uses_with(argument, received)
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
        arguments, targets = op.arguments, successors_of(op)
        op.drop_arguments()
        rewriter.notify_op_modified(op)
        needs_bridges = len(targets) > 1 and type(op) is not mach.LEAVE
        bridges: dict[tuple[Block, tuple[SSAValue, ...]], Block] = {}
        for position, values in enumerate(arguments):
            if not values:
                continue
            target, anchor = targets[position], op
            if needs_bridges and (edge := Edge(op, position)).can_split:
                if (bridge := bridges.get((target, values))) is not None:
                    redirect(edge, bridge)
                    continue
                bridge = bridges[target, values] = split_edge(edge)
                anchor = last_instruction(bridge)
            self._pass(values, target, anchor, rewriter)
        for values in arguments:
            for value in values:
                if value.first_use is None:
                    _erase_constant(value, rewriter)

    def _pass(
        self, values: Sequence[SSAValue], target: Block, anchor: Instr, rewriter: Rewriter
    ) -> None:
        """The copies stand together, before the constants."""
        constants: list[Instr] = []
        block = anchor.parent
        for carrier, value in zip(self.carriers[target], values, strict=True):
            if constant := _made_in(carrier.written, value, block, self.machine):
                constants.append(constant)
            else:
                copy = create(mach.COPY, (value,), (), {"form": carrier.writing})
                rewriter.insert_before(copy, anchor)
        for constant in constants:
            rewriter.insert_before(constant, anchor)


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
        code = pruned_code(function)
        if code.cfg.entry.args:
            raise error_at(
                function, "a machine function takes its arguments in registers and slots"
            )
        sites = _Sites(code, machine)
        if sites.tied:
            merits = Merits(machine)
            apply_once([CommuteTiedOperands(machine, merits)], merits.walk(sites.tied))
        with checked(function, self.check):
            if sites.constants_out:
                apply_once([MakeConstantInPlace(code.bits.file)], sites.constants_out)
            if carriers := _choose_carriers(code.cfg, sites.free_number):
                apply_once([ReceiveArguments(carriers)], map(first_instruction, carriers))
                branches = [ops[-1] for ops in code.ops if "edges" in ops[-1].properties]
                apply_once([PassArguments(machine, carriers)], branches)
            if sites.tied:
                apply_once([CopyTiedOperand(machine)], sites.tied)


class _Sites:
    """Where there may be work, found in one walk."""

    def __init__(self, code: MachineCode, machine: Machine) -> None:
        self.tied: list[Instr] = []
        self.constants_out: list[Instr] = []
        """The copies to physical registers of values that are made from no others."""
        self.free_number = 0
        """No virtual register has this number or a higher one."""
        ties = machine.ties
        for op in chain.from_iterable(code.ops):
            form: Any = op.properties["form"]
            if form.has_ties or ties(op):
                self.tied.append(op)
            if not form.registers:
                continue
            for each in form.registers:
                if type(each.name) is int:
                    self.free_number = max(self.free_number, each.name + 1)
            if type(op) is mach.COPY and form.operand_positions and _is_copy_out(op):
                (source,) = operands_of(op)
                if type(source) is OpResult and not operands_of(source.op):
                    self.constants_out.append(op)


def _choose_carriers(cfg: CFG, first_number: int) -> Carriers:
    numbers = count(first_number)
    return {
        block: [_carrier(next(numbers), class_name_of(each.type)) for each in block.args]
        for block in cfg.blocks
        if parameters_of(block)
    }


def _made_in(
    destination: Reg, value: SSAValue, block: Block | None, machine: Machine
) -> Instr | None:
    """An instruction that makes `value` in `destination`, if that costs no more than a copy."""
    if type(value) is not OpResult or operands_of(op := value.op) or not isinstance(op, Instr):
        return None
    if type(op) is mach.COPY:  # As each block argument now is.
        return None
    cost = 0 if type(op) is mach.IMPLICIT_DEF else machine.rematerialization_cost(op)
    if cost is None or (cost > 1 and not (value.has_one_use() and op.parent is block)):
        return None
    constant = made_again(op, destination)
    constant.location = op.location
    return constant


def _is_copy_out(op: Instr) -> bool:
    """Whether an op copies an SSA value to a physical register."""
    entries = op.form.data
    return (
        type(op) is mach.COPY
        and len(entries) == 2
        and type(entries[0]) is Reg
        and type(entries[0].name) is str
        and type(entries[1]) is Value
    )


def _erase_constant(value: SSAValue, rewriter: Rewriter) -> None:
    """Only a constant can have lost its last use here."""
    if type(value) is OpResult and value.op.parent is not None:
        rewriter.erase(value.op)
