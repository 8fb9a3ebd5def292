"""Writing down what each symbol must know of the others, so that they can be compiled apart."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import combinations

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import BlockArgument, Operation

from ...analysis.aliasing import Aliasing
from ...analysis.call_graph import SUMMARY, Node, contents_of
from ...analysis.origins import Origin, Unknown, may_be_pointer
from ...analysis.pointers import Pointers, arguments_of
from ...analysis.program import Program
from ...analysis.summary import EXPOSED_SLOT, PRIVATE_SLOT, CallEffects, Named, Summary
from ...dialects.interfaces import FUNCTION, GLOBAL, functions_in
from ...rewriting import Pattern, PatternPass, Rewriter, apply_once
from .function_pass import is_plain_cfg
from .heat import ForgetHotLoops

_MOST_PAIRED = 24
"""Of one function's pointers."""


@dataclass(eq=False, repr=False)
class RecordSummary(Pattern):
    """Gives a symbol its summary."""

    is_required = True  # A symbol without one would take what it can see for the whole.

    summaries: Mapping[Operation, Summary]

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if SUMMARY not in op.attributes and (summary := self.summaries.get(op)) is not None:
            op.attributes[SUMMARY] = summary.attribute()
            rewriter.notify_op_modified(op)


class DropSummary(Pattern):
    """Takes a symbol's summary away."""

    is_required = True

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if op.attributes.pop(SUMMARY, None) is not None:
            rewriter.notify_op_modified(op)


@dataclass(frozen=True)
class SummarizePass(PatternPass):
    """Record on each function what its calls touch and what its callers pass, and on each global
    whether it escapes or is read. Later passes go by that, and look into no other function.

    It does so only in a module of at least `size` ops, or of `program_size` if it has the program's
    entry point. A smaller one is quick to compile whole, and its facts then improve as it does.
    """

    name = "ssa-summarize"
    patterns = (RecordSummary, DropSummary)

    size: int = 1000
    program_size: int = 5000

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        drop_summaries(op)
        functions = functions_in(op)
        least = self.program_size if any(map(_is_entry_point, functions)) else self.size
        if sum(len(contents_of(function).ops) for function in functions) < least:
            return
        if all(function.parent_op() is op and is_plain_cfg(function) for function in functions):
            summaries = _Facts(Program(op)).summaries()
            apply_once([RecordSummary(summaries)], summaries)


class DropSummariesPass(PatternPass):
    """Remove what `ssa-summarize` has recorded, which a pass that adds effects would outdate,
    and what `ssa-choose-hot-loops` has."""

    name = "ssa-drop-summaries"
    patterns = (DropSummary, ForgetHotLoops)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        apply_once([ForgetHotLoops()], list(op.ops))
        drop_summaries(op)


def drop_summaries(module: ModuleOp) -> None:
    apply_once([DropSummary()], [op for op in module.ops if SUMMARY in op.attributes])


def _is_entry_point(function: Operation) -> bool:
    facts = FUNCTION[type(function)]
    return facts is not None and (facts.is_entry_point(function) or facts.name(function) == "main")


class _Facts:
    def __init__(self, program: Program) -> None:
        self._program, self._aliasing = program, Aliasing(program)
        self._read = program.objects_touched(writes=False)
        called = [x for x in program.graph.nodes.values() if x.callers and x.passes_by_value]
        parameters = [each for node in called for each in node.parameters if may_be_pointer(each)]
        self._contained = Pointers(program.graph, parameters).contained_parameters()

    def summaries(self) -> dict[Operation, Summary]:
        found: dict[Operation, Summary] = {}
        for node in self._program.graph.nodes.values():
            if GLOBAL[type(node.op)] is not None:
                found[node.op] = self._of_global(node)
            elif node.has_body:
                found[node.op] = self._of_function(node) if node.is_final_function else Summary()
        return found

    def _of_global(self, node: Node) -> Summary:
        if self._program.pointers.escapes(node.name):
            return Summary()
        is_unread = self._read.isdisjoint((node.name, Unknown.ANYTHING))
        return Summary(is_contained=True, is_unread=is_unread)

    def _of_function(self, node: Node) -> Summary:
        pointers = [] if node.has_unknown_callers else [*filter(may_be_pointer, node.parameters)]
        targets = {each.index: self._targets(each) for each in pointers}
        at = self._aliasing.at
        apart = frozenset(
            (first.index, second.index)
            for first, second in combinations(pointers[:_MOST_PAIRED], 2)
            if not self._aliasing.may_alias(at(first, None), at(second, None))
        )
        return Summary(len(node.parameters), self._effects(node), targets, apart)

    def _effects(self, node: Node) -> CallEffects | None:
        footprint = self._program.footprint_of_callee(node)
        if footprint is None or any(arguments_of(call, node) is None for call, _ in node.callers):
            return None
        contained = frozenset(each.index for each in node.parameters if each in self._contained)
        reads, writes = _touched(footprint.reads), _touched(footprint.writes)
        return CallEffects(
            reads, writes, footprint.observable, footprint.allocates, footprint.unwinds, contained
        )

    def _targets(self, parameter: BlockArgument) -> frozenset[Named]:
        return frozenset(map(self._target, self._program.pointers.targets(parameter)))

    def _target(self, origin: Origin) -> Named:
        """Constants go unnamed, so that one more string in a caller leaves the callee as it is."""
        if isinstance(origin, str):
            return PRIVATE_SLOT if self._program.is_constant(origin) else origin
        if isinstance(origin, Operation):
            return EXPOSED_SLOT if self._program.pointers.escapes(origin) else PRIVATE_SLOT
        return origin if isinstance(origin, Unknown) else Unknown.ANYTHING


def _touched(origins: Iterable[object]) -> frozenset[Named]:
    return frozenset(map(_named, origins))


def _named(origin: object) -> Named:
    if isinstance(origin, BlockArgument):
        return origin.index
    return origin if isinstance(origin, str | Unknown) else Unknown.ANYTHING
