"""Blocks that end with the same instructions share them, where a jump more costs little."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from xdsl.ir import Block

from ...analysis.frequency import Frequencies
from ...analysis.liveness import instructions_of
from ...dialects import mach
from ...dialects.ext.abi import CALLS_SETJMP
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import Flow, FuncOp, Instr, Machine
from ...ir import successors_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.edges import pruned_cfg, split_block
from .stage import MachinePass

_RARE = 1 / 4
_SHORTEST_IF_RARE = 3
_SHORTEST = 9
"""How many instructions a tail must have, in a block that is rare and in any other."""
_ENDINGS = (Flow.JUMP, Flow.EXIT, Flow.BRANCH)


@dataclass(eq=False, repr=False)
class JumpToSameTail(Pattern):
    """An instruction and those after it become a jump to their like in another block."""

    roots = (Instr,)

    twins: dict[Instr, Instr]

    def rewrite(self, op: Instr, rewriter: Rewriter) -> None:
        if (twin := self.twins.get(op)) is None:
            return
        target, block = twin.parent, op.parent
        assert target is not None and block is not None
        if twin is not target.first_op:
            head, target = target, split_block(twin)
            rewriter.append(mach.JUMP(successors=[target], location=twin.location), head)
        while op.next_op is not None:
            rewriter.erase(op.next_op)
        rewriter.replace(op, mach.JUMP(successors=[target]))


class MergeTailsPass(MachinePass):
    """Keeps one copy of the instructions with which several blocks end, in the most frequent.

    It runs on finished frames, so that epilogues are shared too. In a loop only a tail that makes
    a call is given up, unless the function is to be small.
    """

    name = "mach-merge-tails"
    patterns = (JumpToSameTail,)

    def applies_to(self, function: FuncOp) -> bool:
        """Java's calls each have their own place, and so does each return of `setjmp`."""
        is_special = not function.attributes.keys().isdisjoint((mach.CONVENTION, CALLS_SETJMP))
        return mach.FRAME_SIZE in function.attributes and not is_special

    def run(self, function: FuncOp, machine: Machine) -> None:
        if function.body.first_block is not function.body.last_block:
            twins = dict(_twins(Frequencies(pruned_cfg(function.body)), machine))
            apply_once([JumpToSameTail(twins)], twins)


@dataclass
class _Tail:
    """A node of the tree of all tails, read backwards."""

    start: Instr
    longer: dict[Hashable, _Tail]


def _twins(frequencies: Frequencies, machine: Machine) -> Iterator[tuple[Instr, Instr]]:
    """Where each tail that should go starts, and where its like does."""
    shortest, blocks = dict[Hashable, _Tail](), frequencies.forest.cfg.blocks[1:]
    for block in sorted(blocks, key=lambda block: -frequencies.blocks[block]):
        ops = instructions_of(block)
        tails, shared = shortest, list[Instr]()
        for op in reversed(ops) if ops[-1].opcode.flow in _ENDINGS else ():
            if op.attributes or type(op) is mach.ASM:
                break
            key = (type(op), id(op.form), op.flags, *map(id, successors_of(op)))
            if (known := tails.get(key)) is None:
                known = tails[key] = _Tail(op, {})
            else:
                shared.append(known.start)
            tails = known.longer
        length = len(shared) if len(shared) == len(ops) else _self_contained(shared, machine)
        if length and _is_worth_a_jump(ops[-length:], block, frequencies):
            yield ops[-length], shared[length - 1]


def _self_contained(backwards: list[Instr], machine: Machine) -> int:
    """How many of them need nothing that a jump before them could lose."""
    for count, op in enumerate(backwards):
        names = (each.name for each in op.form.registers)
        if machine.may_read_flags(op) or any(name in machine.frame_scratch for name in names):
            return count
    return len(backwards)


def _is_worth_a_jump(tail: list[Instr], block: Block, frequencies: Frequencies) -> bool:
    function = block.parent_op()
    if function is not None and wants_small_code(function):
        return len(tail) > 1
    if any(op.opcode.is_call for op in tail):
        return True
    if frequencies.forest.loop_of(block) is not None or len(tail) == 1:
        return False
    is_rare = frequencies.blocks[block] < _RARE
    if tail[0] is block.first_op:  # Its branches can go straight to the other.
        return is_rare or len(tail) >= _SHORTEST_IF_RARE
    return len(tail) >= (_SHORTEST_IF_RARE if is_rare else _SHORTEST)
