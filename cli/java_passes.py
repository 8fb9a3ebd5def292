"""The options of `lowerdeck java` that name OPT's passes. This loads OPT."""

from collections.abc import Sequence
from dataclasses import replace

from xdsl.passes import ModulePass

from ..diagnostics import Error
from ..plugins.inserting import check_anchors
from ..plugins.names import suggestion
from ..transforms.hir.pipeline import method_passes, method_steps
from ..transforms.hir.switches import REQUIRED, positions_of, run_names
from ..vm import Mode, Options
from .plugin_options import InsertionFlag, parse_insertions


def _steps(options: Options) -> list[ModulePass]:
    return method_steps(options.march, options.insertions, options.disabled_passes)


def _no_such_pass(flag: str, name: str, steps: Sequence[ModulePass]) -> Error:
    hint = suggestion(name, sorted({step.name for step in steps}))
    return Error(f"{flag}: OPT runs no pass '{name}'{hint or '; --list-passes lists them'}")


def _check_disabled(options: Options) -> None:
    steps = method_steps(options.march)
    for name in options.disabled_passes:
        if name in REQUIRED:
            raise Error(f"--disable-pass: '{name}' is required, since {REQUIRED[name]}")
        if all(step.name != name for step in steps):
            raise _no_such_pass("--disable-pass", name, steps)


def _check_dumps(options: Options) -> None:
    steps = _steps(options)
    for place in options.dump_after:
        name = place.partition(":")[0]
        if positions_of(place, steps):
            continue
        if runs := sum(step.name == name for step in steps):
            raise Error(f"--dump-after: '{place}' names no run; the last is {name}:{runs}")
        if name in options.disabled_passes:
            raise Error(f"--dump-after: '{name}' is switched off")
        raise _no_such_pass("--dump-after", name, steps)
    if options.dump_after and not options.dump:
        raise Error("--dump-after needs -Xdump:PATTERN to choose methods, as in -Xdump:App.fib")
    if (folder := options.dump_folder) is not None:
        if not options.dump_after:
            raise Error("--dump-to needs --dump-after PASS")
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as fault:
            raise Error(f"--dump-to: cannot make {folder}: {fault.strerror}") from None


def with_checked_passes(options: Options, flags: list[InsertionFlag]) -> Options:
    if options.mode is Mode.JET:
        raise Error("-Xjet runs no passes, so none can be inserted, dumped or switched off")
    insertions = parse_insertions(flags)
    check_anchors(insertions, [method_passes(optimize=True)])
    options = replace(options, insertions=tuple(insertions))
    _check_disabled(options)
    _check_dumps(options)
    return options


def print_pipeline(options: Options) -> None:
    print(",".join(map(str, _steps(options))))


def list_passes(options: Options) -> None:
    steps = _steps(options)
    for step, run in zip(steps, run_names(steps), strict=True):
        reason = REQUIRED.get(step.name)
        print(f"{run:32} required, since {reason}" if reason else run)
