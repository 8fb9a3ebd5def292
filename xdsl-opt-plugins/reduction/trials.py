"""Running the user's test on candidates, several at once."""

from __future__ import annotations

import multiprocessing
import os
import re
import shlex
import signal
import subprocess
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Generic, TypeVar

from ...diagnostics import Error

T = TypeVar("T")

_ARGUMENT = re.compile(r"\$(?:[1@*]|\{[1@*])")
_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Run:
    status: int | None
    """As a shell gives it. None if the time ran out."""
    output: str


@dataclass(frozen=True)
class Test:
    """A shell command that exits with `status` as long as the fault shows."""

    command: str
    file_name: str
    status: int = 0
    timeout: float | None = None

    def _script(self) -> str:
        if _ARGUMENT.search(self.command) or "{}" in self.command:
            return self.command
        return f"{self.command.rstrip()} {{}}"

    def run(self, text: str, folder: Path, variables: Mapping[str, str] = {}) -> Run:
        """Call this in a `Trial`, which stops whatever the command leaves running."""
        path, log = folder / self.file_name, folder / "test.log"
        path.write_bytes(text.encode(errors="surrogateescape"))
        script = self._script().replace("{}", shlex.quote(str(path)))
        environment = {**os.environ, **variables, "TMPDIR": str(folder)}
        with log.open("wb") as sink:
            try:
                status = subprocess.run(
                    ["/bin/sh", "-c", script, "sh", path],
                    stdin=subprocess.DEVNULL,
                    stdout=sink,
                    stderr=sink,
                    env=environment,
                    timeout=self.timeout,
                ).returncode
            except subprocess.TimeoutExpired:
                return Run(None, "")
        with log.open(errors="replace") as written:
            return Run(status if status >= 0 else 128 - status, written.read(4000))


class Trial(Generic[T]):
    """Work in a forked process, with a folder and a session that end with it.

    So the work may edit what it has inherited, and a test's children never outlive it.
    """

    def __init__(self, work: Callable[[Path], T]) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="lowerdeck-", ignore_cleanup_errors=True)
        self._answers, sender = multiprocessing.Pipe(duplex=False)
        self._process = os.fork()
        if self._process == 0:
            try:
                os.setsid()
                for number in _STOPPING:
                    signal.signal(number, signal.SIG_DFL)
                try:
                    sender.send((work(Path(self._folder.name)), None))
                except Exception as error:
                    sender.send((None, error))
            finally:
                os._exit(0)
        sender.close()

    def result(self) -> T:
        try:
            answer, error = self._answers.recv()
        except EOFError:
            raise Error("a worker process was killed; -j 1 needs less memory") from None
        finally:
            self.stop()
        if error is not None:
            raise error
        return answer

    def stop(self) -> None:
        if not self._answers.closed:
            self._answers.close()
            os.kill(self._process, signal.SIGKILL)
            _kill_session(self._process)
            os.waitpid(self._process, 0)
            self._folder.cleanup()


def _kill_session(leader: int) -> None:
    """One group would not do: `timeout`, and we ourselves, start tools in groups of their own."""
    for process in (int(name) for name in os.listdir("/proc") if name.isdecimal()):
        with suppress(ProcessLookupError, PermissionError):
            if os.getsid(process) == leader:
                os.killpg(os.getpgid(process), signal.SIGKILL)


def first_success(
    works: Iterable[Callable[[Path], T]], is_success: Callable[[T], bool], jobs: int
) -> tuple[int, T] | None:
    """The position and the result of the first work that succeeds, with later ones run ahead.

    Results count in order, so the answer does not depend on `jobs`.
    """
    waiting = iter(works)
    running = deque[Trial[T]]()
    position = 0
    try:
        while True:
            running.extend(map(Trial, islice(waiting, jobs - len(running))))
            if not running:
                return None
            if is_success(result := running[0].result()):
                return position, result
            running.popleft()
            position += 1
    finally:
        for trial in running:
            trial.stop()
