"""The base of the patterns that carry out what an analysis has planned for one place."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import Generic, TypeVar

from xdsl.ir import Operation

from .driver import apply_once
from .patterns import Pattern
from .rewriter import Rewriter

Function = TypeVar("Function", bound=Operation)


class PlannedRewrite(Pattern):
    """It is given its plan, and fires once, at the op that the plan is about."""

    _is_done = False

    @property
    @abstractmethod
    def root(self) -> Operation: ...

    @abstractmethod
    def carry_out(self, rewriter: Rewriter) -> None: ...

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        if not self._is_done and op is self.root:
            self._is_done = True
            self.carry_out(rewriter)

    def apply(self) -> bool:
        """Run it with our driver. Says whether it changed anything."""
        return apply_once([self], [self.root])


@dataclass(eq=False, repr=False)
class FunctionRewrite(PlannedRewrite, Generic[Function]):
    """A planned rewrite of a function as a whole."""

    function: Function

    @property
    def root(self) -> Function:
        return self.function
