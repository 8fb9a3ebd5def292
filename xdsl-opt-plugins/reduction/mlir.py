"""Reducing a module of any dialects. The verifier has the last word on each edit."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, BlockArgument, Operation, Region, SSAValue
from xdsl.targets.mlir import MLIRTarget
from xdsl.traits import IsTerminator, NoTerminator

from ...analysis.cfg import Edge, edges_from, edges_into, only_edge_into, successors
from ...diagnostics import Error
from ...dialects import mach
from ...dialects.interfaces import BRANCH, Inexpressible, vocabulary_of
from ...ir import blocks_of, links, ops_of, terminator_of
from ..extraction.module import (
    drop_body,
    erase,
    has_code,
    mentioned_by,
    symbol_name,
    symbols_in,
    trim_embedded_ir,
)
from ..running import emit, verify
from .listing import StandIn
from .paths import detours, reachable
from .program import Format, Program, Reduction, Size
from .stand_ins import StandIns, has_signature, is_stand_in, update_signature

_GENERIC = re.compile(r'^\s*"(?:builtin\.module|\w+\.func)"\(', re.M)


def _ends_block(op: Operation) -> bool:
    if op.successors or op.has_trait(IsTerminator, value_if_unregistered=False):
        return True
    owner = op.parent_op()
    needs_one = owner is not None and not owner.has_trait(NoTerminator)
    return op.next_op is None and needs_one


class ModuleProgram(Program):
    def __init__(self, ctx: Context, module: ModuleOp, target: MLIRTarget) -> None:
        self.module = module
        self._print = partial(emit, ctx, module, target)

    def text(self) -> str:
        """An op's own code may count on anything that an edit has undone, and fail in any way."""
        try:
            verify(self.module)
            return self._print().rstrip() + "\n"
        except Exception as error:
            raise Error(f"the edit has left invalid IR: {error}") from None

    def size(self) -> Size:
        ops = self._code()
        blocks = [block for op in self.module.walk() for r in op.regions for block in r.blocks]
        parts = sum(not is_stand_in(op) and not _ends_block(op) for op in ops)
        parts += sum(1 + len(successors(block)) for block in blocks)
        parts += sum(len(block.args) for block in blocks if block.prev_block is not None)
        return Size(len(self.functions()), parts, len(ops))

    def _code(self) -> list[Operation]:
        symbols = {self.module, *symbols_in(self.module)}
        ops = (op for op in self.module.walk() if op not in symbols)
        return [op for op in ops if not isinstance(op, mach.LabelOp)]

    @cached_property
    def _mentioned(self) -> set[str]:
        symbols = symbols_in(self.module)
        nameless = [op for op in self.module.ops if symbol_name(op) is None and not op.regions]
        return {n for op in (*symbols, *nameless) for n in mentioned_by(op) - {symbol_name(op)}}

    @cached_property
    def _uncalled(self) -> set[Operation]:
        fixed = {"main", *self._mentioned}
        return {op for op in self.functions() if symbol_name(op) not in fixed}

    def _stand_ins(self, kind: StandIn = StandIn.VARIABLE) -> StandIns:
        return StandIns(kind, self._uncalled)

    # Symbols.

    def functions(self) -> list[Operation]:
        return [op for op in symbols_in(self.module) if has_code(op)]

    def remove_functions(self, functions: Sequence[Operation]) -> None:
        gone = set(functions)
        staying = (op for op in symbols_in(self.module) if op not in gone)
        called = set[str]().union(*map(mentioned_by, staying))
        for op in functions:
            (drop_body if symbol_name(op) in called else erase)(op)
        trim_embedded_ir(self.module)

    def unused_symbols(self) -> list[Operation]:
        others = (op for op in symbols_in(self.module) if not has_code(op))
        return [op for op in others if symbol_name(op) not in self._mentioned]

    def remove_symbols(self, symbols: Sequence[Operation]) -> None:
        for op in symbols:
            erase(op)

    # Ops.

    def ops(self) -> list[Operation]:
        return [op for op in self._code() if not _ends_block(op)]

    def remove_ops(self, ops: Sequence[Operation], kind: StandIn) -> None:
        stand_ins = self._stand_ins(kind)
        for op in reversed(ops):
            for result in op.results:
                if result.first_use is not None:
                    links.move_uses(result, stand_ins.at(op, result.type, op.operands))
            erase(op)

    def inner_blocks(self) -> list[Block]:
        """Those that are the whole of a region, such as a loop's body."""
        regions = (region for op in self.ops() for region in op.regions)
        return [region.block for region in regions if len(region.blocks) == 1]

    def hoist(self, blocks: Sequence[Block]) -> None:
        """Put each block's ops in place of the op that holds it."""
        stand_ins = self._stand_ins()
        owners = {block.parent_op(): block for block in blocks}
        for owner, block in reversed(owners.items()):
            assert owner is not None
            for argument in block.args:
                if argument.first_use is not None:
                    links.move_uses(argument, stand_ins.at(owner, argument.type, owner.operands))
            yielded: list[SSAValue] = []
            for op in ops_of(block):
                if _ends_block(op):
                    yielded += op.operands
                else:
                    links.unlink(op)
                    links.link_before(op, owner)
            for result in owner.results:
                if result.first_use is not None:
                    preferred = [*yielded[result.index :], *owner.operands]
                    links.move_uses(result, stand_ins.at(owner, result.type, preferred))
            erase(owner)

    def attributes(self) -> list[tuple[Operation, str]]:
        return [
            (op, name) for op in self.module.walk() for name in op.attributes if name[-2:] != "__"
        ]

    def remove_attributes(self, attributes: Sequence[tuple[Operation, str]]) -> None:
        for op, name in attributes:
            del op.attributes[name]

    # Control flow.

    def _graphs(self) -> list[Region]:
        """The regions with several blocks, and branches that say what they pass."""
        return [
            region
            for op in self.module.walk()
            for region in op.regions
            if region.first_block is not region.last_block
            and all(BRANCH[type(b.last_op)] or not successors(b) for b in region.blocks)
        ]

    def blocks(self) -> list[Block]:
        return [block for region in self._graphs() for block in blocks_of(region)[1:]]

    def remove_blocks(self, blocks: Sequence[Block]) -> None:
        stand_ins, gone = self._stand_ins(), set(blocks)
        ways = detours(blocks, successors)
        regions = [*dict.fromkeys(block.parent for block in blocks if block.parent)]
        for region in regions:
            exits = [terminator_of(block) for block in region.blocks if not successors(block)]
            for block in (block for block in blocks_of(region) if block not in gone):
                for edge in edges_from(block):
                    if (way := ways.get(edge.target)) is not None:
                        passed = next(e for e in edges_from(way.last) if e.target is way.target)
                        _redirect(edge, way.target, passed.arguments)
                if not gone.isdisjoint(successors(block)):
                    kept = [edge for edge in edges_from(block) if edge.target not in gone]
                    _keep_edges(block, kept, exits, stand_ins)
            _drop_unreachable(region, stand_ins)

    def edges(self) -> list[Edge]:
        forks = (b for region in self._graphs() for b in region.blocks if len(successors(b)) > 1)
        return [edge for block in forks for edge in edges_from(block)]

    def follow_only(self, edges: Sequence[Edge]) -> None:
        stand_ins = self._stand_ins()
        by_block = {edge.source: edge for edge in edges}
        for block, edge in by_block.items():
            _replace_terminator(block, _jump(edge), stand_ins)
        for region in dict.fromkeys(block.parent for block in by_block if block.parent):
            _drop_unreachable(region, stand_ins)

    def joints(self) -> list[Block]:
        entered = ((block, only_edge_into(block)) for block in self.blocks())
        return [b for b, e in entered if e and e.source is not b and len(successors(e.source)) == 1]

    def merge(self, joints: Sequence[Block]) -> None:
        for block in joints:
            [edge] = edges_into(block)
            source = edge.source
            for parameter, value in zip(block.args, edge.arguments, strict=True):
                links.move_uses(parameter, value)
            erase(edge.terminator)
            for op in ops_of(block):
                links.unlink(op)
                if not isinstance(op, mach.LabelOp):
                    links.link_last(op, source)
            assert block.parent is not None
            block.parent.detach_block(block)

    def arguments(self) -> list[BlockArgument]:
        entries = [op.regions[0].blocks[0] for op in self.functions() if op in self._uncalled]
        entries = [block for block in entries if has_signature(block.parent_op())]  # pyright: ignore
        unused = [each for block in entries for each in block.args if each.first_use is None]
        return [*unused, *(each for block in self.blocks() for each in block.args)]

    def remove_arguments(self, arguments: Sequence[BlockArgument]) -> None:
        stand_ins, gone = self._stand_ins(StandIn.TRIVIAL), set(arguments)
        for argument in arguments:
            if argument.first_use is not None:
                value = stand_ins.at(terminator_of(argument.block), argument.type)
                links.move_uses(argument, value)
        for block in dict.fromkeys(argument.block for argument in arguments):
            kept = [each for each in block.args if each not in gone]
            for edge in edges_into(block):
                _redirect(edge, block, [edge.arguments[each.index] for each in kept])
            links.set_block_arguments(block, kept)
            if block.prev_block is None and (function := block.parent_op()) is not None:
                update_signature(function, block)


def _redirect(edge: Edge, target: Block, arguments: Sequence[SSAValue]) -> None:
    branch = BRANCH[type(edge.terminator)]
    assert branch is not None
    if arguments or edge.arguments:
        branch.set_arguments(edge.terminator, edge.position, arguments)
    edge.terminator.successors[edge.position] = target


def _jump(edge: Edge) -> Operation:
    return vocabulary_of(edge.source).jump(edge.target, edge.arguments)


def _keep_edges(
    block: Block, kept: Sequence[Edge], exits: Sequence[Operation], stand_ins: StandIns
) -> None:
    """With no edge left, the block leaves the region as another one did."""
    old = terminator_of(block)
    if len({edge.target for edge in kept}) > 1:
        for edge in set(edges_from(block)).difference(kept):
            _redirect(edge, kept[0].target, kept[0].arguments)
    elif kept:
        _replace_terminator(block, _jump(kept[0]), stand_ins)
    elif exits:
        values = {value: stand_ins.at(old, value.type) for value in exits[0].operands}
        _replace_terminator(block, exits[0].clone(values), stand_ins)
    else:
        raise Inexpressible("a way out of the region")


def _replace_terminator(block: Block, new: Operation, stand_ins: StandIns) -> None:
    old = terminator_of(block)
    for result in old.results:
        if result.first_use is not None:
            links.move_uses(result, stand_ins.at(old, result.type))
    erase(old)
    links.link_last(new, block)


def _drop_unreachable(region: Region, stand_ins: StandIns) -> None:
    live = reachable(region.blocks[0], successors)
    dead = [block for block in region.blocks if block not in live]
    values: list[SSAValue] = []
    for block in dead:
        values += block.args
        for op in ops_of(block):
            values += op.results
            erase(op)
        region.detach_block(block)
    for value in values:
        for use in list(value.uses):
            user = use.operation
            links.set_operand(user, use.index, stand_ins.at(user, value.type))


_REDUCTIONS = (
    Reduction("symbols", ModuleProgram.unused_symbols, ModuleProgram.remove_symbols),
    Reduction("blocks", ModuleProgram.blocks, ModuleProgram.remove_blocks),
    Reduction("ops", ModuleProgram.ops, partial(ModuleProgram.remove_ops, kind=StandIn.VARIABLE)),
    Reduction("regions", ModuleProgram.inner_blocks, ModuleProgram.hoist),
    Reduction("edges", ModuleProgram.edges, ModuleProgram.follow_only),
    Reduction("jumps", ModuleProgram.joints, ModuleProgram.merge),
    Reduction("values", ModuleProgram.ops, partial(ModuleProgram.remove_ops, kind=StandIn.TRIVIAL)),
    Reduction("arguments", ModuleProgram.arguments, ModuleProgram.remove_arguments),
    Reduction("attributes", ModuleProgram.attributes, ModuleProgram.remove_attributes),
)


def mlir_format(ctx: Context, text: str, read: Callable[[str], ModuleOp]) -> Format:
    """`read` also verifies, so no other checker is needed."""
    target = MLIRTarget(print_generic_format=_GENERIC.search(text) is not None)
    functions = Reduction("functions", ModuleProgram.functions, ModuleProgram.remove_functions)
    return Format(lambda text: ModuleProgram(ctx, read(text), target), (), functions, _REDUCTIONS)
