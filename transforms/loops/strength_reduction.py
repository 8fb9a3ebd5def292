"""From subscripts to pointers that step."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects.builtin import i64
from xdsl.ir import SSAValue

from ...analysis.induction import Evolution
from ...analysis.strides import Reference, Walk, walks
from ...analysis.trip_count import latch_counter
from ...dialects.interfaces import Operator, branch_of, size_of
from ..ssa.edit.ops import erase_if_dead, set_operand
from .copying import is_brief
from .exit_test import Pointer, end_by_pointer
from .expansion import expand, first_address
from .loop_pass import Change, LoopPass, Workspace

_MOST_POINTERS = 12


@dataclass(frozen=True)
class StrengthReducePass(LoopPass):
    """In innermost loops, replace affine subscripts with pointers that step.

    Accesses a constant distance apart share a pointer, if that is at most `reach` bytes. A counter
    that then only ends the loop gives way to a comparison of a pointer. With `scaled-index`, for a
    CPU whose addresses can hold an index, a lone access by the counter itself is left as it is.
    """

    name = "ssa-strength-reduce"

    reach: int = 2040
    scaled_index: bool = False

    def plan(self, evolution: Evolution, workspace: Workspace) -> Change | None:
        if evolution.loop.children or is_brief(evolution):
            return None
        counter = latch_counter(evolution)
        found = walks(evolution, counter)
        never_wraps = counter is not None and (
            counter.never_wraps or any(walk.bounds(counter) for walk in found)
        )
        groups = [(w, each) for w in found if self._pays(w, evolution) for each in self._near(w)]
        groups.sort(key=lambda group: (not group[0].is_steady, -len(group[1])))
        pointers = [_walk_by_pointer(evolution, workspace, *g) for g in groups[:_MOST_POINTERS]]
        if counter is None or not never_wraps or not counter.order.signed:
            return None
        for pointer in pointers:
            if pointer.stride and pointer.stride % counter.step == 0:
                return end_by_pointer(counter, pointer, workspace)
        return None

    def _pays(self, walk: Walk, evolution: Evolution) -> bool:
        if walk.stride is None and sum(bool(index.step.terms) for index in walk.indices) > 1:
            return False
        if not walk.is_steady and len(evolution.loop.blocks) > 8 * len(walk.references):
            return False
        if not self.scaled_index or len(walk.subscripts) != 1:
            return True
        is_plain = (
            all(each.offset == 0 for each in walk.references)
            and walk.subscripts[0].scale == size_of(walk.references[0].value.type)
            and walk.subscripts[0].index in map(evolution.polynomial, evolution.inductions)
        )
        return not is_plain

    def _near(self, walk: Walk) -> list[list[Reference]]:
        groups: list[list[Reference]] = []
        for reference in sorted(walk.references, key=lambda each: each.offset):
            if not groups or reference.offset - groups[-1][0].offset > self.reach:
                groups.append([])
            groups[-1].append(reference)
        return groups


def _walk_by_pointer(
    evolution: Evolution, workspace: Workspace, walk: Walk, references: list[Reference]
) -> Pointer:
    builder = workspace.before_loop(evolution)
    first = first_address(builder, evolution, walk, references[0].offset)
    step: tuple[SSAValue | int, int] = (walk.stride or 0, 1)
    for subscript, index in zip(walk.subscripts, walk.indices, strict=True):
        if walk.stride is None and index.step.terms:
            wide = builder.resize(expand(builder, evolution, index.step), i64, Operator.SEXT)
            step = (builder.compute(Operator.MUL, wide, subscript.scale), 1)
    if isinstance(step[0], int):
        builder.offset(first, step[0])  # Give up now if the dialect cannot say this.
    header = evolution.loop.header
    current = header.insert_arg(first.type, len(header.args))
    following = builder.before(evolution.back_edge.terminator).offset(current, *step)
    for edge, value in ((evolution.entry, first), (evolution.back_edge, following)):
        branch_of(edge.terminator).set_arguments(
            edge.terminator, edge.position, [*edge.arguments, value]
        )
    for reference in references:
        old = reference.op._operands[reference.position]
        address = builder.before(reference.op).offset(
            current, reference.offset - references[0].offset
        )
        set_operand(reference.op, reference.position, address)
        erase_if_dead([old])
    return Pointer(current, first, following, walk.stride)
