"""Forwarding stored and loaded values to later loads."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from ...analysis.aliasing import Aliasing
from ...analysis.dominators import dominators_of
from ...analysis.kept import run_unless_idle
from ...analysis.memory_contents import Content, MemoryContents
from ...analysis.program import Program
from ...analysis.value_numbering import ValueNumbering
from ...ir import block_of
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from ...rewriting.ssa import Incoming, NewArguments
from .edit.builder import builder_before
from .edit.edges import pruned_cfg
from .function_pass import plain_functions
from .globals import build_constant
from .gvn import ValueNumberingPass, numbering_patterns, skip_repeated_checks


@dataclass(eq=False, repr=False)
class FoldConstantLoad(Pattern):
    """Replaces a load from a constant global, or from bytes that were filled, with its value."""

    memory: MemoryContents

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (known := self.memory.constant_loads.get(op)) is not None:
            (result,) = op.results
            value = build_constant(known, result.type, builder_before(op, rewriter))
            rewriter.replace(op, (), [value])


@dataclass(eq=False, repr=False)
class ReuseRead(Pattern):
    """Replaces a load, or a call that only reads, with the value that it is known to give.

    Where that differs from one path to another, blocks get arguments for it.
    """

    memory: MemoryContents

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (content := self.memory.repeated_reads.get(op)) is None:
            return
        joins = _joins_without_value(content)
        needed = [content, *(source for join in joins for source in join.sources.values())]
        if any(
            isinstance(each.value, SSAValue) and block_of(each.value) is None for each in needed
        ):
            return  # Another pattern has erased it since the walk came by.
        if joins:
            arguments = NewArguments()
            for join in joins:
                assert join.block is not None and join.type is not None
                join.value = arguments.add(join.block, join.type, _incoming(join))
            arguments.finish()
        rewriter.replace(op, (), [_value_of(content)])


@dataclass(eq=False, repr=False)
class EraseRepeatedStore(Pattern):
    """Erases a store of the value that is already there."""

    memory: MemoryContents

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op in self.memory.repeated_stores:
            rewriter.erase(op)


_ON_MEMORY = (FoldConstantLoad, ReuseRead, EraseRepeatedStore)


@dataclass(frozen=True)
class LoadEliminationPass(PatternPass):
    """Replace a load with the value last stored or loaded there, on all paths to it.

    It also does all that `ssa-gvn` does, reads constant globals, reuses the results of calls that
    only read memory, and removes a store of the value that is already there. With
    `only_inner_loops`, it follows memory only within innermost loops, which is quicker.
    """

    name = "ssa-loads"
    patterns = (*ValueNumberingPass.patterns, *_ON_MEMORY)

    only_inner_loops: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        aliasing = Aliasing(Program(op))
        run = partial(self._reuse_contents, aliasing)
        for function in plain_functions(op):
            run_unless_idle(self, function, run, given=aliasing.program.surroundings(function))

    def _reuse_contents(self, aliasing: Aliasing, function: Operation) -> None:
        numbering = ValueNumbering(dominators_of(pruned_cfg(function.regions[0])), aliasing.program)
        memory = MemoryContents(numbering, aliasing, only_inner_loops=self.only_inner_loops)
        on_memory = [pattern(memory) for pattern in _ON_MEMORY]
        apply_once([*numbering_patterns(numbering), *on_memory], memory.walk())
        skip_repeated_checks(numbering)


def _joins_without_value(wanted: Content) -> list[Content]:
    joins: dict[Content, None] = {}
    pending = [wanted]
    while pending:
        content = pending.pop()
        if content.value is None and content not in joins:
            joins[content] = None
            pending += content.sources.values()
    return list(joins)


def _incoming(content: Content) -> Incoming:
    for predecessor, source in content.sources.items():
        yield predecessor, _value_of(source)


def _value_of(content: Content) -> SSAValue:
    assert isinstance(content.value, SSAValue)
    return content.value
