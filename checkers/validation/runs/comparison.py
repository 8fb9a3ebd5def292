"""Runs two versions of a function in the same world, and looks for a visible difference.

It knows nothing of how the versions correspond, so it cannot mistake another route to the same
behaviour for a fault.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Operation

from ..flow import Flow
from ..nodes import Storage
from ..program import CALLEE, Pair
from .interpreter import Failure, Observation, Run
from .memory import Unsure
from .world import World

_MOST_STEPS = 60_000
_FURTHER_STEPS = 30_000
"""What the second version may take beyond twice the steps of the first."""
_NEXT = "the next thing to happen"


@dataclass(frozen=True)
class Counterexample:
    path: Sequence[str]
    """The blocks that the first version ran."""
    inputs: Sequence[tuple[str, int]]
    op: Operation
    """Where the second version differs."""
    what: str
    before: int | str
    after: int | str


class _Difference(NamedTuple):
    op: Operation
    what: str
    before: int | str
    after: int | str


class Comparison:
    def __init__(self, pair: Pair, flows: Sequence[Flow], world: World) -> None:
        self._pair = pair
        self._layout = world.layout
        self._world = world
        self._old = Run(pair, flows[0], world, is_first=True)
        self._new = Run(pair, flows[1], world, is_first=False)
        self.agreed = 0
        """How many events were the same."""
        self.ending: str | None = None
        """Why the runs did not reach a return."""

    @property
    def steps(self) -> int:
        return self._old.steps + self._new.steps

    def counterexample(self) -> Counterexample | None:
        try:
            difference = next(self._differences(), None)
        except Unsure as reason:
            self.ending = str(reason)
            return None
        if difference is None:
            return None
        return Counterexample(self._old.path, [*self._inputs()], *difference)

    def _inputs(self) -> Iterator[tuple[str, int]]:
        describe = self._layout.describe
        yield from (self._old.inputs | self._new.inputs).items()
        for (address, size), number in (self._old.memory.read | self._new.memory.read).items():
            yield f"the {f'{size} bytes' if size > 1 else 'byte'} at {describe(address)}", number
        for event, written in self._world.writes.items():
            for address, byte in written.items() if 0 < event <= self.agreed else ():
                yield f"the byte at {describe(address)} after event {event}", byte

    def _differences(self) -> Iterator[_Difference]:
        old, new = self._old, self._new
        old.most_steps = _MOST_STEPS
        later = new.observations()
        for was in old.observations():
            new.most_steps = 2 * old.steps + _FURTHER_STEPS
            # A load may move above a volatile access, so its page may yet be touched.
            is_settled = self._pair.may_fault and was.event.reads_memory and was.event.is_certain
            new.memory.mapped = old.memory.pages if is_settled else None
            try:
                now = next(later, None)
            except Failure as failure:
                if not (was.event.is_certain or was.event.routine):
                    raise Unsure("a call is made that may have no effect") from None
                yield _Difference(failure.op, _NEXT, was.event.what, failure.what)
                return
            if now is None:
                raise Unsure("only one version ends with a tail call")
            yield from self._compare(was, now)
            self.agreed += 1

    def _compare(self, was: Observation, now: Observation) -> Iterator[_Difference]:
        old, new = was.event, now.event
        callees = [each.arguments.get(CALLEE, (0,))[0] for each in (was, now)]
        if not (old.is_certain and new.is_certain):
            if old.what != new.what or callees[0] != callees[1] or old.routine:
                raise Unsure("a call is made that may have no effect")
            return
        if old.what != new.what:
            yield _Difference(new.op, _NEXT, old.what, new.what)
        if None in callees:
            raise Unsure("a callee is not known")
        if callees[0] == callees[1] and old.layout != new.layout:
            raise Unsure(f"{old.what} is made in another way")
        for label, (number, _) in was.arguments.items():
            other, op = now.arguments.get(label, (None, new.op))
            if was.poisons[label] == 0 and now.poisons.get(label) == 1:
                shown = "not poison" if number is None else self._shown(number)
                yield _Difference(op, label, shown, "poison")
            if number is not None and other is not None and number != other:
                if self._is_comparable(number) and self._is_comparable(other):
                    yield _Difference(op, label, self._shown(number), self._shown(other))
        if old.reads_memory and new.reads_memory:
            yield from self._compare_memory(was, now)

    def _is_comparable(self, number: int) -> bool:
        """The first version's frame may be laid out in any way."""
        target = self._layout.object_near(number)
        is_in_frame = target is not None and target.storage in (Storage.LOCAL, Storage.STACK)
        return self._pair.has_same_frame or not is_in_frame

    def _shown(self, number: int) -> int | str:
        return self._layout.describe(number) if self._layout.object_near(number) else number

    def _compare_memory(self, was: Observation, now: Observation) -> Iterator[_Difference]:
        old, new = self._old.memory, self._new.memory
        keeps_frame = was.event.next is not None and now.event.next is not None
        reached = {*filter(old.is_in_reach, old.changed | new.changed)}
        for address in old.visible(reached, keeps_frame):
            byte, other = old.byte(address), new.byte(address)
            if byte is not None and other is not None and byte != other:
                if self._pair.has_same_frame or not old.holds_frame_address(address):
                    what = f"at {now.event.what}, the byte at {self._layout.describe(address)}"
                    yield _Difference(now.event.op, what, byte, other)
        old.changed -= reached
        new.changed -= reached
