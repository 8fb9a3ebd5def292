"""Any opcode of LLVM's, built by its name: `opcodes("x86_64").ADD32rr(reg_class("gr32"), a, b)`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import ClassVar, NoReturn, cast

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Block, Dialect, Operation, SSAValue
from xdsl.utils.exceptions import VerifyException

from ...diagnostics import Error
from .common import BRANCH, EXIT, GENERIC, JUMP, NAMED, name_opcode
from .fields import (
    DEF,
    EARLY_CLOBBER,
    IMPLICIT,
    Clobbers,
    Field,
    Flagged,
    Reg,
    RegClass,
    Slot,
    Value,
    reg_class,
)
from .function import FuncOp
from .instruction import Instr
from .mir import spelling_of
from .opcode import Opcode
from .tables import Description, Operand, OperandKind, RegisterTable, opcode_table, register_table


def _is_register(field: Field) -> bool:
    return isinstance(field, Reg | SSAValue | Flagged | RegClass)


def _place(field: Field) -> Reg | Value:
    """What holds a register's flags and its subregister index."""
    if isinstance(field, Flagged):
        return field.place
    return field if isinstance(field, Reg) else Value()


def _flagged(field: Field, flags: int) -> Field:
    if isinstance(field, Reg):
        return field.with_flags(field.flags | flags)
    place = cast(Value, _place(field))
    value = field.value if isinstance(field, Flagged) else cast(SSAValue, field)
    return Flagged(value, replace(place, flags=place.flags | flags))


def _class_name(field: Field) -> str | None:
    if isinstance(field, Reg):
        return field.reg_class
    value = field.value if isinstance(field, Flagged) else field
    type_ = value.type if isinstance(value, SSAValue) else value
    return type_.data if isinstance(type_, RegClass) else None


def _misfit(operand: Operand, field: Field, registers: RegisterTable) -> str | None:
    """What an operand must be, if `field` is not that."""
    if not _is_register(field):
        needs_register = operand.kind is OperandKind.REGISTER
        return operand.kind.value if needs_register and not isinstance(field, Slot | None) else None
    if operand.kind in (OperandKind.IMMEDIATE, OperandKind.TARGET):
        return operand.kind.value
    name = field.name if isinstance(field, Reg) else None
    if isinstance(name, str) and name not in registers:
        return f"a register of {registers.architecture.name}, which `{name}` is not"
    if not operand.classes or name == "noreg" or _place(field).sub:
        return None
    if isinstance(name, str):
        fits = any(name in (registers.register_class(each) or ()) for each in operand.classes)
    else:
        name = _class_name(field) or "_"
        fits = registers.narrowed(name, operand.classes) is not None
    return None if fits else f"in the class {operand.classes[0]}, not `{name}`"


@dataclass(frozen=True, eq=False)
class Builder:
    """Makes the instructions of one opcode, as the reader of MIR would."""

    target: str
    description: Description

    @property
    def op_class(self) -> type[Instr]:
        """A dialect's own op if there is one, and else a `mach` op that holds the name."""
        row, spelling = self.description, spelling_of(self.target)
        if row.name == spelling.jump:
            return JUMP
        if (modelled := spelling.by_name.get(row.name)) is not None:
            return modelled
        if row.is_return and row.is_barrier:
            return EXIT
        is_conditional = row.target_position is not None and not row.is_barrier
        if is_conditional and not row.def_count:
            return BRANCH
        return (spelling.described and spelling.described(row.name)) or GENERIC

    def result_class(self, function: FuncOp) -> RegClass:
        """That of the first definition, on the subtarget of this function."""
        classes, choose = (
            self.description.operands[0].classes,
            spelling_of(self.target).operand_class,
        )
        return reg_class(choose(function, classes) if choose else classes[0])

    def matches(self, op: object) -> bool:
        """Whether an op of a function for this target has this opcode."""
        return isinstance(op, Instr) and op.mir_name == self.description.name

    def __call__(
        self,
        *fields: Field,
        successors: Sequence[Block] = (),
        arguments: Sequence[Sequence[SSAValue]] = (),
        flags: Sequence[str] = (),
        memory: Sequence[str] = (),
        location: LocationAttr | None = None,
        **named: Field,
    ) -> Instr:
        """The fields are as for any `Instr`. A branch has `successors` in place of its block.

        The opcode's implicit registers are added, unless they are given, as to mark one dead.
        """
        op_class, row = self.op_class, self.description
        op = op_class.__new__(op_class)  # Its own constructor might complete the fields again.
        Instr.__init__(
            op,
            *self.completed(op_class.opcode, fields, named),
            successors=successors,
            arguments=arguments,
            flags=flags,
            location=location,
        )
        if op_class in NAMED:
            name_opcode(op, row.name)
        op.set_words("memory", memory)
        try:
            op.verify_()
        except VerifyException as error:
            op.drop_all_references()
            raise Error(f"bad {row.name}: {error}") from None
        return op

    def completed(
        self, opcode: Opcode, fields: Sequence[Field], named: Mapping[str, Field]
    ) -> tuple[Field, ...]:
        """All the fields of an op of this row, checked, and with the implicit registers."""
        row = self.description
        operands = list(row.operands)
        if opcode.is_terminator and row.target_position is not None:
            del operands[row.target_position]
        for position in opcode.defaults:
            operands[position] = operands[position]._replace(kind=OperandKind.IMMEDIATE)
        count = next((n for n, each in enumerate(fields) if is_implicit(each)), len(fields))
        explicit = fields[:count]
        if named or opcode.defaults:
            explicit = opcode.arranged(explicit, named)
        return (*self._checked(explicit, operands), *self._implicit(fields[count:]))

    def _checked(self, fields: Sequence[Field], operands: Sequence[Operand]) -> list[Field]:
        row, registers = self.description, register_table(self.target)
        assert registers is not None
        if len(fields) < len(operands) or (len(fields) > len(operands) and not row.is_variadic):
            raise Error(f"{row.name} takes `{row.signature}`, not {len(fields)} fields")
        checked = list(fields)
        for position, (operand, field) in enumerate(zip(operands, fields, strict=False)):
            is_definition = position < row.def_count
            wanted = _misfit(operand, field, registers)
            if is_definition and not isinstance(field, Reg | RegClass | Flagged):
                wanted = "a register, or the class of a new result"
            elif not is_definition and isinstance(field, RegClass):
                wanted = "a value, not a class"
            elif operand.tied_to is not None and _differ(field, fields[operand.tied_to]):
                wanted = f"the same register as field {operand.tied_to}"
            if wanted:
                raise Error(f"field {position} of {row.name} must be {wanted}: `{row.signature}`")
            if is_definition:
                early = EARLY_CLOBBER if operand.is_early_clobber else 0
                checked[position] = _flagged(field, DEF | early)
        return checked

    def _implicit(self, given: Sequence[Field]) -> list[Field]:
        """A register mask, the opcode's own registers in LLVM's order, and then any others."""
        others = [each for each in given if not isinstance(each, Clobbers)]
        fields: list[Field] = [each for each in given if isinstance(each, Clobbers)]
        row = self.description
        for names, role in ((row.implicit_defs, DEF), (row.implicit_uses, 0)):
            for name in names:
                # A wave of 32 has the low half in place of the register.
                same = (name, f"{name}_lo")
                stated = (each for each in others if isinstance(each, Reg) and each.name in same)
                if found := next((each for each in stated if each.flags & DEF == role), None):
                    others.remove(found)
                fields.append(found or Reg(name, IMPLICIT | role))
        return fields + others


def is_implicit(field: Field | Value) -> bool:
    place = field if isinstance(field, Value) else _place(field)
    return isinstance(field, Clobbers) or bool(place.flags & IMPLICIT)


def _differ(first: Field, second: Field) -> bool:
    """Whether they are two physical registers. Allocation sees to ties between virtual ones."""
    if not (isinstance(first, Reg) and isinstance(second, Reg)):
        return False
    is_physical = not (first.is_virtual or second.is_virtual or first.name == "noreg")
    return is_physical and first.name != second.name


class Opcodes:
    """A `Builder` for each opcode of a target, as an attribute or by `[name]`."""

    def __init__(self, target: str) -> None:
        if (table := opcode_table(target)) is None:
            raise Error(f"there are tables for riscv64, amdgcn, aarch64 and x86_64, not `{target}`")
        self._target = target
        self._table = table

    def __getitem__(self, name: str) -> Builder:
        if (description := self._table.get(name)) is None:
            self.refuse(name)
        return Builder(self._target, description)

    def refuse(self, name: str) -> NoReturn:
        from difflib import get_close_matches

        start = name[:2].lower()
        alike = [each for each in self._table if each[:2].lower() == start and each != name]
        close = get_close_matches(name, alike)
        hint = f"; did you mean {' or '.join(close)}?" if close else ""
        raise Error(f"{self._target} has no opcode `{name}`{hint}")

    def __getattr__(self, name: str) -> Builder:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except Error as error:
            raise AttributeError(error.cause) from None

    def __dir__(self) -> list[str]:
        return list(self._table)


opcodes = cache(Opcodes)


class TableDialect(Dialect):
    """A dialect that has an op for each opcode in a target's tables."""

    target: ClassVar[str]

    @property
    def modelled(self) -> list[type[Operation]]:
        """The ops that are written out, and not derived."""
        return list(super().operations)
