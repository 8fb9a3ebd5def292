"""What tests share: outside tools, the shared inputs, and running our commands."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("LOWERDECK_SHARED", ROOT.parent / "shared"))
BIN = Path(sys.executable).parent
ENVIRONMENT = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
WARM_ENVIRONMENT = dict(ENVIRONMENT)
"""While tests run, its path starts with the quick stand-ins of `support.warm`."""


def need(*tools):
    """Skip unless each of these programs, or absolute paths, is installed."""
    for tool in tools:
        if not (Path(tool).exists() if os.path.isabs(tool) else shutil.which(tool)):
            pytest.skip(f"needs {tool}; `make deps` installs it")


def shared(relative):
    """A path under `../shared/inputs`, or a skip."""
    path = SHARED / "inputs" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/inputs/{relative}")
    return path


def shared_cases(*patterns):
    """Parameters for the files that match under `../shared/inputs`, or one that skips."""
    inputs = SHARED / "inputs"
    found = [path for pattern in patterns for path in sorted(inputs.glob(pattern))]
    if not found:
        reason = f"needs ../shared/inputs/{patterns[0]}"
        return [pytest.param(None, marks=pytest.mark.skip(reason=reason), id="absent")]
    return [pytest.param(path, id=path.stem) for path in found]


def run(*command, stdin="", check=True, timeout=600, **options):
    """Run a program, with ours on the path. Text goes in and out unless `stdin` is bytes."""
    options.setdefault("env", WARM_ENVIRONMENT)
    result = subprocess.run(
        [str(word) for word in command],
        input=stdin,
        capture_output=True,
        text=isinstance(stdin, str),
        timeout=timeout,
        **options,
    )
    if check and result.returncode:
        pytest.fail(f"{command} exited with {result.returncode}:\n{result.stderr}", pytrace=False)
    return result
