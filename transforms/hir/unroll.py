"""`hir-unroll`: `ssa-unroll`, for the loops that the vectoriser will not take.

It must come before lowering, while loads can still be told apart by their arrays' types, and so
before `hir-vectorize`, which would no longer recognise a loop that has been unrolled.
"""

from dataclasses import dataclass

from ...analysis.induction import Affine, Evolution
from ...dialects import hir
from ...frontends.java.translator.references import object_at
from ...ir import operands_of
from ..loops import unroll
from ..loops.loop_pass import Change, Workspace, ops_in_loop


@dataclass(frozen=True)
class UnrollPass(unroll.UnrollPass):
    """Unrolls a small counted loop without checks, if one iteration reads what the last has stored.

    `ssa-loads` then keeps the element in a register. Other loops gain little on x86-64, and many
    are better left to the vectoriser.
    """

    name = "hir-unroll"

    factor: int = 4
    budget: int = 200

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if evolution.loop.children or not _reads_its_last_store(evolution):
            return None
        return super().plan(evolution, workspace)


def _reads_its_last_store(evolution: Evolution) -> bool:
    loads, stores = set[tuple[object, Affine]](), set[tuple[object, Affine]]()
    for op in ops_in_loop(evolution.loop):
        if isinstance(op, hir.Access) and type(address := op.address.owner) is hir.ElementAddressOp:
            array, index = object_at(op.address), evolution.affine(operands_of(address)[-1])
            if array is None or index is None or not index.step.terms:
                continue
            if isinstance(op, hir.Load):
                loads.add((array, Affine(index.first + index.step, index.step)))
            else:
                stores.add((array, index))
    return not loads.isdisjoint(stores)
