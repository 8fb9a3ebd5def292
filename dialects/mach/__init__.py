"""What every machine has: functions, register classes, copies, frame slots and calls."""

from xdsl.ir import Dialect

from . import facts
from .behaviour import Behaviour
from .building import Builder, opcodes
from .common import (
    ASM,
    BRANCH,
    CALL,
    COPY,
    EXIT,
    GENERIC,
    IMPLICIT_DEF,
    INSTRUCTIONS,
    INVOKE,
    JUMP,
    JUMP_THROUGH,
    LEAVE,
    OWN_TABLE,
    RETURN,
    TAIL_CALL,
    UNREACHABLE,
    generic,
    names_its_table,
)
from .fields import (
    DEAD,
    DEBUG_USE,
    DEF,
    EARLY_CLOBBER,
    IMPLICIT,
    INTERNAL,
    KILLED,
    RENAMABLE,
    UNDEF,
    BlockRef,
    Clobbers,
    Entry,
    Field,
    Flagged,
    Opaque,
    Reg,
    RegClass,
    Slot,
    Symbol,
    Value,
    implicit,
    implicit_def,
    reg_class,
)
from .form import Form, Numbers, Words, form_of, once_per_form
from .function import Frame, FrameSlot, FuncOp, SlotKind, first_terminator, functions
from .instruction import VOLATILE, Instr, define
from .label import BlockInfo, BlockInfoAttr, LabelOp, LiveIn, label_of
from .llc_stage import Stage
from .machine import (
    CONVENTION,
    DYNAMIC_FRAME,
    FRAME_SIZE,
    MACHINES,
    Convention,
    FrameLayout,
    Machine,
    RegisterClass,
    machine_named,
    machine_of,
)
from .memory_operand import BaseKind, MemoryOperand
from .moves import MOVES, PARALLEL_COPY, RELOAD, SPILL, SWAP
from .opcode import ZERO_REGISTERS, Effect, Flow, Opcode
from .register_list import RegisterList
from .tables import Description, OperandKind, opcode_table, register_table

Mach = Dialect(
    "mach",
    [FuncOp, LabelOp, *INSTRUCTIONS, *MOVES],
    [RegClass, Form, Words, Numbers, Frame, BlockInfoAttr, RegisterList],
)
