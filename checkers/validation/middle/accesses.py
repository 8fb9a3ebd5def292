"""Addresses, and the ops that read and write through them."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence, Set
from itertools import pairwise
from math import gcd
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.ir import Attribute, Operation, SSAValue

from ....analysis.access_tags import NO_TAGS, Tags, tags_of
from ....analysis.aliasing import slot_size
from ....analysis.origins import Origins
from ....analysis.pointers import stays_in_function
from ....dialects import ext, interfaces
from ....dialects.ext import layout
from ....dialects.interfaces import (
    ACCESS,
    Offset,
    Transfer,
    defining_operator,
    has_subscripts_in_range,
)
from ....dialects.interfaces import Operator as Op
from ....dialects.interfaces.values import number_in
from ..graph import Graph
from ..nodes import POINTER, Kind, Node, Object
from ..poison import OUTSIDE, any_of, poison_of
from ..program import Access, Argument, Event, Load, Output, Store, Unmodelled
from ..runs.world import PAGE
from .code import Allocation, Code, Copy, Frame
from .objects import stated_alignment
from .symbols import facts_of
from .values import Field, Lane, Value, fields_of, part_named

_LONGEST_COPY = 256
"""A longer transfer is an event to a proof, which both versions must have."""
_SUBSCRIPTS = 1 << 30
_USER_SPACE = 1 << 47


def allocate(frame: Frame, op: Operation, value: SSAValue, size: int, alignment: int) -> Node:
    code, name = frame.code, f"%{value.name_hint or 'slot'}"
    is_own = not frame.context
    target = code.objects.slot(
        frame.key(value), name, size, alignment, is_first=code.is_first, is_own=is_own
    )
    code.add(Allocation(op, target))
    frame.values[value] = [Lane(address := code.graph.address(target), code.graph.false)]
    return address


def translate_slot(frame: Frame, op: Operation) -> bool:
    """False if its size is not constant."""
    if size := slot_size(op):
        element = op.properties.get("elem_type")
        natural = 1 if element is None else layout.alignment_of(element)
        allocate(frame, op, op.results[0], size, stated_alignment(op) or natural)
    return bool(size)


def _below(graph: Graph, node: Node, start: int, end: int) -> Node:
    """Whether it lies from `start` to before `end`."""
    return graph.apply(Op.ULT, graph.offset(node, -start), graph.constant(end - start, node.width))


def translate_offset(frame: Frame, op: Operation, offset: Offset) -> None:
    code, graph = frame.code, frame.code.graph
    [base] = frame[offset.base]

    def indices(terms: Sequence[tuple[SSAValue, int]]) -> list[tuple[Node, int]]:
        nodes = ((frame[index][0].bits, scale) for index, scale in terms)
        return [(_as_index(graph, node), scale) for node, scale in nodes]

    def moved(constant: int, terms: Sequence[tuple[SSAValue, int]]) -> Node:
        return graph.sum(POINTER, ((base.bits, 1), *indices(terms)), constant)

    address, root = moved(offset.constant, offset.terms), code.root_of(base.bits)
    poisons = [base.poison, *(frame[index][0].poison for index, _ in offset.terms)]
    if isinstance(op, llvm.GEPOp) and _is_in_bounds(op):
        steps = layout.gep_indices(op)
        sums = [moved(*layout.offset_at(op.elem_type, steps[:n])) for n in range(len(steps) + 1)]
        if moves := [graph.apply(Op.NE, each, base.bits) for each in sums if each is not base.bits]:
            outside = any_of(graph, *(_is_outside(code, each, root) for each in sums))
            if code.is_for_runs:  # An address that stays as it is may be any.
                outside = graph.apply(Op.AND, outside, any_of(graph, *moves))
            poisons += (outside, *_products_that_wrap(frame, offset))
    [result] = frame.define(op, op.results[0], [Lane(address, any_of(graph, *poisons))])
    if root is not None:
        code.roots[result.bits] = root
    if has_subscripts_in_range(op):
        own = [(frame[index][0].bits, scale) for index, scale in offset.terms]
        code.subscripts[result.bits] = [*code.subscripts.get(base.bits, ()), *own]


def _is_in_bounds(op: llvm.GEPOp) -> bool:
    flags = int(number_in(op.properties.get("noWrapFlags")) or 0)
    if flags & ~3 or flags == 2:
        raise Unmodelled("`nuw` and `nusw` on an address are not modelled")
    return "inbounds" in op.properties or bool(flags)


def _as_index(graph: Graph, node: Node) -> Node:
    return graph.sign_extend(node, POINTER) if node.width < POINTER else graph.resize(node, POINTER)


def _products_that_wrap(frame: Frame, offset: Offset) -> Iterator[Node]:
    graph = frame.code.graph
    for index, scale in offset.terms:
        bits = frame[index][0].bits
        is_extended = defining_operator(index) in (Op.SEXT, Op.ZEXT)
        if bits.width == POINTER and scale > 1 and not is_extended:
            most = (1 << POINTER - 1) // scale
            yield graph.negate(_below(graph, bits, -most, most))


def _is_outside(code: Code, address: Node, root: Object | int | None) -> Node:
    """In runs, all of memory that is not a known object counts as one."""
    graph = code.graph
    base, offset = graph.split(address)
    if base.kind is Kind.ADDRESS and 0 <= offset <= (base.data.size or 0):
        return graph.false
    if not code.is_for_runs:
        return graph.call(OUTSIDE, (address,), 1)
    if isinstance(root, Object) and root.size is not None and code.objects.is_whole(root):
        distance = graph.apply(Op.SUB, address, graph.address(root))
        return graph.negate(_below(graph, distance, 0, root.size + 1))
    return graph.negate(_below(graph, address, PAGE, _USER_SPACE))


def _checked_address(frame: Frame, op: Operation, pointer: SSAValue, size: int | None) -> Node:
    """With what an access of so many bytes requires of it, and implies."""
    code, graph = frame.code, frame.code.graph
    address, poison = frame[pointer][0]
    root = code.root_of(address)
    if code.is_first and not code.is_for_runs and size:
        poison = any_of(graph, poison, _is_outside(code, address, root))
    code.forbid(op, poison, "an access through poison")
    if code.is_for_runs and isinstance(root, Object) and size and (root.size or 0) >= size:
        distance = graph.apply(Op.SUB, address, graph.address(root))
        inside = _below(graph, distance, 0, (root.size or 0) - size + 1)
        code.assume(op, inside, "an access is outside its object")
    for holds in _subscripts_in_range(code, code.subscripts.get(address, ())):
        code.assume(op, holds, "a subscript leaves its row")
    return address


def _subscripts_in_range(code: Code, subscripts: Sequence[tuple[Node, int]]) -> Iterator[Node]:
    """A proof assumes no more than is promised, and a run no less."""
    graph = code.graph
    for index, _ in subscripts:
        if index.width == 32:
            yield _below(graph, index, 0 if code.is_for_runs else -_SUBSCRIPTS, _SUBSCRIPTS)
    by_scale = sorted(subscripts, key=lambda each: each[1]) if code.is_for_runs else ()
    for (index, scale), (_, row) in pairwise(by_scale):
        if row > scale:
            yield _below(graph, index, 0, row // scale)


def _stored_fields(type_: Attribute) -> Sequence[Field]:
    fields = fields_of(type_)
    if not all(field.is_number and field.offset % 8 == 0 for field in fields):
        raise Unmodelled(f"{type_} is not modelled in memory")
    return fields


def _bytes_of(field: Field) -> int:
    return (field.width + 7) // 8


class AccessTag(NamedTuple):
    root: Object | int | None
    """The object, or the position of the parameter, that the address is made from."""
    stated: Tags


def are_apart(restricted: Set[int], first: Hashable, second: Hashable, is_same_turn: bool) -> bool:
    """For `Pair`, given the positions of the parameters that are `restrict`."""
    assert isinstance(first, AccessTag) and isinstance(second, AccessTag)
    roots = {first.root, second.root}
    if len(roots - {None}) == 2 and not restricted.isdisjoint(roots):
        return True
    ours, theirs = first.stated, second.stated
    return ours.has_other_type(theirs) or ours.has_other_pointer(theirs)


def _claims(code: Code, op: Operation, address: Node, type_: Attribute, field: Field) -> Access:
    alignment = gcd(stated_alignment(op) or layout.alignment_of(type_), field.offset // 8)
    base, offset = code.graph.split(address)
    room = (base.data.size or 0) - _bytes_of(field) if base.kind is Kind.ADDRESS else -1
    is_safe = 0 <= offset + field.offset // 8 <= room
    root = code.root_of(address) if code.objects.restricted and not code.is_for_runs else None
    stated = tags_of(op) if code.is_first else NO_TAGS
    if not code.is_for_runs:  # The scopes of a callee that is looked into would clash.
        stated = Tags(stated.types)
    tag = None if root is None and stated == NO_TAGS else AccessTag(root, stated)
    is_exclusive = code.is_first and code.is_for_runs and _is_exclusive(op)
    return Access(alignment, tag, is_safe=is_safe, needs_alignment=True, is_exclusive=is_exclusive)


def _is_exclusive(op: Operation) -> bool:
    """Whether it goes through a `restrict` parameter of which no other code learns."""
    access, function = ACCESS[type(op)], op.parent_op()
    if access is None or function is None:
        return False
    facts, parameters = facts_of(function), function.regions[0].blocks[0].args
    restricted = [each for each in parameters if facts.is_restricted(function, each.index)]
    own = {each for each in restricted if stays_in_function(each)}
    return bool(own) and Origins().of(op.operands[access.address]) <= own


def _read(frame: Frame, op: Operation, address: Node, role: str = "") -> Value:
    code, graph, [result] = frame.code, frame.code.graph, op.results
    lanes: list[Lane] = []
    for own, field in zip(frame.variables(result, role), _stored_fields(result.type), strict=True):
        whole = graph.variable(own.bits.data, 8 * _bytes_of(field))
        place, poison = graph.offset(address, field.offset // 8), poison_of(graph, whole)
        code.add(Load(op, whole, place, _claims(code, op, address, result.type, field), poison))
        lanes.append(Lane(graph.resize(whole, field.width), poison))
    return lanes


def translate_load(frame: Frame, op: Operation, pointer: SSAValue, is_volatile: bool) -> None:
    code, graph, [result] = frame.code, frame.code.graph, op.results
    address = _checked_address(frame, op, pointer, interfaces.size_of(result.type))
    if not is_volatile:
        frame.define(op, result, _constant_at(code, op, address) or _read(frame, op, address))
        return
    held = _read(frame, op, address, "held")
    found = [Lane(each.bits, graph.false) for each in frame.variables(result)]
    outputs = [
        Output(lane.bits, part_named("the value read", n, len(found)))
        for n, lane in enumerate(found)
    ]
    _volatile(code, op, "a volatile load", address, passed("what memory holds", held), outputs)
    frame.values[result] = found


def _constant_at(code: Code, op: Operation, address: Node) -> Value | None:
    graph, fields = code.graph, _stored_fields(op.results[0].type)
    base, offset = graph.split(address)
    contents = code.objects.constant_contents(base)
    end = offset + fields[-1].offset // 8 + _bytes_of(fields[-1]) if fields else 0
    if contents is None or offset < 0 or end > len(contents):
        return None
    whole = int.from_bytes(contents[offset:end], "little")
    return [Lane(graph.constant(whole >> each.offset, each.width), graph.false) for each in fields]


def translate_store(
    frame: Frame, op: Operation, pointer: SSAValue, value: SSAValue, is_volatile: bool
) -> None:
    code, graph = frame.code, frame.code.graph
    address = _checked_address(frame, op, pointer, interfaces.size_of(value.type))
    if is_volatile:
        _volatile(code, op, "a volatile store", address, passed("the value", frame[value]), ())
    for lane, field in zip(frame[value], _stored_fields(value.type), strict=True):
        place = graph.offset(address, field.offset // 8)
        bits = graph.resize(lane.bits, 8 * _bytes_of(field))
        code.add(Store(op, place, bits, _claims(code, op, address, value.type, field), lane.poison))


def _volatile(
    code: Code,
    op: Operation,
    what: str,
    address: Node,
    arguments: Sequence[Argument],
    outputs: Sequence[Output],
) -> None:
    """It keeps its place among events. Plain accesses of other addresses may move past it."""
    shape = tuple(each.value.width for each in arguments)
    arguments = [Argument("the address", address), *arguments]
    event = Event(op, what, shape, arguments, outputs, reads_memory=False, writes_memory=False)
    event.is_confined = True
    code.event(event)


def passed(label: str, value: Value, is_compared: bool = True) -> list[Argument]:
    return [
        Argument(part_named(label, n, len(value)), bits, poison, is_compared)
        for n, (bits, poison) in enumerate(value)
    ]


def translate_transfer(frame: Frame, op: Operation, transfer: Transfer) -> bool:
    """False if it is not one of ours and has no constant length."""
    code, graph, size = frame.code, frame.code.graph, transfer.length(op)
    if size == 0:
        return True
    if size is not None:
        length = Lane(graph.constant(size), graph.false)
    elif isinstance(op, ext.MemMoveOp | ext.MemSetOp):
        [length] = frame[op.length]
    else:
        return False
    source: Node | Lane
    if transfer.source is not None:
        source = _checked_address(frame, op, op.operands[transfer.source], size)
    elif isinstance(op, ext.MemSetOp):
        [source] = frame[op.value]
    elif (byte := transfer.byte(op)) is not None:
        source = Lane(graph.constant(byte, 8), graph.false)
    else:
        return False
    destination = _checked_address(frame, op, op.operands[transfer.address], size)
    if isinstance(source, Node) and (isinstance(op, ext.MemCpyOp) or "disjoint" in op.properties):
        code.forbid(op, _overlap(code, destination, source, length.bits), "a copy onto its source")
    copy(code, op, destination, source, length)
    return True


def _overlap(code: Code, first: Node, second: Node, length: Node) -> Node:
    graph, roots = code.graph, (code.root_of(first), code.root_of(second))
    if roots[0] is not roots[1] and all(isinstance(each, Object) for each in roots):
        return graph.false
    gaps = (graph.apply(Op.SUB, first, second), graph.apply(Op.SUB, second, first))
    is_near = any_of(graph, *(graph.apply(Op.ULT, gap, length) for gap in gaps))
    return graph.apply(Op.AND, is_near, graph.apply(Op.NE, first, second))


def copy(code: Code, op: Operation, destination: Node, source: Node | Lane, length: Lane) -> None:
    if length.bits.kind is Kind.CONSTANT and length.bits.data <= _LONGEST_COPY:
        code.add(Copy(op, destination, source, length.bits.data))
        return
    code.forbid(op, length.poison, "a copy whose length is poison")
    routine = "memset" if isinstance(source, Lane) else "memmove"
    bits, poison = source if isinstance(source, Lane) else (source, None)
    arguments = [
        Argument("the destination", destination),
        Argument("the source", bits, poison),
        Argument("the length", length.bits),
    ]
    code.event(Event(op, f"a {routine}", None, arguments, routine=routine, is_seen=False))
