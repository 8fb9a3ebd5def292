"""What an instruction says to a runtime that collects garbage and prints stack traces."""

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Operation

from ..mach import Clobbers, FuncOp, Instr
from ..mach.machine import CONVENTION
from .instructions import CALL_IF

JAVA = StringAttr("java")
"""The convention of a managed function. `r15` holds the thread, and a call keeps nothing else."""
POSITION = "lir.at"
"""The attribute of a call or a check that a stack trace may name: its place in the source."""
NULL_CHECK = "lir.null_check"
"""The attribute of an access that stands for a null check: that check's place in the source."""
GC_MAP = "lir.gc_map"
"""The attribute of a safepoint, once allocated: the registers and slots with live references."""
REFERENCE_PARAMETERS = "lir.reference_parameters"
"""The attribute of a function: the registers in which references arrive."""
DEFINES_REFERENCE = "reference"
"""The flag of an instruction or a call whose result is a reference."""

_METHOD_CALL = Clobbers(JAVA.data)


def calls_method(op: Instr) -> bool:
    """Whether `op` calls Java code, and not the runtime."""
    return op.form.clobbers == _METHOD_CALL


def is_safepoint(op: Operation) -> bool:
    """Whether objects may move during `op`."""
    if type(op) is CALL_IF:
        return True
    return POSITION in op.attributes and isinstance(op, Instr) and op.opcode.is_call


def is_managed(function: FuncOp) -> bool:
    return function.attributes.get(CONVENTION) == JAVA
