"""The tree of a structured `linalg` op, from its indexing maps and its body."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, UnrankedMemRefType
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ...dialects.interfaces.values import number_in
from ...dialects.linalg.generic import Generic, element_of, shape_of
from ...ir import ops_of, users_of
from ..polynomial import Polynomial
from .reading import (
    ASSOCIATIVE,
    MOST_LOOPS,
    MOST_OPS,
    ROUNDING,
    Irregular,
    evaluated,
    only_computes,
)
from .tree import (
    Access,
    Assign,
    Compute,
    Loop,
    Nest,
    Node,
    Size,
    fresh_value,
    nested,
    number,
    variable,
)

ROUNDED = "ext.rounded"
"""On a product that came from another `linalg` op, and so is no part of this one's reduction."""


def plain_body(generic: Generic) -> Block:
    """The body of an op on memrefs, if it fits the operands and only computes."""
    block, operands = generic.body().block, generic.op.operands
    types, yielded = tuple(map(element_of, operands)), block.last_op
    if generic.op.results or not all(isinstance(each.type, MemRefType) for each in generic.outputs):
        raise Irregular("it is not on memrefs")
    if not yielded or (block.arg_types, yielded.operand_types) != (
        types,
        types[len(generic.inputs) :],
    ):
        raise Irregular("its body does not match its operands")
    if any(isinstance(each, MemRefType | UnrankedMemRefType) for each in types):
        raise Irregular("its elements are memrefs")
    if len(ops := ops_of(block)[:-1]) > MOST_OPS:
        raise Irregular("it is too long")
    for op in ops:
        if not only_computes(op) and loop_named_by(op) not in range(len(generic.iterators)):
            raise Irregular(f"it holds '{op.name}'")
    return block


def loop_named_by(op: Operation) -> int | None:
    """That of a `linalg.index`."""
    return int(number_in(op.properties["dim"]) or 0) if op.name == "linalg.index" else None


def nest_of_structured(
    generic: Generic, is_row_major: Callable[[SSAValue], bool], *, may_reassociate: bool
) -> Nest:
    block, operands = plain_body(generic), generic.op.operands
    if not 0 < len(generic.iterators) <= MOST_LOOPS:
        raise Irregular("it has no loops, or too many")
    counters = [fresh_value() for _ in generic.iterators]
    sizes = {
        counter: [Size(operands[source.operand], source.axis)]
        for counter, source in zip(counters, generic.loop_sources(), strict=True)
    }
    body = list(_nodes(generic, block, counters))
    for outer, inner in pairwise(counters):
        if joined := _joined(body, outer, inner, is_row_major):
            body, sizes[inner] = joined, sizes.pop(outer) + sizes[inner]
    symbols: dict[SSAValue, list[Size]] = {}
    loops = [Loop(each, (number(0),), (_count(sizes[each], symbols),), ()) for each in sizes]
    root = loops[0].around(nested(loops[1:], body))
    nest = Nest(root, symbols, loads_first=True, is_simplified=len(loops) < len(counters))
    _note_reductions(nest, generic, block, may_reassociate)
    return nest


def _nodes(generic: Generic, block: Block, counters: Sequence[SSAValue]) -> Iterator[Node]:
    subscripts = [evaluated(each, [*map(variable, counters)]) for each in generic.maps]
    for operand, at, argument in zip(generic.op.operands, subscripts, block.args, strict=True):
        if argument.first_use is not None:
            is_array = isinstance(operand.type, MemRefType)
            yield Access(operand, at, argument) if is_array else Assign(argument, operand)
    *ops, end = ops_of(block)
    for op in ops:
        loop = loop_named_by(op)
        yield Compute(op) if loop is None else Assign(op.results[0], counters[loop])
    stores = zip(generic.outputs, subscripts[len(generic.inputs) :], end.operands, strict=True)
    yield from (Access(*each, is_store=True) for each in stores)


def _count(factors: list[Size], symbols: dict[SSAValue, list[Size]]) -> Polynomial:
    count = 1
    for array, axis in factors:
        if (size := shape_of(array)[axis]) == DYNAMIC_INDEX:
            symbols[symbol := fresh_value()] = factors
            return variable(symbol)
        count *= size
    return number(count)


def _joined(
    body: list[Node], outer: SSAValue, inner: SSAValue, is_row_major: Callable[[SSAValue], bool]
) -> list[Node] | None:
    """The body for one loop in the place of two, if each array has their elements in one run.

    The inner counter then runs on past its dimension, so all accesses to an array must be alike.
    """
    pair, joined = (variable(outer), variable(inner)), list[Node]()
    first_accesses: dict[SSAValue, Access] = {}
    for node in body:
        if isinstance(node, Assign) and node.source in (outer, inner):
            return None
        if isinstance(node, Access) and not first_accesses.setdefault(node.array, node).is_at(node):
            return None
        if isinstance(node, Access) and node.variables & {outer, inner}:
            at = node.subscripts
            axes = [n for n, each in enumerate(at) if {outer, inner} & {*each.variables()}]
            if len(axes) != 2 or at[axes[0] : axes[0] + 2] != pair or not is_row_major(node.array):
                return None
            node = replace(node, subscripts=(*at[: axes[0]], number(0), *at[axes[0] + 1 :]))
        joined.append(node)
    return joined


def _note_reductions(nest: Nest, generic: Generic, block: Block, may_reassociate: bool) -> None:
    """`linalg` leaves the order of a reduction open."""
    if IteratorType.REDUCTION not in generic.iterators:
        return
    operands = list(generic.op.operands)
    nest.is_unordered = all(operands.count(each) == 1 for each in generic.outputs)
    for at, yielded in enumerate(ops_of(block)[-1].operands, len(generic.inputs)):
        if generic.visits_once(at):
            continue
        combiner = _combiner(block.args[at], yielded)
        if combiner is not None and combiner.name in ROUNDING and may_reassociate:
            nest.flags[combiner] = {FastMathFlag.REASSOC, FastMathFlag.ALLOW_CONTRACT}
            for term in (each.op for each in combiner.operands if isinstance(each, OpResult)):
                if term.name == "arith.mulf" and ROUNDED not in term.attributes:
                    nest.flags.setdefault(term, {FastMathFlag.ALLOW_CONTRACT})
        elif combiner is None or combiner.name not in ASSOCIATIVE:
            nest.is_unordered = False


def _combiner(so_far: SSAValue, yielded: SSAValue) -> Operation | None:
    """The op that gives the one from the other, if nothing else sees either."""
    op = yielded.owner
    if not isinstance(op, Operation) or users_of(so_far) != [op] or not yielded.has_one_use():
        return None
    is_subtracted = op.name == "arith.subf" and op.operands[0] is not so_far
    return op if so_far.has_one_use() and not is_subtracted else None
