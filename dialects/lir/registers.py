"""The registers of x86-64. A general register is named by its 64-bit form at every width."""

from ..mach import reg_class

TARGET = "x86_64"

GPR = reg_class("gpr")
XMM = reg_class("xmm")
"""One `f32` or `f64` in an SSE register."""
VECTOR = reg_class("vector")
"""All 128 bits of an SSE register."""
WIDE = reg_class("wide")
"""All 256 bits of an AVX register."""
REFERENCE = reg_class("ref")
"""A general register that holds null or the start of an object which a collector may move."""
INTERIOR = reg_class("interior")
"""A general register that holds an address inside such an object."""

_LEGACY = ("ax", "cx", "dx", "bx", "sp", "bp", "si", "di")
_NUMBERED = tuple(f"r{number}" for number in range(8, 16))

GENERAL = (*(f"r{name}" for name in _LEGACY), *_NUMBERED)
"""In the order of their encodings."""
SSE = tuple(f"xmm{number}" for number in range(16))
WIDE_SSE = {f"ymm{number}": name for number, name in enumerate(SSE)}
"""Each register of AVX, with the name of its lower half."""


def _views(legacy: tuple[str, ...], suffix: str) -> dict[str, str]:
    return dict(zip(GENERAL, (*legacy, *(name + suffix for name in _NUMBERED)), strict=True))


VIEWS = {
    8: _views(("al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"), "b"),
    16: _views(_LEGACY, "w"),
    32: _views(tuple(f"e{name}" for name in _LEGACY), "d"),
    64: _views(GENERAL[:8], ""),
}
"""By width, the name of each general register's low bits."""
