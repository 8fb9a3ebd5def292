"""Tells cheaply whether a file, or lowerdeck itself, is still what it was."""

import os
import sys
import time
from functools import cache
from importlib.util import find_spec

Stamp = tuple[int, int, int] | None
"""It changes with a file's content. None stands for a file that is not there."""

STARTED = time.time_ns()
_PACKAGES = (
    *("diagnostics", "runtime", "ir", "dialects", "analysis", "rewriting", "checkers"),
    *("frontends", "transforms", "targets", "vm", "plugins"),
)


def stamp_of(path: str | os.PathLike[str]) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    # Not `st_ctime`, which changes whenever an installer links the file into another environment.
    return status.st_mtime_ns, status.st_size, status.st_ino


def is_newer(stamp: Stamp, moment: int) -> bool:
    return stamp is not None and moment < stamp[0] <= time.time_ns()


@cache
def compiler_stamps() -> str | None:
    """Of each file of lowerdeck and xDSL, or None if one has been edited since this run began.

    Reading them all would take longer than a small build.
    """
    specs = map(find_spec, ["xdsl", *(f"lowerdeck.{name}" for name in _PACKAGES)])
    folders = [folder for spec in specs if spec for folder in spec.submodule_search_locations or ()]
    stamps: dict[str, Stamp] = {}
    for folder in folders:  # It grows.
        for entry in os.scandir(folder):
            if not entry.is_dir():
                stamps[entry.path] = stamp_of(entry.path)
            elif entry.name != "__pycache__":
                folders.append(entry.path)
    if any(is_newer(stamp, STARTED) for stamp in stamps.values()):
        return None
    return f"{sys.version} {sorted(stamps.items())}"
