"""The table that the files beside this one fill, and what they share."""

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation

from .....diagnostics import Error
from .....dialects.core.llvm import CARRIED
from ...grammar import Parts, Syntax

SYNTAX = Syntax(keeps_unknown_attributes=True)
XDSL_CLASSES = {op.name: op for op in llvm.LLVM.operations}


def as_in_xdsl(parts: Parts) -> Operation:
    return parts.create_leniently(XDSL_CLASSES[parts.name])


def carried(parts: Parts) -> Operation:
    return parts.create_leniently(CARRIED[parts.name])


def made(parts: Parts) -> Operation:
    """What the generic form with these parts gives."""
    return SYNTAX.generic[parts.name](parts)


def take_number(parts: Parts, name: str) -> int:
    found = (parts.properties if name in parts.properties else parts.attributes).pop(name, None)
    if not isinstance(found, IntegerAttr):
        raise Error(f"'{parts.name}' needs the integer '{name}'")
    return found.value.data


def replaced(parts: Parts, op: Operation) -> Operation:
    """`op` takes the place of the one that was written, and so must give the same types."""
    if list(op.result_types) != list(parts.result_types):
        raise Error(f"these are not the results of '{parts.name}'")
    op.attributes |= parts.attributes
    return op
