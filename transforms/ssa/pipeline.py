"""The optimiser's pipeline. The reason for each step's place stands beside it.

It has two halves. The first looks across functions, and goes up the call graph: a callee is
simplified before it is copied. It ends with `ssa-summarize`, after which a build may take each
function through the rest on its own: a later pass learns of other functions only what `Program`
tells it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from xdsl.passes import ModulePass

from ...diagnostics.ir import PassError
from ...runtime.toolchain import toolchain
from ..core.lower_regions import LowerRegionsPass
from ..kernels.passes import kernel_passes
from ..pipeline import Pipeline, undeferred
from .steps import step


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
        return [*map(undeferred, self.deferred_passes())]

    def deferred_passes(self) -> list[ModulePass]:
        tuning = TUNINGS[toolchain(self.target).cpu if self.target else None]
        # These lower a nest's accesses, so they are of no use if its loops are to stay regions.
        lowers_regions = LowerRegionsPass.name not in self.disable
        steps = kernel_passes(self.target) if self.target and lowers_regions else []
        steps += [] if self.goal == "balance" else [step("ssa-set-goal", goal=self.goal)]
        steps += [*_canonical_form(), *_whole_program(self.disable), *_vectors(self.target)]
        steps.append(step("ssa-choose-hot-loops"))  # It compares the loops of all functions.
        steps += _placement(tuning)
        steps.append(step("ssa-summarize"))  # No signature changes after this.
        steps += [
            *_scalars(),
            *_loop_structure(tuning),
            *_loop_bodies(tuning, self.target),
            *_finish(),
        ]
        if unknown := set(self.disable) - {each.name for each in steps}:
            raise PassError(f"{self.name} has no pass '{min(unknown)}' to disable")
        return [each for each in steps if each.name not in self.disable]


def _canonical_form() -> Iterator[ModulePass]:
    yield LowerRegionsPass()  # The passes below would leave such functions as they are.
    yield step("ssa-dead-symbols")  # Headers bring many functions that nothing calls.
    yield step("ext-legalize")  # Aggregate values would hide their fields from all that follows.
    yield step("ssa-sroa")
    yield step("ssa-dce")
    yield step("ext-global-array-reverse")  # It needs each address as the front end wrote it.
    yield step("ssa-globals")  # Constant globals feed the folding below.
    yield step("ssa-simplify")
    yield step("ssa-simplify-cfg")
    yield step("ssa-index-switches")  # While each computed goto still has its own load.


def _whole_program(disable: tuple[str, ...]) -> Iterator[ModulePass]:
    yield step("ssa-loads")
    yield step("ssa-tabulate")  # Before its loops are copied into their callers.
    yield step("ssa-reassociate")  # The inliner should measure bodies at their real size.
    yield step("ssa-tail-recursion")  # A function that no longer recurs can be inlined.
    yield step("ext-prune-invokes")  # An invoke would hand its pad to each call that it takes in.
    yield step("ssa-no-return")  # Nothing should be inlined on the way to an error.
    yield step("ssa-inline", disable=disable)
    yield step("ext-object-sizes")  # The C library asks from inside its inline wrappers.
    yield step("ssa-arguments")  # For the calls that are left.
    yield step("ext-prune-invokes")  # Destructors that did nothing are gone from the pads.
    yield step("ssa-globals")  # Inlining leaves many globals to the entry point alone.


def _vectors(target: str | None) -> Iterator[ModulePass]:
    yield step("ext-simplify-vectors")  # Inlining has brought lanes and their uses together.
    if target is not None:
        # The loop passes should see what an op really costs.
        yield step("ext-legalize-vectors", target=target)


def _placement(tuning: Tuning) -> Iterator[ModulePass]:
    if tuning.pages:
        yield step("ext-share-pages")  # It must see each variable that is left.


def _scalars() -> Iterator[ModulePass]:
    yield step("ext-get-element-split")  # Rows become values that can be shared and hoisted.
    yield step("ssa-sccp")
    yield step("ext-fold-strings")  # Lengths have become constant, and its loads can be forwarded.
    yield step("ssa-loads")
    yield step("ext-fold-math")  # Arguments that are constant have arrived.
    yield step("ssa-widen-arguments")  # Before the ranges, which drop most of its extensions.
    yield step("ssa-simplify")
    yield step("ssa-simplify-cfg")
    # Threading would take a class's tests apart.
    yield step("ssa-merge-tests", only_characters=True)
    yield step("ssa-thread-jumps")
    yield step("ssa-ranges")  # Threading has given more blocks a condition of their own.
    yield step("ssa-reassociate")
    yield step("ssa-simplify")
    yield step("ssa-simplify-cfg")
    yield step("ssa-stores")
    yield step("ssa-dce")


def _tidy_loops() -> ModulePass:
    """Between two passes that want loops in their normal form."""
    return step("ssa-simplify-cfg", keep_loop_form=True)


def _loop_structure(tuning: Tuning) -> Iterator[ModulePass]:
    yield step("ssa-licm")  # Interchange wants bare headers, and rotation has less to copy.
    yield step("ssa-interchange")
    yield step("ssa-rotate")
    yield _tidy_loops()
    yield step("ssa-licm")  # Bodies are now sure to run, so loads and divisions can leave.
    yield step("ssa-promote")
    yield step("ssa-unswitch")
    yield step("ssa-split")
    yield step("ssa-last-iteration")
    yield step("ssa-final-values")
    yield step("ssa-unroll-fully")
    yield _tidy_loops()  # The copies' counters reach their uses as constants.
    yield step("ssa-simplify")
    yield _tidy_loops()
    yield step("ssa-sroa")  # Unrolling has made subscripts constant.
    yield step("ssa-loads")
    yield step("ext-fold-math")
    # Many guards of rotated loops are implied by outer ones.
    yield step("ssa-ranges", signed_words=tuning.signed_words)
    yield step("ssa-reassociate")
    yield step("ssa-simplify")
    yield _tidy_loops()
    yield step("ssa-stores")
    yield step("ssa-tables")  # Unrolling and forwarding have made the stored values constant.
    yield step("ssa-index-switches")  # For labels in a local array.
    yield step("ssa-dce")


def _loop_bodies(tuning: Tuning, target: str | None) -> Iterator[ModulePass]:
    yield step("ssa-licm")  # Loops whose inner loops have gone get a second look.
    yield step("ssa-promote")
    yield step("ssa-widen-counters")  # All that follows wants affine addresses.
    yield step("ext-loop-idioms")
    yield step("ssa-final-values")
    # Late, since a division is easier to reason about than its expansion.
    yield step("ssa-divide", negative=tuning.slow_division)
    if tuning.select_budget:
        yield step("ssa-merge-stores")
    yield from _branches(tuning)  # Late, since ranges and loop passes learn from branches.
    if tuning.wide_bytes:
        # Stores have been forwarded, and no vectoriser has taken the bytes.
        yield step("ext-join-bytes")
    if tuning.vectors:
        yield step("ext-vectorize", target=target)
        yield step("ssa-divide")  # A vector loop's count of turns may have needed a division.
        # Before unrolling, which would show it the same loops again.
        yield step("ext-slp", target=target)
        # So that its pieces are shared and hoisted.
        yield step("ext-legalize-vectors", target=target)
        yield step("ssa-dce")
    yield step("ssa-unroll")  # Bodies now have their final size.
    yield step("ssa-simplify-cfg")
    yield step("ssa-simplify")
    yield step("ssa-loads", only_inner_loops=True)  # Neighbouring iterations share their loads.
    yield step("ssa-pre")  # Late, since a value that iterations hand on would stop the vectoriser.
    # Last, since it hides what addresses are.
    yield step(
        "ssa-strength-reduce",
        reach=tuning.reach,
        scaled_index=tuning.scaled_index,
        displaced_index=tuning.displaced_index,
        stepping_access=tuning.stepping_access,
    )
    if tuning.wide_index:
        yield step("ssa-widen-counters", signed=True)  # For the subscripts that are left.


def _branches(tuning: Tuning) -> Iterator[ModulePass]:
    yield step("ssa-common-code")
    yield step("ssa-simplify-cfg")  # Arms that are now empty become edges.
    yield step("ssa-merge-tests", fewest_in_table=tuning.fewest_in_table)
    yield step("ssa-thread-states")  # Before tables and selects hide the states that are set.
    yield step("ssa-lower-switches")
    yield step(
        "ssa-if-convert",
        budget=tuning.select_budget,
        unpredictable_budget=tuning.unpredictable_budget,
    )


def _finish() -> Iterator[ModulePass]:
    yield step("ssa-simplify")
    yield step("ssa-displace")  # For the subscripts that no pointer has replaced.
    yield step("ssa-licm")
    yield step("ssa-sink")
    yield step("ssa-dce")
    yield step("ssa-simplify-cfg")
    yield step("ssa-drop-summaries")
    yield step("ssa-dead-symbols")
