"""Restoring SSA form for values that were copied."""

from __future__ import annotations

from collections.abc import Iterable

from xdsl.ir import Block, OpResult, Region, SSAValue

from ....analysis.cfg import Edge, only_edge_into
from ....analysis.dominators import dominators_of
from ....analysis.kept import cfg_of
from ....ir import block_of, successors_of
from ....rewriting import current_rewriter
from ....rewriting.ssa import SSABuilder
from .cloning import Copy
from .edges import pruned_cfg, split_edge


def repair_ssa(region: Region, copies: Iterable[Copy]) -> None:
    """Give each use of a copied value, or of a copy of it, the definition that reaches it.

    Call it when the edges are set, and before blocks are merged or ops moved. Originals and copies
    may have become unreachable; such blocks are erased. `copies` may be copies of each other, in
    the order they were made. The cost includes a dominator tree, so batch the copies of a pass.
    """
    pruned_cfg(region)
    families = [family for family in _families(copies) if any(map(_is_used_elsewhere, family))]
    if not families:
        return
    homes = [{_home(value): value for value in family if _exists(value)} for family in families]
    ssa = SSABuilder(dominators_of(cfg_of(region)))
    for family, final in zip(families, homes, strict=True):
        variable = ssa.variable(family[0].type, final)
        for use in [use for value in family for use in value.uses]:
            block = use.operation.parent
            assert block is not None
            reaching = final[block] if block in final else variable.on_entry(block)
            current_rewriter().set_operand(use.operation, use.index, reaching)
    ssa.finish()


def _families(copies: Iterable[Copy]) -> list[list[SSAValue]]:
    families: list[list[SSAValue]] = []
    family_of: dict[SSAValue, list[SSAValue]] = {}
    for copy in copies:
        for original, twin in copy.values.items():
            if (family := family_of.get(original)) is None:
                family = family_of[original] = [original]
                families.append(family)
            family.append(twin)
            family_of[twin] = family
    return families


def _exists(value: SSAValue) -> bool:
    block = block_of(value)
    return block is not None and block.parent is not None


def _is_used_elsewhere(value: SSAValue) -> bool:
    block = block_of(value)
    return any(use.operation.parent is not block for use in value.uses)


def _home(value: SSAValue) -> Block:
    """The block in which `value` first exists. A terminator's result gets one to itself."""
    if type(value) is OpResult and successors_of(value.op):
        edge = Edge(value.op, 0)
        return edge.target if only_edge_into(edge.target) else split_edge(edge)
    block = block_of(value)
    assert block is not None
    return block
