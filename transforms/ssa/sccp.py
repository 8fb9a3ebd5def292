"""Wegman and Zadeck's sparse conditional constant propagation.

A value starts as unseen, may become one constant, and may then become varying. A block counts
only once an edge that can be taken leads to it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass

from xdsl.ir import Block, Operation, Region, SSAValue

from ...analysis.cfg import Edge
from ...analysis.folding import ARITY, Number, fold
from ...dialects.interfaces import CONSTANT, Inexpressible, Operator, branch_of, operator_of
from ...ir import operands_of, ops_of, successors_of, terminator_of, users_of
from .edit.builder import Builder
from .edit.edges import pruned_cfg, replace_with_jump
from .edit.ops import erase_if_dead, replace_uses
from .function_pass import FunctionPass


@dataclass(frozen=True)
class ConstantPropagationPass(FunctionPass):
    """Find the values that are constant, also around loops, and the branches that they decide."""

    name = "ssa-sccp"

    def run(self, function: Operation) -> None:
        propagate_constants(function.regions[0])


def propagate_constants(region: Region) -> None:
    solver = _Solver(region)
    builder = Builder(region)
    for value, number in solver.known.items():
        if number is not None and value.first_use and CONSTANT[type(value.owner)] is None:
            with suppress(Inexpressible):
                replace_uses(value, builder.constant(number, value.type))
    for block in solver.reached:
        op = terminator_of(block)
        if len(successors_of(op)) > 1 and len(taken := solver.taken(op)) == 1:
            replace_with_jump(Edge(op, taken[0]))
    pruned_cfg(region)
    erase_if_dead(value for value, number in solver.known.items() if number is not None)


class _Solver:
    def __init__(self, region: Region) -> None:
        entry = region.blocks[0]
        self.known: dict[SSAValue, Number | None] = dict.fromkeys(entry.args)
        """None is varying; a value that is absent is unseen."""
        self.reached = {entry: None}
        self._blocks: list[Block] = [entry]
        self._stale: dict[Operation, None] = {}
        visited: set[Block | None] = set()
        while self._blocks or self._stale:
            if self._blocks:
                visited.add(block := self._blocks.pop())
                for op in ops_of(block):
                    self._visit(op)
            elif (op := self._stale.popitem()[0]).parent in visited:
                self._visit(op)

    def taken(self, op: Operation) -> range:
        branch = branch_of(op)
        condition = branch.condition(op)
        if condition is None or (number := self.known.get(condition)) is None:
            return range(len(successors_of(op)))
        index = branch.taken(op, int(number))
        return range(index, index + 1)

    def _visit(self, op: Operation) -> None:
        for result in op.results:
            self._lower(result, self._evaluate(op, result))
        if successors_of(op):
            arguments = branch_of(op).all_arguments(op)
            for index in self.taken(op):
                target = successors_of(op)[index]
                for parameter, argument in zip(target.args, arguments[index], strict=True):
                    self._lower(parameter, self.known.get(argument))
                if target not in self.reached:
                    self.reached[target] = None
                    self._blocks.append(target)

    def _evaluate(self, op: Operation, result: SSAValue) -> Number | None:
        if not operands_of(op):
            read = CONSTANT[type(op)]
            return None if read is None else read(op)
        if (operator := operator_of(op)) is None:
            return None
        operands = [*operands_of(op)][: ARITY[operator]]
        numbers = [self.known.get(operand) for operand in operands]
        if operator is Operator.SELECT and numbers[0] is not None:
            return numbers[1 if numbers[0] else 2]
        if None in numbers:
            return None
        return fold(operator, numbers, operands[0].type, result.type)  # pyright: ignore[reportArgumentType]

    def _lower(self, value: SSAValue, number: Number | None) -> None:
        if number != number:
            number = None  # NaNs differ in bits that Python does not show.
        if value not in self.known:
            self.known[value] = number
        elif (old := self.known[value]) is not None and repr(old) != repr(number):
            self.known[value] = None
            self._stale.update(dict.fromkeys(users_of(value)))
