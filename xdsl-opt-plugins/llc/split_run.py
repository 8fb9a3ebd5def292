"""Stops llc at each cut, runs passes on the MIR there, and lets llc resume."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import StringIO
from pathlib import Path

from ...diagnostics import Error, Place
from ...rewriting.monitor import monitored_by
from ...runtime.tools import run_tool
from ...transforms.pipeline import single_passes
from ..names import new_context
from ..reading import read_input
from ..running import run_passes, verify
from . import losses
from .cuts import Changes, Cut, Planner
from .documents import Documents
from .gap import Gap
from .interest import interest_of
from .request import Request
from .spill_counts import count_spills, stated_spills, with_spill_counts
from .splits import NO_SEXTW_REMOVAL, SEXTW_REMOVAL, Point
from .tool import Llc, run_llc

_TRIPLE = re.compile(rb'^\s*target triple = "([^"]+)"', re.M)
_ARCHITECTURES = {"x86-64": "x86_64"}
"""Where `-march` has another name than a triple."""
_REJECTS_MIR = re.compile(r"Bad machine code|<stdin>:\d+:\d+: ")
_STALE_LIVENESS = "Using an undefined physical register"


@dataclass(frozen=True)
class _Leg:
    """What one run of llc starts from."""

    source: bytes
    input: str = "-"
    start: Point | None = None
    """None for LLVM IR."""
    flags: Sequence[str] = ()
    """What the cuts so far ask of all later runs."""
    spills: Sequence[Counter[bytes]] = ()
    restored: frozenset[losses.Restored] = field(default_factory=frozenset[losses.Restored])
    author: str | None = None
    """The passes that have just changed it."""


class SplitRun:
    """One input's way through llc. It is also cut wherever `rival` would cut it."""

    def __init__(
        self,
        request: Request,
        changes: Changes,
        llc: str | None = None,
        only_functions: Sequence[str] = (),
        rival: Changes | None = None,
    ) -> None:
        self._llc, self._changes = Llc.find(llc, request.flags), changes
        name = request.input or "-"
        self._shown_name, source = read_input(name)
        if only_functions:
            source = _extracted(request, source, self._shown_name, only_functions)
        # llc reads a regular file itself, so that its diagnostics carry the name.
        is_file = Path(name).is_file() and not only_functions
        self._planner = _planner(request, self._llc, source)
        self.architecture = self._planner.architecture
        self._cuts = self._planner.plan(changes, rival)
        self._first = _Leg(source, name if is_file else "-", self._start(request))

    def _start(self, request: Request) -> Point | None:
        """MIR is taken to come from the first cut, unless the user says otherwise."""
        if not request.is_mir:
            if request.start is not None:
                raise Error(f"{request.start.flag('start')} is for MIR, and this is LLVM IR")
            return None
        if request.start is not None:
            self._planner.check_start(request.start, self._cuts)
            return request.start
        if not self._cuts:
            cause = "say how far llc had come with this MIR, with -start-after or -start-before"
            raise Error(cause, Place(self._shown_name))
        return self._cuts[0].stop

    def as_shell_pipe(self, opt_flags: Sequence[str] = ()) -> str:
        leg, commands = self._first, list[list[str]]()
        for cut in self._cuts:
            passes = ",".join(map(str, cut.passes))
            commands.append(self._command(leg, cut.stop.flag("stop")))
            commands.append(
                ["lowerdeck", "opt", "-f", "mir", "-p", passes, "-t", "mir", *opt_flags]
            )
            leg = _Leg(b"", start=cut.resume, flags=[*leg.flags, *_switches(cut)])
        return " | ".join(map(shlex.join, [*commands, self._command(leg)]))

    def compile(self, *flags: str) -> bytes:
        """The assembly or the object file. Asking again repeats only llc's last run."""
        return self._run(self._last_leg, *flags)

    @cached_property
    def _last_leg(self) -> _Leg:
        leg = self._first
        if leg.start is None and any(map(self._loses(losses.UNNAMED_ALLOCAS), self._cuts)):
            namer = [self._llc.sibling("opt"), "-passes=instnamer", leg.input, "-o=-"]
            leg = _Leg(run_tool(namer, leg.source))
        for cut in self._cuts:
            leg = self._cross(leg, cut)
        return leg

    def _loses(self, span: losses.Span) -> partial[bool]:
        return partial(span.holds, self.architecture)

    def _command(self, leg: _Leg, *flags: str) -> list[str]:
        avoiding = [each for each in losses.AVOIDED if any(map(self._loses(each.span), self._cuts))]
        defaults = [each.flag for each in avoiding]
        start = ["-x=mir", leg.start.flag("start")] if leg.start else []
        return self._llc.command(defaults, [*start, *leg.flags, *flags, leg.input])

    def _run(self, leg: _Leg, *flags: str) -> bytes:
        try:
            return with_spill_counts(run_llc(self._command(leg, *flags), leg.source), leg.spills)
        except Error as error:
            if leg.input != "-" or leg.start is None or not _REJECTS_MIR.search(error.cause):
                raise
            whose = f"what {leg.author} has made" if leg.author else "its own MIR"
            cause = f"llc cannot resume {leg.start} from {whose}; {error.cause}"
            if leg.author and _STALE_LIVENESS in cause:
                cause += "\nIf the code is right, add the pass mach-mend-liveness after yours."
            raise Error(cause, Place(self._shown_name)) from None

    def _uncut(self, leg: _Leg, *flags: str) -> str:
        with redirect_stderr(StringIO()):  # Its warnings have been shown already.
            return self._run(leg, "-filetype=asm", *flags).decode(errors="surrogateescape")

    def _cross(self, leg: _Leg, cut: Cut) -> _Leg:
        """Run llc up to a cut, and what belongs there."""
        stop, passes = cut.stop, self._planner.passes
        if leg.start and leg.start.rank(passes) > stop.rank(passes):
            stop = leg.start  # Only an idle pass, or none, lies between the two.
        mir = self._run(replace(leg, spills=()), "-filetype=asm", stop.flag("stop"))
        documents = Documents(mir, self.architecture)
        losses.check_survives(documents, cut, self._llc.flags, self._shown_name)
        flags = [*leg.flags, *_switches(cut)]
        due = [each for each in losses.RESTORED if self._loses(each.span)(cut)]
        if cut.split is SEXTW_REMOVAL and NO_SEXTW_REMOVAL not in flags:
            due.insert(0, losses.EXTENSIONS)
        signed = {
            loss: [each for each in documents.functions if loss.sign and loss.sign(each.text)]
            for loss in due
            if loss not in leg.restored
        }

        interest = interest_of(cut.passes, documents)
        name = f"{self._shown_name} (as MIR)"
        try:
            wanted = interest.functions.union(*signed.values())
            known = interest.functions if interest.has_callers else ()
            module = documents.build(wanted, known, name)
            if cut.passes:
                run_passes(new_context(), module, cut.passes)
        except Error as error:
            if not (cut.split and cut.split.way_out) or self._changes.pipeline is not None:
                raise
            raise Error(f"{error.cause} ({cut.split.way_out})", error.place) from None
        author = None
        is_users = cut.split is None or self._changes.pipeline is not None
        if is_users and (changed := documents.changed()):
            author = ",".join(step.name for step in cut.passes)
            for function in changed:
                verify(function, after=author)

        with monitored_by(None):  # Repairs stand in for llc's own work.
            for loss, texts in signed.items():
                if texts or loss.sign is None:
                    functions = documents.functions_of(texts)
                    loss.repair(Gap(module, documents, functions, flags, partial(self._uncut, leg)))
        text = documents.text()
        spills = self._spills(leg, cut, text) if self.architecture == "amdgcn" else ()
        source = text.encode(errors="surrogateescape")
        return _Leg(source, "-", cut.resume, flags, spills, leg.restored.union(due), author)

    def _spills(self, leg: _Leg, cut: Cut, mir: str) -> Sequence[Counter[bytes]]:
        if "prologepilog" in cut.to_come or not re.search(r"hasSpilled.GPRs: +true", mir):
            return count_spills(mir)
        return stated_spills(self._uncut(leg).encode(errors="surrogateescape"))


def list_passes(request: Request, llc: str | None = None) -> list[str]:
    """llc's machine passes in their order, each as an insertion names it."""
    names_target = request.values.keys() & {"mtriple", "march"}
    source = b"" if names_target and request.input is None else read_input(request.input or "-")[1]
    passes = _planner(request, Llc.find(llc, request.flags), source).passes
    return [
        f"{name}:{passes[: index + 1].count(name)}" if passes.count(name) > 1 else name
        for index, name in enumerate(passes)
    ]


def _planner(request: Request, llc: Llc, source: bytes) -> Planner:
    triple = _triple(request, llc, source)
    named = request.values.get("march") or triple or ""
    return Planner(llc, triple, _ARCHITECTURES.get(named) or named.partition("-")[0], request.level)


def _switches(cut: Cut) -> list[str]:
    ours = {step.name for step in single_passes(cut.passes)}
    return [flag for step, flag in cut.split.switches.items() if step in ours] if cut.split else []


def _extracted(request: Request, source: bytes, name: str, functions: Sequence[str]) -> bytes:
    from ..extraction.text import TEXT_EXTRACTORS

    return TEXT_EXTRACTORS["mir" if request.is_mir else "ll"](source, name, functions)


def _triple(request: Request, llc: Llc, source: bytes) -> str | None:
    """None if `-march` stands for it."""
    if stated := request.values.get("mtriple"):
        return stated
    found = _TRIPLE.search(source)
    if found is None and not request.values.get("march") and not request.is_mir:
        stop = ["-filetype=asm", "-stop-before=pre-isel-intrinsic-lowering"]
        found = _TRIPLE.search(run_llc(llc.command((), stop), source))
    if found is None and not request.values.get("march"):
        raise Error("the input names no target; give one with -mtriple")
    return found and found[1].decode(errors="replace")
