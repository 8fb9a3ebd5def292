"""Constant folding and algebra, to a fixed point. The rules are in `algebra/`."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.ir import Operation, Region, SSAValue

from ...analysis.cfg import ops_of
from ...analysis.folding import ARITY, COMMUTATIVE, SWAPPED, fold
from ...dialects.interfaces import (
    CONSTANT,
    OFFSET,
    Inexpressible,
    Operator,
    branch_of,
    constant_of,
    dense_sizes,
    is_conditional,
    operator_of,
    read_sizes,
    width_of,
)
from .algebra import GENERAL, WITH_CONSTANT
from .algebra.tables import inverted
from .edit.builder import Builder
from .edit.edges import pruned_cfg, set_terminator
from .edit.ops import erase, erase_if_dead, is_dead, replace, users_of
from .function_pass import FunctionPass


@dataclass(frozen=True)
class SimplifyPass(FunctionPass):
    """Fold constants and apply algebraic identities, and keep one copy of each constant.

    Integers wrap unless an op promises otherwise, and floats keep every bit of their result.
    """

    name = "ssa-simplify"

    def run(self, function: Operation) -> None:
        simplify(function.regions[0])


def simplify(region: Region) -> None:
    pending = [op for block in pruned_cfg(region).blocks for op in ops_of(block)][::-1]
    queued = set(map(id, pending))
    builder = Builder(region)
    while pending:
        op = pending.pop()
        queued.discard(id(op))
        if op.parent is None:
            continue
        operands = op._operands
        if is_dead(op):
            erase(op)
            erase_if_dead(operands)
            continue
        if not operands:
            if (read := CONSTANT[type(op)]) is not None and (number := read(op)) is not None:
                builder.pool(op, number)
            continue
        builder.anchor = op
        revisit: list[Operation] = []
        try:
            if op._successors:
                _branch_on_opposite(op, builder)
            elif (value := _simplified(op, builder)) is not None:
                revisit = [user for result in op.results for user in users_of(result)]
                replace(op, (value,))
                erase_if_dead(operands)
        except Inexpressible:
            erase_if_dead(result for made in builder.made for result in made.results)
        if revisit or builder.made:
            for each in (*revisit, *reversed(builder.made)):
                if id(each) not in queued:
                    queued.add(id(each))
                    pending.append(each)
            builder.made.clear()


def _simplified(op: Operation, builder: Builder) -> SSAValue | None:
    operator = operator_of(op)
    if operator is None:
        return _unmoved_address(op)
    (result,) = op.results
    operands = [*op._operands][: ARITY[operator]]
    numbers = [constant_of(operand) for operand in operands]
    last = numbers[-1]
    if numbers[0] is not None:
        if None not in numbers:
            folded = fold(operator, numbers, operands[0]._type, result._type)  # pyright: ignore[reportArgumentType]
            if folded is not None:
                return builder.constant(folded, result._type)
        elif operator in COMMUTATIVE:
            operands.reverse()
            op.operands, last = operands, numbers[0]
        elif operator in SWAPPED:
            return builder.compute(SWAPPED[operator], *reversed(operands))
    if operator not in _ON_ANY_TYPE and not width_of(operands[0]._type):
        return None
    if type(last) is int and (rule := WITH_CONSTANT.get(operator)) is not None:
        return rule(builder, operands[0], last)
    rule = GENERAL.get(operator)
    return None if rule is None else rule(builder, *operands)


_ON_ANY_TYPE = frozenset(
    map(Operator, ("fadd", "fsub", "fmul", "fdiv", "fneg", "fptrunc", "bitcast", "ptrtoint"))
)
"""The other rules need integers of a known width, not vectors or `index`."""


def _unmoved_address(op: Operation) -> SSAValue | None:
    describe = OFFSET[type(op)]
    offset = None if describe is None else describe(op)
    if offset is None or offset.constant or offset.terms or offset.base.type != op.results[0].type:
        return None
    is_guarded = any(each is not offset.base and constant_of(each) is None for each in op._operands)
    return None if is_guarded else offset.base


def _branch_on_opposite(op: Operation, builder: Builder) -> None:
    if not is_conditional(op) or op.parent is None:
        return
    condition = next(iter(op._operands))
    if (opposite := inverted(condition)) is not None:
        if_true, if_false = op._successors
        arguments = branch_of(op).all_arguments(op)
        conditional = builder.vocabulary.conditional
        swapped = conditional(opposite, if_false, arguments[1], if_true, arguments[0])
        if (weights := op.get_attr_or_prop("branch_weights")) is not None:
            swapped.attributes["branch_weights"] = dense_sizes((*reversed(read_sizes(weights)),))
        set_terminator(op.parent, swapped)
        erase_if_dead((condition,))
