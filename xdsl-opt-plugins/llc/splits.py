"""Where llc's pipeline is cut for each target. `losses` lists what a cut cannot carry."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ...diagnostics import Error

_NO_IPRA = "-enable-ipra=false"
"""MIR does not carry what interprocedural allocation learns of callees."""
_WHOLE_VGPRS = "-mattr=-real-true16"
"""We allocate no halves of VGPRs, so a 16-bit value takes a whole one on gfx11 too."""


@dataclass(frozen=True)
class Split:
    stop_before: str
    passes: str
    """Ours, which run in the gap."""
    resume: Sequence[str]
    both_sides: Sequence[str] = (_NO_IPRA,)
    """Flags for both runs of llc. The user's come later, and so override them."""
    way_out: str | None = None
    """What a user can do when our passes refuse a function."""
    switches: Mapping[str, str] = field(default_factory=dict[str, str])
    """For a pass of ours: the flag that turns LLVM's off, when the pipeline holds ours."""


NO_SEXTW_REMOVAL = "-riscv-disable-sextw-removal"
_SEXTW = "riscv-opt-w-instrs"
_RESERVE = "amdgpu-reserve-wwm-regs"

# LLVM's pass still runs, for its other work: it drops `W` suffixes that nothing needs.
SEXTW_REMOVAL = Split(
    _SEXTW,
    "sextw-removal",
    (f"-start-before={_SEXTW}",),
    switches={"sextw-removal": NO_SEXTW_REMOVAL},
)
RESERVE_WWM_REGS = Split(_RESERVE, _RESERVE, (f"-start-after={_RESERVE}",))


def _wwm_regalloc(level: str) -> Split:
    """At -O0 llc's allocator rewrites as it goes, so there is no rewriter to resume after."""
    resume = (
        "-start-before=si-fix-vgpr-copies" if level == "0" else "-start-after=virtregrewriter,2"
    )
    return Split(
        "si-lower-sgpr-spills",
        "amdgpu-wwm-regalloc",
        (resume,),
        both_sides=(_NO_IPRA, _WHOLE_VGPRS),
        way_out="--reserve-only keeps LLVM's allocators",
    )


def split_for(architecture: str, level: str, reserve_only: bool = False) -> Split | None:
    """None where llc runs none of the passes that we replace."""
    if architecture in ("riscv64", "riscv64be"):
        return None if level == "0" else SEXTW_REMOVAL
    if architecture == "amdgcn":
        return RESERVE_WWM_REGS if reserve_only else _wwm_regalloc(level)
    raise Error(f"lowerdeck llc has passes for riscv64 and amdgcn, not for {architecture}")
