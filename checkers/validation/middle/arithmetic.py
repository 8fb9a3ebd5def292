"""What each operator gives in one lane, and when that is poison. The rules are LLVM's."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from xdsl.dialects.builtin import AnyFloat, IntegerAttr
from xdsl.ir import Attribute, Operation

from ....analysis import folding
from ....dialects.ext import build
from ....dialects.ext.lanes import FloatLane, bits_of, number_of
from ....dialects.ext.promises import SAME_SIGN
from ....dialects.interfaces import Operator as Op
from ..graph import Graph
from ..nodes import Function, Node
from ..poison import any_of
from .values import Field, Lane

_UNIT_FLAGS = {"isExact": "exact", "isDisjoint": "disjoint", "nonNeg": "nneg"}
_ORDERED = (Op.FOEQ, Op.FOLT, Op.FOLE, Op.FONE, Op.FORD)
_SHIFTS = (Op.SHL, Op.LSHR, Op.ASHR)
_REMAINDERS = {Op.SDIV: Op.SREM, Op.UDIV: Op.UREM}
DIVISIONS = (*_REMAINDERS, *_REMAINDERS.values())


def flags_of(op: Operation) -> set[str]:
    """Those that make poison, by their names in LLVM."""
    flags = {name for key, name in _UNIT_FLAGS.items() if op.get_attr_or_prop(key) is not None}
    overflow = op.properties.get("overflowFlags")
    if isinstance(overflow, IntegerAttr):
        bits = {"nsw": build.NSW, "nuw": build.NUW}
        flags.update(name for name, bit in bits.items() if overflow.value.data & bit)
    elif overflow is not None:
        flags.update(each.value for each in overflow.data)  # pyright: ignore
    if SAME_SIGN in op.attributes:
        flags.add("samesign")
    return flags


def compute(
    graph: Graph,
    operator: Op,
    operands: Sequence[Lane],
    types: tuple[Attribute, Attribute],
    flags: Collection[str] = (),
) -> Lane:
    """`types` are those of the first operand and of the result."""
    bits, poisons = [each.bits for each in operands], [each.poison for each in operands]
    if operator is Op.SELECT:
        chosen = graph.select(bits[0], poisons[1], poisons[2])
        return Lane(graph.select(*bits), any_of(graph, poisons[0], chosen))
    width = Field(types[1], 0).width
    if any(isinstance(each, AnyFloat) for each in types):
        return Lane(_on_floats(graph, operator, bits, types, width), any_of(graph, *poisons))
    if operator in (Op.PTRTOINT, Op.INTTOPTR):
        return Lane(graph.resize(bits[0], width), poisons[0])
    result = graph.apply(operator, *bits, width=width)
    return Lane(result, any_of(graph, *poisons, *_broken(graph, operator, bits, result, flags)))


def _broken(
    graph: Graph, operator: Op, bits: Sequence[Node], result: Node, flags: Collection[str]
) -> Iterator[Node]:
    """The conditions under which the op makes poison of its own."""
    first, last = bits[0], bits[-1]
    zero = graph.constant(0, first.width)
    differ = partial(graph.apply, Op.NE)
    if operator in _SHIFTS:
        yield graph.apply(Op.UGE, last, graph.constant(first.width, first.width))
    for flag, extension, shift in (("nsw", Op.SEXT, Op.ASHR), ("nuw", Op.ZEXT, Op.LSHR)):
        if flag not in flags:
            continue
        if operator is Op.SHL:
            yield differ(graph.apply(shift, result, last), first)
        elif operator is Op.TRUNC:
            yield differ(graph.apply(extension, result, width=first.width), first)
        else:
            wide = 2 * first.width if operator is Op.MUL else first.width + 1
            extend = partial(graph.apply, extension, width=wide)
            yield differ(graph.apply(operator, *map(extend, bits)), extend(result))
    if "exact" in flags:
        if operator in _SHIFTS:
            yield differ(graph.apply(Op.SHL, result, last), first)
        else:
            yield differ(graph.apply(_REMAINDERS[operator], first, last), zero)
    if "disjoint" in flags:
        yield differ(graph.apply(Op.AND, first, last), zero)
    if "nneg" in flags:
        yield graph.apply(Op.SLT, first, zero)
    if "samesign" in flags:
        yield graph.apply(Op.SLT, graph.apply(Op.XOR, first, last), zero)


def faults_of_division(
    graph: Graph, operator: Op, dividend: Lane, divisor: Lane
) -> Iterator[tuple[Node, str]]:
    """The conditions under which behaviour is undefined, each with its name."""
    width = divisor.bits.width
    yield divisor.poison, "a division by poison"
    yield graph.equal(divisor.bits, graph.constant(0, width)), "a division by zero"
    if operator in (Op.SDIV, Op.SREM):
        is_least = graph.equal(dividend.bits, graph.constant(1 << width - 1, width))
        is_minus_one = graph.equal(divisor.bits, graph.constant(-1, width))
        overflows = graph.apply(Op.AND, is_minus_one, any_of(graph, is_least, dividend.poison))
        yield overflows, "a division that overflows"


def saturated(graph: Graph, name: str, a: Node, b: Node) -> Node:
    """`name` is that of an intrinsic, such as `sadd.sat`."""
    is_signed, width = name.startswith("s"), a.width
    extend = partial(graph.apply, Op.SEXT if is_signed else Op.ZEXT, width=width + 2)
    exact = graph.apply(Op.ADD if "add" in name else Op.SUB, extend(a), extend(b))
    least = -1 << width - 1 if is_signed else 0
    exact = graph.apply(Op.SMAX, exact, graph.constant(least, width + 2))
    exact = graph.apply(Op.SMIN, exact, graph.constant(least + (1 << width) - 1, width + 2))
    return graph.resize(exact, width)


def _on_floats(
    graph: Graph, operator: Op, bits: Sequence[Node], types: tuple[Attribute, Attribute], width: int
) -> Node:
    """A proof knows only that equal operands give equal results. Runs compute them."""
    sign = 1 << width - 1
    if operator is Op.FNEG:
        return graph.apply(Op.XOR, bits[0], graph.constant(sign, width))
    if operator is Op.FABS:
        return graph.apply(Op.AND, bits[0], graph.constant(sign - 1, width))
    if operator in (Op.FOGT, Op.FOGE):
        operator, bits = folding.SWAPPED[operator], bits[::-1]
    if operator in folding.NEGATED and operator not in _ORDERED:
        return graph.negate(_on_floats(graph, folding.NEGATED[operator], bits, types, width))

    def evaluate(*numbers: int) -> int | None:
        if any(isinstance(each, AnyFloat) and not isinstance(each, FloatLane) for each in types):
            return None
        result = folding.fold(operator, [number_of(each, types[0]) for each in numbers], *types)
        return None if result is None else bits_of(result, types[1])

    commutes = operator in folding.COMMUTATIVE or folding.SWAPPED.get(operator) is operator
    takes_floats = isinstance(types[0], AnyFloat)
    function = Function((operator, *types), evaluate, commutes, takes_floats=takes_floats)
    return graph.call(function, bits, width)
