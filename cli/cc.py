"""`lowerdeck cc`: a C compiler for build systems."""

import os
import sys
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from functools import partial

from ..diagnostics import Error
from ..plugins.cc.command_line import VARIABLE, CommandLine
from ..plugins.cc.driver import CodeGenerator, Driver
from ..plugins.cc.plan import Job
from .output import protect_inputs, write_output

_DESCRIPTION = f"""\
A C compiler that takes GCC's command line; `lowerdeck-cc` is the same in one word.
The default is -O0. These flags are its own, and ${VARIABLE} may add any."""


def _parser() -> ArgumentParser:
    """It imports xDSL, so it is made only when there is code to generate."""
    from .pattern_options import add_pattern_flags
    from .plugin_options import add_insertion_flags, add_load_flag
    from .speed_options import add_speed_flags

    parser = ArgumentParser(
        "lowerdeck cc",
        usage="%(prog)s [GCC's flags] [FLAG ...] FILE ...",
        description=_DESCRIPTION,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--target", help="x86_64, riscv64 or aarch64, or their triples; default: the host")
    add("--check", action="store_true", help="verify after each pass, and prove the allocation")
    add("--via-llc", action="store_true", help="generate code through `lowerdeck llc`")
    add("--llc", metavar="PATH", help="with --via-llc: the llc to run")
    add("--pipeline", metavar="PASSES", help="with --via-llc: the passes to run in the gap")
    add_speed_flags(parser, default_jobs=1)  # The build system has its own.
    add_load_flag(parser)
    add_insertion_flags(parser)
    add_pattern_flags(parser)
    return parser


def _code_generator(line: CommandLine) -> CodeGenerator:
    from ..plugins.cc.code import LlcCode, OurCode
    from .pattern_options import check_disabled_names, watching_patterns
    from .plugin_options import parse_insertions

    options = _parser().parse_args(line.own)
    check_disabled_names(options)
    insertions = parse_insertions(options.insertions)
    if options.via_llc:
        code = LlcCode(line, insertions, options.pipeline, options.llc)
    elif options.pipeline is not None or options.llc is not None:
        raise Error("--pipeline and --llc need --via-llc")
    else:
        code = OurCode(line, insertions, options.jobs, options.cache)

    def generate(job: Job, ir: bytes, name: str) -> None:
        with watching_patterns(options):
            output = code.generate(job, ir, name)
            if options.stats:  # The table follows, among those of a whole build.
                print(f"{job.source}:", file=sys.stderr)
        write_output(job.output, output)

    return generate


def main(arguments: list[str]) -> int:
    if "--help" in arguments or arguments == ["-h"]:
        _parser().print_help()
        return 0
    driver = Driver.of(arguments, os.environ)
    protect_inputs([*driver.line.files, *driver.line.loaded], driver.line.output)
    return driver.run(partial(_code_generator, driver.line))
