"""What a command costs."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from lowerdeck.diagnostics import Error


@dataclass(frozen=True)
class Usage:
    seconds: float
    """User and system time, with that of the command's own children."""
    megabytes: float
    """The most memory that was resident."""


def usage_of(command: Sequence[str | Path], stdin: BinaryIO | None = None) -> Usage:
    with tempfile.TemporaryFile() as said:
        process = subprocess.Popen(command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=said)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            said.seek(0)
            raise Error(f"{command[0]} failed:\n{said.read().decode(errors='replace')}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
