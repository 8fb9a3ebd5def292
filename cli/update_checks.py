"""`lowerdeck update-checks`: write tests' CHECK lines from their RUN lines."""

import os
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from concurrent.futures import ThreadPoolExecutor
from difflib import unified_diff
from functools import partial
from pathlib import Path

from ..diagnostics import Error, Place
from ..plugins.checks import updated
from ..plugins.checks.placement import NOTE
from .output import write_output


def _substitution(word: str) -> tuple[str, str]:
    name, equals, text = word.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"needs NAME=TEXT, not '{word}'")
    return name, text


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="lowerdeck update-checks",
        description="Run each test's RUN lines, and write what they print as its CHECK lines.",
    )
    add = parser.add_argument
    add("tests", nargs="+", type=Path, metavar="TEST", help="in a folder, those written before")
    add(
        "--check", action="store_true", help="change nothing; print a diff and fail if one is stale"
    )
    add(
        "-D",
        dest="substitutions",
        type=_substitution,
        action="append",
        default=[],
        metavar="NAME=TEXT",
        help="one of lit.cfg's substitutions; may be repeated",
    )
    return parser


def _tests_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (file for file in sorted(path.rglob("*")) if file.is_file())
    tests = [file for file in files if NOTE.encode() in file.read_bytes()]
    if not tests:
        raise Error("no test here has written checks yet; name the files", Place(str(path)))
    return tests


def _update(options: Namespace, path: Path) -> str | Error:
    """What there is to say of one test."""
    try:
        old = path.read_bytes().decode(errors="surrogateescape")
        new = updated(path, old, dict(options.substitutions))
        if options.check:
            versions = (text.splitlines(keepends=True) for text in (old, new))
            return "".join(unified_diff(*versions, str(path), str(path)))  # pyright: ignore
        if new != old:
            write_output(str(path), new)
        return f"{path}: updated\n" if new != old else ""
    except OSError as error:
        return Error(error.strerror or str(error), Place(error.filename or str(path)))
    except Error as error:
        return error


def main(arguments: list[str]) -> int:
    options = _parser().parse_args(arguments)
    tests = [*dict.fromkeys(test for path in options.tests for test in _tests_in(path))]
    status = 0
    pool = ThreadPoolExecutor(len(os.sched_getaffinity(0)))
    try:
        for result in pool.map(partial(_update, options), tests):
            if isinstance(result, Error):
                print(result, file=sys.stderr)
            else:
                write_output(None, result)
            status |= isinstance(result, Error) or (options.check and bool(result))
    finally:
        pool.shutdown(cancel_futures=True)
    return status
