"""`lowerdeck llc`: LLVM's llc, with our machine passes in place of its own."""

import argparse

from ..diagnostics import Error
from ..plugins.llc import Changes, SplitRun, list_passes, read_request
from ..rewriting.monitor import current_observer
from .function_options import add_html_flags, add_only_function_flag, recording_page
from .output import protect_inputs, write_output
from .pattern_options import (
    add_pattern_flags,
    pattern_flags,
    watching_patterns,
)
from .plugin_options import add_insertion_flags, add_load_flag, load_flags, parse_insertions
from .validate_options import add_validate_flag, validating_passes


def add_change_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--llc", metavar="PATH", help="the llc to run (default: llc-22, else llc)")
    add("--pipeline", metavar="PASSES", help="the passes to run in the gap, as for `opt -p`")
    add("--reserve-only", action="store_true", help="on AMDGPU, keep LLVM's VGPR allocators")
    add_insertion_flags(parser)


def changes_of(options: argparse.Namespace, *, replaces_by_default: bool) -> Changes:
    is_asked = options.pipeline is not None or options.reserve_only
    replaces = is_asked or (replaces_by_default and not options.insertions)
    insertions = parse_insertions(options.insertions)
    return Changes(insertions, replaces, options.pipeline, options.reserve_only)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lowerdeck llc",
        usage="%(prog)s [llc's flags] in.ll [-o out.s]",
        description="Run LLVM's llc with our machine passes in place of its own. With only "
        "--insert-after and --insert-before, it keeps all of its own and gains yours.",
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("--help", action="help", help="show this message")
    add("--print-pipeline", action="store_true", help="print the steps as a shell pipe, and stop")
    add("--list-passes", action="store_true", help="print where passes can be inserted, and stop")
    add_change_flags(parser)
    add_load_flag(parser)
    add_only_function_flag(parser)
    add_html_flags(parser)
    add_validate_flag(parser)
    add_pattern_flags(parser)
    return parser


def main(arguments: list[str]) -> int:
    options, words = _parser().parse_known_args(arguments)
    request = read_request(words)
    if options.list_passes:
        print(*list_passes(request, options.llc), sep="\n")
        return 0
    protect_inputs([request.input or "-"], request.destination)
    changes = changes_of(options, replaces_by_default=True)
    run = SplitRun(request, changes, options.llc, options.only_functions)
    if options.print_pipeline:
        if options.only_functions:
            raise Error("--only-function cannot be printed as a shell pipe")
        checking = ["--validate"] if options.validate else []
        print(run.as_shell_pipe([*load_flags(options), *pattern_flags(options), *checking]))
        return 0
    page = recording_page(options, [request.input or "-"], request.destination)
    with watching_patterns(options), page, validating_passes(options):
        output = run.compile()
        if (observer := current_observer()) and request.values.get("filetype", "asm") == "asm":
            observer.wrote_assembly(output.decode(errors="surrogateescape"))
    write_output(request.destination, output)
    return 0
