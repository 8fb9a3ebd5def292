"""The passes that bring `llvm` and `ext` ops into the shape that selection takes."""

from collections.abc import Iterable

from xdsl.passes import ModulePass

from ..ext.demote import DemotePass
from ..ext.expand import ExpandPass
from ..ext.legalize import LegalizePass
from ..ext.legalize_vectors import LegalizeVectorsPass
from ..ext.tail_calls import TailCallsPass


def preparation_passes(
    target: str,
    native: Iterable[str],
    expand_atomics: ModulePass,
    *,
    optimize: bool,
    has_multiply_add: bool,
) -> list[ModulePass]:
    """`native` names the intrinsics that the CPU has instructions for. `expand_atomics` may
    make others, so it runs before they are expanded."""
    legalizing = [LegalizePass(), LegalizeVectorsPass(target)]
    expanding = [expand_atomics, ExpandPass(native=tuple(map(str, native))), DemotePass()]
    if not optimize:
        return [*legalizing, *expanding, TailCallsPass(optimize=False)]
    from ..ext.arithmetic import Arithmetic
    from ..ext.contract import ContractPass
    from ..ext.instruction_selection import InstructionSelection
    from ..ext.trim_bits import TrimBitsPass

    return [
        *legalizing,
        ContractPass(target),
        *expanding,
        Arithmetic(simplify=False),
        TrimBitsPass(),  # Before products are fused, which it could not see through.
        # `ext.mull` is formed only now, because it would hide a product from the loop passes.
        InstructionSelection(has_multiply_add),
        TailCallsPass(),
    ]
