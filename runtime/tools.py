"""Programs that come from the system."""

import shutil
import subprocess
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ..diagnostics import Error


def find_tool(names: Sequence[str], package: str) -> str:
    """The path of the first of `names` that is installed; `package` is Debian's name for it."""
    for name in names:
        if path := shutil.which(name):
            return path
    raise Error(f"{names[0]} was not found; it comes with the package {package}")


def run_tool(command: Sequence[str | PathLike[str]], stdin: bytes = b"") -> bytes:
    """Run a program for its standard output. If it fails, its own words are the error."""
    name = Path(command[0]).name
    try:
        result = subprocess.run(command, input=stdin, capture_output=True, check=False)
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode:
        said = (result.stderr or result.stdout).decode(errors="replace").rstrip()
        raise Error(f"{name} failed with status {result.returncode}:\n{said}")
    return result.stdout
