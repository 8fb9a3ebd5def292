"""The verifier's types (JVMS 4.10.1.2), and how they relate.

A type is a string: `I`, `F`, `J` or `D`; a reference's descriptor; one of the constants here; or
`new@7`, for the object of the `new` at offset 7 before its constructor has run.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ....diagnostics import Error
from ..classes import ClassFile
from ..descriptors import (
    ARRAY_SUPERTYPES,
    OBJECT,
    class_name,
    descriptor_of,
    is_reference,
    kind_of,
    source_name,
)
from ..errors import LinkageError
from .loader import Loader

TOP = "top"
"""A slot that cannot be read."""
UPPER_HALF = "half"
"""The second slot of a `long` or a `double`."""
NULL = "null"
UNINITIALIZED_THIS = "new@this"
ANY_OBJECT = descriptor_of(OBJECT)

Slots = tuple[str, ...]


def uninitialized(offset: int) -> str:
    return f"new@{offset}"


def is_uninitialized(type_: str) -> bool:
    return type_.startswith("new@")


def type_of(descriptor: str) -> str:
    """What a value that is declared so is on the stack."""
    return descriptor if is_reference(descriptor) else kind_of(descriptor)


def slots_of(types: Iterable[str]) -> Slots:
    slots: list[str] = []
    for type_ in types:
        slots += (type_, UPPER_HALF) if type_ in ("J", "D") else (type_,)
    return tuple(slots)


def spelled(type_: str) -> str:
    """For a message."""
    if is_uninitialized(type_):
        return "an uninitialised object"
    special = {TOP: "no value", UPPER_HALF: "half a long or double", NULL: "null"}
    return special.get(type_) or source_name(type_)


class Types:
    """The relations between the types in one method.

    They load the classes that HotSpot's verifier loads, so that a missing class is an error in
    the same programs.
    """

    def __init__(self, hierarchy: Loader) -> None:
        self.hierarchy = hierarchy
        self.impostors: dict[str, str] = {}
        """For a type, another that has been let pass for it and is no subtype."""

    def is_assignable(self, source: str, target: str) -> bool:
        if source == target or target == TOP:
            return True
        if not is_reference(target) or not is_reference(source):
            return source == NULL and is_reference(target)
        while source[0] == target[0] == "[":
            source, target = source[1:], target[1:]
        if not is_reference(target) or not is_reference(source) or target[0] == "[":
            return False
        if target == ANY_OBJECT:
            return True
        cls = self.hierarchy.load(class_name(target))
        if source[0] == "[":
            return cls.name in ARRAY_SUPERTYPES
        if cls.is_interface:
            self._note_if_impostor(source, cls)
            return True
        found = self.hierarchy.load(class_name(source))
        if cls in self.hierarchy.superclasses(found):
            return True
        # Our library leaves out some of the JDK's superclasses, which is no fault of the program.
        if found.is_trusted and self.hierarchy.class_path.extends_in_jdk(found.name, cls.name):
            self.impostors.setdefault(target, source)
            return True
        return False

    def _note_if_impostor(self, source: str, interface: ClassFile) -> None:
        if interface.is_trusted and not (interface.methods or interface.interfaces):
            return  # Such as `Serializable`: nothing can be called through it.
        with suppress(LinkageError, Error):  # A class that cannot be loaded has no instance.
            cls = self.hierarchy.load(class_name(source))
            if not self.hierarchy.is_subtype(cls.name, interface.name):
                self.impostors.setdefault(descriptor_of(interface.name), source)

    def is_in_doubt(self, type_: str) -> bool:
        """Whether an impostor may have reached a value of this type, or its innermost elements."""
        element = type_.lstrip("[")
        cls = self.hierarchy.find(class_name(element)) if element != ANY_OBJECT else None
        is_subtype = self.hierarchy.is_subtype
        return cls is not None and any(
            cls.is_interface or is_subtype(class_name(each), cls.name) for each in self.impostors
        )

    def merge(self, first: str, second: str) -> str:
        """The narrowest type that holds both (JVMS 4.10.2.2)."""
        if first == second:
            return first
        if not all(each == NULL or is_reference(each) for each in (first, second)):
            return TOP
        if NULL in (first, second):
            return first if second == NULL else second
        dimensions = ""
        while first[0] == second[0] == "[" and is_reference(first[1:]) and is_reference(second[1:]):
            first, second, dimensions = first[1:], second[1:], dimensions + "["
        if ANY_OBJECT in (first, second) or "[" in (first[0], second[0]):
            return dimensions + ANY_OBJECT
        hierarchy = self.hierarchy
        above = set(hierarchy.superclasses(hierarchy.load(class_name(first))))
        others = hierarchy.superclasses(hierarchy.load(class_name(second)))
        return dimensions + descriptor_of(next(cls for cls in others if cls in above).name)
