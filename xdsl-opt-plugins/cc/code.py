"""The one step that is ours: from the IR of one of clang's jobs to that job's output."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...frontends.c import again, flag_for
from ...frontends.ll import LLFrontend
from ...frontends.ll.generated import GeneratedSource
from ...transforms.insertion import Insertion, count_runs
from ..building import GOALS, Build
from ..debug_flags import is_debug_flag
from ..inserting import check_anchors
from ..languages import LANGUAGES
from ..names import new_context
from .clang_flags import compiling_flags
from .command_line import CommandLine
from .plan import Job

_LOWERING = LANGUAGES[".c"].lowering


class OurCode:
    """Our optimiser and our back end."""

    def __init__(
        self, line: CommandLine, insertions: Sequence[Insertion], jobs: int = 1, cache: bool = False
    ) -> None:
        defaults = [] if line.level in ("0", "1", "g") else ["-fstrict-aliasing"]  # As GCC has it.
        if line.level != "0":
            defaults.append("-ffp-contract=on")
        build = Build(
            line.tools.cpu,
            optimize=line.level != "0",
            check="--check" in line.own,
            c_flags=[*defaults, *compiling_flags(line), *filter(is_debug_flag, line.flags)],
            link_flags=["-c", *(flag for flag in line.flags if flag == "-shared")],
            march=line.march,
            jobs=jobs,
            cache=cache,
            goal=GOALS.get(line.level, Build.goal),
        )
        self._build = replace(build, insertions=insertions)
        if insertions:
            here = build.passes(_LOWERING)
            # The same flags serve a whole build, whose probes come at any level.
            others = replace(build, optimize=True, link_flags=["-shared"]).passes(_LOWERING)
            check_anchors(insertions, [here, others])
            runs = count_runs(here)
            for each in insertions:
                if runs[each.anchor] < max(each.run or 1, 1):
                    _warn_of_idle(each, line)

    def generate(self, job: Job, ir: bytes, name: str) -> bytes:
        build = self._build
        if "-fexceptions" in job.words:  # C++ has them unasked.
            build = replace(build, c_flags=[*build.c_flags, "-fexceptions"])
        assembly = build.cached(
            [name, str(job.language), ir], partial(_compile, build, job, ir, name)
        )
        return assembly.encode(errors="surrogateescape")


def _compile(build: Build, job: Job, ir: bytes, name: str) -> str:
    reader = LLFrontend(build.fp_contract == "on", strict_aliasing=build.strict_aliasing)
    if job.language == "ir":
        module = reader.read(new_context(), ir, name)
    else:
        words = job.stopping_at_ir(optimized=False).words
        source = GeneratedSource(
            name.removesuffix(".ll"),
            ir,
            lambda detail: again([*words, flag_for(detail)], job.stdin),
        )
        promote = build.promotion_in_reader()
        module = reader.read_source(source, is_trusted=not build.check, promote=promote)
    return build.compile_module(module, _LOWERING)


class LlcCode:
    """`lowerdeck llc`, on what LLVM's optimiser has made."""

    def __init__(
        self,
        line: CommandLine,
        insertions: Sequence[Insertion],
        pipeline: str | None = None,
        llc: str | None = None,
    ) -> None:
        self._line, self._insertions, self._pipeline, self._llc = line, insertions, pipeline, llc

    def generate(self, job: Job, ir: bytes, name: str) -> bytes:
        from ..llc import Changes, SplitRun, list_passes, read_request

        with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
            (path := Path(folder, Path(name).name)).write_bytes(ir)
            request = read_request([*self._flags(job), str(path)])
            if self._line.level == "0":
                places = list_passes(request, self._llc) if self._insertions else ()
                changes = Changes(self._having_a_place(places), replaces=False)
            else:
                has_ours = self._line.tools.cpu == "riscv64" and not self._insertions
                replaces = has_ours or self._pipeline is not None
                changes = Changes(self._insertions, replaces, self._pipeline)
            return SplitRun(request, changes, self._llc).compile()

    def _having_a_place(self, places: Sequence[str]) -> list[Insertion]:
        if self._pipeline is not None:
            print("lowerdeck: warning: --pipeline does nothing at -O0", file=sys.stderr)
        kept: list[Insertion] = []
        for each in self._insertions:
            runs = sum(place.partition(":")[0] == each.anchor for place in places)
            if runs < max(each.run or 1, 1):
                _warn_of_idle(each, self._line)
            else:
                kept.append(each)
        return kept

    def _flags(self, job: Job) -> list[str]:
        """What clang tells its own back end, beyond the IR."""
        level = self._line.level if self._line.level.isdecimal() else "2"
        flags = [f"-O{level}", f"-filetype={'obj' if '-emit-obj' in job.words else 'asm'}"]
        for theirs, ours in _LLC_VALUES.items():
            flags += [f"{ours}={value}" for value in job.values(theirs)]
        flags += [ours for theirs, ours in _LLC_SWITCHES.items() if theirs in job.words]
        flags += [f"-mattr={each}" for each in job.values("-target-feature") if each[0] == "+"]
        return [*flags, "-verify-machineinstrs"] if "--check" in self._line.own else flags


_LLC_VALUES = {
    "-mrelocation-model": "-relocation-model",
    "-target-cpu": "-mcpu",
    "-target-abi": "-target-abi",
}
_LLC_SWITCHES = {
    "-ffunction-sections": "-function-sections",
    "-fdata-sections": "-data-sections",
    "-ffp-contract=fast": "-fp-contract=fast",
    "-enable-tlsdesc": "-enable-tlsdesc",
}


def _warn_of_idle(insertion: Insertion, line: CommandLine) -> None:
    cause = f"'{insertion.anchor}' does not run there at -O{line.level}"
    print(f"lowerdeck: warning: {insertion.flag} does nothing: {cause}", file=sys.stderr)
