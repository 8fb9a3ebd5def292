"""Wegman and Zadeck's sparse conditional constant propagation.

A value starts as unseen, may become one constant, and may then become varying. A block counts
only once an edge that can be taken leads to it.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.ir import Block, Operation, Region, SSAValue

from ...analysis.cfg import passed_arguments
from ...analysis.folding import ARITY, Number, fold
from ...dialects.interfaces import CONSTANT, OPERATOR, Operator, branch_of, operator_of
from ...ir import operands_of, ops_of, parameters_of, successors_of, terminator_of, users_of
from ...rewriting import Pattern, Rewriter, apply_once
from .dce import EraseDeadOp
from .edit.builder import builder_before
from .edit.edges import pruned_cfg
from .function_pass import FunctionPass
from .simplify_cfg import FoldConstantBranch

_SELECT = Operator.SELECT


@dataclass(eq=False, repr=False)
class UseConstantResults(Pattern):
    """Replaces an op's result with the constant that it always is."""

    constants: Constants

    def accepts(self, op_class: type[Operation]) -> bool:
        return CONSTANT[op_class] is None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        _use_constants(op.results, op, self.constants, rewriter)


@dataclass(eq=False, repr=False)
class UseConstantArguments(Pattern):
    """Replaces a block's argument with the constant that it always is, from the block's last op."""

    constants: Constants

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op.parent is not None and op is op.parent.last_op:
            _use_constants(op.parent.args, op, self.constants, rewriter)


def _use_constants(
    values: Sequence[SSAValue], op: Operation, constants: Constants, rewriter: Rewriter
) -> None:
    replacements = [
        (value, builder_before(op, rewriter).constant(number, value.type))
        for value in values
        if value.first_use is not None and (number := constants.known.get(value)) is not None
    ]
    for value, constant in replacements:
        rewriter.replace_all_uses_with(value, constant)


class ConstantPropagationPass(FunctionPass):
    """Find the values that are constant, also around loops, and the branches that they decide."""

    name = "ssa-sccp"
    patterns = (UseConstantResults, UseConstantArguments, FoldConstantBranch, EraseDeadOp)

    def run(self, function: Operation) -> None:
        region = function.regions[0]
        constants = Constants(region)
        owners = [value.owner for value, number in constants.known.items() if number is not None]
        ops = [owner for owner in owners if isinstance(owner, Operation)]
        blocks = dict.fromkeys(owner for owner in owners if isinstance(owner, Block))
        apply_once([UseConstantArguments(constants)], map(terminator_of, blocks))
        apply_once([UseConstantResults(constants)], ops)
        apply_once([FoldConstantBranch()], map(terminator_of, constants.reached))
        pruned_cfg(region)
        apply_once([EraseDeadOp()], ops)


class Constants:
    """The values of a region that are the same on every run, if its arguments are as `given`."""

    def __init__(self, region: Region, given: Mapping[SSAValue, Number] | None = None) -> None:
        entry = region.blocks[0]
        self.known: dict[SSAValue, Number | None] = dict.fromkeys(entry.args)
        """None is varying; a value that is absent is unseen, or is never computed from others."""
        self.known.update(given or {})
        self.reached = {entry: None}
        self._blocks: list[Block] = [entry]
        self._stale: dict[Operation, None] = {}
        visited: set[Block | None] = set()
        while self._blocks or self._stale:
            if self._blocks:
                visited.add(block := self._blocks.pop())
                for op in ops_of(block):
                    if OPERATOR[type(op)] or CONSTANT[type(op)] or successors_of(op):
                        self._visit(op)
            elif (op := self._stale.popitem()[0]).parent in visited:
                self._visit(op)

    def taken(self, op: Operation) -> range:
        """The edges that a branch may take."""
        branch = branch_of(op)
        condition = branch.condition(op)
        if condition is None or (number := self.known.get(condition)) is None:
            return range(len(successors_of(op)))
        index = branch.taken(op, int(number))
        return range(index, index + 1)

    def _visit(self, op: Operation) -> None:
        if OPERATOR[type(op)] is not None or CONSTANT[type(op)] is not None:
            for result in op.results:
                self._lower(result, self._evaluate(op, result))
        if not (targets := successors_of(op)):
            return
        passed = None
        for index in self.taken(op):
            if parameters := parameters_of(target := targets[index]):
                passed = passed or passed_arguments(op)
                for parameter, argument in zip(parameters, passed[index], strict=True):
                    self._lower(parameter, self.known.get(argument))
            if target not in self.reached:
                self.reached[target] = None
                self._blocks.append(target)

    def _evaluate(self, op: Operation, result: SSAValue) -> Number | None:
        if not operands_of(op):
            read = CONSTANT[type(op)]
            return None if read is None else read(op)
        operands = [*operands_of(op)]
        if self.known.get(operands[0]) is None or (operator := operator_of(op)) is None:
            return None
        numbers = [*map(self.known.get, operands[: ARITY[operator]])]
        if operator is _SELECT:
            condition, if_true, if_false = numbers
            return if_true if condition else if_false
        if None in numbers:
            return None
        return fold(operator, numbers, operands[0].type, result.type)  # pyright: ignore[reportArgumentType]

    def _lower(self, value: SSAValue, number: Number | None) -> None:
        if number != number:
            number = None  # NaNs differ in bits that Python does not show.
        old = self.known.setdefault(value, number)
        if old is not None and old is not number and repr(old) != repr(number):
            self.known[value] = None
            self._stale.update(dict.fromkeys(users_of(value)))
