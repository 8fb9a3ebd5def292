"""RV64's registers, under LLVM's names, and the classes that they fall into."""

from functools import cache

from ..mach import ZERO_REGISTERS, Reg, reg_class

TARGET = "riscv64"
ZERO_REGISTERS[TARGET] = "x0"

GPR = reg_class("gpr")
FPR32 = reg_class("fpr32")
FPR64 = reg_class("fpr64")

X0 = Reg("x0")
RA = Reg("x1")
SP = Reg("x2")

ABI_NAMES = (
    *("zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1"),
    *(f"a{n}" for n in range(8)),
    *(f"s{n}" for n in range(2, 12)),
    *(f"t{n}" for n in range(3, 7)),
)
"""The name in assembly of each of `x0` to `x31`."""
FLOAT_ABI_NAMES = (
    *(f"ft{n}" for n in range(8)),
    *("fs0", "fs1"),
    *(f"fa{n}" for n in range(8)),
    *(f"fs{n}" for n in range(2, 12)),
    *(f"ft{n}" for n in range(8, 12)),
)

_ALL = frozenset(range(32))
_TEMPORARY = frozenset({6, 7, *range(10, 18), *range(28, 32)})
_INTEGER_CLASSES = {
    "gpr": _ALL,
    "gprnox0": _ALL - {0},
    "gprnox2": _ALL - {2},
    "gprnox31": _ALL - {31},
    "gprnox0x2": _ALL - {0, 2},
    "gprjalr": _ALL - set(range(6)),
    "gprjalrnonx7": _ALL - {*range(6), 7},
    "gprtc": _TEMPORARY,
    "gprtcnonx7": _TEMPORARY - {7},
    "gprc": frozenset(range(8, 16)),
    "gprx7": frozenset({7}),
}


@cache
def class_members(name: str) -> frozenset[int] | None:
    """The numbers of the integer registers in one of LLVM's classes, or None for another class."""
    members = _ALL
    for part in name.split("_and_"):
        if part not in _INTEGER_CLASSES:
            return None
        members &= _INTEGER_CLASSES[part]
    return members


def is_zero(field: object) -> bool:
    """Whether a field is `x0`, whatever its flags."""
    return type(field) is Reg and field.name == "x0"
