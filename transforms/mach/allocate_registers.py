"""Register allocation: numbers a function, solves it, and writes the answer back."""

from __future__ import annotations

from dataclasses import dataclass
from operator import attrgetter

from xdsl.ir import Block
from xdsl.rewriter import InsertPoint

from ...analysis.cfg import Edge, only_edge_into
from ...diagnostics.ir import error_at
from ...dialects import mach
from ...dialects.mach import Entry, FuncOp, Instr, Machine, Reg
from ...ir import links
from ...rewriting import Rewriter
from ...rewriting.planned import PlannedRewrite
from ..ssa.edit.edges import pruned_cfg, redirect, split_edge
from .allocated_code import AllocatedCode
from .allocator import allocate
from .allocator.problem import CLOBBER, DONE, STEP, BasicBlock, OutOfRegisters
from .allocator.resolution import Allocation
from .numbering import Numbering
from .stage import MachinePass, checked, first_instruction, last_instruction

_start = attrgetter("start")


@dataclass(eq=False, repr=False)
class ApplyAllocation(PlannedRewrite):
    """A function gets the registers, the moves and the slots that were planned for it.

    This is one step, since a value cannot be in SSA form at one end and in a register at the other.
    """

    roots = (FuncOp,)
    is_required = True

    code: AllocatedCode

    @property
    def root(self) -> FuncOp:
        return self.code.numbering.function

    def carry_out(self, rewriter: Rewriter) -> None:
        function, numbering = self.root, self.code.numbering
        if slots := self.code.spill_slots():
            function.slots = (*function.slots, *slots)
        rewriter.notify_op_modified(function)
        places = self.code.allocation.moves
        for index in sorted({place // STEP for place in places if type(place) is int}):
            self._insert_moves(index, rewriter)
        self._assign_registers(rewriter)
        for node in sorted({place[0] for place in places if type(place) is tuple}, key=_start):
            self._connect_edges(numbering.ops[node.end // STEP - 1][0], node, rewriter)

    def _insert_moves(self, index: int, rewriter: Rewriter) -> None:
        moves, ops, point = self.code.allocation.moves, self.code.numbering.ops[index], index * STEP
        for before in (point, point + CLOBBER):
            for op in self.code.moves(moves[before]) if before in moves else ():
                rewriter.insert_before(op, ops[0])
        if point + DONE in moves:
            stores = [op for each in moves[point + DONE] for op in self.code.stores(each)]
            rewriter.insert(stores, InsertPoint.after(ops[-1]))

    def _assign_registers(self, rewriter: Rewriter) -> None:
        code, numbering = self.code, self.code.numbering
        changed: list[Instr] = []
        needless: list[Instr] = []
        for index, instruction in enumerate(numbering.problem.code):
            if instruction.copies:
                ops = numbering.ops[index]
                for copy in code.copies(index):
                    rewriter.insert_before(copy, ops[0])
                needless += ops
            elif numbering.operands[index]:
                (op,) = numbering.ops[index]
                entries = code.entries(op, index)
                if entries is None or (type(op) is mach.COPY and _is_one_register(entries)):
                    needless.append(op)
                else:
                    op.properties["form"] = mach.form_of(entries)
                    changed.append(op)
        links.forget_values(changed + needless)
        rewriter.notify_ops_modified(changed)
        rewriter.erase_all(needless)

    def _connect_edges(self, terminator: Instr, node: BasicBlock, rewriter: Rewriter) -> None:
        bridges: dict[BasicBlock, Block] = {}
        for position, successor in enumerate(node.successors):
            if not (moves := self.code.allocation.moves.get((node, position))):
                continue
            edge = Edge(terminator, position)
            if successor in bridges:
                redirect(edge, bridges[successor])
                continue
            if only_edge_into(edge.target) and successor.start:  # Callers enter the first too.
                anchor = first_instruction(edge.target)
            elif type(terminator) is mach.JUMP:
                anchor = terminator
            elif terminator.opcode.flow is mach.Flow.UNKNOWN:
                raise error_at(terminator, "an edge of an unknown branch needs a copy")
            else:
                bridges[successor] = split_edge(edge)
                anchor = last_instruction(bridges[successor])
            rewriter.insert(self.code.moves(moves), InsertPoint.before(anchor))


@dataclass(frozen=True)
class AllocateRegistersPass(MachinePass):
    """Gives every virtual register a physical one, or a spill slot where it is not in use.

    It joins values across copies, cuts their lives at loops and calls, computes constants again
    in place of reloading them, and weighs everything by block frequency. Spill slots are shared.
    The result has `mach.spill`, `mach.reload`, `mach.copy` and `mach.parallel_copy` as its moves.
    Run `mach-split-operands` first. With `check`, the independent checker proves the result.
    """

    name = "mach-allocate-registers"
    patterns = (ApplyAllocation,)

    check: bool = False

    def run(self, function: FuncOp, machine: Machine) -> None:
        cfg = pruned_cfg(function.body)
        with checked(function, self.check):
            numbering = Numbering(function, cfg)
            try:
                allocation = allocate(numbering.problem)
            except OutOfRegisters as shortage:
                op = numbering.ops[shortage.instruction][0]
                name = numbering.classes[shortage.name].name
                cause = f"{op.name} needs more registers of class `{name}` than are free"
                raise error_at(op, cause) from None
            rewrite(numbering, allocation)


def rewrite(numbering: Numbering, allocation: Allocation, flags: int = 0) -> None:
    """Put an allocation into the function, with `flags` on each register that it chose."""
    ApplyAllocation(AllocatedCode(numbering, allocation, flags)).apply()


def _is_one_register(entries: tuple[Entry, ...]) -> bool:
    match entries:
        case Reg(str(written)), Reg(str(read)):
            return written == read
        case _:
            return False
