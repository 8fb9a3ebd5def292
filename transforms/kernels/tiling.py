"""The pattern that replaces a nest with its schedule, and keeps it for when that does not apply."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from xdsl.dialects.builtin import ModuleOp, i1, i8, i64
from xdsl.ir import Operation, SSAValue

from ...analysis.call_graph import CallGraph
from ...analysis.loops import AS_IS
from ...analysis.nests.reading import LOOPS, Irregular, nest_of_loop
from ...analysis.nests.tree import Access, Nest, PanelAccess, accesses_in, loops_in, variable, walk
from ...diagnostics import Error
from ...diagnostics.remarks import Remarks
from ...dialects.ext import build, layout
from ...dialects.ext.march import contraction_of
from ...rewriting import Pattern, Rewriter
from ..core import requests
from ..core.extents import Extent, add, as_value, product
from ..core.lowering import function_around
from ..core.types import lower_type
from ..ext.capabilities import capabilities_of
from ..ext.emitter import PatternEmitter
from .addressing import Symbols
from .emission import none_negative, write_tree
from .overlap import Separation
from .regions import Values, all_of, branch, keep_as_fallback
from .schedule import LEAST_WORK, PANEL_BYTES, Schedule, Scheduler
from .strides import CACHE_LINE, geometry

_MOST_PAIRS = 32


@dataclass(eq=False, repr=False)
class TileNest(Pattern):
    """Rearranges a `linalg` op, or the outermost loop that holds only affine code."""

    module: ModuleOp
    target: str | None
    remarks: Remarks
    _considered: set[Operation] = field(default_factory=set)
    _panels: dict[Operation, SSAValue] = field(default_factory=dict)
    """By function. No two of its nests run at once."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name in LOOPS or op_class.name.startswith("linalg.")

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not op.regions or op.results or op in self._considered or AS_IS in op.attributes:
            return
        if (function := function_around(op)) is None:
            return
        try:
            nest = nest_of(op)
        except Irregular as reason:
            self._remark(op, f"not rearranged: {reason}")
            return
        except Error:
            return  # The lowering reports it.
        self._considered.update(op.walk())
        cpu = capabilities_of(op, self.target)
        schedule = Scheduler(nest, cpu, may_pack=not self._recurs(function)).schedule()
        separation = _separation(nest) if schedule.is_reordered else Separation()
        if not schedule.changes:
            self._remark(op, "not rearranged: no order that its dependences allow is better")
        elif len(separation.pairs) > _MOST_PAIRS:
            self._remark(op, "not rearranged: too many of its arrays may overlap")
        else:
            tested = "; it is tested for overlap" if separation else ""
            self._remark(op, f"rearranged: {', '.join(schedule.changes)}{tested}")
            is_packed = any(isinstance(node, PanelAccess) for node in walk(schedule.body))
            panel = self._panel(function) if is_packed else None
            _replace(op, nest, schedule, separation, panel, rewriter)

    def _remark(self, op: Operation, verdict: str) -> None:
        self.remarks.add(op, f"'{op.name}'", f"is {verdict}")

    @cached_property
    def _recursive_functions(self) -> set[Operation]:
        components = CallGraph(self.module).components
        return {node.op for nodes in components for node in nodes if node.is_recursive}

    def _recurs(self, function: Operation) -> bool:
        """A panel in each of its frames might overflow the stack."""
        return function in self._recursive_functions

    def _panel(self, function: Operation) -> SSAValue:
        if function not in self._panels:
            entry = function.regions[0].blocks[0]
            emit = PatternEmitter(entry, entry.first_op, function.location)
            bytes_ = layout.array_type([PANEL_BYTES], i8)
            self._panels[function] = emit(build.alloca(bytes_, emit.constant(1, i64), CACHE_LINE))
        return self._panels[function]


def nest_of(op: Operation) -> Nest:
    """Raises an `Error` for what the lowering would refuse, which must not vanish with the op."""
    if op.name in LOOPS:
        nest = nest_of_loop(op)
    else:
        from ...analysis.nests.structured import nest_of_structured  # It imports `linalg`.
        from ...dialects.linalg.generic import generic_of, is_structured

        if not is_structured(op):
            raise Irregular("it has no indexing maps")
        nest = nest_of_structured(
            generic_of(op),
            lambda array: geometry(array).is_row_major,
            may_reassociate=contraction_of(op) != "off",
        )
    for inner in op.walk():
        requests.check(inner)
        for value in (*inner.operands, *inner.results):
            lower_type(value.type)
    return nest


def _separation(nest: Nest) -> Separation:
    by_array: dict[SSAValue, list[Access]] = {}
    for access in accesses_in([nest.root]):
        by_array.setdefault(access.array, []).append(access)
    written = [array for array, found in by_array.items() if any(each.is_store for each in found)]
    separation = Separation()
    for array in written:
        separation.keep_elements_distinct(array)
    for first, second in combinations(by_array, 2):
        if first in written or second in written:
            is_in_place = (first in written) != (second in written)
            may_coincide = is_in_place and _are_in_step(nest, by_array[first] + by_array[second])
            separation.keep_apart(first, second, may_coincide=may_coincide)
    return separation


def _are_in_step(nest: Nest, accesses: list[Access]) -> bool:
    """Whether each iteration has an element to itself at these accesses, and loads it first."""
    counters = {variable(loop.counter) for loop in loops_in([nest.root])}
    subscripts = {each.subscripts for each in accesses}
    return nest.loads_first and len(subscripts) == 1 and counters <= {*subscripts.pop()}


def _replace(
    op: Operation,
    nest: Nest,
    schedule: Schedule,
    separation: Separation,
    panel: SSAValue | None,
    rewriter: Rewriter,
) -> None:
    anchor = op.next_op
    assert op.parent is not None and anchor is not None
    emit = PatternEmitter(op.parent, anchor, op.location)
    symbols = Symbols(emit, nest)
    test = _test(emit, nest, schedule, separation, symbols)
    symbols.assume_contiguous(schedule.contiguous)
    if test is None:
        write_tree(emit, nest, symbols, schedule.body, panel)
        rewriter.erase(op)
        return
    # Other strides are no accident, and so still deserve the optimiser.
    is_rare = not schedule.contiguous
    branch(
        emit,
        test,
        lambda inner: write_tree(inner, nest, symbols, schedule.body, panel),
        lambda inner: keep_as_fallback(inner, [op], as_is=is_rare),
    )


def spare_work(emit: build.Emitter, nest: Nest, symbols: Symbols) -> Extent:
    """Of a `linalg` op: negative if it has too few iterations to gain by a schedule."""
    counts = [symbols.evaluate(emit, loop.upper[0]) for loop in loops_in([nest.root])]
    return add(emit, product(emit, counts), -LEAST_WORK)


def _test(
    emit: build.Emitter, nest: Nest, schedule: Schedule, separation: Separation, symbols: Symbols
) -> SSAValue | None:
    """Whether the schedule applies. The sizes come first, since small calls pay for no more."""
    margins: list[Extent] = [
        symbols.evaluate(emit, each) for each in dict.fromkeys(schedule.conditions)
    ]
    if separation and nest.loads_first and nest.sizes:
        margins.append(spare_work(emit, nest, symbols))
    tests = [none_negative(emit, margins)] if margins else []
    for array in dict.fromkeys(schedule.contiguous):
        tests.append(emit.compare("eq", as_value(emit, symbols.buffer(emit, array).strides[-1]), 1))
    if not separation:
        return all_of(emit, tests) if tests else None
    if not tests:
        return separation.holds(emit)

    def are_separate(inner: build.Emitter) -> Values:
        return [separation.holds(inner)]

    return branch(emit, all_of(emit, tests), are_separate, lambda e: [e.constant(0, i1)])[0]
