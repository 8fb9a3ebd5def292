"""The blocks of one function, in SSA form from the start.

SysY cannot take a scalar's address, so a local scalar is only ever a value. Each edge records
the values of the variables that its target may see changed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from xdsl.ir import Block, Operation, Region, SSAValue

from ...dialects.ext import build
from ...rewriting.ssa import Join, NewArguments
from .tree import Literal, Variable


class Label(Join[SSAValue]):
    """A block that is still to be entered, with a slot for each of `variables`."""

    def __init__(self, variables: Sequence[Variable] = ()) -> None:
        super().__init__()
        self.variables = variables


class Flow:
    def __init__(self, entry: Block, constant: Callable[[Literal], SSAValue]) -> None:
        self.region = Region(entry)
        self.emit = build.Emitter(entry)
        self.values: dict[Variable, SSAValue | Literal] = {}
        """A local scalar's value, and a local array's address. A literal gets no op until it is
        read, as most never are in generated programs."""
        self._constant = constant
        self.is_reachable = True
        self._arguments = NewArguments()

    def read(self, variable: Variable) -> SSAValue:
        value = self.values[variable]
        return self._constant(value) if isinstance(value, Literal) else value

    def _leave(self, terminator: Operation, *labels: Label) -> None:
        for label in labels:
            label.incoming[self.emit.block] = [*map(self.read, label.variables)]
        self.emit.insert(terminator)
        self.is_reachable = False

    def jump(self, label: Label) -> None:
        if self.is_reachable:
            self._leave(build.br(label.block), label)

    def branch(self, condition: SSAValue, then: Label, otherwise: Label) -> None:
        self._leave(build.cond_br(condition, then.block, otherwise.block), then, otherwise)

    def return_(self, value: SSAValue | None) -> None:
        self._leave(build.ret(value))

    def enter(self, label: Label, is_loop_header: bool = False) -> bool:
        """Go on at `label`, if anything leads there. Only a loop header gains edges later."""
        if not label.incoming:
            return False
        first, *_ = label.incoming.values()
        self.values.update(zip(label.variables, first, strict=True))
        changing = range(len(first)) if is_loop_header else ()
        for slot, argument in label.open(self._arguments, changing).items():
            variable = label.variables[slot]
            argument.name_hint = variable.name
            self.values[variable] = argument
        self.region.add_block(label.block)
        self.emit.block, self.is_reachable = label.block, True
        return True

    def finish(self) -> None:
        self._arguments.finish()
