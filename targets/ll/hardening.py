"""LLVM's attributes and module flags for the hardening that ours ask for."""

from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import Operation
from xdsl.utils.hints import isa

from ...dialects.ext import abi
from ...dialects.ext.hardening import (
    LANDING_MARKS,
    SHADOW_STACK,
    SIGNED_RETURN,
    Scope,
    protector_of,
    scope_of,
)
from ...dialects.interfaces import FRAME_POINTER, STACK_GUARD_SIZE

_PROTECTORS = ("", "ssp", "sspstrong", "sspreq")
_SCOPES = {FRAME_POINTER: "frame-pointer", SIGNED_RETURN: "sign-return-address"}
_X86_FLAGS = {LANDING_MARKS: "cf-protection-branch", SHADOW_STACK: "cf-protection-return"}
_A64_FLAGS = {
    LANDING_MARKS: "branch-target-enforcement",
    SHADOW_STACK: "guarded-control-stack",
    SIGNED_RETURN: "sign-return-address",
}


def function_attributes(function: Operation) -> str:
    words = [_PROTECTORS[protector_of(function)]]
    if isa(guard := function.attributes.get(STACK_GUARD_SIZE), IntegerAttr):
        words.append(f'"probe-stack"="inline-asm" "stack-probe-size"="{guard.value.data}"')
    for ours, theirs in _SCOPES.items():
        if (scope := scope_of(function, ours)) is not None:
            words.append(f'"{theirs}"="{scope}"')
    if LANDING_MARKS in function.attributes:
        words.append('"branch-target-enforcement"')
    return "".join(f" {word}" for word in words if word)


def module_flags(module: ModuleOp) -> list[str]:
    table = _A64_FLAGS if "aarch64" in str(module.attributes.get(abi.TRIPLE)) else _X86_FLAGS
    names = [theirs for ours, theirs in table.items() if ours in module.attributes]
    if scope_of(module, SIGNED_RETURN) is Scope.ALL:
        names.append("sign-return-address-all")
    return [f'!{{i32 8, !"{name}", i32 1}}' for name in names]
