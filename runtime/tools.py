"""Programs that come from the system."""

import os
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from typing import Any

from ..diagnostics import Error

Command = Sequence[str | os.PathLike[str]]

_SECONDS_TO_STOP = 2


def find_tool(names: Sequence[str], package: str) -> str:
    """The path of the first of `names` that is installed; `package` is Debian's name for it."""
    for name in names:
        if path := shutil.which(name):
            return path
    raise Error(f"{names[0]} was not found; it comes with the package {package}")


def run_tool(command: Command, stdin: bytes = b"") -> bytes:
    """Run a program for its standard output.

    Its warnings go on to standard error. If it fails, its own words are the error.
    """
    # In a group of its own, a compiler driver can be stopped together with what it has started.
    with running(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, process_group=0) as tool:
        output, messages = tool.communicate(stdin)
    if tool.returncode:
        said = (messages or output).decode(errors="surrogateescape").rstrip()
        raise Error(f"{Path(command[0]).name} failed with status {tool.returncode}:\n{said}")
    if messages:
        print(messages.decode(errors="replace"), end="", file=sys.stderr)
    return output


@contextmanager
def running(command: Command, **options: Any) -> Iterator[Popen[Any]]:
    """`Popen`, but a child that outlives the block is asked to stop, and then made to."""
    try:
        child = Popen(command, **options)
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from None
    send = os.killpg if options.get("process_group") == 0 else os.kill
    with child:
        try:
            yield child
        finally:
            for number in (signal.SIGTERM, signal.SIGKILL):
                if child.poll() is None:
                    send(child.pid, number)
                    with suppress(TimeoutExpired):
                        child.wait(_SECONDS_TO_STOP)
