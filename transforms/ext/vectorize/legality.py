"""Whether four iterations of a loop can run op by op, side by side."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import combinations

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, i1, i32
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ....analysis.aliasing import Aliasing
from ....analysis.cfg import edges_into
from ....analysis.induction import Evolution
from ....analysis.strides import Walk, reference_of, walk_of
from ....analysis.trip_count import Counter, latch_counter
from ....dialects.interfaces import (
    FUNCTION,
    Operator,
    branch_condition,
    effects_of,
    is_conditional,
    is_jump,
    operands_if,
    operator_of,
)
from ....ir import block_of, operands_of, ops_of, terminator_of, users_of
from ...loops.copying import is_brief
from ...loops.loop_pass import Workspace, ops_in_loop, values_used_after
from .operations import LANES, VECTOR_OF, high_product_of, inputs_of

LANE_SIZE = 4
_LARGEST_BODY = 100
_MOST_CHECKS = 6
_REDUCTIONS = {
    Operator.SUB: Operator.ADD,
    **{Operator(name): Operator(name) for name in ("add", "and", "or", "xor", "smin", "smax")},
}


@dataclass
class Plan:
    counter: Counter
    walks: dict[Operation, Walk] = field(default_factory=dict)
    """For each load and store. One without a stride is a load whose address is invariant."""
    reductions: dict[SSAValue, Operator] = field(default_factory=dict)
    """By the header's argument."""
    sums: dict[SSAValue, SSAValue] = field(default_factory=dict)
    """The float arguments that stay scalar, each with what an iteration adds to it."""
    direction: int = 0
    """1 if the accesses walk up, -1 if down. Then the first lane is the last iteration's."""
    wide: set[SSAValue] = field(default_factory=set)
    """The values that are needed in every lane."""
    overlaps: list[tuple[Walk, Walk]] = field(default_factory=list)
    """What must be checked at run time: the earlier and the later, or a store and a fixed load."""
    results: list[SSAValue] = field(default_factory=list)
    """What the end of an iteration hands on, to the next or to what follows the loop."""

    @property
    def evolution(self) -> Evolution:
        return self.counter.evolution


def plan_for(evolution: Evolution, aliasing: Aliasing, workspace: Workspace) -> Plan | None:
    loop = evolution.loop
    counter = None if is_brief(evolution) else latch_counter(evolution)
    if counter is None or not counter.order.direction or counter.first.width not in (32, 64):
        return None
    ops = ops_in_loop(loop)
    ends = map(terminator_of, loop.blocks)
    if len(ops) > _LARGEST_BODY or len(loop.exit_edges) > 1 or abs(counter.step) > 1 << 16:
        return None
    if (counter.most_passes or 2 * LANES) < 2 * LANES - 1 or counter.passes == 0:
        return None
    if not all(is_jump(op) or is_conditional(op) for op in ends):
        return None
    facts = FUNCTION[type(workspace.function)]
    may_invent = facts is not None and facts.allows_invented_stores(workspace.function)
    plan = Plan(counter)
    is_legal = (
        _classify_arguments(plan)
        and _classify_accesses(plan, ops)
        and _touches_nothing_new(plan, aliasing, may_invent)
        and _find_results(plan)
        and _find_wide_values(plan)
        and _keeps_dependences(plan, aliasing)
    )
    return plan if is_legal and workspace.afford(2 * len(ops)) else None


def _classify_arguments(plan: Plan) -> bool:
    evolution, latch = plan.evolution, plan.counter.branch
    for argument, following in evolution.next.items():
        if argument.type == f32:
            terms = operands_if(following, Operator.FADD)
            if not terms or argument not in terms or not argument.has_one_use():
                return False
            if any(
                user.parent in evolution.loop and user is not latch for user in users_of(following)
            ):
                return False
            plan.sums[argument] = terms[1] if terms[0] is argument else terms[0]
        elif argument not in evolution.inductions:
            operator = _reduction_of(argument, evolution) if argument.type == i32 else None
            if operator is None:
                return False
            plan.reductions[argument] = operator
    return True


def _reduction_of(argument: SSAValue, evolution: Evolution) -> Operator | None:
    """The one operator by which values join `argument`, if nothing else looks at the total."""
    loop = evolution.loop
    chain, operators = {argument}, set[Operator | None]()
    for block in loop.blocks:
        for merge in block.args if block is not loop.header else ():
            joins = {edge.arguments[merge.index] in chain for edge in edges_into(block)}
            if len(joins) > 1:
                return None
            chain.update([merge] if joins == {True} else ())
        for op in ops_of(block)[:-1]:
            inside = [operand in chain for operand in operands_of(op)]
            if not any(inside):
                continue
            operator = operator_of(op)
            if operator is Operator.SELECT and inside == [False, True, True]:
                pass
            elif inside == [True, False] or (
                inside == [False, True] and operator is not Operator.SUB
            ):
                operators.add(_REDUCTIONS.get(operator))  # pyright: ignore[reportArgumentType]
            else:
                return None
            chain.update(op.results)
    handed_on = [each for each, value in evolution.next.items() if value in chain]
    return operators.pop() if len(operators) == 1 and handed_on == [argument] else None


def _classify_accesses(plan: Plan, ops: list[Operation]) -> bool:
    evolution = plan.evolution
    for op in ops:
        effects = effects_of(op)
        if effects.speculatable and effects.repeatable:
            continue
        is_plain = type(op) in (llvm.LoadOp, llvm.StoreOp) and not effects.observable
        reference = reference_of(op, evolution) if is_plain else None
        walk = reference and walk_of([reference], evolution)
        if not reference or not walk or reference.value.type not in VECTOR_OF:
            return False
        is_fixed = not reference.is_store and not any(each.step.terms for each in walk.indices)
        if not (is_fixed and walk.is_steady):
            plan.direction = plan.direction or (-1 if walk.stride == -LANE_SIZE else 1)
            if walk.stride != plan.direction * LANE_SIZE:
                return False
        plan.walks[op] = walk
    plan.direction = plan.direction or 1
    return bool(plan.walks or plan.reductions or plan.sums)


def _touches_nothing_new(plan: Plan, aliasing: Aliasing, may_invent: bool) -> bool:
    """A lane reads and writes its elements whichever way it branches."""
    evolution = plan.evolution
    done: dict[Block, set[tuple[Hashable, bool]]] = {}
    for block in evolution.loop.blocks:
        edges = edges_into(block) if block is not evolution.loop.header else []
        done[block] = set.intersection(*(done[e.source] for e in edges)) if edges else set()
        for op in filter(plan.walks.__contains__, ops_of(block)):
            done[block] |= {
                (_element(plan.walks[op]), writes) for writes in (False, not op.results)
            }
    always = done[evolution.back_edge.source]
    for op, walk in plan.walks.items():
        if (_element(walk), False) not in always:
            return False
        if not op.results and (_element(walk), True) not in always:
            whole = aliasing.at(walk.references[0].base, None)
            is_known = aliasing.object_size(whole.address.base) is not None
            if not may_invent or not is_known or aliasing.is_constant(whole):
                return False
    return True


def _element(walk: Walk) -> Hashable:
    return walk.references[0].path, walk.references[0].offset


def _find_results(plan: Plan) -> bool:
    counter, evolution = plan.counter, plan.evolution
    handed_on = [
        *values_used_after(evolution.loop),
        *operands_of(counter.branch)[1:],
        counter.tested,
    ]
    plan.results = [v for v in dict.fromkeys(handed_on) if block_of(v) in evolution.loop]
    totals = {evolution.next[argument] for argument in (*plan.reductions, *plan.sums)}
    return block_of(counter.bound) not in evolution.loop and all(
        value in totals or evolution.affine(value) is not None for value in plan.results
    )


def _find_wide_values(plan: Plan) -> bool:
    evolution, loop = plan.evolution, plan.evolution.loop
    pending = [walk.references[0].value for op, walk in plan.walks.items() if not op.results]
    pending += (evolution.next[argument] for argument in plan.reductions)
    pending += plan.sums.values()
    forks = (terminator_of(block) for block in loop.blocks)
    pending += (
        branch_condition(op) for op in forks if is_conditional(op) and op is not plan.counter.branch
    )
    while pending:
        value = pending.pop()
        if value in plan.wide:
            continue
        if value in plan.sums or (value.type not in VECTOR_OF and value.type != i1):
            return False
        plan.wide.add(value)
        if evolution.is_invariant(value) or evolution.affine(value) or value in plan.reductions:
            continue
        if isinstance(value, BlockArgument):
            pending += (edge.arguments[value.index] for edge in edges_into(value.block))
        elif isinstance(value, OpResult) and value.op not in plan.walks:
            product = high_product_of(value)
            inputs = [product.factor] if product else inputs_of(value.op)
            if inputs is None:
                return False
            pending += inputs
    # Taking lanes apart for a sum costs about what loading them one by one does.
    work = [v for v in plan.wide if v.owner not in plan.walks and not evolution.is_invariant(v)]
    return len(work) >= 3 * len(plan.sums)


def _keeps_dependences(plan: Plan, aliasing: Aliasing) -> bool:
    """An op now runs for later iterations before the ops after it have run for earlier ones."""
    checked: dict[Hashable, tuple[Walk, Walk]] = {}
    for earlier, later in combinations(plan.walks.values(), 2):
        (first,), (second,) = earlier.references, later.references
        if not (first.is_store or second.is_store):
            continue
        if first.path == second.path:
            if 0 < (second.offset - first.offset) * plan.direction < LANES * LANE_SIZE:
                return False
        elif aliasing.may_alias(aliasing.at(first.base, None), aliasing.at(second.base, None)):
            pair = (earlier, later) if earlier.stride else (later, earlier)
            checked[_element(pair[0]), _element(pair[1])] = pair
    plan.overlaps = list(checked.values())
    return len(checked) <= _MOST_CHECKS
