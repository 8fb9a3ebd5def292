"""The System V calling convention of x86-64."""

from ..mach.calling import CallingConvention, LongDoubles
from .registers import SSE

SYSTEM_V = CallingConvention(
    clobbers="c",
    integers=("rdi", "rsi", "rdx", "rcx", "r8", "r9"),
    floats=SSE[:8],
    integer_results=("rax", "rdx"),
    float_results=SSE[:4],  # C needs two, and clang's vectors the others.
    returns_result_pointer=True,
    long_doubles=LongDoubles.ON_THE_STACK,
)
