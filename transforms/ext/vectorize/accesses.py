"""Where each load and store of a loop goes, from one iteration to the next."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1, i32, i64
from xdsl.ir import Block, Operation, OpResult, SSAValue

from ....analysis.cfg import edges_into
from ....analysis.polynomial import Polynomial
from ....analysis.strides import Subscript, split_index
from ....dialects.ext.lanes import lane_bits
from ....dialects.interfaces import (
    OFFSET,
    has_subscripts_in_range,
)
from ....dialects.interfaces.values import number_in
from .body import Body, NarrowIndex, Obstacle, extension_of, is_plain_access, lane_for, untruncated

LARGEST_GROUP = 4
"""The most elements in a stride for which whole vectors are read or written, and shuffled."""
_SMALL = 1 << 20


class Path(NamedTuple):
    """Addresses that move by `stride` bytes in each iteration."""

    base: SSAValue
    """An invariant, or a pointer that steps."""
    subscripts: tuple[Subscript, ...]
    stride: int


@dataclass(eq=False)
class Access:
    op: Operation
    position: int
    """Among the body's ops."""
    base: SSAValue
    terms: list[tuple[SSAValue, int]]
    """The indices as they are written, each with its scale."""
    constant: int
    path: Path | None = None
    """None if the address is not affine."""
    offset: int = 0
    """From the path."""
    is_always_touched: bool = False
    """Each iteration reads or writes this element, whichever way it branches."""
    is_always_written: bool = False
    group: list[Access] = field(default_factory=list)
    """The accesses that are made together with it, by rising offset."""

    @property
    def is_store(self) -> bool:
        return type(self.op) is llvm.StoreOp

    @property
    def value(self) -> SSAValue:
        return self.op.operands[0] if self.is_store else self.op.results[0]

    @property
    def size(self) -> int:
        return lane_bits(self.value.type) // 8

    @property
    def alignment(self) -> int:
        return min(int(number_in(self.op.properties.get("alignment")) or self.size), self.size)

    @property
    def is_fixed(self) -> bool:
        return self.path is not None and not self.path.stride

    @property
    def turn(self) -> int:
        """Its position in the vector loop. A group's loads move up, and its stores down."""
        return (max if self.is_store else min)(each.position for each in self.group)


class Accesses:
    def __init__(self, body: Body) -> None:
        self.body = body
        self.unproved = {each: [0] for each in body.assumed}
        """What must be checked at run time, each with the constants that are added to it."""
        self._proved: set[NarrowIndex] = set()
        self._proved_where_used: dict[NarrowIndex, list[int]] = {}
        self.of = {op: self._read(op, at) for at, op in enumerate(body.ops) if is_plain_access(op)}
        for index, constants in self._proved_where_used.items():
            if index not in self._proved:
                self.unproved.setdefault(index, []).extend(constants)
        self._find_certain_elements()
        self._form_groups()

    def _read(self, op: Operation, position: int) -> Access:
        body, base, constant = self.body, op.operands[-1], 0
        terms: list[tuple[SSAValue, int]] = []
        while type(base) is OpResult and (read := OFFSET[type(base.op)]):
            if (step := read(base.op)) is None or (step.terms and body.is_invariant(base)):
                break
            base, constant, terms = step.base, constant + step.constant, [*step.terms, *terms]
        access = Access(op, position, base, terms, constant)
        if lane_for(access.value.type) == i1:
            raise Obstacle("it loads or stores single bits")
        if not body.is_invariant(base) and base not in body.pointer_steps:
            raise Obstacle("it follows a pointer that does not move by equal steps")
        access.group = [access]
        self._find_path(access)
        if access.path is None and (access.is_store or not body.is_invariant(base)):
            raise Obstacle("it stores to addresses that are not a constant distance apart")
        return access

    def _find_path(self, access: Access) -> None:
        subscripts: list[Subscript] = []
        offset, stride = access.constant, self.body.pointer_steps.get(access.base, 0)
        for index, scale in access.terms:
            for part, factor in self._parts(index):
                is_narrow = isinstance(part, SSAValue)
                split = self._narrow(part, access.op, part is index) if is_narrow else _wide(part)
                affine = None if split is None else self.body.affine(split[0])
                if split is None or affine is None or affine.step.constant is None:
                    return
                subscripts += [Subscript(split[0], scale * factor)] if split[0].terms else []
                offset += split[1] * scale * factor
                stride += affine.step.constant * scale * factor
        if abs(stride) < _SMALL and abs(offset) < 1 << 30:
            access.path, access.offset = Path(access.base, tuple(subscripts), stride), offset

    def _parts(self, index: SSAValue) -> list[tuple[SSAValue | Polynomial, int]]:
        """An index as a sum: narrow values that vary, each with a factor, and all the rest."""
        rest = self.body.polynomial(index)
        if index.type != i64:
            return [(rest if self.body.is_invariant(index) else index, 1)]
        parts: list[tuple[SSAValue | Polynomial, int]] = []
        for monomial, factor in rest.terms.items():
            is_extension = len(monomial) == 1 and extension_of(monomial[0])
            if is_extension and self.body.affine(monomial[0]) is None:
                parts.append((monomial[0], factor))
                rest -= Polynomial(64, [(monomial, factor)])
        return [*parts, (rest, 1)]

    def _narrow(
        self, value: SSAValue, op: Operation, is_subscript: bool
    ) -> tuple[Polynomial, int] | None:
        """A polynomial and a constant that add up to an index of 32 bits, or to its extension."""
        value, is_signed = extension_of(value) or (value, True)
        if value.type not in (i32, i64):
            return None
        value = untruncated(value)
        affine = self.body.affine(value)
        if affine is None or affine.step.constant is None or abs(affine.step.constant) >> 31:
            return None
        is_in_range = is_subscript and has_subscripts_in_range(op)
        may_be_proved = is_signed and value.type == i32
        proof = split_index(value, self.body, is_in_range) if may_be_proved else None
        polynomial, constant = proof or _without_constant(self.body.polynomial(value))
        index = NarrowIndex(polynomial, is_signed)
        if proof and self.body.is_steady(op):
            self._proved.add(index)
        else:  # Arithmetic promises nothing in an iteration that skips it.
            (self._proved_where_used if proof else self.unproved).setdefault(index, []).append(
                constant
            )
        return polynomial, constant

    def _find_certain_elements(self) -> None:
        loop, by_block = self.body.loop, dict[Block | None, set[tuple[Hashable, bool]]]()
        for each in self.of.values():
            done = by_block.setdefault(each.op.parent, set())
            done.update(((_element(each), False), (_element(each), each.is_store)))
        for block in loop.blocks[1:]:
            earlier = [by_block.get(edge.source, set()) for edge in edges_into(block)]
            by_block.setdefault(block, set()).update(earlier[0].intersection(*earlier))
        always = by_block.get(self.body.back_edge.source, set())
        for each in self.of.values():
            each.is_always_touched = (_element(each), False) in always
            each.is_always_written = (_element(each), True) in always

    def _form_groups(self) -> None:
        """Accesses to the fields of one record go together. Stores must leave no gap."""
        alike: dict[Hashable, list[Access]] = {}
        for each in self.of.values():
            is_certain = self.body.is_steady(each.op) if each.is_store else each.is_always_touched
            if is_certain and (stride := abs(each.path.stride) if each.path else 0) > each.size:
                if stride % each.size == 0 and stride <= LARGEST_GROUP * each.size:
                    key = (each.path, each.value.type, each.is_store, each.offset % each.size)
                    alike.setdefault(key, []).append(each)
        for accesses in alike.values():
            accesses.sort(key=lambda each: each.offset)
            while accesses:
                first = accesses[0]
                assert first.path is not None
                record = range(first.offset, first.offset + abs(first.path.stride), first.size)
                group = [each for each in accesses if each.offset in record]
                del accesses[: len(group)]
                if not first.is_store or [each.offset for each in group] == list(record):
                    for each in group:
                        each.group = group


def _without_constant(polynomial: Polynomial) -> tuple[Polynomial, int]:
    constant = polynomial.constant_term if abs(polynomial.constant_term) < _SMALL else 0
    return polynomial - constant, constant


def _wide(polynomial: Polynomial) -> tuple[Polynomial, int]:
    """Of an index that is not extended, or that is invariant."""
    return _without_constant(polynomial) if polynomial.width == 64 else (polynomial, 0)


def _element(access: Access) -> Hashable:
    return (access.path, access.offset, access.size) if access.path else access.op
