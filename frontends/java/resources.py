"""The files of a class path, by the URLs that `java` gives them."""

import os
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote

from ...diagnostics import Error
from .classes import ClassFile
from .classpath import ClassPath, Entry, Folder, Jar, is_jdk_entry
from .jimage import ModuleImage

_UNQUOTED = "/$&+,:@!'()*"


def _quoted(path: str) -> str:
    return quote(path, _UNQUOTED, errors="surrogateescape")


@cache
def root_url(entry: Folder | Jar) -> str:
    """A folder's ends in a slash."""
    path = os.path.realpath(entry.path)
    return "file:" + _quoted(os.path.join(path, "") if isinstance(entry, Folder) else path)


def url_of(entry: Folder | Jar, name: str) -> str:
    if isinstance(entry, Folder):
        return root_url(entry) + _quoted(name)
    return f"jar:{root_url(entry)}!/{_quoted(name)}"


class Resources:
    def __init__(self, class_path: ClassPath) -> None:
        _, *entries = class_path.entries
        self._jdk: list[Entry] = [*filter(is_jdk_entry, entries)]
        own = (each for each in entries if not is_jdk_entry(each))
        self.entries = [each for each in own if isinstance(each, Folder | Jar)]

    def origin_of(self, cls: ClassFile) -> str | None:
        """The URL of the entry that a class came from, if it is the program's."""
        resource = f"{cls.name}.class"
        return next((root_url(e) for e in self.entries if e.origin(resource) == cls.origin), None)

    def locate(self, name: str) -> list[str]:
        """The URLs of the files and folders of this name, in the order of the class path."""
        return [
            url_of(entry, found)
            for entry in self.entries
            if (found := entry.find(name)) is not None
        ]

    def read(self, url: str) -> bytes | None:
        scheme, _, rest = url.partition(":")
        if scheme == "jrt":
            return self._read_in_jdk(*rest[1:].partition("/")[::2])
        root, _, name = rest.partition("!/") if scheme == "jar" else (url, "", "")
        path = Path(unquote(root.removeprefix("file:"), errors="surrogateescape"))
        try:
            if scheme == "jar":
                jars = (entry for entry in self.entries if root_url(entry) == root)
                return (next(jars, None) or Jar(path)).read(unquote(name))
            if path.is_dir():
                return b"".join(os.fsencode(each) + b"\n" for each in sorted(os.listdir(path)))
            return path.read_bytes()
        except (OSError, ValueError, Error):  # The library throws an IOException.
            return None

    def _read_in_jdk(self, module: str, name: str) -> bytes | None:
        for entry in self._jdk:
            if isinstance(entry, ModuleImage):
                return entry.read_in(module, name)
            if isinstance(entry, Jar) and entry.path.stem == module:
                return entry.read(name)
        return None
