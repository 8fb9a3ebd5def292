"""The system's clang, which is our front end for C."""

from .tools import find_tool

_NAMES = ("clang-22", "clang", *(f"clang-{version}" for version in range(21, 13, -1)))

NO_HARDENING = (
    "--start-no-unused-arguments",
    "-fno-stack-protector",
    "-fno-stack-clash-protection",
    "-fcf-protection=none",
    "--end-no-unused-arguments",
)
"""Some systems build clang with these on. What we compile does not depend on that."""

NO_FRAME_POINTERS = "-fomit-frame-pointer"
"""clang keeps them unasked at -O0, and on AArch64. Our unwind tables serve instead."""


def find_clang() -> str:
    return find_tool(_NAMES, "clang")
