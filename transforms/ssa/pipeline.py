"""The optimiser's pipeline. The reason for each step's place stands beside it."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.passes import ModulePass

from ...diagnostics.ir import PassError
from ..ext.get_element_split import GetElementSplit
from ..ext.global_array_reverse import GlobalArrayReverse
from ..ext.legalize import LegalizePass
from ..pipeline import Pipeline
from .arguments import ArgumentsPass
from .dce import DeadCodePass
from .divide import DividePass
from .globals import DeadSymbolsPass, GlobalsPass
from .gvn import ValueNumberingPass
from .if_convert import IfConversionPass
from .inline import InlinePass
from .loads import LoadEliminationPass
from .ranges import RangesPass
from .reassociate import ReassociatePass
from .sccp import ConstantPropagationPass
from .simplify import SimplifyPass
from .simplify_cfg import SimplifyCFGPass
from .sink import SinkPass
from .sroa import ScalarReplacementPass
from .stores import DeadStorePass
from .tail_recursion import TailRecursionPass
from .thread import ThreadJumpsPass


@dataclass(frozen=True)
class Optimize(Pipeline):
    """Optimise a module as `-O2` does.

    `disable` names passes to leave out, as in `lowerdeck-optimize{disable=ssa-inline,ssa-gvn}`.
    """

    name = "lowerdeck-optimize"

    disable: tuple[str, ...] = ()

    def passes(self) -> list[ModulePass]:
        steps = [*_canonical_form(), *_whole_program(), *_scalars(), *_finish()]
        if unknown := set(self.disable) - {step.name for step in steps}:
            raise PassError(f"{self.name} has no pass '{min(unknown)}' to disable")
        return [step for step in steps if step.name not in self.disable]


def _canonical_form() -> Iterator[ModulePass]:
    yield DeadSymbolsPass()  # Headers bring many functions that nothing calls.
    yield LegalizePass()  # Aggregate values would hide their fields from all that follows.
    yield ScalarReplacementPass()
    yield DeadCodePass()
    yield GlobalArrayReverse()  # It needs each address as the front end wrote it.
    yield GlobalsPass()  # Constant globals feed the folding below.
    yield SimplifyPass()
    yield SimplifyCFGPass()


def _whole_program() -> Iterator[ModulePass]:
    yield LoadEliminationPass()
    yield ReassociatePass()  # The inliner should measure bodies at their real size.
    yield TailRecursionPass()  # A function that no longer recurs can be inlined.
    yield InlinePass()
    yield ArgumentsPass()  # For the calls that are left.
    yield GlobalsPass()  # Inlining leaves many globals to the entry point alone.


def _scalars() -> Iterator[ModulePass]:
    yield GetElementSplit()  # Rows become values that can be shared and hoisted.
    yield ConstantPropagationPass()
    yield LoadEliminationPass()
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield ThreadJumpsPass()
    yield RangesPass()  # Threading has given more blocks a condition of their own.
    yield ReassociatePass()
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield DeadStorePass()
    yield DeadCodePass()


def _finish() -> Iterator[ModulePass]:
    yield DividePass()  # Late, since a division is easier to reason about than its expansion.
    yield IfConversionPass()  # Late, since ranges and threading learn from branches.
    yield SimplifyPass()
    yield ValueNumberingPass()  # A quotient and a remainder now share their product.
    yield SinkPass()
    yield DeadCodePass()
    yield SimplifyCFGPass()
    yield DeadSymbolsPass()
