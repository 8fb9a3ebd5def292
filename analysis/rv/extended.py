"""What stands between a value and its being extended.

Through copies, logic and phis the question passes to the sources. Round a cycle the answer is yes
unless something on it says no, which is the least solution of these equations.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from xdsl.ir import SSAValue

from ...dialects import mach
from ..fixpoint import Fixpoint
from .code import Code, Input, Instruction, Source
from .demand import Demand
from .properties import PROPERTIES, UNKNOWN, fits_word
from .values import Values

MOST_OBSTACLES = 4
"""A set of more than this many stops growing, and so is incomplete."""

Narrowing = Callable[[Instruction], str | None]
"""The instruction to put in the place of another, if its users would not notice."""

_NONE = frozenset[SSAValue]()


class Grounds(NamedTuple):
    """A value is extended if its `sources` are, or if it is narrowed. With neither it is not."""

    sources: tuple[SSAValue, ...] | None = None
    narrow: str | None = None


class Obstacles(Fixpoint[SSAValue, frozenset[SSAValue]]):
    """For each value, those that would have to be extended to make it so: none if it is.

    The users of every value in between read only its low word, so that change would go unseen.
    That takes `demand`. Without it, a value that is not extended is its own obstacle.
    """

    def __init__(
        self,
        code: Code,
        narrowing: Narrowing | None = None,
        values: Values | None = None,
        demand: Demand | None = None,
    ) -> None:
        super().__init__(_NONE)
        self.code = code
        self.demand = demand
        self.narrowing = narrowing
        self.values = values
        self._grounds: dict[SSAValue, Grounds] = {}

    def grounds(self, value: SSAValue) -> Grounds:
        if value not in self._grounds:
            self._grounds[value] = self._find_grounds(value)
        return self._grounds[value]

    def _find_grounds(self, value: SSAValue) -> Grounds:
        promise = self.code.promise(value)
        if promise is not None and promise.width <= 31 + promise.signed:
            return Grounds(())
        sources: list[Source] | None = None
        if (instruction := self.code.definition(value)) is not None:
            positions = PROPERTIES.get(instruction.name, UNKNOWN).extended(
                self.code.known(instruction)
            )
            if positions == ():
                return Grounds(())
            if positions is not None:
                block = instruction.op.parent
                inputs = [Input(instruction.sources[n], block) for n in positions]
                sources = [each.value for each in inputs if not self._fits(each)]
        elif (inputs := self.code.inputs(value)) is not None:
            sources = [each.value for each in inputs if not self._fits(each)]
        if self._fits(Input(value)):
            return Grounds(())
        if sources is not None and all(map(_may_be_extended, sources)):
            return Grounds(tuple(source for source in sources if isinstance(source, SSAValue)))
        if instruction is not None and self.narrowing is not None:
            return Grounds(narrow=self.narrowing(instruction))
        return Grounds()

    def _fits(self, place: Input) -> bool:
        values = self.values
        return values is not None and values.at(place.value, place.block, place.edge).range.fits(32)

    def dependencies(self, key: SSAValue) -> Iterable[SSAValue]:
        return self.grounds(key).sources or ()

    def evaluate(self, key: SSAValue) -> frozenset[SSAValue]:
        grounds, old = self._grounds[key], self.solution[key]
        if grounds.sources is None:
            return _NONE if grounds.narrow else frozenset([key])
        if len(old) > MOST_OBSTACLES:
            return old
        found = _NONE.union(*(self.solution[source] for source in grounds.sources))
        if not all(map(is_undefined, found)) and (self.demand is None or self.demand[key] > 32):
            found = frozenset([key])
        return old | found

    def behind(self, values: Iterable[SSAValue], seen: set[SSAValue]) -> Iterator[SSAValue]:
        """The values whose extension these rest on, themselves included, but for those `seen`."""
        pending = list(values)
        while pending:
            if (value := pending.pop()) not in seen:
                seen.add(value)
                yield value
                pending += reversed(self.grounds(value).sources or ())


def _may_be_extended(source: Source) -> bool:
    return fits_word(source) if isinstance(source, int) else source is not None


def is_undefined(value: SSAValue) -> bool:
    return type(value.owner) is mach.IMPLICIT_DEF
