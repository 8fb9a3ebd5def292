"""Built files, kept by the content that they were built from. The cache can always be deleted."""

import fcntl
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..diagnostics import Error

_FORMAT = 2
_SEAL = ".sha256"
"""The file in an entry that holds a digest of all the others."""


def cache_root() -> Path:
    if chosen := os.environ.get("LOWERDECK_CACHE"):
        return Path(chosen)
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lowerdeck"
    except RuntimeError:  # A user without a home, as in a container. Nothing can be kept there.
        return Path(os.devnull, "lowerdeck")


def is_trusted(status: os.stat_result) -> bool:
    """What the cache holds is run. So it must be this user's, or root's, and closed to the rest."""
    return status.st_uid in (os.geteuid(), 0) and not status.st_mode & stat.S_IWOTH


def read_trusted(path: str | Path) -> bytes:
    """Empty if the file is missing, or if someone else could have written it."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        if is_trusted(os.fstat(file.fileno())):
            return file.read()
    return b""


def write_whole(path: Path, content: bytes) -> None:
    """Or not at all, as on a full disk. A cache that cannot be written only costs time."""
    from tempfile import mkstemp  # A run that only reads is spared it.

    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, draft = mkstemp(prefix=f"{path.name}.", dir=path.parent)
        try:
            with open(descriptor, "wb") as file:
                file.write(content)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)


def cache_entry(kind: str, inputs: Iterable[bytes | str]) -> Path:
    """Where what is built from these inputs belongs."""
    return cache_root() / f"{kind}-{_FORMAT}-{_digest(inputs)[:24]}"


def cached(kind: str, inputs: Iterable[bytes | str], build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills for these inputs. One that has been damaged is made again.

    It is built aside and renamed into place, so builds that race never see half of one.
    """
    folder = cache_entry(kind, inputs)
    if _is_foreign(folder):
        folder = folder.with_name(f"{folder.name}-{os.geteuid()}")
    if _is_foreign(folder):
        raise Error(f"another user can write {folder}; set LOWERDECK_CACHE to a folder of your own")
    if _is_intact(folder):
        return folder
    import tempfile

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".building-", dir=folder.parent)
    except OSError as error:
        raise Error(
            f"cannot write to the cache {folder.parent}: {error.strerror}; "
            "set LOWERDECK_CACHE to another folder"
        ) from None
    with scratch:
        fresh = Path(scratch.name, "fresh")
        fresh.mkdir(0o755)
        build(fresh)
        (fresh / _SEAL).write_bytes(_seal(fresh))
        # Under the lock, no build takes away the sound entry that another has begun to use.
        with _locked(folder.parent):
            if not _is_intact(folder):
                with suppress(FileNotFoundError):
                    folder.rename(Path(scratch.name, "damaged"))
                fresh.rename(folder)
    return folder


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems cannot lock a folder.
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _is_foreign(folder: Path) -> bool:
    try:
        return not is_trusted(folder.stat())
    except OSError:
        return False


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / _SEAL).read_bytes() == _seal(folder)
    except OSError:
        return False


def _seal(folder: Path) -> bytes:
    paths = (f"{parent}/{name}" for parent, _, names in os.walk(folder) for name in names)
    ordered = sorted((path.split("/"), path) for path in paths if os.path.isfile(path))
    files = ((parts[-1], path) for parts, path in ordered if parts[-1] != _SEAL)
    return _digest(part for name, path in files for part in (name, _read(path))).encode()


def _read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def _digest(parts: Iterable[bytes | str]) -> str:
    import hashlib  # It loads OpenSSL, which a run that stops at assembly does not need.

    digest = hashlib.sha256()
    for part in parts:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    return digest.hexdigest()
