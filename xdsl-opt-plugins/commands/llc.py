"""`lowerdeck llc`: stops LLVM's llc before a pass, runs ours on the MIR, and lets llc resume."""

from __future__ import annotations

import argparse
import re
import shlex
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path

from ...diagnostics import Error
from ...frontends.mir import MIRFrontend
from ...runtime.tools import find_tool, run_tool
from ...transforms.pipeline import single_passes
from ..llc_losses import REFUSED_FLAGS, check_survives, restore
from ..llc_repairs import Gap
from ..llc_spill_counts import count_spills, with_spill_counts
from ..llc_splits import Split, split_for
from ..names import new_context, parse_passes
from ..output import protect_inputs, write_output
from ..reading import parse_module, read_input
from ..running import emit, run_passes

_WITH_VALUE = {"mtriple", "march", "mcpu", "mattr", "filetype", "x"}
_WITH_VALUE |= {"relocation-model", "code-model", "target-abi", "float-abi", "frame-pointer"}
"""The flags of llc that people write with a space before the value. Any other needs `=`."""

_SUFFIXES = {"asm": ".s", "obj": ".o", "null": ".null"}
_TRIPLE = re.compile(rb'^\s*target triple = "([^"]+)"', re.M)
_CRASH_REPORT = re.compile(r"\n(?:PLEASE submit a bug report|Stack dump)")
_RUNNING = re.compile(r"Running pass ('.*' on function '.*')")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lowerdeck llc",
        usage="%(prog)s [llc's flags] in.ll [-o out.s]",
        description="Run LLVM's llc with our machine passes in place of its own.",
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("--help", action="help", help="show this message")
    add("--llc", metavar="PATH", help="the llc to run (default: llc-22, else llc)")
    add("--pipeline", metavar="PASSES", help="the passes to run in the gap, as for `opt -p`")
    add("--reserve-only", action="store_true", help="on AMDGPU, keep LLVM's VGPR allocators")
    add("--print-pipeline", action="store_true", help="print the steps as a shell pipe, and stop")
    return parser


@dataclass
class _Request:
    input: str | None = None
    output: str | None = None
    flags: list[str] = field(default_factory=list[str])
    values: dict[str, str] = field(default_factory=dict[str, str])
    level: str = "2"

    @property
    def destination(self) -> str:
        """As llc names it."""
        if self.output is not None or self.input in (None, "-"):
            return self.output or "-"
        stem = re.sub(r"\.(ll|bc)$", "", self.input or "")
        return stem + _SUFFIXES.get(self.values.get("filetype", "asm"), "")


def _read_request(words: Sequence[str]) -> _Request:
    request = _Request()
    remaining = iter(words)
    for word in remaining:
        if word == "-" or not word.startswith("-"):
            if request.input is not None:
                raise Error(f"llc takes one input, not '{request.input}' and '{word}'")
            request.input = word
            continue
        name, has_value, value = word.lstrip("-").partition("=")
        if not has_value and (name in _WITH_VALUE or name == "o"):
            if (value := next(remaining, None)) is None:
                raise Error(f"{word} needs a value")
            word = f"{word}={value}"
        if name in REFUSED_FLAGS and value not in ("false", "0"):
            raise Error(f"-{name} is not supported: {REFUSED_FLAGS[name]}")
        if name == "o":
            request.output = value
        elif name not in ("enable-ipra", "x"):
            request.flags.append(word)
        if level := re.fullmatch(r"--?O=?(\d)", word):
            request.level = level[1]
        request.values[name] = value
    if request.values.get("x") == "mir" or (request.input or "").endswith(".mir"):
        raise Error("lowerdeck llc compiles LLVM IR; `lowerdeck opt` reads MIR")
    return request


def _llc(command: Sequence[str], stdin: bytes) -> bytes:
    """Run llc. When it gives up, it asks for a bug report and dumps its stack: leave those out."""
    try:
        return run_tool([command[0], "-disable-symbolication", *command[1:]], stdin)
    except Error as error:
        message, *dump = _CRASH_REPORT.split(error.cause, maxsplit=1)
        if message.endswith(":") and (doing := _RUNNING.findall("".join(dump))):
            message += f" it crashed in the pass {doing[-1]}"
        raise Error(message) from None


def _architecture(request: _Request, command: Sequence[str], source: bytes) -> str:
    triple = request.values.get("march") or request.values.get("mtriple")
    if not triple:
        found = _TRIPLE.search(source) or _TRIPLE.search(
            _llc([*command, "-stop-before=pre-isel-intrinsic-lowering"], source)
        )
        if found is None:
            raise Error("the input names no target; give one with -mtriple")
        triple = found[1].decode(errors="replace")
    return triple.partition("-")[0]


def _steps(llc: list[str], name: str, split: Split, passes: str) -> tuple[list[str], list[str]]:
    """The two commands of llc."""
    common = [llc[0], *split.both_sides, *llc[1:]]
    ours = {step.name for step in single_passes(parse_passes(passes))}
    switches = [flag for step, flag in split.switches.items() if step in ours]
    before = [*common, f"-stop-before={split.stop_before}", name]
    return before, [*common, "-x=mir", *split.resume, *switches]


def _straight_assembly(before: Sequence[str], source: bytes) -> str:
    """What llc writes without a cut. Its warnings have been shown already."""
    command = [word for word in before if not re.match("--?(filetype|stop-before)=", word)]
    with redirect_stderr(StringIO()):
        return _llc(command, source).decode(errors="surrogateescape")


def main(arguments: list[str]) -> int:
    options, words = _parser().parse_known_args(arguments)
    request = _read_request(words)
    llc = [options.llc or find_tool(("llc-22", "llc"), "llvm-22"), *request.flags, "-o=-"]
    name = request.input or "-"
    protect_inputs([name], request.destination)
    shown, source = read_input(name)
    # llc reads a regular file itself, so that its diagnostics carry the name.
    name = name if Path(name).is_file() else "-"
    architecture = _architecture(request, llc, source)

    split = split_for(architecture, request.level, options.reserve_only)
    if split is None:
        if options.pipeline is not None:
            raise Error(
                "--pipeline needs -O1 or above: at -O0 llc runs no pass for ours to replace"
            )
        if options.print_pipeline:
            print(shlex.join([*llc, name]))
        else:
            write_output(request.destination, _llc([*llc, name], source))
        return 0

    passes = split.passes if options.pipeline is None else options.pipeline
    before, after = _steps(llc, name, split, passes)
    if options.print_pipeline:
        middle = ["lowerdeck", "opt", "-f", "mir", "-p", passes, "-t", "mir"]
        print(" | ".join(map(shlex.join, (before, middle, after))))
        return 0
    mir = _llc(before, source)
    check_survives(mir.decode(errors="surrogateescape"), shown)
    ctx = new_context()
    try:
        module = parse_module(ctx, MIRFrontend(architecture), mir, f"{shown} (as MIR)")
        run_passes(ctx, module, passes)
    except Error as error:
        if split.way_out is None or options.pipeline is not None:
            raise
        raise Error(f"{error.cause} ({split.way_out})", error.place) from None
    restore(Gap(module, after, lambda: _straight_assembly(before, source)))
    output = _llc(after, emit(ctx, module, "mir").encode(errors="surrogateescape"))
    write_output(request.destination, with_spill_counts(output, count_spills(module)))
    return 0
