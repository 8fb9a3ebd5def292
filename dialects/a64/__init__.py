"""AArch64 machine instructions: one op for each mnemonic and width, with assembly's operands."""

from xdsl.ir import Dialect

from . import atomics as atomics
from .instructions import *
from .opcode import INSTRUCTIONS, A64Opcode
from .registers import FPR, GPR, SCRATCH, SP, TARGET, VECTOR, XZR
from .vectors import *

A64 = Dialect("a64", [*INSTRUCTIONS])
