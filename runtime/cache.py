"""Built files, kept by the content that they were built from. The cache can always be deleted."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from ..diagnostics import Error

_FORMAT = 1


def cache_root() -> Path:
    if chosen := os.environ.get("LOWERDECK_CACHE"):
        return Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lowerdeck"


def cached(kind: str, inputs: Iterable[bytes | str], build: Callable[[Path], object]) -> Path:
    """The folder that `build` fills for these inputs.

    It is built aside and renamed into place, so builds that race never see half of one.
    """
    digest = hashlib.sha256()
    for part in inputs:
        digest.update(hashlib.sha256(os.fsencode(part)).digest())
    folder = cache_root() / f"{kind}-{_FORMAT}-{digest.hexdigest()[:24]}"
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=".building-", dir=folder.parent))
    except OSError as error:
        raise Error(
            f"cannot write to the cache {folder.parent}: {error.strerror}; "
            "set LOWERDECK_CACHE to another folder"
        ) from None
    try:
        build(scratch)
        try:
            scratch.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return folder
