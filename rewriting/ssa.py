"""SSA construction: a block gets an argument where different values of a variable meet.

An argument is handed out at once, and what each edge passes for it is settled last, by
`NewArguments.finish`. Where values meet is found from what the caller has. A front end, whose CFG
is still growing, compares what arrives at each `Join`. A pass, which has a dominator tree, asks a
`Variable` of an `SSABuilder`.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from typing import Generic, TypeAlias, TypeVar

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from ..analysis.cfg import Edge
from ..analysis.dominators import DominatorTree
from ..dialects.interfaces import branch_of
from ..ir import links, successors_of, uses_of
from .constants import ConstantPool
from .rewriter import current_rewriter

Incoming: TypeAlias = Iterable[tuple[Block, SSAValue]]
"""Each predecessor of a block, once, with the value that it passes."""

Accesses: TypeAlias = list[tuple[Block, Operation | OpResult]]
"""Of one variable, in the order of the text: each store, and the result of each load."""

_JOINS_PER_BLOCK = 24
"""How large iterated frontiers may be, for each block and each definition."""

_NEARBY_BLOCKS = 4

_Slot = TypeVar("_Slot", bound=SSAValue | None)


def edit_arguments(
    blocks: Collection[Block], edit: Callable[[Edge, list[SSAValue]], Sequence[SSAValue]]
) -> None:
    """Give each edge into `blocks` the arguments that `edit` makes of those that it has."""
    terminators = {id(op): op for block in blocks for op, _ in uses_of(block)}
    for op in terminators.values():
        branch = branch_of(op)
        edited = [
            edit(Edge(op, index), arguments) if successors_of(op)[index] in blocks else arguments
            for index, arguments in enumerate(branch.all_arguments(op))
        ]
        branch.set_all_arguments(op, edited)
        current_rewriter().notify_op_modified(op)


class NewArguments:
    """Block arguments that may be used already, though their blocks and edges lack them so far."""

    def __init__(self) -> None:
        self._added: list[tuple[BlockArgument, Incoming]] = []

    def add(self, block: Block, type_: Attribute, incoming: Incoming) -> SSAValue:
        """Only `finish` reads `incoming`, which may be a generator that adds more arguments."""
        argument = BlockArgument(type_, block, 0, UNKNOWN_LOC)
        self._added.append((argument, incoming))
        return argument

    def finish(self) -> None:
        """Append the arguments to their blocks, and their values to the edges into those."""
        arguments: dict[Block, list[BlockArgument]] = {}
        passed: dict[tuple[int, int], list[SSAValue]] = {}  # Hashing a block runs Python code.
        for argument, incoming in self._added:
            arguments.setdefault(argument.block, []).append(argument)
            for source, value in incoming:
                passed.setdefault((id(source), id(argument.block)), []).append(value)
        edit_arguments(arguments, lambda edge, old: old + passed[id(edge.source), id(edge.target)])
        for block, added in arguments.items():
            links.set_block_arguments(block, (*block.args, *added))
        self._added.clear()


class Join(Generic[_Slot]):
    """A block that is still to be filled. Control arrives with a value for each of some slots.

    A slot is None where it is dead.
    """

    def __init__(self) -> None:
        self.block = Block()
        self.incoming: dict[Block, Sequence[_Slot]] = {}
        """The slots at the end of each predecessor."""

    def open(self, arguments: NewArguments, changing: Container[int] = ()) -> dict[int, SSAValue]:
        """Give an argument to each slot on which the predecessors disagree. Returns these by slot.

        A predecessor that is added afterwards, as a loop's last block is, may differ only in
        the slots that are `changing`.
        """
        first, *others = self.incoming.values()
        return {
            slot: arguments.add(self.block, value.type, self.values_of(slot))
            for slot, value in enumerate(first)
            if value is not None
            and (slot in changing or any(other[slot] is not value for other in others))
        }

    def values_of(self, slot: int) -> Incoming:
        for source, slots in self.incoming.items():
            value = slots[slot]
            assert value is not None, "a slot is dead on all edges into a block, or on none"
            yield source, value


class SSABuilder(NewArguments):
    """Makes variables in a finished CFG, whose values can be asked for until `finish`.

    The region must have no unreachable block, and its edges must not change meanwhile.
    """

    def __init__(self, tree: DominatorTree) -> None:
        super().__init__()
        self.tree = tree
        self._pool: ConstantPool | None = None
        self._joins_left = _JOINS_PER_BLOCK * len(tree.idom)
        """In a long run of overlapping branches, each variable's frontier reaches to its end."""

    def variable(self, type_: Attribute, final_values: Mapping[Block, SSAValue]) -> Variable:
        """`final_values` has what the variable holds at the end of each block that sets it."""
        number = self.tree.cfg.number
        return Variable(self, type_, {number[b]: value for b, value in final_values.items()})

    def search_for(self, type_: Attribute, final: dict[int, SSAValue]) -> _Search:
        """By frontiers, which give the fewest arguments, unless that would take quadratic time."""
        if self.tree.frontiers is None or self._joins_left < 0:
            return _ByLiveRange(self, type_, final)
        search = _ByFrontiers(self, type_, final)
        self._joins_left += _JOINS_PER_BLOCK * len(final) - len(search.joins)
        return search

    def undefined(self, type_: Attribute) -> SSAValue:
        if self._pool is None:
            self._pool = ConstantPool(self.tree.cfg.region)
        return self._pool.undefined(type_)


class Variable:
    """A block gets an argument for it only when a use reaches that block.

    So the form is pruned without liveness. Blocks go by their numbers in the CFG.
    """

    def __init__(self, ssa: SSABuilder, type_: Attribute, final: dict[int, SSAValue]) -> None:
        self._ssa = ssa
        self._type = type_
        self._final = final
        self._search: _Search | None = None

    def on_entry(self, block: Block) -> SSAValue:
        cfg = self._ssa.tree.cfg
        node = earlier = cfg.number[block]
        if len(self._final) == 1:
            ((source, value),) = self._final.items()
            if source != node and self._ssa.tree.encloses(source, node):
                return value
        for _ in range(_NEARBY_BLOCKS):  # Many variables never get as far as a join.
            if len(cfg.preds[earlier]) != 1:
                break
            (earlier,) = cfg.preds[earlier]
            if earlier in self._final:
                return self._final[earlier]
        if self._search is None:
            self._search = self._ssa.search_for(self._type, self._final)
        return self._search.on_entry(node)

    def at_end(self, block: Block) -> SSAValue:
        return self._final.get(self._ssa.tree.cfg.number[block]) or self.on_entry(block)


class _Search(ABC):
    """Finds the value of one variable at any block."""

    def __init__(self, ssa: SSABuilder, type_: Attribute, final: dict[int, SSAValue]) -> None:
        self._ssa = ssa
        self._type = type_
        self._final = final

    @abstractmethod
    def on_entry(self, node: int) -> SSAValue: ...

    @abstractmethod
    def _at_end(self, node: int) -> SSAValue: ...

    def _new_argument(self, node: int) -> SSAValue:
        return self._ssa.add(self._ssa.tree.cfg.blocks[node], self._type, self._incoming(node))

    def _incoming(self, node: int) -> Incoming:
        cfg = self._ssa.tree.cfg
        for pred in dict.fromkeys(cfg.preds[node]):
            yield cfg.blocks[pred], self._at_end(pred)


class _ByFrontiers(_Search):
    """Its definitions meet at their iterated dominance frontier, and the cost follows that."""

    def __init__(self, ssa: SSABuilder, type_: Attribute, final: dict[int, SSAValue]) -> None:
        super().__init__(ssa, type_, final)
        self.joins: dict[int, SSAValue | None] = {}
        tree = ssa.tree
        assert tree.frontiers is not None
        pending = list(final)
        while pending:
            for join in tree.frontiers[pending.pop()]:
                if join not in self.joins:
                    self.joins[join] = None
                    pending.append(join)
        # The tree's preorder, cut into runs of blocks with the same nearest source above them.
        self._cuts, self._sources = [0], [-1]
        around = [(len(tree.idom) + 1, -1)]
        for (start, end), node in sorted((tree.span(n), n) for n in {*final, *self.joins}):
            self._close(around, start)
            around.append((end, node))
            self._cuts.append(start)
            self._sources.append(node)
        self._close(around, len(tree.idom))

    def _close(self, around: list[tuple[int, int]], position: int) -> None:
        while around[-1][0] <= position:
            self._cuts.append(around.pop()[0])
            self._sources.append(around[-1][1])

    def on_entry(self, node: int) -> SSAValue:
        ssa = self._ssa
        if node not in self.joins:
            return self._at_end(ssa.tree.idom[node]) if node else ssa.undefined(self._type)
        if (known := self.joins[node]) is None:
            known = self.joins[node] = self._new_argument(node)
        return known

    def _at_end(self, node: int) -> SSAValue:
        source = self._sources[bisect_right(self._cuts, self._ssa.tree.span(node)[0]) - 1]
        if source < 0:
            return self._ssa.undefined(self._type)
        return self._final[source] if source in self._final else self.on_entry(source)


class _ByLiveRange(_Search):
    """Each join on the way back from a use to the definitions gets an argument.

    Some may be needless, and are left to `ssa-simplify-cfg`. The cost follows the live range.
    """

    def __init__(self, ssa: SSABuilder, type_: Attribute, final: dict[int, SSAValue]) -> None:
        super().__init__(ssa, type_, final)
        self._entering: dict[int, SSAValue] = {}

    def on_entry(self, node: int) -> SSAValue:
        preds, passed = self._ssa.tree.cfg.preds, list[int]()
        value = self._entering.get(node)
        while value is None:
            passed.append(node)
            if not preds[node]:
                value = self._ssa.undefined(self._type)
            elif len(preds[node]) > 1:
                value = self._new_argument(node)
            else:
                (node,) = preds[node]
                value = self._final[node] if node in self._final else self._entering.get(node)
        self._entering.update(dict.fromkeys(passed, value))
        return value

    def _at_end(self, node: int) -> SSAValue:
        return self._final[node] if node in self._final else self.on_entry(node)
