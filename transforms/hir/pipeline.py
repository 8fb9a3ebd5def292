"""One Java method's way from bytecode to allocated x86-64 code, for a build and for the JIT."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...analysis.kept import keeping_analyses
from ...checkers import ssa
from ...diagnostics.ir import PassError
from ...dialects import mach
from ...frontends.java.classes import Method
from ...frontends.java.frontend import loop_module, translate_module
from ...frontends.java.loop_region import LoopRegion
from ...frontends.java.program import Program
from ...frontends.java.translator import Optimizations
from ...rewriting.monitor import running_pass
from ...rewriting.passes import apply_pass
from ..ext.expand import ExpandPass
from ..ext.set_march import SetMarch
from ..insertion import Insertion, inserted_passes, with_insertions
from ..lir.java.pipeline import java_passes
from ..lir.selection import NATIVE_INTRINSICS
from ..loops.final_values import FinalValuesPass
from ..loops.licm import HoistPass
from ..loops.peel import PeelPass
from ..loops.rotate import RotatePass
from ..loops.unroll import UnrollFullyPass
from ..loops.unswitch import UnswitchPass
from ..pipeline import Pipeline, single_passes
from ..ssa.dce import DeadCodePass
from ..ssa.divide import DividePass
from ..ssa.gvn import ValueNumberingPass
from ..ssa.if_convert import IfConversionPass
from ..ssa.loads import LoadEliminationPass
from ..ssa.simplify import SimplifyPass
from ..ssa.simplify_cfg import SimplifyCFGPass
from ..ssa.thread import ThreadJumpsPass
from .bounds import RemoveBoundsChecksPass
from .checks import RemoveChecksPass
from .devirtualize import DevirtualizePass
from .escape import ReplaceObjectsPass
from .inline import InlinePass
from .lower import LowerPass
from .short_loops import MarkShortLoopsPass
from .strength_reduction import StrengthReducePass
from .throws import ResolveThrowsPass
from .unroll import UnrollPass
from .vectorize import VectorizePass
from .version import VersionLoopsPass


@dataclass(frozen=True)
class OptimizePass(Pipeline):
    """Optimises HIR, with the passes that only Java needs among the general ones.

    `disable` names passes to leave out, as in `hir-optimize{disable=hir-inline}`.
    """

    name = "hir-optimize"

    disable: tuple[str, ...] = ()

    def passes(self) -> Iterable[ModulePass]:
        steps = [*_widen_scope(), *_remove_redundancy(), *_loops(), *_loop_bodies(), *_finish()]
        if unknown := set(self.disable) - {step.name for step in steps}:
            raise PassError(f"{self.name} has no pass '{min(unknown)}' to disable")
        return [step for step in steps if step.name not in self.disable]


def _widen_scope() -> Iterator[ModulePass]:
    yield DevirtualizePass()
    yield InlinePass()
    yield SimplifyCFGPass()
    yield LoadEliminationPass()  # What a lambda has captured now has its own class again.
    yield DevirtualizePass()
    yield InlinePass(budget=400)


def _remove_redundancy() -> Iterator[ModulePass]:
    yield ResolveThrowsPass()
    yield RemoveChecksPass()  # A check counts as a use that lets an object escape.
    yield SimplifyPass()
    yield SimplifyCFGPass()
    yield ThreadJumpsPass()  # An inlined predicate returns a constant on each path.
    yield ReplaceObjectsPass()


def _loops() -> Iterator[ModulePass]:
    yield RotatePass()
    yield HoistPass()
    yield PeelPass()  # After hoisting, which shows the checks that are invariant.
    yield LoadEliminationPass()
    yield RemoveChecksPass()
    yield SimplifyCFGPass()
    yield HoistPass()  # The loads whose checks went with the first iteration.
    yield RotatePass()  # The test `i < a.length` no longer has a null check before it.
    yield SimplifyPass()
    yield RemoveBoundsChecksPass()  # Once lengths are invariant.
    yield UnswitchPass()  # The checks under such a branch are then sure to be made.
    yield VersionLoopsPass()  # For the checks that are left.


def _loop_bodies() -> Iterator[ModulePass]:
    yield FinalValuesPass()  # A loop without checks has one exit.
    yield UnrollFullyPass(trips=8, budget=100)
    yield StrengthReducePass()  # After the proofs about indices, which it would hide.
    yield UnrollPass()
    yield SimplifyCFGPass()  # The copies' counters reach their uses.
    yield SimplifyPass()
    yield LoadEliminationPass()  # Neighbouring iterations share their loads.


def _finish() -> Iterator[ModulePass]:
    yield DividePass()
    yield ValueNumberingPass()  # A quotient and a remainder share their product.
    yield IfConversionPass()
    yield DeadCodePass()
    yield SimplifyCFGPass()
    yield MarkShortLoopsPass()  # Last, since nothing may move or copy its marks.


@dataclass(frozen=True)
class CodegenPass(Pipeline):
    """Takes HIR to `lir` with registers, frames and GC maps, ready for `-t lir-asm`.

    `check` proves the register allocation.
    """

    name = "hir-codegen"

    optimize: bool = True
    check: bool = False

    def passes(self) -> Iterable[ModulePass]:
        return [
            ExpandPass(native=NATIVE_INTRINSICS),
            LowerPass(self.optimize),
            *([VectorizePass()] if self.optimize else ()),
            *java_passes(self.optimize, self.check),
        ]


def method_passes(
    optimize: bool, check: bool = False, march: str | None = None
) -> list[ModulePass]:
    chosen = [SetMarch(march)] if march else []
    return [*chosen, *([OptimizePass()] if optimize else ()), CodegenPass(optimize, check)]


def method_steps(
    march: str | None = None, insertions: Sequence[Insertion] = (), disabled: Collection[str] = ()
) -> list[ModulePass]:
    """The single passes that `compile_method` runs."""
    passes = with_insertions(method_passes(optimize=True, march=march), insertions, disabled)
    return list(single_passes(passes))


AfterPass = Callable[[Sequence[ModulePass], int, ModuleOp], object]
"""It is told all the steps, and the position of the one that has just run on the module."""


def translated(program: Program, method: Method, optimize: bool) -> ModuleOp:
    """A module with the method's HIR."""
    return translate_module(program, [method], Optimizations(inline=optimize, intrinsics=optimize))


def compile_method(
    program: Program,
    method: Method | LoopRegion,
    observe: Callable[[str, ModuleOp], object] | None = None,
    insertions: Sequence[Insertion] = (),
    march: str | None = None,
    disabled: Collection[str] = (),
    after_pass: AfterPass | None = None,
) -> mach.FuncOp:
    """The optimised, finished `lir` of a method, or of a part of one of its loops.

    `observe` is shown the module at "hir" and "lir".
    """
    if isinstance(method, LoopRegion):
        module = loop_module(program, method)
    else:
        module = translated(program, method, optimize=True)
    ctx = Context()
    first_of_codegen = next(single_passes([CodegenPass()]))
    inserted = inserted_passes(insertions)
    steps = method_steps(march, insertions, disabled)
    with keeping_analyses():
        for position, step in enumerate(steps):
            if observe is not None and step == first_of_codegen:
                observe("hir", module)
            with running_pass(step.name):
                apply_pass(step, ctx, module)
            if step in inserted:
                ssa.verify(module)
            if after_pass is not None:
                after_pass(steps, position, module)
    if observe is not None:
        observe("lir", module)
    return next(op for op in module.ops if isinstance(op, mach.FuncOp))
