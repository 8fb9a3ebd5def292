"""The flags that `build`, `run` and `bisect` share."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter

from ..plugins.building import GOALS, Build
from ..plugins.debug_flags import is_debug_flag
from ..plugins.features import HARDENING_MACHINE_FLAGS
from ..runtime.toolchain import LinkerFlag
from .plugin_options import add_insertion_flags, add_load_flag, parse_insertions

_READ_BY_HAND = """\
files, and flags that are joined to their value:
  FILE                  source files, and objects to link with them; - is MLIR
                        from standard input
  -f FEATURE            as in -fwrapv; one that would have no effect is refused
  -g                    write line tables; also -g0 to -g3, -ggdb and -gdwarf-N
  -W WARNING            as in -Wall; -Wp, -Wa, and -Wl, pass flags to the
                        preprocessor, the assembler and the linker
  -l LIBRARY            passed to the linker; like -Wl, in its place among the files"""

_LEVELS = "0 does not optimise; s and z keep the code small; 3 lets it grow more than 1 and 2 do"
_MARCH = """x86-64, x86-64-v2, x86-64-v3, native, armv8-a, or as in rv64gc_zba_zbb_zbs_zicond;
default: the baseline, or native for run"""

_WITH_VALUE = (
    ("-I", "DIR", "c_flags", "preprocessor"),
    ("-D", "NAME[=VALUE]", "c_flags", "preprocessor"),
    ("-U", "NAME", "c_flags", "preprocessor"),
    ("-L", "DIR", "link_flags", "linker"),
)
_SWITCHES = (
    ("-w", "c_flags", "print no warnings"),
    ("-pthread", "link_flags", "compile and link for threads"),
    ("-static", "link_flags", "how to link; the default for another CPU"),
    ("-pie", "link_flags", "how to link; the default for the host"),
)


def new_parser(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(
        f"lowerdeck {command}",
        usage="%(prog)s [FLAG ...] FILE ...",
        description=description,
        epilog=_READ_BY_HAND,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--target", help="x86_64, riscv64 or aarch64; default: the host")
    add("-march", "--march", metavar="CPU", help=_MARCH)
    add("-O", dest="level", choices="0123sz", default="2", help=_LEVELS)
    add("--check", action="store_true", help="verify after each pass, and prove the allocation")
    for flag, what, destination, tool in _WITH_VALUE:
        add(
            flag,
            dest=destination,
            action="append",
            type=f"{flag}{{}}".format,
            metavar=what,
            help=f"passed to the {tool}",
        )
    add(
        "-std",
        dest="c_flags",
        action="append",
        type="-std={}".format,
        metavar="STANDARD",
        help="passed to the C front end",
    )
    for flag, destination, meaning in _SWITCHES:
        add(flag, dest=destination, action="append_const", const=flag, help=meaning)
    add_load_flag(parser)
    add_insertion_flags(parser)
    parser.set_defaults(c_flags=[], link_flags=[])
    return parser


def parse(parser: ArgumentParser, arguments: list[str]) -> Namespace:
    """Adds `inputs`, the files and the linker's flags in their order, and `files` alone."""
    if "-coverage" in arguments:  # argparse would read it as `-c -o verage`.
        parser.error("unrecognized arguments: -coverage")
    options, rest = parser.parse_known_args(arguments)
    options.inputs = []
    words = iter(rest)
    for word in words:
        if word in ("-l", "-f"):
            word += next(words, None) or parser.error(f"{word} needs a value")
        if word == "--":
            options.inputs += words
        elif word.startswith(("-l", "-Wl,")):
            options.inputs.append(LinkerFlag(word))
        elif word.startswith(("-f", "-W", *HARDENING_MACHINE_FLAGS)) or is_debug_flag(word):
            options.c_flags.append(word)
        elif word.startswith("-") and word != "-":
            parser.error(f"unrecognized arguments: {word}")
        else:
            options.inputs.append(word)
    options.files = [each for each in options.inputs if not isinstance(each, LinkerFlag)]
    return options


def build_of(options: Namespace, *, runs_here: bool = False) -> Build:
    threads = ["-pthread"] if "-pthread" in options.link_flags else []
    return Build(
        options.target,
        optimize=options.level != "0",
        goal=GOALS.get(options.level, Build.goal),
        check=options.check,
        c_flags=[*options.c_flags, *threads],
        link_flags=options.link_flags,
        insertions=parse_insertions(options.insertions),
        march=options.march,
        runs_here=runs_here,
        jobs=getattr(options, "jobs", 1),
        cache=getattr(options, "cache", False),
    )
