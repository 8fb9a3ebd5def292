"""The shapes that a `linalg` op's indexing maps allow."""

from collections.abc import Iterator
from typing import NamedTuple

from xdsl.dialects.builtin import IndexType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr

from ...dialects.linalg.generic import generic_of, is_structured
from .formulas import Formulas, is_ranked
from .quantities import ZERO, Applied, Atom, Function, Quantity, apply, evaluate
from .requirements import Complaint, Guard, Requirement, equal, mismatch


class _Dimension(NamedTuple):
    array: SSAValue
    number: int
    size: Quantity
    subscript: AffineExpr


def structured_requirements(op: Operation, formulas: Formulas) -> Iterator[Requirement]:
    """The dimensions along one loop are equally long. Any other subscript stays within its own."""
    if not is_structured(op):
        return
    maps = generic_of(op).maps
    dimensions = [
        _Dimension(array, number, *pair)
        for array, map_ in zip(op.operands, maps, strict=False)
        if is_ranked(array)
        for number, pair in enumerate(zip(formulas.sizes(array), map_.results, strict=False))
    ]
    loops: dict[int, _Dimension] = {}
    for each in dimensions:
        if isinstance(each.subscript, AffineDimExpr):
            first = loops.setdefault(each.subscript.position, each)
            complaint = mismatch(op, (each.array, each.number), (first.array, first.number))
            yield equal(each.size, first.size, complaint)
    if not maps or len(loops) != maps[0].num_dims:
        return  # The lowering refuses it.
    counters = Block(arg_types=[IndexType()] * len(loops)).args
    counts: dict[Atom, Quantity] = {each: loops[each.index].size for each in counters}
    guards = tuple(dict.fromkeys(Guard(ZERO, count) for count in counts.values()))
    for each in dimensions:
        if not isinstance(each.subscript, AffineDimExpr):
            index = evaluate(each.subscript, [*map(Quantity.of, counters)], len(counters))
            template = (
                f"{{0}} has the size {{limit}} in dimension {each.number}, "
                "but with the other operands' shapes it needs the index {value}"
            )
            complaint = Complaint(op, template, (each.array,))
            yield Requirement(*_range(index, counts), each.size, complaint, guards)


def _range(index: Quantity, counts: dict[Atom, Quantity]) -> tuple[Quantity, Quantity]:
    """Its least and its greatest value, as each counter runs from 0 up to its count."""
    low = high = Quantity(index.constant)
    for atom, coefficient in index.terms.items():
        if not isinstance(atom, Applied):
            least, greatest = ZERO, counts[atom] - 1
        elif atom.function is Function.QUOTIENT:
            least, greatest = (
                apply(atom.function, end, atom.rhs) for end in _range(atom.lhs, counts)
            )
        else:
            # A remainder is no greater than its dividend, unless that is negative.
            first, last = _range(atom.lhs, counts)
            least, greatest = ZERO, atom.rhs - 1
            if first.number is not None and first.number >= 0:
                greatest = apply(Function.MIN, greatest, last)
        low += (least if coefficient > 0 else greatest) * coefficient
        high += (greatest if coefficient > 0 else least) * coefficient
    return low, high
