"""A name for every operand, and the value that each modifier has when it changes nothing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from ..mach import Description, OperandKind
from ..mach.tables import Operand

_BRANCH = ("target",)
_NAMES = {
    "SI_IF": ("sdst", "condition", "target"),
    "SI_ELSE": ("sdst", "saved", "target"),
    "SI_IF_BREAK": ("sdst", "condition", "saved"),
    "SI_LOOP": ("saved", "target"),
    "SI_END_CF": ("saved",),
    "SI_WATERFALL_LOOP": _BRANCH,
    "SI_BR_UNDEF": _BRANCH,
    "S_BRANCH": _BRANCH,
    "ATOMIC_FENCE": ("ordering", "scope"),
}
"""Where LLVM's library has no names, and a position would say little."""

_OFF = """src0_modifiers src1_modifiers src2_modifiers clamp omod op_sel op_sel_hi neg_lo neg_hi
    byte_sel scale_sel cbsz abid blgp bound_ctrl fi dst_unused offset offset0 offset1 gds cpol swz
    unorm r128 a16 tfe lwe da d16 vm compr high waitvdst waitvsrc"""
_WHOLE_WORD, _ALL_ROWS = 6, 0xF
_DEFAULTS = {
    **dict.fromkeys(_OFF.split(), 0),
    **dict.fromkeys(("dst_sel", "src0_sel", "src1_sel"), _WHOLE_WORD),
    **dict.fromkeys(("row_mask", "bank_mask"), _ALL_ROWS),
}
LABELS = frozenset({*_DEFAULTS, "dpp_ctrl", "dpp8", "dmask", "dim", "format", "bitop3"})
"""The numbers that the text gives with their names, as in `offset<16>`."""

_IS_PACKED = 1 << 49
_HIGH_FROM_HIGH = 8
"""The source modifier by which the high half of a packed result reads the high half."""


def names_of(row: Description) -> tuple[str, ...]:
    """LLVM's. Where it has none: `vdst`, `sdst` or `dst`; `vdst_in`; `src0`, ...; `imm0`, ..."""
    if row.name in _NAMES:
        return _NAMES[row.name][: len(row.operands)]
    names: list[str] = []
    for position, operand in enumerate(row.operands):
        taken = (*names, *row.positions)
        if operand.name is None and operand.tied_to is not None:
            names.append(f"{names[operand.tied_to]}_in")
        else:
            names.append(operand.name or _invented(operand, position < row.def_count, taken))
    return tuple(names)


def _invented(operand: Operand, is_definition: bool, taken: Sequence[str]) -> str:
    if not is_definition:
        stem = "imm" if operand.kind is OperandKind.IMMEDIATE else "src"
    else:
        first = operand.classes[0] if operand.classes else ""
        stem = "sdst" if first.startswith("s") else "vdst" if first else "dst"
        if stem not in taken:
            return stem
    return next(name for n in count(int(is_definition)) if (name := f"{stem}{n}") not in taken)


def defaults_of(row: Description, names: Sequence[str]) -> dict[int, int]:
    """By position."""
    is_packed = row.target_flags & _IS_PACKED
    return {
        position: _HIGH_FROM_HIGH if is_packed and name.endswith("_modifiers") else _DEFAULTS[name]
        for position, name in enumerate(names)
        if name in _DEFAULTS and not row.operands[position].classes
    }
