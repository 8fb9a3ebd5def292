"""LLVM's description of each opcode."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property
from typing import NamedTuple

from .architectures import ARCHITECTURES
from .records import Records

# Of LLVM's `MCOI::OperandType`.
_IMMEDIATE, _REGISTER, _MEMORY, _PC_RELATIVE = range(1, 5)
_GENERIC_TYPES = range(6, 12)
_FIRST_OF_TARGET = 13


class OperandKind(Enum):
    REGISTER = "a register"
    """Or no register, or a frame slot that will become one."""
    IMMEDIATE = "an immediate"
    """Or a symbol that stands for one."""
    EITHER = "a register or an immediate"
    TARGET = "a block or a symbol"
    """Where a branch or a call goes."""
    ANY = "anything"


class Operand(NamedTuple):
    kind: OperandKind
    classes: tuple[str, ...]
    """Its register class, then any that it has instead on other subtargets."""
    name: str | None
    """LLVM has names for AMDGPU's operands, and for those of RISC-V's float instructions."""
    tied_to: int | None
    """The position of the definition that must share its register."""
    is_early_clobber: bool
    type: int
    """LLVM's `OperandType`. From 13 on, each target gives the numbers their meaning."""

    @property
    def is_address_part(self) -> bool:
        """x86-64 marks the five operands of an address."""
        return self.type == _MEMORY


@dataclass(frozen=True, eq=False)
class Description:
    """What holds of every instruction with one opcode."""

    name: str
    def_count: int
    operands: tuple[Operand, ...]
    """The explicit ones, definitions first."""
    implicit_defs: tuple[str, ...]
    implicit_uses: tuple[str, ...]
    size: int | None
    """In bytes, where the opcode alone decides it."""
    target_flags: int
    """LLVM's `TSFlags`."""
    may_load: bool = False
    may_store: bool = False
    has_side_effects: bool = False
    may_raise: bool = False
    """A floating-point exception, unless the instruction has the flag `nofpexcept`."""
    is_convergent: bool = False
    is_unique: bool = False
    """An instruction must not be duplicated."""
    is_call: bool = False
    is_return: bool = False
    is_branch: bool = False
    is_indirect_branch: bool = False
    is_terminator: bool = False
    is_barrier: bool = False
    """Control never reaches the next instruction."""
    is_trap: bool = False
    is_variadic: bool = False
    is_pseudo: bool = False
    is_meta: bool = False
    """It becomes no code."""
    is_commutable: bool = False
    is_compare: bool = False
    is_select: bool = False
    is_move_immediate: bool = False
    is_move: bool = False
    is_rematerializable: bool = False
    is_cheap: bool = False
    """As cheap as a move."""

    @cached_property
    def ties(self) -> dict[int, int]:
        """From the position of a use to that of the definition which shares its register."""
        return {n: each.tied_to for n, each in enumerate(self.operands) if each.tied_to is not None}

    @cached_property
    def positions(self) -> dict[str, int]:
        """Of the operands that have names."""
        return {each.name: n for n, each in enumerate(self.operands) if each.name}

    @cached_property
    def target_position(self) -> int | None:
        """Of the block that a direct branch goes to."""
        kinds = [each.kind for each in self.operands]
        is_direct = self.is_branch and not self.is_indirect_branch and not self.is_return
        return (
            kinds.index(OperandKind.TARGET) if is_direct and OperandKind.TARGET in kinds else None
        )

    @cached_property
    def signature(self) -> str:
        """The operands for a reader, as `gr32 = gr32, immediate`."""
        words = [
            (f"{each.name}: " if each.name else "")
            + (each.classes[0] if each.classes else each.kind.name.lower())
            for each in self.operands
        ]
        uses = ", ".join([*words[self.def_count :], *(["..."] if self.is_variadic else [])])
        return f"{', '.join(words[: self.def_count])} = {uses}".strip() if self.def_count else uses


def _kind(type_: int, has_class: bool, is_pseudo: bool) -> OperandKind:
    if has_class:
        return OperandKind.EITHER if type_ >= _FIRST_OF_TARGET else OperandKind.REGISTER
    if type_ == _REGISTER or type_ in _GENERIC_TYPES:
        return OperandKind.REGISTER
    if type_ == _PC_RELATIVE:
        return OperandKind.TARGET
    is_open = is_pseudo and type_ not in (_IMMEDIATE, _MEMORY)
    return OperandKind.ANY if is_open else OperandKind.IMMEDIATE


class OpcodeTable:
    """Iterates over the names of its opcodes."""

    def __init__(self, architecture: str) -> None:
        self._records = Records(architecture, "opcodes")
        self._known: dict[str, Description | None] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._records.names("opcode"))

    def get(self, name: str) -> Description | None:
        if name not in self._known:
            row = self._records.get("opcode", name)
            self._known[name] = None if row is None else self._describe(name, row)
        return self._known[name]

    def pseudos(self) -> set[str]:
        """Much quicker than `get` for every opcode."""
        shared = cache(self._records.shared)

        @cache
        def is_pseudo(row: int) -> bool:
            _, _, flags, *_ = shared(row)
            return "is_pseudo" in shared(flags)

        return {name for name, row in self._records.of_kind("opcode").items() if is_pseudo(row)}

    def _describe(self, name: str, row: int) -> Description:
        shared = self._records.shared
        def_count, operands, flags, defs, uses, size, target_flags = shared(row)
        flags = dict.fromkeys(shared(flags), True)
        return Description(
            name,
            def_count,
            tuple(self._operand(each, "is_pseudo" in flags) for each in shared(operands)),
            tuple(shared(defs)),
            tuple(shared(uses)),
            size or None,
            target_flags,
            **flags,
        )

    def _operand(self, row: int, is_pseudo: bool) -> Operand:
        name, type_, classes, tied_to, is_early = self._records.shared(row)
        kind = _kind(type_, bool(classes), is_pseudo)
        return Operand(kind, tuple(classes), name, tied_to, is_early, type_)


_table_named = cache(OpcodeTable)


def opcode_table(target: str | None) -> OpcodeTable | None:
    """The table for a function's `target`, if there is one."""
    architecture = ARCHITECTURES.get(target or "")
    return architecture and _table_named(architecture.name)
