"""How to fill a local array: by clearing, by copying from a constant, and by single stores.

The array is cut into blocks of one vector register. Each block takes its cheapest way, and
neighbours of one kind become one step. Only blocks that hold something are looked at, so the
time does not depend on the array's size.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from itertools import groupby


@dataclass(frozen=True)
class CostModel:
    """What a target pays."""

    block_words: int = 4
    clear_block: int = 1
    copy_block: int = 2
    store_constant: int = 1
    store_variable: int = 2


class Word(Enum):
    """What an element starts as, if it is not zero."""

    CONSTANT = "constant"
    VARIABLE = "variable"


class Action(Enum):
    CLEAR = "clear"
    COPY = "copy"
    """From a constant that has zero in the variables' places."""
    STORE = "store"


@dataclass(frozen=True)
class Step:
    action: Action
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.action.value} [{self.start}, {self.stop})"


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    """In the order in which to take them: the stores, which patch the rest, come last."""
    cost: int

    def __str__(self) -> str:
        return f"{', '.join(map(str, self.steps))}; cost {self.cost}"


def plan(count: int, words: Mapping[int, Word], model: CostModel) -> Plan:
    """The plan for `count` words, which are zero but for `words`, in rising order."""
    width = model.block_words
    whole = count - count % width
    bulk: list[Step] = []
    stores: list[Step] = []

    def store_cost(position: int) -> int:
        is_variable = words.get(position) is Word.VARIABLE
        return model.store_variable if is_variable else model.store_constant

    def fill(start: int, stop: int, held: list[int]) -> int:
        """Fill a block, or a run of blocks that hold nothing, in the cheapest way."""
        if start == stop:
            return 0
        blocks = (stop - start) // width
        variables = [position for position in held if words[position] is Word.VARIABLE]
        held_cost = sum(map(store_cost, held))
        costs = {  # Among equals the first wins.
            Action.COPY: blocks * model.copy_block + len(variables) * model.store_variable,
            Action.CLEAR: blocks * model.clear_block + held_cost,
            Action.STORE: (stop - start - len(held)) * model.store_constant + held_cost,
        }
        action = min(costs, key=costs.__getitem__)
        _extend(stores if action is Action.STORE else bulk, Step(action, start, stop))
        for position in {Action.COPY: variables, Action.CLEAR: held}.get(action, ()):
            _extend(stores, Step(Action.STORE, position, position + 1))
        return costs[action]

    cost = done = 0
    in_blocks = (position for position in words if position < whole)
    for start, held in groupby(in_blocks, key=lambda position: position - position % width):
        cost += fill(done, start, []) + fill(start, start + width, list(held))
        done = start + width
    cost += fill(done, whole, [])
    if whole < count:
        _extend(stores, Step(Action.STORE, whole, count))
        cost += sum(map(store_cost, range(whole, count)))
    return Plan((*bulk, *stores), cost)


def _extend(steps: list[Step], step: Step) -> None:
    if steps and (steps[-1].action, steps[-1].stop) == (step.action, step.start):
        step = Step(step.action, steps.pop().start, step.stop)
    steps.append(step)
