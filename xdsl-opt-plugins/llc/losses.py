"""What a split run of llc 22 cannot carry, and what becomes of each thing.

llc keeps state for a function that its MIR does not hold, and writes some MIR that it cannot read.
`tests/mir/test_splits.py` looks for more, by comparing split runs with straight ones.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass

from ...diagnostics import Error, Place
from . import repairs


@dataclass(frozen=True)
class Restored:
    what: str
    repair: Callable[[repairs.Gap], None]


@dataclass(frozen=True)
class Refused:
    cause: str
    sign: str
    """A pattern that finds it in the MIR. Its groups fill the gaps in `cause`."""


_CALL_SITES = "call-site entries are instruction offsets, which a pass would shift"

LOSSES = (
    Restored("which arguments and results are extended", repairs.remove_known_extensions),
    Restored("the layout of local variables", repairs.keep_local_layout),
    Restored("the probe of a frame that grows at run time", repairs.probe_dynamic_frames),
    Restored("the labels of `asm goto`", repairs.label_asm_goto_targets),
    Restored("`nomerge` on calls", repairs.keep_calls_apart),
    Restored("the order that a fence with `mmra` asks for", repairs.drop_relaxations),
    Restored("`.variant_cc`", repairs.mark_vector_conventions),
    Restored("the hidden argument for dynamic LDS", repairs.declare_dynamic_lds),
    Restored("the callee-first order of functions", repairs.order_definitions),
    Refused(
        "C++ exceptions are not supported: llc cannot read its landing pads back from MIR",
        r"^\s+EH_LABEL |\blanding-pad[,)]",
    ),
    Refused(
        "an instruction has an unnamed label, which llc cannot read back from MIR", r"<mcsymbol >"
    ),
    Refused(
        "the large code model is not supported: llc cannot read its constant pools back from MIR",
        r"^\s+isTargetSpecific: true",
    ),
    Refused(_CALL_SITES, r"^callSites:\s*\n\s+- "),
    Refused(
        "global wave sync is not supported: llc cannot read its resource back from MIR",
        r'custom "GWSResource"',
    ),
    Refused(
        "named barriers are not supported: MIR loses their count",
        r'^  [@%].*target\("amdgcn\.named\.barrier"',
    ),
    Refused(
        "{} is not supported: MIR loses its padding of user SGPRs, which would give wrong code",
        r'^  attributes .*(?:"target-cpu"="|\+)'
        r"(gfx1100|gfx1102|gfx11-generic|user-sgpr-init16-bug)",
    ),
    Refused(
        "the function {} needs a name, by which llc can find it from MIR",
        r"^  define [^@\n]*(@\d+)\(",
    ),
    Refused(
        "llc cannot read the name of the block '{}' back from MIR",
        r"^  bb\.\d+\.([\w.$-]*(?! \(|:$)[^\w.$\n-].*?)(?: \(.*\))?:$",
    ),
)
# Restored elsewhere:
# - The counts of spills in a kernel's metadata: `spill_counts`, in llc's output.
# - A wave of 32's `$vcc_lo`, and a slot that debug variables share: the MIR writer.
# Left out, since the output is still true without it:
# - What interprocedural allocation learns. It is off on both sides, so calls keep to the ABI.
# - The places of debug variables in AMDGPU's registers at -O2, and of all but the first variable in
#   a shared slot. A debugger calls them optimised out.
# - The lanes in use for callee-saved SGPRs. The prologue takes another VGPR for its own.

REFUSED_FLAGS = {
    **dict.fromkeys(("emit-call-site-info", "call-graph-section"), _CALL_SITES),
    "enable-ipra": "MIR does not carry what interprocedural allocation learns",
    **dict.fromkeys(
        ("stop-before", "stop-after", "start-before", "start-after", "run-pass", "passes"),
        "lowerdeck llc cuts the pipeline itself; pipe MIR through `lowerdeck opt` instead",
    ),
    "enable-new-pm": "the new pass manager cannot resume from MIR",
    "split-dwarf-output": "it is a second output file",
    "pass-remarks-output": "the second run of llc would replace the remarks of the first",
}

_NAME = re.compile(r"name: +(\S.*)")


def check_survives(mir: str, file: str) -> None:
    """Refuse MIR from which llc would not resume, or would resume with wrong code."""
    for document in mir.split("\n---\n"):
        for loss in LOSSES:
            if isinstance(loss, Refused) and (found := re.search(loss.sign, document, re.M)):
                name = _NAME.match(document)
                where = f' (in "{name[1]}")' if name else ""
                raise Error(loss.cause.format(*found.groups()) + where, Place(file))


def restore(gap: repairs.Gap) -> None:
    for loss in LOSSES:
        if isinstance(loss, Restored):
            loss.repair(gap)
