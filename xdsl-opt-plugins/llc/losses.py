"""What a cut in the pipeline of llc 22 cannot carry, and what becomes of each thing.

llc keeps state for a function that its MIR does not hold, and writes some MIR that it cannot read.
`tests/mir/test_splits.py` and `test_insertions.py` look for more, by comparing cut runs with
straight ones.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...diagnostics import Error, Place
from . import frame_repairs, repairs
from .cuts import Cut
from .documents import Documents
from .gap import Gap


@dataclass(frozen=True)
class Span:
    """The cuts that lose something: those between the pass that learns it and its last user."""

    on: str = ""
    """A regular expression for the architectures."""
    after: str | None = None
    before: str | None = None

    def holds(self, architecture: str, cut: Cut) -> bool:
        return (
            re.match(self.on, architecture) is not None
            and (self.after is None or self.after in cut.done)
            and (self.before is None or self.before in cut.to_come)
        )


@dataclass(frozen=True)
class Restored:
    """It is repaired at the first cut of its span, and the repair survives the later ones."""

    what: str
    span: Span
    repair: Callable[[Gap], None]
    sign: Callable[[str], object] | None = None
    """Picks the functions to repair by their text. Without it, the repair is to the IR."""


@dataclass(frozen=True)
class Avoided:
    """A flag keeps llc from learning it."""

    what: str
    span: Span
    flag: str


@dataclass(frozen=True)
class Refused:
    cause: str
    span: Span
    in_function: str | None = None
    """A pattern that finds it, as the next two are. Its groups fill the gaps in `cause`.

    One that starts with plain text is the quicker by far.
    """
    in_ir: str | None = None
    in_flags: str | None = None


_RISCV, _AARCH64, _X86, _AMDGPU = "riscv", "aarch64|arm64", "x86_64|amd64", "amdgcn"
_PROLOGUE = "prologepilog"
_ANYWHERE = Span()
_EXCEPTIONS = "C++ exceptions are not supported: llc cannot read its landing pads back from MIR"
_CALL_SITES = "call-site entries are instruction offsets, which a pass would shift"


def _has(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern).search


EXTENSIONS = Restored(
    "which arguments and results are extended",
    Span(_RISCV),
    repairs.remove_known_extensions,
    _has(r" ADDIW .*, 0\b"),
)
"""Only where ours would replace LLVM's removal of `sext.w`: an insertion brings no other pass."""

RESTORED = (
    Restored(
        "the layout of local variables",
        Span(after="localstackalloc", before=_PROLOGUE),
        frame_repairs.keep_local_layout,
        frame_repairs.relies_on_plan,
    ),
    Restored(
        "which variables belong next to the stack protector",
        Span(before=_PROLOGUE),
        frame_repairs.keep_arrays_at_protector,
        frame_repairs.is_protected_without_plan,
    ),
    Restored(
        "the probe of a frame that grows at run time",
        Span(_RISCV, after="finalize-isel", before=_PROLOGUE),
        frame_repairs.probe_dynamic_frames,
        _has("type: variable-sized"),
    ),
    Restored(
        "which slot is for emergencies",
        Span(_AMDGPU, after=_PROLOGUE),
        frame_repairs.renumber_emergency_slot,
        _has("scavengeFI:"),
    ),
    Restored(
        "the truth of debug information on the frame",
        Span(f"{_RISCV}|{_AARCH64}", after=_PROLOGUE),
        frame_repairs.forget_variables_in_slots,
        frame_repairs.has_misplaced_variables,
    ),
    Restored(
        "the labels of `asm goto`", _ANYWHERE, repairs.label_asm_goto_targets, _has("INLINEASM_BR")
    ),
    Restored("`nomerge` on calls", _ANYWHERE, repairs.keep_calls_apart, _has("nomerge ")),
    Restored("the order that `mmra` asks for", _ANYWHERE, repairs.drop_relaxations, _has("mmra !")),
    Restored("`.variant_cc`", Span(_RISCV), repairs.mark_vector_conventions),
    Restored("SVE's calling convention", Span(_AARCH64), repairs.name_sve_conventions),
    Restored(
        "the accesses of global wave sync",
        Span(_AMDGPU),
        repairs.drop_wave_sync_resource,
        _has(repairs.WAVE_SYNC.pattern),
    ),
    Restored("the hidden argument for dynamic LDS", Span(_AMDGPU), repairs.declare_dynamic_lds),
    Restored(
        "the padding of user SGPRs", Span(_AMDGPU), repairs.pad_user_sgprs, repairs.lost_padding
    ),
    Restored("the callee-first order of functions", Span(_AMDGPU), repairs.order_definitions),
)

AVOIDED = (
    Avoided("what interprocedural allocation learns", _ANYWHERE, "-enable-ipra=false"),
    Avoided(
        "that arguments are pushed, so that the stack pointer moves",
        Span(_X86, after="x86-cf-opt", before=_PROLOGUE),
        "-no-x86-call-frame-opt",
    ),
    Avoided(
        "the size of a compressed jump table's entries",
        Span(_AARCH64, after="aarch64-jump-tables"),
        "-aarch64-enable-compress-jump-tables=false",
    ),
)

UNNAMED_ALLOCAS = Span(before="stack-coloring")
"""MIR names a slot's `alloca`, without which slots cannot be shared. So the input gets names."""

_LATER = "; a cut after prologepilog keeps it"
REFUSED = (
    Refused(_EXCEPTIONS, _ANYWHERE, r"EH_LABEL <"),
    Refused(_EXCEPTIONS, _ANYWHERE, r"landing-pad[,)]"),
    Refused(
        "an instruction has an unnamed label, which llc cannot read back from MIR",
        _ANYWHERE,
        r"<mcsymbol >(?<=(?:ol|.[A-Z,)]) <mcsymbol >)",
    ),
    Refused(
        "llc cannot write all of this function as MIR",
        _ANYWHERE,
        r"<un(?:serializable .*|known.*flag)>",
    ),
    Refused(
        "the large code model is not supported: llc cannot read its constant pools back from MIR",
        _ANYWHERE,
        r"isTargetSpecific: true",
    ),
    Refused(_CALL_SITES, _ANYWHERE, r"\ncallSites:\s*\n\s+- "),
    Refused(
        "llc cannot read the name of the block '{}' back from MIR",
        _ANYWHERE,
        r"\n  bb\.\d+\.([\w.$-]*(?! \(|:\n)[^\w.$\n-].*?)(?: \(.*\))?:\n",
    ),
    Refused(
        "the function {} needs a name, by which llc can find it from MIR",
        _ANYWHERE,
        in_ir=r"\n  define [^@\n]*(@\d+)\(",
    ),
    Refused(
        "Windows is not supported: MIR loses much of its frames and of their unwind information",
        _ANYWHERE,
        in_ir=r'\n  target triple = ".*(?:windows|uefi)',
    ),
    Refused(
        "GlobalISel has given up on this function; a cut after finalize-isel has its code",
        Span(before="finalize-isel"),
        r"failedISel: +true",
    ),
    Refused(
        "MIR loses where the variable arguments are; a cut after instruction-select keeps it",
        _ANYWHERE,
        r" G_VASTART ",
    ),
    Refused(
        "MIR loses how much of the stack a function with {} gives back",
        Span(f"{_X86}|{_AARCH64}", before="kcfi"),
        in_ir=r"\n  define [^@\n]*?\b((?:swift)?tailcc) ",
        in_flags=r"(-tailcallopt)(?!=(?:0|false))",
    ),
    Refused(
        "MIR loses a part of the frame of a function with {}" + _LATER,
        Span(f"{_X86}|{_AARCH64}", before=_PROLOGUE),
        in_ir=r"\n  define .*?\b(swiftasync|cxx_fast_tlscc|win64cc(?=.*\.\.\.\)))",
    ),
    Refused(
        "MIR loses what {} asks of the frame" + _LATER,
        Span(_X86, before=_PROLOGUE),
        r" ((?:RD|WR)FLAGS64|PLEA64r|DYN_ALLOCA_64|EH_SjLj_Setup|CALL64(?=.*csr_noregs))",
    ),
    Refused(
        "MIR loses which registers a call of a preserve_none function takes from the frame"
        + _LATER,
        Span(_X86, before=_PROLOGUE),
        r"type: variable-sized[\s\S]*csr_64_noneregs",
    ),
    Refused(
        "MIR loses which functions use the red zone, which outlining would overwrite",
        Span(_X86, after=_PROLOGUE, before="machine-outliner"),
        in_flags=r"-enable-machine-outliner(?!=never)",
    ),
    Refused(
        "MIR loses what {} asks of the frame" + _LATER,
        Span(_AARCH64, before=_PROLOGUE),
        r" (MSRpstatePseudo|InitTPIDR2Obj|RequiresZASavePseudo|AllocateSMESaveBuffer)",
    ),
    Refused(
        "MIR loses the tagged slots of memtag; a cut after aarch64-expand-pseudo keeps them",
        Span(_AARCH64),
        r" IRGstack ",
    ),
    Refused(
        "named barriers are not supported: MIR loses their count",
        Span(_AMDGPU),
        in_ir=r'\n  [@%].*target\("amdgcn\.named\.barrier"',
    ),
)
# Restored elsewhere:
# - The counts of spills in a kernel's metadata: `spill_counts`, in llc's output.
# - A wave of 32's `$vcc_lo`, labels in CFI, and a slot that debug variables share: the MIR writer.
# Left out, since the output is still true without it:
# - The places of debug variables in AMDGPU's registers at -O2, and of all but the first variable in
#   a shared slot. A debugger calls them optimised out.
# - The lanes in use for callee-saved SGPRs. The prologue takes another VGPR for its own.
# - When spill slots are live. After a cut before `stack-slot-coloring`, none are shared.
# - The most padding that a loop's alignment may take, and hints to Apple's linker.

REFUSED_FLAGS = {
    **dict.fromkeys(("emit-call-site-info", "call-graph-section"), _CALL_SITES),
    "enable-ipra": "MIR does not carry what interprocedural allocation learns",
    **dict.fromkeys(
        ("stop-before", "stop-after", "run-pass", "passes"),
        "lowerdeck llc cuts the pipeline itself; pipe MIR through `lowerdeck opt` instead",
    ),
    "enable-new-pm": "the new pass manager cannot resume from MIR",
    "split-dwarf-output": "it is a second output file",
    "pass-remarks-output": "the second run of llc would replace the remarks of the first",
}


def check_survives(documents: Documents, cut: Cut, flags: Sequence[str], file: str) -> None:
    """Refuse MIR from which llc would not resume, or would resume with wrong code."""
    for loss in REFUSED:
        if not loss.span.holds(documents.architecture, cut):
            continue
        for sign, text in ((loss.in_ir, documents.head), (loss.in_flags, " ".join(flags))):
            if sign and (found := re.search(sign, text)):
                raise Error(loss.cause.format(*found.groups()), Place(file))
        for function in documents.functions if loss.in_function else ():
            if found := re.search(loss.in_function or "", function.text):
                cause = loss.cause.format(*found.groups())
                raise Error(f'{cause} (in "{function.name}")', Place(file))
