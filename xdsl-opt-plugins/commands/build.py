"""`lowerdeck build`: compile a program to an executable or to assembly."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path

from ...transforms.pipeline import single_passes
from ..building import Build, language_of
from ..output import protect_inputs, replacing, write_output
from .java_options import add_java_flags, java_build_of

_PASSED_ON = {
    "c_flags": {"-I": "DIR", "-D": "NAME[=VALUE]", "-U": "NAME", "-f": "FEATURE", "-W": "WARNING"},
    "link_flags": {"-l": "LIBRARY", "-L": "DIR"},
}


def new_parser(command: str, description: str) -> ArgumentParser:
    """A parser with the flags that `build` and `run` share."""
    parser = ArgumentParser(f"lowerdeck {command}", description=description, allow_abbrev=False)
    add = parser.add_argument
    add("files", nargs="*", metavar="FILE", help="source files, and objects to link with them")
    add("--target", help="x86_64, riscv64 or aarch64; default: the host")
    add("-O", dest="level", choices="0123", default="2", help="0 does not optimise; the rest do")
    add("--check", action="store_true", help="verify after each pass, and prove the allocation")
    for destination, flags in _PASSED_ON.items():
        tool = "C front end" if destination == "c_flags" else "linker"
        for flag, what in flags.items():
            add(
                flag,
                dest=destination,
                action="append",
                type=lambda value, flag=flag: flag + value,
                metavar=what,
                help=f"passed to the {tool}",
            )
    for flag, default in (("-static", "another CPU"), ("-pie", "the host")):
        meaning = f"how to link; the default for {default}"
        add(flag, dest="link_flags", action="append_const", const=flag, help=meaning)
    add(
        "-std",
        dest="c_flags",
        action="append",
        type="-std={}".format,
        metavar="STANDARD",
        help="passed to the C front end",
    )
    add("-pthread", dest="link_flags", action="append_const", const="-pthread", help=SUPPRESS)
    add("-w", "-g", action="store_true", help=SUPPRESS)
    add_java_flags(parser)
    return parser


def build_of(options: Namespace) -> Build:
    c_flags: list[str] = options.c_flags or []
    for_linker = [flag for flag in c_flags if flag.startswith("-Wl,")]
    return Build(
        options.target,
        optimize=options.level != "0",
        check=options.check,
        c_flags=[flag for flag in c_flags if flag not in for_linker],
        link_flags=[*(options.link_flags or ()), *for_linker],
    )


def main(arguments: list[str]) -> int:
    parser = new_parser("build", "Compile a program to an executable or to assembly.")
    add = parser.add_argument
    add("-S", dest="assembly", action="store_true", help="write assembly and do not link")
    for flag, made in (("-c", "an object file"), ("-shared", "a shared library")):
        add(flag, dest="link_flags", action="append_const", const=flag, help=f"write {made}")
    add("-o", dest="output", help="default: a.out; NAME.o with -c; standard output with -S")
    add("--print-pipeline", action="store_true", help="print the passes, and compile nothing")
    add("--why", metavar="METHOD", help="print how a Java method is reached, and compile nothing")
    options = parser.parse_intermixed_args(arguments)
    build, java, files = build_of(options), java_build_of(parser, options), options.files

    if options.print_pipeline:
        passes = java.passes() if java else build.passes(language_of(files[0]).lowering)
        print(",".join(str(step) for step in single_passes(passes)))
        return 0
    if options.why:
        write_output(None, java.why(options.why) if java else parser.error("--why is for Java"))
        return 0
    protect_inputs(java.class_path if java else files, options.output)
    is_object = "-c" in build.link_flags
    if is_object and len(files) != 1:
        parser.error("-c takes one file")
    if not options.assembly:
        default = f"{Path(files[0]).stem}.o" if is_object else "a.out"
        with replacing(options.output or default) as draft:
            if java:
                java.executable(draft)
            else:
                build.executable(files, draft)
    elif java or len(files) == 1:
        write_output(options.output, java.assembly() if java else build.compile_file(files[0]))
    else:
        parser.error("-S takes one file")
    return 0
