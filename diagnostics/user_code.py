"""Exceptions in the Python files that a user has loaded, shown without the compiler's frames."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from inspect import getargvalues
from pathlib import Path
from types import FrameType

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Block, Operation, Region
from xdsl.utils.exceptions import DiagnosticException, PassFailedException, ShrinkException

from . import Error
from .ir import PassError, place_of

USER_FOLDERS: set[Path] = set()
"""Those of the loaded files. Code in them, or below, is the user's."""

_MACHINERY = ("lowerdeck", "xdsl", "importlib", "contextlib", "runpy", "argparse")
_DELIBERATE = (DiagnosticException, PassFailedException, ShrinkException)


@contextmanager
def blaming_user_code(doer: str) -> Iterator[None]:
    """An exception that passes through the user's code becomes an `Error` with its traceback."""
    try:
        yield
    except Exception as error:
        is_report = isinstance(error, Error) or type(error) in _DELIBERATE
        if is_report or not USER_FOLDERS or not _user_frames(error):
            raise
        heading = f"{doer} raised an exception{_subject(error)}"
        raise PassError(f"{heading}\n{_own_traceback(error)}") from None


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_machinery(frame: FrameType) -> bool:
    return _package(frame) in _MACHINERY


def _is_users(frame: FrameType) -> bool:
    """Python itself, and an environment with our command in it, may lie in the user's folder."""
    file = Path(frame.f_code.co_filename)
    return (
        not _is_machinery(frame)
        and _package(frame) not in {"__main__", *sys.stdlib_module_names}
        and "site-packages" not in file.parts
        and file.is_file()
        and not USER_FOLDERS.isdisjoint(file.resolve().parents)
    )


def _user_frames(error: BaseException) -> list[bool]:
    """For each frame of the traceback, whether to show it. Empty if none is the user's."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    first = next((index for index, frame in enumerate(frames) if _is_users(frame)), None)
    if first is None:
        return []
    return [index >= first and not _is_machinery(frame) for index, frame in enumerate(frames)]


def _own_traceback(error: BaseException) -> str:
    whole = traceback.TracebackException.from_exception(error)
    summary: traceback.TracebackException | None = whole
    link: BaseException | None = error
    while summary is not None and link is not None:
        shown = zip(summary.stack, _user_frames(link), strict=False)
        summary.stack[:] = [frame for frame, is_shown in shown if is_shown]
        summary, link = summary.__cause__ or summary.__context__, link.__cause__ or link.__context__
    return "".join(whole.format()).rstrip()


def _subject(error: BaseException) -> str:
    """The function that was being worked on, going by the IR that the innermost frames hold.

    An argument says more than another variable, which an earlier loop may have left behind.
    """
    frames = [getargvalues(frame) for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame in reversed(frames):
        if ops := _ops_in_functions(frame.locals.get(name) for name in frame.args):
            return _describe(ops[-1])
        ops = _ops_in_functions(frame.locals.values())
        if len({_function_name(op) for op in ops}) == 1:
            return _describe(ops[-1])
    return ""


def _ops_in_functions(values: Iterable[object]) -> list[Operation]:
    ops = (each.parent_op() if isinstance(each, Block | Region) else each for each in values)
    placed = (op for op in ops if isinstance(op, Operation) and op.parent is not None)
    return [op for op in placed if _function_name(op) is not None]


def _function_name(op: Operation | None) -> str | None:
    while op is not None and not isinstance(op, ModuleOp):
        name = op.get_attr_or_prop("sym_name")
        if isinstance(name, StringAttr):
            return name.data
        op = op.parent_op()
    return None


def _describe(op: Operation) -> str:
    place = place_of(op)
    return f" in @{_function_name(op)}" + (f", at {op.name} ({place})" if place else "")
