"""Class loading in a running program."""

from collections.abc import Callable

from ..diagnostics import Error
from ..frontends.java.bytecode import CALL_SITE_INFIX
from ..frontends.java.classes import ClassFile, Method
from ..frontends.java.classpath import ClassPath
from ..frontends.java.descriptors import NUMBER_MARK
from ..frontends.java.errors import LinkageError, dotted
from ..frontends.java.hierarchy import Hierarchy
from ..frontends.java.verifier import InterfaceChecks


def format_error(error: Error) -> LinkageError:
    """What the JVM throws for a class file that cannot be read."""
    is_newer = " is newer than " in error.cause
    kind = "UnsupportedClassVersionError" if is_newer else "ClassFormatError"
    return LinkageError(kind, f"{error.place}: {error.cause}")


class RunningHierarchy(Hierarchy):
    """A damaged class file stops only the instruction that needs it, as a missing one does."""

    def __init__(self, class_path: ClassPath) -> None:
        super().__init__(class_path)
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
            raise format_error(error) from None

    def _verified(self, cls: ClassFile) -> dict[Method, InterfaceChecks]:
        return self.verifiers[cls]() if cls in self.verifiers else super()._verified(cls)

    def is_resolved(self, method: Method) -> bool:
        return super().is_resolved(method) or method in self.prepared

    def give_error(self, name: str, error: LinkageError) -> None:
        self._classes[name] = error

    def add_to_class_path(self, cls: ClassFile) -> ClassFile:
        """Define a class in the name space of the class path, under its own name."""
        with self._lock:
            if isinstance(self._classes.get(cls.name), ClassFile):
                cause = f"loader 'app' attempted duplicate class definition for {dotted(cls)}."
                raise LinkageError("LinkageError", cause)
            self._classes.pop(cls.name, None)
            self.give(cls)
        return cls

    def loaded_in(self, package: str) -> ClassFile | None:
        """Any class of the class path."""
        loaded = (each for each in [*self._classes.values()] if isinstance(each, ClassFile))
        return next((cls for cls in loaded if not cls.is_trusted and cls.package == package), None)
