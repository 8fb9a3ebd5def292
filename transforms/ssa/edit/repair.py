"""Building SSA form for variables, and restoring it for values that were copied.

Definitions of a variable meet at their iterated dominance frontier. A block there gets an argument
only when a use reaches it, so the form is pruned without liveness, and the cost for a variable
follows its definitions and uses rather than the size of the function.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping

from xdsl.ir import Attribute, Block, BlockArgument, OpResult, Region, SSAValue

from ....analysis.cfg import Edge, only_edge_into
from ....analysis.dominators import DominatorTree
from ....ir import block_of, links, successors_of
from .builder import Builder
from .cloning import Copy
from .edges import edit_arguments, pruned_cfg, split_edge
from .ops import set_operand


class SSABuilder:
    """Makes variables, whose values can be asked for until `finish` fills in the edges.

    The region must have no unreachable block, and its edges must not change meanwhile.
    """

    def __init__(self, tree: DominatorTree) -> None:
        self.tree = tree
        self._builder: Builder | None = None
        self._added: list[tuple[Variable, int, BlockArgument]] = []

    def variable(self, type_: Attribute, final_values: Mapping[Block, SSAValue]) -> Variable:
        """`final_values` has what the variable holds at the end of each block that sets it."""
        number = self.tree.cfg.number
        return Variable(self, type_, {number[b]: value for b, value in final_values.items()})

    def undefined(self, type_: Attribute) -> SSAValue:
        if self._builder is None:
            self._builder = Builder(self.tree.cfg.region)
        return self._builder.undefined(type_)

    def finish(self) -> None:
        cfg = self.tree.cfg
        arguments: dict[Block, list[BlockArgument]] = {}
        passed: dict[tuple[int, int], list[SSAValue]] = {}
        for variable, node, argument in self._added:  # It grows as edges ask for more.
            arguments.setdefault(cfg.blocks[node], []).append(argument)
            for pred in dict.fromkeys(cfg.preds[node]):
                passed.setdefault((pred, node), []).append(variable._at_end(pred))
        number = cfg.number
        edit_arguments(arguments, lambda e, old: old + passed[number[e.source], number[e.target]])
        for block, added in arguments.items():
            links.set_block_arguments(block, (*block.args, *added))
        self._added.clear()


class Variable:
    def __init__(self, ssa: SSABuilder, type_: Attribute, final: dict[int, SSAValue]) -> None:
        self._ssa = ssa
        self._type = type_
        self._final = final
        self._joins: dict[int, SSAValue | None] = {}
        tree = ssa.tree
        pending = list(final)
        while pending:
            for join in tree.frontiers[pending.pop()]:
                if join not in self._joins:
                    self._joins[join] = None
                    pending.append(join)
        # The tree's preorder, cut into runs of blocks with the same nearest source above them.
        self._cuts, self._sources = [0], [-1]
        around = [(len(tree.idom) + 1, -1)]
        for (start, end), node in sorted((tree.span(n), n) for n in {*final, *self._joins}):
            self._close(around, start)
            around.append((end, node))
            self._cuts.append(start)
            self._sources.append(node)
        self._close(around, len(tree.idom))

    def on_entry(self, block: Block) -> SSAValue:
        return self._on_entry(self._ssa.tree.cfg.number[block])

    def at_end(self, block: Block) -> SSAValue:
        return self._at_end(self._ssa.tree.cfg.number[block])

    def _close(self, around: list[tuple[int, int]], position: int) -> None:
        while around[-1][0] <= position:
            self._cuts.append(around.pop()[0])
            self._sources.append(around[-1][1])

    def _on_entry(self, node: int) -> SSAValue:
        ssa = self._ssa
        if node not in self._joins:
            return self._at_end(ssa.tree.idom[node]) if node else ssa.undefined(self._type)
        if (known := self._joins[node]) is None:
            known = self._joins[node] = BlockArgument(self._type, ssa.tree.cfg.blocks[node], 0)
            ssa._added.append((self, node, known))
        return known

    def _at_end(self, node: int) -> SSAValue:
        source = self._sources[bisect_right(self._cuts, self._ssa.tree.span(node)[0]) - 1]
        if source < 0:
            return self._ssa.undefined(self._type)
        return self._final[source] if source in self._final else self._on_entry(source)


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
    ssa = SSABuilder(DominatorTree(region))
    for family, final in zip(families, homes, strict=True):
        variable = ssa.variable(family[0].type, final)
        for use in [use for value in family for use in value.uses]:
            block = use.operation.parent
            assert block is not None
            reaching = final[block] if block in final else variable.on_entry(block)
            set_operand(use.operation, use.index, reaching)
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
