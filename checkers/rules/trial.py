"""Running both sides of a rule on edge values, where there is no proof."""

from __future__ import annotations

import math
import random
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress

from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Attribute

from ...analysis.folding import Number, fold, signed, unsigned
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import width_of
from ...rewriting.rules.compilation import Compiled
from ...rewriting.rules.nodes import AnyValue, Apply, Bindings, Node
from ...rewriting.rules.selection_nodes import OfKind
from .cases import Counterexample, Types, shown, variables_of

_DRAWS = 3000
IMMEDIATE_LIMITS = tuple(
    (1 << bits) + by for bits in (5, 8, 11, 12, 16, 31, 32) for by in (-1, 0, 1)
)
_EXACT = {
    Op.ADD: lambda a, b: a + b,
    Op.SUB: lambda a, b: a - b,
    Op.MUL: lambda a, b: a * b,
    Op.SHL: lambda a, b: a << b,
}
_FLOATS = (
    0.0,
    1.0,
    2.0,
    0.5,
    3.0,
    0.1,
    2.0**24,
    2.0**-126,
    2.0**-149,
    2.0**127,
    math.inf,
    math.nan,
)


class Undefined(Exception):
    """The inputs are such that anything may happen."""


def edge_values(type_: Attribute, more: Sequence[int] = ()) -> list[Number]:
    if type_ in (f32, f64):
        code = "f" if type_ == f32 else "d"
        numbers = [struct.unpack(code, struct.pack(code, each))[0] for each in _FLOATS]
        return [*numbers, *(-each for each in numbers)]
    width = width_of(type_) or 64
    half = 1 << width // 2
    magnitudes = (
        *range(9),
        12,
        24,
        width - 1,
        width,
        half - 1,
        half,
        1 << max(width - 2, 0),
        *more,
    )
    largest = (1 << width - 1) - 1
    numbers = (*magnitudes, *(-each for each in magnitudes), largest, -largest, ~largest)
    return sorted({signed(each, width) for each in numbers})


def examples(rule: Compiled, types: Types) -> Iterator[Bindings]:
    """Edge values for the variables, on which the guard holds. Always the same ones."""
    draw, variables = random.Random(0).choice, variables_of(rule.source)
    unbound = Bindings(types=types)
    more = IMMEDIATE_LIMITS if rule.is_selection else ()
    choices = {node.key: edge_values(unbound.type_of(node.type), more) for node in variables}
    constants = [node for node in rule.target.walk() if node.is_constant]
    for _ in range(min(_DRAWS, 8 * math.prod(map(len, choices.values())))):
        found = Bindings({key: draw(numbers) for key, numbers in choices.items()}, types)
        if rule.admits(found) and all(node.number(found) is not None for node in constants):
            yield found


def defined_examples(rule: Compiled, types: Types) -> Iterator[tuple[Bindings, Number | None]]:
    """The examples on which the source is defined, each with its value."""
    for found in examples(rule, types):
        with suppress(Undefined):
            yield found, value_of(rule.source, found)


def try_edge_values(rule: Compiled, types: Types) -> bool | Counterexample:
    """True if the sides agree, and False if no edge values pass the guard."""
    applies = False
    for found, expected in defined_examples(rule, types):
        applies = True
        type_ = found.type_of(rule.source.type)
        try:
            result = value_of(rule.target, found)
            if expected is None or repr(result) == repr(expected):
                continue
            outcome = f"gives {shown(result, type_)}"
        except Undefined:
            outcome = "is undefined"
        return Counterexample(shown_inputs(rule, found), f"gives {shown(expected, type_)}", outcome)
    return applies


def shown_inputs(rule: Compiled, found: Bindings) -> dict[str, str]:
    return {
        node.name: shown(found.values[node.key], found.type_of(node.type))
        for node in variables_of(rule.source)
    }


def value_of(node: Node, found: Bindings) -> Number | None:
    """None is poison. All NaNs count as one, since CPUs differ in their bits."""
    if isinstance(node, AnyValue):
        return found.values[node.key]
    if isinstance(node, OfKind) and node.meaning is not None:
        return value_of(node.meaning, found)
    if not isinstance(node, Apply) or node.folds:
        return node.number(found)
    operator, operands = node.operator, [value_of(each, found) for each in node.operands]
    if operator is Op.SELECT and operands[0] is not None:
        return operands[1 if operands[0] else 2]
    if operator in (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM) and not operands[1]:
        raise Undefined
    numbers = [each for each in operands if each is not None]
    if len(numbers) < len(operands):
        return None
    type_ = found.type_of(node.type)
    if operator in (Op.PTRTOINT, Op.INTTOPTR):
        return signed(int(numbers[0]) % (1 << 64), width_of(type_) or 64)
    if operator is Op.BITCAST:
        return _reinterpreted(numbers[0], found.type_of(node.operands[0].type), type_)
    operand_type = found.type_of(node.operands[0].type)
    if operator is Op.SITOFP:
        return _nearest_float(int(numbers[0]), type_)
    if operator is Op.UITOFP:
        return _nearest_float(unsigned(int(numbers[0]), width_of(operand_type) or 64), type_)
    result = fold(operator, numbers, operand_type, type_)
    if result is None and type_ in (f32, f64):
        return _unfolded_float(operator, numbers)
    is_broken = node.no_signed_wrap and result is not None and _EXACT[operator](*numbers) != result
    if node.is_exact and result is not None:
        undo = Op.MUL if operator in (Op.SDIV, Op.UDIV) else Op.SHL
        is_broken = fold(undo, [result, numbers[1]], type_, type_) != numbers[0]
    return None if is_broken else result


def _reinterpreted(number: Number, before: Attribute, after: Attribute) -> Number:
    result = number if before == after else fold(Op.BITCAST, [number], before, after)
    if result is None:
        raise Undefined  # Python's floats do not keep the bits of a NaN.
    return result


def _nearest_float(whole: int, type_: Attribute) -> Number | None:
    """The folder leaves out the integers that a double cannot hold."""
    lost = max(whole.bit_length() - 53, 0)
    if type_ == f32 and whole % (1 << lost):
        whole = (whole >> lost | 1) << lost  # Rounded to odd, it is safe to round again.
    return fold(Op.FPTRUNC, [float(whole)], f64, type_)


def _unfolded_float(operator: Op, operands: list[Number]) -> float:
    """The folder gives no NaN, and does not divide by zero."""
    if operator is Op.FDIV and operands[1] == 0:
        return operands[0] * math.copysign(math.inf, operands[1])
    return math.nan
