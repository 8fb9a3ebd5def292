"""Refuses a function whose attributes ask for other code than we would give its body."""

import re

from xdsl.dialects import llvm
from xdsl.ir import Use

from ...diagnostics import Error
from ...dialects.ext import build, layout
from ...dialects.interfaces import STACK_GUARD_SIZE
from ..llvm_syntax.signatures import Attributes
from .checks import check_function_attributes
from .unit import Function, Unit

_PAGE_SIZE = 4096
_BUFFER_GUARDS = ("ssp", "sspstrong")
"""These stack protectors ask nothing of a function in which no slot can overflow."""


def check_definition(unit: Unit, function: Function, op: llvm.FuncOp) -> None:
    """`op` has its body."""
    attributes = unit.with_groups(function.attributes)
    if any(name in attributes for name in _BUFFER_GUARDS) and not _has_buffer(op):
        attributes = {name: attributes[name] for name in attributes if name not in _BUFFER_GUARDS}
    try:
        check_function_attributes(attributes, is_definition=True)
        if '"probe-stack"' in attributes:
            op.attributes[STACK_GUARD_SIZE] = build.integer_attribute(_guard_size(attributes), 64)
    except Error as error:
        raise unit.placed(error, function.offset) from None


def _guard_size(attributes: Attributes) -> int:
    size = str(attributes.get('"stack-probe-size"', _PAGE_SIZE)).strip('"')
    if not re.fullmatch("[0-9]{1,18}", size):
        raise Error("the attribute 'stack-probe-size' needs a number")
    return int(size)


def _has_buffer(function: llvm.FuncOp) -> bool:
    """Whether any slot is more than a scalar that is only loaded and stored."""
    return any(
        layout.member_count(slot.elem_type)
        or build.integer_value(slot.size) != 1
        or not all(map(_is_access, slot.res.uses))
        for slot in function.walk()
        if isinstance(slot, llvm.AllocaOp)
    )


def _is_access(use: Use) -> bool:
    is_store = isinstance(use.operation, llvm.StoreOp)
    return use.index == 1 if is_store else isinstance(use.operation, llvm.LoadOp)
