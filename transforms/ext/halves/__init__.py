"""Takes `f16` and `bf16` out of a function, for `ext-legalize`.

Arithmetic is done in `f32`, and a value is carried as its bits in an `i16`. Between functions it
goes in the low half of an `f32`, which puts it where the C ABI of each of our CPUs wants it.
"""

from xdsl.dialects import llvm

from ....analysis.cfg import ops_in
from ....analysis.contents import contents_of
from ....rewriting import apply_once, apply_to_fixpoint
from ...ssa.edit.edges import pruned_cfg
from . import arithmetic, carrying

PATTERNS = (*arithmetic.PATTERNS, *carrying.BOXING, carrying.CarryAsBits, carrying.DropIdleBitcast)


def remove_halves(function: llvm.FuncOp) -> None:
    body = function.body
    if not any(map(carrying.holds_half, (function.function_type, *contents_of(function).types))):
        return
    if body.first_block is not None:
        pruned_cfg(body)
    apply_to_fixpoint([pattern() for pattern in arithmetic.PATTERNS], list(ops_in(body)))
    apply_once([pattern() for pattern in carrying.BOXING], [function, *ops_in(body)])
    apply_once([carrying.CarryAsBits()], [function, *ops_in(body)])
    apply_once([carrying.DropIdleBitcast()], list(ops_in(body)))
