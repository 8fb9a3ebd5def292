"""The values that one iteration hands to the next, other than inductions.

Each has a *state* in the vector loop, which is made from its first value and gives its last.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Operation, SSAValue

from ....analysis.cfg import edges_into
from ....dialects import ext
from ....dialects.ext import Reduction, build
from ....dialects.ext.fast_math import flags_of
from ....dialects.ext.lanes import has_integer_lanes, lane_bits, lane_count
from ....dialects.interfaces import Operator, is_conditional, operands_if, operator_of
from ....ir import operands_of, ops_of, users_of
from ..vectors.computing import joined
from .body import Body, Obstacle, lane_for

_IDENTITIES = {
    Reduction.ADD: 0,
    Reduction.XOR: 0,
    Reduction.MUL: 1,
    Reduction.FADD: -0.0,
    Reduction.FMUL: 1.0,
}
"""In the others, it does no harm that the first value counts once for each lane."""
_BY_NAME = {each.value: each for each in Reduction} | {"sub": Reduction.ADD, "fsub": Reduction.FADD}
_ON_LOW_BITS = (Reduction.ADD, Reduction.MUL, Reduction.AND, Reduction.OR, Reduction.XOR)
_NEEDS = {
    **dict.fromkeys((Reduction.FADD, Reduction.FMUL), FastMathFlag.REASSOC),
    **dict.fromkeys((Reduction.MINNUM, Reduction.MAXNUM), FastMathFlag.NO_SIGNED_ZEROS),
}
_RESIZES = (Operator.TRUNC, Operator.ZEXT, Operator.SEXT)


@dataclass(eq=False)
class Carried:
    """A value that does not depend on itself, such as the element before. Its state is the vector
    that `following` was last."""

    current: SSAValue
    """An argument of the header, or a load of what the iteration before has stored."""
    following: SSAValue
    initial: SSAValue

    def start(self, emit: build.Emitter, initial: SSAValue, lanes: int) -> SSAValue:
        return emit.splat(initial, lanes)

    def finish(self, emit: build.Emitter, state: SSAValue, initial: SSAValue) -> SSAValue:
        return emit.extract_lane(state, lane_count(state.type) - 1)


@dataclass(eq=False)
class OrderedSum(Carried):
    """It stays scalar, and takes its terms from the lanes one by one."""

    term: SSAValue

    def start(self, emit: build.Emitter, initial: SSAValue, lanes: int) -> SSAValue:
        return initial

    def finish(self, emit: build.Emitter, state: SSAValue, initial: SSAValue) -> SSAValue:
        return state


@dataclass(eq=False)
class Accumulator(Carried):
    """Each lane has a total of its own. This one is either its first value or one other."""

    def join(self, emit: build.Emitter, a: SSAValue, b: SSAValue, initial: SSAValue) -> SSAValue:
        return emit.select(emit.compare("eq", a, emit.splat(initial, lane_count(a.type))), b, a)

    def finish(self, emit: build.Emitter, state: SSAValue, initial: SSAValue) -> SSAValue:
        while half := lane_count(state.type) // 2:
            low, high = (emit.shuffle(state, state, range(at, at + half)) for at in (0, half))
            state = self.join(emit, low, high, initial)
        return emit.extract_lane(state, 0)


@dataclass(eq=False)
class Extreme(Accumulator):
    """The least or the greatest float, found by comparing."""

    predicate: str
    FLAGS: ClassVar = frozenset((FastMathFlag.NO_NANS, FastMathFlag.NO_SIGNED_ZEROS))

    def join(self, emit: build.Emitter, a: SSAValue, b: SSAValue, initial: SSAValue) -> SSAValue:
        return emit.select(emit.compare(self.predicate, a, b), a, b)


@dataclass(eq=False)
class Total(Accumulator):
    reduction: Reduction

    def start(self, emit: build.Emitter, initial: SSAValue, lanes: int) -> SSAValue:
        if self.reduction in _IDENTITIES:
            initial = emit.constant(_IDENTITIES[self.reduction], initial.type)
        return emit.splat(initial, lanes)

    def join(self, emit: build.Emitter, a: SSAValue, b: SSAValue, initial: SSAValue) -> SSAValue:
        return joined(self.reduction, emit, a, b)

    def finish(self, emit: build.Emitter, state: SSAValue, initial: SSAValue) -> SSAValue:
        start = initial if self.reduction in _IDENTITIES else None
        return emit(ext.ReduceOp(self.reduction, state, start, unordered=True))


@dataclass
class _Chain:
    """All that an iteration computes from one carried value."""

    values: set[SSAValue]
    joins: set[Reduction | str] = field(default_factory=set)
    """A string is the predicate of an `Extreme`."""
    replacements: set[SSAValue] = field(default_factory=set)
    """What a choice may put in its place."""
    narrowest: int | None = None
    """The fewest bits that it is resized to."""
    missing: str | None = None
    """The fast-math flags that an op lacks."""
    is_seen: bool = False
    """Something other than a join looks at the total."""

    def choose(self, result: SSAValue, options: list[SSAValue]) -> None:
        if not self.values.isdisjoint(options):
            self.values.add(result)
            self.replacements.update(each for each in options if each not in self.values)

    def follow(self, op: Operation) -> None:
        operands, operator = list(operands_of(op)), operator_of(op)
        inside = [each in self.values for each in operands]
        name = op.intrinsic.value if type(op) is ext.IntrinsicOp else str(operator)
        if not any(inside):
            return
        if operator is Operator.SELECT and not inside[0]:
            self.choose(op.results[0], operands[1:])
        elif operator is Operator.SELECT:
            self.is_seen |= type(operands[0].owner) is not llvm.FCmpOp
        elif type(op) is llvm.FCmpOp and not all(inside):
            self._compare(op)
        elif operator in _RESIZES:
            self.narrowest = min(self.narrowest or 64, lane_bits(op.results[0].type))
        elif name in _BY_NAME and not all(inside) and (inside[0] or not name.endswith("sub")):
            self.joins.add(reduction := _BY_NAME[name])
            if (flag := _NEEDS.get(reduction)) and flag not in flags_of(op.results[0]):
                self.missing = f"'{flag.value}'"
        else:
            self.is_seen = True
        self.values.update(op.results)

    def _compare(self, op: llvm.FCmpOp) -> None:
        way, operands, users = build.predicate_of(op)[1:], list(op.operands), users_of(op.res)
        arms = list(users[0].operands[1:]) if len(users) == 1 else []
        is_choice = arms in (operands, operands[::-1]) and type(users[0]) is llvm.SelectOp
        if not is_choice or way not in ("lt", "le", "gt", "ge"):
            self.is_seen = True
            return
        self.joins.add("olt" if way.startswith("l") == (arms == operands) else "ogt")
        if not Extreme.FLAGS.issubset(flags_of(op.res)):
            self.missing = "'nnan' and 'nsz'"


def _chain_from(current: SSAValue, body: Body, own_store: Operation | None) -> _Chain:
    chain = _Chain({current})
    for block in body.loop.blocks:
        for merge in block.args if block is not body.loop.header else ():
            chain.choose(merge, [edge.arguments[merge.index] for edge in edges_into(block)])
        *ops, end = ops_of(block)
        for op in ops:
            if op is not own_store:
                chain.follow(op)
        chain.is_seen |= is_conditional(end) and end.operands[0] in chain.values
    return chain


def classify(plain: Carried, body: Body, own_store: Operation | None = None) -> Carried:
    """The kind of carried value that `plain` is. `own_store` keeps it in memory."""
    current, following = plain.current, plain.following
    parts = (current, following, plain.initial)
    chain = _chain_from(current, body, own_store)
    if lane_for(current.type) != current.type:
        raise Obstacle("it follows a pointer that does not move by equal steps")
    if following not in chain.values:
        return plain
    chain.is_seen |= any(
        value in chain.values for argument, value in body.next.items() if argument is not current
    )
    join = next(iter(chain.joins), None)
    if chain.narrowest is not None:
        chain.is_seen |= join not in _ON_LOW_BITS or chain.narrowest < lane_bits(current.type)
    if chain.is_seen or len(chain.joins) + len(chain.replacements) != 1 or current.type == i1:
        raise Obstacle("an iteration uses a result of the one before it, other than to reduce it")
    if join is None:
        if has_integer_lanes(current.type) and all(map(body.is_invariant, chain.replacements)):
            return Accumulator(*parts)
        raise Obstacle("it keeps the last of the values that meet a condition")
    if chain.missing is None:
        return Total(*parts, join) if isinstance(join, Reduction) else Extreme(*parts, join)
    terms = operands_if(following, Operator.FADD)
    if terms and chain.values == {current, following}:
        return OrderedSum(*parts, terms[1] if terms[0] is current else terms[0])
    raise Obstacle(f"it reduces floats in order; {chain.missing} would allow another")
