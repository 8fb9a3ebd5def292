"""What gdb and addr2line make of a program."""

import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from . import need, run
from .native import tools_for

_FRAME = re.compile(r"^#(\d+) +(?:0x\w+ in )?(.+?) \(\) at (?:.*/)?(.+)$", re.MULTILINE)


@contextmanager
def _started(program, target):
    """The commands that attach gdb to the program, and the one that lets it go."""
    tools = tools_for(target)
    if tools.is_host:
        yield [], "run"
        return
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "gdb")
        with subprocess.Popen([*tools.launcher(), "-g", socket, program]) as qemu:
            try:
                while not socket.exists() and qemu.poll() is None:
                    time.sleep(0.01)
                yield [f"target remote {socket}"], "continue"
            finally:
                qemu.kill()


def stops(program, target, breakpoints, most=12):
    """The backtrace at each stop, as in `["leaf a.c:4", "main a.c:9"]`."""
    need("gdb-multiarch")
    with _started(program, target) as (attach, start):
        commands = [*attach, *(f"break {each}" for each in breakpoints), start, "backtrace"]
        commands += ["continue", "backtrace"] * (most - 1)
        words = [word for command in commands for word in ("-ex", command)]
        offline = ["-iex", "set debuginfod enabled off"]
        printed = run("gdb-multiarch", "-nx", "-batch", *offline, *words, program, check=False)
    found = []
    for number, function, place in _FRAME.findall(printed.stdout):
        if number == "0":
            found.append([])
        found[-1].append(f"{function} {place}")
    return found


def frames_at_call(program, target, callee):
    """What addr2line says of the first call of a function."""
    triple = tools_for(target).triple
    listing = run(f"{triple}-objdump", "-d", "--disassemble=main", program).stdout
    address = re.search(rf"^ *(\w+):.*<{callee}>$", listing, re.MULTILINE)[1]
    words = run(f"{triple}-addr2line", "-fise", program, address).stdout.split()
    return [f"{function} {place}" for function, place in zip(words[::2], words[1::2], strict=True)]
