"""The canonical forms of x86-64 instructions.

An instruction whose flags are read is anchored, and so is left alone. Each source here writes the
flags, so its target may too. One on 32 bits clears the upper half, and so never does nothing.
"""

from ...dialects.lir import OPS
from ...rewriting.rules import *
from .machine import InstructionPatterns

lir = Instructions(OPS)

RULES = [
    *(
        rule(f"lir.{name}64ri-zero", getattr(lir, f"{name}64ri")(x, 0), x)
        for name in ("add", "sub", "or", "xor", "shl", "shr", "sar")
    ),
    rule("lir.and64ri-ones", lir.and64ri(x, -1), x),
    rule("lir.imul64ri-one", lir.imul64ri(x, 1), x),
    rule("lir.and64rr-itself", lir.and64rr(x, x), x),
    rule("lir.or64rr-itself", lir.or64rr(x, x), x),
    rule("lir.add64ri-twice", lir.add64ri(lir.add64ri(x, c), d), lir.add64ri(x, c + d)),
    rule("lir.add32ri-twice", lir.add32ri(lir.add32ri(x, c), d), lir.add32ri(x, c + d)),
    rule("lir.add64rr-of-constant", lir.add64rr(x, lir.mov64ri(c)), lir.add64ri(x, c)),
    rule("lir.sub64rr-of-constant", lir.sub64rr(x, lir.mov64ri(c)), lir.sub64ri(x, c)),
]

PATTERNS = InstructionPatterns(RULES)
