"""Joining elementwise `linalg` ops on memrefs with the op that takes their results.

The producers move down to their consumer, past ops that touch none of their memory. In the joined
op, an iteration runs each body in turn, and hands on in values what went through memory before.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xdsl.dialects.builtin import AffineMapAttr, UnitAttr
from xdsl.dialects.linalg import ops as linalg
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.ir.affine import AffineDimExpr, AffineExpr, AffineMap

from ...analysis.loops import AS_IS
from ...analysis.nests.reading import Irregular, only_computes
from ...analysis.nests.structured import ROUNDED, loop_named_by, plain_body
from ...diagnostics import Error
from ...diagnostics.remarks import Remarks
from ...dialects.linalg.generic import Generic, element_of, generic_of, is_structured
from ...ir import links, ops_of, users_of
from ...rewriting import Pattern, Rewriter
from ..core import requests
from ..core.lowering import function_around
from ..core.types import MEMREFS, lower_type
from ..ext.emitter import PatternEmitter
from ..guards.failures import is_check
from ..ssa.edit.cloning import Copy
from .overlap import ALLOCATIONS, Separation, are_apart
from .regions import branch, keep_as_fallback

_FURTHEST = 200
"""How many ops may lie between a producer and its consumer, or after a temporary's last use."""
_MOST_OPERANDS, _MOST_OPS = 24, 120
_ANYWHERE = AffineMap.empty()
_WITHOUT_ACCESS = (
    *ALLOCATIONS,
    *("memref.dim", "memref.get_global", "memref.subview", "memref.cast"),
    *("memref.expand_shape", "memref.collapse_shape", "builtin.unrealized_conversion_cast"),
    *("llvm.mlir.constant", "llvm.icmp", "llvm.add", "llvm.mul", "llvm.and"),
)


class _Use(NamedTuple):
    """An operand, by the loops of the consumer."""

    operand: SSAValue
    map: AffineMap
    is_written: bool

    @property
    def place(self) -> tuple[SSAValue, AffineMap]:
        return self.operand, self.map

    @property
    def is_array(self) -> bool:
        return isinstance(self.operand.type, MEMREFS)

    @property
    def loops(self) -> list[int]:
        """Those that are a whole subscript."""
        return [each.position for each in self.map.results if isinstance(each, AffineDimExpr)]

    @property
    def visits_once(self) -> bool:
        return len(self.map.results) == len({*self.loops}) == self.map.num_dims


@dataclass(frozen=True)
class _Member:
    generic: Generic
    body: Block
    loops: list[int]
    """Which of the consumer's loops each of its own is."""

    @staticmethod
    def of(op: Operation) -> _Member | None:
        if not is_structured(op) or AS_IS in op.attributes:
            return None
        try:
            generic = generic_of(op)
            generic.loop_sources()
            for inner in op.walk():
                requests.check(inner)
            for operand in op.operands:
                lower_type(operand.type)
            return _Member(generic, plain_body(generic), [*range(len(generic.iterators))])
        except (Irregular, Error):  # The lowering reports an error.
            return None

    @property
    def uses(self) -> list[_Use]:
        generic, loops = self.generic, [*map(AffineExpr.dimension, self.loops)]
        maps = (each.replace_dims_and_symbols(loops, [], len(loops), 0) for each in generic.maps)
        pairs = enumerate(zip(generic.op.operands, maps, strict=True))
        return [_Use(*pair, is_written=at >= len(generic.inputs)) for at, pair in pairs]


@dataclass
class _Group:
    members: list[_Member]
    """In the order in which they run."""
    separation: Separation = field(default_factory=Separation)

    @property
    def uses(self) -> list[_Use]:
        return [use for member in self.members for use in member.uses]

    def with_producer(self, producer: _Member) -> _Group | None:
        """None unless each iteration of the group needs just one of the producer's."""
        uses, own = self.uses, producer.uses
        outputs = [use for use in own if use.is_written]
        size = sum(len(ops_of(each.body)) for each in (producer, *self.members))
        if len(uses) + len(own) > _MOST_OPERANDS + len(self.members) or size > _MOST_OPS:
            return None
        links_ = [(a, b) for a in outputs for b in uses if a.operand is b.operand and b.visits_once]
        if not links_ or not all(each.visits_once for each in outputs) or _transposes(own):
            return None
        loops = dict(zip(*(each.loops for each in links_[0]), strict=True))
        moved = replace(producer, loops=[loops[each] for each in producer.loops])
        separation = Separation([*self.separation.pairs], [*self.separation.layouts])
        is_reordered = moved.loops != producer.loops
        for first in moved.uses:
            for second in (*uses, *(moved.uses if is_reordered else ())):
                if not _separate(first, second, separation):
                    return None
        return _Group([moved, *self.members], separation)


def _transposes(uses: list[_Use]) -> bool:
    """Its strided accesses would keep its consumer from being vectorised."""
    innermost = {*uses[-1].loops[-1:]}
    return any(innermost & index.used_dims() for use in uses for index in use.map.results[:-1])


def _separate(first: _Use, second: _Use, separation: Separation) -> bool:
    """Have an earlier use and a later one meet only within an iteration, if that can be had."""
    if not (first.is_array and second.is_array and (first.is_written or second.is_written)):
        return True
    separation.keep_elements_distinct((first if first.is_written else second).operand)
    is_in_step = first.map == second.map and first.visits_once
    if first.operand is second.operand:
        return is_in_step
    separation.keep_apart(
        first.operand, second.operand, may_coincide=is_in_step and not first.is_written
    )
    return True


def _can_pass(member: _Member, others: list[_Use]) -> bool:
    return all(
        are_apart(a.operand, b.operand)
        for a in member.uses
        for b in others
        if a.is_array and b.is_array and (a.is_written or b.is_written)
    )


def _ends_at(array: SSAValue, last: Operation) -> bool:
    """Whether nothing reads an array after `last`."""
    if not isinstance(maker := array.owner, Operation) or maker.name not in ALLOCATIONS:
        return False
    readers = {op for op in users_of(array) if op.name not in ("memref.dim", "memref.dealloc")}
    if not all(is_structured(op) or op.name == "memref.copy" for op in readers):
        return False
    op = last
    for _ in range(_FURTHEST):
        readers.discard(op)
        if op is None or op is maker:
            break
        op = op.prev_op
    return not readers and maker.parent is last.parent


@dataclass(eq=False, repr=False)
class FuseProducers(Pattern):
    """Makes one `linalg.generic` of an op and the elementwise ops that feed it."""

    remarks: Remarks

    def accepts(self, op_class: type[Operation]) -> bool:
        return is_structured(op_class)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        consumer = _Member.of(op) if function_around(op) else None
        if consumer is None or len({*consumer.generic.outputs}) < len(consumer.generic.outputs):
            return
        group, frees = _gathered(consumer)
        if len(group.members) == 1:
            return
        tested = "; it is tested for overlap" if group.separation else ""
        count = len(group.members) - 1
        self.remarks.add(op, f"'{op.name}'", f"is fused with {count} of its producers{tested}")
        originals, after = [each.generic.op for each in group.members], op.next_op
        assert op.parent is not None and after is not None
        emit, fused = PatternEmitter(op.parent, after, op.location), _fused(group)
        if group.separation:
            branch(
                emit,
                group.separation.holds(emit),
                lambda inner: inner.insert(fused).results,
                lambda inner: keep_as_fallback(inner, originals),
            )
        else:
            emit.insert(fused)
            for each in originals:
                rewriter.erase(each)
        for each in frees:
            links.unlink(each)
            rewriter.insert_before(each, after)


def _gathered(consumer: _Member) -> tuple[_Group, list[Operation]]:
    """The group that ends in `consumer`, and the frees among it, which have to wait for it."""
    group, passed = _Group([consumer]), list[_Use]()
    frees, delayed = list[Operation](), list[Operation]()
    op = last = consumer.generic.op
    for _ in range(_FURTHEST):
        if (op := op.prev_op) is None:
            break
        if op.name == "memref.dealloc":
            frees.insert(0, op)
        elif (member := _Member.of(op)) is not None:
            larger = group.with_producer(member) if _can_pass(member, passed) else None
            # A second version is worth having only if it saves writing an array.
            is_saving = any(_ends_at(each, last) for each in member.generic.outputs)
            if larger and (is_saving or larger.separation == group.separation):
                group, delayed = larger, list(frees)
            else:
                passed += member.uses
        elif op.name == "memref.copy":
            source, destination = op.operands
            passed += [_Use(source, _ANYWHERE, False), _Use(destination, _ANYWHERE, True)]
        elif not (only_computes(op) or op.name in _WITHOUT_ACCESS or is_check(op)):
            break
    return group, delayed


def _fused(group: _Group) -> Operation:
    consumer = group.members[-1].generic
    inputs, outputs = _operands(group)
    block = Block(arg_types=[element_of(each.operand) for each in (*inputs, *outputs)])
    places = (use.place for use in (*inputs, *outputs))
    current = dict[object, SSAValue](zip(places, block.args, strict=True))
    for member in group.members:
        uses, (*ops, end) = member.uses, ops_of(member.body)
        pairs = zip(member.body.args, uses, strict=True)
        copy = Copy({each: current[use.place] for each, use in pairs if each.first_use})
        for op in ops:
            if (loop := loop_named_by(op)) is not None:
                block.add_op(new := linalg.IndexOp(member.loops[loop]))
                copy.values[op.results[0]] = new.results[0]
                continue
            block.add_op(new := copy.op(op))
            if op.name == "arith.mulf" and member.generic is not consumer:
                new.attributes[ROUNDED] = UnitAttr()
        for use, value in zip(uses[len(member.generic.inputs) :], end.operands, strict=True):
            current[use.place] = copy[value]
    block.add_op(linalg.YieldOp(*(current[each.place] for each in outputs)))
    return linalg.GenericOp(
        [each.operand for each in inputs],
        [each.operand for each in outputs],
        Region(block),
        [AffineMapAttr(each.map) for each in (*inputs, *outputs)],
        [IteratorTypeAttr(each) for each in consumer.iterators],
    )


def _operands(group: _Group) -> tuple[list[_Use], list[_Use]]:
    """The inputs and the outputs of the joined op, each once."""
    consumer = group.members[-1].generic
    loaded, written = dict[object, _Use](), dict[object, _Use]()
    for member in group.members:
        uses = member.uses
        for use, argument in zip(uses, member.body.args, strict=True):
            if argument.first_use is not None and use.place not in written:
                loaded.setdefault(use.place, use)
        written |= {use.place: use for use in uses if use.is_written}
    outputs = {
        place: use
        for place, use in written.items()
        if use.operand in consumer.outputs or not _ends_at(use.operand, consumer.op)
    }
    inputs = [use for place, use in loaded.items() if place not in outputs]
    # An operand that is not read may still be the only one to give a loop its count.
    for use in group.uses:
        counted = {loop for each in (*inputs, *outputs.values()) for loop in each.loops}
        if not counted.issuperset(use.loops):
            inputs.append(use)
    return inputs, list(outputs.values())
