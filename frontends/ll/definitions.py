"""What the attributes of a function, and the flags of a module, ask of the code."""

import re

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr

from ...diagnostics import Error
from ...dialects.ext import build, hardening
from ...dialects.ext.hardening import Protector, Scope
from ...dialects.ext.march import set_own_features
from ...dialects.interfaces import FRAME_POINTER, STACK_GUARD_SIZE, STACK_PROTECTOR
from ...dialects.llvm_syntax.signatures import Attributes
from .checks import check_function_attributes
from .target_features import added_features
from .unit import Function, Unit

_PAGE_SIZE = 4096
_PROTECTORS = {"ssp": Protector.ARRAYS, "sspstrong": Protector.STRONG, "sspreq": Protector.ALL}
_SCOPES = {
    '"frame-pointer"': FRAME_POINTER,
    '"sign-return-address"': hardening.SIGNED_RETURN,
}
_MODULE_MARKS = {
    "cf-protection-branch": hardening.LANDING_MARKS,
    "branch-target-enforcement": hardening.LANDING_MARKS,
    "cf-protection-return": hardening.SHADOW_STACK,
    "guarded-control-stack": hardening.SHADOW_STACK,
}


def check_definition(unit: Unit, function: Function, op: llvm.FuncOp) -> None:
    attributes = unit.with_groups(function.attributes)
    try:
        check_function_attributes(attributes, is_definition=True)
        _harden(op, attributes)
        if unit.types.triple.startswith("x86_64"):
            set_own_features(op, added_features(attributes))
    except Error as error:
        raise unit.placed(error, function.offset) from None


def protector_among(attributes: Attributes) -> Protector:
    return max((_PROTECTORS[x] for x in _PROTECTORS if x in attributes), default=Protector.NONE)


def _harden(op: llvm.FuncOp, attributes: Attributes) -> None:
    if '"probe-stack"' in attributes:
        op.attributes[STACK_GUARD_SIZE] = build.integer_attribute(_guard_size(attributes), 64)
    if level := protector_among(attributes):
        op.attributes[STACK_PROTECTOR] = build.integer_attribute(int(level), 64)
    if attributes.get('"branch-target-enforcement"', '"false"') != '"false"':
        op.attributes[hardening.LANDING_MARKS] = UnitAttr()
    for theirs, ours in _SCOPES.items():
        if (stated := attributes.get(theirs, '"none"')) != '"none"':
            op.attributes[ours] = StringAttr(
                str(Scope.ALL if stated == '"all"' else Scope.NON_LEAF)
            )


def _guard_size(attributes: Attributes) -> int:
    size = str(attributes.get('"stack-probe-size"', _PAGE_SIZE)).strip('"')
    if not re.fullmatch("[0-9]{1,18}", size):
        raise Error("the attribute 'stack-probe-size' needs a number")
    return int(size)


def harden_module(unit: Unit, module: ModuleOp) -> None:
    for theirs, ours in _MODULE_MARKS.items():
        if theirs in unit.set_flags:
            module.attributes[ours] = UnitAttr()
    if "sign-return-address" in unit.set_flags:
        scope = Scope.ALL if "sign-return-address-all" in unit.set_flags else Scope.NON_LEAF
        module.attributes[hardening.SIGNED_RETURN] = StringAttr(str(scope))
