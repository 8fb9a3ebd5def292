"""`lowerdeck compare`: measure what two pipelines make of a corpus."""

import json
import shlex
import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from dataclasses import dataclass, replace

from ..diagnostics import Error
from ..plugins.comparison.comparing import Comparison, FileResult
from ..plugins.comparison.corpus import Platform, files_in, triple_named
from ..plugins.comparison.measures import MEASURES
from ..plugins.comparison.report import Report
from ..plugins.comparison.sides import LlcSide, OwnSide, Side
from ..plugins.llc import read_request
from ..plugins.llc.request import flags_and_inputs
from . import build_options
from .llc import add_change_flags, changes_of
from .output import protect_inputs, write_output
from .pattern_options import add_pattern_flags, check_disabled_names, count, watching_patterns
from .plugin_options import add_load_flag
from .validate_options import add_validate_flag, validating_passes

_EPILOG = """\
A pipeline is `llc FLAGS`, with LLVM's own passes, or `build FLAGS`, our back end. Its flags are
those of that command. The new one is the base unless --new is given; --insert-after,
--insert-before, --pipeline, --reserve-only and the flags for patterns add to the new one.
Any other flag, such as -mcpu=gfx90a, goes to llc on both sides.

examples:
  lowerdeck compare --load mine.py --insert-after machine-sink=mine --target riscv64 --run src/
  lowerdeck compare --base llc --new build --run src/
  lowerdeck compare --base build --disable-pattern add-zero src/"""


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        "lowerdeck compare",
        usage="%(prog)s [FLAG ...] FILE_OR_FOLDER ...",
        description="Measure what two pipelines make of files of .c, .ll, .mir, .cl and .hip.",
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--base", default="llc", metavar="PIPELINE", help="what to compare with; default: llc")
    add("--new", metavar="PIPELINE", help="what to judge")
    add("--target", help="riscv64, aarch64, x86_64 or amdgcn; default: the file's, or the host")
    add("--run", action="store_true", help="run each program: count, and compare the outputs")
    add("--timeout", type=count, default=60, metavar="SECONDS", help="for each run; default: 60")
    add("--top", type=count, default=3, metavar="N", help="functions to show at each end")
    add("--by", choices=MEASURES, default="instructions", metavar="MEASURE", help="ranks them")
    add("--diff-lines", type=count, default=30, metavar="N", help="of each diff; default: 30")
    add("--json", metavar="FILE", help="write every number; - is in place of the tables")
    add("-j", dest="jobs", type=count, metavar="N", help="processes; default: one for each CPU")
    add("-q", "--quiet", action="store_true", help="show no progress")
    for flag, what in (("-I", "DIR"), ("-D", "NAME[=VALUE]")):
        joined = f"{flag}{{}}".format
        add(flag, dest="c_flags", action="append", type=joined, metavar=what, help="for clang")
    add("--cflags", default="", metavar="FLAGS", help="more for clang, as in --cflags='-O3 -g'")
    parser.set_defaults(c_flags=[])
    add_change_flags(parser)
    add_load_flag(parser)
    add_validate_flag(parser)
    add_pattern_flags(parser)
    return parser


@dataclass(frozen=True)
class _Pipeline:
    side: Side
    title: str
    disabled: list[str]


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise Error(f"cannot read '{text}': {error}") from None


def _pipeline(text: str, more: list[str], llc_flags: list[str]) -> _Pipeline:
    command, *words = _words(text) or [""]
    if command not in ("llc", "build"):
        raise Error(f"a pipeline starts with llc or build, and '{text}' does not")
    if command == "build":
        parser = build_options.new_parser("compare: build", "Our own back end.")
    else:
        parser = ArgumentParser("lowerdeck compare: llc", allow_abbrev=False, add_help=False)
        add_change_flags(parser)
        add_load_flag(parser)
    parser.add_argument("--disable-pattern", dest="disabled", action="append", default=[])
    if command == "build":
        options = build_options.parse(parser, [*words, *more])
        side, files = OwnSide(build_options.build_of(options)), options.files
        names_target = options.target is not None
    else:
        options, rest = parser.parse_known_args([*words, *more])
        flags, files = flags_and_inputs(rest)
        names_target = "mtriple" in read_request(flags).values
        changes = changes_of(options, replaces_by_default=False)
        side = LlcSide([*llc_flags, *flags], changes, options.llc)
    if files or names_target:
        raise Error(f"both sides have one corpus and one target; give them outside '{text}'")
    check_disabled_names(options)
    return _Pipeline(side, shlex.join([command, *words, *more]), options.disabled)


def _changes_to_new(options: Namespace) -> list[str]:
    words = ["--reserve-only"] if options.reserve_only else []
    words += ["--pipeline", options.pipeline] if options.pipeline is not None else []
    for each in options.insertions:
        words += ["--insert-after" if each.is_after else "--insert-before", each.text]
    return words + [word for name in options.disabled for word in ("--disable-pattern", name)]


def _report_errors(results: list[FileResult]) -> None:
    """Files that fail alike, as all do for a pass that llc lacks, share one message."""
    by_error: dict[str, list[FileResult]] = {}
    for result in results:
        if result.error is not None:
            by_error.setdefault(result.error, []).append(result)
    for error, (first, *others) in by_error.items():
        also = f" (and {len(others)} more files)" if others else ""
        print(f"{first.path}{also}: error: {error}", file=sys.stderr)


def main(arguments: list[str]) -> int:
    parser = _parser()
    options, rest = parser.parse_known_args(arguments)
    llc_flags, paths = flags_and_inputs(rest)
    if not paths:
        parser.error("give the files or the folders to compile")
    shared = [f"--llc={options.llc}"] if options.llc else []
    new_text = options.new or options.base
    base, new = (
        _pipeline(text, [*more, *(shared if text.startswith("llc") else ())], llc_flags)
        for text, more in ((options.base, []), (new_text, _changes_to_new(options)))
    )
    if options.new is None and base.title == new.title:
        parser.error("the two sides are the same; give --insert-after, --pipeline or --new")
    if llc_flags and not any(isinstance(each.side, LlcSide) for each in (base, new)):
        parser.error(f"{llc_flags[0]} would go to llc, which neither side runs")
    request = read_request(llc_flags)
    if request.output is not None:
        parser.error("-o is not for compare; --json writes a file")
    target = options.target or request.values.get("mtriple") or request.values.get("march")
    c_flags = [*options.c_flags, *_words(options.cflags)]
    platform = Platform(target and triple_named(target), request.values.get("mcpu"), c_flags)
    files = files_in(paths)
    protect_inputs(files, options.json)

    limit = options.timeout if options.run else None
    comparison = Comparison(
        base.side, new.side, platform, base.disabled, limit, options.jobs, options.quiet
    )
    options.disabled = new.disabled
    with watching_patterns(options), validating_passes(options) as validation:
        results = replace(comparison, validation=validation).of(files)
    report = Report(results, (base.title, new.title), options.by, options.top)
    if any(each.functions for each in results):
        if options.json != "-":
            print(*report.lines(options.diff_lines), sep="\n", flush=True)
        if options.json is not None:
            write_output(options.json, json.dumps(report.data(), indent=1) + "\n")
        if options.run and not any(each.execution or each.error for each in results):
            print("lowerdeck: warning: nothing was run, as no file has a main", file=sys.stderr)
    _report_errors(results)
    return int(any(each.has_failed for each in results))
