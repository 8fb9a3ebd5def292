"""Emits Java's operations as HIR's simple steps, folding and numbering values on the way."""

from __future__ import annotations

import math
import struct
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from xdsl.dialects.builtin import f32, f64, i1, i8, i16, i32, i64
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ....analysis.folding import SWAPPED, fold
from ....dialects import hir
from ....dialects.interfaces import Operator, constant_of, dense_sizes, integer_of, width_of
from ....ir import operands_of, ops_of, successors_of
from ....rewriting import current_rewriter
from ....rewriting.constants import ConstantPool
from ..classes import ClassFile, Field, Number
from ..descriptors import is_reference
from ..program import Program
from .joins import GraphBuilder, Scope
from .narrowing import BYTES, RANGES, is_in_range, mask_if_boolean
from .references import References

TYPES: dict[str, Attribute] = {"I": i32, "J": i64, "F": f32, "D": f64, "L": hir.REF}
"""By kind."""

LIKELY = dense_sizes((2000, 1))
"""The weights of a branch that nearly always takes its first edge."""

_STORED_TYPES = TYPES | {"Z": i8, "B": i8, "C": i16, "S": i16, "[": hir.REF}
_EXTENSIONS = {"Z": Operator.ZEXT, "B": Operator.SEXT, "C": Operator.ZEXT, "S": Operator.SEXT}


@dataclass(frozen=True)
class Optimizations:
    """What the translator does as it goes."""

    propagate: bool = True
    """Carry constants and copies from block to block, in place of passing every live value."""
    fold: bool = True
    """Decide operations, branches and checks whose outcome is known."""
    number: bool = True
    """Reuse an equal value or check that dominates."""
    devirtualize: bool = True
    inline: bool = True
    drop_initialization: bool = True
    """Leave out the initialisation checks that must have passed already."""
    intrinsics: bool = True
    """Use ops for the methods of `Math` and the boxes that CPUs have instructions for."""


class Site(Protocol):
    """Where an op that can throw stands."""

    def position(self) -> hir.PositionAttr: ...

    def catcher(self) -> tuple[Block, Sequence[SSAValue]]:
        """The dispatch node for its exceptions, and what the edge passes."""
        ...


class Builder(GraphBuilder):
    def __init__(
        self,
        program: Program,
        function: hir.FuncOp,
        block: Block,
        options: Optimizations,
        references: References | None = None,
    ) -> None:
        super().__init__(block, references or References(program, function))
        self.program = program
        self.options = options
        self.inlined = 0
        """The bytes of code that have been inlined."""
        self.function = function
        self._pool = ConstantPool(function.body)
        self._constants: dict[Hashable, SSAValue] = {}
        self._values: dict[Hashable, tuple[SSAValue, Scope]] = {}
        self._narrowed: list[tuple[SSAValue, SSAValue, str]] = []
        """What `in_range` made, of which value and for which type."""
        self._unsure_stores: list[tuple[hir.Store, SSAValue, SSAValue]] = []
        """Each `bastore` that may need a mask, with its array and the `int` that it stores."""

    def finish(self) -> None:
        """With all edges in place, more is known of values, and so less needs narrowing."""
        super().finish()
        if not (self._narrowed or self._unsure_stores):
            return
        references, rewriter = References(self.program, self.function), current_rewriter()
        for store, array, value in self._unsure_stores:
            if not is_in_range(value, "Z", references, has_edges=True):
                mask_if_boolean(store, array, references, self._pool)
        for narrowed, value, descriptor in reversed(self._narrowed):
            if is_in_range(value, descriptor, references, has_edges=True):
                rewriter.replace_all_uses_with(narrowed, value)
        rewriter.erase_if_dead(narrowed for narrowed, _, _ in self._narrowed)

    # Values.

    def constant(self, number: int | float, type_: Attribute) -> SSAValue:
        return self._pool.constant(number, type_)

    def integer(self, number: int) -> SSAValue:
        if number not in self._constants:
            self._constants[number] = self.constant(number, i32)
        return self._constants[number]

    def literal(self, number: Number) -> SSAValue:
        if number.kind == "I":
            return self.integer(number.bits)
        if number.kind == "J":
            return self.constant(number.bits, i64)
        bits, real = ("I", "f") if number.kind == "F" else ("Q", "d")
        return self.constant(
            struct.unpack(real, struct.pack(bits, number.bits))[0], TYPES[number.kind]
        )

    def null(self) -> SSAValue:
        return self.constant(0, hir.REF)

    def symbol(self, kind: type[hir.Op], subject: str) -> SSAValue:
        """The result of an op without operands, which all of the function shares."""
        if (kind, subject) not in self._constants:
            self._constants[kind, subject] = self._pool.at_entry(kind.of(subject=subject))
        return self._constants[kind, subject]

    def _recall(self, key: Hashable) -> SSAValue | None:
        found = self._values.get(key)
        return found[0] if found is not None and found[1].dominates(self.scope) else None

    def _remember(self, key: Hashable, value: SSAValue) -> SSAValue:
        if self.options.number:
            self._values[key] = value, self.scope
        return value

    def value(self, op: Operation) -> SSAValue:
        return self.add(op).results[0]

    def pure(
        self,
        kind: type[hir.Op],
        *operands: SSAValue,
        subject: str | None = None,
        result: Attribute | None = None,
    ) -> SSAValue:
        key = (kind, subject, id(result), *operands)
        return self._recall(key) or self._remember(
            key, self.value(kind.of(*operands, subject=subject, result=result))
        )

    def compute(
        self, operator: Operator, *operands: SSAValue, type_: Attribute | None = None
    ) -> SSAValue:
        """Only a cast needs `type_`."""
        if type_ is None:
            type_ = i1 if operator in SWAPPED else operands[-1].type
        if self.options.fold and constant_of(operands[0]) is not None:
            numbers = [number for each in operands if (number := constant_of(each)) is not None]
            if len(numbers) == len(operands):
                folded = fold(operator, numbers, operands[0].type, type_)
                if folded is not None:
                    return self.constant(folded, type_)
        key = (operator, id(type_), *operands)
        return self._recall(key) or self._remember(
            key, self.value(hir.HIR_VOCABULARY.compute(operator, operands, type_))
        )

    def shift(self, operator: Operator, value: SSAValue, count: SSAValue) -> SSAValue:
        width = width_of(value.type) or 0
        count = self.compute(Operator.AND, count, self.integer(width - 1))
        if width == 64:
            count = self.compute(Operator.ZEXT, count, type_=i64)
        return self.compute(operator, value, count)

    def to_integer(self, value: SSAValue, type_: Attribute) -> SSAValue:
        number = constant_of(value) if self.options.fold else None
        if number is None:
            return self.pure(hir.ToIntegerOp, value, result=type_)
        limit = 1 << (width_of(type_) or 0) - 1
        saturated = 0 if math.isnan(number) else int(max(-limit, min(limit - 1, number)))
        return self.constant(saturated, type_)

    def narrow(self, value: SSAValue, descriptor: str) -> SSAValue:
        """A value of the operand stack, as memory holds it."""
        if descriptor not in _EXTENSIONS:
            return value
        return self.compute(Operator.TRUNC, value, type_=_STORED_TYPES[descriptor])

    def widen(self, value: SSAValue, descriptor: str) -> SSAValue:
        if descriptor not in _EXTENSIONS:
            return value
        return self.compute(_EXTENSIONS[descriptor], value, type_=i32)

    def in_range(self, value: SSAValue, descriptor: str) -> SSAValue:
        """A value of the operand stack, as a result or a field of this type has it."""
        if descriptor not in RANGES or is_in_range(
            value, descriptor, self.references, has_edges=False
        ):
            return value
        if descriptor == "Z":
            narrowed = self.compute(Operator.AND, value, self.integer(1))
        else:
            narrowed = self.widen(self.narrow(value, descriptor), descriptor)
        self._narrowed.append((narrowed, value, descriptor))
        return narrowed

    def same(self, operator: Operator, first: SSAValue, second: SSAValue) -> SSAValue:
        """`EQ` or `NE` on references."""
        if self.options.fold:
            known = self.references.of(first), self.references.of(second)
            if any(each.null for each in known) and any(each.nonnull for each in known):
                return self.constant(operator is Operator.NE, i1)
        return self.compute(operator, first, second)

    def instance_of(self, value: SSAValue, name: str) -> SSAValue:
        verdict = self.references.is_instance(value, name) if self.options.fold else None
        if verdict is None:
            return self.pure(hir.InstanceOfOp, value, subject=name)
        return self.same(Operator.NE, value, self.null()) if verdict else self.constant(0, i1)

    def drop_unused(self) -> None:
        """Erase the values that folding and inlining have left without a use."""
        shared = [
            result
            for op in ops_of(self.function.entry)
            if not operands_of(op)
            for result in op.results
        ]
        numbered = (value for value, _ in self._values.values())
        current_rewriter().erase_if_dead([*shared, *self._constants.values(), *numbered])

    # Checks.

    def throwing(
        self,
        site: Site,
        kind: type[hir.Terminator],
        *operands: SSAValue,
        subject: str | None = None,
        result: Attribute | None = None,
    ) -> Operation:
        """End the block with an op that can throw, and go on after it if it can complete."""
        catcher, arguments = site.catcher()
        successors = (Block(), catcher) if len(kind.EDGE_WORDS) > 1 else (catcher,)
        op = kind.of(
            *operands, subject=subject, result=result, at=site.position(), successors=successors
        )
        self.pass_along(self.end(op), len(successors) - 1, arguments)
        if len(successors) > 1:
            self.start(successors[0], self.scope)
        return op

    def proven(self, fact: hir.Fact, *operands: SSAValue, subject: str | None = None) -> SSAValue:
        return self.pure(hir.ProvenOp, *operands, subject=subject, result=hir.TOKENS[fact])

    def _check(
        self,
        site: Site,
        kind: type[hir.Check],
        *operands: SSAValue,
        holds: bool,
        subject: str | None = None,
    ) -> SSAValue:
        if holds and self.options.fold:
            return self.proven(kind.FACT, *operands, subject=subject)
        key = (kind, subject, *operands)
        return self._recall(key) or self._remember(
            key, self.throwing(site, kind, *operands, subject=subject).results[0]
        )

    def non_null(self, site: Site, value: SSAValue) -> SSAValue:
        value = hir.uncast(value)
        if not (self.options.fold and self.references.of(value).nonnull):
            return self._check(site, hir.CheckNullOp, value, holds=False)
        if value not in self._constants:
            self._constants[value] = prove_at_definition(value)
        return self._constants[value]

    def take_as_non_null(self, value: SSAValue) -> None:
        """For a reference whose check lies before the code that is being built."""
        value = hir.uncast(value)
        if not self.references.of(value).nonnull:
            self._remember((hir.CheckNullOp, None, value), self.proven(hir.Fact.NONNULL, value))

    def divide(self, site: Site, operator: Operator, left: SSAValue, right: SSAValue) -> SSAValue:
        divisor = integer_of(right)
        if self.options.fold and divisor not in (None, 0, -1):
            return self.compute(operator, left, right)
        token = self._check(site, hir.CheckZeroOp, right, holds=bool(divisor))
        kind = hir.DivOp if operator is Operator.SDIV else hir.RemOp
        return self.pure(kind, left, right, token, result=left.type)

    def cast(self, site: Site, value: SSAValue, name: str) -> SSAValue:
        if self.options.fold and self.references.passes_cast(value, name):
            return value
        token = self._check(site, hir.CheckCastOp, value, holds=False, subject=name)
        return self.pure(hir.CastOp, value, token, subject=name)

    def assume_class(self, value: SSAValue, name: str) -> SSAValue:
        """The reference, with a class that the branches above have established."""
        if self.references.hierarchy.is_subtype(self.references.of(value).name, name):
            return value
        token = self.proven(hir.Fact.CAST, value, subject=name)
        return self.pure(hir.CastOp, value, token, subject=name)

    def initialize(self, site: Site, cls: ClassFile, needless: bool) -> SSAValue | None:
        """The token of a class's initialisation check, if it needs one.

        `needless` says that the code around cannot run before the check would pass.
        """
        if not self.program.layout.needs_initialization(cls):
            return None
        key = (hir.InitializeOp, cls)
        if self.options.drop_initialization:
            if needless:
                return None
            if token := self._recall(key):
                return token
        token = self.throwing(site, hir.InitializeOp, subject=cls.name).results[0]
        self._values[key] = token, self.scope
        return token

    # The heap.

    def length(self, site: Site, array: SSAValue) -> SSAValue:
        array = hir.uncast(array) if type(hir.uncast(array).owner) is hir.NewArrayOp else array
        if self.options.fold and type(allocation := array.owner) is hir.NewArrayOp:
            return allocation.operands[0]
        return self.pure(hir.ArrayLengthOp, array, self.non_null(site, array))

    def _element(
        self, site: Site, array: SSAValue, index: SSAValue, subject: str
    ) -> tuple[SSAValue, SSAValue]:
        length = self.length(site, array)
        position, size = integer_of(index), integer_of(length)
        inside = position is not None and size is not None and 0 <= position < size
        token = self._check(site, hir.CheckBoundsOp, index, length, holds=inside)
        base = self.pure(hir.BaseOp, array)
        return self.pure(hir.ElementAddressOp, base, index, subject=subject), token

    def load_element(self, site: Site, array: SSAValue, index: SSAValue, element: str) -> SSAValue:
        subject = f"[{element}"
        operands = self._element(site, array, index, subject)
        load = hir.LoadOp.of(*operands, subject=subject, result=_STORED_TYPES[element])
        return self.widen(self.value(load), element)

    def store_element(
        self, site: Site, array: SSAValue, index: SSAValue, value: SSAValue, element: str
    ) -> None:
        subject = f"[{element}"
        operands = self._element(site, array, index, subject)
        if is_reference(element):
            holds = self.references.can_store(array, value)
            fits = self._check(site, hir.CheckStoreOp, array, value, holds=holds)
            self.add(hir.StoreReferenceOp.of(*operands, value, fits, subject=subject))
        else:
            store = hir.StoreOp.of(*operands, self.narrow(value, element), subject=subject)
            self.add(store)
            if subject == BYTES and self.references.of(array).name != BYTES:
                self._unsure_stores.append((store, array, value))

    def field_address(self, site: Site, field: Field, value: SSAValue) -> tuple[SSAValue, SSAValue]:
        """The address of an instance field, and the token for accessing it."""
        token = self.non_null(site, value)
        base = self.pure(hir.BaseOp, value)
        return self.pure(hir.FieldAddressOp, base, subject=str(field)), token

    def static_address(self, field: Field, token: SSAValue | None) -> tuple[SSAValue, SSAValue]:
        """Likewise for a static field. `token` is what `initialize` gave."""
        key = (hir.Fact.INITIALIZED, field.owner)
        if token is None and (token := self._constants.get(key)) is None:
            proof = hir.ProvenOp.of(subject=field.owner.name, result=hir.TOKENS[key[0]])
            token = self._constants[key] = self._pool.at_entry(proof)
        return self.symbol(hir.StaticAddressOp, str(field)), token

    def load_field(self, field: Field, address: SSAValue, token: SSAValue) -> SSAValue:
        kind = hir.VolatileLoadOp if field.is_volatile else hir.LoadOp
        type_ = _STORED_TYPES[field.descriptor[0]]
        load = kind.of(address, token, subject=str(field), result=type_)
        return self.widen(self.value(load), field.descriptor)

    def store_field(
        self, field: Field, address: SSAValue, token: SSAValue, value: SSAValue
    ) -> None:
        kind = hir.VolatileStoreOp if field.is_volatile else hir.StoreOp
        if field.descriptor == "Z":
            value = self.in_range(value, "Z")
        self.add(kind.of(address, token, self.narrow(value, field.descriptor), subject=str(field)))

    def new_array(self, site: Site, name: str, lengths: Sequence[SSAValue]) -> SSAValue:
        if len(lengths) == 1:
            return self.throwing(site, hir.NewArrayOp, *lengths, subject=name).results[0]
        sizes = self.new_array(site, "[I", [self.integer(len(lengths))])
        for index, length in enumerate(lengths):
            self.store_element(site, sizes, self.integer(index), length, "I")
        return self.throwing(site, hir.NewMultiArrayOp, sizes, subject=name).results[0]


def prove_at_definition(value: SSAValue) -> SSAValue:
    """A token for a reference that is never null, placed as early as it can be."""
    proof = hir.ProvenOp.of(value, result=hir.NONNULL)
    owner = value.owner
    if isinstance(owner, Block):
        block, anchor = owner, owner.first_op
    elif successors_of(owner):
        block = successors_of(owner)[0]
        anchor = block.first_op
    else:
        block, anchor = owner.parent, owner.next_op
    if anchor is not None:
        current_rewriter().insert_before(proof, anchor)
    elif block is not None:
        current_rewriter().append(proof, block)
    return proof.results[0]
