"""The AMDGPU instructions of which LLVM's tables say too little: those that end a block, and the
moves of one lane. `described` has the others.

See https://llvm.org/docs/AMDGPUUsage.html
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from .. import mach
from ..mach import Entry, Field, Flow, Instr, Opcode, Reg, Value, define, implicit
from ..mach.instruction import NamedField
from .families import SALU, VALU, Instruction
from .registers import is_in_bank

INSTRUCTIONS: list[type[Instr]] = []


@dataclass(frozen=True, eq=False)
class GCNOpcode(Opcode):
    operand_names: tuple[str, ...] = ()

    @cached_property
    def positions(self) -> Mapping[str, int]:
        return {**super().positions, **{name: n for n, name in enumerate(self.operand_names)}}

    def accepts(self, kind: str, entry: Entry) -> bool:
        if isinstance(entry, int):
            return kind == "imm" or (kind == "lane" and 0 <= entry < 64)
        if isinstance(entry, Reg) and isinstance(entry.name, str):
            return kind != "imm" and is_in_bank(entry.name, "vgpr") == (kind == "vgpr")
        return kind != "imm" and isinstance(entry, Reg | Value)


class _LaneMove(VALU):
    vdst = NamedField[Field]()
    sdst = NamedField[Field]()
    src0 = NamedField[Field]()
    src1 = NamedField[Field]()
    vdst_in = NamedField[Field]()


class _End(SALU):
    simm16 = NamedField[Field]()


def _row(
    name: str, signature: str, summary: str, base: type[Instruction], **columns: Any
) -> type[Instr]:
    columns.setdefault("mir_name", name.upper())
    INSTRUCTIONS.append(define(GCNOpcode(f"gcn.{name}", signature, summary, **columns), base))
    return INSTRUCTIONS[-1]


def _branch(name: str, tested: str, summary: str) -> type[Instr]:
    class Branch(SALU):
        def __init__(self, *fields: Field, **parts: Any) -> None:
            super().__init__(*(fields or [implicit(tested)]), **parts)

    return _row(name, "", summary, Branch, flow=Flow.BRANCH)


SPILL_LANE = _row(
    "spill_lane",
    "vgpr = sgpr, lane, vgpr",
    "Parks an SGPR in one lane of a VGPR, whatever `EXEC` says. The other lanes stay.",
    _LaneMove,
    ties={3: 0},
    mir_name="SI_SPILL_S32_TO_VGPR",
    operand_names=("vdst", "src0", "src1", "vdst_in"),
)
RESTORE_LANE = _row(
    "restore_lane",
    "sgpr = vgpr, lane",
    "Reads one lane of a VGPR into an SGPR, whatever `EXEC` says.",
    _LaneMove,
    mir_name="SI_RESTORE_S32_FROM_VGPR",
    operand_names=("sdst", "src0", "src1"),
)

S_CBRANCH_SCC0 = _branch("s_cbranch_scc0", "scc", "Branches if `SCC` is clear.")
S_CBRANCH_SCC1 = _branch("s_cbranch_scc1", "scc", "Branches if `SCC` is set.")
S_CBRANCH_VCCZ = _branch("s_cbranch_vccz", "vcc", "Branches if `VCC` is zero.")
S_CBRANCH_VCCNZ = _branch("s_cbranch_vccnz", "vcc", "Branches unless `VCC` is zero.")
S_CBRANCH_EXECZ = _branch("s_cbranch_execz", "exec", "Branches if no lane is active.")
S_CBRANCH_EXECNZ = _branch("s_cbranch_execnz", "exec", "Branches if a lane is active.")
S_ENDPGM = _row(
    "s_endpgm", "imm", "Ends the wavefront.", _End, flow=Flow.EXIT, operand_names=("simm16",)
)

MODELLED = {each.opcode.mir_name: each for each in (mach.COPY, mach.IMPLICIT_DEF, *INSTRUCTIONS)}
