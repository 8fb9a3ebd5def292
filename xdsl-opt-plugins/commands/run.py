"""`lowerdeck run`: build a program and run it, under QEMU for another CPU."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from .build import build_of, new_parser


def main(arguments: list[str]) -> int:
    parser = new_parser("run", "Build a program and run it. Its own arguments follow `--`.")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:end])
    build = build_of(options)
    launcher = build.tools.launcher()
    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        program = Path(folder, Path(options.files[0]).stem)
        build.executable(options.files, program)
        status = subprocess.call([*launcher, program, *arguments[end + 1 :]])
    if status >= 0:
        return status
    print(f"lowerdeck: the program was killed: {signal.strsignal(-status)}", file=sys.stderr)
    return 128 - status
