"""Settings of the whole process. Only our own command makes them, never code that embeds us."""

import codecs
import gc
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType
from typing import NoReturn

_STOPPING = (signal.SIGTERM, signal.SIGHUP)


def relax_collector(*, is_one_build: bool) -> None:
    """IR is one large cyclic graph that lives to the end, so collecting it often finds nothing.

    Freeing a build's IR takes a seventh of the time that making it did. So a process that ends with
    its build lets some 700 MB of objects gather first, which most never have.
    """
    gc.set_threshold(8_000_000 if is_one_build else 2_000_000, 50, 100)


@contextmanager
def replacing_names(module: ModuleType, **replacements: object) -> Iterator[None]:
    """Within the block, a module of the standard library has these among its globals."""
    names = vars(module)
    before = {name: names[name] for name in replacements if name in names}
    names.update(replacements)
    try:
        yield
    finally:
        for name in replacements.keys() - before.keys():
            del names[name]
        names.update(before)


def prepare_streams() -> None:
    """Make all three exist, and let bytes from the input go out as they came in."""
    # A closed descriptor would be given to the next file that we open. Its stand-in is opened the
    # wrong way round, so that using it still fails; only messages may be lost in silence.
    if sys.stdin is None:
        sys.stdin = open(_stand_in(0, os.O_WRONLY))  # noqa: SIM115
    if sys.stdout is None:
        sys.stdout = open(_stand_in(1, os.O_RDONLY), "w")  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(_stand_in(2, os.O_WRONLY), "w")  # noqa: SIM115
    codecs.register_error("lowerdeck", _spell_surrogates)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="lowerdeck")  # pyright: ignore


def _stand_in(descriptor: int, access: int) -> int:
    os.dup2(os.open(os.devnull, access), descriptor)
    os.set_inheritable(descriptor, True)
    return descriptor


def _spell_surrogates(error: UnicodeError) -> tuple[str | bytes, int]:
    """Most stand for a byte of the input. A Java name may also hold half of a UTF-16 pair."""
    try:
        return codecs.lookup_error("surrogateescape")(error)
    except UnicodeError:
        return codecs.backslashreplace_errors(error)


class _Stopped(BaseException):
    """Its argument is the signal."""


def _stop(number: int, frame: FrameType | None) -> None:
    for each in _STOPPING:  # `timeout` sends two, and the second must not cut the tidying short.
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


@contextmanager
def tidy_when_stopped() -> Iterator[None]:
    """Unwind on SIGTERM and SIGHUP, which removes temporaries and stops tools, and then die."""
    for number in _STOPPING:
        if signal.getsignal(number) == signal.SIG_DFL:  # `nohup` has its say.
            signal.signal(number, _stop)
    try:
        yield
    except _Stopped as stopped:
        signal.signal(stopped.args[0], signal.SIG_DFL)
        signal.raise_signal(stopped.args[0])


def stop_at_once() -> None:
    """Undo `tidy_when_stopped` before long native code, in which Python's handlers do not run."""
    for number in _STOPPING:
        if signal.getsignal(number) is _stop:
            signal.signal(number, signal.SIG_DFL)


def leave(status: int) -> NoReturn:
    """Exit without a last collection, and without Python's report of a stream that has failed."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            _stand_in(stream.fileno(), os.O_WRONLY)
    gc.freeze()
    sys.exit(status)
