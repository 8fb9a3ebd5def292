"""From subscripts to pointers that step."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import VectorType, i64
from xdsl.ir import SSAValue

from ...analysis.addresses import address_of
from ...analysis.induction import Evolution
from ...analysis.loops import Loop
from ...analysis.polynomial import Polynomial
from ...analysis.strides import Reference, Walk, pointer_steps, walks
from ...analysis.trip_count import Counter, latch_counter
from ...dialects.interfaces import (
    ACCESS,
    PURE,
    Operator,
    branch_condition,
    effects_of,
    has_subscripts_in_range,
    size_of,
)
from ...ir import operands_of, ops_of
from ...rewriting import Rewriter
from ..ssa.edit.builder import Builder
from .copying import is_brief
from .exit_test import (
    CountDown,
    CounterFromPointer,
    EndByPointer,
    Pointer,
    cheapen_test,
    edge_passing,
)
from .expansion import add_variable, expand, expand_wide, first_address
from .loop_pass import ROUND_PATTERNS, Change, LoopPass, LoopRewrite, Workspace

_MOST_POINTERS = 12
_MOST_STEPPING = 3
_SCALES = (1, 2, 4, 8)


@dataclass
class WalkByPointer(LoopRewrite):
    """Gives the loop a pointer that steps, and addresses some references of a walk from it."""

    walk: Walk
    references: list[Reference]
    pointer: Pointer | None = None
    """The new one, once this has run."""

    def carry_out(self, rewriter: Rewriter) -> None:
        evolution, builder, lowest = self.evolution, self.before_loop(), self.references[0].offset
        first = first_address(builder, evolution, self.walk, lowest)
        step = self._step(builder)
        if isinstance(step, int):
            builder.offset(first, step)  # Give up now if the dialect cannot say this.
        current, following = add_variable(builder, evolution, first, step)
        for reference in self.references:
            old = operands_of(reference.op)[reference.position]
            address = builder.before(reference.op).offset(current, reference.offset - lowest)
            rewriter.set_operand(reference.op, reference.position, address)
            rewriter.erase_if_dead([old])
        is_steady = any(each.op.parent in evolution.unavoidable for each in self.references)
        self.pointer = Pointer(current, first, following, self.walk.stride, is_steady)

    def _step(self, builder: Builder) -> SSAValue | int:
        """In bytes. Where it is no constant, only one subscript moves."""
        if self.walk.stride is None:
            for subscript, index in zip(self.walk.subscripts, self.walk.indices, strict=True):
                if index.step.terms:
                    step = self._widened(builder, index.step)
                    return builder.compute(Operator.MUL, step, subscript.scale)
        return self.walk.stride or 0

    def _widened(self, builder: Builder, step: Polynomial) -> SSAValue:
        """A step between subscripts that are in range fits their width. Any other may not."""
        if step.width == 64 or has_subscripts_in_range(self.references[0].op):
            return builder.resize(expand(builder, self.evolution, step), i64, Operator.SEXT)
        return expand_wide(builder, self.evolution, step)


@dataclass(frozen=True)
class StrengthReducePass(LoopPass):
    """In innermost loops, replace affine subscripts with pointers that step.

    Accesses a constant distance apart share a pointer, if that is at most `reach` bytes. A counter
    that then only ends the loop gives way to a comparison of a pointer, or else counts down to
    zero. With `scaled-index`, for a CPU whose addresses can hold an index, a lone access by the
    counter itself is left as it is.
    With `displaced-index`, where such an address has a displacement too, so are those of vectors.
    With `stepping-access`, where an access can step its pointer, they go if the counter then can.
    """

    name = "ssa-strength-reduce"
    patterns = (WalkByPointer, EndByPointer, CounterFromPointer, CountDown, *ROUND_PATTERNS)

    reach: int = 2040
    scaled_index: bool = False
    displaced_index: bool = False
    stepping_access: bool = False

    def suits(self, loop: Loop) -> bool:
        return not loop.children

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if is_brief(evolution):
            return None
        counter = latch_counter(evolution)
        found = walks(evolution, counter)
        never_wraps = counter is not None and (
            counter.never_wraps or any(walk.bounds(counter) for walk in found)
        )
        frees_counter = self.stepping_access and counter is not None and _only_walks(counter, found)
        paying = found if frees_counter else [each for each in found if self._pays(each, evolution)]
        groups = [(walk, each) for walk in paying for each in self._near(walk)]
        groups.sort(key=lambda group: (not group[0].is_steady, -len(group[1])))
        rewrites = [WalkByPointer(evolution, workspace, *each) for each in groups[:_MOST_POINTERS]]
        for rewrite in rewrites:
            rewrite.apply()
        if counter is None:
            return None
        pointers = [each.pointer for each in rewrites if each.pointer] + _own_pointers(evolution)
        return cheapen_test(counter, never_wraps, pointers, workspace)

    def _pays(self, walk: Walk, evolution: Evolution) -> bool:
        if walk.stride is None and walk.moving_subscripts > 1:
            return False
        if not walk.is_steady and len(evolution.loop.blocks) > 8 * len(walk.references):
            return False
        if not self.scaled_index or len(walk.subscripts) != 1:
            return True
        (subscript,), type_ = walk.subscripts, walk.references[0].value.type
        if subscript.index not in map(evolution.polynomial, evolution.inductions):
            return True
        # A vector loop keeps its counter of 64 bits in any case.
        if self.displaced_index and isinstance(type_, VectorType) and subscript.scale in _SCALES:
            return False
        return any(each.offset for each in walk.references) or subscript.scale != size_of(type_)

    def _near(self, walk: Walk) -> list[list[Reference]]:
        groups: list[list[Reference]] = []
        for reference in sorted(walk.references, key=lambda each: each.offset):
            if not groups or reference.offset - groups[-1][0].offset > self.reach:
                groups.append([])
            groups[-1].append(reference)
        return groups


def _only_walks(counter: Counter, found: list[Walk]) -> bool:
    """Whether the counter does no more than end the loop, and index a few steady walks."""
    evolution = counter.evolution
    if not 0 < len(found) <= _MOST_STEPPING or not all(w.is_steady and w.stride for w in found):
        return False
    accesses = {(each.op, each.position) for walk in found for each in walk.references}
    pending = [v for v in evolution.polynomial(counter.tested).variables() if v in evolution.next]
    seen, test = set(pending), branch_condition(counter.branch).owner
    while pending:
        for use in pending.pop().uses:
            user, passed = use.operation, edge_passing(use.operation, use.index)
            if user is test or (user, use.index) in accesses:
                continue
            if passed is not None and passed[0].target.args[passed[1]] in seen:
                continue
            if user.parent not in evolution.loop or effects_of(user) != PURE or not user.results:
                return False
            pending += (each for each in user.results if each not in seen)
            seen.update(user.results)
    return True


def _own_pointers(evolution: Evolution) -> list[Pointer]:
    """Those that the loop came with, and that each iteration goes through."""
    if not (steps := pointer_steps(evolution)):
        return []
    accesses = ((op, ACCESS[type(op)]) for block in evolution.unavoidable for op in ops_of(block))
    addresses = (address_of(operands_of(op)[access.address]) for op, access in accesses if access)
    used = {address.base for address in addresses if not address.terms}
    return [
        Pointer(each, evolution.initial[each], evolution.next[each], step, is_steady=True)
        for each, step in steps.items()
        if each in used
    ]
