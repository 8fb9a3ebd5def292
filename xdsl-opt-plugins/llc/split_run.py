"""Stops llc before a pass, runs ours on the MIR, and lets llc resume."""

import re
import shlex
from collections.abc import Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path

from ...diagnostics import Error
from ...frontends.mir import MIRFrontend
from ...rewriting.monitor import monitored_by
from ...runtime.tools import find_tool, run_tool
from ...transforms.pipeline import single_passes
from ..names import new_context, parse_passes
from ..reading import parse_module, read_input
from ..running import emit, run_passes
from .losses import check_survives, restore
from .repairs import Gap
from .request import Request
from .spill_counts import count_spills, with_spill_counts
from .splits import Split, split_for

_TRIPLE = re.compile(rb'^\s*target triple = "([^"]+)"', re.M)
_CRASH_REPORT = re.compile(r"\n(?:PLEASE submit a bug report|Stack dump)")
_RUNNING = re.compile(r"Running pass ('.*' on function '.*')")


class SplitRun:
    """One input's way through llc. `pipeline` stands in for the passes that we would run."""

    def __init__(
        self,
        request: Request,
        llc: str | None = None,
        pipeline: str | None = None,
        reserve_only: bool = False,
        only_functions: Sequence[str] = (),
    ) -> None:
        self._llc = [llc or find_tool(("llc-22", "llc"), "llvm-22"), *request.flags, "-o=-"]
        name = request.input or "-"
        self._shown_name, self._source = read_input(name)
        # llc reads a regular file itself, so that its diagnostics carry the name.
        self._input = name if Path(name).is_file() else "-"
        if only_functions:
            from ..extraction.text import extract_from_ll

            self._source = extract_from_ll(self._source, self._shown_name, only_functions)
            self._input = "-"
        self._architecture = _architecture(request, self._llc, self._source)
        self._split = split_for(self._architecture, request.level, reserve_only)
        self._pipeline = pipeline
        if self._split is None and pipeline is not None:
            raise Error(
                "--pipeline needs -O1 or above: at -O0 llc runs no pass for ours to replace"
            )

    def as_shell_pipe(self, opt_flags: Sequence[str] = ()) -> str:
        if (split := self._split) is None:
            return shlex.join([*self._llc, self._input])
        before, after = self._commands(split)
        middle = ["lowerdeck", "opt", "-f", "mir", "-p", self._passes(split), "-t", "mir"]
        return " | ".join(map(shlex.join, (before, [*middle, *opt_flags], after)))

    def compile(self) -> bytes:
        """The assembly or the object file."""
        if (split := self._split) is None:
            return _llc([*self._llc, self._input], self._source)
        before, after = self._commands(split)
        mir = _llc(before, self._source)
        check_survives(mir.decode(errors="surrogateescape"), self._shown_name)
        ctx, frontend = new_context(), MIRFrontend(self._architecture)
        try:
            module = parse_module(ctx, frontend, mir, f"{self._shown_name} (as MIR)")
            run_passes(ctx, module, self._passes(split))
        except Error as error:
            if split.way_out is None or self._pipeline is not None:
                raise
            raise Error(f"{error.cause} ({split.way_out})", error.place) from None
        with monitored_by(None):  # Repairs stand in for llc's own work.
            restore(Gap(module, after, lambda: _straight_assembly(before, self._source)))
        output = _llc(after, emit(ctx, module, "mir").encode(errors="surrogateescape"))
        return with_spill_counts(output, count_spills(module))

    def _passes(self, split: Split) -> str:
        return split.passes if self._pipeline is None else self._pipeline

    def _commands(self, split: Split) -> tuple[list[str], list[str]]:
        """llc's, before the cut and after it."""
        llc, *flags = self._llc
        common = [llc, *split.both_sides, *flags]
        ours = {step.name for step in single_passes(parse_passes(self._passes(split)))}
        switches = [flag for step, flag in split.switches.items() if step in ours]
        before = [*common, f"-stop-before={split.stop_before}", self._input]
        return before, [*common, "-x=mir", *split.resume, *switches]


def _llc(command: Sequence[str], stdin: bytes) -> bytes:
    """Run llc. When it gives up, it asks for a bug report and dumps its stack: leave those out."""
    try:
        return run_tool([command[0], "-disable-symbolication", *command[1:]], stdin)
    except Error as error:
        message, *dump = _CRASH_REPORT.split(error.cause, maxsplit=1)
        if message.endswith(":") and (doing := _RUNNING.findall("".join(dump))):
            message += f" it crashed in the pass {doing[-1]}"
        raise Error(message) from None


def _architecture(request: Request, command: Sequence[str], source: bytes) -> str:
    triple = request.values.get("march") or request.values.get("mtriple")
    if not triple:
        found = _TRIPLE.search(source) or _TRIPLE.search(
            _llc([*command, "-stop-before=pre-isel-intrinsic-lowering"], source)
        )
        if found is None:
            raise Error("the input names no target; give one with -mtriple")
        triple = found[1].decode(errors="replace")
    return triple.partition("-")[0]


def _straight_assembly(before: Sequence[str], source: bytes) -> str:
    """What llc writes without a cut. Its warnings have been shown already."""
    command = [word for word in before if not re.match("--?(filetype|stop-before)=", word)]
    with redirect_stderr(StringIO()):
        return _llc(command, source).decode(errors="surrogateescape")
