"""`lowerdeck reduce`: shrink IR while a test still finds fault with it."""

import os
import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from ..diagnostics import Error
from ..diagnostics.source import Source
from ..plugins.names import new_context
from ..plugins.reading import choose_frontend, read_input
from ..plugins.reduction.first_rewrite import NO_LIMIT, first_faulty_rewrite
from ..plugins.reduction.formats import format_of
from ..plugins.reduction.search import Search
from ..plugins.reduction.trials import Test
from .output import protect_inputs, write_output
from .pattern_options import count
from .plugin_options import add_load_flag


def _positive(word: str) -> float:
    if not 0 < float(word) < 1e6:
        raise ArgumentTypeError(f"needs a positive number, not '{word}'")
    return float(word)


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lowerdeck reduce",
        description="Shrink a .mir, .ll or .mlir file, and keep it valid, while a fault shows.",
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="never changed")
    add(
        "--test",
        required=True,
        metavar="COMMAND",
        help="a shell command that succeeds while the fault shows; the file to try is put in "
        "place of {} or $1, or else at the end",
    )
    add("--status", type=int, default=0, metavar="N", help="the test exits with N instead")
    add("-o", dest="output", help="holds the best so far; default: NAME.reduced.EXTENSION")
    add("-f", "--frontend", help="mir, ll or mlir; default: the file's extension")
    add("-j", dest="jobs", type=_positive, help="tests at once; default: one for each CPU")
    add(
        "--timeout",
        type=_positive,
        metavar="SECONDS",
        help="for each test; default: five times that on the input, and at least 10",
    )
    add(
        "--max-rewrites",
        nargs="?",
        type=count,
        const=NO_LIMIT,
        metavar="N",
        help="also name the first rewrite at fault, among the first N if that is given",
    )
    add("--allow-unregistered-dialect", action="store_true", help="read ops of unknown dialects")
    add("-q", "--quiet", action="store_true", help="do not print each step")
    add_load_flag(parser)
    return parser


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _refuse_test_of_input(options: Namespace) -> None:
    """Such a test would pass whatever is removed."""
    names_input = re.search(rf"(?<![\w./-]){re.escape(options.file)}(?![\w.])", options.test)
    if options.file != "-" and names_input and not re.search(r"\{\}|\$\{?[1@]", options.test):
        raise Error(f"the test names {options.file} itself; write {{}} for the file to try")


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    _refuse_test_of_input(options)
    frontend = choose_frontend(options.file, options.frontend)
    name, data = read_input(options.file)
    stem = Path(name).stem
    output = options.output or f"{stem}.reduced.{frontend.name}"
    protect_inputs([options.file], output)
    is_file = output != "-" and (os.path.isfile(output) or not os.path.exists(output))
    ctx, text = new_context(), Source.decode(name, data).text
    ctx.allow_unregistered = options.allow_unregistered_dialect
    started = time.monotonic()

    def improved(step: str) -> None:
        if is_file:
            write_output(output, search.text)
        if not options.quiet:
            _say(f"{time.monotonic() - started:5.0f} s  {step:18}{search.size}")

    # The name is safe to put anywhere in a command, also inside quotes.
    safe_name = re.sub(r"[^\w.-]", "_", f"{stem}.{frontend.name}", flags=re.ASCII)
    test = Test(options.test, safe_name, options.status, options.timeout)
    jobs = max(int(options.jobs or len(os.sched_getaffinity(0))), 1)
    search = Search(text, format_of(ctx, frontend, name, text, options.test), test, jobs, improved)
    before = search.size
    search.check_original()
    improved("the input")
    try:
        search.reduce()
    except KeyboardInterrupt:
        write_output(output, search.text)
        _say(f"lowerdeck: interrupted; the best so far is in {output}")
        raise
    write_output(output, search.text)
    _say(f"{output}: {search.size} (from {before}), after {search.test_count} tests")
    if search.run_test().status != options.status:
        raise Error(
            "the test now fails on the result, which it passed before; if its runs share a file, "
            "put that in $TMPDIR, or use -j 1"
        )
    if not search.size.instructions:
        _say(
            "lowerdeck: warning: no code is left; does the test look at the file that it is given?"
        )
    if options.max_rewrites is not None:
        _say(first_faulty_rewrite(search, options.max_rewrites))
    return 0
