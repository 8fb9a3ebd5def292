"""Runs one command line: each of clang's jobs as it is, but for those that generate code."""

from __future__ import annotations

import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import PIPE

from ...diagnostics import Error
from ...runtime.tools import running
from .clang_flags import clang_flags
from .command_line import (
    VARIABLE,
    CommandLine,
    arguments_in,
    is_own,
    with_response_files,
    words_of_variable,
)
from .plan import Job, Plan, plan

CodeGenerator = Callable[[Job, bytes, str], None]
"""Writes a job's output, given its IR and the name to show for that."""

_ASKED_OF_GCC = re.compile(r"--?print-(multiarch|sysroot|multi-os-directory)")
"""clang does not know these. We link with that GCC's files."""
_WITHOUT_MARKERS = ("-P", "-dM", "-Eonly")
_LIMIT_VARIABLE = "LOWERDECK_MAX_REWRITES"
"""The monitor's, which is not imported for a name alone."""


@dataclass(frozen=True)
class Driver:
    line: CommandLine
    carried: Sequence[str] = ()
    """The words that another machine must have too, to compile what is preprocessed here."""
    clients_digest: str | None = None
    """On distcc's server: what the client has in place of our files."""

    @staticmethod
    def of(arguments: Sequence[str], environment: Mapping[str, str]) -> Driver:
        line = CommandLine.parse(words := list(with_response_files(arguments)))
        if "_DISTCC_SAFEGUARD" in environment:
            from .stamp import Stamp

            if (stamp := Stamp.from_distcc_client(line)) is not None:
                served = CommandLine.parse([*words, *stamp.words])
                served.own = CommandLine.parse(stamp.words).own
                return Driver(served, clients_digest=stamp.digest)
        added = words_of_variable(environment.get(VARIABLE, ""))
        if limit := environment.get(_LIMIT_VARIABLE):
            words.insert(0, f"--max-rewrites={limit}")
        line = CommandLine.parse([*words, *added])
        return Driver(line, [*_without_own(added), *map(_with_absolute_path, line.own)])

    def run(self, new_generator: Callable[[], CodeGenerator]) -> int:
        """The exit status. `new_generator` is called only if there is code to generate."""
        flags = self.line.flags
        if "-dumpmachine" in flags:
            print(self.line.tools.triple)
            return 0
        if query := next(filter(_ASKED_OF_GCC.fullmatch, flags), None):
            return _run(Job([self.line.tools.compiler(), query]))
        with tempfile.TemporaryDirectory(prefix="lowerdeck-") as scratch:
            planned = plan([*self._dependencies(), *self._clang_flags()], scratch)
            if "--version" in flags and not planned.status:
                print(_version(planned.answer.decode()), end="")
                return 0
            sys.stdout.buffer.write(planned.answer)
            sys.stdout.flush()
            if shows_jobs := "-v" in flags or "-###" in flags:
                print(_version(planned.banner), end="", file=sys.stderr)
            print(planned.messages, end="", file=sys.stderr, flush=True)
            if planned.status:
                return 1
            if not (planned.jobs or planned.answer or self.line.files or shows_jobs):
                raise Error("no input files")
            if "-###" in flags:
                print(*map(self._as_run, planned.jobs), sep="\n", file=sys.stderr)
                return 0
            self._check_client(planned)
            has_code = any(job.generates_code for job in planned.jobs)
            return self._run_jobs(planned, new_generator() if has_code else None)

    def _clang_flags(self) -> list[str]:
        words = clang_flags(self.line)
        return ["-dumpversion" if word == "-dumpfullversion" else word for word in words]

    def _dependencies(self) -> list[str]:
        """With these in a dependency file, make compiles again when a pass has changed."""
        if not any(flag.startswith(("-M", "-Wp,-M")) for flag in self.line.flags):
            return []
        from . import stamp

        files = stamp.users_files(self.line)
        if "CCACHE_DISABLE" in os.environ:  # ccache sets it. Its depend mode reads only this file.
            files.append(Path(stamp.__file__))
        return [word for path in files for word in ("-Xclang", f"-fdepfile-entry={path}")]

    def _check_client(self, planned: Plan) -> None:
        if self.clients_digest is not None:
            from .stamp import digest_of

            if digest_of(self.line, planned.banner) != self.clients_digest:
                raise Error("this server's lowerdeck, clang or loaded files are not the client's")

    def _as_run(self, job: Job) -> Job:
        if not job.generates_code:
            return job
        return job.stopping_at_ir(optimized=self.line.via_llc)

    def _run_jobs(self, planned: Plan, generate: CodeGenerator | None) -> int:
        """As GCC does, go on after a failure with the jobs that do not need its output."""
        missing: set[str | None] = set()
        statuses = self._compile_together(planned, generate) if generate else {}
        for number, job in enumerate(planned.jobs):
            if number in statuses:
                missing.update([job.output] if statuses[number] else ())
                continue
            if not missing.isdisjoint(job.words):
                missing.add(job.output)
                continue
            if "-v" in self.line.flags:
                print(self._as_run(job), file=sys.stderr, flush=True)
            if self._compile(job, generate) if generate and job.generates_code else _run(job):
                missing.add(job.output)
            elif "-E" in self.line.flags:
                self._stamp(job, planned)
        return int(bool(missing))

    def _compile_together(self, planned: Plan, generate: CodeGenerator) -> dict[int, int]:
        """With `-j`, the statuses of the jobs that need no other, by their numbers."""
        if self.line.jobs < 2 or "-v" in self.line.flags:
            return {}
        from ..workers import Workers

        written = {job.output for job in planned.jobs}
        ready = {
            number: job
            for number, job in enumerate(planned.jobs)
            if job.generates_code and job.source not in (*written, "-") and job.output != "-"
        }

        def status_of(number: int) -> int:
            return self._compile(ready[number], generate)

        with Workers(status_of, self.line.jobs, fewest_to_fork=2) as workers:
            return dict(zip(ready, workers.map(list(ready), is_last=True), strict=True))

    def _compile(self, job: Job, generate: CodeGenerator) -> int:
        if job.source.endswith(".ll") and not self.line.via_llc:
            name, ir = job.source, Path(job.source).read_bytes()
        else:
            name = f"{'stdin' if job.source == '-' else job.source}.ll"
            if job.source == "-":  # A diagnostic needs a second reading.
                job = replace(job, stdin=sys.stdin.buffer.read())
            feed = PIPE if job.source == "-" else None
            held = PIPE if self.line.jobs > 1 else None  # Several would mix their messages.
            with running(self._as_run(job).words, stdin=feed, stdout=PIPE, stderr=held) as clang:
                ir, messages = clang.communicate(job.stdin or None)
            if messages:
                print(messages.decode(errors="surrogateescape"), end="", file=sys.stderr)
            if clang.returncode:
                return _reported(job, clang.returncode)
        try:
            generate(job, ir, name)
        except Error as error:
            print(error if error.place else f"{job.source}: {error}", file=sys.stderr, flush=True)
            return 1
        return 0

    def _stamp(self, job: Job, planned: Plan) -> None:
        if job.language not in ("c", "c++") or any(each in job.words for each in _WITHOUT_MARKERS):
            return
        from .stamp import Stamp, digest_of

        markers = Stamp(digest_of(self.line, planned.banner), self.carried).markers()
        if job.output in (None, "-"):
            sys.stdout.buffer.write(markers)
            sys.stdout.flush()
        else:
            with open(job.output, "ab") as file:
                file.write(markers)


def _run(job: Job) -> int:
    with running(job.words) as tool:
        return _reported(job, tool.wait())


def _reported(job: Job, status: int) -> int:
    """A tool that fails has said why, unless it was killed. A reader may have had enough."""
    if status < 0 and status != -signal.SIGPIPE:
        print(f"lowerdeck: error: {job.words[0]} was killed by signal {-status}", file=sys.stderr)
    return status


def _version(banner: str) -> str:
    """Build systems take the first number for clang's version, and choose flags by it."""
    from importlib.metadata import version

    first, _, rest = banner.partition("\n")
    return f"lowerdeck-cc, on {first}\nlowerdeck {version('lowerdeck')}\n{rest}"


def _without_own(words: Sequence[str]) -> list[str]:
    return [
        word for argument in arguments_in(words) if not is_own(argument[0]) for word in argument
    ]


def _with_absolute_path(flag: str) -> str:
    name, _, value = flag.partition("=")
    return f"{name}={Path(value).absolute()}" if name == "--load" else flag
