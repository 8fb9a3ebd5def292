"""RISC-V takes a float for a NaN unless the rest of its register holds ones.

The translation reads only the low bits. That is right unless a wider value was written last.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from xdsl.ir import Block

from ....dialects.mach import DEF, IMPLICIT, FuncOp, Instr, Reg

_FLOAT = re.compile(r"(f\d+)_([hfd])")
_WIDTHS = {"h": 16, "f": 32, "d": 64}


def _floats(op: Instr, is_definition: bool) -> Iterator[tuple[Reg, str, int]]:
    """Each with the name of the whole register, and its own width."""
    for each in op.form.registers:
        if bool(each.flags & DEF) == is_definition and (match := _FLOAT.fullmatch(str(each.name))):
            yield each, match[1], _WIDTHS[match[2]]


def unboxed_read(function: FuncOp) -> str | None:
    """Why a float may not be what its low bits say, if there is such a read."""
    entry = function.body.first_block
    widest: dict[Block, dict[str, int]] = {entry: {}} if entry else {}
    pending = dict.fromkeys(widest)
    while pending:
        block, _ = pending.popitem()
        written = widest[block].copy()
        for op in (each for each in block.ops if isinstance(each, Instr)):
            for register, root, width in _floats(op, is_definition=False):
                if written.get(root, 0) > width:
                    return f"{register.name} is read where a wider value may be in it"
            # An implicit definition beside an explicit one only tells of liveness.
            defined = sorted(_floats(op, True), key=lambda each: not each[0].flags & IMPLICIT)
            written.update((root, width) for _, root, width in defined)
        for successor in block.last_op.successors if block.last_op else ():
            known = widest.get(successor, {})
            wider = {root: width for root, width in written.items() if width > known.get(root, 0)}
            if wider or successor not in widest:
                widest[successor] = known | wider
                pending[successor] = None
    return None
