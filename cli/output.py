"""Output files that change only when the command succeeds, and never at an input's cost."""

import errno
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..diagnostics import Error, Place

_STDIN, _STDOUT = 0, 1


def protect_inputs(inputs: Iterable[str | Path], output: str | Path | None) -> None:
    """Refuse an output that is one of the inputs under any name. `-` is the standard stream."""
    if output is None or output == "-" or not os.path.isfile(output):
        return
    for path in inputs:
        with suppress(OSError):  # Reading the input will say what is wrong with it.
            if os.path.samestat(os.stat(_STDIN if path == "-" else path), os.stat(output)):
                raise Error("the output would replace this input", Place(str(output)))


def write_output(path: str | None, content: str | bytes) -> None:
    """Write to a file, or to standard output for `-` or no path."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if path is None or path == "-":
        with _writing("stdout"):
            sys.stdout.flush()
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        return
    with replacing(path) as draft, _writing(path):
        if os.path.exists(path) and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, os.strerror(errno.EACCES))
        draft.write_bytes(data)


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A path to write to, whose content goes to `path` if the block ends without an error.

    A file is replaced in one step. A stream, a pipe or a device is sent a copy.
    """
    with _writing(path):
        stream = _stream(path)
        destination = Path(os.path.realpath(path))
        parent = destination.parent if stream is None else None
        folder = tempfile.TemporaryDirectory(prefix=".lowerdeck-", dir=parent)
    with folder:
        draft = Path(folder.name, destination.name)
        yield draft
        with _writing(path):
            if stream is None:
                _inherit_permissions(draft, destination)
                os.replace(draft, destination)
            else:
                _send(draft, stream)


@contextmanager
def _writing(path: str | Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has had enough, which needs no message.
    except OSError as error:
        raise Error(f"cannot write here: {error.strerror}", Place(str(path))) from None


def _stream(path: str | Path) -> int | Path | None:
    """The open descriptor, the pipe or the device that `path` names. None for a file."""
    if path == "-":
        return _STDOUT
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        if str(path).endswith("/"):
            raise
        return None
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
    # A name such as /dev/stdout leads on to a file that the shell has open and is still writing.
    link = Path(path)
    while link.is_symlink():
        if link.parent.resolve() == Path("/proc/self/fd").resolve():
            return int(link.name)
        link = link.parent / link.readlink()
    return None if stat.S_ISREG(mode) else Path(path)


def _send(draft: Path, stream: int | Path) -> None:
    sys.stdout.flush()
    with draft.open("rb") as source, open(stream, "wb", closefd=isinstance(stream, Path)) as sink:
        shutil.copyfileobj(source, sink)


def _inherit_permissions(draft: Path, old: Path) -> None:
    """A private file stays private. Whoever may read a program may run it."""
    if old.exists():
        mode = old.stat().st_mode & 0o777
        is_program = draft.stat().st_mode & stat.S_IXUSR
        draft.chmod(mode | (mode & 0o444) >> 2 if is_program else mode)
