"""What reading and writing MIR need to know of a machine."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib import import_module
from typing import Any

from xdsl.utils.exceptions import VerifyException

from .common import COPY, GENERIC, IMPLICIT_DEF
from .form import Form
from .instruction import Instr
from .tables.architectures import ARCHITECTURES

EMBEDDED_IR = "mir.ir"
"""The module's attribute that holds the LLVM IR at the head of a MIR file."""
ENVELOPE = "mir"
"""The function's attribute that holds its YAML document, less what became ops."""
NO_TRIPLE = "mir.no_triple"
"""Marks a function that is only taken for RV64: nothing has named its target."""

FALLS_THROUGH = "fallthrough"
"""The flag of a terminator whose last edge needs no jump while it leads to the next block."""
GUESSED = "guessed"
"""The flag of a `mach.leave` whose successors the input left for LLVM to work out."""
GENERIC_PHI = "generic"
"""The flag of a phi that is GlobalISel's `G_PHI`."""

INSTRUCTION_FLAGS = frozenset(
    """frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw exact nofpexcept
    nomerge unpredictable noconvergent nneg disjoint nusw samesign inbounds""".split()  # noqa: SIM905
)
"""The flags that are LLVM's. Ours are not written to MIR."""


@dataclass(frozen=True)
class Spelling:
    """How one architecture's MIR names registers and instructions."""

    registers: re.Pattern[str]
    instructions: Sequence[type[Instr]] = ()
    described: Callable[[str], type[Instr] | None] | None = None
    """Gives the dialect's own subclass of `mach.generic` for an opcode."""
    operand_class: Callable[[Any, Sequence[str]], str] | None = None
    """Picks an operand's class for a `FuncOp`'s subtarget, where that is not always the first."""
    jump: str | None = None
    shared: Mapping[type[Instr], tuple[str, str]] = field(default_factory=dict)
    """The opcodes of a `mach` op: with a symbol or nothing first, and with a register first."""
    register_lists: Mapping[str, str] = field(default_factory=dict)
    """From a list of registers in `machineFunctionInfo` to the attribute that holds it."""
    misprinted: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """By the start of an opcode: an implicit register that llc cannot read back, and its remedy."""
    follows_tables: bool = False
    """Whether LLVM's tables say which opcodes branch and return, as no dialect does."""

    @cached_property
    def by_name(self) -> dict[str, type[Instr]]:
        rows = (COPY, IMPLICIT_DEF, *self.instructions)
        table = {row.opcode.mir_name: row for row in rows if row.opcode.mir_name}
        return table | {name: row for row, names in self.shared.items() for name in names}

    def described_class(self, name: str, form: Form) -> type[Instr]:
        """The class for what would be a `mach.generic`. With the wrong fields it stays one."""
        if self.described is None or (op_class := self.described(name)) is None:
            return GENERIC
        try:
            op_class.opcode.check(form)
        except VerifyException:
            return GENERIC
        return op_class


_DIALECTS = {"riscv64": "rv", "riscv32": "rv", "riscv64be": "rv", "amdgcn": "gcn"}
_JUMPS = {"aarch64": "B", "x86_64": "JMP_1"}


@cache
def spelling_of(target: str) -> Spelling:
    """The spelling for a function's `target`. On any other machine all opcodes are generic."""
    if target not in _DIALECTS:
        architecture = ARCHITECTURES.get(target)
        jump = architecture and _JUMPS[architecture.name]
        return Spelling(re.compile(r"\w+"), jump=jump, follows_tables=jump is not None)
    return import_module(f"...{_DIALECTS[target]}.mir", __name__).SPELLING
