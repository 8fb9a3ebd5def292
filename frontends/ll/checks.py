"""Refuses, by name, whatever the reader neither keeps nor finds in `dropped.py`."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from ...diagnostics import Error
from ...dialects.llvm_syntax.signatures import Attributes
from . import dropped

KEPT_VALUE_ATTRIBUTES = frozenset(
    {"alignstack", "byval", "elementtype", "signext", "sret", "zeroext"}
)
KEPT_FUNCTION_ATTRIBUTES = frozenset(
    {"alwaysinline", "noinline", "nounwind", "returns_twice", '"target-features"'}
    | {"cold", "hot", "inlinehint", "minsize", "optnone", "optsize"}
    | {"nobuiltin", '"no-builtins"', '"no-builtin-*"', "strictfp"}
    | {'"disable-tail-calls"', '"no-jump-tables"'}
    | {'"probe-stack"', '"stack-probe-size"', "ssp", "sspstrong", "sspreq", '"frame-pointer"'}
    | {'"branch-target-enforcement"', '"guarded-control-stack"', '"sign-return-address"'}
)
KEPT_FLAGS = frozenset({"exact", "inbounds", "nsw", "nuw"})
KEPT_ATTACHMENTS = frozenset({"llvm.loop"})
"""Of a loop's properties we keep `mustprogress`. The others are hints."""
KEPT_MODULE_FLAGS = frozenset(
    {"PIC Level", "PIE Level", "SemanticInterposition"}
    | {"cf-protection-branch", "cf-protection-return", "branch-target-enforcement"}
    | {"guarded-control-stack", "sign-return-address", "sign-return-address-all"}
)

REFUSED_ON_DEFINITIONS = {
    name: request
    for request, names in {
        "a second stack": 'safestack shadowcallstack "split-stack"',
        "thread-local access without a segment register": '"indirect-tls-seg-refs"',
        "a realigned stack": 'alignstack "stackrealign"',
        "an interrupt handler": '"interrupt"',
        "a function without a prologue": "naked",
        "code that saves every register": '"no_caller_saved_registers"',
        "code without float registers": "noimplicitfloat",
        "a sanitizer": """sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory
            sanitize_memtag sanitize_numerical_stability sanitize_realtime
            sanitize_realtime_blocking sanitize_thread sanitize_type""",
        "instrumentation": """"fentry-call" "function-instrument" "instrument-function-entry"
            "instrument-function-entry-inlined" "instrument-function-exit"
            "instrument-function-exit-inlined" "xray-instruction-threshold" """,
        "code that can be patched": """hybrid_patchable jumptable "loader-replaceable"
            "patchable-function" "patchable-function-entry" "patchable-function-prefix"
            "marked_for_windows_hot_patching" "allow_direct_access_in_hot_patch_function" """,
        "hardened code": """fn_ret_thunk_extern speculative_load_hardening
            "branch-protection-pauth-lr" "zero-call-used-regs" """,
        "a coroutine": "coro_elide_safe coro_only_destroy_when_complete presplitcoroutine",
    }.items()
    for name in names.split()
}
"""With what each asks for. They change a function's own code, and mean nothing to its callers."""

# LLVM's optimiser gives the last two only to functions whose callers are all in the module.
CONVENTIONS = ("ccc", "fastcc", "coldcc")

_TYPE_SUFFIXES = re.compile(r"(?:\.(?:(?:v\d+)?(?:b?f|[ip])\d+|p\d+i8|p\d+[is]_\w+))*$")
_CONTRARY_FEATURES = re.compile(
    r"-(sse2?|x87|cmov|fp-armv8|neon|[mafdc])"  # Instructions that our back ends use.
    r"|\+(e|soft-float|strict-align|execute-only|tagged-globals|seses|fix-cortex-a53-835769)"
    r"|\+(reserve-|call-saved-|retpoline|lvi-|harden-sls-).*"
)
_OUR_LAYOUT = re.compile(
    r"e|m:[elo]|S(0|128)|[AGP]0|a:(0|8)(:\d+)?"
    r"|p0?:64:64(:\d+(:64)?)?|p[1-9]\d*:.*"  # Other address spaces are refused where they are used.
    r"|(i1:8|i8:8|[if]16:16|[if]32:32|[if]64:64|i128:(64|128)|f80:128|f128:128)(:\d+)?"
)


def is_listed(name: str, table: Collection[str]) -> bool:
    """Whether a table of `dropped.py` has this name, or a pattern for it."""
    if name in table:
        return True
    return any(name.startswith(each.partition("*")[0]) for each in table if "*" in each)


@lru_cache(maxsize=1024)
def base_name(intrinsic: str) -> str:
    """Without `llvm.` and the types."""
    return _TYPE_SUFFIXES.sub("", intrinsic[:200].removeprefix("llvm."), count=1)


def is_dropped_intrinsic(name: str) -> bool:
    return is_listed(base_name(name), dropped.INTRINSICS)


def check_value_attributes(names: Iterable[str], others: Collection[str] = ()) -> None:
    """`others` are words that may stand among them, and that the caller deals with."""
    for name in names:
        is_known = name in dropped.VALUE_ATTRIBUTES or name in KEPT_VALUE_ATTRIBUTES
        if not is_known and name not in others:
            is_convention = name.endswith(("cc", "_kernel")) or "_cc" in name
            kind = "calling convention" if is_convention else "attribute"
            raise Error(f"the {kind} '{name}' is not supported")


def is_function_attribute(word: str) -> bool:
    tables = (dropped.FUNCTION_ATTRIBUTES, KEPT_FUNCTION_ATTRIBUTES, REFUSED_ON_DEFINITIONS)
    return word[:1] == '"' or any(word in table for table in tables)


def check_function_attributes(attributes: Attributes, is_definition: bool) -> None:
    for name, value in attributes.items():
        _check_function_attribute(name, value if isinstance(value, str) else "", is_definition)


@lru_cache(maxsize=1024)
def _check_function_attribute(name: str, value: str, is_definition: bool) -> None:
    if name == '"target-features"' and is_definition:
        for feature in filter(_CONTRARY_FEATURES.fullmatch, value.strip('"').split(",")):
            raise Error(f"the target feature '{feature}' is not supported")
    if is_listed(name, KEPT_FUNCTION_ATTRIBUTES) or is_listed(name, dropped.FUNCTION_ATTRIBUTES):
        return
    if f"{name}={value}" in dropped.FUNCTION_ATTRIBUTES:
        return
    shown = name.strip('"')
    if name not in REFUSED_ON_DEFINITIONS:
        raise Error(f"the attribute '{shown}' is not supported")
    if is_definition:
        request = REFUSED_ON_DEFINITIONS[name]
        raise Error(f"the attribute '{shown}' asks for {request}, which is not supported")


def check_attachment(name: str) -> None:
    if name not in dropped.ATTACHMENTS and name not in KEPT_ATTACHMENTS:
        raise Error(f"the metadata '!{name}' is not supported")


def check_module_flag(name: str, value: str) -> None:
    """`value` is a number or a string, without its type or its quotes."""
    is_ours = name in KEPT_MODULE_FLAGS or (name, value) == ("target-abi", "lp64d")
    if not is_ours and value != "0" and not is_listed(name, dropped.MODULE_FLAGS):
        raise Error(f"the module flag '{name}' is not supported with the value '{value}'")


def check_data_layout(text: str) -> None:
    for each in filter(None, text.split("-")):
        if each[0] not in dropped.DATA_LAYOUT and not _OUR_LAYOUT.fullmatch(each):
            raise Error(
                f"the data layout has '{each}', but only that of little-endian Linux "
                "with 64-bit pointers is supported"
            )
