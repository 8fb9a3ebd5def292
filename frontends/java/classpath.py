"""Where class files come from: folders, jars, and a JDK's `lib/modules` or `jmods`."""

from __future__ import annotations

import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import unquote

from ...diagnostics import Error, Place
from .jimage import ModuleImage

if TYPE_CHECKING:
    from .classes import ClassFile

_VARIANT = re.compile(r"META-INF/versions/(\d+)/(.+)")


def _parse(data: bytes, origin: str) -> ClassFile:
    from .classfile import read_class  # A run that finds all its code in the cache parses nothing.

    return read_class(data, origin)


class Entry(Protocol):
    """One element of a class path."""

    def read(self, resource: str) -> bytes | None:
        """The bytes of `java/lang/String.class`, say, if they are here."""

    def origin(self, resource: str) -> str:
        """What diagnostics call that resource."""
        ...

    def class_resources(self) -> list[str]: ...


@dataclass(frozen=True)
class Folder:
    path: Path

    def read(self, resource: str) -> bytes | None:
        file = self.origin(resource)
        return Path(file).read_bytes() if os.path.isfile(file) else None

    def origin(self, resource: str) -> str:
        return os.path.join(self.path, resource)

    def class_resources(self) -> list[str]:
        return sorted(str(file.relative_to(self.path)) for file in self.path.rglob("*.class"))

    def resources(self) -> list[str]:
        return [str(file.relative_to(self.path)) for file in self.path.rglob("*") if file.is_file()]

    def find(self, resource: str) -> str | None:
        """Its name, if it is a file or a folder inside this one."""
        is_inside = os.path.normpath(resource).partition("/")[0] != ".." and resource[:1] != "/"
        return resource if is_inside and os.path.exists(self.origin(resource)) else None


class Jar:
    """A jar; or a jmod, whose classes lie under `prefix`. `data` stands in for the file."""

    def __init__(self, path: Path, data: bytes | None = None, prefix: str = "") -> None:
        import zipfile

        self._faults = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError
        self.path = path
        self.prefix = prefix
        self._variants: dict[str, str] = {}
        try:
            self._archive = zipfile.ZipFile(path if data is None else BytesIO(data))
        except (FileNotFoundError, PermissionError):
            raise
        except self._faults as fault:
            raise Error(f"this is not a jar: {fault}", Place(str(path))) from None

    def read(self, resource: str) -> bytes | None:
        try:
            return self._archive.read(self._variants.get(resource) or self.prefix + resource)
        except KeyError:
            return None
        except self._faults as fault:
            raise Error(f"the jar is damaged: {fault}", Place(self.origin(resource))) from None

    def origin(self, resource: str) -> str:
        return f"{self.path}!/{resource}"

    def class_resources(self) -> list[str]:
        """Without the variants for other releases."""
        stored = (name.removeprefix(self.prefix) for name in self._archive.namelist())
        names = sorted({*stored, *self._variants})
        return [n for n in names if n.endswith(".class") and not n.startswith("META-INF/")]

    def resources(self) -> list[str]:
        return [name for name in (*self._archive.namelist(), *self._variants) if name[-1:] != "/"]

    def find(self, resource: str) -> str | None:
        """The name under which it is stored."""
        for name in (self._variants.get(resource, resource), f"{resource}/"):
            if name in self._archive.NameToInfo:
                return name
        return None

    def use_variants(self, release: int) -> None:
        """If it is a multi-release jar, read it from now on as this release of Java does."""
        if self.manifest().get("multi-release", "").lower() == "true":
            matches = filter(None, map(_VARIANT.fullmatch, self._archive.namelist()))
            ranked = sorted((int(match[1]), match[2], match[0]) for match in matches)
            self._variants = {name: stored for since, name, stored in ranked if since <= release}

    def classes(self) -> Iterator[ClassFile]:
        for resource in self.class_resources():
            yield _parse(self.read(resource) or b"", self.origin(resource))

    def manifest(self) -> dict[str, str]:
        """The manifest's main section, with its keys in lower case."""
        text = re.sub(rb"\r\n?", b"\n", self.read("META-INF/MANIFEST.MF") or b"")
        section = text.split(b"\n\n")[0].replace(b"\n ", b"").decode(errors="replace")
        rows = (line.partition(":") for line in section.split("\n"))
        return {key.lower(): value.strip() for key, _, value in rows}

    def main_class(self) -> str:
        """The class that the manifest says to run, as it is spelled there."""
        if name := self.manifest().get("main-class"):
            return name
        raise Error("the jar's manifest names no Main-Class", Place(str(self.path)))


def find_jdk() -> Path:
    """The user's JDK: `JAVA_HOME`, or else the one whose `javac` is on the path."""
    if home := os.environ.get("JAVA_HOME"):
        return Path(home)
    if javac := shutil.which("javac"):
        return Path(javac).resolve().parents[1]
    raise Error("no JDK was found; install the package default-jdk-headless, or set JAVA_HOME")


def jdk_entries(home: Path) -> list[Entry]:
    """A JDK's classes. Its image is mapped at once, so its `jmods` serve only where it has none."""
    if (image := home / "lib" / "modules").is_file():
        return [ModuleImage(image)]
    if jmods := sorted(home.glob("jmods/java.*.jmod")):
        return [Jar(jmod, prefix="classes/") for jmod in jmods]
    raise Error("this is no JDK of version 9 or later: it has no lib/modules", Place(str(home)))


def is_jdk_entry(entry: Entry) -> bool:
    return isinstance(entry, ModuleImage) or (isinstance(entry, Jar) and bool(entry.prefix))


def _expand_wildcard(element: str) -> list[Path]:
    path = Path(element)
    return sorted(path.parent.glob("*.[jJ][aA][rR]")) if path.name == "*" else [path]


def open_entries(elements: Iterable[str | Path]) -> list[Entry]:
    """Folders and jars as `java -cp` takes them.

    `lib/*` stands for the jars in `lib`, a manifest's `Class-Path` is followed, and what does not
    exist is passed over.
    """
    pending = [path for element in elements for path in _expand_wildcard(str(element))][::-1]
    entries: dict[str, Entry] = {}
    while pending:
        path = pending.pop()
        if not os.path.exists(path) or (key := os.path.realpath(path)) in entries:
            continue
        entries[key] = entry = Folder(path) if path.is_dir() else Jar(path)
        if isinstance(entry, Jar):
            linked = entry.manifest().get("class-path", "").split()
            pending += [path.parent / unquote(url.removeprefix("file:")) for url in linked[::-1]]
    return list(entries.values())


@dataclass(frozen=True)
class ClassPath:
    """Entries, searched in order."""

    entries: list[Entry]

    def read(self, name: str) -> ClassFile | None:
        """The first class file stored under a class's name. It may declare another name."""
        return next(filter(None, (self.read_from(entry, name) for entry in self.entries)), None)

    def read_from(self, entry: Entry, name: str) -> ClassFile | None:
        data = entry.read(resource := f"{name}.class")
        return None if data is None else _parse(data, entry.origin(resource))

    def extends_in_jdk(self, name: str, superclass: str) -> bool:
        """By the JDK's own class files, even where an earlier entry hides them."""
        jdk = ClassPath([*filter(is_jdk_entry, self.entries)])
        cls = jdk.read(name)
        while cls and cls.super_name and cls.super_name != superclass:
            cls = jdk.read(cls.super_name)
        return cls is not None and cls.super_name == superclass

    def neighbours(self, cls: ClassFile) -> list[str]:
        """The names of the classes in the folder or jar that one came from."""
        resource = f"{cls.name}.class"
        own = (each for each in self.entries if not is_jdk_entry(each))
        return class_names(each for each in own if each.origin(resource) == cls.origin)


def class_names(entries: Iterable[Entry]) -> list[str]:
    return [name.removesuffix(".class") for each in entries for name in each.class_resources()]
