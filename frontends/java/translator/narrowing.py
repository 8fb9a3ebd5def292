"""Brings an `int` into the range of the type that it is returned or stored as (JVMS 6.5).

The verifier lets any `int` pass for a `boolean`, `byte`, `char` or `short`, so a parameter may be
out of range even in code from `javac`. Most other values are seen to be in range, and cost nothing.
"""

from __future__ import annotations

from xdsl.dialects.builtin import i1, i8, i16
from xdsl.ir import BlockArgument, Operation, SSAValue

from ....analysis.cfg import edges_into
from ....dialects import hir
from ....dialects.interfaces import Operator, integer_of, operator_of
from ....ir import operands_of
from ....rewriting import current_rewriter
from ....rewriting.constants import ConstantPool
from .references import References, object_at

BOOLEANS, BYTES = "[Z", "[B"
RANGES = {"Z": range(2), "B": range(-128, 128), "C": range(65536), "S": range(-32768, 32768)}
"""By descriptor."""

_EXTENDED = {
    (Operator.ZEXT, i1): "Z",
    (Operator.ZEXT, i8): "Z",  # Only a boolean field is loaded so.
    (Operator.SEXT, i8): "B",
    (Operator.ZEXT, i16): "C",
    (Operator.SEXT, i16): "S",
}
_BITWISE = (Operator.AND, Operator.OR, Operator.XOR)
_MOST_VALUES = 64


def is_in_range(value: SSAValue, descriptor: str, references: References, has_edges: bool) -> bool:
    """Block arguments are followed only once the graph `has_edges` with their arguments."""
    allowed, seen, pending = RANGES[descriptor], {value}, [value]
    while pending and len(seen) <= _MOST_VALUES:
        value = pending.pop()
        if sources := _sources(value, has_edges):
            pending += set(sources) - seen
            seen.update(sources)
            continue
        possible = _range_of(value, references)
        if possible is None or possible[0] not in allowed or possible[-1] not in allowed:
            return False
    return not pending


def _sources(value: SSAValue, has_edges: bool) -> list[SSAValue]:
    """Values that keep this one in any of the ranges, if they are all in it themselves."""
    if isinstance(value, BlockArgument):
        edges = edges_into(value.block) if has_edges else []
        return [edge.arguments[value.index] for edge in edges]
    op = value.owner
    if not isinstance(op, Operation) or (operator := operator_of(op)) not in _BITWISE:
        return []
    left, right = operands_of(op)
    is_mask = operator is Operator.AND and (integer_of(right) or 0) > 0
    return [right] if is_mask else [left, right]


def _range_of(value: SSAValue, references: References) -> range | None:
    if (number := integer_of(value)) is not None:
        return range(number, number + 1)
    op = value.owner
    if isinstance(op, hir.Invocation):
        return RANGES.get(op.subject.rpartition(")")[2])
    operator = operator_of(op) if isinstance(op, Operation) else None
    if operator is not Operator.ZEXT and operator is not Operator.SEXT:
        return None
    assert isinstance(op, Operation)
    (narrow,) = operands_of(op)
    if isinstance(load := narrow.owner, hir.Load) and load.subject == BYTES:
        array = object_at(load.address)
        if array is not None and references.of(array).name == BOOLEANS:
            return RANGES["Z"]
    return RANGES.get(_EXTENDED.get((operator, narrow.type), ""))


def mask_if_boolean(
    store: hir.Store, array: SSAValue, references: References, pool: ConstantPool
) -> None:
    """`bastore` serves two kinds of array, and keeps only the lowest bit for a `boolean[]`."""
    rewriter, known = current_rewriter(), references.of(array)
    if known.null or known.name == BYTES:
        return

    def emit(op: Operation) -> SSAValue:
        rewriter.insert_before(op, store)
        return op.results[0]

    compute, mask = hir.HIR_VOCABULARY.compute, pool.constant(1, i8)
    if known.name != BOOLEANS:
        actual = emit(hir.ClassOfOp.of(array, emit(hir.ProvenOp.of(array, result=hir.NONNULL))))
        is_boolean = emit(hir.EqOp.of(actual, pool.at_entry(hir.ClassOp.of(subject=BOOLEANS))))
        mask = emit(compute(Operator.SELECT, (is_boolean, mask, pool.constant(-1, i8)), i8))
    masked = emit(compute(Operator.AND, (store.value, mask), i8))
    rewriter.set_operand(store, operands_of(store).index(store.value), masked)
