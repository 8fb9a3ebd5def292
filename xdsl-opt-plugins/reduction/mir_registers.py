"""Keeping physical registers defined where llc's verifier looks: within each block."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ...dialects.mach import register_table
from ...frontends.mir.operands import split_list
from .listing import Block, Instruction

_INSTRUCTION = re.compile(
    r"(?:((?:[a-z-]+ +)*[%$_][^=]*)= *)?(?:[a-z-]+ +)*([A-Za-z]\w*) *(.*?)(?: +::.*| +\{)?"
)
_PHYSICAL = re.compile(r"((?:[a-z-]+ +)*)\$(?!noreg)(\w+)")
_FLAGS = ("$eflags", "$nzcv", "$scc", "$cpsr")
"""Of these alone the verifier checks that a live-in comes out of each predecessor."""
_MASK = re.compile(r"\b(?:csr_|amdgpu_|CustomRegMask)")


class Operand(NamedTuple):
    text: str
    is_def: bool


def opcode_of(text: str) -> str:
    match = _INSTRUCTION.fullmatch(text.partition("\n")[0])
    return match[2] if match else ""


@lru_cache(maxsize=1 << 16)
def operands_of(text: str) -> Sequence[Operand]:
    """Those of an instruction, or of all in a bundle."""
    operands: list[Operand] = []
    for line in text.split("\n"):
        if match := _INSTRUCTION.fullmatch(line.strip()):
            operands += (Operand(each, True) for each in split_list(match[1] or ""))
            for each in split_list(match[3]):
                operands.append(Operand(each, each.startswith(("implicit-def ", "def "))))
    return operands


class _Access(NamedTuple):
    register: str
    flags: Sequence[str]
    is_def: bool

    @property
    def reads(self) -> bool:
        return not self.is_def and not {"undef", "internal", "debug-use"} & {*self.flags}


def _accesses(instruction: Instruction) -> list[_Access]:
    if "$" not in instruction.text or instruction.text.startswith(("DBG_", "CFI_")):
        return []
    found = ((_PHYSICAL.match(each.text), each.is_def) for each in operands_of(instruction.text))
    return [_Access(match[2], match[1].split(), is_def) for match, is_def in found if match]


class PhysicalRegisters:
    def __init__(self, target: str, blocks: Sequence[Block]) -> None:
        self._table = register_table(target)
        self._blocks = blocks

    def _units(self, register: str) -> set[Hashable]:
        register = register.partition(":")[0].removeprefix("$")
        if self._table is None or register not in self._table:
            return {register}
        return set(self._table.units(register))

    def _reserved(self, live_ins: Mapping[Block, list[str]]) -> set[Hashable]:
        """What the function read all along without a definition needs none."""
        reserved: set[Hashable] = set(self._table.always_reserved if self._table else ())
        for block in self._blocks:
            defined = set[Hashable]().union(*map(self._units, live_ins[block]))
            for instruction in block.instructions:
                accesses = _accesses(instruction)
                for access in accesses:
                    if access.reads and defined.isdisjoint(units := self._units(access.register)):
                        reserved |= units
                defined.update(*(self._units(each.register) for each in accesses if each.is_def))
        return reserved

    def mend(
        self,
        live_ins: Mapping[Block, list[str]],
        kept: Sequence[Block],
        may_add_live_ins: Collection[Block],
    ) -> None:
        """A register that has lost its definition becomes a live-in, or else gets an empty one."""
        reserved = self._reserved(live_ins)
        roomy = set(may_add_live_ins)
        pending = list(kept)
        while pending:
            block = pending.pop()
            live = self._mend_block(block, live_ins[block], reserved, block in roomy)
            for successor in block.successors:
                for flags in (each for each in _FLAGS if each in live_ins[successor]):
                    if live.isdisjoint(self._units(flags)):
                        live_ins[successor].remove(flags)
                        pending.append(successor)

    def _mend_block(
        self, block: Block, live_ins: list[str], reserved: set[Hashable], may_add_live_ins: bool
    ) -> set[Hashable]:
        """Gives what is live at its end."""
        live = set[Hashable]().union(*map(self._units, live_ins))
        ended: set[Hashable] = set()
        follows_call = False
        mended: list[Instruction] = []
        for instruction in block.instructions:
            accesses = [] if instruction.is_removed else _accesses(instruction)
            for access in (each for each in accesses if each.reads):
                units = self._units(access.register)
                if units & live or units & reserved:
                    continue
                is_untouched = not (follows_call or units & ended)
                if may_add_live_ins and is_untouched and f"${access.register}" not in _FLAGS:
                    live_ins.append(f"${access.register}")
                else:
                    mended.append(Instruction(f"${access.register} = IMPLICIT_DEF"))
                live |= units
            for access in sorted(accesses, key=lambda each: each.is_def):
                units = self._units(access.register)
                if "killed" in access.flags or "dead" in access.flags:
                    live, ended = live - units, ended | units
                elif access.is_def:
                    live |= units
            if not instruction.is_removed and (mask := self._mask(instruction)) is not None:
                follows_call = True
                results = (e.register for e in accesses if e.is_def and "dead" not in e.flags)
                live = (live - mask).union(*map(self._units, results))
            mended.append(instruction)
        block.instructions = mended
        return live

    def _mask(self, instruction: Instruction) -> frozenset[Hashable] | None:
        """What a call clobbers."""
        for operand in operands_of(instruction.text) if _MASK.search(instruction.text) else ():
            if _MASK.match(operand.text):
                return self._table.clobbered(operand.text) if self._table else frozenset()
        return None
