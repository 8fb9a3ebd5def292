"""What one instruction's results depend on, lane by lane.

A register *agrees* if every active lane finds the same in it. For a VGPR that is its word. An SGPR
has one word for all lanes, so for it the question is asked of its bits, read as a lane mask.
"""

from __future__ import annotations

import re
from functools import cache
from typing import NamedTuple

from xdsl.ir import Block, SSAValue

from ...dialects import gcn
from ...dialects.mach import DEBUG_USE, DEF, IMPLICIT, UNDEF, Flagged, Instr, Opaque, Reg, RegClass
from ...dialects.mach.tables import Description
from ..mir.accesses import register_fields


class Source(NamedTuple):
    register: SSAValue | Reg
    field: Reg | Flagged
    """With its subregister index."""


_NEVER_UNIFORM = 1 << 61
"""Of LLVM's `TSFlags`."""
_BY_LANE = re.compile(
    r"MBCNT|PERMLANE|WRITELANE|SET_INACTIVE|INTERP|_dpp|^(LDS|DS)_(PARAM|DIRECT)|^INLINEASM"
    r"|^SI_(PS_LIVE|LIVE_MASK|SPILL|WHOLE_WAVE|INIT_WHOLE_WAVE)"
    r"|^G_AMDGPU_(?!FFB|CVT|[SUF]MED3|FMIN|FMAX|RCP|MAD|CLAMP)"
)
_PLAIN_LOAD = re.compile(r"(GLOBAL_LOAD|DS_READ)(?!.*(_TR|ADDTID|BLOCK))")
_LOAD_BY_SPACE = re.compile(r"FLAT_LOAD|G_(S|Z)EXTLOAD|G_LOAD")
_SHARED_SPACES = (1, 3, 4, 6)
"""Global memory, LDS and constants. Any other address may be the lane's own."""
_READS_MASK = re.compile(r"CNDMASK|V_(ADDC|SUBB|SUBBREV)_|DIV_FMAS")
_MASK_LOGIC = re.compile(
    r"S_(MOV|NOT|CSELECT|AND|OR|XOR|ANDN2|ORN2|NAND|NOR|XNOR)_B(32|64)(_term)?$|COPY$|IMPLICIT_DEF$"
)
_SAME_FOR_ALL = ("exec", "exec_lo", "scc", "mode", "noreg")

_INTRINSIC = re.compile(r"intrinsic\(@llvm\.amdgcn\.([\w.]+)\)")
_UNIFORM_INTRINSICS = re.compile(
    r"read(first)?lane|ballot|[if]cmp|if\.break|s\.getpc|s\.getreg|workgroup\.id|dispatch\."
    r"|(kernarg\.segment|implicitarg|queue)\.ptr|groupstaticsize|wavefrontsize|wave\.reduce"
)
_PURE_INTRINSICS = re.compile(
    r"(rcp|rsq|sqrt|log|exp2|sin|cos|fract|fmed3|frexp|class|div|[su]bfe|mul|perm|cvt)(\.|$)"
)

_DIVERGENT_BRANCHES = (
    *("SI_IF", "SI_ELSE", "SI_LOOP", "SI_WATERFALL_LOOP", "S_CBRANCH_EXECZ", "S_CBRANCH_EXECNZ"),
)
_SCALAR_CLASSES = re.compile(r"sgpr(\(|$)|(sreg|sgpr|ttmp|ccr_sgpr|gfx_ccr_sgpr)_(?!.*\(s1\))")


def _class_name(register: SSAValue | Reg) -> str:
    if isinstance(register, Reg):
        return register.reg_class or ""
    return register.type.data if isinstance(register.type, RegClass) else ""


def is_scalar(register: SSAValue | Reg) -> bool:
    """Not so a condition for each lane (`vreg_1`, `s1`), nor what GlobalISel has yet to place."""
    if isinstance(register, Reg) and not register.is_virtual:
        return not gcn.is_vector(register)
    return _SCALAR_CLASSES.match(_class_name(register)) is not None


def is_condition(register: SSAValue | Reg) -> bool:
    name = _class_name(register)
    return name == "vreg_1" or name.endswith("(s1)")


def _reads(op: Instr) -> list[Source]:
    return [
        Source(register, entry if isinstance(entry, Reg) else Flagged(register, entry))  # pyright: ignore[reportArgumentType]
        for register, entry in register_fields(op)
        if not entry.flags & (DEF | UNDEF | DEBUG_USE)
        and not (isinstance(register, Reg) and register.name in _SAME_FOR_ALL)
    ]


@cache
def _differs_by_lane(row: Description) -> bool:
    """Whether lanes with the same operands may get different results, memory apart."""
    return bool(
        row.target_flags & (_NEVER_UNIFORM | gcn.DPP.target_flags)
        or row.is_convergent
        or row.is_call
        or row.may_store
        or _BY_LANE.search(row.name)
    )


def _loads_by_lane(op: Instr, row: Description) -> bool:
    if not row.may_load or _PLAIN_LOAD.match(row.name):
        return False
    accesses = op.memory_operands
    is_shared = all(each.address_space in _SHARED_SPACES for each in accesses)
    return not (accesses and is_shared and _LOAD_BY_SPACE.match(row.name))


def _intrinsic_sources(op: Instr) -> list[Source] | None:
    texts = (each.text for each in op.form.data if isinstance(each, Opaque))
    name = next((found[1] for text in texts if (found := _INTRINSIC.match(text))), "")
    if _UNIFORM_INTRINSICS.match(name):
        return []
    return _per_lane(_reads(op)) if _PURE_INTRINSICS.match(name) else None


def _per_lane(reads: list[Source]) -> list[Source]:
    return [each for each in reads if not is_scalar(each.register)]


def _mask_sources(op: Instr) -> list[Source] | None:
    """Of scalar code. Only logic on masks, and on all zeros or all ones, keeps agreement."""
    constants = (each for each in op.fields if not isinstance(each, Reg | SSAValue))
    is_logic = _MASK_LOGIC.match(op.mir_name or "") and all(each in (0, -1) for each in constants)
    reads = _reads(op)
    is_whole = not any(_index_of(each) for each in reads)
    are_masks = all(is_scalar(each.register) or is_condition(each.register) for each in reads)
    return reads if is_logic and is_whole and are_masks else None


def _index_of(source: Source) -> str | None:
    return source.field.sub if isinstance(source.field, Reg) else source.field.place.sub


def _is_mask_operand(op: Instr, row: Description, source: Source) -> bool:
    if row.name.startswith("V_DUAL"):
        return True
    if isinstance(source.register, Reg) and source.register.flags & IMPLICIT:
        return True
    return "src2" in row.positions and op.field(row.positions["src2"]) == source.register


def sources_of(op: Instr) -> list[Source] | None:
    """The op's results agree if all of these do. None if they may differ in any case."""
    row = op.description
    if row is None:
        return None
    if row.name.startswith("G_INTRINSIC"):
        return _intrinsic_sources(op)
    results = [each for each, entry in register_fields(op) if entry.flags & (DEF | IMPLICIT) == DEF]
    is_vector_code = row.target_flags & gcn.VALU.target_flags
    if not is_vector_code and results and all(map(is_scalar, results)):
        return _mask_sources(op)
    if _differs_by_lane(row) or _loads_by_lane(op, row) or isinstance(op, gcn.Matrix):
        return None
    reads = _reads(op)
    if row.name == "G_ADDRSPACE_CAST" and _class_name(reads[0].register).endswith("(p5)"):
        return None  # From gfx1250 on, the flat address of private memory has the lane's number.
    if row.name == "COPY" and any(map(is_condition, results)):
        return reads
    if _READS_MASK.search(row.name):
        return [
            each
            for each in reads
            if not is_scalar(each.register) or _is_mask_operand(op, row, each)
        ]
    return _per_lane(reads)


def branches_by_mask(block: Block) -> bool:
    """Whether it ends by sending some of its lanes each way."""
    for op in reversed(block.ops):
        if not isinstance(op, Instr) or op.mir_name in _DIVERGENT_BRANCHES:
            return isinstance(op, Instr)
    return False
