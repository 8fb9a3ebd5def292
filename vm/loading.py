"""Class loading in a running program."""

from ..diagnostics import Error
from ..frontends.java.classes import ClassFile
from ..frontends.java.errors import LinkageError
from ..frontends.java.hierarchy import Hierarchy


def format_error(error: Error) -> LinkageError:
    """What the JVM throws for a class file that cannot be read."""
    is_newer = " is newer than " in error.cause
    kind = "UnsupportedClassVersionError" if is_newer else "ClassFormatError"
    return LinkageError(kind, f"{error.place}: {error.cause}")


class RunningHierarchy(Hierarchy):
    """A damaged class file stops only the instruction that needs it, as a missing one does."""

    def _read(self, name: str) -> ClassFile:
        try:
            return super()._read(name)
        except Error as error:
            raise format_error(error) from None
