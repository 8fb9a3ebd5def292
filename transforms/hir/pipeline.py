"""One Java method's way from bytecode to allocated x86-64 code, for a build and for the JIT."""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...frontends.java.classes import Method
from ...frontends.java.frontend import translate_module
from ...frontends.java.program import Program
from ...frontends.java.translator import Optimizations
from ..ext.expand import ExpandPass
from ..lir.java.pipeline import java_passes
from ..lir.selection import NATIVE_INTRINSICS
from ..pipeline import Pipeline
from .lower import LowerPass


@dataclass(frozen=True)
class OptimizePass(Pipeline):
    """Optimises HIR, with the passes that only Java needs among the general ones."""

    name = "hir-optimize"

    def passes(self) -> Iterable[ModulePass]:
        return []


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
            *java_passes(self.optimize, self.check),
        ]


def method_passes(optimize: bool, check: bool = False) -> list[ModulePass]:
    return [*([OptimizePass()] if optimize else ()), CodegenPass(optimize, check)]


def translated(program: Program, method: Method, optimize: bool) -> ModuleOp:
    """A module with the method's HIR."""
    return translate_module(program, [method], Optimizations(inline=optimize, intrinsics=optimize))


def compile_method(program: Program, method: Method, optimize: bool = True) -> ModuleOp:
    """A module with the method's finished `lir`."""
    ctx, module = Context(), translated(program, method, optimize)
    for step in method_passes(optimize):
        step.apply(ctx, module)
    return module
