"""Changing a CFG: its edges, its blocks and their arguments."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from ....analysis.cfg import CFG, Edge
from ....analysis.kept import cfg_of, kept, note_change
from ....dialects.interfaces import BRANCH, branch_of, vocabulary_of
from ....ir import blocks_of, creation, last_op_of, links, ops_of, successors_of, terminator_of
from ....rewriting import Pattern, Rewriter, apply_once, current_rewriter
from ....rewriting.rewriter import OUTSIDE_PATTERNS
from ....rewriting.ssa import edit_arguments
from .ops import erase


def redirect(edge: Edge, target: Block, arguments: Sequence[SSAValue] | None = None) -> None:
    """Point an edge at `target`. Without `arguments` it keeps those that it has."""
    op = edge.terminator
    op.successors[edge.position] = target
    if arguments is not None and (arguments or edge.arguments):
        branch_of(op).set_arguments(op, edge.position, arguments)
    current_rewriter().notify_op_modified(op)


def new_block(after: Block, types: Iterable[Attribute] = ()) -> Block:
    """An empty block, placed after another."""
    assert after.parent is not None
    block = creation.new_block([*types])
    after.parent.insert_block_after(block, after)
    current_rewriter().handle_block_creation(block)
    return block


def set_terminator(block: Block, op: Operation) -> None:
    """Replace the terminator of `block`, and keep its location."""
    old = terminator_of(block)
    op.location = old.location
    erase(old)
    current_rewriter().append(op, block)


def replace_with_jump(edge: Edge) -> None:
    """Make `edge` the only way out of its block. The terminator's results must be unused."""
    block = edge.source
    set_terminator(block, vocabulary_of(block).jump(edge.target, edge.arguments))


def split_edge(edge: Edge) -> Block:
    """Put a block without arguments on an edge, and return it."""
    assert edge.can_split, "an exception edge cannot be split"
    jump = vocabulary_of(edge.source).jump(edge.target, edge.arguments)
    jump.location = edge.terminator.location
    block = new_block(edge.source)
    current_rewriter().append(jump, block)
    redirect(edge, block, ())
    return block


def join_edges(edges: Sequence[Edge]) -> Block:
    """Send edges that have one target through a new block, placed just before it."""
    target = edges[0].target
    assert target.prev_block is not None and all(edge.can_split for edge in edges)
    block = new_block(target.prev_block, target.arg_types)
    current_rewriter().append(vocabulary_of(target).jump(target, block.args), block)
    for edge in edges:
        redirect(edge, block)
    return block


def split_block(first: Operation) -> Block:
    """Move `first` and the ops after it to a new block. The old one is left unterminated."""
    old = first.parent
    assert old is not None
    block = new_block(old)
    links.move_tail(first, block)
    current_rewriter().notify_op_modified(first)
    return block


def merge_into_predecessor(edge: Edge) -> None:
    """Join two blocks. `edge` is a jump, and the only edge into its target."""
    source, target, rewriter = edge.source, edge.target, current_rewriter()
    for parameter, argument in zip(target.args, edge.arguments, strict=True):
        rewriter.replace_all_uses_with(parameter, argument)
    erase(edge.terminator)
    if target.first_op is not None:
        links.move_tail(target.first_op, source)
    assert target.parent is not None
    target.parent.detach_block(target)


def erase_blocks(blocks: Iterable[Block]) -> None:
    """Remove blocks that only they themselves refer to. Their `parent` becomes None."""
    for block in blocks:
        assert block.parent is not None
        for op in ops_of(block):
            erase(op)
        block.parent.detach_block(block)


@dataclass(eq=False, repr=False)
class EraseUnreachableBlocks(Pattern):
    """Analyses take each block to be reachable, so passes run this first."""

    is_required = True

    cfg: CFG

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op is self.cfg.region.parent:
            erase_blocks(self.cfg.unreachable())


def pruned_cfg(region: Region) -> CFG:
    """The region's CFG, once the blocks that its entry does not reach are erased."""
    return pruned(current_cfg(region))


def current_cfg(region: Region) -> CFG:
    """As `cfg_of`, but quicker between patterns."""
    owner = watched_owner(region)
    return cfg_of(region) if owner is None else kept(_cfg_of_body, owner)


def watched_owner(region: Region) -> Operation | None:
    """The op whose only region this is, if no pattern runs: then each edit so far is noted."""
    owner = region.parent
    if owner is None or len(owner.regions) > 1 or current_rewriter() is not OUTSIDE_PATTERNS:
        return None
    return owner


def _cfg_of_body(op: Operation) -> CFG:
    return cfg_of(op.regions[0])


def pruned(cfg: CFG) -> CFG:
    if cfg.derived(_has_unreachable_blocks):
        assert cfg.region.parent is not None
        apply_once([EraseUnreachableBlocks(cfg)], [cfg.region.parent])
    return cfg


def _has_unreachable_blocks(cfg: CFG) -> bool:
    return len(cfg.blocks) < len(blocks_of(cfg.region))


def keep_arguments(kept: Mapping[Block, Sequence[int]]) -> None:
    """Leave each block only the arguments at these positions. The others must end up unused."""
    edit_arguments(kept, lambda edge, values: [values[index] for index in kept[edge.target]])
    for block, positions in kept.items():
        keep_parameters(block, positions)


def keep_parameters(block: Block, positions: Sequence[int]) -> None:
    """As `keep_arguments`, but whoever enters the block is left as it is."""
    links.set_block_arguments(block, [block.args[index] for index in positions])
    current_rewriter().has_done_action = True
    if (owner := block.parent_op()) is not None:
        note_change(owner)


def has_known_edges(region: Region) -> bool:
    """Each branch is registered, and none leads to the entry block."""
    blocks = blocks_of(region)
    for op in map(last_op_of, blocks):
        if op is None or (BRANCH[type(op)] is None and successors_of(op)):
            return False
    return blocks[0].first_use is None
