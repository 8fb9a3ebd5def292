"""The AMDGPU instructions that passes reason about. Any other is a `mach.generic`.

See https://llvm.org/docs/AMDGPUUsage.html
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ..mach import Entry, Flow, Instr, Opcode, Reg, Value, define
from .registers import is_in_bank

INSTRUCTIONS: list[type[Instr]] = []


@dataclass(frozen=True, eq=False)
class GCNOpcode(Opcode):
    def accepts(self, kind: str, entry: Entry) -> bool:
        if isinstance(entry, int):
            return kind == "imm" or (kind == "lane" and 0 <= entry < 64)
        if isinstance(entry, Reg) and isinstance(entry.name, str):
            return kind != "imm" and is_in_bank(entry.name, "vgpr") == (kind == "vgpr")
        return kind != "imm" and isinstance(entry, Reg | Value)


def row(name: str, signature: str, summary: str, **columns: Any) -> type[Instr]:
    columns.setdefault("mir_name", name.upper())
    INSTRUCTIONS.append(define(GCNOpcode(f"gcn.{name}", signature, summary, **columns)))
    return INSTRUCTIONS[-1]


SPILL_LANE = row(
    "spill_lane",
    "vgpr = sgpr, lane, vgpr",
    "Parks an SGPR in one lane of a VGPR, whatever `EXEC` says. The other lanes stay.",
    ties={3: 0},
    mir_name="SI_SPILL_S32_TO_VGPR",
)
RESTORE_LANE = row(
    "restore_lane",
    "sgpr = vgpr, lane",
    "Reads one lane of a VGPR into an SGPR, whatever `EXEC` says.",
    mir_name="SI_RESTORE_S32_FROM_VGPR",
)

S_CBRANCH_SCC0 = row("s_cbranch_scc0", "", "Branches if `SCC` is clear.", flow=Flow.BRANCH)
S_CBRANCH_SCC1 = row("s_cbranch_scc1", "", "Branches if `SCC` is set.", flow=Flow.BRANCH)
S_CBRANCH_VCCZ = row("s_cbranch_vccz", "", "Branches if `VCC` is zero.", flow=Flow.BRANCH)
S_CBRANCH_VCCNZ = row("s_cbranch_vccnz", "", "Branches unless `VCC` is zero.", flow=Flow.BRANCH)
S_CBRANCH_EXECZ = row("s_cbranch_execz", "", "Branches if no lane is active.", flow=Flow.BRANCH)
S_CBRANCH_EXECNZ = row("s_cbranch_execnz", "", "Branches if a lane is active.", flow=Flow.BRANCH)
S_ENDPGM = row("s_endpgm", "imm", "Ends the wavefront.", flow=Flow.EXIT)
