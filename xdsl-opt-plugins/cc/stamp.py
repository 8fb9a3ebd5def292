"""Makes preprocessed text say which compiler it is for, since ccache and distcc see no more.

They take a compiler for its name and its flags. Ours is also its sources, the loaded files and the
environment. So `-E` ends with a line marker that holds a digest of those, and our flags.

ccache hashes the marker, if it preprocesses at all. It always does once a file that the text
names holds the word __TIME__, so another marker names this file.

distcc sends the text to its server, whose environment lacks our flags and whose files may differ.
"""

from __future__ import annotations

import ast
import hashlib
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.machinery import PathFinder
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote, unquote

from ...diagnostics import Error, Place
from ..identity import compiler_digest
from .command_line import CommandLine

_MARKER = re.compile(rb'^# 1 "<lowerdeck ([0-9a-f]+) (\S*)>"\n\Z', re.M)
_ALREADY_COUNTED = ("lowerdeck", "xdsl")


@dataclass(frozen=True)
class Stamp:
    digest: str
    words: Sequence[str]
    """Our own flags, and any others that came from the environment."""

    def markers(self) -> bytes:
        words = quote(os.fsencode(shlex.join(self.words)))
        here = re.sub(r'["\\]', r"\\\g<0>", __file__)
        return os.fsencode(f'# 1 "{here}"\n# 1 "<lowerdeck {self.digest} {words}>"\n')

    @staticmethod
    def from_distcc_client(line: CommandLine) -> Stamp | None:
        """Only distcc's server obeys a stamp, as its client may give it any flag anyway."""
        sent = [Path(file) for file in line.files if Path(file).match("distccd_*.i*")]
        if not sent or "_DISTCC_SAFEGUARD" not in os.environ:
            return None
        if (found := _MARKER.search(sent[0].read_bytes())) is None:
            return None
        words = unquote(found[2].decode(), errors="surrogateescape")
        return Stamp(found[1].decode(), shlex.split(words))


def digest_of(line: CommandLine, banner: str) -> str:
    """`banner` is that of clang's plan."""
    digest = hashlib.sha256(compiler_digest() + os.fsencode(banner.partition("\n")[0]))
    for path in users_files(line):
        digest.update(hashlib.sha256(_content(path)).digest())
    return digest.hexdigest()[:32]


def users_files(line: CommandLine) -> list[Path]:
    """The loaded files and the user's modules that they import, found without running them.

    If a pass is named, also the packages that have added to xDSL's universe.
    """
    found = [path.absolute() for path in line.loaded]
    folders = [*filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))]
    folders += [str(path.resolve().parent) for path in found]
    for path in found:  # It grows.
        for name in sorted(set(_imported_by(path)) - sys.stdlib_module_names):
            spec = None if name in _ALREADY_COUNTED else PathFinder.find_spec(name, folders)
            if spec is not None:
                sources = _sources(spec.origin, spec.submodule_search_locations)
                found += [each for each in sources if each not in found]
    if any(word.startswith(("--insert-", "--pipeline=")) for word in line.own):
        packages = {each.module.partition(".")[0] for each in entry_points(group="xdsl.universe")}
        for spec in filter(None, map(find_spec, sorted(packages.difference(_ALREADY_COUNTED)))):
            found += _sources(spec.origin, spec.submodule_search_locations)
    return found


def _sources(origin: str | None, folders: Iterable[str] | None) -> list[Path]:
    if folders is None:
        return [Path(origin)] if origin else []
    return sorted(path for folder in folders for path in Path(folder).rglob("*.py"))


def _imported_by(path: Path) -> Iterator[str]:
    """The top-level names."""
    with suppress(SyntaxError, ValueError):  # Loading the file will say what is wrong with it.
        for node in ast.walk(ast.parse(_content(path))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0]


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read this file: {error.strerror}", Place(str(path))) from None
