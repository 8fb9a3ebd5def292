"""`lowerdeck build`: compile a program to an executable or to assembly."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from xdsl.passes import ModulePass

from ..plugins.building import Build, language_of
from ..transforms.pipeline import single_passes
from .build_options import build_of, new_parser, parse
from .function_options import add_html_flags, add_only_function_flag, recording_page
from .java_options import add_java_flags, java_build_of
from .output import protect_inputs, replacing, write_output
from .pattern_options import (
    add_pattern_flags,
    check_disabled_names,
    watching_patterns,
)
from .speed_options import add_speed_flags


def _passes_for_first_file(build: Build, options: Namespace) -> list[ModulePass]:
    lowering = language_of(options.files[0]).lowering
    build.check_insertions(options.files)
    if options.assembly:
        return build.passes(lowering)
    linked = build.with_flags_among(options.inputs)
    return linked.passes(lowering, is_only_input=len(options.files) == 1)


def _object_name(source: str) -> str:
    return "a.o" if source == "-" else f"{Path(source).stem}.o"


def main(arguments: list[str]) -> int:
    parser = new_parser("build", "Compile a program to an executable or to assembly.")
    add_speed_flags(parser)
    add_java_flags(parser)
    add_only_function_flag(parser)
    add_html_flags(parser)
    add_pattern_flags(parser)
    add = parser.add_argument
    add("-S", dest="assembly", action="store_true", help="write assembly and do not link")
    for flag, made in (("-c", "an object file"), ("-shared", "a shared library")):
        add(flag, dest="link_flags", action="append_const", const=flag, help=f"write {made}")
    add(
        "-o",
        dest="output",
        help="- is standard output; default: a.out, NAME.o with -c, and - with -S",
    )
    add("--print-pipeline", action="store_true", help="print the passes, and compile nothing")
    add("--why", metavar="METHOD", help="print how a Java method is reached, and compile nothing")
    options = parse(parser, arguments)
    java, build, files = java_build_of(parser, options), build_of(options), options.files
    check_disabled_names(options)

    if options.print_pipeline:
        passes = java.passes() if java else _passes_for_first_file(build, options)
        print(",".join(str(step) for step in single_passes(passes)))
        return 0
    if options.why:
        write_output(None, java.why(options.why) if java else parser.error("--why is for Java"))
        return 0
    is_object = "-c" in build.link_flags
    if (options.assembly or is_object) and not java and len(files) != 1:
        parser.error(f"{'-S' if options.assembly else '-c'} takes one file")
    if options.only_functions and (java or not (options.assembly or is_object)):
        parser.error("--only-function needs -S or -c, and is not for Java")
    build = replace(build, only_functions=options.only_functions)
    default = "-" if options.assembly else _object_name(files[0]) if is_object else "a.out"
    output = options.output or default
    protect_inputs(java.class_path if java else files, output)
    page = recording_page(options, java.class_path if java else files, output)
    if options.assembly:
        build.check_inputs(files)
        with watching_patterns(options), page:
            assembly = java.assembly() if java else build.compile_file(files[0])
        write_output(output, assembly)
        return 0
    with replacing(output) as draft, watching_patterns(options), page:
        if java:
            java.executable(draft)
        else:
            build.executable(options.inputs, draft)
    return 0
