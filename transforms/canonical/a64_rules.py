"""The canonical forms of AArch64 instructions.

One on 32 bits clears the upper half of its result, so it never does nothing. A rule whose new
immediate has no encoding does not fire.
"""

from xdsl.ir import Operation

from ...dialects.a64 import A64
from ...dialects.mach import Instr
from ...rewriting.rules import *
from .machine import InstructionPatterns

a64 = Instructions(A64)

RULES = [
    *(
        rule(f"a64.{name}-zero", getattr(a64, name)(x, 0), x)
        for name in ("add_x", "sub_x", "lsl_x", "lsr_x", "asr_x")
    ),
    rule("a64.and_x-itself", a64.and_x(x, x), x),
    rule("a64.orr_x-itself", a64.orr_x(x, x), x),
    rule("a64.add_x-twice", a64.add_x(a64.add_x(x, c), d), a64.add_x(x, c + d)),
    rule("a64.add_w-twice", a64.add_w(a64.add_w(x, c), d), a64.add_w(x, c + d)),
    rule("a64.sub_x-twice", a64.sub_x(a64.sub_x(x, c), d), a64.sub_x(x, c + d)),
    rule("a64.sub_w-twice", a64.sub_w(a64.sub_w(x, c), d), a64.sub_w(x, c + d)),
    rule("a64.add_x-of-constant", a64.add_x(x, a64.constant_x(c)), a64.add_x(x, c)),
    rule("a64.sub_x-of-constant", a64.sub_x(x, a64.constant_x(c)), a64.sub_x(x, c)),
]


class _WithoutZeroRegister(InstructionPatterns):
    """Beside an immediate, the number of `xzr` would mean `sp`."""

    def applies_to(self, op: Operation) -> bool:
        return isinstance(op, Instr) and not op.form.registers and super().applies_to(op)


PATTERNS = _WithoutZeroRegister(RULES)
