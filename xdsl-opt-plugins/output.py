"""Output files that change only when the command succeeds."""

import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..diagnostics import Error, Place


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` if the block ends without an error."""
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A device or a pipe cannot be replaced.
        return
    destination = Path(path).resolve()
    try:
        folder = tempfile.TemporaryDirectory(prefix=".lowerdeck-", dir=destination.parent)
    except OSError as error:
        raise Error(f"cannot write here: {error.strerror}", Place(str(path))) from None
    with folder:
        draft = Path(folder.name, destination.name)
        yield draft
        os.replace(draft, destination)


def write_output(path: str | None, content: str | bytes) -> None:
    """Write to a file, or to standard output for `-` or no path."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if path is None or path == "-":
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    with replacing(path) as draft:
        draft.write_bytes(data)
