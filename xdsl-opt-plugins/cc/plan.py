"""The jobs that clang's driver would run for a command line, as `-###` shows them."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

from ...runtime.clang import NO_LIFETIMES, find_clang

_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_JOB = re.compile(rf"^(?: \(in-process\)\n)?(?: {_QUOTED})+\n", re.M | re.S)
_BANNER = re.compile(
    r"^(.*clang version |Target: |Thread model: |InstalledDir: |Build config: "
    r"|Configuration file: ).*\n",
    re.M,
)
_CODE_ACTIONS = ("-S", "-emit-obj")


@dataclass(frozen=True)
class Job:
    words: Sequence[str]
    stdin: bytes = b""
    """The source, if that is `-` and has been read."""

    def __str__(self) -> str:
        """As `clang -v` prints it, since CMake finds the system's libraries in that."""
        first, *others = (re.sub(r'["\\$]', r"\\\g<0>", word) for word in self.words)
        shown = (f'"{word}"' if re.search(r"[ \\]|^$", word) else word for word in others)
        return " ".join([f' "{first}"', *shown])

    def values(self, flag: str) -> list[str]:
        return [value for word, value in pairwise(self.words) if word == flag]

    @property
    def output(self) -> str | None:
        return next(reversed(self.values("-o")), None)

    @property
    def source(self) -> str:
        """Of a job of the front end."""
        return self.words[-1]

    @property
    def language(self) -> str | None:
        """None unless it is a job of the front end."""
        return self.words[-2] if self.words[1:2] == ["-cc1"] else None

    @property
    def generates_code(self) -> bool:
        return self.language is not None and any(each in self.words for each in _CODE_ACTIONS)

    def is_assembler_of(self, files: Set[str | None]) -> bool:
        return self.words[0].endswith("as") and not files.isdisjoint(self.words)

    def stopping_at_ir(self, *, optimized: bool) -> Job:
        """The same job, but it writes its IR to standard output."""
        words = ["-emit-llvm" if word in _CODE_ACTIONS else word for word in self.words]
        flags = [] if optimized else ["-disable-llvm-passes", NO_LIFETIMES]
        return Job([*words, *flags, "-o", "-"])  # The last `-o` holds.


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[Job]
    status: int
    answer: bytes
    """To a query, such as `-print-file-name`."""
    messages: str
    """The driver's warnings and errors, and what `-v` adds."""
    banner: str
    """clang's version and target."""


def plan(flags: Sequence[str], scratch: str) -> Plan:
    """The files that pass from one job to the next will be in the folder `scratch`."""
    environment = {**os.environ, "TMPDIR": scratch}
    command = [find_clang(), "-###", *flags]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment)
    text = os.fsdecode(done.stderr)
    jobs = [
        Job([re.sub(r"(?s)\\(.)", r"\1", word) for word in re.findall(_QUOTED, found[0], re.S)])
        for found in _JOB.finditer(text)
    ]
    rest = _JOB.sub("", text)
    banner = "".join(found[0] for found in _BANNER.finditer(rest))
    messages = _BANNER.sub("", rest)
    # Before version 17, clang succeeds under `-###` whatever it has found.
    status = done.returncode or int("error: " in messages)
    generated = {job.output for job in jobs if job.generates_code}
    jobs = [_without_own_lines(job) if job.is_assembler_of(generated) else job for job in jobs]
    return Plan(jobs, status, done.stdout, messages, banner)


def _without_own_lines(assembler: Job) -> Job:
    """Under `-g` it would describe the temporary file, whose name differs in each run."""
    return Job([word for word in assembler.words if not re.fullmatch(r"-g(dwarf-\d)?", word)])
