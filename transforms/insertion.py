"""Putting a user's passes into our pipelines: `--insert-after` and `--insert-before`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.passes import ModulePass

from .pipeline import Pipeline, single_passes

LAST_RUN = -1


@dataclass(frozen=True)
class Insertion:
    """Passes that run beside the pass, or the pipeline, that is named `anchor`."""

    anchor: str
    passes: tuple[ModulePass, ...]
    is_after: bool = True
    run: int | None = None
    """Which run of the anchor, from 1, or `LAST_RUN`; by default, each."""

    @property
    def flag(self) -> str:
        return "--insert-after" if self.is_after else "--insert-before"


def count_runs(passes: Iterable[ModulePass]) -> Counter[str]:
    """How often each pass and each pipeline runs, at any depth."""
    runs = Counter[str]()
    for step in passes:
        runs[step.name] += 1
        if isinstance(step, Pipeline):
            runs += count_runs(step.passes())
    return runs


def with_insertions(
    passes: Sequence[ModulePass], insertions: Sequence[Insertion], without: Collection[str] = ()
) -> list[ModulePass]:
    """Those at one place keep their order. What is inserted is no anchor itself.

    Our passes that `without` names are left out, but still serve as anchors.
    """
    if not insertions and not without:
        return list(passes)
    totals, seen = count_runs(passes), Counter[str]()

    def expand(step: ModulePass) -> Iterator[ModulePass]:
        seen[step.name] += 1
        is_last = seen[step.name] == totals[step.name]
        runs = (None, seen[step.name], LAST_RUN) if is_last else (None, seen[step.name])
        here = [each for each in insertions if each.anchor == step.name and each.run in runs]
        yield from inserted_passes(each for each in here if not each.is_after)
        if isinstance(step, Pipeline):
            for inner in step.passes():
                yield from expand(inner)
        elif step.name not in without:
            yield step
        yield from inserted_passes(each for each in here if each.is_after)

    steps = [single for step in passes for single in expand(step)]
    return _summarizing_after(inserted_passes(insertions), steps)


def _summarizing_after(inserted: Sequence[ModulePass], steps: list[ModulePass]) -> list[ModulePass]:
    """An inserted pass may look across functions, or add effects that summaries would lack."""
    theirs = set(map(id, inserted))
    ours = {step.name: index for index, step in enumerate(steps) if id(step) not in theirs}
    if (start := ours.get("ssa-summarize")) is not None:
        between = range(start, ours.get("ssa-drop-summaries", len(steps)))
        last = max((index for index in between if id(steps[index]) in theirs), default=start)
        steps.insert(last, steps.pop(start))
    return steps


def inserted_passes(insertions: Iterable[Insertion]) -> list[ModulePass]:
    return [step for each in insertions for step in single_passes(each.passes)]
