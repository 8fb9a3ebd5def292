"""Loops over bits, such as that of a CRC, to lookups in a table."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ....analysis.kept import cfg_of
from ....analysis.loops import Loop, loops_of
from ....dialects.interfaces import Operator, operator_of, wants_small_code
from ....ir import ops_of
from ....rewriting import Pattern, PatternPass
from ....rewriting.passes import late_patterns
from ...ssa.function_pass import plain_functions, require_movable_code

_MOST_BLOCKS = 10
_BITWISE = frozenset((Operator.XOR, Operator.OR))


def _patterns() -> Sequence[type[Pattern]]:
    from ..loop_pass import ROUND_PATTERNS
    from .lookups import LookUpResult

    return (LookUpResult, *ROUND_PATTERNS)


class TabulatePass(PatternPass):
    """Replace a loop of a few iterations with shifts and one or two lookups in tables of 256
    entries, if each bit of its result is an exclusive or of bits that went in.

    That is so of a CRC that goes bit by bit, in any of its usual forms.
    """

    name = "ssa-tabulate"
    patterns = late_patterns(_patterns)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        require_movable_code(op, self.name)
        found = {
            function: loops
            for function in plain_functions(op)
            if function.parent_op() is op and not wants_small_code(function)
            if (loops := [*filter(_may_be_linear, loops_of(cfg_of(function.regions[0])))])
        }
        if found:
            from .lookups import Tables, tabulate  # Few programs have such a loop.

            tables = Tables(op)
            for function, loops in found.items():
                tabulate(function, {loop.header for loop in loops}, tables)


def _may_be_linear(loop: Loop) -> bool:
    if loop.children or loop.irreducible or len(loop.own_blocks) > _MOST_BLOCKS:
        return False
    operators = {operator_of(op) for block in loop.own_blocks for op in ops_of(block)[:-1]}
    return None not in operators and not _BITWISE.isdisjoint(operators)
