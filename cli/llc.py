"""`lowerdeck llc`: LLVM's llc, with our machine passes in place of its own."""

import argparse

from ..diagnostics import Error
from ..plugins.llc import SplitRun, read_request
from ..rewriting.monitor import current_observer
from .function_options import add_html_flags, add_only_function_flag, recording_page
from .output import protect_inputs, write_output
from .pattern_options import (
    add_pattern_flags,
    pattern_flags,
    watching_patterns,
)
from .plugin_options import add_load_flag, load_flags


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lowerdeck llc",
        usage="%(prog)s [llc's flags] in.ll [-o out.s]",
        description="Run LLVM's llc with our machine passes in place of its own.",
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("--help", action="help", help="show this message")
    add("--llc", metavar="PATH", help="the llc to run (default: llc-22, else llc)")
    add("--pipeline", metavar="PASSES", help="the passes to run in the gap, as for `opt -p`")
    add("--reserve-only", action="store_true", help="on AMDGPU, keep LLVM's VGPR allocators")
    add("--print-pipeline", action="store_true", help="print the steps as a shell pipe, and stop")
    add_load_flag(parser)
    add_only_function_flag(parser)
    add_html_flags(parser)
    add_pattern_flags(parser)
    return parser


def main(arguments: list[str]) -> int:
    options, words = _parser().parse_known_args(arguments)
    request = read_request(words)
    protect_inputs([request.input or "-"], request.destination)
    run = SplitRun(
        request, options.llc, options.pipeline, options.reserve_only, options.only_functions
    )
    if options.print_pipeline:
        if options.only_functions:
            raise Error("--only-function cannot be printed as a shell pipe")
        print(run.as_shell_pipe([*load_flags(options), *pattern_flags(options)]))
        return 0
    page = recording_page(options, [request.input or "-"], request.destination)
    with watching_patterns(options), page:
        output = run.compile()
        if (observer := current_observer()) and request.values.get("filetype", "asm") == "asm":
            observer.wrote_assembly(output.decode(errors="surrogateescape"))
    write_output(request.destination, output)
    return 0
