"""The registers of AArch64. One name serves each at every width: `x0` for `w0`, `v0` for `d0`."""

from ..mach import ZERO_REGISTERS, Reg, reg_class

TARGET = "aarch64"
ZERO_REGISTERS[TARGET] = "xzr"

GPR = reg_class("gpr")
FPR = reg_class("fpr")
"""An `f32` or an `f64`."""
VECTOR = reg_class("vector")
"""All 128 bits of a float register. Those above a shorter vector are arbitrary."""

XZR = Reg("xzr")
SP = Reg("sp")
SCRATCH = Reg("x16")
"""Never allocated: far offsets and jump tables use it."""
