"""`lowerdeck validate`: proves a change to IR or to machine code right, or shows it wrong."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ..checkers.validation import Outcome
from ..checkers.validation.middle import copy_of
from ..diagnostics import Error, Place
from ..frontends.ll import LLFrontend
from ..frontends.ll.promises import unread_promises
from ..plugins.names import new_context, parse_passes
from ..plugins.reading import choose_frontend, parse_functions, read_input
from ..plugins.running import checked_by, run_passes, verify
from ..plugins.validating import PassValidation, crosses_levels, derived_by, levels_of, reports
from .function_options import add_only_function_flag
from .pattern_options import add_pattern_flags, count, watching_patterns
from .plugin_options import add_load_flag
from .process import stop_at_once

_REFUTED, _UNKNOWN = 1, 3


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lowerdeck validate",
        description="Prove that functions mean the same before and after a pass.",
        epilog=f"Exits with 0 if all is proved, {_REFUTED} if a function is refuted or the input "
        f"is bad, and {_UNKNOWN} if one is unknown.",
    )
    add = parser.add_argument
    add("before", help="a file of .mir, .mlir, .ll, .sy or .c")
    second = parser.add_mutually_exclusive_group(required=True)
    second.add_argument("after", nargs="?", help="the same functions after the pass")
    second.add_argument("-p", "--passes", help="run these passes to get the second version")
    add("--each-pass", action="store_true", help="judge the passes one by one, not together")
    add("-f", "--frontend", help="how to read the files, as for `opt`")
    add("-j", dest="jobs", type=count, metavar="N", help="processes; default: one for each CPU")
    add_load_flag(parser)
    add_only_function_flag(parser)
    add_pattern_flags(parser)
    return parser


def _read(ctx: Context, path: str, options: argparse.Namespace) -> ModuleOp:
    if options.frontend is None and Path(path).suffix == ".c":
        return _read_c(path, options)
    name, data = read_input(path)
    frontend = choose_frontend(path, options.frontend)
    if isinstance(frontend, LLFrontend) and options.after is not None:
        frontend = replace(frontend, promises=True)
        if unread := sorted(unread_promises(data.decode(errors="replace"))):
            print(f"{name}: warning: it is judged without {', '.join(unread)}", file=sys.stderr)
    module = parse_functions(ctx, frontend, data, name, options.only_functions)
    if frontend.name == "mlir":  # Every other front end builds valid IR itself.
        verify(module)
    return module


def _read_c(path: str, options: argparse.Namespace) -> ModuleOp:
    from ..plugins.building import Build, language_of
    from ..plugins.extraction.module import extract_from_module

    module = language_of(path).read(path, Build())
    if options.only_functions:
        extract_from_module(module, path, options.only_functions)
    return module


def _judge_each_pass(ctx: Context, module: ModuleOp, options: argparse.Namespace) -> int:
    validation = PassValidation(options.jobs)
    with watching_patterns(options), checked_by(validation.around):
        run_passes(ctx, module, options.passes)
    findings = validation.findings
    print(*findings.lines(), sep="\n")
    return _UNKNOWN if findings.unknown or findings.unchecked else 0


def main(arguments: list[str]) -> int:
    stop_at_once()
    parser = _parser()
    options = parser.parse_args(arguments)
    if options.each_pass and options.passes is None:
        parser.error("--each-pass needs -p")
    ctx = new_context()
    before, derivation = _read(ctx, options.before, options), None
    if not levels_of(before):
        raise Error("there is no function here that can be judged", Place(options.before))
    if options.each_pass:
        return _judge_each_pass(ctx, before, options)
    if options.after is not None:
        after = _read(ctx, options.after, options)
    else:
        after, passes = before, [*parse_passes(options.passes)]
        before, origins = copy_of(after)
        with watching_patterns(options):
            run_passes(ctx, after, passes)
            derivation = derived_by(ctx, passes, origins)
        verify(after, after="the passes")
    if crosses_levels(before, after):
        raise Error("only one version is machine code, and both must be at one level")

    counts = Counter[Outcome]()
    for outcome, text in reports(before, after, derivation, options.jobs):
        counts[outcome] += 1
        if outcome is not Outcome.UNCHANGED:
            print(text, flush=True)
    print(", ".join(f"{counts[outcome]} {outcome.value}" for outcome in Outcome))
    return _REFUTED if counts[Outcome.REFUTED] else _UNKNOWN if counts[Outcome.UNKNOWN] else 0
