"""A pass that is a list of other passes.

Drivers open such a list up, so that timing, verifying and the search for a faulty pass all see
the single steps.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..analysis.kept import drop_all, keeping_analyses
from ..rewriting.monitor import running_pass
from ..rewriting.passes import apply_pass


class Pipeline(ModulePass):
    @abstractmethod
    def passes(self) -> Iterable[ModulePass]:
        """The steps, in order. A step may be a pipeline itself."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with keeping_analyses():
            for step in single_passes([self]):
                with running_pass(step.name):
                    apply_pass(step, ctx, op)


def single_passes(passes: Iterable[ModulePass]) -> Iterator[ModulePass]:
    """`passes`, with each pipeline replaced by its steps."""
    for step in passes:
        if isinstance(passes, Iterator):
            drop_all()  # It may have run a user's code, which may have edited the module.
        if isinstance(step, Pipeline):
            yield from single_passes(step.passes())
        else:
            yield step
