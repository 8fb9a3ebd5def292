"""Constant folding and algebra, to a fixed point. The rules are in `algebra/`."""

from __future__ import annotations

from functools import lru_cache

from xdsl.ir import Operation, OpResult, Region

from ...analysis.folding import ARITY, COMMUTATIVE, SWAPPED, fold
from ...dialects.interfaces import (
    BRANCH,
    CONSTANT,
    OFFSET,
    OPERATOR,
    PERMISSIONS,
    Conditional,
    Operator,
    branch_of,
    constant_of,
    dense_sizes,
    integer_of,
    is_conditional,
    operands_if,
    operator_of,
    read_sizes,
    vocabulary_of,
)
from ...ir import operands_of, ops_of, successors_of, wanted_or_unused_ops
from ...rewriting import Pattern, PatternSet, Rewriter, apply_to_fixpoint
from ...rewriting.constants import pool_around
from ...rewriting.shapes import Shape, is_constant
from .algebra import RULES
from .dce import EraseDeadOp
from .edit.edges import pruned_cfg
from .function_pass import FunctionPass


class PoolConstant(Pattern):
    """Keeps one copy of each constant, at the head of the function."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return CONSTANT[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        (result,) = op.results
        if not operands_of(op) and (number := constant_of(result)) is not None:
            pool_around(op, rewriter).pool(op, number)


class _OnConstantLeft(Pattern):
    def accepts(self, op_class: type[Operation]) -> bool:
        return OPERATOR[op_class] is not None

    def fits(self, shape: Shape) -> bool:
        return shape.operator is not None and is_constant(shape.left)


class FoldConstants(_OnConstantLeft):
    """Replaces an operator on constants with its result."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        operator, (result,) = operator_of(op), op.results
        assert operator is not None
        operands = [*operands_of(op)]
        numbers = [
            n for each in operands[: ARITY[operator]] if (n := constant_of(each)) is not None
        ]
        if len(numbers) < ARITY[operator] or successors_of(op):
            return
        if (folded := fold(operator, numbers, operands[0].type, result.type)) is not None:
            rewriter.replace(op, (), [pool_around(op, rewriter).constant(folded, result.type)])
            rewriter.erase_if_dead(operands)


class MoveConstantRight(_OnConstantLeft):
    """Puts a constant operand second, where other passes look for it."""

    def fits(self, shape: Shape) -> bool:
        can_swap = shape.operator in COMMUTATIVE or shape.operator in SWAPPED
        return can_swap and is_constant(shape.left) and not is_constant(shape.right)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        operator, (left, right, *guards) = operator_of(op), operands_of(op)
        if operator is not None and operator in SWAPPED:
            type_ = op.results[0].type
            rewriter.replace(op, vocabulary_of(op).compute(SWAPPED[operator], (right, left), type_))
        else:
            op.operands = (right, left, *guards)
            rewriter.notify_op_modified(op)


class SubtractProduct(Pattern):
    """`z + -x * y`, as clang writes it, is `z - x * y`. A rule would lose the fast-math flags."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return OPERATOR[op_class] is Operator.FADD

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        product, addend = operands_of(op)
        factors = operands_if(product, Operator.FMUL) if product.has_one_use() else None
        if not factors or not (negated := operands_if(factors[0], Operator.FNEG)):
            return
        assert isinstance(product, OpResult)
        difference = vocabulary_of(op).compute(Operator.FSUB, (addend, product), product.type)
        name = PERMISSIONS[type(op)] or ""
        if name in op.properties and PERMISSIONS[type(difference)] == name:
            difference.properties[name] = op.properties[name]
        rewriter.set_operand(product.op, 0, negated[0])
        rewriter.replace(op, difference)
        rewriter.erase_if_dead(factors[:1])


class DropZeroOffset(Pattern):
    """Replaces an address that is no bytes away from its base with that base."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return OFFSET[op_class] is not None

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        describe, operands = OFFSET[type(op)], operands_of(op)
        offset = describe and describe(op)
        if not offset or offset.constant or offset.terms or offset.base.type != op.results[0].type:
            return
        is_guarded = any(each is not offset.base and constant_of(each) is None for each in operands)
        if not is_guarded:
            rewriter.replace(op, (), [offset.base])
            rewriter.erase_if_dead(operands)


class BranchOnOpposite(Pattern):
    """A branch on a negated condition takes the condition, with its edges exchanged."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return isinstance(BRANCH[op_class], Conditional)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        condition, *_ = operands_of(op)
        negation = operands_if(condition, Operator.XOR)
        if not negation or integer_of(negation[1]) != -1 or not is_conditional(op):
            return
        if_true, if_false = successors_of(op)
        true_arguments, false_arguments = branch_of(op).all_arguments(op)
        swapped = vocabulary_of(op).conditional(
            negation[0], if_false, false_arguments, if_true, true_arguments
        )
        if (weights := op.get_attr_or_prop("branch_weights")) is not None:
            swapped.attributes["branch_weights"] = dense_sizes((*reversed(read_sizes(weights)),))
        rewriter.replace(op, swapped)
        rewriter.erase_if_dead([condition])


SIMPLIFICATIONS = PatternSet(
    [
        EraseDeadOp(),
        PoolConstant(),
        FoldConstants(),
        MoveConstantRight(),
        SubtractProduct(),
        DropZeroOffset(),
        BranchOnOpposite(),
        *RULES,
    ]
)
"""They are not tried again on an op that is as it was, so they look no further than `ChangedOps`
allows."""


class SimplifyPass(FunctionPass):
    """Fold constants and apply algebraic identities, and keep one copy of each constant.

    Integers wrap unless an op promises otherwise, and floats keep every bit of their result.
    """

    name = "ssa-simplify"
    patterns = SIMPLIFICATIONS.patterns

    def run(self, function: Operation) -> None:
        simplify(function.regions[0])


def simplify(region: Region) -> None:
    entry, *others = pruned_cfg(region).blocks
    # Any op in the entry may end the pool of constants. And no op can lose its uses before its
    # turn, since its users come after it.
    ops = ops_of(entry) + wanted_or_unused_ops(others, _may_be_simplified)
    apply_to_fixpoint(SIMPLIFICATIONS, ops, skip_unchanged=True)


@lru_cache(maxsize=4096)
def _may_be_simplified(op_class: type[Operation]) -> bool:
    """In another way than by `EraseDeadOp`, which accepts every class."""
    return len(SIMPLIFICATIONS.accepting(op_class)) > 1
