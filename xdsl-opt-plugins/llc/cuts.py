"""From what a user asks for to the cuts in llc's pipeline. `losses` lists what a cut forgets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from xdsl.passes import ModulePass

from ...diagnostics import Error
from ...dialects.mach.tables.architectures import ARCHITECTURES
from ...transforms.insertion import LAST_RUN, Insertion
from ..names import parse_passes, suggestion
from .splits import Point, Split, split_for
from .tool import Llc

_ALLOCATORS = ("greedy", "regallocbasic")
"""They keep what they have decided outside the code, until the rewriter puts it there."""
_REWRITER = "virtregrewriter"
_IDLE_THEN_SPILLS = ("stack-slot-coloring", "si-lower-sgpr-spills")
"""After a cut the first knows of no slots to share, and leaves a numbering that crashes llc."""


@dataclass(frozen=True)
class Changes:
    """What to do to llc's pipeline."""

    insertions: Sequence[Insertion] = ()
    replaces: bool = True
    """Whether our passes for the target take the place of llc's."""
    pipeline: str | None = None
    """What then runs instead of ours."""
    reserve_only: bool = False


@dataclass(frozen=True)
class Cut:
    stop: Point
    resume: Point
    done: Sequence[str]
    """llc's machine passes up to the stop."""
    to_come: Sequence[str]
    passes: Sequence[ModulePass] = ()
    split: Split | None = None
    """The replacement that it makes, or that the other side of a comparison makes here."""


class Planner:
    """Places cuts among the passes that llc runs for one target, with the user's flags."""

    def __init__(self, llc: Llc, triple: str | None, architecture: str, level: str) -> None:
        self._llc, self._triple = llc, triple
        self.architecture, self._level = architecture, level

    @property
    def passes(self) -> Sequence[str]:
        return self._llc.passes(self._triple).on_mir

    def plan(self, changes: Changes, rival: Changes | None = None) -> list[Cut]:
        """In llc's order. Where `rival` would cut, these cut too, with nothing between."""
        if changes.insertions and self.architecture not in ARCHITECTURES:
            known = "riscv64, aarch64, x86_64 and amdgcn"
            raise Error(f"passes can be inserted for {known}, not for {self.architecture}")
        own = self._replacement(changes)
        inserted: dict[Point, list[ModulePass]] = {}
        for insertion in changes.insertions:
            for point in self._points(insertion):
                if own and self._is_skipped(point, own):
                    ours = ",".join(step.name for step in own.passes)
                    raise Error(f"nothing can run {point}: {ours} replaces that part of llc")
                inserted.setdefault(point, []).extend(insertion.passes)
        cuts = [self._cut(point, point, passes) for point, passes in inserted.items()]
        cuts += [own] if own else []
        for cut in self._mirrored(rival) if rival else ():
            is_made = any((each.stop, each.split) == (cut.stop, cut.split) for each in cuts)
            if not is_made and not (own and self._is_skipped(cut.stop, own)):
                cuts.append(cut)
        # At one point, a replacement comes last.
        return sorted(cuts, key=lambda cut: (cut.stop.rank(self.passes), cut.split is not None))

    def _cut(
        self, stop: Point, resume: Point, passes: Sequence[ModulePass], split: Split | None = None
    ) -> Cut:
        done = self.passes[: stop.position(self.passes)]
        if tuple(self.passes[resume.position(self.passes) :][:2]) == _IDLE_THEN_SPILLS:
            resume = Point(_IDLE_THEN_SPILLS[1])
        return Cut(stop, resume, done, self.passes[resume.position(self.passes) :], passes, split)

    def _replacement(self, changes: Changes) -> Cut | None:
        if not changes.replaces:
            return None
        split = split_for(self.architecture, self._level, changes.reserve_only)
        if split is None:
            if changes.pipeline is not None:
                cause = "--pipeline needs -O1 or above: at -O0 llc runs no pass for ours to replace"
                raise Error(cause)
            return None
        passes = parse_passes(split.passes if changes.pipeline is None else changes.pipeline)
        return self._cut(split.stop, split.resume, passes, split)

    def _mirrored(self, rival: Changes) -> Iterator[Cut]:
        """The rival may have other flags for llc, and so points that this pipeline lacks."""
        with suppress(Error):
            if cut := self._replacement(rival):
                yield self._cut(cut.stop, cut.stop, (), cut.split)
        for insertion in rival.insertions:
            with suppress(Error):
                yield from [self._cut(point, point, ()) for point in self._points(insertion)]

    def _is_skipped(self, point: Point, replacement: Cut) -> bool:
        anchor = point.position(self.passes) - point.is_after
        is_replaced = len(replacement.done) <= anchor < len(self.passes) - len(replacement.to_come)
        return is_replaced and point not in (replacement.stop, replacement.resume)

    def _points(self, insertion: Insertion) -> list[Point]:
        name, flag = insertion.anchor, insertion.flag
        if not (count := self.passes.count(name)):
            raise Error(f"{flag}: {self._why_absent(name)}")
        if insertion.run is not None and insertion.run > count:
            raise Error(f"{flag}: '{name}' runs only {'once' if count == 1 else f'{count} times'}")
        chosen = count if insertion.run == LAST_RUN else insertion.run
        runs = range(count) if chosen is None else [chosen - 1]
        points = [Point(name, insertion.is_after, run) for run in runs]
        for point in points:
            if obstacle := self.obstacle_at(point):
                choice = f"; {name}:N picks one of its {count} runs" if len(points) > 1 else ""
                raise Error(f"llc cannot be cut {point}: {obstacle}{choice}")
        return points

    def _why_absent(self, name: str) -> str:
        if name in self._llc.passes(self._triple).on_ir:
            return f"'{name}' works on LLVM IR; there is machine code after {self.passes[0]}"
        hint = suggestion(name, sorted(set(self.passes))) or "; --list-passes shows those that do"
        return f"no machine pass '{name}' runs for {self.architecture} at -O{self._level}{hint}"

    def obstacle_at(self, point: Point) -> str | None:
        position = point.position(self.passes)
        if not position:
            return "there is no machine code yet"
        allocating = [name for name in self.passes[:position] if name in (*_ALLOCATORS, _REWRITER)]
        if allocating and allocating[-1] != _REWRITER:
            return f"MIR does not hold what {allocating[-1]} has decided, until {_REWRITER} has run"
        try:
            before = self._llc.passes(self._triple, point.flag("stop")).on_mir
            rest = self._llc.passes(self._triple, point.flag("start")).on_mir
        except Error:
            return "its flags do not know this pass by name; try the one beside it"
        # A target can attach passes to another. llc stops and starts them only as one.
        if _without_reruns([*before, *rest]) != _without_reruns(self.passes):
            return f"it runs {point.name} as a part of an earlier pass, and cannot start there"
        return None

    def check_start(self, start: Point, cuts: Sequence[Cut]) -> None:
        """For MIR that has been through llc's passes up to `start`."""
        for cut in cuts:
            if len(cut.done) < start.position(self.passes):
                raise Error(f"this MIR is from {start}, so nothing can run {cut.stop}")


def _without_reruns(passes: Sequence[str]) -> list[str]:
    """An analysis that follows this pass has it run again."""
    return [name for name in passes if name != "unreachable-mbb-elimination"]
