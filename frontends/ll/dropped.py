"""What LLVM IR can say that the reader leaves out, each with the reason why that is safe.

Anything else is kept or refused; see `checks.py`. `linkage.py` and `symbols.py` have the same
lists for what concerns the linker. A string attribute is listed with its quotes, and with its value
if only that value may be dropped. A name that ends in `*` stands for all that start so.
"""

_PROMISE = "it is a promise, and code that is right without it is right with it"
_HINT = "it steers optimisation or layout, which the program cannot observe"
_LICENCE = "it allows inexact arithmetic, and ours stays exact"
_DEBUG = "it is for debuggers and profilers, which get only line tables, from `debug_info.py`"
_UNWIND = "it is for tools that walk the stack, which our unwind tables serve"
_OPT_OUT = "it switches off or tunes checks, and the program does the same with ours"
_OFF = "with this value it asks for nothing"
_OWN_CPU = "our instructions run on every CPU of the architecture"
_WHOLE_PROGRAM = "only link-time and profile-guided optimisation read it"
_RECORD = "it records how the file was made"


def _because(*groups: tuple[str, str]) -> dict[str, str]:
    """Each group is a reason, and names with commas between them."""
    return {name.strip(): reason for reason, names in groups for name in names.split(",")}


VALUE_ATTRIBUTES = _because(
    (
        _PROMISE,
        """align, allocalign, allocptr, captures, dead_on_return, dead_on_unwind, dereferenceable,
        dereferenceable_or_null, immarg, initializes, noalias, nocapture, nofpclass, nofree,
        nonnull, noundef, range, readnone, readonly, returned, writable, writeonly""",
    ),
    ("it says that the high bits are undefined, which is the default", "noext"),
)
"""Of parameters, arguments and results. With `byval` or `sret`, `align` is kept."""

FUNCTION_ATTRIBUTES = _because(
    (
        _PROMISE,
        """allockind, allocsize, "alloc-family", "alloc-variant-zeroed", argmemonly,
        inaccessiblememonly, inaccessiblemem_or_argmemonly, memory, "modular-format", mustprogress,
        nocallback, nocreateundeforpoison, nodivergencesource, nofree, norecurse, noreturn, nosync,
        readnone, readonly, speculatable, vscale_range, willreturn, writeonly""",
    ),
    (
        _HINT,
        """nomerge, nonlazybind, nooutline, optdebug, optforfuzzing,
        "function-inline-*", "min-legal-vector-width", "prefer-vector-width", "tune-cpu",
        "vector-function-abi-variant", "_ZGV*", "nooutline" """,
    ),
    (
        _LICENCE,
        """"approx-func-fp-math", "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math",
        "no-signed-zeros-fp-math", "no-trapping-math", "reciprocal-estimates", "unsafe-fp-math",
        "correctly-rounded-divide-sqrt-fp-math" """,
    ),
    (
        _OPT_OUT,
        """disable_sanitizer_instrumentation, nocf_check, noprofile, nosanitize_bounds,
        nosanitize_coverage, skipprofile, "no-stack-arg-probe",
        "stack-protector-buffer-size", "sanitize_thread_no_checking_at_run_time",
        "sign-return-address-key", "cfi-canonical-jump-table" """,
    ),
    (
        _OFF,
        """"branch-protection-pauth-lr"="false", "patchable-function-entry"="0",
        "patchable-function-prefix"="0", "use-soft-float"="false",
        "zero-call-used-regs"="skip", "function-instrument"="xray-never" """,
    ),
    (_DEBUG, '"no-inline-line-tables"'),
    ("every function gets an unwind table that is exact at each instruction", "uwtable"),
    (_UNWIND, '"no-frame-pointer-elim*"'),
    (_WHOLE_PROGRAM, '"profile-sample-accurate", "use-sample-profile", "sample-profile-*"'),
    (_OWN_CPU, '"target-cpu"'),
    ("it only allows a call to be taken for one of the C library", "builtin"),
    (
        "it says how the platform has set the CPU, and llc makes the same code for each value",
        '"denormal-fp-math", "denormal-fp-math-f32"',
    ),
    (
        "only a GPU's barriers or instructions in assembly could tell two copies apart",
        "noduplicate",
    ),
    ("it only asks for a message", '"dontcall-error", "dontcall-warn", "warn-stack-size"'),
    ("no pass takes an access for proof that its address is not null", "null_pointer_is_valid"),
    ("we keep nothing below the stack pointer", "noredzone"),
    ("a CPU's threads do not run in step", "convergent"),
)
"""Of functions and calls."""

INSTRUCTION_FLAGS = _because(
    (_PROMISE, "disjoint, nneg, nusw, samesign, nnan, ninf"),
    (_LICENCE, "afn, arcp, contract, fast, nsz, reassoc"),
)
"""Float arithmetic, comparisons and intrinsics keep those that they can use. `tail`, `notail` and
`inrange` are dropped too: two hints and a promise."""

ATTACHMENTS = _because(
    (
        _PROMISE,
        """alias.scope, align, callback, callees, captures, dereferenceable,
        dereferenceable_or_null, invariant.group, invariant.load, llvm.access.group,
        llvm.mem.parallel_loop_access, noalias, noalias.addrspace, nofree, nonnull, noundef, range,
        tbaa, tbaa.struct, coro.outside.frame""",
    ),
    (_HINT, "irr_loop, make.implicit, nontemporal, prof, section_prefix, unpredictable"),
    (_LICENCE, "fpmath, atomic.ignore.denormal.mode"),
    (_DEBUG, "dbg, DIAssignID, annotation, heapallocsite, srcloc"),
    (_OPT_OUT, "nosanitize, alloc_token, stack-protector"),
    ("it has no effect on ELF", "implicit.ref"),
    (_WHOLE_PROGRAM, "callee_type, callsite, memprof, PGOFuncName, type, vcall_visibility"),
    ("it only allows atomics to be weaker", "mmra"),
)
"""Metadata on instructions and functions."""

NAMED_METADATA = _because(
    (_DEBUG, "llvm.dbg.cu, llvm.debugify"),
    (_RECORD, "llvm.ident, llvm.commandline"),
    (_PROMISE, "llvm.errno.tbaa"),
    (_WHOLE_PROGRAM, "llvm.pseudo_probe_desc"),
    ("GNU ld takes no notice of it, and reports what is missing", "llvm.dependent-libraries"),
)
"""Any other may be dropped if it is empty."""

MODULE_FLAGS = _because(
    (
        _DEBUG,
        "CodeView, Debug Info Version, debug-info-assignment-tracking, Dwarf Version, DWARF64",
    ),
    (_UNWIND, "frame-pointer, uwtable"),
    (_RECORD, "min_enum_size, openmp, SDK Version, wchar_size"),
    (_HINT, "direct-access-external-data, RtLibUseGOT, SkipRaxSetup, SmallDataLimit"),
    ("each function has the attribute of this name", "probe-stack, stack-probe-size"),
    (_OWN_CPU, "riscv-isa"),
    (
        _WHOLE_PROGRAM,
        """CG Profile, EnableSplitLTOUnit, ProfileSummary, ThinLTO, UnifiedLTO,
        Virtual Function Elim""",
    ),
    ("the linker reports a symbol that our code cannot reach", "Code Model, Large Data Threshold"),
)
"""Any other may be dropped if it is zero, which means off."""

DATA_LAYOUT = _because(
    (_HINT, "n"),
    ("vectors are refused", "v"),
    ("no pass knows the low bits of a function's address", "F"),
)
"""By the letter that starts a specification."""

INTRINSICS = _because(
    (_PROMISE, "assume, experimental.noalias.scope.decl, lifetime.start, lifetime.end"),
    (_PROMISE, "invariant.end"),
    (_HINT, "prefetch"),
    ("only analysis tools read it", "var.annotation"),
    ("it only slows a loop that waits", "riscv.pause, x86.sse2.pause"),
    (_DEBUG, "dbg.*, fake.use"),
    ("it does nothing on our CPUs", "donothing, va_end"),
)
"""Without `llvm.` and the types. Their operand bundles go with them."""
