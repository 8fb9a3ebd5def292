"""A pass that is a list of other passes.

Drivers open such a list up, so that timing, verifying and the search for a faulty pass all see
the single steps. A build that nobody watches may leave a step `Deferred`.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from ..analysis.kept import drop_all, keeping_analyses
from ..rewriting.monitor import running_pass
from ..rewriting.passes import PatternPass, apply_pass


@dataclass(frozen=True)
class Deferred(PatternPass):
    """Stands for a pass of ours, which is imported only for a module that it could change."""

    name: str  # pyright: ignore[reportIncompatibleVariableOverride]
    load: Callable[[], PatternPass]
    has_work: Callable[[ModuleOp], bool]

    @cached_property
    def loaded(self) -> PatternPass:
        return self.load()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if self.has_work(op):
            self.loaded.apply(ctx, op)


def undeferred(step: ModulePass) -> ModulePass:
    return step.loaded if isinstance(step, Deferred) else step


class Pipeline(ModulePass):
    @abstractmethod
    def passes(self) -> Iterable[ModulePass]:
        """The steps, in order. A step may be a pipeline itself."""

    def deferred_passes(self) -> Iterable[ModulePass]:
        """The same, but any of them may be `Deferred`."""
        return self.passes()

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        with keeping_analyses():
            for step in single_passes([self]):
                with running_pass(step.name):
                    apply_pass(step, ctx, op)


def single_passes(passes: Iterable[ModulePass], *, defer: bool = False) -> Iterator[ModulePass]:
    """`passes`, with each pipeline replaced by its steps."""
    is_lazy = isinstance(passes, Iterator)
    for step in passes:
        if is_lazy:
            drop_all()  # It may have run a user's code, which may have edited the module.
        if isinstance(step, Pipeline):
            inner = step.deferred_passes() if defer else step.passes()
            yield from single_passes(inner, defer=defer)
        else:
            yield step
