"""AMDGPU machine instructions and registers, and a function's whole-wave state.

Each opcode is an attribute, under LLVM's name: `gcn.V_ADD_U32_e32` is the class of those ops.
"""

from typing import Any

from ...diagnostics import Error
from .dialect import GCN, op_class
from .families import (
    DPP,
    DS,
    FLAT,
    SALU,
    SDWA,
    SMEM,
    VALU,
    VMEM,
    VOP3,
    VOP3P,
    Atomic,
    Buffer,
    Global,
    Image,
    Instruction,
    Matrix,
    Scratch,
    Transcendental,
)
from .instructions import INSTRUCTIONS, RESTORE_LANE, SPILL_LANE
from .registers import TARGET, subregister, tuple_of, words_of
from .state import EXEC, M0, MODE, SCC, VCC, State, is_vector, reads, writes
from .wwm import WWMState


def __getattr__(name: str) -> Any:
    if not name[:1].isupper():  # Python asks so before it imports a submodule.
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    try:
        globals()[name] = op_class(name)
    except Error as error:
        raise AttributeError(error.cause) from None
    return globals()[name]
