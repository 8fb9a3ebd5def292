"""The macros with which clang would promise what we do not compile."""

_UNDEFINED = {
    "x86_64": {
        "some of their intrinsics are refused": "__SSE4_2__ __FXSR__",
        "we have no address spaces": "__SEG_FS __SEG_GS",
        "we have no `__float128` there": "__FLOAT128__ __SIZEOF_FLOAT128__",
    },
    "aarch64": {
        "some of their intrinsics are refused": "__ARM_NEON __ARM_NEON_FP",
        "we have no scalable vectors": "__ARM_NEON_SVE_BRIDGE",
    },
    "riscv64": {"we have no scalable vectors": "__riscv_v_intrinsic"},
}

_WIDEST_INTEGER = 128
"""That has every operation."""


def macro_flags(cpu: str) -> list[str]:
    """They come before the user's, so that a `-D` can take one back."""
    names = [*" ".join(_UNDEFINED[cpu].values()).split(), "__BITINT_MAXWIDTH__"]
    return [*(f"-U{name}" for name in names), f"-D__BITINT_MAXWIDTH__={_WIDEST_INTEGER}"]
