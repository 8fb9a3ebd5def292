"""`lowerdeck run`: build a program and run it, under QEMU for another CPU."""

import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from ..runtime.tools import running
from .build_options import build_of, new_parser, parse
from .java_options import add_java_flags, java_build_of
from .pattern_options import (
    add_pattern_flags,
    check_disabled_names,
    watching_patterns,
)
from .speed_options import add_speed_flags


def main(arguments: list[str]) -> int:
    parser = new_parser("run", "Build a program and run it. Its own arguments follow `--`.")
    add_speed_flags(parser)
    add_java_flags(parser)
    add_pattern_flags(parser)
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options = parse(parser, arguments[:end])
    java, build = java_build_of(parser, options), build_of(options, runs_here=True)
    if (runnable := build.tools.runnable(build.features)) != build.features:
        print(f"lowerdeck: warning: this QEMU runs only {runnable.name}", file=sys.stderr)
        build = replace(build, march=runnable.name)
    check_disabled_names(options)
    launcher = build.launcher()
    with tempfile.TemporaryDirectory(prefix="lowerdeck-") as folder:
        program = Path(folder, Path(java.main if java else options.files[0]).stem)
        with watching_patterns(options):
            if java:
                replace(java, march=build.features.name).executable(program)
            else:
                build.executable(options.inputs, program)
        with running([*launcher, program, *arguments[end + 1 :]]) as child:
            status = child.wait()
    if status >= 0:
        return status
    print(f"lowerdeck: the program was killed: {signal.strsignal(-status)}", file=sys.stderr)
    return 128 - status
