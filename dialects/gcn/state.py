"""Which of a wave's special registers an instruction reads and writes, be it `gcn`'s or `mach`'s.

Most are among its fields. Those that LLVM leaves unsaid, as on a copy or a call, are added here.
"""

from __future__ import annotations

from enum import Flag, auto

from xdsl.ir import SSAValue

from ..mach import DEBUG_USE, DEF, UNDEF, Field, Instr, Reg, RegClass


class State(Flag):
    EXEC = auto()
    VCC = auto()
    SCC = auto()
    M0 = auto()
    MODE = auto()
    """Rounding and denormals."""


EXEC, VCC, SCC, M0, MODE = State
_NONE = State(0)
_BY_PREFIX = {"exec": EXEC, "vcc": VCC, "scc": SCC, "m0": M0, "mode": MODE}
_DERIVED = {"src_execz": EXEC, "src_vccz": VCC, "src_scc": SCC}
_MOVES = ("COPY", "WWM_COPY", "REG_SEQUENCE", "INSERT_SUBREG", "INLINEASM", "INLINEASM_BR")
_VECTOR_CLASSES = ("vgpr", "vreg", "agpr", "areg", "av_")


def is_vector(field: Field) -> bool:
    """Whether it is a VGPR or an AGPR, physical or not, or a tuple or a part of those."""
    if isinstance(field, SSAValue):
        return isinstance(field.type, RegClass) and field.type.data.startswith(_VECTOR_CLASSES)
    if not isinstance(field, Reg):
        return False
    name = field.name if isinstance(field.name, str) else field.reg_class or ""
    return name.startswith(_VECTOR_CLASSES)


def _state(register: Reg) -> State:
    name = str(register.name)
    return _DERIVED.get(name) or _BY_PREFIX.get(name.partition("_")[0], _NONE)


def _is_call(op: Instr) -> bool:
    row = op.description
    return op.opcode.is_call or (row is not None and row.is_call)


def reads(op: Instr) -> State:
    """As in `gcn.EXEC in gcn.reads(op)`. A half, such as `exec_lo`, counts as the whole."""
    found = EXEC | MODE if _is_call(op) else _NONE
    for register in op.form.registers:
        if not register.flags & (DEF | UNDEF | DEBUG_USE):
            found |= _state(register)
    if op.mir_name in _MOVES and any(map(is_vector, op.fields)):
        found |= EXEC
    return found


def writes(op: Instr) -> State:
    """Also where nothing reads the new value. A callee leaves `EXEC` and `MODE` as they were."""
    found = VCC | SCC | M0 if _is_call(op) else _NONE
    for register in op.form.registers:
        if register.flags & DEF:
            found |= _state(register)
    return found
