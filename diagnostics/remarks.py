"""What a pass says, on request, about what it did and did not do."""

import sys
from dataclasses import dataclass

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from .ir import place_of


def _in_function(op: Operation) -> str:
    parent = op.parent_op()
    while parent is not None:
        if isinstance(name := parent.get_attr_or_prop("sym_name"), StringAttr):
            return f" in {name.data}"
        parent = parent.parent_op()
    return ""


def remark(op: Operation, subject: str, verdict: str) -> str:
    """`file:line:column: remark: SUBJECT in FUNCTION VERDICT`"""
    prefix = f"{place}: " if (place := place_of(op)) else ""
    return f"{prefix}remark: {subject}{_in_function(op)} {verdict}"


@dataclass
class Remarks:
    """Writes each to standard error."""

    are_wanted: bool = True

    def add(self, op: Operation, subject: str, verdict: str) -> None:
        if self.are_wanted:
            sys.stderr.write(f"{remark(op, subject, verdict)}\n")
