"""The blocks of one function, in SSA form from the start.

SysY cannot take a scalar's address, so a local scalar is only ever a value. Each edge records
the values of the variables that its target may see changed, and where the edges into a block
disagree, the block gets an argument. Terminators are made last, when all arguments are known.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import LocationAttr
from xdsl.ir import Block, Region, SSAValue

from ...dialects.ext import build
from .tree import Literal, Variable


@dataclass(eq=False)
class Label:
    """A block that is still to be entered."""

    variables: Sequence[Variable] = ()
    incoming: list[list[SSAValue]] = field(default_factory=list)
    block: Block = field(init=False)
    carried: Sequence[int] = ()
    """Which of `variables` are the block's arguments."""


@dataclass(frozen=True)
class _Exit:
    block: Block
    location: LocationAttr | None
    condition: SSAValue | None
    edges: list[tuple[Label, list[SSAValue]]]


class Flow:
    def __init__(self, entry: Block, constant: Callable[[Literal], SSAValue]) -> None:
        self.region = Region(entry)
        self.emit = build.Emitter(entry)
        self.values: dict[Variable, SSAValue | Literal] = {}
        """A local scalar's value, and a local array's address. A literal gets no op until it is
        read, as most never are in generated programs."""
        self._constant = constant
        self.is_reachable = True
        self._exits: list[_Exit] = []

    def read(self, variable: Variable) -> SSAValue:
        value = self.values[variable]
        return self._constant(value) if isinstance(value, Literal) else value

    def _leave(self, condition: SSAValue | None, *labels: Label) -> None:
        edges = [(label, [*map(self.read, label.variables)]) for label in labels]
        for label, values in edges:
            label.incoming.append(values)
        self._exits.append(_Exit(self.emit.block, self.emit.location, condition, edges))
        self.is_reachable = False

    def jump(self, label: Label) -> None:
        if self.is_reachable:
            self._leave(None, label)

    def branch(self, condition: SSAValue, then: Label, otherwise: Label) -> None:
        self._leave(condition, then, otherwise)

    def return_(self, value: SSAValue | None) -> None:
        self.emit.insert(build.ret(value))
        self.is_reachable = False

    def enter(self, label: Label, is_loop_header: bool = False) -> bool:
        """Go on at `label`, if anything leads there. Only a loop header gains edges later."""
        if not label.incoming:
            return False
        first, *others = label.incoming
        label.carried = [
            index
            for index, value in enumerate(first)
            if is_loop_header or any(values[index] is not value for values in others)
        ]
        label.block = Block(arg_types=[first[index].type for index in label.carried])
        self.values.update(zip(label.variables, first, strict=True))
        for index, argument in zip(label.carried, label.block.args, strict=True):
            argument.name_hint = label.variables[index].name
            self.values[label.variables[index]] = argument
        self.region.add_block(label.block)
        self.emit.block, self.is_reachable = label.block, True
        return True

    def finish(self) -> None:
        for exit_ in self._exits:
            blocks = [label.block for label, _ in exit_.edges]
            passed = [[values[index] for index in label.carried] for label, values in exit_.edges]
            if exit_.condition is None:
                terminator = build.br(blocks[0], passed[0])
            else:
                terminator = build.cond_br(exit_.condition, blocks[0], blocks[1], *passed)
            build.Emitter(exit_.block, location=exit_.location).insert(terminator)
