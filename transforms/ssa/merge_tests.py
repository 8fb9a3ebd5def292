"""Ladders of branches that compare one value with constants, as one comparison or a switch.

Every test in a ladder reads the same value, so doing a later one early can bring in no poison.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...analysis.conditions import comparison_of
from ...analysis.folding import signed
from ...analysis.frequency import WEIGHTS
from ...analysis.number_sets import NumberSet
from ...dialects.interfaces import (
    BRANCH,
    Conditional,
    Operator,
    branch_condition,
    branch_of,
    dense_sizes,
    effects_of,
    integer_of,
    is_conditional,
    is_jump,
    operands_if,
    operator_of,
    read_sizes,
    width_of,
)
from ...ir import block_of, operands_of, ops_of, successors_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from .cases import Destination, is_within, suits_bit_tests
from .edit.builder import Builder, builder_before
from .edit.edges import erase_blocks, pruned_cfg, set_terminator
from .function_pass import FunctionPass

_LONGEST_TEST = 8
"""In ops."""
_MOST_VALUES_A_TEST = 32
_MOST_CASES = 512
_WHOLE = 1 << 20


class _Test(NamedTuple):
    subject: SSAValue
    numbers: NumberSet
    inside: Destination
    outside: Destination


class _OnConditional(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Conditional)


@dataclass(eq=False, repr=False)
class MergeTwoTests(_OnConditional):
    """Two branches with a common destination become one, if one comparison can tell."""

    only_characters: bool = False

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block = op.parent
        while block is not None and self._merge(terminator_of(block), rewriter):
            pass  # The merged test may go with the one that now follows it.

    def _merge(self, op: Operation, rewriter: Rewriter) -> bool:
        if op.parent is None or (first := _branch_test(op)) is None:
            return False
        if self.only_characters and not _is_character(first.subject):
            return False
        for position, common in enumerate((first.inside, first.outside)):
            onward = first.inside if position else first.outside
            second = _next_test(onward, first.subject)
            if second is None or common not in (second.inside, second.outside):
                continue
            later = 0 if common == second.inside else 1
            numbers = (~first.numbers if position else first.numbers) | (
                ~second.numbers if later else second.numbers
            )
            builder = builder_before(op, rewriter)
            if (condition := _one_comparison(builder, first.subject, numbers)) is None:
                continue
            other = second.inside if later else second.outside
            new = _choice(builder, condition, common, other)
            chances = _chance(op, position), _chance(terminator_of(onward.block), later)
            if chances != (None, None) and is_conditional(new):
                early, late = (1 / 2 if each is None else each for each in chances)
                weight = round(_WHOLE * (early + (1 - early) * late))
                new.attributes[WEIGHTS] = dense_sizes((weight + 1, _WHOLE - weight + 1))
            old = branch_condition(op)
            set_terminator(op.parent, new)
            erase_blocks([onward.block])
            rewriter.erase_if_dead([old])
            return True
        return False


@dataclass(eq=False, repr=False)
class FormSwitch(_OnConditional):
    """A ladder of tests for a few values each becomes a switch, if a table or a mask will pay."""

    fewest_in_table: int
    _seen: set[Block] = field(default_factory=set[Block])
    """The later rungs of ladders, so that each is climbed once."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block, test = op.parent, _branch_test(op)
        if block is None or block in self._seen or test is None or WEIGHTS in op.attributes:
            return
        subject, cases, rungs = test.subject, dict[int, Destination](), list[Block]()
        default = test.outside
        while (test := test and _for_few_values(test)) is not None and len(cases) < _MOST_CASES:
            rungs.append(default.block if cases else block)
            for number in test.numbers:
                cases.setdefault(signed(number, test.numbers.width), test.inside)
            default = test.outside
            test = _next_test(default, subject)
        self._seen.update(rungs)
        cases = {number: each for number, each in cases.items() if each != default}
        if len(rungs) < 2 or not _is_worth_a_switch(cases, self.fewest_in_table):
            return
        builder, old = builder_before(op, rewriter), branch_condition(op)
        ways = [default, *cases.values()]
        targets, passed = [each.block for each in ways], [each.values(builder) for each in ways]
        set_terminator(block, builder.vocabulary.switch(subject, list(cases), targets, passed))
        erase_blocks(rungs[1:])
        rewriter.erase_if_dead([old])


@dataclass(frozen=True)
class MergeTestsPass(FunctionPass):
    """Merge branches that compare one value with constants: `lo <= x && x <= hi` into a
    subtraction and one unsigned comparison, and a chain of `==` into a switch.

    A chain needs `fewest_in_table` tests to be slower than a jump table, since its author may have
    put the likely ones first.

    With `only_characters` it merges just pairs of tests of a byte. That can be done early, as other
    passes gain little from knowing such a value's bounds.
    """

    name = "ssa-merge-tests"
    moves_code = True
    patterns = (MergeTwoTests, FormSwitch)

    only_characters: bool = False
    fewest_in_table: int = 7

    def run(self, function: Operation) -> None:
        blocks = [each for each in pruned_cfg(function.regions[0]).blocks if _may_start(each)]
        apply_once([MergeTwoTests(self.only_characters)], _terminators(reversed(blocks)))
        if not self.only_characters:
            apply_once([FormSwitch(self.fewest_in_table)], _terminators(blocks))


def _terminators(blocks: Iterable[Block]) -> Iterator[Operation]:
    """Of those that are still there when their turn comes."""
    return (terminator_of(block) for block in blocks if block.parent is not None)


def _is_character(value: SSAValue) -> bool:
    extended = operands_if(value, Operator.ZEXT) or operands_if(value, Operator.SEXT)
    return width_of((extended[0] if extended else value).type) == 8


def _may_start(block: Block) -> bool:
    """A quick test that rules out most blocks."""
    targets = successors_of(terminator_of(block))
    return len(targets) == 2 and any(
        each.has_one_use() and (each.first_op is each.last_op or operator_of(each.first_op))  # pyright: ignore[reportArgumentType]
        for each in targets
    )


def _numbers_where(condition: SSAValue, depth: int = 4) -> tuple[SSAValue, NumberSet] | None:
    """The value that a condition tests, and those of its numbers for which it holds."""
    if (test := comparison_of(condition)) is not None:
        subject, bound, width = test.left, integer_of(test.right), width_of(test.left.type)
        if bound is None or not width or not 1 < width <= 64:
            return None
        numbers = NumberSet.where(test.operator, bound, width)
        if (parts := operands_if(subject, Operator.ADD)) and (step := integer_of(parts[1])):
            return parts[0], numbers.moved(-step)
        return subject, numbers
    if (parts := operands_if(condition, Operator.XOR)) and integer_of(parts[1]) == -1 and depth:
        opposite = _numbers_where(parts[0], depth - 1)
        return opposite and (opposite[0], ~opposite[1])
    operator = operator_of(condition.op) if type(condition) is OpResult and depth else None
    if type(condition) is not OpResult or operator not in (Operator.AND, Operator.OR):
        return None
    left, right = (_numbers_where(each, depth - 1) for each in operands_of(condition.op))
    if left is None or right is None or left[0] is not right[0]:
        return None
    return left[0], left[1] | right[1] if operator is Operator.OR else ~(~left[1] | ~right[1])


def _branch_test(op: Operation) -> _Test | None:
    if not is_conditional(op) or op.attributes.keys() - {WEIGHTS}:
        return None
    found = _numbers_where(branch_condition(op))
    ways = map(Destination.of, successors_of(op), branch_of(op).all_arguments(op))
    return found and _Test(*found, *ways)


def _passing_test(jump: Operation) -> _Test | None:
    """The last operand of `||` is passed on as a value, which is as good as a branch on it."""
    onward = Destination.of(successors_of(jump)[0], operands_of(jump))
    for at, value in enumerate(operands_of(jump)):
        condition, truth = (
            (parts[0], 1) if (parts := operands_if(value, Operator.ZEXT)) else (value, -1)
        )
        if width_of(condition.type) == 1 and (found := _numbers_where(condition)):
            before, after = onward.arguments[:at], onward.arguments[at + 1 :]
            ways = (Destination(onward.block, (*before, each, *after)) for each in (truth, 0))
            return _Test(*found, *ways)
    return None


def _next_test(way: Destination, subject: SSAValue) -> _Test | None:
    """That of a block which only this way enters, and which does nothing but test `subject`."""
    block = way.block
    if block.args or not block.has_one_use() or len(ops := ops_of(block)) > _LONGEST_TEST:
        return None
    *others, last = ops
    test = _passing_test(last) if is_jump(last) else _branch_test(last)
    if test is None or test.subject is not subject:
        return None
    passed = (*test.inside.arguments, *test.outside.arguments)
    if any(not isinstance(each, int) and block_of(each) is block for each in passed):
        return None
    uses = (use for op in others for result in op.results for use in result.uses)
    is_private = all(use.operation.parent is block for use in uses)
    return test if is_private and all(effects_of(op).removable for op in others) else None


def _for_few_values(test: _Test) -> _Test | None:
    """The same test, turned so that the few values are inside."""
    if test.numbers.count > _MOST_VALUES_A_TEST:
        test = _Test(test.subject, ~test.numbers, test.outside, test.inside)
    return test if 0 < test.numbers.count <= _MOST_VALUES_A_TEST else None


def _is_worth_a_switch(cases: dict[int, Destination], fewest_in_table: int) -> bool:
    groups: dict[Destination, set[int]] = defaultdict(set)
    for number, destination in cases.items():
        groups[destination].add(number)
    runs = sum(cases.get(number - 1) != destination for number, destination in cases.items())
    return runs >= fewest_in_table or suits_bit_tests(groups.values())


def _one_comparison(builder: Builder, subject: SSAValue, numbers: NumberSet) -> SSAValue | None:
    if (run := numbers.as_run()) is not None:
        start, count = run
        if count == 1:
            return builder.compute(Operator.EQ, subject, start)
        if (~numbers).count < count:  # The shorter run has the smaller constants.
            outside = _one_comparison(builder, subject, ~numbers)
            return outside and builder.compute(Operator.XOR, outside, -1)
        return is_within(builder, subject, start, count)[1]
    if (bit := _case_bit(numbers)) is not None:
        upper = NumberSet(numbers.width, numbers.runs[1:])
        return _one_comparison(builder, builder.compute(Operator.OR, subject, bit), upper)
    if _case_bit(~numbers) is not None and (outside := _one_comparison(builder, subject, ~numbers)):
        return builder.compute(Operator.XOR, outside, -1)
    return None


def _case_bit(numbers: NumberSet) -> int | None:
    """The bit that alone tells the set's two runs apart, as it does capitals from small letters."""
    if len(numbers.runs) != 2:
        return None
    lower, upper = numbers.runs
    bit = upper.start - lower.start
    is_alike = bit.bit_count() == 1 and upper.stop - lower.stop == bit
    is_clear = not lower.start & bit and lower.start // bit == (lower.stop - 1) // bit
    return bit if is_alike and is_clear else None


def _choice(builder: Builder, condition: SSAValue, yes: Destination, no: Destination) -> Operation:
    """A branch; or a jump, if the ways differ only in passing 1 or 0."""
    values = yes.values(builder)
    if yes.block is no.block:
        pairs = list(zip(yes.arguments, no.arguments, strict=True))
        differing = [at for at, (first, second) in enumerate(pairs) if first != second]
        if len(differing) == 1:
            type_, pair = values[at := differing[0]].type, pairs[at]
            if set(pair) == {0, -1 if width_of(type_) == 1 else 1}:
                truth = condition if pair[0] else builder.compute(Operator.XOR, condition, -1)
                values[at] = builder.resize(truth, type_, Operator.ZEXT)
                return builder.vocabulary.jump(yes.block, values)
    return builder.vocabulary.conditional(
        condition, yes.block, values, no.block, no.values(builder)
    )


def _chance(op: Operation, position: int) -> float | None:
    counts = read_sizes(op.attributes[WEIGHTS]) if WEIGHTS in op.attributes else ()
    return counts[position] / sum(counts) if len(counts) == 2 and min(counts) > 0 else None
