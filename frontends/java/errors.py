"""The errors of loading and linking, worded as HotSpot words them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .descriptors import signature, source_name, without_numbers

if TYPE_CHECKING:
    from .classes import MemberRef


class LinkageError(Exception):
    """What the JVM throws when code that cannot be linked is reached."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        """A class of `java.lang`."""
        self.message = message

    def __str__(self) -> str:
        return f"java.lang.{self.kind}: {self.message}"


def incompatible(message: str) -> LinkageError:
    return LinkageError("IncompatibleClassChangeError", message)


def illegal_access(message: str) -> LinkageError:
    return LinkageError("IllegalAccessError", message)


def dotted(name: object) -> str:
    """A class, or its name, as Java source spells it."""
    return without_numbers(str(name)).replace("/", ".")


def describe(method: MemberRef, qualified: bool = True) -> str:
    """A method as the JVM's errors spell it: `int a.B.m(long)`."""
    parts = signature(method.descriptor)
    parameters = ", ".join(map(source_name, parts.parameters))
    owner = f"{dotted(method.owner)}." if qualified else ""
    return f"{source_name(parts.result)} {owner}{method.name}({parameters})"
