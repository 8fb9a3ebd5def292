"""Where llc's pipeline is cut for each target, and what such a cut cannot carry."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..diagnostics import Error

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


_SEXTW = "riscv-opt-w-instrs"
_RESERVE = "amdgpu-reserve-wwm-regs"

# LLVM's pass still runs, for its other work: it drops `W` suffixes that nothing needs.
SEXTW_REMOVAL = Split(
    _SEXTW, "sextw-removal", (f"-start-before={_SEXTW}", "-riscv-disable-sextw-removal")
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


REFUSED_FLAGS = {
    "emit-call-site-info": "call-site entries are instruction offsets, which a pass would shift",
    "enable-ipra": "MIR does not carry what interprocedural allocation learns",
    **dict.fromkeys(
        ("stop-before", "stop-after", "start-before", "start-after", "run-pass", "passes"),
        "lowerdeck llc cuts the pipeline itself; pipe MIR through `lowerdeck opt` instead",
    ),
    "enable-new-pm": "the new pass manager cannot resume from MIR",
    "split-dwarf-output": "it is a second output file",
}

_PADS_USER_SGPRS = ("gfx1100", "gfx1102", "gfx11-generic")
_LOST = {
    r"^\s+EH_LABEL |\blanding-pad[,)]": (
        "C++ exceptions are not supported: llc cannot read its landing pads back from MIR"
    ),
    r"<mcsymbol >": "an instruction has an unnamed label, which llc cannot read back from MIR",
    r"^\s+isTargetSpecific: true": (
        "the large code model is not supported: llc cannot read its constant pools back from MIR"
    ),
    r"^callSites:\s*\n\s+- ": REFUSED_FLAGS["emit-call-site-info"],
}


def check_survives(mir: str, cpu: str | None) -> None:
    """Refuse MIR from which llc would not resume, or would resume with wrong code."""
    cpus = [cpu, *re.findall(r'"target-cpu"="([^"]*)"', mir)]
    if unsafe := next((each for each in cpus if each in _PADS_USER_SGPRS), None):
        raise Error(
            f"{unsafe} is not supported: MIR loses its padding of user SGPRs, "
            "which would give wrong code"
        )
    functions = mir.partition("\n...\n")[2]
    for sign, cause in _LOST.items():
        if re.search(sign, functions, re.M):
            raise Error(cause)


_DEFINITION = re.compile(r'^define [^@\n]*@(?:"([^"]*)"|([\w.$-]+))\(.*?^\}\n', re.M | re.S)


def in_order(embedded_ir: str, names: Sequence[str]) -> str:
    """Put the definitions in the order of the MIR documents: on AMDGPU, callees first."""
    rank = {name: n for n, name in enumerate(names)}
    definitions = list(_DEFINITION.finditer(embedded_ir))
    if any((match[2] or "").isdigit() for match in definitions):
        return embedded_ir  # Unnamed functions are numbered by their position.
    ordered = iter(sorted(definitions, key=lambda match: rank.get(match[1] or match[2], -1)))
    return _DEFINITION.sub(lambda _: next(ordered)[0], embedded_ir)
