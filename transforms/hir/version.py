"""`hir-version-loops`: one test before a loop in place of a bounds check in each iteration."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ...analysis.cfg import Edge
from ...analysis.frequency import WEIGHTS
from ...analysis.induction import Affine, Evolution
from ...analysis.polynomial import Polynomial
from ...analysis.trip_count import Counter, latch_counter
from ...dialects import hir
from ...dialects.interfaces import Operator, dense_sizes, is_conditional
from ...ir import terminator_of
from ...rewriting import Rewriter
from ..loops.copying import Copier, branch, twin
from ..loops.expansion import expand
from ..loops.loop_pass import ROUND_PATTERNS, Change, LoopChange, LoopPass, Workspace, ops_in_loop
from ..ssa.edit.builder import Builder
from ..ssa.edit.cloning import Copy
from ..ssa.edit.edges import replace_with_jump
from .proofs import proof_of

_USUALLY = dense_sizes((200, 1))
_FEWEST_PASSES = 8


@dataclass(eq=False, repr=False)
class VersionLoop(LoopChange):
    """Copies a loop without its bounds checks, and enters the copy if none of them would fail."""

    counter: Counter
    checks: dict[hir.CheckBoundsOp, Affine]
    """Each with its index."""

    def change(self, rewriter: Rewriter) -> list[Copy]:
        entry, header = self.evolution.entry, self.evolution.loop.header
        is_safe = _all_inside(self.before_loop(), self.counter, self.checks)
        copier = Copier(self.evolution)
        fast, arguments, source = copier.copy(), entry.arguments, entry.source
        versions = (fast.blocks[header], arguments), (header, arguments)
        branch(source, self.counter.branch, is_safe, *versions)
        if is_conditional(test := terminator_of(source)):
            test.attributes[WEIGHTS] = _USUALLY
        for check in self.checks:
            edge = twin(Edge(check, 0), fast)
            assert isinstance(edge.terminator, hir.Check)
            fast.values[check.token] = token = proof_of(edge.terminator, rewriter)
            rewriter.replace_all_uses_with(edge.terminator.token, token)
            replace_with_jump(edge)
        return copier.finished()


@dataclass(frozen=True)
class VersionLoopsPass(LoopPass):
    """Gives a counted innermost loop a copy without its bounds checks, and a test that picks it.

    The test is that each index, which must be linear in the counter, is inside its array in the
    first iteration and in the last. If it fails, the original loop runs, and throws where it always
    did. `budget` is the largest loop, in ops.
    """

    name = "hir-version-loops"
    patterns = (VersionLoop, *ROUND_PATTERNS)

    budget: int = 120

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        loop = evolution.loop
        checks = {} if loop.children else _linear_checks(evolution)
        counter = latch_counter(evolution) if checks else None
        if counter is None or not _is_plain(counter):
            return None
        size = len(ops_in_loop(loop))
        if size > self.budget or not workspace.afford(size):
            return None
        counter.guards.read_now()
        return VersionLoop(evolution, workspace, counter, checks)


def _linear_checks(evolution: Evolution) -> dict[hir.CheckBoundsOp, Affine]:
    """One that only some iterations make may be avoided just where it would fail, so it stays."""
    ends = (
        terminator_of(block) for block in evolution.loop.blocks if block in evolution.unavoidable
    )
    checks = (
        op for op in ends if type(op) is hir.CheckBoundsOp and evolution.is_invariant(op.length)
    )
    return {check: index for check in checks if (index := evolution.affine(check.checked))}


def _is_plain(counter: Counter) -> bool:
    most = counter.most_passes
    is_ordered = bool(counter.order.direction) and counter.order.signed
    return is_ordered and counter.first.width == 32 and (most is None or most >= _FEWEST_PASSES)


def _all_inside(
    builder: Builder, counter: Counter, checks: dict[hir.CheckBoundsOp, Affine]
) -> SSAValue:
    """The test. Its arithmetic has 64 bits, in which nothing wraps."""
    evolution, compute = counter.evolution, builder.compute

    def wide(polynomial: Polynomial) -> SSAValue:
        return compute(Operator.SEXT, expand(builder, evolution, polynomial), type_=i64)

    first, limit, size = wide(counter.first), wide(counter.limit), abs(counter.step)
    low, high = (first, limit) if counter.step > 0 else (limit, first)
    distance = compute(Operator.SUB, high, low)
    passes = compute(Operator.SMAX, compute(Operator.ADD, distance, size - counter.order.strict), 0)
    if size > 1:
        passes = compute(Operator.UDIV, passes, size)
    conditions: list[SSAValue] = []
    for check, index in checks.items():
        length, start = wide(evolution.polynomial(check.length)), wide(index.first)
        end = compute(Operator.ADD, start, compute(Operator.MUL, passes, wide(index.step)))
        conditions += (compute(Operator.ULT, each, length) for each in (start, end))
    if not counter.never_wraps:
        # Last, and on the bound itself, so that later passes can read that the copy ends.
        least, greatest = counter.order.limits(32)
        furthest = (greatest if counter.step > 0 else least) - counter.overshoot
        within = Operator.SLE if counter.step > 0 else Operator.SGE
        conditions.append(compute(within, expand(builder, evolution, counter.limit), furthest))
    return reduce(partial(compute, Operator.AND), conditions)
