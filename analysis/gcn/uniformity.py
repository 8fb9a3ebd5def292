"""Which registers hold the same in every active lane of a wave."""

from __future__ import annotations

from xdsl.ir import Block, SSAValue

from ...diagnostics.ir import error_at
from ...dialects import gcn
from ...dialects.mach import DEF, Field, Flagged, FuncOp, Instr, Reg
from ..mir.accesses import register_fields
from .lane_rules import is_scalar
from .register_divergence import RegisterDivergence
from .ssa_divergence import SSADivergence


def _register_in(field: Field) -> SSAValue | Reg | None:
    bare = field.value if isinstance(field, Flagged) else field
    return bare if isinstance(bare, SSAValue | Reg) else None


class Uniformity:
    """A snapshot of MIR at any stage. What it has not seen is not uniform.

    `at` is an instruction that reads the field. In SSA form it may be left out, to ask about the
    value where it is defined.
    """

    def __init__(self, function: FuncOp) -> None:
        if function.target.data != gcn.TARGET:
            raise error_at(function, f"uniformity is known only for {gcn.TARGET}")
        has_values = any(op.results for op in function.instructions())
        self._found = SSADivergence(function) if has_values else RegisterDivergence(function)

    def is_uniform(self, field: Field, at: Instr | None = None) -> bool:
        """Constants and SGPRs always are."""
        register = _register_in(field)
        return register is None or is_scalar(register) or self.is_uniform_mask(field, at)

    def is_uniform_mask(self, field: Field, at: Instr | None = None) -> bool:
        """Whether a lane mask, as from a comparison, has the same bit for each active lane."""
        if not isinstance(field, SSAValue | Reg | Flagged):
            return field in (0, -1)
        return self._found.agrees(field, at)

    def writes_uniform(self, op: Instr) -> bool:
        """Whether each register that it writes is uniform afterwards."""
        written = (each for each, entry in register_fields(op) if entry.flags & DEF)
        return all(map(is_scalar, written)) or self._found.results_agree(op)

    def has_divergent_branch(self, block: Block) -> bool:
        return block in self._found.branches

    def has_all_lanes(self, op: Instr) -> bool:
        """Whether it runs with all the lanes that the function began with."""
        return self._found.has_all_lanes(op)
