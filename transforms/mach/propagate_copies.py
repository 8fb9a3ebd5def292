"""Copy propagation, in both forms of machine code."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from xdsl.ir import Block, SSAValue

from ...analysis.cfg import edges_into
from ...analysis.machine_code import MachineCode
from ...dialects import mach
from ...dialects.mach import FuncOp, Instr, Machine
from ...dialects.mach.llc_stage import Stage
from ...dialects.mach.mir import ENVELOPE
from ...ir import operands_of, parameters_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.simplify_cfg import DropUnusedArguments
from .contents import KnownContents
from .stage import MachinePass, checked, move, place_of, pruned_code, rewrite_within_blocks

_VALUE_TO_VALUE = (mach.Value(mach.DEF), mach.Value())


class ForwardCopy(Pattern):
    """A copy of an SSA value within its register class is that value."""

    roots = (mach.COPY,)

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op.form.data == _VALUE_TO_VALUE and not op.attributes:
            (source,) = operands_of(op)
            if source.type == op.result.type:
                rewriter.replace(op, (), [source])


class ForwardWithinClass(Pattern):
    """A block argument that always gets one value, of its own class, is that value.

    It is tried on the block's last op.
    """

    roots = (Instr,)

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        block = op.parent
        if block is None or op.next_op is not None or not _has_own_arguments(block):
            return
        incoming = [edge.arguments for edge in edges_into(block)]
        replaced: dict[SSAValue, SSAValue] = {}
        for argument, passed in zip(block.args, zip(*incoming, strict=True), strict=False):
            value = _only_other(map(replaced.get, passed, passed) if replaced else passed, argument)
            if value is not None and value.type == argument.type:
                rewriter.replace_all_uses_with(argument, value)
                replaced[argument] = value


def _only_other(values: Iterable[SSAValue], argument: SSAValue) -> SSAValue | None:
    found = None
    for value in values:
        if value is not argument and value is not found:
            if found is not None:
                return None
            found = value
    return found


@dataclass(eq=False, repr=False)
class EraseRedundantMove(Pattern):
    """A move or a constant goes if its destination holds the value already."""

    roots = (Instr,)

    contents: KnownContents

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if op in self.contents.redundant:
            rewriter.erase(op)


@dataclass(eq=False, repr=False)
class ReadOldestRegister(Pattern):
    """A move reads the register that has held its value longest, so that later copies may die."""

    roots = (mach.COPY, mach.SPILL, mach.RELOAD)

    contents: KnownContents

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (source := self.contents.older_sources.get(op)) is not None:
            destination = op.slot if type(op) is mach.SPILL else op.rd
            rewriter.replace(op, move(place_of(destination), source))


@dataclass(frozen=True)
class PropagateCopiesPass(MachinePass):
    """Removes copies that change nothing.

    In SSA form, these are copies within a class, and block arguments that always get one value.
    After allocation, they are moves and constants whose destination holds the value already; and
    a move reads the register that has held its value longest. `check` proves the result.
    """

    name = "mach-propagate-copies"
    patterns = (
        ForwardCopy,
        ForwardWithinClass,
        DropUnusedArguments,
        EraseRedundantMove,
        ReadOldestRegister,
    )
    # Later, llc relies on live-in lists and kill flags, which a longer life would make false.
    mir_stages = (Stage.SSA,)

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        code = pruned_code(function)
        with checked(function, self.check):
            if code.has_values:
                apply_once([ForwardCopy(), ForwardWithinClass()], _arguments_and_copies(code))
                joins = [block for block in code.cfg.blocks[1:] if _has_own_arguments(block)]
                if any(each.first_use is None for block in joins for each in block.args):
                    apply_once([DropUnusedArguments(function.body, joins)], [function])
            elif not (machine.has_lanes or ENVELOPE in function.attributes) and code.is_allocated:
                contents = KnownContents(code, machine)
                patterns = [EraseRedundantMove(contents), ReadOldestRegister(contents)]
                moves = [*contents.redundant, *contents.older_sources]
                rewrite_within_blocks(code, patterns, moves)


def _has_own_arguments(block: Block) -> bool:
    """Those of a block with a label are llc's phis, which stay as they are."""
    return bool(parameters_of(block)) and mach.label_of(block) is None


def _arguments_and_copies(code: MachineCode) -> Iterator[Instr]:
    """Definitions come before their uses, so one walk forwards whole chains."""
    for block, ops in zip(code.cfg.blocks, code.ops, strict=True):
        if parameters_of(block):
            yield ops[-1]
        for op in ops:
            if type(op) is mach.COPY and not op.form.registers:
                yield op
