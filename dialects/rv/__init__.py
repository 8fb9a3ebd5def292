"""RV64 machine instructions: LLVM's opcodes, with LLVM's order of operands."""

from xdsl.ir import Dialect

from .atomic import ATOMICS
from .extension import CLOSED, EXTENDED_ARGUMENTS, Extension, extension_flag, extension_in
from .floating import *
from .further import HALF_AND_QUIET, MASK_SCANS, VMV_X_S
from .integer import *
from .opcode import DYNAMIC_ROUNDING, IMMEDIATES, INSTRUCTIONS, TOWARD_ZERO, RVOpcode
from .registers import ABI_NAMES, FPR32, FPR64, GPR, RA, SP, TARGET, X0, class_members, is_zero

RV = Dialect("rv", [*INSTRUCTIONS])
