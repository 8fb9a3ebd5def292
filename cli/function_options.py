"""The flags that pick functions out, and that show what passes do to them."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ..diagnostics import Error, Place
from ..rewriting.monitor import Monitor, current_monitor, monitored_by
from .output import protect_inputs, write_output


def add_only_function_flag(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--only-function",
        dest="only_functions",
        action="append",
        default=[],
        metavar="NAME",
        help="keep only this function and what it needs; may be repeated",
    )


def add_html_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--html", metavar="FILE", help="write a page with each function after each pass")
    add(
        "--html-function",
        dest="html_functions",
        action="append",
        default=[],
        metavar="NAME",
        help="show only this function there, but compile all; may be repeated",
    )


@contextmanager
def recording_page(
    options: Namespace, inputs: Iterable[str | Path], output: str | None
) -> Iterator[None]:
    """Write the page on leaving, also if a pass has failed. Enter `watching_patterns` first."""
    if options.html is None:
        if options.html_functions:
            raise Error("--html-function needs --html FILE")
        yield
        return
    from ..plugins.extraction.text import check_defined
    from ..targets.page import History, page_of

    protect_inputs(inputs, options.html)
    if Path(options.html).resolve() == Path(output or "-").resolve():
        raise Error("the page and the output cannot both go here", Place(options.html))
    history = History(options.html_functions)
    monitor = current_monitor() or Monitor()
    monitor.observer = history
    command = shlex.join(["lowerdeck", *sys.argv[1:]])
    try:
        with monitored_by(monitor):
            yield
    except Exception as error:
        if history.functions:
            history.failure = str(error) or type(error).__name__
            write_output(options.html, page_of(history, command))
        raise
    check_defined(options.html_functions, history.names_seen, None)
    if not options.html_functions and len(history.names_seen) > len(history.functions):
        shown = f"the first {len(history.functions)} of {len(history.names_seen)} functions"
        print(f"lowerdeck: the page has {shown}; --html-function picks others", file=sys.stderr)
    write_output(options.html, page_of(history, command))
