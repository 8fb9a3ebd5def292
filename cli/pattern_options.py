"""The flags that count rewrites or hold them back, which `opt`, `build`, `run` and `llc` share."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from ..rewriting.monitor import LIMIT_VARIABLE, REPORT_VARIABLE, Monitor, monitored_by


def add_pattern_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("rewrite patterns").add_argument
    add("--stats", action="store_true", help="print how often each fired to standard error")
    add("--remarks", action="store_true", help="say there how loops are vectorised or tiled")
    add(
        "--disable-pattern",
        dest="disabled",
        action="append",
        default=[],
        metavar="NAME",
        help="never apply this pattern or rule; may be repeated",
    )
    add(
        "--max-rewrites",
        type=count,
        default=os.environ.get(LIMIT_VARIABLE) or None,
        metavar="N",
        help=f"make only the first N optional rewrites; default: ${LIMIT_VARIABLE}",
    )


def count(word: str) -> int:
    if not word.isdecimal():
        raise ArgumentTypeError(f"needs a number from 0 up, not '{word}'")
    return int(word)


def pattern_flags(options: Namespace) -> list[str]:
    """Those that were given, for another command line."""
    flags = ["--stats"] if options.stats else []
    flags += ["--remarks"] if options.remarks else []
    flags += [f"--disable-pattern={name}" for name in options.disabled]
    if options.max_rewrites is not None:
        flags.append(f"--max-rewrites={options.max_rewrites}")
    return flags


def check_disabled_names(options: Namespace) -> None:
    if options.disabled:
        from ..plugins.catalogue import check_pattern_names

        check_pattern_names(options.disabled)


@contextmanager
def watching_patterns(options: Namespace) -> Iterator[None]:
    """Make the flags hold within the block. Write the output after it, as leaving it may fail."""
    if not pattern_flags(options):
        yield
        return
    monitor = Monitor(frozenset(options.disabled), options.max_rewrites, options.remarks)
    try:
        with monitored_by(monitor):
            yield
        check_disabled_names(options)  # Another package's pattern may be known only once it ran.
        if options.stats:
            print(*_table(monitor), sep="\n", file=sys.stderr)
    finally:
        if options.max_rewrites is not None:  # Also after an error, which it may have caused.
            _report_last_rewrite(monitor)


def _report_last_rewrite(monitor: Monitor) -> None:
    """Under `lowerdeck reduce` that goes to a file, as the test may be reading our messages."""
    if not (report := os.environ.get(REPORT_VARIABLE)):
        print(f"lowerdeck: {_last_rewrite(monitor)}", file=sys.stderr)
    elif monitor.last_optional is not None:
        pass_name, pattern = monitor.last_optional
        with open(report, "a") as file:
            print(monitor.optional_rewrites, f"{pattern} in {pass_name or 'no pass'}", file=file)


def _table(monitor: Monitor) -> list[str]:
    """Passes in the order that they first fired, each with its commonest patterns first."""
    by_pass: dict[str, list[tuple[str, int]]] = {name: [] for name, _ in monitor.counts}
    for (pass_name, pattern), count in monitor.counts.items():
        by_pass[pass_name].append((pattern, count))
    rows = [("pass", "pattern", "count")]
    for pass_name, counts in by_pass.items():
        counts.sort(key=lambda each: (-each[1], each[0]))
        rows += [(pass_name or "-", pattern, str(count)) for pattern, count in counts]
    rows.append(("total", "", str(monitor.counts.total())))
    left, middle, right = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [f"{name:{left}}  {pattern:{middle}}  {count:>{right}}" for name, pattern, count in rows]


def _last_rewrite(monitor: Monitor) -> str:
    if monitor.last_optional is None:
        return "no optional rewrite was made"
    pass_name, pattern = monitor.last_optional
    made = monitor.optional_rewrites
    last = f"the last optional rewrite was number {made}: {pattern} in {pass_name or 'no pass'}"
    return f"{last}; the limit was not reached" if made < (monitor.max_rewrites or 0) else last
