"""The `-f` flags of a build. Each works, cannot matter, or is refused by name.

clang is only our front end. It would accept a flag that acts in its optimiser or its back end, and
nothing would come of it, so a flag is passed on only if it is known to do its work before those.

The tables hold shell patterns for what follows `-f` or `-fno-`.
"""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..diagnostics import Error

_ONLY_FOR_C = """
    sanitize* trapv trapv-handler* trivial-auto-var-init* visibility=*
    stack-protector* stack-clash-protection cf-protection* omit-frame-pointer
"""
"""These ask for something of every function or symbol, which only clang can put in."""
HARDENING_MACHINE_FLAGS = (
    "-mbranch-protection=",
    "-momit-leaf-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
)
"""The starts of the `-m` flags that act through the IR that clang writes."""

_DEFAULTS = ("-fvisibility=default", "-fcf-protection=none", "-fomit-frame-pointer")

_PASSED_ON = {
    "our own passes honour it": """
        PIC pic PIE pie semantic-interposition function-sections data-sections
        unwind-tables asynchronous-unwind-tables strict-aliasing pointer-tbaa struct-path-tbaa
    """,
    "it chooses the language": """
        asm blocks borland-extensions char8_t declspec defer-ts digraphs dollars-in-identifiers
        double-square-bracket-attributes enable-matrix fixed-point force-enable-int128 freestanding
        gnu-inline-asm gnu-keywords gnu89-inline gnuc-version=* heinous-gnu-extensions hosted
        knr-functions lax-vector-conversions* ms-anonymous-structs ms-compatibility* ms-define-stdc
        ms-extensions ms-volatile msc-version=* named-loops openmp* pascal-strings permissive
        raw-string-literals trigraphs
    """,
    "it chooses the dialect of C++, or gives C its landing pads": """
        access-control aligned-allocation check-new cxx-exceptions elide-constructors exceptions
        operator-names rtti sized-deallocation template-* threadsafe-statics
    """,
    "it acts on the text": """
        bracket-depth=* constexpr-* define-target-os-macros exec-charset=* extended-identifiers
        file-prefix-map=* file-reproducible implicit-module* input-charset=* macro-prefix-map=*
        module* plugin=* plugin-arg-*
    """,
    "it shapes types or calls": """
        aapcs-bitfield-* clang-abi-compat=* extend-arguments=* fine-grained-bitfield-accesses
        max-type-align* pack-struct* pcc-struct-return randomize-layout-* reg-struct-return
        short-enums short-wchar signed-bitfields signed-char strict-flex-arrays* unsigned-bitfields
        unsigned-char writable-strings
    """,
    "it changes the IR, whose reader keeps that or refuses it": """
        align-functions* builtin builtin-* common complex-arithmetic=* cx-* denormal-fp-math=*
        delete-null-pointer-checks discard-value-names emit-all-decls excess-precision=*
        finite-loops fp-* inline inline-functions inline-hint-functions jump-tables
        keep-static-consts keep-persistent-storage-variables math-errno merge-all-constants
        optimize-sibling-calls protect-parens
        register-global-dtors-with-atexit rounding-math strict-enums strict-float-cast-overflow
        strict-overflow strict-return trapping-math unique-internal-linkage-names use-cxa-atexit
        tls-model=* visibility* wrapv wrapv-pointer
    """,
    "it permits inexact arithmetic, and sets macros that say so": """
        approx-func associative-math fast-math finite-math-only honor-infinities honor-nans
        reciprocal-math signed-zeros unsafe-math-optimizations
    """,
    "it changes the paths in debug information": """
        debug-compilation-dir=* debug-prefix-map=* file-compilation-dir=*
    """,
    "it shapes clang's messages": """
        ansi-escape-codes caret-diagnostics* color-diagnostics comment-block-commands=* crash-*
        diagnostics-* elide-type error-limit=* macro-backtrace-limit=* max-errors=* max-tokens=*
        message-length=* parse-all-comments show-* spell-checking* tabstop=* time-report*
    """,
}

_CANNOT_MATTER = {
    "it tunes an optimiser, and the program does the same either way": """
        align-jumps* align-labels* align-loops* caller-saves defer-pop expensive-optimizations
        fat-lto-objects gcse* global-isel inline-limit* inline-max-stacksize=* ipa-* ivopts
        loop-interchange lto* merge-constants modulo-sched*
        peel-loops prefetch-loop-arrays rename-registers reorder-blocks schedule-insns*
        slp-vectorize split-lto-unit split-machine-functions strength-reduce tracer tree-*
        unified-lto unit-at-a-time unroll-* unswitch-loops use-linker-plugin veclib=* vectorize web
    """,
    "it makes a promise that we have no use for": "strict-vtable-pointers",
    "our debug information is line tables alone": """
        debug-* dwarf* eliminate-unused-debug-* split-dwarf-inlining
        standalone-debug var-tracking*
    """,
    "it changes how an object is written, and not what it does": """
        addrsig binutils-version=* direct-access-external-data ident integrated-* plt
        preserve-as-comments random-seed=* unique-section-names use-init-array verbose-asm
    """,
}

_PASSES = {
    "unroll-loops": ("ssa-unroll", "ssa-unroll-fully"),
    "unswitch-loops": ("ssa-unswitch",),
    "loop-interchange": ("ssa-interchange",),
    "tree-loop-distribute-patterns": ("ext-loop-idioms",),
}
_VECTOR_PASSES = {
    "vectorize tree-vectorize tree-loop-vectorize": ("ext-vectorize",),
    "slp-vectorize tree-slp-vectorize": ("ext-slp",),
}
"""Those that `-fno-` leaves out."""

_FRONT_END_CHECKS = """
    undefined undefined-trap integer nullability* implicit-* alignment array-bounds bool builtin
    enum float-cast-overflow float-divide-by-zero integer-divide-by-zero nonnull-attribute
    null pointer-overflow return returns-nonnull-attribute shift* unreachable
    signed-integer-overflow unsigned-* vla-bound
"""
"""The sanitizers that clang writes out as plain IR. The others are passes of LLVM."""


class _Missing(NamedTuple):
    """Something that we cannot do. These patterns are for whole flags."""

    what: str
    on: str
    off: str = ""


_MISSING = (
    _Missing("probes for Ada's checks", "-fstack-check*", "-fno-stack-check"),
    _Missing("split stacks", "-fsplit-stack", "-fno-split-stack"),
    _Missing("cleared registers", "-fzero-call-used-regs=*", "-fzero-call-used-regs=skip"),
    _Missing("reserved registers", "-ffixed-*[0-9] -fcall-saved-*"),
    _Missing("profiles", "-fprofile-* -fcs-profile-* -fauto-profile*", "-fno-*profile*"),
    _Missing("coverage", "-ftest-coverage -fcoverage-*", "-fno-*coverage*"),
    _Missing("coverage", "-fsanitize-coverage*", "-fno-sanitize-coverage*"),
    _Missing("hooks in functions", "-finstrument-function*", "-fno-instrument-functions"),
    _Missing("hooks in functions", "-fxray-* -fpatchable-function-entry=*", "-fno-xray-*"),
    _Missing("emulated thread-local storage", "-femulated-tls", "-fno-emulated-tls"),
    _Missing("zeros in .data", "-fno-zero-initialized-in-bss", "-fzero-initialized-in-bss"),
)


def front_end_features(flags: Sequence[str]) -> list[str]:
    """Those of these `-f` flags that clang must see. Raises for one that would not work."""
    for missing in _MISSING:
        stated = [flag for flag in flags if matches(flag, f"{missing.on} {missing.off}")]
        if stated and not matches(stated[-1], missing.off):
            raise Error(f"{stated[-1]} is not supported: our back ends lack {missing.what}")
        flags = [flag for flag in flags if flag not in stated]
    for name in _listed(flags, "sanitize"):
        if not matches(name, _FRONT_END_CHECKS):
            raise Error(f"-fsanitize={name} is not supported: it needs LLVM's own passes")
    passed_on = [flag for flag in flags if _is_among(flag, _ONLY_FOR_C, *_PASSED_ON.values())]
    for flag in flags:
        if flag not in passed_on and not _is_among(flag, *_CANNOT_MATTER.values()):
            raise Error(f"{flag} is not supported: it is not known to act in clang's front end")
    # This check of `undefined` needs a signature before each function, which we do not write.
    return [*passed_on, "-fno-sanitize=function"] if _listed(flags, "sanitize") else passed_on


def check_without_c(flags: Sequence[str]) -> None:
    """Refuse a flag that could have no effect on a build that has no C file."""
    for flag in flags:
        is_default = flag in _DEFAULTS or (flag.startswith("-fno-") and "frame-pointer" not in flag)
        is_for_c = flag.startswith("-f") and _is_among(flag, _ONLY_FOR_C)
        if (is_for_c and not is_default) or flag.startswith(HARDENING_MACHINE_FLAGS):
            raise Error(f"{flag} acts only on C files, and there is none")


def unwanted_passes(flags: Sequence[str], cpu: str) -> list[str]:
    """The passes of this CPU's optimiser that the flags switch off."""
    names = _switched_off(flags, _PASSES)
    if vector_names := _switched_off(flags, _VECTOR_PASSES):
        from ..transforms.ssa.pipeline import TUNINGS

        names += vector_names if TUNINGS[cpu].vectors else []
    return names


def _switched_off(flags: Sequence[str], passes: Mapping[str, Sequence[str]]) -> list[str]:
    found: list[str] = []
    for features, names in passes.items():
        stated = [flag for flag in flags if _is_among(flag, features)]
        if stated and stated[-1].startswith("-fno-"):
            found += names
    return found


def needs_ubsan(flags: Sequence[str]) -> bool:
    """Whether a failed check may call the sanitizer's library."""
    checks, trapping = _listed(flags, "sanitize"), _listed(flags, "sanitize-trap")
    if "all" in trapping or "-fsanitize-undefined-trap-on-error" in flags:
        return False
    return any(name not in trapping for name in checks)


def _is_among(flag: str, *tables: str) -> bool:
    return matches(flag.removeprefix("-f").removeprefix("no-"), " ".join(tables))


def _listed(flags: Sequence[str], feature: str) -> list[str]:
    """The names in `-fFEATURE=a,b` that no later `-fno-FEATURE=` takes back."""
    names: list[str] = []
    for flag in flags:
        option, _, value = flag.partition("=")
        if option == f"-f{feature}":
            names += value.split(",") if value else ["all"]
        elif option == f"-fno-{feature}":
            names = [name for name in names if {name, "all"}.isdisjoint(value.split(","))]
    return names


def matches(word: str, patterns: str) -> bool:
    """`patterns` are a shell's, with spaces between them."""
    return any(fnmatchcase(word, pattern) for pattern in patterns.split())
