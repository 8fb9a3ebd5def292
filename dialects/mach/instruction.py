"""The op that every machine instruction is.

One class serves an opcode in SSA form and in register form. Its fields keep LLVM's order:
explicit definitions, explicit uses, then a register mask and implicit registers. The `form`
property lists them; the SSA values among them are the op's results and first operands, and a
terminator's remaining operands are its successors' arguments.
"""

from __future__ import annotations

from abc import ABCMeta
from collections.abc import Callable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import replace
from functools import lru_cache
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

from xdsl.dialects.builtin import LocationAttr, StringAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue, SSAValues
from xdsl.irdl import traits_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.traits import EffectInstance, IsTerminator, MemoryEffect, MemoryEffectKind
from xdsl.utils.exceptions import VerifyException

from ...ir import initialize, links, operands_of, successors_of
from ..canonicalization import HasCanonicalForms
from . import syntax
from .behaviour import Behaviour, behaviour_by_row, described_behaviour
from .fields import DEF, Clobbers, Entry, Field, Flagged, Opaque, Reg, Slot, Symbol, Value
from .form import Form, Numbers, Words, form_of, numbers_of, parse_entry, print_entry, words_of
from .memory_operand import MemoryOperand, parse_memory_operand
from .opcode import SUCCESSOR_COUNTS, ZERO_REGISTERS, Effect, Opcode
from .tables import Description, opcode_table

VOLATILE = "volatile"
"""The flag of an instruction that must not be removed, merged or moved."""
BUNDLED = "bundled"
"""The flag of an instruction inside the bundle that an earlier one opened."""

_item: Callable[[tuple[Any, ...], Any], Any] = tuple.__getitem__
"""xDSL's tuples of values run Python code for each subscript."""
_OPERAND = Value()
_RESULT = Value(DEF)
# These spare most fields `isinstance`, which is slow for an abstract class.
_VALUES = frozenset({OpResult, BlockArgument})
_CONSTANTS = frozenset({int, str, type(None), Symbol, Slot, Clobbers})


@lru_cache(maxsize=1 << 12)
def _as_definition(register: Reg) -> Reg:
    return register.with_flags(register.flags | DEF)


def _split(fields: Sequence[Any], def_count: int) -> tuple[Form, list[SSAValue], list[Any]]:
    """The form of `fields`, their operands, and their results or the types of those."""
    entries: list[Entry] = []
    operands: list[SSAValue] = []
    results: list[SSAValue | Attribute] = []
    for field in fields:
        kind = type(field)
        if kind in _CONSTANTS:
            entries.append(field)
        elif kind is Reg:
            is_unmarked = len(entries) < def_count and not field.flags & DEF
            entries.append(_as_definition(field) if is_unmarked else field)
        elif kind is Flagged:
            place = field.place
            if len(entries) < def_count and not place.flags & DEF:
                place = Value(place.flags | DEF, place.sub, place.tied)
            entries.append(place)
            (results if place.flags & DEF else operands).append(field.value)
        elif len(entries) < def_count:
            entries.append(_RESULT)
            results.append(field)
        elif kind in _VALUES or isinstance(field, SSAValue):
            entries.append(_OPERAND)
            operands.append(field)
        else:
            entries.append(field)
    return form_of(tuple(entries)), operands, results


_T = TypeVar("_T", bound=Field)


class NamedField(Generic[_T]):
    """The field that an instruction's row knows by the name of this attribute."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, op: Instr | None, owner: type | None = None) -> _T:
        if op is None:
            return self  # pyright: ignore[reportReturnType]
        try:
            return op.field(op.opcode.positions[self.name])  # pyright: ignore[reportReturnType]
        except KeyError:
            raise self._missing(op) from None

    def __set__(self, op: Instr, field: _T | Flagged) -> None:
        if (position := op.opcode.positions.get(self.name)) is None:
            raise self._missing(op)
        op.set_field(position, field)

    def _missing(self, op: Instr) -> AttributeError:
        return AttributeError(f"{op.name} has no field `{self.name}`")


class _QuickClass(ABCMeta):
    """`isinstance` is asked of every op in every walk, and ABC's answer is a call of Python."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


class Instr(Operation, metaclass=_QuickClass):
    """A machine instruction. `define` makes a subclass for each opcode."""

    opcode: ClassVar[Opcode]

    # xDSL's mean the same, but run Python code.
    __eq__, __hash__ = object.__eq__, object.__hash__  # pyright: ignore[reportAssignmentType]

    # An op has those that `opcode.positions` lists.
    rd = NamedField[SSAValue | Reg]()
    rd2 = NamedField[SSAValue | Reg]()
    rd3 = NamedField[SSAValue | Reg]()
    rs1 = NamedField[Field]()
    rs2 = NamedField[Field]()
    rs3 = NamedField[Field]()
    rs4 = NamedField[Field]()
    immediate = NamedField[Field]()
    immediate2 = NamedField[Field]()
    base = NamedField[SSAValue | Reg | Slot | None]()
    index = NamedField[SSAValue | Reg | None]()
    scale = NamedField[int]()
    offset = NamedField[Field]()
    condition = NamedField[str]()
    rounding = NamedField[int]()
    lane = NamedField[SSAValue | Reg | int]()
    symbol = NamedField[Symbol | Opaque]()
    callee = NamedField[SSAValue | Reg | Symbol | Opaque]()
    table = NamedField[Numbers]()
    slot = NamedField[Slot]()

    def __init__(
        self,
        *fields: Field,
        successors: Sequence[Block] = (),
        arguments: Sequence[Sequence[SSAValue]] = (),
        flags: Sequence[str] = (),
        location: LocationAttr | None = None,
    ) -> None:
        """A definition is a `Reg`, or a type for a new result: `ADDI(GPR, value, 4)`.

        `arguments` has a list for each successor, or is empty.
        """
        form, operands, results = _split(fields, self.opcode.def_count)
        properties: dict[str, Attribute] = {"form": form}
        if flags:
            properties["flags"] = words_of(flags)
        if arguments and any(arguments):
            properties["edges"] = numbers_of(tuple(map(len, arguments)))
            for values in arguments:
                operands += values
        if results and OpResult in map(type, results):
            results = [each.type if type(each) is OpResult else each for each in results]
        initialize(self, operands, results, properties, successors, location=location)

    @property
    def form(self) -> Form:
        return self.properties["form"]  # pyright: ignore[reportReturnType]

    @property
    def result(self) -> OpResult:
        return _item(self.results, 0)

    @property
    def fields(self) -> list[Field]:
        """Every field in order, with bare SSA values. Their flags are in `form.data`."""
        form: Any = self.properties["form"]
        fields: list[Field] = [*form.data]
        if form.operand_positions:
            for position, value in zip(form.operand_positions, operands_of(self)):  # noqa: B905
                fields[position] = value
        if form.result_positions:
            for position, value in zip(form.result_positions, self.results):  # noqa: B905
                fields[position] = value
        return fields

    def field(self, position: int) -> Field:
        """One of `fields`, without the cost of the list."""
        form: Any = self.properties["form"]
        entry = form.data[position]
        if type(entry) is not Value:
            return entry
        if entry.flags & DEF:
            return _item(self.results, form.result_positions.index(position))
        return _item(operands_of(self), form.operand_positions.index(position))

    @property
    def flagged_fields(self) -> list[Field]:
        """Like `fields`, but an SSA value keeps its flags: the list can build an equal op."""
        fields = self.fields
        form = self.form
        for position in form.operand_positions + form.result_positions:
            place = form.data[position]
            if place is not (_RESULT if position < self.opcode.def_count else _OPERAND):
                fields[position] = Flagged(cast(SSAValue, fields[position]), cast(Value, place))
        return fields

    def set_fields(self, fields: Sequence[Field]) -> None:
        """Change the fields in place. A result that is not among them must have no uses left."""
        old_operands, own_count = operands_of(self), len(self.form.operand_positions)
        self.properties["form"], operands, results = _split(fields, self.opcode.def_count)
        if operands or old_operands:
            links.set_operands(self, operands + [*old_operands][own_count:])
        if results or self.results:
            self.results = SSAValues([self._own(each, at) for at, each in enumerate(results)])

    def _own(self, result: SSAValue | Attribute, index: int) -> OpResult:
        if type(result) is not OpResult:
            return OpResult(cast(Attribute, result), self, index)
        assert result.op is self, "an instruction can only keep its own results"
        result.index = index
        return result

    def set_field(self, position: int, field: Field) -> None:
        fields = self.flagged_fields
        fields[position] = field
        self.set_fields(fields)

    def rename(self, old: str | int, new: str | int) -> None:
        """Put one register wherever the fields name another. Each keeps its flags."""
        entries = (
            replace(each, name=new) if type(each) is Reg and each.name == old else each
            for each in self.form.data
        )
        self.properties["form"] = form_of(tuple(entries))

    def derive(self, op_class: type[Instr], *fields: Field) -> Instr:
        """A new instruction with this one's flags, notes, attributes and location."""
        new = op_class(*fields, location=self.location)
        for key, value in self.properties.items():
            if key not in ("form", "edges", "weights", "opcode"):
                new.properties[key] = value
        new.attributes.update(self.attributes)
        return new

    def words(self, key: str) -> tuple[str, ...]:
        """The list `flags`, `notes` (MIR's trailing clauses) or `memory` (its accesses)."""
        words = self.properties.get(key)
        return () if words is None else cast(Words, words).data

    def set_words(self, key: str, words: Sequence[str]) -> None:
        if words:
            self.properties[key] = words_of(words)
        else:
            self.properties.pop(key, None)

    @property
    def flags(self) -> tuple[str, ...]:
        words: Any = self.properties.get("flags")
        return () if words is None else words.data

    @property
    def mir_name(self) -> str | None:
        """LLVM's name for the opcode, also where no dialect models it."""
        name = self.properties.get("opcode")
        return self.opcode.mir_name if name is None else cast(StringAttr, name).data

    @property
    def architecture(self) -> str | None:
        """The `target` of the function that it is in."""
        function = self.parent_op()
        target = function.properties.get("target") if function else None
        return target.data if isinstance(target, StringAttr) else None

    @property
    def description(self) -> Description | None:
        """What LLVM's tables say of the opcode. An op outside a function has none."""
        name = self.mir_name
        table = opcode_table(self.architecture) if name else None
        return table.get(name) if table and name else None

    def named(self, name: str) -> Field:
        """The field that LLVM knows by this name, such as AMDGPU's `src0`."""
        row = self.description
        if row is None or name not in row.positions:
            raise KeyError(f"{self.mir_name or self.name} has no operand `{name}`")
        return self.field(row.positions[name])

    @property
    def memory_operands(self) -> list[MemoryOperand]:
        return [parse_memory_operand(text, self.architecture) for text in self.words("memory")]

    @property
    def behaviour(self) -> Behaviour:
        """What this instance does, apart from the registers that it names."""
        flags, accesses = self.flags, self.memory_operands
        if (row := self.description) is None:
            found = behaviour_by_row(self.opcode)
        else:
            found = described_behaviour(row, flags, self.words("notes"), accesses)
        is_held = VOLATILE in flags and not any(each.is_ordered for each in accesses)
        following = self.next_op
        opens_bundle = isinstance(following, Instr) and BUNDLED in following.flags
        if is_held or opens_bundle or BUNDLED in flags or self.form.clobbers:
            return found._replace(is_pinned=True)
        return found._replace(is_ordered=True) if VOLATILE in flags else found

    @property
    def arguments(self) -> list[tuple[SSAValue, ...]]:
        """The values passed to each successor."""
        counts = self.properties.get("edges")
        if counts is None:
            return [()] * len(successors_of(self))
        start = len(self.form.operand_positions)
        operands = tuple(operands_of(self))
        arguments: list[tuple[SSAValue, ...]] = []
        for count in cast(Numbers, counts).data:
            arguments.append(operands[start : start + count])
            start += count
        return arguments

    def set_edges(
        self, successors: Sequence[Block], arguments: Sequence[Sequence[SSAValue]] = ()
    ) -> None:
        """Change a terminator's successors and what it passes to them."""
        if len(successors) != len(successors_of(self)):
            self.properties.pop("weights", None)
        operands = [*operands_of(self)][: len(self.form.operand_positions)]
        for values in arguments:
            operands += values
        if operands or operands_of(self):
            links.set_operands(self, operands)
        links.set_successors(self, successors)
        if any(arguments):
            self.properties["edges"] = numbers_of(tuple(map(len, arguments)))
        else:
            self.properties.pop("edges", None)

    def drop_arguments(self) -> None:
        """Pass nothing to any successor."""
        links.set_operands(self, [*operands_of(self)][: len(self.form.operand_positions)])
        self.properties.pop("edges", None)

    @property
    def weights(self) -> tuple[int, ...] | None:
        """How often each successor is taken, in proportion, where that is known."""
        weights = self.properties.get("weights")
        return None if weights is None else cast(Numbers, weights).data

    @weights.setter
    def weights(self, weights: Sequence[int] | None) -> None:
        if weights is None:
            self.properties.pop("weights", None)
        else:
            self.properties["weights"] = numbers_of(weights)

    @property
    def effect(self) -> Effect:
        """This instance's effect. A register outside SSA form hides a dependence, so it is one."""
        opcode, form = self.opcode, self.form
        if opcode.is_terminator or opcode.is_call or form.clobbers or VOLATILE in self.flags:
            return Effect.UNKNOWN
        for register in form.registers:
            if register.flags & DEF or register.name != ZERO_REGISTERS.get(self.architecture or ""):
                return Effect.UNKNOWN
        return opcode.effect

    @property
    def is_anchored(self) -> bool:
        """Something may rely on this very op, through what neither its row nor its fields say.

        An attribute can make a load stand for a null check, for one.
        """
        return bool(self.attributes)

    def verify_(self) -> None:
        opcode, properties = self.opcode, self.properties
        form = properties.get("form")
        if type(form) is not Form:
            raise VerifyException(f"{self.name} needs a `form` property")
        opcode.check(form)
        passed = 0
        if len(properties) > 1 or successors_of(self) or opcode.is_terminator:
            passed = self._verify_properties()
        if len(operands_of(self)) != len(form.operand_positions) + passed:
            raise VerifyException(f"the operands of {self.name} do not match its form")
        if len(self.results) != len(form.result_positions):
            raise VerifyException(f"the results of {self.name} do not match its form")

    def _verify_properties(self) -> int:
        """Check all but the form, and give the number of successor arguments."""
        for key, value in self.properties.items():
            if type(value) is not syntax.PROPERTY_TYPES.get(key):
                raise VerifyException(f"{self.name} has a bad property `{key}`")
        count = len(successors_of(self))
        expected = SUCCESSOR_COUNTS.get(self.opcode.flow, count if self.opcode.is_terminator else 0)
        if count != expected:
            raise VerifyException(f"{self.name} needs {expected} successors, not {count}")
        for key in ("edges", "weights"):
            if key in self.properties and len(cast(Numbers, self.properties[key]).data) != count:
                raise VerifyException(f"{self.name} needs `{key}` for each of its successors")
        arguments = self.arguments
        for successor, values in zip(successors_of(self), arguments, strict=True):
            if len(values) != len(successor.args):
                raise VerifyException(
                    f"{self.name} passes {len(values)} values to a block "
                    f"that takes {len(successor.args)}"
                )
        return sum(map(len, arguments))

    def print(self, printer: Printer) -> None:
        syntax.print_instruction(
            self, printer, self.opcode.def_count, self.arguments, self.print_fields
        )

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        return syntax.parse_instruction(cls, parser, cls.opcode.def_count, cls.parse_fields)

    def print_fields(self, printer: Printer, position: int, operand: Callable[[], object]) -> int:
        """Print the fields from `position` that are written as one, and give their number."""
        print_entry(printer, self.form.data[position], 0, operand)
        return 1

    @classmethod
    def parse_fields(cls, parser: Parser, operand: Callable[[], object]) -> list[Entry]:
        return [parse_entry(parser, operand)]


_XDSL_EFFECTS: dict[Effect, frozenset[EffectInstance] | None] = {
    Effect.NONE: frozenset(),
    Effect.READ: frozenset({EffectInstance(MemoryEffectKind.READ)}),
    Effect.WRITE: frozenset({EffectInstance(MemoryEffectKind.WRITE)}),
    Effect.UNKNOWN: None,
}


class InstanceEffects(MemoryEffect):
    """Tells xDSL's own passes what `Instr.effect` says, and keeps them from anchored ops."""

    @classmethod
    def get_effects(cls, op: Operation) -> AbstractSet[EffectInstance] | None:
        assert isinstance(op, Instr)
        return None if op.is_anchored else _XDSL_EFFECTS[op.effect]


_TRAITS = {
    False: traits_def(InstanceEffects(), HasCanonicalForms()),
    True: traits_def(InstanceEffects(), IsTerminator()),
}


def define(opcode: Opcode, base: type[Instr] = Instr) -> type[Instr]:
    """The op class for one row of a table."""
    members = {
        "name": opcode.name,
        "opcode": opcode,
        "traits": _TRAITS[opcode.is_terminator],
        "__doc__": opcode.summary,
    }
    return cast(type[Instr], type(opcode.name.partition(".")[2].upper(), (base,), members))
