"""Whether a loop may be vectorised, and all that it takes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from xdsl.dialects import llvm
from xdsl.ir import Operation, SSAValue

from ....analysis.loops import AS_IS, Loop
from ....analysis.polynomial import Polynomial
from ....analysis.trip_count import Counter, latch_counter
from ....dialects.ext import abi
from ....dialects.ext.lanes import is_vector
from ....dialects.interfaces import effects_of, is_conditional, is_jump
from ....ir import operands_of, terminator_of
from ...loops.copying import is_brief
from ...loops.expansion import passes_polynomial
from ...loops.loop_pass import ops_in_loop, values_used_after
from ..capabilities import Capabilities
from ..vectors.approximations import has_approximation, may_approximate
from .accesses import Access, Accesses
from .body import Body, Obstacle, behind_offsets, is_plain_access
from .carried import Accumulator, Carried, classify
from .dependences import Dependences, MayAlias, Pair, dependences_of
from .widths import Widths

_LARGEST_BODY = 160
"""It also bounds the recursion of `widening`."""


@dataclass(frozen=True)
class Setting:
    """What the vectoriser is told of a function."""

    capabilities: Capabilities
    may_alias: MayAlias = lambda first, second: True
    may_rewrite: Callable[[SSAValue], bool] = lambda pointer: False
    """Whether elements of this object may be stored back unchanged."""
    never_faults: Callable[[Operation], bool] = lambda load: False
    marks: tuple[type[Operation], ...] = ()
    """Ops that only say something of their loop, which holds of the vector loops too."""


@dataclass
class Plan:
    setting: Setting
    body: Body
    counter: Counter
    passes: Polynomial | None
    """How often the exit test lets the loop go on, if there is a simple formula."""
    accesses: Accesses
    carried: list[Carried]
    dependences: Dependences
    escaping: list[SSAValue]
    """What is used after the loop."""

    @cached_property
    def widths(self) -> Widths:
        return Widths(self.body, self.setting.capabilities.unit)

    @cached_property
    def moving(self) -> list[Access]:
        return [each for each in self.accesses.of.values() if not each.is_fixed]

    @cached_property
    def fixed_stores(self) -> list[Access]:
        """They are left to the end of the vector loop."""
        return [each for each in self.accesses.of.values() if each.is_fixed and each.is_store]

    @cached_property
    def is_reversed(self) -> bool:
        """The first lane is the last iteration's, which spares a loop that walks down shuffles."""
        strides = [each.path.stride for each in self.moving if each.path]
        is_free = all(isinstance(each, Accumulator) for each in self.carried)
        return is_free and 2 * sum(each < 0 for each in strides) > len(strides)

    @cached_property
    def leaves_last(self) -> bool:
        """The last iteration is left to the scalar loop, which alone knows all of its results."""
        stored = (each.value for each in self.fixed_stores)
        return not all(map(self.is_known, (*self.escaping, *self.counter.exit.arguments, *stored)))

    def is_known(self, value: SSAValue) -> bool:
        """Whether its last value can be worked out after the vector loop."""
        body = self.body
        if body.is_invariant(value) or any(each.following is value for each in self.carried):
            return True
        return body.affine(value) is not None or behind_offsets(value)[0] in body.pointer_steps


def plan_for(loop: Loop, setting: Setting) -> Plan:
    """Raises `Obstacle`, as `widening` still may."""
    if len(loop.exits) != 1:
        raise Obstacle("it has more than one exit" if loop.exits else "it never ends")
    if len(ops_in_loop(loop)) > _LARGEST_BODY:
        raise Obstacle(f"it has more than {_LARGEST_BODY} ops")
    for end in map(terminator_of, loop.blocks):
        if not is_jump(end) and not is_conditional(end):
            raise Obstacle(f"it holds an '{end.name}'")
    body = Body(loop, setting.marks, setting.never_faults)
    for op in body.ops:
        _check_op(op)
    if (counter := latch_counter(body)) is None or counter.first.width > 64:
        raise Obstacle("its number of iterations is not known when it starts")
    if AS_IS in counter.branch.attributes:
        raise Obstacle(f"it is marked '{AS_IS}', as are a kernel's tiles and its fallback")
    if is_brief(body) or counter.passes == 0:
        raise Obstacle("it runs too few iterations")
    accesses = Accesses(body)
    cells = _cells(accesses)
    carried = [
        classify(Carried(argument, following, body.initial[argument]), body)
        for argument, following in body.next.items()
        if argument not in body.inductions
    ]
    carried += (
        classify(Carried(load.value, store.value, load.value), body, store.op)
        for load, store in cells
    )
    dependences = dependences_of(accesses.of.values(), cells, setting.may_alias)
    passes, escaping = passes_polynomial(counter), values_used_after(loop)
    return Plan(setting, body, counter, passes, accesses, carried, dependences, escaping)


def _check_op(op: Operation) -> None:
    if any(is_vector(each.type) for each in (*operands_of(op), *op.results)):
        raise Obstacle("it works on vectors already")
    if type(op) is llvm.CallOp:
        if op.callee is None:
            raise Obstacle("it makes a call")
        name = op.callee.string_value()
        if abi.BUILTIN not in op.attributes or not has_approximation(name, op):
            raise Obstacle(f"it calls '{name}'")
        if not may_approximate(op):
            raise Obstacle(f"it calls '{name}'; 'afn' would allow an approximation")
    elif not is_plain_access(op):
        if (effects := effects_of(op)).observable or not effects.repeatable:
            raise Obstacle(f"it holds an '{op.name}' with effects")


def _cells(accesses: Accesses) -> list[Pair]:
    """Each load of one address that is not hoisted, with the store that then writes there."""
    body, cells = accesses.body, list[Pair]()
    fixed = [each for each in accesses.of.values() if each.is_fixed]
    for access in fixed:
        pointer = access.op.operands[-1]
        if not access.is_store and access.value in body.hoisted:
            continue
        if not body.is_steady(access.op):
            raise Obstacle("only some iterations reach an address that is the same in all")
        if access.is_store:
            continue
        stores = (
            each
            for each in fixed
            if each.is_store and each.position > access.position
            if (each.path, each.offset) == (access.path, access.offset)
            if each.value.type == access.value.type
        )
        store = next(stores, None)
        if store is None or not body.is_invariant(pointer) or pointer in body.doubtful:
            raise Obstacle("it reads one address again and again, which its stores may change")
        cells.append(Pair(access, store))
    return cells
