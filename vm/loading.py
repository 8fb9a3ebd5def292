"""Class loading in a running program."""

from collections.abc import Callable
from contextlib import suppress

from ..diagnostics import Error
from ..frontends.java.bytecode import CALL_SITE_INFIX
from ..frontends.java.classes import ClassFile, Method
from ..frontends.java.classpath import ClassPath
from ..frontends.java.descriptors import NUMBER_MARK
from ..frontends.java.errors import LinkageError, dotted
from ..frontends.java.verifier import InterfaceChecks
from ..frontends.java.watching import Reading, WatchedHierarchy
from .class_files import ClassFiles


def format_error(error: Error) -> LinkageError:
    """What the JVM throws for a class file that cannot be read."""
    is_newer = " is newer than " in error.cause
    kind = "UnsupportedClassVersionError" if is_newer else "ClassFormatError"
    return LinkageError(kind, f"{error.place}: {error.cause}")


class RunningHierarchy(WatchedHierarchy):
    """A damaged class file stops only the instruction that needs it, as a missing one does."""

    def __init__(self, class_path: ClassPath, files: ClassFiles) -> None:
        super().__init__(class_path)
        self._files = files
        self._files_behind: dict[str, frozenset[str]] = {}
        self.verifiers: dict[ClassFile, Callable[[], dict[Method, InterfaceChecks]]] = {}
        """For the classes that `name_spaces` has renamed."""
        self.prepared: set[Method] = set()
        """The methods of such classes for which the loaders have run."""
        self._sites: dict[str, ClassFile] = {}

    def load(self, name: str) -> ClassFile:
        # Making a call site's class may run its host's loader, which must not be under the lock.
        if NUMBER_MARK in name and CALL_SITE_INFIX in name and name not in self._sites:
            self._sites.setdefault(name, self._read(name))
        return super().load(name)

    def _read(self, name: str) -> ClassFile:
        try:
            return self._sites.get(name) or super()._read(name)
        except Error as error:
            self._files.disown(name)  # The message has the file's path.
            raise format_error(error) from None

    def _verified(self, cls: ClassFile) -> dict[Method, InterfaceChecks]:
        return self.verifiers[cls]() if cls in self.verifiers else super()._verified(cls)

    def is_resolved(self, method: Method) -> bool:
        return super().is_resolved(method) or method in self.prepared

    def is_sound(self, name: str) -> bool:
        cls = self.find(name)
        if cls is None or self.link_error(cls):
            return False
        return not any(map(self._interface_checks.get, cls.methods.values()))

    def give_error(self, name: str, error: LinkageError) -> None:
        self._classes[name] = error

    def add_to_class_path(self, cls: ClassFile) -> ClassFile:
        """Define a class in the name space of the class path, under its own name."""
        self._catch_up()
        with self._lock:
            if isinstance(self._classes.get(cls.name), ClassFile):
                cause = f"loader 'app' attempted duplicate class definition for {dotted(cls)}."
                raise LinkageError("LinkageError", cause)
            self._files.disown(cls.name)
            self._classes.pop(cls.name, None)
            self.give(cls)
        return cls

    def loaded_in(self, package: str) -> ClassFile | None:
        """Any class of the class path."""
        self._catch_up()
        loaded = (each for each in [*self._classes.values()] if isinstance(each, ClassFile))
        return next((cls for cls in loaded if not cls.is_trusted and cls.package == package), None)

    def _catch_up(self) -> None:
        """Load what would have been, had the code from the cache been compiled in this run."""
        while self._files.relied_on:
            with suppress(KeyError):  # Another thread has taken the last.
                self.find(self._files.relied_on.pop())

    def files_behind(self, reading: Reading, subject: str) -> set[str]:
        """The classes, other than the library's, whose files have gone into work on a class."""
        names = reading.classes.union([subject], *map(self.read_to_verify, reading.verified))
        known = self._files_behind
        for name in names - known.keys():
            host = name.rpartition(CALL_SITE_INFIX)[0]
            above = self.with_supertypes([name, host] if host else [name])
            known[name] = frozenset(each for each in above if not self._is_trusted(each))
        return set[str]().union(*(known[name] for name in names))

    def _is_trusted(self, name: str) -> bool:
        cls = self._classes.get(name)
        return isinstance(cls, ClassFile) and cls.is_trusted and NUMBER_MARK not in name
