"""The passes. They load their patterns only for a module that has work for them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from ...ir import has_inner_regions
from ...rewriting import PatternPass, apply_once
from ...rewriting.monitor import remarks_for
from ...rewriting.passes import late_patterns


def _loaded(module: str) -> ModuleType:
    return import_module(module, __package__)


def _holds(module: ModuleOp, is_wanted: Callable[[Operation], bool]) -> bool:
    bodies = (body for top in module.ops for body in top.regions if has_inner_regions(body))
    return any(is_wanted(op) for body in bodies for op in body.walk() if op.regions)


def _is_linalg(op: Operation) -> bool:
    return op.name.startswith("linalg.")


def _bufferize(ctx: Context, module: ModuleOp) -> None:
    if _holds(module, lambda _: True) and _loaded("..tensor").needs_bufferizing(module):
        _loaded("..tensor.bufferize").BufferizePass().apply(ctx, module)


@dataclass(frozen=True)
class FusePass(PatternPass):
    """Join each elementwise `linalg` op with the one that takes its result element by element.

    Tensors become memrefs first. A temporary array that nothing else reads is no longer written.
    If that gain rests on arrays that may overlap, they are compared at run time. `explain`
    prints a remark for each.
    """

    name = "kernel-fuse"
    patterns = late_patterns(lambda: [_loaded(".fusion").FuseProducers])

    explain: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _bufferize(ctx, op)
        if _holds(op, _is_linalg):
            consumers = [each for each in op.walk() if _is_linalg(each)]
            apply_once(
                [_loaded(".fusion").FuseProducers(remarks_for(self.explain))], reversed(consumers)
            )


@dataclass(frozen=True)
class TilePass(PatternPass):
    """Rearrange `linalg` ops and affine nests of loops for the registers and caches of `target`.

    Loops are distributed, interchanged, tiled, and unrolled and jammed, as their dependences allow.
    Sums stay in registers, an outer loop may be vectorised, and an operand that is read many times
    may be packed. The original stays for arrays that overlap. Floats round as before, except in the
    reduction of a `linalg` op, and there too if the module's `ext.fp_contract` is `off`. `explain`
    says what became of each nest.
    """

    name = "kernel-tile"
    patterns = late_patterns(lambda: [_loaded(".tiling").TileNest])

    target: str | None = None
    explain: bool = False

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        _bufferize(ctx, op)
        if _holds(op, lambda each: _is_linalg(each) or each.name in ("affine.for", "scf.for")):
            pattern = _loaded(".tiling").TileNest(op, self.target, remarks_for(self.explain))
            apply_once([pattern], [each for each in op.walk() if each.regions])


def kernel_passes(target: str) -> list[ModulePass]:
    """They go before `convert-core-to-llvm`."""
    return [FusePass(), TilePass(target)]
