"""Takes a module through its passes to assembly: whole at first, and then, if it can, in parts."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ...analysis.call_graph import SUMMARY
from ...ir import ops_under
from ...rewriting.monitor import current_observer
from ...rewriting.passes import is_ours
from ...transforms.ext.return_structs import ReturnStructs
from ...transforms.pipeline import single_passes, undeferred
from ..names import new_context
from ..running import emit, is_checked, run_passes

if TYPE_CHECKING:
    from .code_cache import CodeCache

_PART_SIZE = 500
"""In ops, on average. Each part pays a fixed price for each pass, but a rebuild repeats it all."""
_BACK_END_PART_SIZE = 1500
"""Where a rebuild repeats all that comes before the back end anyway."""


@dataclass(frozen=True)
class Compilation:
    passes: Sequence[ModulePass]
    target: str
    """The name of the one that writes the assembly."""
    check: bool = False
    inserted: Collection[ModulePass] = ()
    jobs: int | None = 1
    open_cache: Callable[[], CodeCache | None] = lambda: None

    def assembly(self, module: ModuleOp) -> str:
        """The module is used up."""
        ctx, steps = new_context(), list(single_passes(self.passes, defer=not _is_watched()))
        run = partial(run_passes, ctx, module, verify_each=self.check, verify_after=self.inserted)
        done = 0
        for start in self._places_to_cut(steps):
            run(steps[done:start])
            done = start
            is_back_end = type(steps[start]) is ReturnStructs
            has_summaries = any(SUMMARY in op.attributes for op in module.ops)
            part_size = _BACK_END_PART_SIZE if is_back_end else _PART_SIZE
            if (is_back_end or has_summaries) and _has_ops(module, at_least=2 * part_size):
                from .in_parts import InParts

                rest = [*map(undeferred, steps[start:])]
                late = InParts(rest, self.target, self.check, self.jobs, self.open_cache())
                if (text := late.assembly(module, part_size)) is not None:
                    return text
                break
        run(steps[done:])
        return emit(ctx, module, self.target)

    def _places_to_cut(self, steps: Sequence[ModulePass]) -> list[int]:
        """After the summaries are written, and before the back end; but only where no later pass
        needs the whole module, as any of the user's may."""
        if _is_watched():
            return []
        places: list[int] = []
        for index, step in enumerate(steps):
            if type(step) is ReturnStructs:
                places.append(index)
            if getattr(step, "needs_whole_module", False) or not is_ours(type(step)):
                places.clear()
            if any(step is each for each in self.inserted):
                places.clear()
            if step.name == "ssa-summarize":
                places.append(index + 1)
        return places


def _is_watched() -> bool:
    return current_observer() is not None or is_checked()


def _has_ops(module: ModuleOp, at_least: int) -> bool:
    sizes = accumulate((len(ops_under(symbol)) for symbol in module.ops), initial=0)
    return any(size >= at_least for size in sizes)
