"""Another order for a block that has more values live than the CPU has registers.

Ops with effects keep their order, and no load passes one. Between them, a pure op or a load waits
until its result is needed, unless running it at once frees a register.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from xdsl.ir import Operation, SSAValue

from ...dialects.interfaces import CONSTANT, SYMBOL_ADDRESS, effects_of
from ...ir import operands_of, users_of


def _is_free(op: object) -> bool:
    """It is made again at each use, and so holds no register."""
    return CONSTANT[type(op)] is not None or SYMBOL_ADDRESS[type(op)] is not None


class _Lives:
    """Which values of a block hold a register, as its ops are placed one by one."""

    def __init__(self, ops: Sequence[Operation]) -> None:
        self.inputs = {
            op: [each for each in dict.fromkeys(operands_of(op)) if not _is_free(each.owner)]
            for op in ops
        }
        self.users: dict[SSAValue, list[Operation]] = defaultdict(list)
        for op, values in self.inputs.items():
            for value in values:
                self.users[value].append(op)
        block = ops[0].parent
        own = (result for op in ops if not _is_free(op) for result in op.results)
        self.escaping: set[SSAValue] = {
            x for x in own if any(user.parent is not block for user in users_of(x))
        }
        self.arriving = [value for value in self.users if value.owner not in self.inputs]
        # What another block has made is most often needed again, on the next turn of a loop.
        self.escaping.update(value for value in self.arriving if value.owner is not block)

    def counts(self) -> Counter[SSAValue]:
        """How many ops have yet to read each value. One that escapes never gets to 0."""
        counts = Counter({value: len(users) for value, users in self.users.items()})
        counts.update(self.escaping)
        return counts

    def excess(self, order: Sequence[Operation], registers: int) -> int:
        """The values that find no register, summed over the ops."""
        left, live, total = self.counts(), len(self.arriving), 0
        for op in order:
            for value in self.inputs[op]:
                left[value] -= 1
                live -= not left[value]
            live += sum(result in left for result in op.results)
            total += max(live - registers, 0)
        return total


class _Scheduler:
    def __init__(self, ops: Sequence[Operation], lives: _Lives) -> None:
        self.order: dict[Operation, None] = {}
        self._lives, self._left = lives, lives.counts()
        self._waiting: dict[Operation, None] = {}
        """What has been met in the old order, and has no place yet."""
        self._heights: dict[Operation, int] = {}
        self._loads: list[Operation] = []
        for op in ops[:-1]:
            self._meet(op)
        self._place_all([*reversed(self._waiting)])
        self._place(ops[-1])

    def _meet(self, op: Operation) -> None:
        effects = effects_of(op)
        if _is_free(op):
            self.order[op] = None
        elif effects.removable and not effects.allocates:
            self._waiting[op] = None
            self._heights[op] = 1 + max((self._heights[x] for x in self._needs(op)), default=0)
            self._loads += [op] if effects.reads else []
            if self._frees_register(op):
                self._place(op)
        else:
            # What waits across a call would keep its operands in saved registers.
            before = [*self._waiting] if effects.observable else self._loads
            self._place_all([*self._needs(op), *before])
            self._loads = []
            self._place(op)

    def _needs(self, op: Operation) -> Iterator[Operation]:
        for value in self._lives.inputs[op]:
            if isinstance(maker := value.owner, Operation) and maker in self._waiting:
                yield maker

    def _frees_register(self, op: Operation) -> bool:
        inputs = self._lives.inputs[op]
        return not any(self._needs(op)) and any(self._left[value] == 1 for value in inputs)

    def _place_all(self, ops: Sequence[Operation]) -> None:
        """Each after what it needs, of which the longest chain goes first."""
        pending = [*reversed(ops)]
        while pending:
            op = pending[-1]
            if op not in self._waiting:
                pending.pop()
            elif needs := sorted(self._needs(op), key=self._heights.__getitem__):
                pending += needs
            else:
                self._place(op)

    def _place(self, first: Operation) -> None:
        pending = [first]
        while pending:
            op = pending.pop()
            if op in self.order:
                continue
            self.order[op] = None
            self._waiting.pop(op, None)
            inputs = self._lives.inputs[op]
            self._left.subtract(inputs)
            for value in (*(each for each in inputs if self._left[each] == 1), *op.results):
                users = self._lives.users.get(value, ())
                pending += (x for x in users if x in self._waiting and self._frees_register(x))


def with_least_pressure(ops: Sequence[Operation], registers: int) -> Sequence[Operation]:
    """The ops of a block, in a new order if that leaves far fewer values without a register."""
    if len(ops) <= 3 * registers:
        return ops
    lives = _Lives(ops)
    if not (excess := lives.excess(ops, registers)):
        return ops
    order = [*_Scheduler(ops, lives).order]
    return order if lives.excess(order, registers) < 0.8 * excess else ops
