"""The optimiser's pipeline. The reason for each step's place stands beside it.

It has two halves. The first looks across functions, and inlines callees before their callers. It
ends with `ssa-summarize`, after which a build may take each function through the rest on its own:
a later pass learns of other functions only what `Program` tells it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from xdsl.passes import ModulePass

from ...diagnostics.ir import PassError
from ...runtime.toolchain import toolchain
from ..core.lower_regions import LowerRegionsPass
from ..ext.fold_math import FoldMathPass
from ..ext.fold_strings import FoldStringsPass
from ..ext.get_element_split import GetElementSplit
from ..ext.global_array_reverse import GlobalArrayReverse
from ..ext.join_bytes import JoinBytesPass
from ..ext.legalize import LegalizePass
from ..ext.legalize_vectors import LegalizeVectorsPass, SimplifyVectorsPass
from ..ext.loop_idioms import LoopIdiomsPass
from ..ext.object_sizes import ObjectSizesPass
from ..ext.prune_invokes import PruneInvokesPass
from ..kernels.passes import kernel_passes
from ..loops.final_values import FinalValuesPass
from ..loops.interchange import InterchangePass
from ..loops.last_iteration import LastIterationPass
from ..loops.licm import HoistPass
from ..loops.promote import PromotePass
from ..loops.rotate import RotatePass
from ..loops.split import SplitPass
from ..loops.strength_reduction import StrengthReducePass
from ..loops.tabulate import TabulatePass
from ..loops.unroll import UnrollFullyPass, UnrollPass
from ..loops.unswitch import UnswitchPass
from ..loops.widen_counters import WidenCountersPass
from ..pipeline import Pipeline
from .arguments import ArgumentsPass
from .common_code import CommonCodePass
from .dce import DeadCodePass
from .displace import DisplacePass
from .divide import DividePass
from .globals import DeadSymbolsPass, GlobalsPass
from .heat import ChooseHotLoopsPass, SetGoalPass
from .if_convert import IfConversionPass
from .index_switches import IndexSwitchesPass
from .inline import InlinePass
from .loads import LoadEliminationPass
from .lower_switches import LowerSwitchesPass
from .merge_stores import MergeStoresPass
from .merge_tests import MergeTestsPass
from .no_return import NoReturnPass
from .pre import PREPass
from .ranges import RangesPass
from .reassociate import ReassociatePass
from .sccp import ConstantPropagationPass
from .simplify import SimplifyPass
from .simplify_cfg import SimplifyCFGPass
from .sink import SinkPass
from .sroa import ScalarReplacementPass
from .state_machines import ThreadStatesPass
from .stores import DeadStorePass
from .summarize import DropSummariesPass, SummarizePass
from .tables import TablesPass
from .tail_recursion import TailRecursionPass
from .thread import ThreadJumpsPass
from .widen_arguments import WidenArgumentsPass


class Tuning(NamedTuple):
    """What the optimiser knows of a CPU. The defaults suit every back end."""

    reach: int = 2040
    """The largest displacement in an address."""
    scaled_index: bool = False
    """An address can hold an index, scaled by the size of the access."""
    displaced_index: bool = False
    """It can hold a displacement as well, and any scale up to 8."""
    stepping_access: bool = False
    """A load or a store can also step its pointer."""
    slow_division: bool = True
    """Dividing a number of unknown sign is worse than the six ops that can replace it."""
    select_budget: int = 3
    """How many ops and selects are worth running to save a branch."""
    unpredictable_budget: int = 0
    """The same, for a branch that the CPU is likely to get wrong."""
    fewest_in_table: int = 7
    """How many tests in a chain are slower than a jump table."""
    vectors: bool = False
    wide_bytes: bool = False
    """An access that is not aligned is quick, and so is reversing the bytes of a number."""
    pages: bool = False
    """An address is made of a page and a place on it, so variables gain by sharing a page."""
    signed_words: bool = False
    """A word is always sign-extended in its register."""
    wide_index: bool = False
    """An index of 32 bits must be extended by an instruction of its own."""


TUNINGS = {
    None: Tuning(),
    "riscv64": Tuning(fewest_in_table=12, slow_division=False, select_budget=0, signed_words=True),
    "aarch64": Tuning(
        unpredictable_budget=5,
        reach=16380,
        stepping_access=True,
        scaled_index=True,
        vectors=True,
        wide_bytes=True,
        pages=True,
    ),
    "x86_64": Tuning(
        unpredictable_budget=8,
        reach=1 << 30,
        scaled_index=True,
        displaced_index=True,
        vectors=True,
        wide_bytes=True,
        wide_index=True,
    ),
}


@dataclass(frozen=True)
class Optimize(Pipeline):
    """Optimise a module as `-O2` does.

    `target` is the CPU to tune for: `riscv64`, `aarch64` or `x86_64`. Without it the
    result suits all three, so no loop is vectorised and vectors keep their lengths.
    `disable` names passes to leave out, as in `lowerdeck-optimize{disable=ssa-inline,ssa-gvn}`.
    `goal` is `size` for `-Os`, or `speed` for `-O3`, which takes every loop for hot.
    """

    name = "lowerdeck-optimize"

    target: str | None = None
    disable: tuple[str, ...] = ()
    goal: Literal["balance", "size", "speed"] = "balance"

    def passes(self) -> list[ModulePass]:
        tuning = TUNINGS[toolchain(self.target).cpu if self.target else None]
        # These lower a nest's accesses, so they are of no use if its loops are to stay regions.
        lowers_regions = LowerRegionsPass.name not in self.disable
        steps = kernel_passes(self.target) if self.target and lowers_regions else []
        steps += [] if self.goal == "balance" else [SetGoalPass(self.goal)]
        steps += [*_canonical_form(), *_whole_program(), *_vectors(self.target)]
        steps.append(ChooseHotLoopsPass())  # It compares the loops of all functions.
        steps += _placement(tuning)
        steps.append(SummarizePass())  # No signature changes after this.
        steps += [
            *_scalars(),
            *_loop_structure(tuning),
            *_loop_bodies(tuning, self.target),
            *_finish(),
        ]
        if unknown := set(self.disable) - {step.name for step in steps}:
            raise PassError(f"{self.name} has no pass '{min(unknown)}' to disable")
        return [step for step in steps if step.name not in self.disable]


def _canonical_form() -> Iterator[ModulePass]:
    yield LowerRegionsPass()  # The passes below would leave such functions as they are.
    yield DeadSymbolsPass()  # Headers bring many functions that nothing calls.
    yield LegalizePass()  # Aggregate values would hide their fields from all that follows.
    yield ScalarReplacementPass()
    yield DeadCodePass()
    yield GlobalArrayReverse()  # It needs each address as the front end wrote it.
    yield GlobalsPass()  # Constant globals feed the folding below.
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield IndexSwitchesPass()  # While each computed goto still has its own load.


def _whole_program() -> Iterator[ModulePass]:
    yield LoadEliminationPass()
    yield TabulatePass()  # Before its loops are copied into their callers.
    yield ReassociatePass()  # The inliner should measure bodies at their real size.
    yield TailRecursionPass()  # A function that no longer recurs can be inlined.
    yield PruneInvokesPass()  # An invoke would hand its pad to each call that it takes in.
    yield NoReturnPass()  # Nothing should be inlined on the way to an error.
    yield InlinePass()
    yield ObjectSizesPass()  # The C library asks from inside its inline wrappers.
    yield ArgumentsPass()  # For the calls that are left.
    yield PruneInvokesPass()  # Destructors that did nothing are gone from the pads.
    yield GlobalsPass()  # Inlining leaves many globals to the entry point alone.


def _vectors(target: str | None) -> Iterator[ModulePass]:
    yield SimplifyVectorsPass()  # Inlining has brought lanes and their uses together.
    if target is not None:
        yield LegalizeVectorsPass(target)  # The loop passes should see what an op really costs.


def _placement(tuning: Tuning) -> Iterator[ModulePass]:
    if tuning.pages:
        from ..ext.share_pages import SharePagesPass

        yield SharePagesPass()  # It must see each variable that is left.


def _scalars() -> Iterator[ModulePass]:
    yield GetElementSplit()  # Rows become values that can be shared and hoisted.
    yield ConstantPropagationPass()
    yield FoldStringsPass()  # Lengths have become constant, and its loads can be forwarded.
    yield LoadEliminationPass()
    yield FoldMathPass()  # Arguments that are constant have arrived.
    yield WidenArgumentsPass()  # Before the ranges, which drop most of its extensions.
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield MergeTestsPass(only_characters=True)  # Threading would take a class's tests apart.
    yield ThreadJumpsPass()
    yield RangesPass()  # Threading has given more blocks a condition of their own.
    yield ReassociatePass()
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield DeadStorePass()
    yield DeadCodePass()


def _loop_structure(tuning: Tuning) -> Iterator[ModulePass]:
    yield HoistPass()  # Interchange wants bare headers, and rotation has less to copy.
    yield InterchangePass()
    yield RotatePass()
    yield SimplifyCFGPass()
    yield HoistPass()  # Bodies are now sure to run, so loads and divisions can leave.
    yield PromotePass()
    yield UnswitchPass()
    yield SplitPass()
    yield LastIterationPass()
    yield FinalValuesPass()
    yield UnrollFullyPass()
    yield SimplifyCFGPass()  # The copies' counters reach their uses as constants.
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield ScalarReplacementPass()  # Unrolling has made subscripts constant.
    yield LoadEliminationPass()
    yield FoldMathPass()
    yield RangesPass(tuning.signed_words)  # Many guards of rotated loops are implied by outer ones.
    yield ReassociatePass()
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield DeadStorePass()
    yield TablesPass()  # Unrolling and forwarding have made the stored values constant.
    yield IndexSwitchesPass()  # For labels in a local array.
    yield DeadCodePass()


def _loop_bodies(tuning: Tuning, target: str | None) -> Iterator[ModulePass]:
    yield HoistPass()  # Loops whose inner loops have gone get a second look.
    yield PromotePass()
    yield WidenCountersPass()  # All that follows wants affine addresses.
    yield LoopIdiomsPass()
    yield FinalValuesPass()
    # Late, since a division is easier to reason about than its expansion.
    yield DividePass(negative=tuning.slow_division)
    if tuning.select_budget:
        yield MergeStoresPass()
    yield from _branches(tuning)  # Late, since ranges and loop passes learn from branches.
    if tuning.wide_bytes:
        yield JoinBytesPass()  # Stores have been forwarded, and no vectoriser has taken the bytes.
    if tuning.vectors:
        from ..ext.slp import SLPPass  # The other CPUs need not load these.
        from ..ext.vectorize import VectorizePass

        yield VectorizePass(target)
        yield DividePass()  # A vector loop's count of turns may have needed a division.
        yield SLPPass(target)  # Before unrolling, which would show it the same loops again.
        yield LegalizeVectorsPass(target)  # So that its pieces are shared and hoisted.
        yield DeadCodePass()
    yield UnrollPass()  # Bodies now have their final size.
    yield SimplifyCFGPass()
    yield SimplifyPass()
    yield LoadEliminationPass()  # Neighbouring iterations share their loads.
    yield PREPass()  # Late, since a value that iterations hand on would stop the vectoriser.
    # Last, since it hides what addresses are.
    yield StrengthReducePass(
        tuning.reach, tuning.scaled_index, tuning.displaced_index, tuning.stepping_access
    )
    if tuning.wide_index:
        yield WidenCountersPass(signed=True)  # For the subscripts that are left.


def _branches(tuning: Tuning) -> Iterator[ModulePass]:
    yield CommonCodePass()
    yield SimplifyCFGPass()  # Arms that are now empty become edges.
    yield MergeTestsPass(fewest_in_table=tuning.fewest_in_table)
    yield ThreadStatesPass()  # Before tables and selects hide the states that are set.
    yield LowerSwitchesPass()
    yield IfConversionPass(tuning.select_budget, tuning.unpredictable_budget)


def _finish() -> Iterator[ModulePass]:
    yield SimplifyPass()
    yield DisplacePass()  # For the subscripts that no pointer has replaced.
    yield HoistPass()
    yield SinkPass()
    yield DeadCodePass()
    yield SimplifyCFGPass()
    yield DropSummariesPass()
    yield DeadSymbolsPass()
