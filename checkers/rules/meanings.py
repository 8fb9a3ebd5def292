"""What the instructions in identities compute, from the fields after their result.

RV64 has a whole model. Of the other CPUs only the plain integer operations are here, with any
number for an immediate. Flags are left out: no identity is tried where they are read.
"""

from collections.abc import Callable

from ...analysis.rv.semantics import MEANINGS, A, B, Meaning
from ...analysis.terms import Term
from ...dialects.interfaces import Operator as Op

_OPERATIONS: list[tuple[str, str, Callable[[Term, Term], Term]]] = [
    ("add", "add", lambda a, b: a + b),
    ("sub", "sub", lambda a, b: a - b),
    ("mul", "imul", lambda a, b: a * b),
    ("and", "and", lambda a, b: a & b),
    ("orr", "or", lambda a, b: a | b),
    ("eor", "xor", lambda a, b: a ^ b),
    ("lsl", "shl", lambda a, b: a << (b & b.width - 1)),
    ("lsr", "shr", lambda a, b: a >> (b & b.width - 1)),
    ("asr", "sar", lambda a, b: a.apply(Op.ASHR, b & b.width - 1)),
]
"""By their names on AArch64 and on x86-64. Both clear the bits above a result of 32."""


def _meanings() -> dict[str, Meaning]:
    found = {f"rv.{name}": meaning for name, meaning in MEANINGS.items()}
    found["a64.constant_x"] = found["lir.mov64ri"] = Meaning(A)
    for arm, x86, operation in _OPERATIONS:
        whole, low = Meaning(operation(A, B)), Meaning(operation(A.low(32), B.low(32)).zext())
        found |= dict.fromkeys((f"a64.{arm}_x", f"lir.{x86}64rr", f"lir.{x86}64ri"), whole)
        found |= dict.fromkeys((f"a64.{arm}_w", f"lir.{x86}32rr", f"lir.{x86}32ri"), low)
    return found


MEANING_OF = _meanings()
"""By an op's name."""
