"""A shorter way to the bytecode of our modules and xDSL's, of which a build imports some 450.

Python's own asks each finder in turn, lists each folder and tries each kind of file. All but a
source file with fresh bytecode is still left to it. Only our own command does this.
"""

import _imp
import marshal
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import MAGIC_NUMBER
from types import CodeType

_PACKAGES = ("lowerdeck.", "xdsl.")
_BY_TIME = MAGIC_NUMBER + bytes(4)
"""How bytecode starts that goes on with its source's time and size (PEP 552)."""


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: str, bytecode: memoryview) -> None:
        super().__init__(name, source)
        self._bytecode: memoryview | None = bytecode

    def get_code(self, fullname: str) -> CodeType | None:
        if self._bytecode is None:  # It has been imported, and may have changed since.
            return super().get_code(fullname)
        code, self._bytecode = marshal.loads(self._bytecode), None
        # The folder may have been moved.
        _imp._fix_co_filename(code, self.path)  # pyright: ignore[reportAttributeAccessIssue]
        return code


def _spec(name: str, folder: str, stem: str) -> ModuleSpec | None:
    source = f"{folder}/{stem}.py"
    cached = f"{folder}/__pycache__/{stem}.{sys.implementation.cache_tag}.pyc"
    try:
        status = os.stat(source)
        with open(cached, "rb", buffering=0) as file:
            content = file.read()
    except OSError:
        return None
    seconds = int(status.st_mtime) & 0xFFFF_FFFF
    header = _BY_TIME + seconds.to_bytes(4, "little") + status.st_size.to_bytes(4, "little")
    if not content.startswith(header):
        return None
    spec = ModuleSpec(
        name, _Loader(name, source, memoryview(content)[len(header) :]), origin=source
    )
    spec.has_location, spec.cached = True, cached
    spec.submodule_search_locations = [folder] if stem == "__init__" else None
    return spec


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: object = None, /
    ) -> ModuleSpec | None:
        if not name.startswith(_PACKAGES) or type(path) is not list or len(path) != 1:
            return None
        folder, stem = path[0], name.rpartition(".")[2]
        return _spec(name, folder, stem) or _spec(name, f"{folder}/{stem}", "__init__")


@contextmanager
def importing_directly() -> Iterator[None]:
    if sys.flags.optimize or sys.pycache_prefix:  # The bytecode is elsewhere.
        yield
        return
    sys.meta_path.insert(0, finder := _Finder())
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
