"""Blocks that end with the same instructions share them, where a jump more costs little."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from ...analysis.frequency import Frequencies
from ...analysis.machine_code import MachineCode
from ...dialects import mach
from ...dialects.ext.abi import CALLS_SETJMP
from ...dialects.interfaces import wants_small_code
from ...dialects.mach import Flow, FuncOp, Instr, Machine
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.edges import split_block
from .stage import MachinePass, pruned_code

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
        code = pruned_code(function)
        if nodes := _blocks_that_end_alike(code):
            twins = dict(_twins(code, nodes, machine))
            apply_once([JumpToSameTail(twins)], twins)


def _key(op: Instr) -> Hashable:
    return type(op), op.form.data, op.flags


def _blocks_that_end_alike(code: MachineCode) -> list[int]:
    """Those that may share their last two instructions, since no shorter tail is worth a jump."""
    endings = {
        node: (*code.cfg.succs[node], type(ops[-1]), _key(ops[-2]))
        for node, ops in enumerate(code.ops)
        if node and len(ops) > 1
    }
    counts = Counter(endings.values())
    return [node for node, ending in endings.items() if counts[ending] > 1]


@dataclass(slots=True)
class _Tail:
    """A node of the tree of all tails, read backwards."""

    start: Instr
    longer: dict[Hashable, _Tail]


def _twins(code: MachineCode, nodes: list[int], machine: Machine) -> Iterator[tuple[Instr, Instr]]:
    """Where each tail that should go starts, and where its like does."""
    frequencies = Frequencies(code.cfg)
    is_small = wants_small_code(code.function)
    by_successors: dict[tuple[int, ...], dict[Hashable, _Tail]] = {}
    for node in sorted(nodes, key=frequencies.counts.__getitem__, reverse=True):
        ops = code.ops[node]
        tails, shared = by_successors.setdefault(tuple(code.cfg.succs[node]), {}), list[Instr]()
        for op in reversed(ops) if ops[-1].opcode.flow in _ENDINGS else ():
            if op.attributes or type(op) is mach.ASM:
                break
            if (known := tails.get(key := _key(op))) is None:
                known = tails[key] = _Tail(op, {})
            else:
                shared.append(known.start)
            tails = known.longer
        length = len(shared) if len(shared) == len(ops) else _self_contained(shared, machine)
        if length > 1 and (is_small or _is_worth_a_jump(ops[-length:], node, frequencies)):
            yield ops[-length], shared[length - 1]


def _self_contained(backwards: list[Instr], machine: Machine) -> int:
    """How many of them need nothing that a jump before them could lose."""
    for count, op in enumerate(backwards):
        names = (each.name for each in op.form.registers)
        if machine.may_read_flags(op) or any(name in machine.frame_scratch for name in names):
            return count
    return len(backwards)


def _is_worth_a_jump(tail: list[Instr], node: int, frequencies: Frequencies) -> bool:
    if any(op.opcode.is_call for op in tail):
        return True
    if frequencies.forest.innermost[node] is not None:
        return False
    is_rare = frequencies.counts[node] < _RARE
    if tail[0].prev_op is None:  # Its branches can go straight to the other.
        return is_rare or len(tail) >= _SHORTEST_IF_RARE
    return len(tail) >= (_SHORTEST_IF_RARE if is_rare else _SHORTEST)
