"""Selection of jumps, branches and switches, from a target's compare-and-branch."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import DenseArrayBase
from xdsl.ir import Block, Operation, SSAValue

from ...analysis.cfg import edges_from
from ...dialects import ext, mach
from ...dialects.ext.build import predicate_of
from ...dialects.mach import Field, Instr
from ...ir import operands_of, successors_of
from .selection import Selection, selects, width, wrap
from .switches import Cluster, clusters


def _symmetric(pairs: str) -> dict[str, str]:
    table = dict(pair.split(":") for pair in pairs.split())
    return table | {second: first for first, second in table.items()}


_INVERSES = {
    False: _symmetric("eq:ne slt:sge sle:sgt ult:uge ule:ugt"),
    True: _symmetric("oeq:une ogt:ule oge:ult olt:uge ole:ugt one:ueq ord:uno _false:_true"),
}
_MIRRORED = _symmetric("slt:sgt sle:sge ult:ugt ule:uge olt:ogt ole:oge")
_AGAINST_ZERO: dict[tuple[str, object], str] = {
    ("slt", 1): "sle",
    ("sge", 1): "sgt",
    ("sgt", -1): "sge",
    ("sle", -1): "slt",
    ("ult", 1): "eq",
    ("uge", 1): "ne",
    ("ugt", 0): "ne",
    ("ule", 0): "eq",
}
_DEEPEST_SPLIT = 3
"""How many levels of `and` and `or` in a condition become branches of their own."""


@dataclass(frozen=True, slots=True)
class Condition:
    """A comparison that is yet to be made, with LLVM's name for the predicate.

    An integer constant stands on the right, as a signed `int`; one of `i1` is 0 or 1.
    """

    predicate: str
    lhs: SSAValue
    rhs: SSAValue | int
    is_float: bool = False

    @property
    def bits(self) -> int:
        return width(self.lhs)

    @property
    def is_signed(self) -> bool:
        return self.predicate[0] == "s"

    @property
    def is_equality(self) -> bool:
        return self.predicate in ("eq", "ne")

    def inverted(self) -> Condition:
        return replace(self, predicate=_INVERSES[self.is_float][self.predicate])

    def toward_zero(self) -> Condition:
        """The same test against 0, if its constant is only one away: `x < 1` is `x <= 0`."""
        predicate = _AGAINST_ZERO.get((self.predicate, self.rhs)) if self.bits > 1 else None
        return self if predicate is None else Condition(predicate, self.lhs, 0)

    def mirrored(self) -> Condition:
        """The same test with its operands exchanged."""
        assert not isinstance(self.rhs, int)
        predicate = _MIRRORED.get(self.predicate, self.predicate)
        return Condition(predicate, self.rhs, self.lhs, self.is_float)


@dataclass(frozen=True, slots=True)
class Destination:
    """A machine block, with registers for its arguments."""

    block: Block
    arguments: Sequence[SSAValue] = ()
    weight: int | None = None


@dataclass(frozen=True, slots=True)
class _Detour:
    """A machine block that stands on an edge to a source block, and passes its arguments."""

    block: Block
    target: Block
    arguments: Sequence[SSAValue]


class ControlSelection(Selection):
    @abstractmethod
    def branch(self, condition: Condition, then: Destination, otherwise: Destination) -> None:
        """Compare, and `terminate` the block."""

    @abstractmethod
    def jump_table(self, index: SSAValue, entries: mach.Numbers, blocks: Sequence[Block]) -> None:
        """End the block with a jump to `blocks[entries[index]]`. The index is in range."""

    @abstractmethod
    def displaced(self, register: SSAValue, by: int) -> SSAValue:
        """A 64-bit register plus a constant."""

    def terminate(
        self, kind: type[Instr], *fields: Field, to: Sequence[Destination], **options: Any
    ) -> Instr:
        successors, arguments = [each.block for each in to], [each.arguments for each in to]
        instruction = self.add(kind, *fields, successors=successors, arguments=arguments, **options)
        if len(to) > 1 and all(each.weight is not None for each in to):
            instruction.weights = [each.weight or 0 for each in to]
        return instruction

    def jump(self, to: Destination) -> None:
        self.terminate(mach.JUMP, to=[to])

    def destination(self, block: Block, arguments: Sequence[SSAValue] = ()) -> Destination:
        """An edge to a source block."""
        return Destination(self.blocks[block], [self.fresh(each) for each in arguments])

    def comparison(self, op: Operation) -> Condition:
        """What an `llvm.icmp` or `llvm.fcmp` tests."""
        lhs, rhs = operands_of(op)
        condition = Condition(predicate_of(op), lhs, rhs, type(op) is llvm.FCmpOp)
        if condition.is_float:
            return condition
        if self.constant(lhs) is not None:
            condition = condition.mirrored()
        constant = self.constant(condition.rhs)
        return condition if constant is None else replace(condition, rhs=constant)

    def condition(self, value: SSAValue) -> Condition:
        """The cheapest test of an `i1`: the comparison that made it, where that can be redone."""
        holds = True
        while True:
            op = self.nearby(value)
            if type(op) is llvm.XOrOp and self.constant(operands_of(op)[1]) == 1:
                value, holds = operands_of(op)[0], not holds
                continue
            if op is None or not self._is_worth_redoing(op):
                condition = Condition("ne", value, 0)
                break
            condition = self.comparison(op)
            source = self.nearby(condition.lhs)
            if not (
                condition.is_equality
                and condition.rhs == 0
                and type(source) is llvm.ZExtOp
                and width(operands_of(source)[0]) == 1
            ):
                break
            value, holds = operands_of(source)[0], holds == (condition.predicate == "ne")
        return condition if holds else condition.inverted()

    def _is_worth_redoing(self, op: Operation) -> bool:
        return type(op) is llvm.ICmpOp or (
            type(op) is llvm.FCmpOp and self.redoes_float_compare(op)
        )

    def redoes_float_compare(self, op: Operation) -> bool:
        """Whether to compare again at each use, rather than test a register."""
        return True

    def widened(self, condition: Condition) -> Condition:
        """The same comparison of integers, on registers of 64 bits."""
        lhs, rhs, bits = condition.lhs, condition.rhs, condition.bits
        # Either extension keeps the unsigned order, so take the one that is there.
        signed = condition.is_signed or self.is_extended(lhs, True)
        rhs = wrap(rhs, bits, signed) if isinstance(rhs, int) else self.extended(rhs, signed)
        return Condition(condition.predicate, self.extended(lhs, signed), rhs)

    def choose_by_branch(self, op: Operation) -> SSAValue:
        """An `llvm.select` as a branch round the code for one of its values."""
        flag, taken, skipped = operands_of(op)
        condition = self.condition(flag)
        if self.foldable(taken) is None and self.foldable(skipped) is not None:
            condition, taken, skipped = condition.inverted(), skipped, taken
        arm, join = Block(), Block(arg_types=[self.class_of(taken.type)])
        self.branch(condition, Destination(arm), Destination(join, [self.fresh(skipped)]))
        self.enter(arm)
        self.jump(Destination(join, [self.sunk(taken)]))
        self.enter(join)
        return join.args[0]

    @selects(llvm.BrOp)
    def select_jump(self, op: Operation) -> None:
        self.jump(self.destination(successors_of(op)[0], operands_of(op)))

    @selects(llvm.UnreachableOp)
    def select_unreachable(self, op: Operation) -> None:
        self.add(mach.UNREACHABLE)

    @selects(llvm.CondBrOp)
    def select_branch(self, op: Operation) -> None:
        assert op.parent is not None
        edges, flag = edges_from(op.parent), operands_of(op)[0]
        weights = op.get_attr_or_prop("branch_weights")
        weights = weights.get_values() if isinstance(weights, DenseArrayBase) else (None, None)
        destinations: list[Destination] = []
        detours: list[_Detour] = []
        for edge, weight in zip(edges, weights, strict=True):
            arguments = edge.arguments
            if self._needs_own_block(edge.target, arguments):
                detours.append(_Detour(Block(), edge.target, arguments))
                destination = Destination(detours[-1].block)
            else:
                destination = self.destination(edge.target, arguments)
            destinations.append(
                destination if weight is None else replace(destination, weight=weight)
            )
        self._branch_on(flag, *destinations, depth=_DEEPEST_SPLIT if self.optimize else 0)
        self._fill(detours)

    def _needs_own_block(self, target: Block, arguments: Sequence[SSAValue]) -> bool:
        """Whether what an edge needs is better made on it than before the branch."""
        if self.listing.is_only_entry(self.listing.here.block, target):
            return True
        constants = sum(map(self.is_made_at_each_use, arguments))
        if not constants:
            return False
        loop = self.listing.loop_of(self.listing.here.block)
        return constants > 1 or self.listing.loop_of(target) is not loop

    def _fill(self, detours: Sequence[_Detour]) -> None:
        source = self.listing.here.block
        for detour in detours:
            self.enter(detour.block)
            if self.listing.is_only_entry(source, detour.target):
                self.listing.start_preheader(source, detour.target)
            self.jump(self.destination(detour.target, detour.arguments))

    def _branch_on(
        self, flag: SSAValue, then: Destination, otherwise: Destination, depth: int
    ) -> None:
        op = self.foldable(flag) if depth else None
        if op is None or type(op) not in (llvm.AndOp, llvm.OrOp):
            self.branch(self.condition(flag), then, otherwise)
            return
        undecided = Destination(Block())
        first = (undecided, otherwise) if type(op) is llvm.AndOp else (then, undecided)
        self._branch_on(operands_of(op)[0], *first, depth=depth - 1)
        self.enter(undecided.block)
        self._branch_on(operands_of(op)[1], then, otherwise, depth - 1)

    @selects(ext.SwitchOp)
    def select_switch(self, op: ext.SwitchOp) -> None:
        # Edges that are alike share one block, which has no arguments: a table cannot pass any.
        landings: dict[tuple[object, ...], Block] = {}
        detours: list[_Detour] = []
        targets: list[Block] = []
        for target, arguments in zip(successors_of(op), op.successor_arguments(), strict=True):
            if (key := (target, *arguments)) not in landings:
                landings[key] = Block() if arguments else self.blocks[target]
                if arguments:
                    detours.append(_Detour(landings[key], target, arguments))
            targets.append(landings[key])
        bits = width(op.value)
        signed = bits == 64 or not self.is_extended(op.value, False)
        values = (wrap(value, bits, signed) for value in op.cases)
        found = clusters(dict(zip(values, targets[1:], strict=True)), targets[0])
        least = -(1 << bits - 1) if signed else 0
        self._search(self.extended(op.value, signed), found, targets[0], least, least + 2**bits - 1)
        self._fill(detours)

    def _search(
        self, value: SSAValue, cases: Sequence[Cluster], default: Block, least: int, most: int
    ) -> None:
        """Find the cluster of a value between `least` and `most`, by halves."""
        if len(cases) > 3:
            middle = len(cases) // 2
            pivot, below, above = cases[middle].low, Block(), Block()
            self.branch(Condition("slt", value, pivot), Destination(below), Destination(above))
            self.enter(below)
            self._search(value, cases[:middle], default, least, pivot - 1)
            self.enter(above)
            self._search(value, cases[middle:], default, pivot, most)
            return
        for cluster in cases:
            following = Block()
            self._try_cluster(value, cluster, following, least, most)
            self.enter(following)
        self.jump(Destination(default))

    def _try_cluster(
        self, value: SSAValue, cluster: Cluster, otherwise: Block, least: int, most: int
    ) -> None:
        low, high = cluster.low, cluster.high
        blocks = list(dict.fromkeys(cluster.targets))
        hit = blocks[0] if len(blocks) == 1 else Block()
        index = None
        if low == high:
            test = Condition("eq", value, low)
        elif low == least and high < most:
            test = Condition("slt", value, high + 1)
        elif high == most:
            test = Condition("sge", value, low)
        else:
            index = self.displaced(value, wrap(-low, 64))
            test = Condition("ult", index, wrap(high - low + 1, 64))
        self.branch(test, Destination(hit), Destination(otherwise))
        if len(blocks) > 1:
            self.enter(hit)
            numbers = {block: number for number, block in enumerate(blocks)}
            entries = mach.Numbers(tuple(numbers[block] for block in cluster.targets))
            self.jump_table(index or self.displaced(value, wrap(-low, 64)), entries, blocks)
