"""Jump threading round a loop, from where a state is set to the case that it will pick.

The *approach* is the blocks through which the state travels to the switch, as one block argument
after another. Each state that is set to a constant gets a copy of the approach, which ends in a
jump. The loop so becomes a graph of states, which has several ways in.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...analysis.cfg import CFG, Edge, edges_from, edges_into, only_edge_into
from ...analysis.conditions import evaluate_chain, unary_chain
from ...analysis.dominators import dominators_of
from ...analysis.loops import loops_of
from ...dialects.interfaces import (
    BRANCH,
    CALL,
    SLOT,
    Operator,
    Switch,
    integer_of,
    is_jump,
    operands_if,
    wants_small_code,
    width_of,
)
from ...ir import ops_of, terminator_of
from ...rewriting import Pattern, Rewriter, apply_once
from ...rewriting.planned import PlannedRewrite
from .cases import switches_in
from .edit.builder import builder_before
from .edit.cloning import Copy, clone_blocks
from .edit.edges import current_cfg, pruned_cfg, redirect, replace_with_jump, set_terminator
from .edit.repair import repair_ssa
from .function_pass import FunctionPass
from .simplify import simplify
from .simplify_cfg import simplify_cfg

_MOST_MACHINES = 4
_MOST_CASES = 128
_FEWEST_SETTINGS = 2
_LONGEST_APPROACH = 64
"""In blocks."""
_LARGEST_COPY = 32
"""In ops."""


class _Choice(NamedTuple):
    value: SSAValue
    flag: SSAValue
    if_true: int
    if_false: int


def _choice_of(value: SSAValue) -> _Choice | None:
    """A select of constants, or the arithmetic on a flag that has replaced one."""
    if parts := operands_if(value, Operator.SELECT):
        flag, if_true, if_false = parts[0], integer_of(parts[1]), integer_of(parts[2])
    else:
        chain = unary_chain(value)
        length = next((at for at, each in enumerate(chain) if width_of(each.type) == 1), 0)
        if not length:
            return None
        flag, (if_true, if_false) = (
            chain[length],
            (evaluate_chain(chain[:length], n) for n in (-1, 0)),
        )
    return None if if_true is None or if_false is None else _Choice(value, flag, if_true, if_false)


@dataclass(eq=False, repr=False)
class BranchOnChoice(Pattern):
    """A jump that passes one of two states becomes a branch, whose edges pass one each."""

    choices: Mapping[Operation, _Choice]

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if (choice := self.choices.get(op)) is None:
            return
        edge, builder = Edge(op, 0), builder_before(op, rewriter)
        yes, no = (
            [builder.constant(n, x.type) if x is choice.value else x for x in edge.arguments]
            for n in (choice.if_true, choice.if_false)
        )
        branch = builder.vocabulary.conditional(choice.flag, edge.target, yes, edge.target, no)
        set_terminator(edge.source, branch)
        rewriter.erase_if_dead([choice.value])


class Approach:
    """How one switch's state reaches it."""

    def __init__(self, switch: Operation, cfg: CFG) -> None:
        branch, home = BRANCH[type(switch)], switch.parent
        assert isinstance(branch, Switch) and home is not None
        self.switch, self.home, self.cfg, self._branch = switch, home, cfg, branch
        *self._chain, self._state = unary_chain(branch.condition(switch))
        self.carrying: set[Edge] = set()
        """The edges along which the state goes on as it is."""
        self.setting: dict[Edge, int] = {}
        """Those that give it a constant."""
        self.positions: dict[Block, int] = {}
        """Of the argument that those edges set."""
        self.choosing: dict[Operation, _Choice] = {}
        """The jumps that pass one of two constants."""
        if type(self._state) is BlockArgument:
            self._walk_back(self._state)

    def _walk_back(self, state: BlockArgument) -> None:
        carriers, pending = {self.home: state}, [self.home]
        while pending and len(carriers) <= _LONGEST_APPROACH:
            carrier = carriers[block := pending.pop()]
            is_passed = carrier.block is block
            for edge in edges_into(block):
                value = edge.arguments[carrier.index] if is_passed else carrier
                if not edge.can_split or edge.terminator.results:
                    continue
                if (number := self._known(value, edge) if is_passed else None) is not None:
                    self.setting[edge] = number
                    self.positions[block] = carrier.index
                elif is_passed and is_jump(edge.terminator) and (choice := _choice_of(value)):
                    self.choosing[edge.terminator] = choice
                elif type(value) is BlockArgument and edge.source is not self.home:
                    if edge.source not in carriers and not (is_passed and value is state):
                        carriers[edge.source] = value
                        pending.append(edge.source)
                    if carriers.get(edge.source) is value:
                        self.carrying.add(edge)

    def _known(self, value: SSAValue, edge: Edge) -> int | None:
        """A state that stays as it is is known from the case that it has picked."""
        if value is not self._state or self._chain:
            return integer_of(value)
        tree, block, deciding = dominators_of(self.cfg), edge.source, edge
        for _ in range(_LONGEST_APPROACH):
            if deciding is not None and deciding.terminator is self.switch:
                cases = self._branch.cases(self.switch)
                return cases[deciding.position - 1] if deciding.position else None
            if block is None or block is self.home:
                break
            deciding, block = only_edge_into(block), tree.parent(block)
        return None

    def taken(self, number: int) -> int | None:
        tested = evaluate_chain(self._chain, number)
        return None if tested is None else self._branch.taken(self.switch, tested)

    def blocks_by_state(self) -> dict[int, list[Block]]:
        """What each constant passes through, if that is little and leads to the switch."""
        starts: dict[int, set[Block]] = defaultdict(set)
        for edge, number in self.setting.items():
            starts[number].add(edge.target)
        found: dict[int, list[Block]] = {}
        for number, blocks in starts.items():
            pending = list(blocks)
            while pending:
                for edge in edges_from(pending.pop()):
                    if edge in self.carrying and edge.target not in blocks:
                        blocks.add(edge.target)
                        pending.append(edge.target)
            ops = [op for block in blocks for op in ops_of(block)]
            can_copy = not any(SLOT[type(op)] or (CALL[type(op)] and not op.next_op) for op in ops)
            if can_copy and len(ops) <= _LARGEST_COPY and self.taken(number) is not None:
                found[number] = sorted(blocks, key=self.cfg.number.__getitem__)
        return found


@dataclass(eq=False, repr=False)
class ThreadStates(PlannedRewrite):
    """Gives each state its own way from where it is set to its case."""

    approach: Approach
    blocks: dict[int, list[Block]]

    @property
    def root(self) -> Operation:
        return self.approach.switch

    def carry_out(self, rewriter: Rewriter) -> None:
        approach = self.approach
        builder = builder_before(self.root, rewriter)
        for edge, number in approach.setting.items():
            passed, at = edge.arguments, approach.positions[edge.target]
            passed[at] = builder.constant(number, passed[at].type)
            redirect(edge, edge.target, passed)
        copies = {number: clone_blocks(each, each[-1]) for number, each in self.blocks.items()}
        entries = {
            edge: copies[number].blocks[edge.target]
            for edge, number in approach.setting.items()
            if number in copies
        }
        for number, copy in copies.items():
            self._connect(copy, approach.taken(number), entries)
        for edge, target in entries.items():
            redirect(edge, target)
        repair_ssa(approach.cfg.region, copies.values())

    def _connect(self, copy: Copy, taken: int | None, entries: dict[Edge, Block]) -> None:
        """An edge stays within the copy only if the state goes with it."""
        for block, twin in copy.blocks.items():
            is_home, edges = block is self.approach.home, edges_from(block)
            for edge in [edges[taken or 0]] if is_home else edges:
                own = Edge(terminator_of(twin), edge.position)
                if edge not in self.approach.carrying:
                    redirect(own, entries.get(edge, edge.target))
                if is_home:
                    replace_with_jump(own)


@dataclass(frozen=True)
class ThreadStatesPass(FunctionPass):
    """Where a loop switches on a state that its cases set to constants, go from case to case.

    The copies of the code in between hold at most `growth` ops for each switch.
    """

    name = "ssa-thread-states"
    moves_code = True
    patterns = (BranchOnChoice, ThreadStates)

    growth: int = 320

    def run(self, function: Operation) -> None:
        region, threaded = function.regions[0], 0
        if wants_small_code(function) or not current_cfg(region).has_cycle:
            return
        for switch in switches_in(function):
            if switch.parent is None or threaded == _MOST_MACHINES:
                continue
            cfg = pruned_cfg(region)
            loop = loops_of(cfg).loop_of(switch.parent)
            if loop is None or len(switch.successors) > _MOST_CASES:
                continue
            approach = Approach(switch, cfg)
            if (
                len(approach.choosing) + len(approach.setting) > _FEWEST_SETTINGS
                and approach.choosing
            ):
                apply_once([BranchOnChoice(approach.choosing)], approach.choosing)
                approach = Approach(switch, pruned_cfg(region))
            blocks = approach.blocks_by_state()
            inside = {n for edge, n in approach.setting.items() if edge.source in loop}
            size = sum(len(ops_of(block)) for each in blocks.values() for block in each)
            if len(inside.intersection(blocks)) > 1 and size <= self.growth:
                threaded += ThreadStates(approach, blocks).apply()
                simplify_cfg(region)  # Each copy's state is now a constant.
                simplify(region)
                simplify_cfg(region)
