"""`lowerdeck validate`: proves a change to RV64 machine functions right, or shows it wrong."""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence

from ..checkers.validation import Outcome, Verdict, validate
from ..diagnostics import Error, Place
from ..diagnostics.ir import place_of
from ..dialects import mach
from ..plugins.names import new_context
from ..plugins.reading import read_module
from ..plugins.running import run_passes, verify
from .function_options import add_only_function_flag
from .pattern_options import add_pattern_flags, watching_patterns
from .plugin_options import add_load_flag
from .process import stop_at_once

_REFUTED, _UNKNOWN = 1, 3
_MOST_SHOWN = 40


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lowerdeck validate",
        description="Prove that RV64 machine functions mean the same before and after a pass.",
        epilog=f"Exits with 0 if all is proved, {_REFUTED} if a function is refuted or the input "
        f"is bad, and {_UNKNOWN} if one is unknown.",
    )
    parser.add_argument("before", help="a .mir or .mlir file")
    second = parser.add_mutually_exclusive_group(required=True)
    second.add_argument("after", nargs="?", help="the same functions after the pass")
    second.add_argument("-p", "--passes", help="run these passes to get the second version")
    parser.add_argument("-f", "--frontend", help="how to read the files, as for `opt`")
    add_load_flag(parser)
    add_only_function_flag(parser)
    add_pattern_flags(parser)
    return parser


def _abridged(items: Sequence[str]) -> Sequence[str]:
    if len(items) <= _MOST_SHOWN:
        return items
    return [*items[:_MOST_SHOWN], f"({len(items) - _MOST_SHOWN} more)"]


def _shown(value: int | str) -> str:
    return hex(value) if isinstance(value, int) and value > 64 else str(value)


def _report(verdict: Verdict) -> Iterator[str]:
    yield f"{verdict.function}: {verdict.outcome.value}" + (
        verdict.reason and f": {verdict.reason}"
    )
    if (found := verdict.counterexample) is not None:
        yield f"  path: {' -> '.join(_abridged(found.path))}"
        inputs = [f"{label} = {number:#x}" for label, number in found.inputs]
        yield from (f"  {line}" for line in _abridged(inputs))
        place = place_of(found.op)
        where = f"{place}: " if place else ""
        yield f"  {where}{found.what} was {_shown(found.before)}, and is now {_shown(found.after)}"


def main(arguments: list[str]) -> int:
    stop_at_once()
    options = _parser().parse_args(arguments)
    ctx = new_context()
    before = read_module(
        ctx, options.before, options.frontend, only_functions=options.only_functions
    )
    if not mach.functions(before):
        raise Error("there is no machine function here", Place(options.before))
    if options.after is not None:
        after = read_module(
            ctx, options.after, options.frontend, only_functions=options.only_functions
        )
    else:
        after = before.clone()
        with watching_patterns(options):
            run_passes(ctx, after, options.passes)
        verify(after, after="the passes")

    counts = Counter[Outcome]()
    for verdict in validate(before, after):
        counts[verdict.outcome] += 1
        if verdict.outcome is not Outcome.UNCHANGED:
            print("\n".join(_report(verdict)), flush=True)
    print(", ".join(f"{counts[outcome]} {outcome.value}" for outcome in Outcome))
    return _REFUTED if counts[Outcome.REFUTED] else _UNKNOWN if counts[Outcome.UNKNOWN] else 0
