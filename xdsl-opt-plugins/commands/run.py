"""`lowerdeck run`: build a program and run it, under QEMU for another CPU."""

import signal
import sys
import tempfile
from pathlib import Path

from ...runtime.tools import running
from .build import build_of, new_parser
from .java_options import java_build_of


def main(arguments: list[str]) -> int:
    parser = new_parser("run", "Build a program and run it. Its own arguments follow `--`.")
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parser.parse_intermixed_args(arguments[:end])
    build, java = build_of(options), java_build_of(parser, options)
    launcher = build.tools.launcher()
    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        program = Path(folder, Path(java.main if java else options.files[0]).stem)
        if java:
            java.executable(program)
        else:
            build.executable(options.files, program)
        with running([*launcher, program, *arguments[end + 1 :]]) as child:
            status = child.wait()
    if status >= 0:
        return status
    print(f"lowerdeck: the program was killed: {signal.strsignal(-status)}", file=sys.stderr)
    return 128 - status
